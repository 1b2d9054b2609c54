"""A weighted matrix made ready for finding neighbours."""

import numpy as np

from dvindex.core.arrays import Array, slices
from dvindex.core.errors import DvindexError, parameter
from dvindex.core.similarities import SIMILARITIES, LocalCosine
from dvindex.counting.catalogue import StoredSpace
from dvindex.counting.definition import Weighting
from dvindex.store import counts as stored
from dvindex.store.connections import Connection
from dvindex.store.sources import has_scheme
from dvindex.store.vocabulary import corpus_tokens
from dvindex.vectors.rows import PreparedRows, Reduction, WeightedMatrix
from dvindex.vectors.words import Forms, WordList
lazy from dvindex.core.columns import normalised
lazy from dvindex.core.parallel import in_parallel
lazy from dvindex.vectors.reduction import reduced
lazy from dvindex.vectors.weighting import weighted_matrix

_NEIGHBOURS, _LANDMARKS = 20, 10_000


def prepared_rows(counts: Connection, corpus: Connection, space: StoredSpace, threads: int) -> PreparedRows:
    """The two connections differ for a temporary space."""
    matrix, weighting = weighted_matrix(counts, space, threads), space.definition.weighting
    forms = Forms.of(stored.forms_of(corpus, normalised(matrix.words.spellings.to_arrow())))
    if not weighting.svd:
        return PreparedRows(matrix, forms, Reduction.none(len(matrix.words)), *_sizes(matrix, weighting, threads))
    reduction = reduced(matrix, weighting, threads)
    dense = reduction.dense
    norms = np.sqrt(np.einsum("ij,ij->i", dense, dense, dtype=np.float64))
    if weighting.similarity == LocalCosine.name:
        norms *= np.sqrt(_crowding(dense, norms, matrix.words.tokens))
    return PreparedRows(matrix, forms, reduction, np.zeros(0), np.ones(len(norms)), norms, norms, norms > 0)


def _sizes(matrix: WeightedMatrix, weighting: Weighting, threads: int) -> tuple[Array, Array, Array, Array, Array]:
    similarity, lengths = SIMILARITIES[weighting.similarity](len(matrix.columns)), np.diff(matrix.indptr)
    (factors, as_x, as_y), filled = np.empty((3, len(lengths))), np.zeros(len(lengths), bool)
    reweighted = similarity.reweighted(matrix.values, matrix.indices, matrix.indptr)
    weights = matrix.values if reweighted is None else reweighted

    def measure(part: slice) -> None:
        size = part.stop - part.start
        row = np.repeat(np.arange(size), lengths[part])
        values = similarity.prepare(weights[matrix.indptr[part.start] : matrix.indptr[part.stop]])
        factors[part] = similarity.factors(values, row, size)
        as_x[part], as_y[part] = similarity.sizes(values * np.repeat(factors[part], lengths[part]), row, size)
        filled[part][row.compress(values != 0)] = True

    list(in_parallel(measure, slices(lengths, 1 << 17), threads))
    return np.zeros(0) if reweighted is None else reweighted, factors, as_x, as_y, filled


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


def counted_words(connection: Connection, space: StoredSpace) -> WordList:
    """Whatever their frequency."""
    return WordList.of(stored.targets(connection, space.parts[0].counts_id, 1))


def refuse_empty(connection: Connection, name: str, space: StoredSpace, matrix: WeightedMatrix) -> None:
    if len(matrix.indices):
        return
    if not corpus_tokens(connection):
        raise DvindexError("The index is empty. Add a corpus with `dvindex ingest`.")
    if stored.totals(connection, space.parts[0].counts_id)[0]:
        advice = f"try a lower {parameter('min_count')} than {matrix.threshold}, or fewer stop words"
        raise DvindexError(f"No word is left in the space {name!r}: {advice}.")
    hint = (
        f" The label scheme is unknown: ingest with {parameter('scheme')}, "
        f"or add a space with {parameter('templates')} or {parameter('context', 'window:N')}."
    )
    raise DvindexError(
        f"The space {name!r} is empty: "
        f"no path in the corpus matches it.{hint if has_scheme(connection, 'unknown') else ''}"
    )
