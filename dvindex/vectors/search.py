"""Scores and nearest neighbours over a prepared matrix. It needs only NumPy, so a new process answers fast."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dvindex.arrays import Array, spread
from dvindex.errors import DvindexError
from dvindex.lexicon import Lexicon
from dvindex.spaces.definition import Definition, Weighting
from dvindex.vectors.similarity import MEASURES

if TYPE_CHECKING:
    import scipy.sparse

DIGITS = 12  # scores that agree this far are ties, whatever the order of the additions


class Search:
    is_distance: bool
    filled: Array  # the rows that are not all zero; only they can be neighbours
    drops_zeros = False

    def score(self, x: int, y: int) -> float:
        raise NotImplementedError

    def scores(self, x: int) -> Array:
        """Every row's score, good enough to shortlist by."""
        raise NotImplementedError

    def block_scores(self, rows: Array) -> Iterator[Array]:
        return map(self.scores, rows.tolist())

    def exact(self, x: int, shortlist: Array, scores: Array) -> Array:
        return scores.take(shortlist)

    def slack(self, x: int) -> float:
        """How far `scores` may be from `exact`."""
        return 10.0**-DIGITS

    def shares(self, x: int, y: int) -> tuple[Array, Array]:
        raise DvindexError("--why needs a sum over contexts: cosine, lin, jaccard or weighted-jaccard, without --svd.")

    def nearest(self, x: int, n: int, allowed: Array | None = None, scores: Array | None = None) -> tuple[Array, Array]:
        """The n nearest rows and their scores. Ties go to the lower row, which is the earlier word."""
        if not self.filled[x] or n < 1:
            return np.zeros(0, np.int64), np.zeros(0)
        scores = self.scores(x) if scores is None else scores
        sign = -1 if self.is_distance else 1
        closeness = scores
        if allowed is not None or not self.drops_zeros:
            closeness = np.where(self.filled if allowed is None else allowed & self.filled, sign * scores, -np.inf)
        shortlist = _shortlist(closeness, min(n, len(scores)) + 1, 2 * self.slack(x), self.drops_zeros)
        shortlist = shortlist[(shortlist != x) & self.filled.take(shortlist)]
        exact = self.exact(x, shortlist, scores).round(DIGITS)
        if self.drops_zeros:
            shortlist, exact = shortlist[exact != 0], exact[exact != 0]
        order = np.argsort(-sign * exact, kind="stable")[: min(n, len(scores))]
        return shortlist[order], exact[order]


