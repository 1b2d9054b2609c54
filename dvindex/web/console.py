"""The SQL console. A query runs in a process of its own, since only killing that is sure to stop it."""

import json
import sys
import threading
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import Any, NamedTuple

from dvindex.core.errors import DvindexError
from dvindex.web.visit import Row, Visit

SECONDS = 8.0
SHOWN_ROWS = 1_000
DOWNLOADED_ROWS = 100_000
_LONGEST_QUERY = 100_000  # characters, which fit in any browser's URL
_WORKER = Path(__file__).with_name("console_worker.py")
_workers = threading.Semaphore(2)  # each may take gigabytes

SAMPLES = {
    "Commonest nouns": """\
SELECT lemma, tokens, per_million, documents
FROM words
WHERE pos = 'NOUN'
ORDER BY tokens DESC, lemma
LIMIT 50""",
    "Verbs and their objects": """\
SELECT head_lemma AS verb, dependent_lemma AS object, count(*) AS frequency
FROM canonical_edges
WHERE relation = 'obj' AND dependent_pos = 'NOUN'
GROUP BY ALL
ORDER BY frequency DESC, verb, object
LIMIT 50""",
    "Verbs that favour the passive": """\
SELECT head_lemma AS verb, count(*) AS objects, avg(passive::INTEGER) AS passive_share
FROM canonical_edges
WHERE relation = 'obj' AND head_pos = 'VERB'
GROUP BY verb
ORDER BY sum(passive::INTEGER) / (count(*) + 50) DESC, verb
LIMIT 50""",
    "Sentence length by source": """\
SELECT parse_filename(path) AS source, sentences, tokens / sentences AS words_per_sentence
FROM sources
ORDER BY words_per_sentence DESC""",
    "Commonest contexts": """\
SELECT basis, frequency
FROM basis_marginals
WHERE space = 'default'
ORDER BY frequency DESC, basis
LIMIT 50""",
    "Views and their columns": """\
SELECT table_name AS view, string_agg(column_name, ', ' ORDER BY ordinal_position) AS columns
FROM information_schema.columns
WHERE split_part(table_name, '_', 1) <> 'dv'
GROUP BY view
ORDER BY view""",
}


class Result(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]
    is_cut: bool


def _ask_worker(visit: Visit, job: Row) -> bytes:
    # -P keeps this folder's modules from shadowing the standard library's.
    command = [sys.executable, "-P", str(_WORKER)]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as worker, visit.departure.calling(worker.kill):
        try:
            output, _ = worker.communicate(json.dumps(job).encode(), SECONDS)
        except TimeoutExpired:
            worker.kill()
            raise DvindexError(
                f"The query was stopped after {SECONDS:g} seconds. `dvindex sql` has no time limit."
            ) from None
    if worker.returncode:
        raise DvindexError("The query ended without an answer, most likely for lack of memory.")
    return output


def run_query(visit: Visit, most_rows: int) -> Result:
    """Call it while reading the index, so that no writer can come between."""
    query = visit.text("query") or ""
    if len(query) > _LONGEST_QUERY:
        raise DvindexError(f"A query may have {_LONGEST_QUERY:,} characters here. `dvindex sql` has no such limit.")
    job = {"path": str(visit.index.path), "query": query, "most_rows": most_rows, "seconds": SECONDS}
    if not _workers.acquire(timeout=1):  # time for one that has just been abandoned to end
        raise DvindexError("Two queries are running already. Try again when one has finished.")
    try:
        output = _ask_worker(visit, job)
    finally:
        _workers.release()
    answer = json.loads(output.splitlines()[-1])  # SQL can make DuckDB log to standard output
    if "error" in answer:
        raise DvindexError(answer["error"])
    return Result(**answer)


def console_form(_: Visit) -> Row:
    return {"samples": SAMPLES, "seconds": SECONDS, "most_rows": SHOWN_ROWS, "longest": _LONGEST_QUERY}


def console_page(visit: Visit) -> Row:
    return {"result": run_query(visit, SHOWN_ROWS)} if visit.texts("query") else {}
