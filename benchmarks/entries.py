"""Draft entries and the sketches of a subcorpus or a collocation, as new processes."""

import shutil
import statistics

from bench import DVINDEX, fresh, median, report, run


def entries(bench):
    run(DVINDEX, "entry", bench.index, "house")  # it builds the space's cache
    for word in ("take", "decision", "strong"):
        seconds = median(lambda word=word: run(DVINDEX, "entry", bench.index, word).seconds)
        report(f"`entry` for *{word}*", seconds, *bench.start_up)
    for options in (("--where", "genre=fiction", "--versus-where", "genre=encyclopedia"), ("--with", "place")):
        seconds = median(lambda options=options: run(DVINDEX, "sketch", bench.index, "take", *options).seconds)
        report(f"`sketch` for *take*, `{options[-2]}`", seconds, *bench.start_up)
    updated, times = fresh(bench.work / "job.duckdb"), []
    shutil.copy(bench.index, updated)
    for part in bench.appends[:5]:
        run(DVINDEX, "ingest", updated, part)
        times.append(run(DVINDEX, "entry", updated, "take").seconds)
    job = "`entry` for *take* straight after an update"
    report(job, statistics.median(times), *bench.start_up)
