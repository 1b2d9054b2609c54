"""Asking spaces in the way that every experiment needs: quietly, and with higher always meaning closer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dvindex.api.space import Space
from dvindex.core.errors import UnknownWordError
from dvindex.core.text import Word
from dvindex.vectors.search import Vectors
lazy from dvindex.api.index import Index

# Names of stored spaces, or any spaces under names of your own. None is the default space.
Spaces = str | Sequence[str] | Mapping[str, Space] | None
Neighbours = dict[str, list[tuple[str, float]]]


def named_spaces(index: Index, spaces: Spaces, weighting: Mapping[str, Any]) -> dict[str, Space]:
    if isinstance(spaces, Mapping):
        return dict(spaces)
    names = [spaces] if isinstance(spaces, str) else spaces or ["default"]
    named = {name: index.space(name, **weighting) for name in names}
    for space in named.values():
        space.vectors()  # so that a wrong name fails before the work begins
    return named


def orientation(vectors: Vectors) -> int:
    return -1 if vectors.search.is_distance else 1


def rows_of(vectors: Vectors, *words: str, pos: str | None = None) -> list[int] | None:
    try:
        return vectors.lexicon.find(*words, pos=pos, quiet=True)
    except UnknownWordError:
        return None


def closeness(vectors: Vectors, first: str, second: str, pos: str | None = None) -> float | None:
    """The score, negated if it is a distance. None if a word is unknown."""
    rows = rows_of(vectors, first, second, pos=pos)
    return None if rows is None else orientation(vectors) * vectors.search.score(*rows)


def nearest(space: Space, words: Iterable[str], among: Iterable[str], pos: str, n: int) -> Neighbours:
    """The neighbours and scores of those words that the space has, spelt exactly so, and that have any."""
    vectors = space.vectors()
    known = [Word(word, pos) for word in words if vectors.search.filled[vectors.lexicon.entries(word, pos)].any()]
    found: Neighbours = {}
    for table in space.neighbours(n, words=known, among=[Word(other, pos) for other in among]) if known else ():
        columns = (table[name].to_pylist() for name in ("word", "neighbour", "score"))
        for word, neighbour, score in zip(*columns, strict=True):
            found.setdefault(word, []).append((neighbour, score))
    return found
