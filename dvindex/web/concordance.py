"""Pages of hits: the sentences behind a count."""

from collections.abc import Callable
from typing import Any

from dvindex.core.text import Word
from dvindex.query.paging import meta_columns
from dvindex.web.marking import line
from dvindex.web.visit import Row, Visit
lazy from dvindex.query.concordance import Page

_PAGE = 40
type Finder = Callable[[Visit, int, int], Page]  # so many hits, from an offset


def listing(visit: Visit, n: int, offset: int) -> dict[str, Any]:
    """The options that `Index.examples` and `Index.search` share."""
    options: dict[str, Any] = {"n": n, "offset": offset, "sort": visit.text("sort"), "meta": visit.texts("meta")}
    options["one_per"] = visit.text("one_per")
    if visit.text("sample"):
        options |= {"sample": visit.number("sample", 0, 1_000), "seed": visit.number("seed", 0)}
    return options


def sentences_around(visit: Visit) -> int:
    return visit.number("around", 0, 10)


def examples(visit: Visit, n: int, offset: int) -> Page:
    """The hits of a word, a sketch line (`relation`, `collocate`) or a cell (`context`)."""
    options: Row = listing(visit, n, offset) | {"context_sentences": sentences_around(visit)}
    if context := visit.text("context"):
        # A cell was counted in its space's own subcorpus, and must show all that it counted.
        return visit.index.examples(visit.word(), context, space=visit.space_name, **options)
    options |= {"relation": visit.text("relation"), "with_": visit.text("with"), "where": visit.where}
    options |= {"feature": visit.text("feature")}
    return visit.index.examples(visit.word(), visit.text("collocate"), term=bool(visit.text("term")), **options)


def _steps(offset: int, n: int, total: int | None) -> dict[str, int | None]:
    """The offsets of the pages to go to."""
    last = None if total is None else max(total - 1, 0) // n * n
    more = total is None or offset + n < total
    return {
        "First": 0 if offset else None,
        "Previous": max(min(offset - n, offset if last is None else last), 0) if offset else None,
        "Next": offset + n if more else None,
        "Last": last if more else None,
    }


def _cell_frequency(visit: Visit) -> float:
    (word,) = visit.space.lookup(visit.word())
    query = """
        SELECT coalesce(sum(frequency), 0)::DOUBLE AS frequency FROM cooccurrence
        WHERE space = ? AND target = ? AND coalesce(target_pos, '') = ? AND basis = ?"""
    cell = [visit.space_name, str(word), word.pos or "", visit.text("context")]
    return visit.index.sql(query, cell)["frequency"][0].as_py()


def hits_page(visit: Visit, find: Finder) -> Row:
    n, offset = visit.rows(_PAGE, 1_000), visit.number("offset", 0)
    page = find(visit, n, offset)
    total, frequency = page.total, None
    if total is None:  # A large cell is walked only as far as the page, but its sum is stored.
        frequency = _cell_frequency(visit)
        if frequency and all(part.value == "plain" for part in visit.space.definition.parts):
            total = round(frequency)
    lines = []
    for hit in page:
        match = len(hit["left"]), len(hit["left"]) + len(hit["match"])
        particles = page.particles.get((hit["sentence_id"], hit["positions"][0]), [])
        lines.append((hit, line(hit["text"], match, particles, hit["marks"])))
    return {
        "lines": lines,
        "meta_columns": meta_columns(visit.texts("meta")),
        "around": sentences_around(visit),
        "is_weighted": any(hit["value"] != 1 for hit in page),
        "total": total,
        "cell_frequency": frequency,
        "offset": offset,
        "n": n,
        "next_seed": visit.number("seed", 0) + 1,
        "steps": _steps(offset, n, total),
    }


def examples_page(visit: Visit) -> Row:
    named = {"word": Word.parse(visit.word()), "collocate": Word.parse(visit.text("collocate") or "")}
    return named | hits_page(visit, examples)
