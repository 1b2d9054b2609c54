"""Keywords, terms and trends as new processes, steady and straight after an update."""

import shutil

from bench import DVINDEX, fresh, median, report, run

COMMANDS = {
    "`keywords` of the science texts": ("keywords", "--where", "genre=science"),
    "`keywords` of the encyclopedia": ("keywords", "--where", "genre=encyclopedia"),
    "their terms, science": ("keywords", "--where", "genre=science", "--of", "terms"),
    "their terms, encyclopedia": ("keywords", "--where", "genre=encyclopedia", "--of", "terms"),
    "their collocations, science": ("keywords", "--where", "genre=science", "--of", "collocations"),
    "`trends` over 20 years": ("trends", "--by", "date"),
}


def with_dates(bench):
    """The corpus has no dates, so each file's documents get a year of their own."""
    for number, (name, text) in enumerate(bench.contents(bench.plain)):
        yield f"{name}.conllu", text.replace(b"# genre = ", b"# date = %d-03-04\n# genre = " % (2000 + number))


def commands(bench):
    path = fresh(bench.work / "job.duckdb")
    dated = bench.derived("dated", with_dates(bench))
    run(DVINDEX, "ingest", path, dated)
    shutil.rmtree(dated)  # a second copy of the corpus
    (update,) = bench.derived("tiny", bench.pieces(25_000, 1)).iterdir()
    for job, (name, *arguments) in COMMANDS.items():
        command = (DVINDEX, name, path, *arguments)
        after_updates = []
        for change in ("ingest", "remove"):
            run(DVINDEX, change, path, update)
            after_updates.append(run(*command).seconds)
        steady = median(lambda command=command: run(*command).seconds, 3)
        report(job, steady, *bench.start_up)
        report("the same, straight after an update", max(after_updates), *bench.start_up)
