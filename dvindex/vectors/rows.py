"""A space's weighted matrix, as plain arrays that a cache can map."""

from dataclasses import dataclass

import numpy as np
lazy import scipy.sparse

from dvindex.core.arrays import Array
from dvindex.vectors.words import Forms, Strings, WordList


@dataclass(frozen=True)
class WeightedMatrix:
    """A row, perhaps empty, for each word that is frequent enough. Cells that weigh nothing keep their counts."""

    words: WordList
    threshold: int  # the fewest tokens that a word needed
    columns: Strings  # in order of falling marginal
    marginals: Array
    scales: Array  # a count over its column's scale is a frequency
    indptr: Array  # these four as in SciPy's compressed rows
    indices: Array
    values: Array
    counts: Array
    part_starts: Array  # the first column of each part of a joined space, then the number of columns

    @property
    def has_row(self) -> Array:
        return np.diff(self.indptr) > 0

    def cells(self, row: int) -> slice:
        return slice(*self.indptr[row : row + 2])

    def frequencies(self, row: int) -> Array:
        return self.counts[self.cells(row)] / self.scales[self.indices[self.cells(row)]]

    def sparse(self, data: Array) -> scipy.sparse.csr_matrix:
        """With one of these numbers in each cell."""
        return scipy.sparse.csr_matrix((data, self.indices, self.indptr), (len(self.words), len(self.columns)))


@dataclass(frozen=True)
class Reduction:
    """The vectors after SVD, in blocks that were reduced apart. Without an SVD there are no blocks."""

    dense: Array
    singular: Array  # of each dimension
    ranges: Array  # by block: where its dimensions start and stop, and where its columns of the matrix do
    factors: Array  # by block and row: what a row of U × S^exponent was multiplied by

    @classmethod
    def none(cls, rows: int) -> Reduction:
        return cls(np.zeros((rows, 0), np.float32), np.zeros(0), np.zeros((0, 4), int), np.zeros((0, rows)))


@dataclass(frozen=True)
class PreparedRows:
    """The matrix, and what a search needs to know of each row."""

    matrix: WeightedMatrix
    forms: Forms
    reduction: Reduction
    reweighted: Array  # what the similarity takes in place of the matrix's values; for most it is empty
    factors: Array  # by which the similarity scales each row
    as_x: Array  # each row's size, as the word asked about and as a candidate
    as_y: Array
    filled: Array  # which rows are not all zero

    @property
    def values(self) -> Array:
        return self.reweighted if len(self.reweighted) else self.matrix.values
