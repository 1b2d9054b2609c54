"""Every table of the explorer as a CSV file, in full where its page shows only the top."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, count
from typing import Any
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from dvindex.core.errors import DvindexError
from dvindex.core.spreadsheet import write_csv
from dvindex.web import concordance, console, contrasts, corpus, entries, searching, sentences, words
from dvindex.web.messages import collected_notes
from dvindex.web.visit import Rows, Visit

_ALL = 2**31 - 1
_HITS_AT_ONCE = 20_000
_COMPARISONS = {"!=": "not", ">=": "from", "<=": "to", ">": "over", "<": "under"}

Block = tuple[list[str], Iterable[Iterable[Any]]]  # a header and some rows
Table = Callable[[Visit], Iterator[Block]]


def _block(rows: Rows) -> Block:
    return list(rows[0]) if rows else [], (row.values() for row in rows)


def _whole(rows: Callable[[Visit], Rows]) -> Table:
    return lambda visit: iter([_block(rows(visit))])


def _hits(find: concordance.Finder, visit: Visit) -> Iterator[Block]:
    """The index is closed between blocks, so a slow download holds up no ingest."""
    fingerprint = visit.site.info["fingerprint"]
    for offset in count(0, _HITS_AT_ONCE):
        with collected_notes(), visit.index.database.reading():
            visit.site.refresh()
            if visit.site.info["fingerprint"] != fingerprint:
                raise DvindexError("The corpus changed during the download. Start it again.")
            page = find(visit, _HITS_AT_ONCE, offset)
        yield _block(page)
        if len(page) < _HITS_AT_ONCE:
            return


def _metadata(visit: Visit) -> Rows:
    """Every value of one key, or of all."""
    keys = visit.texts("key") or [row["key"] for row in visit.site.info["metadata"]]
    return [row for key in keys for row in corpus.metadata_rows(visit, key)]


def _trends(visit: Visit) -> Rows:
    """With a column for each period's frequency per million."""
    return [
        {name: value for name, value in row.items() if name not in ("frequencies", "series")} | row["series"]
        for row in contrasts.trend_rows(visit, None)
    ]


def _query(visit: Visit) -> Iterator[Block]:
    result = console.run_query(visit, console.DOWNLOADED_ROWS)
    if result.is_cut:
        raise DvindexError(
            f"The result is too large to download: the limit is {console.DOWNLOADED_ROWS:,} rows, or fewer "
            "if they are long. Add a LIMIT, or run the query with `dvindex sql`."
        )
    yield result.columns, result.rows


TABLES: dict[str, Table] = {
    "sketch": _whole(lambda visit: words.sketch_rows(visit, _ALL)),
    "neighbours": _whole(lambda visit: words.neighbour_rows(visit, visit.rows(100))),
    "contexts": _whole(lambda visit: words.context_rows(visit, None)),
    "why": _whole(lambda visit: words.why_rows(visit, None)),
    "entry": _whole(entries.entry_rows),
    "examples": partial(_hits, concordance.examples),
    "search": partial(_hits, searching.hits),
    "frequency": _whole(lambda visit: searching.frequency_rows(visit, None)),
    "keywords": _whole(lambda visit: contrasts.keyword_rows(visit, None)),
    "trends": _whole(_trends),
    "tokens": _whole(lambda visit: sentences.sentence(visit)["tokens"]),
    "edges": _whole(lambda visit: sentences.sentence(visit)["edges"]),
    "canonical_edges": _whole(lambda visit: sentences.sentence(visit)["canonical_edges"]),
    "shift": _whole(corpus.shift_rows),
    "words": _whole(lambda visit: corpus.frequent_words(visit, _ALL)),
    "spaces": _whole(lambda visit: visit.site.info["spaces"]),
    "metadata": _whole(_metadata),
    "sources": _whole(lambda visit: visit.site.info["sources"]),
    "sql": _query,
}


def _csv(header: list[str] | None, rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    write_csv(text, header, rows)
    return text.getvalue()


def _counted_on(table: str, visit: Visit) -> list[str]:
    if table in ("neighbours", "contexts", "why") or visit.text("context") and table == "examples":
        return [visit.space_name, *visit.space_where]
    if table == "shift":
        return [name or "" for name in corpus.shift_form(visit)["names"]]
    return [] if table in ("tokens", "edges", "canonical_edges", "spaces", "sources", "sql") else visit.where


def _disposition(table: str, visit: Visit) -> str:
    """The file is named after what it holds and what that was counted on, in letters and digits alone."""
    about = " ".join(" ".join(visit.texts(name)) for name in ("word", "with", "id", "key", "by"))
    against = [word for name in ("versus", "versus_where") for text in visit.texts(name) for word in ("versus", text)]
    scope = " ".join([*_counted_on(table, visit), *against])
    for sign, word in _COMPARISONS.items():
        scope = scope.replace(sign, f" {word} ")
    name = "-".join([table, *re.findall(r"\w+", f"{about[:60]} {scope[:120]}")])
    plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
    return f"attachment; filename=\"{plain}.csv\"; filename*=UTF-8''{quote(name)}.csv"


def download(table: str, visit: Visit) -> Response:
    blocks = TABLES[table](visit)
    first = _csv(*next(blocks))  # now, while a refusal can still be a page
    response = StreamingResponse(
        chain([first], (_csv(None, rows) for _, rows in blocks)),
        media_type="text/csv",
        headers={"Content-Disposition": _disposition(table, visit)},
    )
    response.set_cookie("dvindex-download", "started", max_age=10, samesite="strict")  # the page stops saying "Working"
    return response
