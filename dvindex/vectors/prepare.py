"""A weighted matrix laid out for finding neighbours."""

import numpy as np

from dvindex.core.arrays import Array, marked, slices
from dvindex.core.parallel import in_parallel
from dvindex.core.similarities import SIMILARITIES, LocalCosine
from dvindex.counting.definition import Weighting
from dvindex.vectors.matrix import sparse_matrix
lazy from dvindex.vectors.svd import embed

_NEIGHBOURS, _LANDMARKS = 20, 10_000


def _crowding(dense: Array, norms: Array, tokens: Array) -> Array:
    """Each word's mean cosine with its nearest frequent words. Dividing by it evens out dense and empty regions."""
    unit = dense / np.where(norms > 0, norms, 1).astype(np.float32)[:, None]
    landmarks = np.argsort(-tokens * (norms > 0), kind="stable")[:_LANDMARKS]
    place, frequent = np.full(len(unit), len(landmarks)), unit[landmarks]
    place[landmarks] = np.arange(len(landmarks))
    count, means = min(_NEIGHBOURS, len(landmarks)), [np.zeros(0)]
    for start in range(0, len(unit), 1024):
        cosines, own = unit[start : start + 1024] @ frequent.T, place[start : start + 1024]
        cosines[own < len(landmarks), own[own < len(landmarks)]] = 0
        cosines.partition(-count, axis=1)
        means.append(cosines[:, -count:].mean(axis=1, dtype=np.float64))
    return np.maximum(np.concatenate(means), 0.05)


def with_embedding(matrix: dict[str, Array], weighting: Weighting, threads: int) -> dict[str, Array]:
    if not weighting.svd:
        return matrix
    return matrix | {"dense": embed(matrix, weighting, threads)}


def searchable(matrix: dict[str, Array], weighting: Weighting, threads: int) -> dict[str, Array]:
    """Add the measure's own values, by column. A query then reads only its own columns."""
    if weighting.svd:
        dense = matrix["dense"]
        norms = np.sqrt(np.einsum("ij,ij->i", dense, dense, dtype=np.float64))
        if weighting.similarity == LocalCosine.name:
            norms *= np.sqrt(_crowding(dense, norms, matrix["word_tokens"]))
        return matrix | {"norms": norms}
    indptr, rows, columns = matrix["indptr"], len(matrix["indptr"]) - 1, len(matrix["marginals"])
    measure, lengths = SIMILARITIES[weighting.similarity](columns), np.diff(indptr)
    own, as_x, as_y = np.empty(indptr[-1]), np.empty(rows), np.empty(rows)
    filled = np.zeros(rows, bool)

    def prepare(part: slice) -> None:
        cells, size = slice(indptr[part.start], indptr[part.stop]), part.stop - part.start
        row = np.repeat(np.arange(size), lengths[part])
        own[cells] = measure.prepare(matrix["values"][cells], row, size)
        as_x[part], as_y[part] = measure.sizes(own[cells], row, size)
        filled[part] = marked(size, row.compress(own[cells] != 0))

    list(in_parallel(prepare, slices(lengths, 1 << 17), threads))
    by_column = sparse_matrix(matrix | {"values": own}).tocsc()
    by_column.eliminate_zeros()
    laid_out = {"column_indptr": by_column.indptr, "column_rows": by_column.indices, "column_values": by_column.data}
    return matrix | laid_out | {"as_x": as_x, "as_y": as_y, "filled": filled}
