"""The pages about the whole corpus: its overview, and shifts between its subcorpora."""

from dvindex.core.errors import DvindexError
from dvindex.core.text import CONTENT_TAGS
from dvindex.web.visit import Row, Rows, Visit

_WORD_CLASSES = {"NOUN": "Nouns", "VERB": "Verbs", "ADJ": "Adjectives", "ADV": "Adverbs", "PROPN": "Names"}


def frequent_words(visit: Visit, n: int) -> Rows:
    return visit.index.complete("", n, where=visit.where) if visit.site.info()["tokens"] else []


def overview_page(visit: Visit) -> Row:
    words = frequent_words(visit, 2_000)
    classes = {title: [row for row in words if row["pos"] == tag][:12] for tag, title in _WORD_CLASSES.items()}
    return {"classes": {title: rows for title, rows in classes.items() if rows}}


def _shift_spaces(visit: Visit) -> list[str]:
    """The two spaces asked for, or else the first two that count a subcorpus."""
    given = [name for name in (visit.text("first"), visit.text("second")) if name]
    return given or [row["space"] for row in visit.site.info()["spaces"] if row["subcorpus"]][:2]


def shift_rows(visit: Visit) -> Rows:
    names = _shift_spaces(visit)
    if len(set(names)) != 2:
        raise DvindexError("Choose two different spaces.")
    min_count = visit.number("min_count", 0) if visit.text("min_count") else None
    n = visit.number("n", 25, 500)
    return visit.index.shift(names[0], names[1], n, pos=visit.text("pos"), min_count=min_count)


def shift_page(visit: Visit) -> Row:
    names = _shift_spaces(visit)
    page: Row = {
        "names": names,
        "tags": CONTENT_TAGS,
        "subcorpora": {row["space"]: row["subcorpus"] for row in visit.site.info()["spaces"]},
    }
    if len(names) == 2:
        try:
            page["rows"] = shift_rows(visit)
        except DvindexError as error:
            page["failure"] = str(error)
    return page
