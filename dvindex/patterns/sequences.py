"""Sequences of words, in the notation of CQL."""

import re
from dataclasses import dataclass, replace

from lark import Token, Transformer, v_args

from dvindex.patterns.description import (
    ALIASES,
    ANYTHING,
    LONGEST_SENTENCE,
    MOST_VARIANTS,
    MOST_WORDS,
    Equals,
    Matches,
    Mistake,
    Not,
    Pattern,
    Test,
    all_of,
    any_of,
)
from dvindex.patterns.runs import Run, sequence_of
from dvindex.patterns.syntax import Grammar

_GRAMMAR = Grammar(
    r"""
    start: choice ";"?
    choice: series ("|" series)*
    series: repeated+
    repeated: (word | "(" choice ")") [REPEAT]
    word: [NAME ":"] (form | "[" [either] "]")
    form: STRING [FLAGS]
    either: both ("|" both)*
    both: negated ("&" negated)*
    negated: [NOT] (comparison | "(" either ")")
    comparison: NAME EQUALITY STRING [FLAGS]

    NAME: /(?!(within|containing)\b)\w+(\[\w+\])?/
    STRING: /"(\\.|[^"\\])*"/
    FLAGS: /%[a-z]+/
    EQUALITY: /!?==?/
    NOT: "!"
    REPEAT: /[?*+]|\{ *([0-9]{1,9} *(, *[0-9]{0,9})?|, *[0-9]{1,9}) *\}/
    %ignore /\s+/
    """,
    {
        "NAME": "a name",
        "STRING": "a value in double quotes",
        "FLAGS": "`%c`",
        "EQUALITY": "`=`, `!=`",
        "REPEAT": "a repeat such as `?` or `{0,3}`",
    },
    {
        r"within\b": "No hit leaves its sentence, and CQL's `within` is",
        r"containing\b": "CQL's `containing` is",
        r"<": "CQL's structures, such as <s>, are",
        r"(::|&) *\w+\.": "CQL's global conditions are",
        r"@": "CQL's target mark `@` is",
    },
)
_BOUNDS = {"?": (0, 1), "*": (0, LONGEST_SENTENCE), "+": (1, LONGEST_SENTENCE)}


@dataclass(frozen=True)
class _Part:
    """Each way in which a part of the pattern can match."""

    ways: list[tuple[Run, ...]]
    place: int

    def __post_init__(self) -> None:
        if len(self.ways) > MOST_VARIANTS:
            cause = f"The optional parts and alternatives may combine in {MOST_VARIANTS} ways at most."
            raise Mistake(cause, self.place)
        if any(len(way) > MOST_WORDS for way in self.ways):
            raise Mistake(f"A pattern may have {MOST_WORDS} words at most.", self.place)

    @property
    def word(self) -> Run | None:
        """The part, if it is just one word."""
        match self.ways:
            case [(Run(least=1, most=1) as run,)]:
                return run
        return None

    def then(self, other: _Part) -> _Part:
        return _Part([first + second for first in self.ways for second in other.ways], other.place)


def _value(attribute: str, string: Token, flags: Token | None, literal: bool = False) -> Test:
    text, place, letters = string[1:-1], string.start_pos or 0, set(flags or "") - {"%"}
    if flags and letters - set("cl"):
        raise Mistake("The flags are %c, for any letter case, and %l, for literal text.", flags.start_pos)
    if literal or "l" in letters:
        text = re.sub(r"([\\.^$*+?()\[\]{}|])", r"\\\1", re.sub(r'\\(["\\])', r"\1", text))
    if "c" in letters:
        return Matches(attribute, f"(?i){text}", place)
    # A list of plain words is found faster, and each of them can be checked against the corpus.
    if re.fullmatch(r"[\w|:'-]*", text):
        return any_of(*(Equals(attribute, value, place) for value in text.split("|")))
    return Matches(attribute, text, place)


def _bounds(repeat: Token) -> tuple[int, int]:
    if repeat in _BOUNDS:
        return _BOUNDS[repeat]
    low, comma, high = repeat[1:-1].replace(" ", "").partition(",")
    least, most = int(low or 0), int(high or LONGEST_SENTENCE) if comma else int(low)
    if least > min(most, LONGEST_SENTENCE) or not most:
        raise Mistake("A repeat goes from a smaller number to a larger one, as in {0,3}.", repeat.start_pos)
    return least, min(most, LONGEST_SENTENCE)


@v_args(inline=True)
class _Builder(Transformer):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []

    def comparison(self, name: Token, sign: Token, string: Token, flags: Token | None) -> Test:
        test = _value(ALIASES.get(name, str(name)), string, flags, literal="==" in sign)
        return Not(test) if sign.startswith("!") else test

    def negated(self, sign: Token | None, test: Test) -> Test:
        return Not(test) if sign else test

    def both(self, *tests: Test) -> Test:
        return all_of(*tests)

    def either(self, *tests: Test) -> Test:
        return any_of(*tests)

    def form(self, string: Token, flags: Token | None) -> Test:
        return _value("form", string, flags)

    def word(self, name: Token | None, test: Test | None) -> _Part:
        if name and (name in self.names or "[" in name):
            raise Mistake(f"Give this word a plain name of its own, not {name}.", name.start_pos)
        self.names += [str(name)] if name else []
        return _Part([(Run(test or ANYTHING, str(name) if name else None),)], name.start_pos or 0 if name else 0)

    def repeated(self, part: _Part, repeat: Token | None) -> _Part:
        if repeat is None:
            return part
        (least, most), place = _bounds(repeat), repeat.start_pos or 0
        if word := part.word:
            return _Part([(replace(word, least=least, most=most),)], place)
        if most > MOST_WORDS:
            raise Mistake("A group of several words needs a small upper bound, such as {1,3}.", place)
        # A name stands for its word in the first round.
        again = _Part([tuple(replace(run, name=None) for run in way) for way in part.ways], place)
        rounds = [_Part([()], place), part]
        while len(rounds) <= most:
            rounds.append(rounds[-1].then(again))
        return _Part([way for repeated in rounds[least:] for way in repeated.ways], place)

    def series(self, first: _Part, *others: _Part) -> _Part:
        for other in others:
            first = first.then(other)
        return first

    def choice(self, *parts: _Part) -> _Part:
        words = [word for part in parts if (word := part.word) and not word.name]
        if len(words) == len(parts):
            return _Part([(Run(any_of(*(word.test for word in words))),)], parts[0].place)
        return _Part([way for part in parts for way in part.ways], parts[-1].place)

    def start(self, part: _Part) -> list[tuple[Run, ...]]:
        return part.ways


def read_sequence(text: str) -> Pattern:
    builder = _Builder()
    return sequence_of(text, _GRAMMAR.read(text, builder), builder.names)
