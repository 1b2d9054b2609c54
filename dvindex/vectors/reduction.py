"""Dense vectors from a weighted matrix, and the way back from their scores to its columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy.sparse

from dvindex.core.arrays import Array
from dvindex.core.errors import DvindexError, notes, parameter
from dvindex.core.text import TAGS
from dvindex.counting.definition import Weighting
from dvindex.vectors.rows import Reduction, WeightedMatrix
from dvindex.vectors.svd import left_singular_vectors

_MAX_CELLS = 500_000_000
_ITERATIONS = 4
_ITERATIONS_FOR_BLOCKS = 2  # on the development sets, more change nothing but the time
type Ranges = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class _Block:
    """Cells that are reduced together."""

    columns: tuple[int, int]
    rank: int
    skip: int
    exponent: float
    weight: float
    rows: Array | bool = True


def _blocks(matrix: WeightedMatrix, weighting: Weighting) -> list[_Block]:
    def sized(ranges: Ranges, weights: Sequence[float], exponent: float, rows: Array | bool = True) -> list[_Block]:
        """The heaviest has all the dimensions, and the others fewer in proportion."""
        shares = [
            (columns, weight, weight / max(weights)) for columns, weight in zip(ranges, weights, strict=True) if weight
        ]
        return [
            _Block(columns, math.ceil(weighting.svd * share), int(weighting.svd_skip * share), exponent, weight, rows)
            for columns, weight, share in shares
        ]

    parts, whole = list(pairwise(matrix.part_starts.tolist())), [(0, len(matrix.columns))]
    blocks = sized(parts if weighting.part_weights else whole, weighting.part_weights or [1], weighting.svd_exponent)
    is_verb = matrix.words.tags == TAGS.index("VERB")
    if weighting.verb_weights and is_verb.any():
        # Nouns outnumber verbs and so decide the shared dimensions, which tell verbs apart poorly.
        blocks += sized(parts, weighting.verb_weights, 0, is_verb)
    return blocks


def reduced(matrix: WeightedMatrix, weighting: Weighting, threads: int) -> Reduction:
    """Each row's U × S^exponent. Several blocks are scaled so that their cosines add up by their weights."""
    blocks, size = _blocks(matrix, weighting), len(matrix.words)
    if size * sum(min(block.rank, size, len(matrix.columns)) for block in blocks) > _MAX_CELLS:
        raise DvindexError(
            f"{size:,} words by {parameter('svd', weighting.svd)} is over {_MAX_CELLS:,} cells. "
            f"Raise {parameter('min_count')}."
        )
    row_weights, whole = _row_weights(matrix, weighting), matrix.sparse(matrix.values.astype(np.float32))
    vectors, singulars, factors = [], [], []
    for block in blocks:
        weighted = scipy.sparse.diags_array(row_weights * block.rows, dtype=np.float32)
        cells = scipy.sparse.csr_array(weighted @ whole[:, slice(*block.columns)])
        dense, singular = _factorised(cells, block, threads, _ITERATIONS_FOR_BLOCKS if len(blocks) > 1 else _ITERATIONS)
        factor = 1 / row_weights
        if len(blocks) > 1:
            lengths = np.linalg.norm(dense, axis=1)
            factor = np.divide(math.sqrt(block.weight), lengths, np.zeros(size), where=lengths > 0)
        dense *= factor[:, None].astype(np.float32)
        vectors.append(dense)
        singulars.append(singular)
        factors.append(factor)
    if (kept := len(singulars[0])) < blocks[0].rank - blocks[0].skip:
        notes.info(f"The matrix gives only {kept} dimensions, fewer than {parameter('svd', weighting.svd)} asks for.")
    dimensions = pairwise(np.cumsum([0, *map(len, singulars)]))
    ranges = np.array([(*own, *block.columns) for own, block in zip(dimensions, blocks, strict=True)])
    return Reduction(np.hstack(vectors), np.concatenate(singulars), ranges, np.stack(factors))


def _row_weights(matrix: WeightedMatrix, weighting: Weighting) -> Array:
    weights = matrix.words.tokens ** float(weighting.svd_row_weight)
    return weights / (weights.mean() if len(weights) else 1)


def _factorised(sparse: scipy.sparse.csr_array, block: _Block, threads: int, iterations: int) -> tuple[Array, Array]:
    """The rows' coordinates and the singular values, less the skipped dimensions."""
    sparse.eliminate_zeros()
    filled = np.flatnonzero(np.diff(sparse.indptr))
    left, singular = left_singular_vectors(sparse[filled], block.rank, threads, iterations)
    if block.skip < len(singular):
        left, singular = left[:, block.skip :], singular[block.skip :]
    dense = np.zeros((sparse.shape[0], len(singular)), np.float32)
    dense[filled] = left * (singular**block.exponent).astype(np.float32)
    # A row that the kept dimensions miss is left with rounding noise, which has no direction.
    dense[filled[np.einsum("ij,ij->i", left, left) < 1e-13]] = 0
    return dense, singular


def product_terms(
    matrix: WeightedMatrix, reduction: Reduction, weighting: Weighting, x: int, y: int
) -> tuple[Array, Array]:
    """The dot product of two dense vectors, split over the columns that either word has.

    A word's vector is a sum of one vector for each of its contexts, so the product is a sum over its contexts too.
    This is the mean of that sum for the one word and for the other.
    """
    sparse, row_weights = matrix.sparse(matrix.values), _row_weights(matrix, weighting)
    terms = np.zeros(len(matrix.columns))
    for ranges, factor in zip(reduction.ranges, reduction.factors, strict=True):
        dimensions, columns = slice(*ranges[:2]), slice(*ranges[2:])
        dense, singular = reduction.dense[:, dimensions], reduction.singular[dimensions]
        unscaled = np.divide(row_weights, factor, np.zeros(len(factor)), where=factor > 0)
        for own, other in ((x, y), (y, x)):
            # V is not kept, but it is Mᵀ U / S.
            pull = sparse.T @ (dense @ (dense[other] / singular**2).astype(np.float32) * unscaled)
            cells = pull * sparse[own].toarray()[0] * row_weights[own] * factor[own] / 2
            terms[columns] += cells[columns]
    used = np.flatnonzero(terms)
    # The factorisation is approximate, so a little is left over. The larger terms take more of it.
    left_over = reduction.dense[x].astype(np.float64) @ reduction.dense[y] - terms.sum()
    return used, terms[used] + left_over * np.abs(terms[used]) / np.abs(terms[used]).sum()
