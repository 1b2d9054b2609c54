"""Lists of word pairs, as people keep them in spreadsheets and as test sets are distributed."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dvindex.errors import InputError
from dvindex.files import StrPath
from dvindex.text import UNIVERSAL_TAGS, Word
from dvindex.userfiles import Row, UserTable, parse_number, read_table

_FIRST = ("word1", "w1", "first", "term1", "lemma1", "worda", "target", "item1", "stimulus1")
_SECOND = ("word2", "w2", "second", "term2", "lemma2", "wordb", "prime", "item2", "stimulus2")
_SHORT_TAGS = {
    "n": "NOUN",
    "v": "VERB",
    "vb": "VERB",
    "a": "ADJ",
    "j": "ADJ",
    "r": "ADV",
    "adjective": "ADJ",
    "adverb": "ADV",
}


class Pair(NamedTuple):
    first: Word
    second: Word
    row: Row | None = None


class PairTable(NamedTuple):
    table: UserTable
    pairs: list[Pair]
    other_columns: list[int]


def part_of_speech(text: str) -> str | None:
    """A universal tag, from itself or from the letters that test sets use."""
    return _SHORT_TAGS.get(text.lower()) or (text.upper() if text.upper() in UNIVERSAL_TAGS else None)


def tagged_word(text: str, tag: str, row: Row, table: UserTable) -> Word:
    if tag and not part_of_speech(tag):
        raise InputError(
            f"{tag!r} is not a part of speech: write n, v, a, r or a universal tag", row.line, table.path
        )
    return Word(text, part_of_speech(tag)) if tag else Word.parse(text)


def read_pairs(path: StrPath) -> PairTable:
    table = read_table(path, (*_FIRST, *_SECOND))
    first, second = table.column(*_FIRST), table.column(*_SECOND)
    if first is None or second is None:
        first, second = _word_columns(table)
    tag_columns = [table.column(name, "pos") for name in ("pos1", "pos2")]
    if table.header is None:  # as SimVerb is distributed
        tagged = (
            i
            for i in range(second + 1, len(table.rows[0].cells))
            if all(part_of_speech(row.cells[i]) for row in table.rows)
        )
        tag_columns = [next(tagged, None)] * 2
    # MEN writes sun-n.
    suffixed = all(re.search(r".-[nvjar]$", row.cells[i]) for row in table.rows for i in (first, second))

    def word(row: Row, column: int, tag_column: int | None) -> Word:
        text, tag = row.cells[column], "" if tag_column is None else row.cells[tag_column]
        if suffixed:
            text, tag = text[:-2], text[-1]
        return tagged_word(text, tag, row, table)

    pairs = [
        Pair(word(row, first, tag_columns[0]), word(row, second, tag_columns[1]), row) for row in table.rows
    ]
    width = len(table.rows[0].cells) if table.rows else 0
    return PairTable(table, pairs, [i for i in range(width) if i not in (first, second)])


def _word_columns(table: UserTable) -> tuple[int, int]:
    """The first two columns that do not hold numbers. A first row with words above numbers is a header."""
    rows = table.rows
    width = len(rows[0].cells) if rows else 0
    numeric = [i for i in range(width) if table.is_numeric(i)]
    if table.header is None and any(_is_title(rows[0].cells[i]) for i in numeric):
        table.header = rows.pop(0).cells
    words = [
        i for i in range(width) if i not in numeric and i not in map(table.column, ("pos", "pos1", "pos2"))
    ]
    if len(words) < 2:
        raise InputError(
            "expected two words a row, in columns word1 and word2", rows[0].line if rows else None, table.path
        )
    return words[0], words[1]


def _is_title(cell: str) -> bool:
    """A number that is spoilt or missing must not turn its row into a header."""
    spoilt = re.search(r"\d[.,]\d|^(nan|n/?a|null|none|-?inf(inity)?|#.+|\W*)$", cell, re.IGNORECASE)
    return not spoilt and parse_number(cell) is None


def given_pairs(pairs: Iterable[Sequence[str]]) -> list[Pair]:
    return [Pair(Word.parse(pair[0]), Word.parse(pair[1])) for pair in pairs]
