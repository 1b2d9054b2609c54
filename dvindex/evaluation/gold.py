"""Reading test sets: ratings, questions, priming items and Roget's Thesaurus."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from dvindex.core.errors import InputError, notes
from dvindex.core.files import StrPath
from dvindex.core.text import Word, normalise, part_of_speech
from dvindex.core.userfiles import Row, UserTable, parse_number, read_table
from dvindex.readers.pair_lists import read_pairs, tagged_word

_RATING = ("score", "similarity", "sim", "rating", "simlex999", "human mean", "mean", "gold", "relatedness")
_QUESTION = ("question", "stem", "target", "word", "problem")
_ANSWER = ("answer", "correct", "correct answer", "solution", "key")
_RELATION = ("relation", "lexical relation", "relation type", "type", "category")
_UNRELATED = ("unrelated", "unrelated prime", "control", "control prime")
_PRIME = ("prime", "related", "related prime")
_TERM = ("term", "word", "lemma")


class Rating(NamedTuple):
    first: Word
    second: Word
    score: float


class Question(NamedTuple):
    word: Word
    choices: list[Word]
    answer: int  # its place among the choices


class PrimingItem(NamedTuple):
    target: Word
    prime: Word
    relation: str
    unrelated: Word | None


class RogetPlaces(NamedTuple):
    heads: set[str]
    sections: set[tuple[str, str]]


def _filled(path: StrPath, names: Sequence[str]) -> UserTable:
    table = read_table(path, names)
    if not table.rows:
        raise InputError("there are no rows of data", path=str(path))
    return table


def _cell(row: Row, column: int | None) -> str:
    return "" if column is None or column >= len(row.cells) else row.cells[column]


def read_ratings(path: StrPath) -> list[Rating]:
    """Two words and a rating: the column that is named as one, or else the first numbers after the words."""
    table, pairs, others = read_pairs(path)
    if not pairs:
        raise InputError("there are no rows of data", path=str(path))
    column = table.column(*_RATING)
    if column is None:
        last_word = max(set(range(len(table.rows[0].cells))) - set(others))
        numeric = [i for i in others if table.is_numeric(i)]
        later = [i for i in numeric if i > last_word] or numeric
        if not later:
            raise InputError("expected two words and a rating a row", table.rows[0].line, table.path)
        column = later[0]
        if len(numeric) > 1:
            notes.info(f"{path}: column {column + 1} is taken as the rating. To use another, head it `score`.")
    for first, second, row in pairs:
        if row and not (first and second):
            raise InputError("a word is missing", row.line, table.path)
    return [Rating(first, second, table.number(row, column)) for first, second, row in pairs if row]


def read_questions(source: StrPath | Iterable[Mapping[str, Any]]) -> list[Question]:
    """A file or rows with question, answer, choice1, choice2 and so on, and perhaps pos."""
    if isinstance(source, Iterable) and not isinstance(source, str):
        given = list(source)
        header = list(dict.fromkeys(name for row in given for name in row))
        rows = [Row(i, [str(row.get(name) or "") for name in header]) for i, row in enumerate(given, 1)]
        table = UserTable("the questions", header, rows)
    else:
        table = _filled(source, (*_QUESTION, *_ANSWER))
    word, answer, pos = table.column(*_QUESTION), table.column(*_ANSWER), table.column("pos")
    if table.header is None:
        word, answer, columns = 0, 1, list(range(2, len(table.rows[0].cells)))
    else:
        pattern = r"(choice|option|alternative|distractor|candidate)[\W_]*\w?|[a-h]"
        columns = [i for i, name in enumerate(table.header) if re.fullmatch(pattern, name.lower())]
        names = [name.lower() for name in table.header]
        columns.sort(key=names.__getitem__)  # an answer's letter or number goes by the titles
    if word is None or answer is None or not columns:
        raise InputError("expected the columns question, answer, choice1, choice2 and so on", 1, table.path)
    options = [[row.cells[i] for i in columns if row.cells[i]] for row in table.rows]
    places = [_place(row.cells[answer], own) for row, own in zip(table.rows, options, strict=True)]
    only_distractors = all(place is None for place in places)
    questions = []
    for row, own, place in zip(table.rows, options, places, strict=True):
        if only_distractors and len(row.cells[answer]) > 1:
            own, place = [row.cells[answer], *own], 0
        if place is None:
            raise InputError(f"the answer {row.cells[answer]!r} is not one of the choices", row.line, table.path)
        if not row.cells[word] or len(set(map(normalise, own))) < max(len(own), 2):
            raise InputError("a question needs a word, and two or more choices that differ", row.line, table.path)
        first, *choices = (tagged_word(text, _cell(row, pos), row, table) for text in (row.cells[word], *own))
        questions.append(Question(first, choices, place))
    return questions


def _place(answer: str, choices: list[str]) -> int | None:
    """An answer is written as the word, its letter or its number."""
    letters = [chr(ord("a") + i) for i in range(len(choices))]
    for keys in (list(map(normalise, choices)), letters):
        if normalise(answer) in keys:
            return keys.index(normalise(answer))
    number = parse_number(answer)
    return int(number) - 1 if number is not None and number in range(1, len(choices) + 1) else None


def read_priming(path: StrPath) -> list[PrimingItem]:
    """Without a header the columns are target, prime and relation."""
    table = _filled(path, ("target", *_PRIME))
    target, prime, relation, unrelated = (
        table.column(*names) for names in (("target",), _PRIME, _RELATION, _UNRELATED)
    )
    if table.header is None:
        if sum(not table.is_numeric(i) for i in range(len(table.rows[0].cells))) > 3:
            cause = "add a header, to say which columns are target, prime, relation and unrelated"
            raise InputError(cause, table.rows[0].line, table.path)
        target, prime = 0, 1
        relation = 2 if len(table.rows[0].cells) > 2 and not table.is_numeric(2) else None
    items = []
    for row in table.rows:
        if not (_cell(row, target) and _cell(row, prime)):
            raise InputError("expected a word in each of the columns target and prime", row.line, table.path)
        first, second, control = (
            tagged_word(_cell(row, i), _cell(row, table.column("pos")), row, table) for i in (target, prime, unrelated)
        )
        label = "all" if relation is None else _cell(row, relation) or "unlabelled"
        items.append(PrimingItem(first, second, label, control or None))
    return items


def read_roget(path: StrPath) -> dict[tuple[str, str | None], RogetPlaces]:
    """Where each term stands, by term and part of speech, which is None if the file gives none."""
    table = _filled(path, (*_TERM, "head"))
    term, pos, class_, section, head = (
        table.column(*names) for names in (_TERM, ("pos",), ("class",), ("section",), ("head", "topic"))
    )
    if table.header is None and len(table.rows[0].cells) >= 5:
        term, pos, class_, section, head = range(5)
    if term is None or head is None:
        raise InputError("expected the columns term and head, and perhaps pos, class and section", 1, table.path)
    places: dict[tuple[str, str | None], RogetPlaces] = {}
    for row in table.rows:
        if not (row.cells[term] and row.cells[head]):
            raise InputError("the term or its head is missing", row.line, table.path)
        key = normalise(row.cells[term]), part_of_speech(_cell(row, pos)) or _cell(row, pos) or None
        own = places.setdefault(key, RogetPlaces(set(), set()))
        own.heads.add(row.cells[head])
        if _cell(row, section):
            own.sections.add((_cell(row, class_), _cell(row, section)))
    return places