def _shortlist(closeness: Array, n: int, slack: float, drops_zeros: bool) -> Array:
    """The rows that may be among the n closest."""
    # The n-th best of the strides' maxima is a bound that costs one pass and no sort.
    strides = 8 * n
    tops = closeness[: len(closeness) // strides * strides].reshape(-1, strides).max(axis=0, initial=-np.inf)
    bound = np.partition(tops, -n)[-n] - slack
    if bound > (0 if drops_zeros else -np.inf):
        return np.flatnonzero(closeness >= bound)
    rows = np.flatnonzero((closeness > -np.inf) & ((closeness != 0) | (not drops_zeros)))
    values = closeness.take(rows)
    return rows[values >= np.partition(values, -n)[-n] - slack] if len(rows) > n else rows


class SparseSearch(Search):
    def __init__(self, arrays: dict[str, Array], weighting: Weighting) -> None:
        self.arrays, self.filled = arrays, arrays["filled"]
        self.measure = MEASURES[weighting.similarity](len(arrays["marginals"]))
        self.is_distance = self.measure.is_distance
        self.drops_zeros = not self.is_distance  # a word that shares nothing is no neighbour
        self._asked = False

    def row(self, x: int) -> tuple[Array, Array]:
        cells = slice(*self.arrays["indptr"][x : x + 2])
        values = self.arrays["values"][cells]
        values = self.measure.prepare(values, np.zeros(len(values), np.int64), 1)
        return self.arrays["indices"][cells][values != 0], values[values != 0]

    def _terms(self, x: int, y: int) -> tuple[Array, Array]:
        (x_columns, x_values), (y_columns, y_values) = self.row(x), self.row(y)
        columns, in_x, in_y = np.intersect1d(x_columns, y_columns, assume_unique=True, return_indices=True)
        return columns, self.measure.term(x_values[in_x], y_values[in_y])

    def score(self, x: int, y: int) -> float:
        # Added in order, as `scores` does.
        shared = np.cumsum(np.append(0, self._terms(x, y)[1]))[-1:]
        return float(
            self.measure.finish(shared, self.arrays["as_x"][x], self.arrays["as_y"][y : y + 1]).round(DIGITS)[0]
        )

    def shares(self, x: int, y: int) -> tuple[Array, Array]:
        if not self.measure.is_sum:
            return super().shares(x, y)
        columns, terms = self._terms(x, y)
        return columns, terms * (self.score(x, y) / terms.sum() if terms.sum() else 1)

    def scores(self, x: int) -> Array:
        # SciPy is several times as fast, but for a single query its import costs more than it saves.
        add_up, self._asked = self._with_scipy if self._asked else self._with_numpy, True
        return self.measure.finish(add_up(*self.row(x)), self.arrays["as_x"][x], self.arrays["as_y"])

    def _extents(self, columns: Array) -> tuple[Array, Array]:
        starts = self.arrays["column_indptr"].take(columns)
        return starts, self.arrays["column_indptr"].take(columns + 1) - starts

    def _with_numpy(self, columns: Array, values: Array) -> Array:
        starts, lengths = self._extents(columns)
        cells = spread(starts, lengths)
        terms = self.measure.term(np.repeat(values, lengths), self.arrays["column_values"].take(cells))
        return np.bincount(self.arrays["column_rows"].take(cells), terms, len(self.filled))

    @cached_property
    def _by_column(self) -> "scipy.sparse.csc_array":
        import scipy.sparse

        arrays, shape = self.arrays, (len(self.filled), len(self.arrays["marginals"]))
        return scipy.sparse.csc_array((arrays["column_values"], arrays["column_rows"], arrays["column_indptr"]), shape)

    def _with_scipy(self, columns: Array, values: Array) -> Array:
        matrix = self._by_column
        if self.measure.is_product and 3 * self._extents(columns)[1].sum() > 2 * matrix.nnz:
            return matrix @ np.bincount(columns, values, matrix.shape[1])  # cheaper than copying most of it
        own = matrix[:, columns]
        if self.measure.is_product:
            return own @ values
        own.data = self.measure.term(np.repeat(values, np.diff(own.indptr)), own.data)
        return own @ np.ones(len(columns))


class DenseSearch(Search):
    """Vectors after SVD. They are float32, so the shortlist is scored again in full precision."""

    def __init__(self, arrays: dict[str, Array], weighting: Weighting) -> None:
        self.dense, self.norms, self.similarity = arrays["dense"], arrays["norms"], weighting.similarity
        self.filled, self.is_distance = self.norms > 0, "cosine" not in weighting.similarity
        self.inverse = (self.filled / np.where(self.filled, self.norms, 1)).astype(np.float32)

    def exact(self, x: int, shortlist: Array, scores: Array | None = None) -> Array:
        own, others = self.dense[x].astype(np.float64), self.dense[shortlist].astype(np.float64)
        if self.is_distance:
            return np.linalg.norm(others - own, 1 if self.similarity == "l1" else 2, axis=1)
        return (others * own).sum(axis=1) / np.maximum(self.norms[shortlist] * self.norms[x], 1e-300)

    def slack(self, x: int) -> float:
        return 10.0**-DIGITS if self.is_distance else 5e-5

    def score(self, x: int, y: int) -> float:
        return float(self.exact(x, np.array([y])).round(DIGITS)[0])

    def scores(self, x: int) -> Array:
        return next(self.block_scores(np.array([x])))

    def block_scores(self, rows: Array) -> Iterator[Array]:
        if self.is_distance:
            chunks = np.array_split(np.arange(len(self.dense)), len(self.dense) // 2048 + 1)
            return (np.concatenate([self.exact(x, chunk) for chunk in chunks]) for x in rows)
        return iter((self.dense[rows] * self.inverse[rows, None]) @ self.dense.T * self.inverse)


def search_for(arrays: dict[str, Array], weighting: Weighting) -> Search:
    return DenseSearch(arrays, weighting) if weighting.svd else SparseSearch(arrays, weighting)


@dataclass
class Vectors:
    definition: Definition  # with the query's own weighting
    fingerprint: str
    arrays: dict[str, Array]
    lexicon: Lexicon
    search: Search
