"""Storage and first answers, beside an earlier release."""

import shutil
import statistics

import duckdb
from bench import DVINDEX, fresh, median, report, run, timed

FIRST = ("sketch", "examples", "similar")
AD_HOC = {
    "a word's edges": "SELECT relation, dependent_lemma, count(*) FROM edges WHERE head_lemma = 'eat' GROUP BY ALL",
    "a verb's objects": """
        SELECT dependent_lemma, count(*) FROM canonical_edges WHERE head_lemma = 'drink' AND relation = 'obj'
        GROUP BY ALL""",
    "two edges of one head": """
        SELECT s.dependent_lemma, o.dependent_lemma, count(*)
        FROM canonical_edges AS s JOIN canonical_edges AS o USING (sentence_id, head)
        WHERE s.relation = 'nsubj' AND o.relation = 'obj' AND s.head_lemma = 'carry' GROUP BY ALL""",
    "a word by metadata": """
        SELECT d.meta['genre'], count(*) FROM tokens JOIN sentences USING (sentence_id)
        JOIN documents AS d USING (document_id) WHERE lemma = 'bank' GROUP BY ALL""",
    "the sentences with a construction": """
        SELECT text FROM sentences WHERE sentence_id IN (
            SELECT sentence_id FROM edges WHERE head_lemma = 'give' AND relation = 'dative')""",
    "a phrase in the text": "SELECT sentence_id, text FROM sentences WHERE text LIKE '%in the long run%'",
    "one basis element's scores": "FROM association WHERE space = 'default' AND basis = 'drive'",
    "one word's scores": "FROM association WHERE space = 'default' AND target = 'lorry'",
    "a count by part of speech": "SELECT pos, count(*) FROM tokens GROUP BY ALL",
    "the word list": "FROM words ORDER BY tokens DESC LIMIT 1000",
    "a lemma's forms": "SELECT lower(form), count(*) FROM tokens WHERE lemma = 'write' GROUP BY ALL",
    "the commonest relations": """
        SELECT relation, count(*) AS n FROM canonical_edges GROUP BY ALL ORDER BY n DESC LIMIT 30""",
}


def megabytes(index):
    files = [index, *index.with_name(f"{index.name}.cache").rglob("*.npy")]
    return sum(file.stat().st_size for file in files) / 1e6


def from_files(program, index, corpus):
    """The ingest, and the first sketch, examples and neighbours."""
    return [run(program, "ingest", fresh(index), corpus), *(run(program, name, index, "house") for name in FIRST)]


def query_seconds(index, query):
    def once():
        with duckdb.connect(index, read_only=True) as client:
            client.execute("SET enable_progress_bar = false")
            return timed(lambda: client.execute(query).fetchall())

    return min(once() for _ in range(2))


def after_updates(program, index, parts, name):
    """The median time of a command straight after an append, and straight after a removal."""
    times = [
        (run(program, update, index, part), run(program, name, index, "house"))[1].seconds
        for part in parts
        for update in ("ingest", "remove")
    ]
    return statistics.median(times[::2]), statistics.median(times[1::2])


def steady_and_updated(bench, index, size, parts):
    for name in FIRST:
        steady = median(lambda name=name: run(DVINDEX, name, index, "house").seconds)
        report(f"`{name}` as a new process, on {size} words", steady, *bench.start_up)
        if name != "similar":
            first = max(after_updates(DVINDEX, index, parts, name))
            report("the first after an append or a removal", first, steady, "a steady one")


def storage(bench):
    if not bench.release:
        return
    programs = {DVINDEX: bench.work / "ours.duckdb", bench.release: bench.work / "release.duckdb"}
    rounds = [[from_files(program, index, bench.plain) for program, index in programs.items()] for _ in range(2)]
    ours, theirs = (min(runs, key=lambda own: sum(step.seconds for step in own)) for runs in zip(*rounds, strict=True))
    index, old = programs.values()
    totals = (sum(step.seconds for step in runs) for runs in (ours, theirs))
    report("from files to a first sketch, examples and neighbours", *totals, "0.1.0")
    report("the ingest alone", ours[0].seconds, theirs[0].seconds, "0.1.0")
    report("peak memory", *(max(step.gigabytes for step in runs) for runs in (ours, theirs)), "0.1.0", unit="GB")
    report("index and cache after those", megabytes(index), megabytes(old), "0.1.0", unit="MB")
    gains = []
    for job, query in AD_HOC.items():
        seconds = query_seconds(index, query), query_seconds(old, query)
        report(f"SQL: {job}", *seconds, "0.1.0", speed_up=True)
        gains.append(seconds)
    report(
        "SQL: their geometric mean", *map(statistics.geometric_mean, zip(*gains, strict=True)), "0.1.0", speed_up=True
    )
    upgraded = shutil.copy(old, fresh(bench.work / "job.duckdb"))
    upgrade = run(DVINDEX, "info", upgraded)
    report("upgrading an index of 0.1.0", upgrade.seconds, ours[0].seconds, "an ingest")
    report("its peak memory", upgrade.gigabytes, unit="GB")
    steady_and_updated(bench, index, "20M", bench.appends[:3])
    firsts = (after_updates(program, path, bench.appends[:3], "similar")[0] for program, path in programs.items())
    report("the first `similar` after an append", *firsts, "0.1.0")


def main_job(bench):
    if not bench.release:
        return

    def job(program):
        index = fresh(bench.work / "job.duckdb")
        ingest = run(program, "ingest", index, bench.plain, "--preset", "pado-lapata")
        return ingest.seconds + run(program, "export", index, bench.work / "matrix.npz").seconds

    rounds = [(job(DVINDEX), job(bench.release)) for _ in range(2)]
    report("`ingest --preset pado-lapata` and `export`", *map(min, zip(*rounds, strict=True)), "0.1.0")


def large_storage(bench):
    index = bench.work / "large.duckdb"
    if not index.exists():
        run(DVINDEX, "ingest", index, bench.grown(10))
    steady_and_updated(bench, index, "200M", bench.appends[:3])
