"""A user's list of pairs, with scores appended."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dvindex.core.errors import UsageError, notes, parameter, some
from dvindex.core.files import StrPath
from dvindex.core.lookup import checked_pos
from dvindex.core.text import Word, normalise
from dvindex.readers.pair_lists import Pair, given_pairs, read_pairs
from dvindex.vectors.search import Vectors

Row = dict[str, Any]
_ADDED = ("used1", "used2", "unknown")


def listed_pairs(
    pairs: StrPath | Iterable[Sequence[str]], columns: Sequence[str] | None, scores: Iterable[str]
) -> tuple[list[Pair], list[Row]]:
    """The pairs, and a row for each that has the file's own cells under its own header."""
    if not isinstance(pairs, str | os.PathLike):
        listed = given_pairs(pairs)
        return listed, [{"word1": str(pair.first), "word2": str(pair.second)} for pair in listed]
    table, listed, others = read_pairs(pairs, columns, guess=False)
    width = len(others) + 2
    words = iter(("word1", "word2"))
    titles: list[str] = []
    for i in range(width):
        title = table.header[i] if table.header else "" if i in others else next(words)
        title = title or f"column{i + 1}"
        while title in (*titles, *scores, *_ADDED):
            title = f"given_{title}"
        titles.append(title)
    return listed, [dict(zip(titles, row.cells, strict=True)) for row in table.rows]


def column_tags(pos: str | Sequence[str | None] | None) -> list[str | None]:
    """A tag for each word of a pair, from one for both or from two, as in "verb,noun". Either may be empty."""
    tags = pos.split(",") if isinstance(pos, str) else list(pos or [None])
    if len(tags) > 2:
        raise UsageError(f"{parameter('pos')} takes one part of speech, or one for each of the two words.")
    return [checked_pos((tag or "").strip() or None) for tag in (tags[0], tags[-1])]


def score_pairs(
    pairs: list[Pair], rows: list[Row], spaces: Mapping[str, Vectors], tags: Sequence[str | None]
) -> list[Row]:
    """Append a column for each space, the words that the first space with a score used, and any that are unknown."""
    replaced = 0
    for pair, row in zip(pairs, rows, strict=True):
        typed, unknown = (
            [Word(word, word.pos or tag) for word, tag in zip((pair.first, pair.second), tags, strict=True)],
            set(),
        )
        used: list[Word] = []
        for title, vectors in spaces.items():
            missing = {str(word) or "(empty)" for word in typed if not vectors.lexicon.has(word)}
            found = [] if missing else vectors.lexicon.find(*typed, quiet=True)
            row[title] = vectors.search.score(*found) if found else None
            used = used or [vectors.lexicon.word(number) for number in found]
            unknown |= missing
        row["used1"], row["used2"] = (word.label for word in used) if used else (None, None)
        row["unknown"] = ", ".join(sorted(unknown)) or None
        replaced += any(normalise(a) != normalise(b) for a, b in zip(typed, used, strict=False))
    if lacking := [row["unknown"] for row in rows if row["unknown"]]:
        words = some(list(dict.fromkeys(lacking)), 10)
        notes.info(f"{len(lacking):,} of {len(rows):,} pairs lack a score. Unknown or too rare: {words}.")
    if replaced:
        notes.info(f"In {replaced:,} pairs a word was taken as its lemma or another spelling: see used1 and used2.")
    return rows
