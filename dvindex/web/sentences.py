"""The pages of evidence: a concordance, and one sentence with its arcs."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from dvindex.core.text import Word
from dvindex.web.arcs import draw
from dvindex.web.rendering import direction
from dvindex.web.visit import Row, Visit, whole_number
lazy from dvindex.query.concordance import Example, Page, SentenceGraph

_PAGE = 40


def hits(visit: Visit, n: int, offset: int) -> Page:
    """The hits of a word, a sketch line (`relation`, `collocate`) or a cell (`context`)."""
    paging: dict[str, Any] = {"n": n, "offset": offset}
    if visit.text("sample"):
        paging |= {"sample": visit.number("sample", 0, 1_000), "seed": visit.number("seed", 0)}
    if context := visit.text("context"):
        # A cell was counted in its space's own subcorpus, and must show all that it counted.
        return visit.index.examples(visit.word(), context, space=visit.space.name, **paging)
    return visit.index.examples(
        visit.word(), visit.text("collocate"), relation=visit.text("relation"), where=visit.where, **paging
    )


def _pieces(row: Example, start: int, end: int) -> Iterator[tuple[str, bool]]:
    """A stretch of the text, cut where marks begin and end, with whether each piece is marked."""
    cuts = sorted({start, end, *(cut for mark in row["marks"] for cut in mark if start < cut < end)})
    for left, right in pairwise(cuts):
        yield row["text"][left:right], any(first <= left < last for first, last in row["marks"])


def _line(row: Example) -> Row:
    start, end = len(row["left"]), len(row["left"]) + len(row["match"])
    return {**row, "before": list(_pieces(row, 0, start)), "after": list(_pieces(row, end, len(row["text"])))}


def _steps(offset: int, n: int, total: int | None) -> dict[str, int | None]:
    """The offsets of the pages to go to. A large cell's total is unknown until its last page."""
    last = None if total is None else max(total - 1, 0) // n * n
    more = total is None or offset + n < total
    return {
        "First": 0 if offset else None,
        "Previous": max(min(offset - n, offset if last is None else last), 0) if offset else None,
        "Next": offset + n if more else None,
        "Last": last if more else None,
    }


def examples_page(visit: Visit) -> Row:
    n, offset = visit.number("n", _PAGE, 1_000) or _PAGE, visit.number("offset", 0)
    page = hits(visit, n, offset)
    return {
        "word": Word.parse(visit.word()),
        "collocate": Word.parse(visit.text("collocate") or ""),
        "space": visit.space.name,
        "lines": [_line(row) for row in page],
        "is_weighted": any(row["value"] != 1 for row in page),
        "total": page.total,
        "offset": offset,
        "n": n,
        "next_seed": visit.number("seed", 0) + 1,
        "steps": _steps(offset, n, page.total),
    }


def sentence(visit: Visit) -> SentenceGraph:
    return visit.index.sentence(whole_number("id", visit.text("id") or ""))


def sentence_page(visit: Visit) -> Row:
    found = sentence(visit)
    given = [whole_number("path", each) for each in (visit.text("path") or "").split(",") if each]
    path = [position for position in given if 1 <= position <= len(found["tokens"])]
    right_to_left = direction(found["text"]) == "rtl"
    drawings = {
        graph: draw(found["tokens"], edges, path, right_to_left)
        for graph, edges in (("canonical_edges", found["canonical_edges"]), ("edges", found["edges"]))
    }
    return {"sentence": found, "path": path, "drawings": drawings}
