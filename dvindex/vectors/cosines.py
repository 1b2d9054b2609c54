"""Sparse cosines for very many words: shortlisted in single precision, then scored again exactly."""

from typing import TypeGuard

import numpy as np
import scipy.sparse

from dvindex.core.arrays import Array, offsets, slices
from dvindex.core.similarities import Cosine
from dvindex.vectors.search import Search, SparseSearch

_DENSE_SHARE, _DENSE_COLUMNS = 0.125, 128
_GATHERED_CELLS = 1_000_000


class BulkCosines(Search):
    """Half of the work lies in a few columns that many words fill, and those are faster as dense rows."""

    is_distance, drops_zeros = False, True

    @staticmethod
    def can_stand_for(search: Search) -> TypeGuard[SparseSearch]:
        """With negative weights, rounding could turn a score into zero."""
        if not isinstance(search, SparseSearch) or not isinstance(search.measure, Cosine):
            return False
        return bool(search.by_column.data.min(initial=1) > 1e-15)

    def __init__(self, search: SparseSearch) -> None:
        self.filled, self.by_row = search.filled, search.by_column.tocsr()
        single = search.by_column.astype(np.float32)
        sizes, self.ones = np.diff(single.indptr), np.ones(single.shape[1])
        common = np.argsort(-sizes, kind="stable")[:_DENSE_COLUMNS]
        common = common[sizes[common] > _DENSE_SHARE * len(self.filled)]
        self.common_by_row = single[:, common].tocsr()
        self.common = self.common_by_row.T.toarray(order="C")
        self.rest = single[:, np.delete(np.arange(len(sizes)), common)]
        self.rest_by_row = self.rest.tocsr()

    def block_scores(self, rows: Array) -> Array:
        scores, own = self.common_by_row[rows] @ self.common, self.rest_by_row[rows]
        sizes = self.rest.indptr.take(own.indices + 1) - self.rest.indptr.take(own.indices)
        costs = np.diff(offsets(sizes)[own.indptr])
        for part in slices(costs, _GATHERED_CELLS):
            bounds, target = own.indptr[part.start : part.stop + 1], scores[part].reshape(-1)
            cells = slice(bounds[0], bounds[-1])
            # Each word's columns are moved to a stretch of rows of its own, so that one product serves all.
            gathered = self.rest[:, own.indices[cells]]
            for place, indices in enumerate(np.split(gathered.indices, costs[part].cumsum()[:-1])):
                indices += place * scores.shape[1]
            arrays = (gathered.data, gathered.indices, gathered.indptr)
            target += scipy.sparse.csc_array(arrays, (len(target), gathered.shape[1])) @ own.data[cells]
        return scores

    def slack(self, rows: Array) -> Array:
        """The terms sum to at most 1, and each adds at most one rounding."""
        return (self.by_row.indptr[rows + 1] - self.by_row.indptr[rows] + 4) * float(np.finfo(np.float32).eps)

    def exact(self, xs: Array, ys: Array, scores: Array) -> Array:
        return self.by_row[xs].multiply(self.by_row[ys]) @ self.ones
