"""Lists of word pairs, as people keep them in spreadsheets and as test sets are distributed."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dvindex.core.errors import InputError, parameter, some
from dvindex.core.files import StrPath
from dvindex.core.text import Word, part_of_speech
from dvindex.core.userfiles import Row, UserTable, parse_number, read_table

_FIRST = ("word1", "w1", "first", "term1", "lemma1", "worda", "target", "item1", "stimulus1")
_SECOND = ("word2", "w2", "second", "term2", "lemma2", "wordb", "prime", "item2", "stimulus2")


class Pair(NamedTuple):
    first: Word
    second: Word
    row: Row | None = None


class PairTable(NamedTuple):
    table: UserTable
    pairs: list[Pair]
    other_columns: list[int]


def tagged_word(text: str, tag: str, row: Row, table: UserTable) -> Word:
    if tag and not part_of_speech(tag):
        raise InputError(f"{tag!r} is not a part of speech: write n, v, a, r or a universal tag", row.line, table.path)
    return Word(text, part_of_speech(tag)) if tag else Word.parse(text)


def read_pairs(path: StrPath, columns: Sequence[str] | None = None, guess: bool = True) -> PairTable:
    """With `guess`, the first two columns of words are taken even where others could be meant."""
    table = read_table(path, columns or (*_FIRST, *_SECOND))
    if not columns and None in (table.column(*_FIRST), table.column(*_SECOND)):
        # Alone in its row, an everyday word is one of a pair and no title.
        table = read_table(path, {*_FIRST, *_SECOND} - {"first", "second", "target", "prime"})
    names = [[name] for name in columns] if columns else [_FIRST, _SECOND]
    places = [place for titles in names if (place := table.column(*titles)) is not None]
    if len(set(places)) == 2 == len(names):
        first, second = places if columns else sorted(places)
    elif columns:
        raise InputError(
            f"{parameter('columns')} takes two names from the header, which has: {some(table.header or [])}",
            1,
            table.path,
        )
    else:
        first, second, *more = _word_columns(table)
        if more and table.header and not guess:
            choices = [table.header[i] for i in (first, second, *more)]
            example = ",".join(choices[:2])
            cause = f"the words could be in any of {some(choices)}. Name two, as in {parameter('columns', example)}"
            raise InputError(cause, None, table.path)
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

    pairs = [Pair(word(row, first, tag_columns[0]), word(row, second, tag_columns[1]), row) for row in table.rows]
    width = len(table.rows[0].cells) if table.rows else 0
    return PairTable(table, pairs, [i for i in range(width) if i not in (first, second)])


def _word_columns(table: UserTable) -> list[int]:
    """The columns that do not hold numbers. A first row with words above numbers is a header."""
    rows = table.rows
    width = len(rows[0].cells) if rows else 0
    numeric = [i for i in range(width) if table.is_numeric(i)]
    if table.header is None and any(_is_title(rows[0].cells[i]) for i in numeric):
        table.header = rows.pop(0).cells
    words = [i for i in range(width) if i not in numeric and i not in map(table.column, ("pos", "pos1", "pos2"))]
    if len(words) < 2:
        raise InputError(
            "expected two words a row, in columns word1 and word2", rows[0].line if rows else None, table.path
        )
    return words


def _is_title(cell: str) -> bool:
    """A number that is spoilt or missing must not turn its row into a header."""
    spoilt = re.search(r"\d[.,]\d|^(nan|n/?a|null|none|-?inf(inity)?|#.+|\W*)$", cell, re.IGNORECASE)
    return not spoilt and parse_number(cell) is None


def given_pairs(pairs: Iterable[Sequence[str]]) -> list[Pair]:
    return [Pair(Word.parse(pair[0]), Word.parse(pair[1])) for pair in pairs]
