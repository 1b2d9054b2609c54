"""Appends and removals, on a large index and a tiny one."""

import shutil
import statistics

from asking import one_word_from_the_view
from bench import DVINDEX, fresh, median, report, run, timed

import dvindex


def updates(bench):
    ingest = bench.default[0].seconds
    report(
        "an unchanged `ingest`",
        median(lambda: run(DVINDEX, "ingest", bench.index, bench.plain).seconds),
        ingest,
        "the first",
    )
    parts = bench.appends
    large, tiny = (fresh(bench.work / f"{name}.duckdb") for name in ("job", "tiny"))
    shutil.copy(bench.index, large)
    run(DVINDEX, "ingest", tiny, bench.derived("tiny", bench.pieces(25_000, 1)))
    # The tiny index loses each part again, and so stays tiny.
    on_tiny = [[run(DVINDEX, command, tiny, part).seconds for command in ("ingest", "remove")] for part in parts]
    appends, first_queries = [], []
    for number, part in enumerate(parts):
        appends.append(run(DVINDEX, "ingest", large, part).seconds)
        if number % 5 == 0:
            first_queries.append(run(DVINDEX, "similar", large, "house").seconds)
    added, first_query = statistics.mean(appends), statistics.median(first_queries)
    removed = statistics.mean(run(DVINDEX, "remove", large, part).seconds for part in parts)
    tiny_added, tiny_removed = map(statistics.mean, zip(*on_tiny, strict=True))
    report("adding 100,000 words, mean of 25", added, tiny_added, "to a tiny index")
    report("removing them", removed, tiny_removed, "from a tiny index")
    report("the first `similar` after an append", first_query, ingest, "a full ingest")


def ageing(bench):
    parts = bench.renamed_pieces("small-appends", 10_000, 200)
    aged, rebuilt = (fresh(bench.work / f"{name}.duckdb") for name in ("job", "rebuilt"))
    shutil.copy(bench.index, aged)
    index = dvindex.open(aged, write=True)
    report(
        "`Index.ingest` of 10,000 more words, mean of 200",
        statistics.mean(timed(index.ingest, part) for part in parts),
    )
    run(DVINDEX, "ingest", rebuilt, bench.plain, *parts)
    (old, opening), (new, _) = map(one_word_from_the_view, (aged, rebuilt))
    report("after those, one word's rows from `association`", old, new, "a fresh build")
    report("the same", old, opening, "opening the file")

    def first_similar(path):
        shutil.rmtree(f"{path}.cache", ignore_errors=True)
        return run(DVINDEX, "similar", path, "house").seconds

    old, new = (median(lambda path=path: first_similar(path), 3) for path in (aged, rebuilt))
    report("after those, the first `similar`", old, new, "a fresh build")
