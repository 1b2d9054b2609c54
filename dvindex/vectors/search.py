"""Scores and nearest neighbours over a prepared matrix. It needs only NumPy, so a new process answers fast."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
lazy import scipy.sparse

from dvindex.core.arrays import Array, slices
from dvindex.core.errors import DvindexError, UsageError, parameter
from dvindex.core.similarities import SIMILARITIES, Cosine
from dvindex.counting.definition import Definition, Weighting
from dvindex.vectors.rows import PreparedRows
from dvindex.vectors.words import Lexicon, WordList
lazy from dvindex.vectors.reduction import product_terms

DIGITS = 12  # scores that agree this far are ties, whatever the order of the additions
_SCANNED_CELLS = 1 << 16  # at a time, so that they stay in the processor's cache
_EXACT_PAIRS = 4_000  # scored again at a time, since ties can make a shortlist long


class Search:
    is_distance: bool
    filled: Array  # the rows that are not all zero; only they can be neighbours
    drops_zeros = False
    block_cells = 4_000_000  # the scores that are best worked out together

    def score(self, x: int, y: int) -> float:
        raise NotImplementedError

    def scores(self, x: int) -> Array:
        """Every row's score, good enough to shortlist by."""
        raise NotImplementedError

    def block_scores(self, rows: Array) -> Array:
        return np.stack([self.scores(x) for x in rows.tolist()])

    def exact(self, xs: Array, ys: Array, scores: Array) -> Array:
        """The pairs' scores in full precision, given those of `scores`."""
        return scores

    def slack(self, rows: Array) -> Array | float:
        """How far `scores` may be from `exact`."""
        return 10.0**-DIGITS

    def shares(self, x: int, y: int) -> tuple[Array, Array]:
        """Columns, and how much of the pair's score each gives."""
        raise UsageError(f"{parameter('why')} needs a similarity that is a sum over contexts, such as cosine or lin.")

    def nearest(self, x: int, n: int, allowed: Array | None = None) -> tuple[Array, Array]:
        """The n nearest rows and their scores."""
        return self._ranked(np.array([x]), self.scores(x)[None], n, allowed)[2:]

    def nearest_to_sum(self, xs: Array, weights: Array, n: int, allowed: Array | None) -> tuple[Array, Array]:
        """The n other rows with the best weighted sum of their scores against these, and those sums."""
        scores, sign = self.block_scores(xs), -1 if self.is_distance else 1
        wanted = self.filled & (scores.any(axis=0) if self.drops_zeros else True)
        wanted &= True if allowed is None else allowed
        wanted[xs] = False
        closeness = np.where(wanted, sign * (weights @ scores), -np.inf)
        slack = 2 * np.abs(weights).sum() * np.max(self.slack(xs))
        ys = _shortlist(closeness[None], min(n, len(wanted)) + 1, slack, drops_zeros=False)
        sums = np.concatenate([
            weights @ [self.exact(np.full(len(step), x), step, own[step]) for x, own in zip(xs, scores, strict=True)]
            for step in np.split(ys, range(_EXACT_PAIRS, len(ys), _EXACT_PAIRS))
        ]).round(DIGITS)  # fmt: skip
        order = np.argsort(-sign * sums, kind="stable")[:n]
        return ys[order], sums[order]

    def block_nearest(self, rows: Array, n: int, allowed: Array | None) -> tuple[Array, Array, Array, Array]:
        """Row, rank from 0, neighbour and score. `allowed` is one mask, or one for each row."""
        return self._ranked(rows, self.block_scores(rows), n, allowed)

    def _ranked(self, rows: Array, scores: Array, n: int, allowed: Array | None) -> tuple[Array, Array, Array, Array]:
        """Ties go to the lower row, which is the earlier word."""
        sign, size = -1 if self.is_distance else 1, scores.shape[1]
        closeness, n = scores, min(max(n, 0), size)
        if allowed is not None or not self.drops_zeros:
            closeness = np.where(self.filled if allowed is None else allowed & self.filled, sign * scores, -np.inf)
        cells = _shortlist(closeness, n + 1, 2 * self.slack(rows), self.drops_zeros)
        place, ys = np.divmod(cells, size)
        xs = rows.take(place)
        kept = np.flatnonzero((xs != ys) & self.filled.take(xs) & self.filled.take(ys))
        steps = np.split(kept, range(_EXACT_PAIRS, len(kept), _EXACT_PAIRS))
        exact = np.concatenate([self.exact(xs[step], ys[step], scores.take(cells[step])) for step in steps])
        exact = exact.round(DIGITS)
        if self.drops_zeros:
            kept, exact = kept[exact != 0], exact[exact != 0]
        place = place.take(kept)
        rank = np.arange(len(place)) - np.searchsorted(place, place)
        order = np.lexsort((-sign * exact, place))[rank < n]
        return xs[kept[order]], rank[rank < n], ys[kept[order]], exact[order]


