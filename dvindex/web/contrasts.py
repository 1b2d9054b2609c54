"""The pages that set parts of the corpus against each other: keywords, and trends over time."""

import re
from collections.abc import Sequence

from dvindex.core.text import CONTENT_TAGS
from dvindex.query.keywords import KINDS, KeywordRow
from dvindex.store.keyness import KEYNESS
from dvindex.web.visit import Row, Visit
lazy from dvindex.query.trends import Trends

_LOOKS_LIKE_TIME = re.compile(r"[-+]?\d+(\.\d+)?|(.{0,20}\D)?\d{4}(\D.{0,25})?")


def keyword_rows(visit: Visit, n: int | None) -> list[KeywordRow]:
    return visit.index.keywords(
        visit.where,
        visit.texts("versus"),
        n,
        of=visit.text("of") or "words",
        association=visit.text("association") or "simple-maths",
        pos=visit.texts("pos"),
        min_frequency=visit.optional_number("min_frequency"),
        min_documents=visit.optional_number("min_documents"),
    )


def _rest(where: Sequence[str]) -> list[str] | None:
    """The condition for the rest of the corpus, if one can say it."""
    found = re.fullmatch(r"([^=!<>]+)(!?)(=.+)", where[0]) if len(where) == 1 else None
    return [found[1] + ("" if found[2] else "!") + found[3]] if found else None


def keywords_form(_: Visit) -> Row:
    return {"kinds": KINDS, "measures": KEYNESS, "tags": CONTENT_TAGS}


def keywords_page(visit: Visit) -> Row:
    if not visit.where:
        return {}
    n = visit.rows(50)
    rows = keyword_rows(visit, n + 1)
    return {"rows": rows[:n], "has_more": len(rows) > n, "other": visit.texts("versus") or _rest(visit.where)}


def trend_rows(visit: Visit, n: int | None) -> Trends:
    return visit.index.trends(
        visit.text("by") or "",
        n,
        words=visit.texts("word"),
        where=visit.where,
        pos=visit.texts("pos"),
        period=visit.text("period"),
        direction=visit.text("direction"),
        min_frequency=visit.optional_number("min_frequency"),
    )


def trends_form(visit: Visit) -> Row:
    keys = [
        row["key"]
        for row in visit.site.info["metadata"]
        if row["values"] >= 3 and any(_LOOKS_LIKE_TIME.fullmatch(value or "") for value in row["examples"][:3])
    ]
    keys.sort(key=lambda key: not re.search("year|date|time", key, re.IGNORECASE))  # the first is the default
    return {"keys": keys, "tags": CONTENT_TAGS}


def trends_page(visit: Visit) -> Row:
    if not visit.text("by"):
        return {}
    n = visit.rows(30, 500)
    rows = trend_rows(visit, n + 1)
    # From the first period on: that leaves out the sentences without a date, as the counts do.
    dated = re.sub(r">?=", ">=", rows.periods[0]["where"][0], count=1)
    return {"rows": rows[:n], "has_more": len(rows) > n, "periods": rows.periods, "dated": [*visit.where, dated]}
