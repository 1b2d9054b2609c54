"""Truncated SVD by seeded subspace iteration. The matrix stays sparse throughout."""

import numpy as np
import scipy.linalg
import scipy.sparse

from dvindex.core.arrays import Array, slices
from dvindex.core.parallel import in_parallel

_PANEL = 64  # columns multiplied at a time: the dense panel then stays in cache, and is all that is ever held
_EXACT_ROWS = 1_500


def left_singular_vectors(
    matrix: scipy.sparse.csr_array, rank: int, threads: int, iterations: int
) -> tuple[Array, Array]:
    rows = matrix.shape[0]
    if not matrix.nnz:
        return np.zeros((rows, 0), np.float32), np.zeros(0)
    width = rank + max(20, rank // 8)
    if rows <= max(_EXACT_ROWS, 2 * width):
        exact = matrix.astype(np.float64)
        squares, left = scipy.linalg.eigh((exact @ exact.T).toarray())
    else:
        gram = _Gram(matrix, threads)
        basis = np.random.default_rng(0).standard_normal((rows, width), np.float32)
        for _ in range(iterations):
            basis = _orthonormal(gram.times(basis))
        # The last product both gives the small eigenproblem and refines its vectors once more.
        image = gram.times(basis)
        squares, small = scipy.linalg.eigh((basis.T @ image).astype(np.float64))
        left = image @ (small / np.maximum(squares, squares[-1] * 1e-7)).astype(np.float32)
    order = np.flatnonzero(squares > squares[-1] * (1e-7 if left.dtype == np.float32 else 1e-12))[::-1][:rank]
    left = left[:, order].astype(np.float32, copy=False)
    left *= np.where(left.max(axis=0) >= -left.min(axis=0), 1, -1).astype(np.float32)
    return left, np.sqrt(squares[order])


class _Gram:
    """Products with M × Mᵀ. A column with one cell only adds to the diagonal, and most columns are such."""

    def __init__(self, matrix: scipy.sparse.csr_array, threads: int) -> None:
        self.threads = threads
        columns = matrix.T.tocsr()
        sizes = np.diff(columns.indptr)
        lone = columns[sizes == 1]
        self.diagonal = np.bincount(lone.indices, lone.data**2, matrix.shape[0]).astype(np.float32)[:, None]
        columns = columns[sizes > 1]
        self.parts = [columns[part] for part in slices(np.ones(columns.shape[0], np.int64), 1 << 18)]

    def times(self, dense: Array) -> Array:
        result = np.empty_like(dense)

        def panel(start: int) -> None:
            own = np.ascontiguousarray(dense[:, start : start + _PANEL])
            product = own * self.diagonal
            for part in self.parts:
                product += part.T @ (part @ own)
            result[:, start : start + _PANEL] = product

        list(in_parallel(panel, range(0, dense.shape[1], _PANEL), self.threads))
        return result


def _orthonormal(dense: Array) -> Array:
    """Cholesky QR, in double precision since it squares the condition number; Householder QR if even that fails."""
    gram = np.zeros((dense.shape[1],) * 2)
    for start in range(0, len(dense), 8192):
        part = dense[start : start + 8192].astype(np.float64)
        gram += part.T @ part
    try:
        upper = scipy.linalg.cholesky(gram)
        if upper.diagonal().min() > 1e-5 * upper.diagonal().max():
            return dense @ scipy.linalg.inv(upper).astype(np.float32)
    except scipy.linalg.LinAlgError:
        pass
    return scipy.linalg.qr(dense, mode="economic")[0]
