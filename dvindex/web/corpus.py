"""The pages about the whole corpus: its overview, its metadata, and shifts between its subcorpora."""

from functools import partial

from dvindex.core.errors import DvindexError, some
from dvindex.core.text import CONTENT_TAGS
from dvindex.web.visit import Row, Rows, Visit

_WORD_CLASSES = {"NOUN": "Nouns", "VERB": "Verbs", "ADJ": "Adjectives", "ADV": "Adverbs", "PROPN": "Names"}
_FEW_VALUES = 20  # a key with no more than these has all of them in the overview, with their sizes


def frequent_words(visit: Visit, n: int) -> Rows:
    return visit.index.complete("", n, where=visit.where) if visit.site.info["tokens"] else []


def overview_page(visit: Visit) -> Row:
    words = visit.site.kept(("frequent", *visit.where), partial(frequent_words, visit, 2_000))
    words = [row for row in words if any(map(str.isalpha, row["word"]))]  # parsers tag hyphens as adjectives
    classes = {title: [row for row in words if row["pos"] == tag][:12] for tag, title in _WORD_CLASSES.items()}
    keys = [row["key"] for row in visit.site.info["metadata"] if row["values"] <= _FEW_VALUES]
    return {
        "classes": {title: rows for title, rows in classes.items() if rows},
        "size": visit.sizes(where=visit.where)[0] if visit.where else None,
        "values": {key: visit.sizes(key) for key in keys},
    }


def metadata_rows(visit: Visit, key: str) -> Rows:
    return [{"key": key, **row} for row in visit.index.sizes(key, where=visit.where)]


def metadata_page(visit: Visit) -> Row:
    keys = [row["key"] for row in visit.site.info["metadata"]]
    if not (key := visit.text("key") or next(iter(keys), None)):
        raise DvindexError("This corpus has no metadata.")
    rows, n = visit.index.sizes(key, where=visit.where), visit.rows(200)
    return {"key": key, "keys": keys, "rows": rows[:n], "total": len(rows)}


def _shift_spaces(visit: Visit) -> list[str | None]:
    """The two spaces asked for. One that counts a subcorpus stands in for each that is not."""
    given = [visit.text("first"), visit.text("second")]
    spare = (name for name, where in visit.site.subcorpora.items() if where and name not in given)
    return [name or next(spare, None) for name in given]


def shift_rows(visit: Visit) -> Rows:
    first, second = _shift_spaces(visit)
    for name in filter(None, (first, second)):
        visit.site.check_space(name)
    if not first or not second or first == second:
        raise DvindexError(f"Choose two different spaces. The spaces are: {some(visit.site.subcorpora)}.")
    min_count = visit.optional_number("min_count")
    return visit.index.shift(first, second, visit.rows(25, 500), pos=visit.text("pos"), min_count=min_count)


def shift_form(visit: Visit) -> Row:
    return {"names": _shift_spaces(visit), "tags": CONTENT_TAGS}


def shift_page(visit: Visit) -> Row:
    is_asked = visit.text("first") or visit.text("second") or all(_shift_spaces(visit))
    return {"rows": shift_rows(visit)} if is_asked else {}
