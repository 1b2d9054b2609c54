"""The pages of a pattern: its hits, and their frequencies as a table or a chart."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from dvindex.core.errors import DvindexError
from dvindex.patterns.notations import read_pattern
from dvindex.query.matches import COUNTS, GRAPHS
from dvindex.web.concordance import hits_page, listing, sentences_around
from dvindex.web.visit import Row, Visit
from dvindex.web.words import MENU_MEASURES
lazy from dvindex.query.concordance import Page
lazy from dvindex.query.frequency import Table

# Trees use the canonical graph, whose labels are the same for any parser.
STARTS: dict[str, Row] = {
    "A phrase, in any of its forms": {"pattern": "take place"},
    "Adjectives before a noun": {"pattern": '[upos="ADJ"]{2} N:[upos="NOUN"]'},
    "A verb with a subject and an object": {
        "pattern": "pattern { V -[nsubj]-> S; V -[obj]-> O }",
        "graph": "canonical",
    },
    "A verb without an object": {
        "pattern": "pattern { V [upos=VERB] } without { V -[obj]-> * }",
        "graph": "canonical",
    },
    "An object before its verb": {"pattern": "pattern { V -[obj]-> O; O << V }", "graph": "canonical"},
}


def _selection(visit: Visit) -> dict[str, Any]:
    having = {key: value for key, _, value in (text.partition("=") for text in visit.texts("having"))}
    return {"graph": visit.text("graph"), "where": visit.where, "having": having}


def _pattern(visit: Visit) -> str | None:
    return next(iter(visit.texts("pattern")), None)


def hits(visit: Visit, n: int, offset: int) -> Page:
    return visit.index.search(
        _pattern(visit), context=sentences_around(visit), **_selection(visit), **listing(visit, n, offset)
    )


def frequency_rows(visit: Visit, n: int | None) -> Table:
    return visit.index.frequency(
        _pattern(visit),
        visit.texts("by"),
        n,
        association=visit.text("association"),
        min_frequency=visit.number("min_frequency", 0),
        **_selection(visit),
    )


def _word_keys(pattern: str | None) -> list[str]:
    if pattern is None:
        return ["word,pos", "form", "upos"]
    with suppress(DvindexError):  # the page itself reports it
        read = read_pattern(pattern)
        lemmas = [f"{name}.lemma" for name in read.names]
        return ["match", *lemmas] if read.is_sequence else [*lemmas, *(f"{name}.label" for name in read.edge_names)]
    return []


def search_form(visit: Visit) -> Row:
    word_keys = _word_keys(_pattern(visit))
    return {
        "starts": STARTS,
        "graphs": GRAPHS,
        "measures": MENU_MEASURES,
        "word_keys": word_keys,
        "lemma_keys": [key for key in word_keys if key.endswith(".lemma")],
        "metadata_keys": visit.site.grouping_keys,
    }


def search_page(visit: Visit) -> Row:
    return hits_page(visit, hits) if _pattern(visit) or visit.texts("having") else {}


def _chart_order(rows: list[dict[str, Any]], keys: list[str], measure: str) -> list[dict[str, Any]]:
    """Years and dates in their own order, and anything else the longest bar first."""

    def numbers(row: Mapping[str, Any]) -> list[int]:
        return [int(digits) for digits in re.findall(r"\d+", row[keys[0]] or "")]

    if len(keys) == 1 and all(re.fullmatch(r"[\d-]{0,20}", row[keys[0]] or "") for row in rows):
        return sorted(rows, key=numbers)
    return sorted(rows, key=lambda row: -row[measure])


def frequency_page(visit: Visit) -> Row:
    table = frequency_rows(visit, visit.rows(100))
    keys = [column for column in table.columns if column not in COUNTS]
    # Groups of metadata differ in size, so only their relative frequencies compare.
    measure = "score" if "score" in table.columns else "per_million" if "tokens" in table.columns else "frequency"
    rows = _chart_order(table, keys, measure) if visit.text("chart") else table
    having = [[*visit.texts("having"), *(f"{key}={row[key] or ''}" for key in keys)] for row in rows]
    return {"table": table, "keys": keys, "rows": list(zip(rows, having, strict=True)), "measure": measure}