def _shortlist(closeness: Array, n: int, slack: Array | float, drops_zeros: bool) -> Array:
    """The cells that may be among the n closest of their row."""
    # The n-th best of the strides' maxima is a bound that costs one pass and no sort.
    rows, strides = len(closeness), 8 * n
    tops = closeness[:, : closeness.shape[1] // strides * strides].reshape(rows, -1, strides)
    bound = np.partition(tops.max(axis=1, initial=-np.inf), -n)[:, -n] - slack
    if drops_zeros:
        bound[bound <= 0] = -np.inf  # zeros are no neighbours, so they must not crowd out negative scores
    chosen = closeness >= np.maximum(bound, np.finfo(closeness.dtype).min).astype(closeness.dtype)[:, None]
    if drops_zeros and (bound <= 0).any():
        chosen &= closeness != 0
    return np.flatnonzero(chosen)


class SparseSearch(Search):
    def __init__(self, rows: PreparedRows, weighting: Weighting) -> None:
        self.rows, self.matrix, self.filled = rows, rows.matrix, rows.filled
        self.measure = SIMILARITIES[weighting.similarity](len(rows.matrix.columns))
        self.is_distance = self.measure.is_distance
        self.drops_zeros = not self.is_distance  # a word that shares nothing is no neighbour
        self._asked = False

    def row(self, x: int) -> tuple[Array, Array]:
        cells = self.matrix.cells(x)
        values = self.measure.prepare(self.rows.values[cells]) * self.rows.factors[x]
        return self.matrix.indices[cells][values != 0], values[values != 0]

    def _terms(self, x: int, y: int) -> tuple[Array, Array]:
        (x_columns, x_values), (y_columns, y_values) = self.row(x), self.row(y)
        columns, in_x, in_y = np.intersect1d(x_columns, y_columns, assume_unique=True, return_indices=True)
        return columns, self.measure.term(x_values[in_x], y_values[in_y])

    def score(self, x: int, y: int) -> float:
        # Added in order, as `scores` does.
        shared = np.cumsum(np.append(0, self._terms(x, y)[1]))[-1:]
        return float(self.measure.finish(shared, self.rows.as_x[x], self.rows.as_y[y : y + 1]).round(DIGITS)[0])

    def shares(self, x: int, y: int) -> tuple[Array, Array]:
        if not self.measure.is_sum:
            return super().shares(x, y)
        columns, terms = self._terms(x, y)
        return columns, terms * (self.score(x, y) / terms.sum() if terms.sum() else 1)

    def scores(self, x: int) -> Array:
        # Laying the matrix out by column pays only from the second query on.
        add_up, self._asked = self._from_columns if self._asked else self._from_rows, True
        return self.measure.finish(add_up(*self.row(x)), self.rows.as_x[x], self.rows.as_y)

    def _from_rows(self, columns: Array, values: Array) -> Array:
        matrix, lengths = self.matrix, np.diff(self.matrix.indptr)
        own, sums = np.bincount(columns, values, len(matrix.columns)), np.zeros(len(lengths))
        is_own = own != 0
        for part in slices(lengths, _SCANNED_CELLS):
            cells = slice(matrix.indptr[part.start], matrix.indptr[part.stop])
            shared = np.flatnonzero(is_own.take(matrix.indices[cells]))
            bounds = np.searchsorted(shared, matrix.indptr[part.start : part.stop + 1] - cells.start)
            row = np.repeat(np.arange(part.stop - part.start), np.diff(bounds))
            others = self.measure.prepare(self.rows.values[cells].take(shared)) * self.rows.factors[part].take(row)
            terms = self.measure.term(own.take(matrix.indices[cells].take(shared)), others)
            sums[part] = np.bincount(row, terms * (others != 0), part.stop - part.start)
        return sums

    @cached_property
    def by_column(self) -> scipy.sparse.csc_array:
        values = self.measure.prepare(self.rows.values) * np.repeat(self.rows.factors, np.diff(self.matrix.indptr))
        by_column = scipy.sparse.csc_array(self.matrix.sparse(values))
        by_column.eliminate_zeros()
        return by_column

    def _from_columns(self, columns: Array, values: Array) -> Array:
        matrix = self.by_column
        cells = (matrix.indptr.take(columns + 1) - matrix.indptr.take(columns)).sum()
        if self.measure.is_product and 3 * cells > 2 * matrix.nnz:
            return matrix @ np.bincount(columns, values, matrix.shape[1])  # cheaper than copying most of it
        own = matrix[:, columns]
        if self.measure.is_product:
            return own @ values
        own.data = self.measure.term(np.repeat(values, np.diff(own.indptr)), own.data)
        return own @ np.ones(len(columns))


class DenseSearch(Search):
    """Vectors after SVD. They are float32, so the shortlist is scored again in full precision."""

    block_cells = 12_000_000

    def __init__(self, rows: PreparedRows, weighting: Weighting) -> None:
        self.rows, self.weighting = rows, weighting
        self.dense, self.norms = rows.reduction.dense, rows.as_x
        self.measure = SIMILARITIES[weighting.similarity](self.dense.shape[1])
        self.is_cosine = isinstance(self.measure, Cosine)
        self.filled, self.is_distance = self.norms > 0, self.measure.is_distance
        self.inverse = (self.filled / np.where(self.filled, self.norms, 1)).astype(np.float32)

    def exact(self, xs: Array, ys: Array, scores: Array | None = None) -> Array:
        own, others = self.dense[xs].astype(np.float64), self.dense[ys].astype(np.float64)
        if not self.is_cosine:
            return self.measure.of_dense(own, others)
        return (others * own).sum(axis=1) / np.maximum(self.norms[ys] * self.norms[xs], 1e-300)

    def slack(self, rows: Array) -> float:
        return 5e-5 if self.is_cosine else 10.0**-DIGITS

    def score(self, x: int, y: int) -> float:
        return float(self.exact(np.array([x]), np.array([y])).round(DIGITS)[0])

    def shares(self, x: int, y: int) -> tuple[Array, Array]:
        if not self.is_cosine:
            return super().shares(x, y)
        columns, terms = product_terms(self.rows.matrix, self.rows.reduction, self.weighting, x, y)
        return columns, terms / max(self.norms[x] * self.norms[y], 1e-300)

    def scores(self, x: int) -> Array:
        return self.block_scores(np.array([x]))[0]

    def block_scores(self, rows: Array) -> Array:
        if not self.is_cosine:
            chunks = np.array_split(np.arange(len(self.dense)), len(self.dense) // 2048 + 1)
            return np.stack([np.concatenate([self.exact(x, chunk) for chunk in chunks]) for x in rows[:, None]])
        return (self.dense[rows] * self.inverse[rows, None]) @ self.dense.T * self.inverse


class Vectors:
    """A space at one state of the index. Its definition has the query's own weighting."""

    def __init__(
        self,
        definition: Definition,
        fingerprint: str,
        rows: PreparedRows,
        all_words: Callable[[], WordList] | None = None,
    ) -> None:
        self.definition, self.fingerprint, self.matrix = definition, fingerprint, rows.matrix
        matrix, weighting = rows.matrix, definition.weighting
        self.dense = rows.reduction.dense if weighting.svd else None
        self.lexicon = Lexicon(
            matrix.words, rows.forms, matrix.has_row, definition.counting.keep_case, matrix.threshold, all_words
        )
        self.search = DenseSearch(rows, weighting) if weighting.svd else SparseSearch(rows, weighting)

    def nearest_to_mix(self, mix: Mapping[int, float], n: int, allowed: Array | None) -> tuple[Array, Array]:
        """For weighted rows. A cosine is that with the sum of their unit vectors, and any other score their mean."""
        xs, weights = np.array(list(mix)), np.array(list(mix.values()), float)
        size = np.abs(weights).sum()
        if issubclass(SIMILARITIES[self.definition.weighting.similarity], Cosine):
            cosines = np.array([[self.search.score(x, y) for y in mix] for x in mix])
            size = np.sqrt(max(weights @ cosines @ weights, 0))
        if size <= 1e-5 * np.abs(weights).max():
            raise DvindexError("These words cancel out or have no context with any weight, so nothing is near them.")
        return self.search.nearest_to_sum(xs, weights / size, n, allowed)
