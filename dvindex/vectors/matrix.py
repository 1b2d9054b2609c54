"""The labelled matrix that users get."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from dvindex.core.arrays import Array
from dvindex.core.columns import join, strings
from dvindex.vectors.rows import WeightedMatrix


@dataclass
class Matrix:
    values: scipy.sparse.csr_matrix
    row_table: pa.Table  # word, pos, tokens; for occurrences, also their sentences
    column_table: pa.Table  # basis, and its marginal frequency

    @cached_property
    def labels(self) -> pa.Array:
        words = self.row_table["word"]
        return pc.coalesce(join(words, "/", self.row_table["pos"]), words)

    @cached_property
    def rows(self) -> list[str]:
        """Such as `bank/NOUN`, or `bank` in a space without parts of speech."""
        return self.labels.to_pylist()

    @cached_property
    def columns(self) -> list[str]:
        return self.column_table["basis"].to_pylist()


def column_table(matrix: WeightedMatrix) -> pa.Table:
    return pa.table({"basis": matrix.columns.to_arrow(), "frequency": matrix.marginals})


def labelled_matrix(matrix: WeightedMatrix, dense: Array | None = None, rows: Array | None = None) -> Matrix:
    """The given rows, or all that have a cell, the most frequent word first as gensim expects."""
    if rows is None:
        rows = np.flatnonzero(matrix.has_row)
        rows = rows[np.argsort(-matrix.words.tokens[rows], kind="stable")]
    if dense is not None:
        names = strings([f"svd{i + 1}" for i in range(dense.shape[1])])
        return Matrix(scipy.sparse.csr_matrix(dense[rows]), matrix.words.table(rows), pa.table({"basis": names}))
    values = matrix.sparse(matrix.values)[rows]
    values.eliminate_zeros()
    return Matrix(values, matrix.words.table(rows), column_table(matrix))
