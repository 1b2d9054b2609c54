"""Cutting a sentence into the stretches that a page marks, or may clip."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

type Span = Sequence[int]  # where some text starts and ends
type Piece = tuple[str, Literal["own", "other", None]]  # "own" is the word asked about, with its particle


@dataclass(frozen=True)
class Line:
    """A sentence in four parts. All marks are in the two near ones, so that the far ones can be clipped."""

    far_left: str
    near_left: list[Piece]
    near_right: list[Piece]  # beginning with the match
    far_right: str
    leans_left: bool


def pieces(text: str, own: Collection[Span], others: Collection[Span], start: int, end: int) -> list[Piece]:
    """A stretch of the text, cut where marks begin and end."""

    def covers(spans: Iterable[Span], place: int) -> bool:
        return any(first <= place < last for first, last in spans)

    cuts = sorted({start, end, *(cut for span in (*own, *others) for cut in span if start < cut < end)})
    return [
        (text[left:right], "own" if covers(own, left) else "other" if covers(others, left) else None)
        for left, right in pairwise(cuts)
    ]


def _outside_word(text: str, place: int, step: int) -> int:
    """Arabic letters join only within one box, and a clitic is a word of its own in the parse."""
    while 0 < place < len(text) and set(map(unicodedata.bidirectional, text[place - 1 : place + 1])) <= {"AL", "NSM"}:
        place += step
    return place


def line(text: str, match: Span, particles: Collection[Span], marks: Collection[Span]) -> Line:
    own, spans = [match, *particles], [match, *marks]
    first = _outside_word(text, min(start for start, _ in spans), -1)
    middle = _outside_word(text, match[0], -1)
    last = _outside_word(text, max(end for _, end in spans), 1)
    left, right = pieces(text, own, marks, first, middle), pieces(text, own, marks, middle, last)
    return Line(text[:first], left, right, text[last:], middle - first > last - middle)
