"""From files to a matrix."""

import gzip
import json
import re
import shutil

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from bench import DVINDEX, fresh, report, run, timed

import dvindex
from dvindex.counting.presets import presets

# CoNLL-U's columns in the order of each other layout; a string is a constant.
LAYOUTS = {
    "conll2008": [0, 1, 2, 4, "_", 1, 2, 4, 6, 7, "_"],
    "conll2009": [0, 1, 2, 2, 4, 4, "_", "_", 6, 6, 7, 7, "_", "_"],
    "corenlp": [0, 1, 2, 4, "O", 6, 7],
    "malt-tab": [1, 4, 6, 7],
    "wacky": [1, 2, 4, 0, 6, 7],
}


def total(runs):
    return sum(step.seconds for step in runs)


def size(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def split_lines(folder):
    for path in folder.iterdir():
        with path.open(encoding="utf-8") as file:
            for line in file:
                line.split("\t")


def main_job(bench):
    paper, default = total(bench.paper), total(bench.default)
    if bench.mangoes:
        texts = list(bench.contents(bench.plain))[:4]
        bare = ((name, re.sub(rb"(?m)^#.*\n", b"", text).replace(b"\tROOT\t", b"\troot\t")) for name, text in texts)
        words = dvindex.open(bench.index).info()["tokens"]
        job = run(
            bench.mangoes,
            __file__.replace("building", "mangoes_job"),
            bench.derived("bare", bare),
            bench.work / "m.npz",
        )
        peer = job.seconds * words / sum(text.count(b"\t_\n") for _, text in texts)
        report("`ingest --preset pado-lapata` plus `export`", paper, peer, "Mangoes", speed_up=True)
        report("the same with `default`", default, peer, "Mangoes", speed_up=True)
    report("`ingest --preset pado-lapata` plus `export`", paper, timed(split_lines, bench.plain), "splitting the lines")
    report("its peak memory", max(step.gigabytes for step in bench.paper), unit="GB")
    index = bench.work / "paper.duckdb"
    packed = sum(len(gzip.compress(text, 6)) for _, text in bench.contents(bench.plain))
    report("its index on disk", index.stat().st_size / 1e6, packed / 1e6, "gzipped corpus", unit="MB")
    shutil.copy(bench.index, fresh(bench.work / "job.duckdb"))
    medium = run(DVINDEX, "space", "add", bench.work / "job.duckdb", "pado-lapata").seconds
    report("a new medium space on a stored index", medium, paper, "first row")


def shapes(bench):
    per_byte = total(bench.paper) / size(bench.plain)
    single = bench.derived("single", (("all", text) for _, text in bench.contents(bench.plain)))
    wide = b"".join(text for _, text in bench.contents(bench.wide))
    copies = ((str(i), wide.replace(b"\tPROPN\t", b"~%d\tPROPN\t" % i)) for i in range(size(bench.plain) // len(wide)))
    for job, folder in (("one single file", single), ("wide UD files", bench.derived("wide", copies))):
        seconds = total(bench.main_job(folder, "pado-lapata", times=2))
        report(f"the main job from {job}", seconds, per_byte * size(folder), "first row, per byte", speed_up=True)
    small = bench.derived("small", bench.pieces(2_000, 10_000))
    joined = bench.derived("joined", (("all", text) for _, text in bench.contents(small)))
    many, one = (run(DVINDEX, "ingest", fresh(bench.work / "job.duckdb"), folder).seconds for folder in (small, joined))
    report(f"`ingest` of {len(list(small.iterdir())):,} files", many, one, "as one file")
    tiny = bench.derived("tiny", bench.pieces(25_000, 1))
    report("the main job on 25,000 words", total(bench.main_job(tiny, "pado-lapata", times=3)))


def in_layout(text, columns, tagged):
    lines = pa.array([line for line in text.decode().split("\n") if not line.startswith("#")])
    blank = pc.equal(lines, "")
    cells = pc.split_pattern(pc.if_else(blank, "\t" * 9, lines), "\t")
    chosen = [column if isinstance(column, str) else pc.list_element(cells, column) for column in columns]
    lines = pc.if_else(blank, "</s>\n<s>" if tagged else "", pc.binary_join_element_wise(*chosen, "\t"))
    return ("<s>\n" * tagged + "\n".join(lines.to_pylist()) + "\n").encode()


def sentences_of(text):
    for block in text.decode().strip().split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n") if not line.startswith("#")]
        if words := [row for row in rows if row[0].isdigit()]:
            yield words


def as_table(text, write):
    names = ["sentence_id", "token_id", "token", "lemma", "upos", "xpos", "feats", "head_token_id", "dep_rel"]
    rows = [(str(number), *row[:8]) for number, words in enumerate(sentences_of(text)) for row in words]
    sink = pa.BufferOutputStream()
    write(pa.table(list(zip(*rows, strict=True)), names), sink)
    return sink.getvalue().to_pybytes()


def stanza_words(words):
    keys = ("id", "text", "lemma", "upos", "xpos", "feats", "head", "deprel")
    return [dict(zip(keys, row, strict=False)) | {"id": int(row[0]), "head": int(row[6])} for row in words]


def corenlp_sentence(words):
    return {
        "basicDependencies": [{"dep": row[7], "governor": int(row[6]), "dependent": int(row[0])} for row in words],
        "tokens": [{"index": int(row[0]), "word": row[1], "lemma": row[2], "pos": row[4]} for row in words],
    }


def as_json(text, sentence, key=None):
    sentences = list(map(sentence, sentences_of(text)))
    return json.dumps({key: sentences} if key else sentences).encode()


STRUCTURED = {
    "csv": lambda text: as_table(text, pyarrow.csv.write_csv),
    "parquet": lambda text: as_table(text, pyarrow.parquet.write_table),
    "stanza": lambda text: as_json(text, stanza_words),
    "trankit": lambda text: as_json(text, lambda words: {"tokens": stanza_words(words)}, "sentences"),
    "corenlp-json": lambda text: as_json(text, corenlp_sentence, "sentences"),
}


def formats(bench):
    texts = list(bench.contents(bench.plain))[:5]

    def seconds(folder):
        return min(run(DVINDEX, "ingest", fresh(bench.work / "job.duckdb"), folder).seconds for _ in range(2))

    reference = seconds(bench.derived("conllu", texts))
    for name, columns in LAYOUTS.items():
        folder = bench.derived(name, ((file, in_layout(text, columns, name == "wacky")) for file, text in texts))
        report(f"`ingest` of 5M words as {name}", seconds(folder), reference, "as CoNLL-U", speed_up=True)
    for name, convert in STRUCTURED.items():
        folder = bench.derived(name, ((file, convert(text)) for file, text in texts))
        report(f"`ingest` of 5M words as {name}", seconds(folder), reference, "as CoNLL-U", speed_up=True)


def large(bench):
    runs = bench.main_job(bench.grown(10), "pado-lapata", "large", times=2)
    report("the main job on 200M words", total(runs), total(bench.paper), "first row")
    report("its peak memory", max(step.gigabytes for step in runs), unit="GB")
    limited = bench.main_job(bench.grown(10), "pado-lapata", "large", options=["--memory-limit", "1GB"])
    report("the same with `--memory-limit 1GB`", total(limited))


def all_presets(bench):
    shutil.copy(bench.index, fresh(bench.work / "job.duckdb"))
    peaks = {}
    for name in presets():
        steps = (
            ["space", "add", bench.work / "job.duckdb", name],
            ["similar", bench.work / "job.duckdb", "attack", "--space", name],
        )
        peaks[name] = max(run(DVINDEX, *step).gigabytes for step in steps)
    worst = max(peaks, key=peaks.get)
    report(f"memory to build and ask the largest preset (`{worst}`)", peaks[worst], unit="GB")
