"""Which words keep different company in two subcorpora."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse

from dvindex.core.arrays import Array, marked
from dvindex.core.columns import encode, group
from dvindex.core.errors import DvindexError
from dvindex.core.lexicon import checked_pos
from dvindex.core.text import TAGS
from dvindex.vectors.matrix import column_table, sparse_matrix, word_table
from dvindex.vectors.search import Vectors

_CAUTION_DEVIATIONS = 4
_CAUTION_COUNTS = 20
_SHOWN = 5


@dataclass
class Shift:
    """Row i is the word numbered first[i] in one space and second[i] in the other."""

    first: Array
    second: Array
    scores: Array
    residuals: scipy.sparse.csr_matrix  # above 0 where the second subcorpus has more than its share
    labels: pa.Array

    def contexts(self, row: int, n: int, gained: bool) -> list[str]:
        cells = self.residuals[row]
        change = cells.data if gained else -cells.data
        order = np.argsort(-change, kind="stable")[:n]
        return self.labels.take(cells.indices[order[change[order] > 0]]).to_pylist()


def compare_usage(first: dict[str, Array], second: dict[str, Array]) -> Shift:
    """Score each shared word by Cramér's V² between subcorpus and context, less what chance gives at its frequency.

    Pearson's X² over K contexts and N paths is K - 1 by chance and N if no context is shared, so the score is
    (X² - (K - 1)) / (N - (K - 1)). The divisor is padded, so that a rare word cannot come first by luck.
    """
    both = (first, second)
    words = [word_table(each, np.arange(len(each["word_tag"]))) for each in both]
    codes, _ = group(pa.concat_tables(words).select(["word", "pos"]).columns)
    _, *rows = np.intersect1d(codes[: len(words[0])], codes[len(words[0]) :], return_indices=True)
    columns, labels = encode(pa.concat_arrays([column_table(each)["basis"].chunk(0) for each in both]))
    matrices = []
    for arrays, own_rows, own_columns in zip(both, rows, np.split(columns, [len(first["marginals"])]), strict=True):
        cells = sparse_matrix(arrays, "counts")[own_rows]
        frequency = cells.data / arrays["scales"][cells.indices]
        matrices.append(
            scipy.sparse.csr_matrix((frequency, own_columns[cells.indices], cells.indptr), (len(own_rows), len(labels)))
        )
    # The two counts of a cell travel as one complex number, so they stay aligned.
    cells = (matrices[0] + 1j * matrices[1]).tocoo()
    telling = cells.data.real + cells.data.imag >= 2  # a context seen once says nothing about a difference
    row, column, counts = cells.row[telling], cells.col[telling], cells.data[telling]
    size, totals = len(rows[0]), counts.real + counts.imag
    paths, contexts = np.bincount(row, totals, size), np.bincount(row, minlength=size)
    share = np.bincount(row, counts.imag, size) / np.maximum(paths, 1)
    spread = np.maximum(share * (1 - share), 1e-12)
    residuals = (counts.imag - share[row] * totals) / np.sqrt(totals * spread[row])
    chance = np.maximum(contexts - 1, 0) * paths / np.maximum(paths - 1, 1)
    deviation = np.sqrt(np.bincount(row, np.maximum(2 + (1 / spread[row] - 6) / totals, 0), size))
    scores = (np.bincount(row, residuals**2, size) - chance) / (
        paths - chance + _CAUTION_DEVIATIONS * deviation + _CAUTION_COUNTS
    )
    return Shift(
        rows[0],
        rows[1],
        scores,
        scipy.sparse.csr_matrix((residuals, (row, column)), (size, len(labels))),
        labels,
    )


def shifted_words(first: Vectors, second: Vectors, n: int, pos: str | None) -> list[dict[str, Any]]:
    both = (first, second)
    for name in ("targets", "basis", "keep_case", "window", "templates"):
        if getattr(first.definition.counting, name) != getattr(second.definition.counting, name):
            raise DvindexError(
                f"The two spaces differ in their {name}. To compare subcorpora, let them differ only in --where."
            )
    shift = compare_usage(first.arrays, second.arrays)
    rows = (shift.first, shift.second)
    wanted = np.diff(shift.residuals.indptr) > 0
    for vectors, own in zip(both, rows, strict=True):
        wanted &= np.diff(vectors.arrays["indptr"])[own] > 0
    if pos:
        wanted &= first.lexicon.tags[shift.first] == TAGS.index(str(checked_pos(pos)))
    else:
        wanted &= first.lexicon.tags[shift.first] != TAGS.index("PROPN")  # names differ because the texts do
    order = np.lexsort((shift.first, -shift.scores.round(12)))
    # A neighbour counts as gained or lost only if both subcorpora have it.
    shared = [marked(len(vectors.lexicon), own) for vectors, own in zip(both, rows, strict=True)]
    found = []
    spelt = (i for i in order[wanted[order]] if any(map(str.isalpha, first.lexicon.word(shift.first[i]))))
    for i in islice(spelt, min(n, len(order))):
        word = first.lexicon.word(shift.first[i])
        near = [
            [vectors.lexicon.word(each) for each in vectors.search.nearest(own[i], 20, allowed)[0]]
            for vectors, own, allowed in zip(both, rows, shared, strict=True)
        ]
        found.append(
            {
                "word": str(word),
                "pos": word.pos,
                "score": float(shift.scores[i]),
                "frequency1": int(first.lexicon.tokens[shift.first[i]]),
                "frequency2": int(second.lexicon.tokens[shift.second[i]]),
                "contexts_lost": shift.contexts(i, _SHOWN, gained=False),
                "contexts_gained": shift.contexts(i, _SHOWN, gained=True),
                "neighbours_lost": [str(each) for each in dict.fromkeys(near[0]) if each not in near[1]][:_SHOWN],
                "neighbours_gained": [str(each) for each in dict.fromkeys(near[1]) if each not in near[0]][:_SHOWN],
            }
        )
    return found
