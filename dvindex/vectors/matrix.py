"""The labelled matrix that users get."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from dvindex.core.arrays import Array
from dvindex.core.columns import join, strings
from dvindex.core.lexicon import Strings
from dvindex.core.text import TAGS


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


def word_table(arrays: dict[str, Array], rows: Array) -> pa.Table:
    words, tags = Strings(arrays, "word").to_arrow().take(rows), strings([tag or None for tag in TAGS])
    return pa.table({"word": words, "pos": tags.take(arrays["word_tag"][rows]), "tokens": arrays["word_tokens"][rows]})


def column_table(arrays: dict[str, Array]) -> pa.Table:
    return pa.table({"basis": Strings(arrays, "column").to_arrow(), "frequency": arrays["marginals"]})


def sparse_matrix(arrays: dict[str, Array], values: str = "values") -> scipy.sparse.csr_matrix:
    shape = (len(arrays["indptr"]) - 1, len(arrays["marginals"]))
    return scipy.sparse.csr_matrix((arrays[values], arrays["indices"], arrays["indptr"]), shape)


def labelled_matrix(arrays: dict[str, Array], rows: Array | None = None) -> Matrix:
    """The given rows, or all that have a cell, the most frequent word first as gensim expects."""
    if rows is None:
        rows = np.flatnonzero(np.diff(arrays["indptr"]))
        rows = rows[np.argsort(-arrays["word_tokens"][rows], kind="stable")]
    if "dense" in arrays:
        names = strings([f"svd{i + 1}" for i in range(arrays["dense"].shape[1])])
        return Matrix(
            scipy.sparse.csr_matrix(arrays["dense"][rows]),
            word_table(arrays, rows),
            pa.table({"basis": names}),
        )
    values = sparse_matrix(arrays)[rows]
    values.eliminate_zeros()
    return Matrix(values, word_table(arrays, rows), column_table(arrays))
