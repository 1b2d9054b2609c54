"""Which words keep different company in two subcorpora."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypedDict

import numpy as np
import pyarrow as pa
import scipy.sparse

from dvindex.core.arrays import Array, marked
from dvindex.core.columns import encode, group
from dvindex.core.errors import DvindexError, UsageError, parameter
from dvindex.core.lookup import checked_pos
from dvindex.core.text import TAGS
from dvindex.counting.catalogue import Catalogue
from dvindex.counting.definition import Definition
from dvindex.counting.presets import define, weighting_options
from dvindex.store.subcorpus import conditions
from dvindex.vectors.rows import WeightedMatrix
from dvindex.vectors.search import Vectors

_CAUTION_DEVIATIONS = 4
_CAUTION_COUNTS = 20
_SHOWN = 5


class ShiftRow(TypedDict):
    word: str
    pos: str | None
    score: float
    frequency1: int
    frequency2: int
    contexts_lost: list[str]
    contexts_gained: list[str]
    neighbours_lost: list[str]
    neighbours_gained: list[str]


@dataclass(frozen=True)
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


def compare_usage(first: WeightedMatrix, second: WeightedMatrix) -> Shift:
    """Score each shared word by Cramér's V² between subcorpus and context, less what chance gives at its frequency.

    Pearson's X² over K contexts and N paths is K - 1 by chance and N if no context is shared, so the score is
    (X² - (K - 1)) / (N - (K - 1)). The divisor is padded, so that a rare word cannot come first by luck.
    """
    both = (first, second)
    words = [matrix.words.table(np.arange(len(matrix.words))) for matrix in both]
    codes, _ = group(pa.concat_tables(words).select(["word", "pos"]).columns)
    _, *rows = np.intersect1d(codes[: len(words[0])], codes[len(words[0]) :], return_indices=True)
    columns, labels = encode(pa.concat_arrays([matrix.columns.to_arrow() for matrix in both]))
    matrices = []
    for matrix, own_rows, own_columns in zip(both, rows, np.split(columns, [len(first.columns)]), strict=True):
        cells = matrix.sparse(matrix.counts)[own_rows]
        frequency = cells.data / matrix.scales[cells.indices]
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


def subcorpus_definitions(
    catalogue: Catalogue,
    names: tuple[str | None, str | None],
    where: str | Iterable[str] | None,
    versus_where: str | Iterable[str] | None,
    min_count: int | None,
) -> list[Definition]:
    """One definition in two subcorpora: those of `where` and `versus_where`, or the two in `where` alone."""
    typed = [where] if isinstance(where, str) else list(where or ())
    sides = [conditions(side) for side in ([typed, versus_where] if versus_where else typed)]
    if names[1] or len(sides) != 2 or not all(sides):
        raise UsageError(
            f"Give two spaces, or two conditions in {parameter('where')}. Where a subcorpus needs several, "
            f"give the first's in {parameter('where')} and the second's in {parameter('versus_where')}."
        )
    base = catalogue.space(names[0] or "default").definition if names[0] or "default" in catalogue.spaces else define()
    base = replace(base, weighting=base.weighting.overridden(weighting_options({"min_count": min_count})))
    parts = [[replace(part, where=conditions([*part.where, *side])) for part in base.parts] for side in sides]
    return [replace(base, counting=counting, beside=tuple(beside)) for counting, *beside in parts]


def shifted_words(first: Vectors, second: Vectors, n: int, pos: str | None) -> list[ShiftRow]:
    both = (first, second)
    for name in ("targets", "basis", "keep_case", "window", "templates", "implied"):
        if getattr(first.definition.counting, name) != getattr(second.definition.counting, name):
            raise DvindexError(
                f"The two spaces differ in their {name}. To compare subcorpora, "
                f"let them differ only in {parameter('where')}."
            )
    shift = compare_usage(first.matrix, second.matrix)
    rows = (shift.first, shift.second)
    wanted = np.diff(shift.residuals.indptr) > 0
    for vectors, own in zip(both, rows, strict=True):
        wanted &= vectors.matrix.has_row[own]
    if pos:
        wanted &= first.lexicon.tags[shift.first] == TAGS.index(str(checked_pos(pos)))
    else:
        wanted &= first.lexicon.tags[shift.first] != TAGS.index("PROPN")  # names differ because the texts do
    order = np.lexsort((shift.first, -shift.scores.round(12)))
    # A neighbour counts as gained or lost only if both subcorpora have it.
    shared = [marked(len(vectors.lexicon), own) for vectors, own in zip(both, rows, strict=True)]
    found: list[ShiftRow] = []
    spelt = (i for i in order[wanted[order]] if any(map(str.isalpha, first.lexicon.word(shift.first[i]))))
    for i in islice(spelt, min(n, len(order))):
        word = first.lexicon.word(shift.first[i])
        near = [
            [vectors.lexicon.word(row) for row in vectors.search.nearest(own[i], 20, allowed)[0]]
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
                "neighbours_lost": [str(other) for other in dict.fromkeys(near[0]) if other not in near[1]][:_SHOWN],
                "neighbours_gained": [str(other) for other in dict.fromkeys(near[1]) if other not in near[0]][:_SHOWN],
            }
        )
    return found
