"""Every table of the explorer as a CSV file, in full where its page shows only the top."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from typing import Any
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from dvindex.core.errors import DvindexError
from dvindex.core.spreadsheet import write_csv
from dvindex.web import console, corpus, sentences, words
from dvindex.web.visit import Rows, Visit

_ALL = 2**31 - 1
_HITS_AT_ONCE = 20_000

Block = tuple[list[str], Iterable[Iterable[Any]]]  # a header and some rows
Table = Callable[[Visit], Iterator[Block]]


def _block(rows: Rows) -> Block:
    return list(rows[0]) if rows else [], (row.values() for row in rows)


def _whole(rows: Callable[[Visit], Rows]) -> Table:
    return lambda visit: iter([_block(rows(visit))])


def _examples(visit: Visit) -> Iterator[Block]:
    """The index is closed between blocks, so a slow download holds up no ingest."""
    fingerprint = visit.site.info()["fingerprint"]
    for offset in count(0, _HITS_AT_ONCE):
        with visit.index.database.reading():
            if visit.site.info()["fingerprint"] != fingerprint:
                raise DvindexError("The corpus changed during the download. Start it again.")
            page = sentences.hits(visit, _HITS_AT_ONCE, offset)
        yield _block(page)
        if len(page) < _HITS_AT_ONCE:
            return


def _query(visit: Visit) -> Iterator[Block]:
    result = console.run_query(visit.index, visit.text("query") or "", console.DOWNLOADED_ROWS)
    if result.is_cut:
        raise DvindexError(
            f"The result is too large to download: the limit is {console.DOWNLOADED_ROWS:,} rows, or fewer "
            "if they are long. Add a LIMIT, or run the query with `dvindex sql --csv`."
        )
    yield result.columns, result.rows


TABLES: dict[str, Table] = {
    "sketch": _whole(lambda visit: words.sketch_rows(visit, _ALL)),
    "neighbours": _whole(lambda visit: words.neighbour_rows(visit, visit.number("n", 100, words.MOST_ROWS))),
    "contexts": _whole(lambda visit: words.context_rows(visit, None)),
    "why": _whole(lambda visit: words.why_rows(visit, None)),
    "examples": _examples,
    "tokens": _whole(lambda visit: sentences.sentence(visit)["tokens"]),
    "edges": _whole(lambda visit: sentences.sentence(visit)["edges"]),
    "canonical_edges": _whole(lambda visit: sentences.sentence(visit)["canonical_edges"]),
    "shift": _whole(corpus.shift_rows),
    "words": _whole(lambda visit: corpus.frequent_words(visit, _ALL)),
    "spaces": _whole(lambda visit: visit.site.info()["spaces"]),
    "metadata": _whole(lambda visit: visit.site.info()["metadata"]),
    "sources": _whole(lambda visit: visit.site.info()["sources"]),
    "sql": _query,
}


def _csv(header: list[str] | None, rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    write_csv(text, header, rows)
    return text.getvalue()


def _disposition(table: str, visit: Visit) -> str:
    """Only letters and digits of a word reach the file's name."""
    about = " ".join(visit.text(name) or "" for name in ("word", "versus", "id"))
    name = "-".join([table, *re.findall(r"\w+", about[:60])])
    return f"attachment; filename=\"{table}.csv\"; filename*=UTF-8''{quote(name)}.csv"


def download(table: str, visit: Visit) -> Response:
    blocks = TABLES[table](visit)
    first = _csv(*next(blocks))  # now, while a refusal can still be a page
    return StreamingResponse(
        chain([first], (_csv(None, rows) for _, rows in blocks)),
        media_type="text/csv",
        headers={"Content-Disposition": _disposition(table, visit)},
    )
