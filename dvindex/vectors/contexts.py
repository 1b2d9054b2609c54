"""What a word's row holds, and what makes two rows alike."""

from typing import NotRequired, TypedDict

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.errors import check_count
from dvindex.core.lookup import noise_floor
from dvindex.vectors.rows import WeightedMatrix
from dvindex.vectors.search import Vectors
from dvindex.vectors.words import Strings


class ContextRow(TypedDict):
    basis: str
    frequency: float
    score: float


class Comparison(TypedDict):
    basis: NotRequired[str]
    share: NotRequired[float]
    frequency1: NotRequired[float]
    frequency2: NotRequired[float]
    word1: str
    pos1: str | None
    word2: str
    pos2: str | None
    score: float


def best_contexts(matrix: WeightedMatrix, row: int, n: int | None, recurring_first: bool = False) -> list[ContextRow]:
    columns, scores, frequencies = (
        matrix.indices[matrix.cells(row)],
        matrix.values[matrix.cells(row)],
        matrix.frequencies(row),
    )
    # PMI is highest for a context that occurs only once, with this word.
    floor = 1 + noise_floor(int(matrix.words.tokens[row]))
    leads = (frequencies >= floor) & (scores > 0) & recurring_first
    places = [
        part[i]
        for part in (np.flatnonzero(leads), np.flatnonzero(~leads))
        for i in _best_first(scores[part], columns[part], matrix.columns, n)
    ]
    return [
        ContextRow(basis=matrix.columns[int(columns[i])], frequency=float(frequencies[i]), score=float(scores[i]))
        for i in places[:n]
    ]


def comparison(vectors: Vectors, x: int, y: int, why: bool, n: int | None) -> list[Comparison]:
    matrix, a, b = vectors.matrix, vectors.lexicon.word(x), vectors.lexicon.word(y)
    pair = Comparison(word1=str(a), pos1=a.pos, word2=str(b), pos2=b.pos, score=vectors.search.score(x, y))
    if not why:
        return [pair]
    columns, shares = vectors.search.shares(x, y)
    own, other = (
        np.bincount(matrix.indices[matrix.cells(row)], matrix.frequencies(row), len(matrix.columns))[columns]
        for row in (x, y)
    )
    return [
        {
            "basis": matrix.columns[int(columns[i])], "share": float(shares[i]),
            "frequency1": float(own[i]), "frequency2": float(other[i]), **pair,
        }
        for i in _best_first(shares, columns, matrix.columns, n)
    ]  # fmt: skip


def shared_columns(matrix: WeightedMatrix, *rows: int) -> int:
    own, other = (matrix.indices[cells][matrix.values[cells] != 0] for cells in map(matrix.cells, rows))
    return len(np.intersect1d(own, other))


def _best_first(scores: Array, columns: Array, labels: Strings, n: int | None) -> list[int]:
    """Places in order of falling score. Ties break by label."""
    check_count(n)
    places = np.arange(len(scores))
    if n is not None and 0 < n < len(scores):
        places = places[scores >= np.partition(scores, -n)[-n]]
    return sorted(places.tolist(), key=lambda i: (-scores[i], labels[int(columns[i])]))[:n]
