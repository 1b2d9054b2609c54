"""The template language: text to steps, with errors that point at the mistake."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from dvindex.core.errors import InputError

MAX_TEMPLATES = 2_000
MAX_STEPS = 8
MAX_WEIGHT = 1_000
DOWN, UP, EITHER = ">", "<", ""

_PATH = re.compile(r"[^\s,;\"]+(?:[ ]*,[ ]*[^\s,;\"]*:[^\s,;\"]*)*")
_ATTRIBUTE = re.compile(r"""(?:(\w+)\s*=\s*)?(?:"([^"]*)"|(\d+,\d+|[^\s;,"]+))""")
_NUMBER = re.compile(r"[-+]?[\d.,/]+")


class Step(NamedTuple):
    """Patterns for the word before, the relation and the word after."""

    before: str
    direction: str
    relation: str
    after: str


@dataclass(frozen=True)
class Template:
    steps: tuple[Step, ...]
    weight: Fraction
    group: str | None
    line: int
    text: str


@lru_cache(maxsize=100_000)
def fits(pattern: str, label: str) -> bool:
    """`|` separates alternatives and `*` stands for any characters. Letter case does not matter."""
    return any(_fits_one(option.split("*"), label.lower()) for option in pattern.lower().split("|"))


def _fits_one(pieces: list[str], label: str) -> bool:
    # A regular expression would take exponential time on many stars.
    if len(pieces) == 1:
        return label == pieces[0]
    place = len(pieces[0])
    for piece in pieces[1:-1]:
        if (place := label.find(piece, place)) < 0:
            return False
        place += len(piece)
    return label.startswith(pieces[0]) and label[place:].endswith(pieces[-1])


@lru_cache(maxsize=64)
def parse_templates(text: str) -> tuple[Template, ...]:
    templates = []
    for number, line in enumerate(text.split("\n"), 1):
        code = re.sub(r"""(^["\s]*|[\s;,])#.*""", "", line).rstrip(" \t\r;,")
        if code.strip('" \t'):
            templates.append(_Line(number, code).template())
        if len(templates) > MAX_TEMPLATES:
            raise InputError(f"over the limit of {MAX_TEMPLATES:,} templates", number)
    if not templates:
        raise InputError("no templates: write one a line, such as NOUN:nsubj:VERB,VERB:obj:NOUN")
    return tuple(templates)


class _Line(NamedTuple):
    number: int
    code: str

    def error(self, column: int, cause: str) -> InputError:
        start = max(0, column - 80)
        shown = self.code[start : column + 80].replace("\t", " ")
        return InputError(f"column {column + 1}: {cause}\n    {shown}\n    {' ' * (column - start)}^", self.number)

    def template(self) -> Template:
        path = _PATH.search(self.code)
        if path is None:
            raise self.error(0, "expected a step, POS:relation:POS")
        steps = [self._step(step[0], path.start() + step.start()) for step in re.finditer(r"[^ ,]+", path[0])]
        if len(steps) > MAX_STEPS:
            raise self.error(path.start(), f"{len(steps)} steps are over the limit of {MAX_STEPS}")
        rest = path.end() + self.code.startswith('"', path.end())
        return Template(tuple(steps), *self._attributes(rest), self.number, path[0])

    def _step(self, text: str, column: int) -> Step:
        before, _, rest = text.partition(":")
        relation, colon, after = rest.rpartition(":")
        if not colon:
            raise self.error(column, f"{text[:40]!r} is not a step: write POS:relation:POS, with * for any")
        direction = relation[0] if relation[:1] in (DOWN, UP) else EITHER
        relation = relation.removeprefix(direction)
        places = (column, column + len(before) + 1 + len(direction), column + len(text) - len(after))
        for part, place, name in zip(
            (before, relation, after), places, ("part of speech", "relation", "part of speech"), strict=True
        ):
            if "" in part.split("|"):
                raise self.error(place, f"a {name} is missing: write * for any")
            if stray := re.search("[<>]", part):
                raise self.error(
                    place + stray.start(),
                    "one < or > may stand straight before the relation, and nowhere else",
                )
        # Appendix A writes (null) for a word whose category does not matter.
        return Step(before.replace("(null)", "*"), direction, relation, after.replace("(null)", "*"))

    def _attributes(self, start: int) -> tuple[Fraction, str | None]:
        found: dict[str, str] = {}
        weight = Fraction(1)
        for attribute in _ATTRIBUTE.finditer(self.code, start):
            value, column = attribute[2] or attribute[3] or "", attribute.start()
            key = (attribute[1] or ("weight" if _NUMBER.fullmatch(value) else "")).lower()
            if key not in ("weight", "group") or key in found:
                raise self.error(
                    column,
                    "expected a step POS:relation:POS after one comma, or at most one weight=NUMBER and one group=NAME",
                )
            found[key] = value
            if key == "weight":
                weight = self._weight(value, column)
        return weight, found.get("group") or None

    def _weight(self, text: str, column: int) -> Fraction:
        try:
            weight = Fraction(text.replace(",", ".")) if _NUMBER.fullmatch(text) else Fraction(0)
        except ValueError, ZeroDivisionError:
            weight = Fraction(0)
        if not 0 < weight <= MAX_WEIGHT or weight.denominator > 10_000:
            raise self.error(
                column, f"a weight is above 0 and at most {MAX_WEIGHT:,}, with up to four decimals or as 1/3"
            )
        return weight
