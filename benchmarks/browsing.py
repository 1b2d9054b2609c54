"""The explorer's pages, over HTTP on this machine."""

import re
import shutil
import statistics
import subprocess
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from bench import DVINDEX, fresh, median, report, run, timed

import dvindex

WORDS = {"be/AUX": None, "be/VERB": "there", "bank/NOUN": "river", "lorry/NOUN": "a", "time/NOUN": "the"}
TREE = "pattern { V [lemma=carry]; V -[nsubj]-> S; V -[obj]-> O }"
FICTION = {"where": "genre=fiction"}
OTHER_PAGES = {
    "the overview": {"whole": ("", {}), "fiction": ("", FICTION), "genres": ("metadata", {"key": "genre"})},
    "completions": {prefix: ("complete", {"prefix": prefix}) for prefix in ("b", "wen", "café")},
    "a longer list": {
        "relation": ("sketch", {"word": "time/NOUN", "relation": "modified by"}),
        "contexts": ("vector", {"word": "time/NOUN"}),
    },
    "a search": {
        "phrase": ("search", {"pattern": "take place"}),
        "tree": ("search", {"pattern": TREE, "graph": "canonical"}),
    },
    "a frequency table": {
        "by genre": ("frequency", {"pattern": "take place", "by": "genre"}),
        "by lemma": ("frequency", {"pattern": TREE, "graph": "canonical", "by": "O.lemma"}),
        "word list": ("frequency", {}),
    },
    "keywords": {kind: ("keywords", FICTION | {"of": kind}) for kind in ("words", "terms", "collocations")},
    "trends": {"by year": ("trends", {"by": "year"})},
    "an entry": {word: ("entry", {"word": word}) for word in ("decision/NOUN", "take/VERB")},
    "a sorted concordance": {
        order: ("examples", {"word": "time/NOUN", "sort": order, "meta": "genre", "around": 1})
        for order in ("good", "left", "genre")
    },
    "a narrower sketch": {
        "two subcorpora": ("contrast", FICTION | {"word": "time/NOUN", "versus_where": "genre!=fiction"}),
        "with a collocate": ("sketch", {"word": "decision/NOUN", "with": "make/VERB"}),
    },
}


def dated(bench):
    """A copy of the index in which each file has a year of its own, for trends."""
    path = fresh(bench.work / "job.duckdb")
    shutil.copy(bench.index, path)
    table = bench.work / "years.csv"
    rows = (f"{file.name},{year}\n" for year, file in enumerate(sorted(bench.plain.iterdir()), 2000))
    table.write_text("file,year\n" + "".join(rows))
    run(DVINDEX, "ingest", path, bench.plain, "--meta-file", table)
    return path


def pages(bench):
    path = dated(bench)
    command = [DVINDEX, "serve", path, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://127[\d.:]+", line)))
            index, opener = dvindex.open(path), build_opener(ProxyHandler({}))

            def seconds(page, **query):
                url = f"{address}/{page}?{urlencode(query)}"
                return median(lambda: timed(lambda: opener.open(url).read()), 3)

            last = {word: max(index.examples(word, n=0).total - 40, 0) for word in WORDS}
            jobs = {
                "a word page": {word: seconds("word", word=word) for word in WORDS},
                "a page of examples": {
                    word: max(seconds("examples", word=word, offset=offset) for offset in (0, last[word]))
                    for word in WORDS
                },
                "a cell's first page": {
                    word: seconds("examples", word=word, context=context) for word, context in WORDS.items() if context
                },
            }
            for job, views in OTHER_PAGES.items():
                jobs[job] = {name: seconds(page, **query) for name, (page, query) in views.items()}
        finally:
            server.terminate()
    for job, times in jobs.items():
        worst = max(times, key=times.get)
        report(f"explorer: {job}", statistics.median(times.values()))
        if len(times) > 1:
            report(f"the slowest of {len(times)} (`{worst}`)", times[worst])
