"""Plain phrases, typed as in running text. The corpus's own tokens tell where its tokeniser may have cut a word."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import chain, product
from typing import NamedTuple

from dvindex.core.text import typed_spellings
from dvindex.patterns.description import (
    MOST_VARIANTS,
    MOST_WORDS,
    MULTIWORD,
    SPACE_AFTER,
    UNPOINTED,
    Equals,
    Mistake,
    Pattern,
    Test,
    all_of,
    any_of,
)
from dvindex.patterns.runs import Run, sequence_of

_NO_PHRASE = re.compile(r'\w\s*\[.*=|->|="')
_LONGEST_WORD = 60  # a longer one is looked for only whole
_MOST_PIECES, _MOST_WAYS, _MOST_COMBINATIONS = 12, 4, 8
# A cut here needs no record of the spacing, which many corpora lack: beside a sign, or before the English n't.
_SIGN = r"[!-/:-@\[-`{-~¡«»¿\u060c\u061f\u2010-\u2027]"
_PLAIN_CUT = re.compile(rf"(?<={_SIGN})|(?={_SIGN}|n't)")
_WITHOUT_VOWELS = re.compile(r"[\u05d0-\u05ea\u0621-\u064a]+")  # Hebrew and Arabic, as they are mostly written


class Token(NamedTuple):
    """A spelling that the corpus has."""

    frequency: int
    parts: int = 0  # how many words it has as a multiword token, such as *del*


type Tokens = Callable[[Collection[str]], Mapping[str, Token]]  # those that the corpus has, among some spellings


class _Piece(NamedTuple):
    spelling: str
    is_multiword: bool
    is_joined: bool  # whether no space may follow


type _Cutting = tuple[_Piece, ...]


def read_phrase(text: str, tokens: Tokens) -> Pattern:
    if not text.strip():
        raise Mistake('Expected a phrase, a sequence such as [lemma="go"] or a tree such as pattern { X -> Y }.')
    if found := _NO_PHRASE.search(text):
        raise Mistake("This is no phrase. A tree begins with `pattern {`, and a sequence with `[`.", found.start())
    words = {word.start(): typed_spellings(word[0].replace("’", "'")) for word in re.finditer(r"\S+", text)}
    plain = sequence_of(text, [[Run(_whole(spellings, place)) for place, spellings in words.items()]])
    known = tokens({part for spellings in words.values() for word in spellings for part in _substrings(word)})
    cut = {place: own for place, spellings in words.items() if (own := _cuttings(spellings, known))}
    if not cut:
        return plain
    choices = []
    for place, spellings in words.items():
        ways = [[*_runs(cutting, known, place)] for cutting in cut.get(place, ())]
        is_known = any(word in known and known[word].frequency for word in spellings)
        ways.insert(0 if is_known else len(ways), [Run(_whole(spellings, place))])
        choices.append(ways)
    # Each combination of ways is a search of its own, so many words that can be cut must do with their likeliest.
    while math.prod(map(len, choices)) > min(max(_MOST_COMBINATIONS, 2 ** len(cut)), MOST_VARIANTS):
        max(choices, key=len).pop()
    likeliest, *others = (list(chain(*ways)) for ways in product(*choices))
    pattern = sequence_of(text, [likeliest, *(runs for runs in others if len(runs) <= MOST_WORDS)])
    return replace(pattern, divided=tuple(cut))


def _substrings(word: str) -> list[str]:
    ends = range(len(word) + 1) if len(word) <= _LONGEST_WORD else ()
    return [word[start:end] for end in ends for start in range(end)]


def _whole(spellings: list[str], place: int, attributes: Collection[str] = ("form_lc", "lemma_lc")) -> Test:
    if _WITHOUT_VOWELS.fullmatch(spellings[0]):
        attributes = [UNPOINTED[attribute] for attribute in attributes]
    return any_of(*(Equals(attribute, spelling, place) for spelling in spellings for attribute in attributes))


def _cuttings(spellings: list[str], known: Mapping[str, Token]) -> list[_Cutting]:
    """The likeliest first. A word is cut between letters if it is found in no other way, or may have clitics."""
    for anywhere in [True] if _WITHOUT_VOWELS.fullmatch(spellings[0]) else [False, True]:
        found = [cutting for word in spellings for cutting in _cuttings_of(word, known, anywhere)]
        if found:
            break
    several = [cutting for cutting in found if cutting[1:] or cutting[0].is_multiword]
    return _likeliest(several, known)


def _likeliest(cuttings: list[_Cutting], known: Mapping[str, Token]) -> list[_Cutting]:
    def rank(cutting: _Cutting) -> tuple[int, int, int]:
        rarest = min((known[piece.spelling].frequency for piece in cutting if not piece.is_multiword), default=2**62)
        return sum(piece.is_joined for piece in cutting), -rarest, len(cutting)

    return sorted(cuttings, key=rank)[:_MOST_WAYS]


def _cuttings_of(word: str, known: Mapping[str, Token], anywhere: bool) -> list[_Cutting]:
    plain_cuts = {len(word), *(found.start() for found in _PLAIN_CUT.finditer(word))}

    @cache
    def rest(start: int) -> list[_Cutting]:
        if start == len(word):
            return [()]
        found = [
            (_Piece(word[start:end], is_multiword, end not in plain_cuts), *others)
            for end in range(start + 1, len(word) + 1)
            if (anywhere or end in plain_cuts) and (token := known.get(word[start:end]))
            for is_multiword in [False] * bool(token.frequency) + [True] * bool(token.parts)
            for others in rest(end)
            if len(others) < _MOST_PIECES
        ]
        return found if start == 0 else _likeliest(found, known)

    return rest(0) if len(word) <= _LONGEST_WORD else []


def _runs(cutting: _Cutting, known: Mapping[str, Token], place: int) -> Iterator[Run]:
    # A hyphenated word may inflect, but *don't* is not *didn't*.
    is_hyphenated = any(piece.spelling == "-" for piece in cutting)
    attributes = ("form_lc", "lemma_lc") if is_hyphenated else ("form_lc",)
    joined = Equals(SPACE_AFTER, "false", place)
    for spelling, is_multiword, is_joined in cutting:
        test = Equals(MULTIWORD, spelling, place) if is_multiword else _whole([spelling], place, attributes)
        yield from [Run(all_of(test, joined))] * (known[spelling].parts - 1 if is_multiword else 0)
        yield Run(all_of(test, joined) if is_joined else test)
