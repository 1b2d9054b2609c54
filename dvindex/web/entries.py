"""The page of a draft dictionary entry."""

from typing import Any

from dvindex.core.text import Word
from dvindex.web.marking import Piece, pieces
from dvindex.web.visit import Row, Rows, Visit
from dvindex.web.words import entries
lazy from dvindex.query.entry import DraftEntry, Illustration

_SECTIONS = ("forms", "spread", "grammar", "phrasal_verbs", "collocations", "neighbours")


def _draft(visit: Visit) -> DraftEntry:
    space = visit.space_name if visit.site.subcorpora else None
    word = entries(visit)[0]["word"]
    return visit.index.entry(word, visit.rows(8, 100), by=visit.texts("by"), space=space, where=visit.where)


def entry_rows(visit: Visit) -> Rows:
    """All sections as one table."""
    draft: dict[str, Any] = dict(_draft(visit))
    rows = [{"section": section, **row} for section in _SECTIONS for row in draft[section]]
    blank = dict.fromkeys(column for row in rows for column in row)
    return [blank | row for row in rows]


def _example(shown: Illustration) -> list[Piece]:
    return pieces(shown["example"], [], shown["marks"], 0, len(shown["example"]))


def entry_page(visit: Visit) -> Row:
    draft = _draft(visit)
    relations: dict[tuple[str, int], list[Row]] = {}
    for line in draft["collocations"]:
        shown = {**line, "word": Word(line["collocate"], line["pos"]), "pieces": _example(line)}
        relations.setdefault((line["relation"], line["relation_frequency"]), []).append(shown)
    verbs = [{**row, "word": Word(row["word"], "VERB"), "pieces": _example(row)} for row in draft["phrasal_verbs"]]
    return {"entries": entries(visit), "draft": draft, "relations": relations, "phrasal_verbs": verbs}
