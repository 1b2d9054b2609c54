"""From the fact table to a weighted sparse matrix, the same whatever the order in which it was filled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, sum_by, tally
from dvindex.core.columns import flat, join, to_numpy
from dvindex.core.measures import MEASURES
from dvindex.core.parallel import in_parallel
from dvindex.core.text import normalise
from dvindex.counting.catalogue import StoredSpace
from dvindex.store import counts as stored
from dvindex.store.connections import Connection, scratch
from dvindex.store.measures import associate
from dvindex.vectors.rows import WeightedMatrix
from dvindex.vectors.words import Strings, WordList

CHUNK_CELLS = 1 << 19
MERGE_CELLS = 30_000_000  # unsummed ones that are held at most
_BANDS = 16  # of rows, which are summed and scored apart: on all threads, and in little memory

type Sums = list[Array]  # two keys and a count
type Band = tuple[Sums, Sums]  # by row and column, and where the measure needs them by row and relation


def weighted_matrix(connection: Connection, space: StoredSpace, threads: int) -> WeightedMatrix:
    first = space.parts[0].counts_id
    threshold = space.definition.weighting.threshold(stored.totals(connection, first)[1])
    words = stored.targets(connection, first, threshold)
    blocks = [_Block(connection, space, part, words, threads) for part in range(len(space.parts))]
    cells, columns_before = [], 0
    for block in blocks:
        cells += [
            (row, column + columns_before if columns_before else column, *rest) for row, column, *rest in block.cells()
        ]
        columns_before += len(block.columns)
    row, indices, values, counts = map(np.concatenate, zip(*cells, strict=True))
    if len(blocks) > 1:
        order = np.argsort(row, kind="stable")
        row, indices, values, counts = row[order], indices[order], values[order], counts[order]
    labels = [join(space.definition.prefix(part), flat(block.columns["basis"])) for part, block in enumerate(blocks)]
    return WeightedMatrix(
        WordList.of(words),
        threshold,
        Strings.of(pa.concat_arrays(labels)),
        np.concatenate([to_numpy(block.columns["count"]) / block.scale for block in blocks]),
        np.repeat([block.scale for block in blocks], [len(block.columns) for block in blocks]),
        np.searchsorted(row, np.arange(len(words) + 1, dtype=row.dtype)),
        indices,
        values,
        counts,
        np.cumsum([0, *(len(block.columns) for block in blocks)]),
    )


@dataclass
class _Block:
    """One counting's columns."""

    connection: Connection
    space: StoredSpace
    part: int
    words: pa.Table
    threads: int

    def __post_init__(self) -> None:
        (self.counts_id, self.scale), self.weighting = self.space.parts[self.part], self.space.definition.weighting
        self.counting, self.terms = self.space.definition.parts[self.part], stored.term_count(self.connection)
        targets = to_numpy(self.words["target"])
        self.row_of = np.full(self.terms, -1, np.int32)
        self.row_of[targets] = np.arange(len(targets))
        target, count, _ = self._all_of("target_sums")
        self.row_sums = sum_by(target, count, self.terms)[targets]
        self.band_of = np.linspace(0, _BANDS, len(targets), endpoint=False).astype(np.int8)
        self.relations, self.contexts, self.sums = tally(self._all_of("basis_sums"))
        self.columns = self._columns()
        self.column_relations, contexts = (to_numpy(self.columns[name]) for name in ("relation", "context"))
        if self.counting.has_relations:
            keys = _pair(self.column_relations, contexts)
            order = np.argsort(keys).astype(np.int32)
            self.keys, self.column_of = keys[order], np.concatenate([order, [-1]], dtype=np.int32)
        else:
            self.column_of = np.full(self.terms, -1, np.int32)
            self.column_of[contexts] = np.arange(len(contexts))

    def _all_of(self, table: str) -> list[Array]:
        return list(
            map(to_numpy, stored.unsummed(self.connection, table, self.counts_id, CHUNK_CELLS).read_all().columns)
        )

    def _columns(self) -> pa.Table:
        most, sums = self.weighting.dimensions, self.sums
        if self.part and self.weighting.beside_dimensions:
            most = self.weighting.beside_dimensions
        kept = sums > 0
        if self.weighting.stop_words and "word" in self.counting.basis:
            stop_words = [normalise(word, self.counting.keep_case) for word in self.weighting.stop_words]
            kept &= ~np.isin(self.contexts, stored.terms_spelt(self.connection, stop_words))
        if 0 < most < kept.sum():
            kept &= sums >= np.partition(sums[kept], -most)[-most]
        chosen = pa.table({"relation": self.relations[kept], "context": self.contexts[kept], "count": sums[kept]})
        return stored.labelled(self.connection, chosen)[: most or None]

    def _place(self, chunk: pa.RecordBatch) -> list[Band]:
        """A chunk of the fact table, in bands."""
        row, context, count = (
            self.row_of.take(to_numpy(chunk["target"])),
            to_numpy(chunk["context"]),
            to_numpy(chunk["count"]),
        )
        by_relation = [row[:0]] * 3
        if self.counting.has_relations:
            relation = to_numpy(chunk["relation"])
            context = _find(self.keys, _pair(relation, context))
            if MEASURES[self.weighting.association].needs_relation:
                by_relation = tally([column[row >= 0] for column in (row, relation, count)])
        column = self.column_of.take(context)
        cells = self._in_bands([row, column, _narrow(count)], np.flatnonzero((row >= 0) & (column >= 0)))
        return list(zip(cells, self._in_bands(by_relation, np.arange(len(by_relation[0]))), strict=True))

    def _in_bands(self, columns: Sums, kept: Array) -> list[Sums]:
        band = self.band_of.take(columns[0].take(kept))
        order = np.argsort(band, kind="stable")
        chosen = np.split(kept.take(order), np.searchsorted(band.take(order), np.arange(1, _BANDS, dtype=band.dtype)))
        return [[column.take(own) for column in columns] for own in chosen]

    def cells(self) -> list[tuple[Array, Array, Array, Array]]:
        """Each band's rows, columns, scores and counts."""
        nothing = [np.zeros(0, np.int32)] * 3
        bands: list[list[Band]] = [[(nothing, nothing)] for _ in range(_BANDS)]
        chunks = stored.unsummed(self.connection, "cells", self.counts_id, CHUNK_CELLS, self.counting.has_relations)
        summed = waiting = 0
        for placed in in_parallel(self._place, chunks, self.threads):
            for parts, part in zip(bands, placed, strict=True):
                parts.append(part)
                waiting += len(part[0][0])
            if waiting > max(MERGE_CELLS, summed):
                bands = [[band] for band in in_parallel(_merged, (bands.pop(0) for _ in range(_BANDS)), self.threads)]
                summed, waiting = sum(len(band[0][0]) for (band,) in bands), 0
        weighting, total = self.weighting, int(self.sums.sum())
        column_sums = to_numpy(self.columns["count"]).astype(np.float64)
        if total and (weighting.smoothing, weighting.shift) != (1, 1):
            # Smoothing and shift only change what a column is expected to hold.
            smoothed_total = (np.sort(self.sums[self.sums > 0]) ** float(weighting.smoothing)).sum()
            column_sums = column_sums**weighting.smoothing * (total / smoothed_total * weighting.shift)
        relation_sums = sum_by(self.relations, self.sums, self.terms)

        def scored(parts: list[Band]) -> tuple[Array, Array, Array, Array]:
            (row, column, count), (*keys, in_relation) = _merged(parts)
            cells = {"k": count, "r": self.row_sums.take(row), "c": column_sums.take(column)}
            if len(in_relation):
                relation = self.column_relations.take(column)
                cells["r_in_relation"] = in_relation[_find(_pair(*keys), _pair(row, relation))]
                cells["n_in_relation"] = relation_sums[relation]
            with scratch() as connection:
                return row, column, associate(connection, weighting.association, cells, total, self.scale), count

        # Bands leave their list as they are used, so that the memory of one serves the next.
        return list(in_parallel(scored, (bands.pop(0) for _ in range(_BANDS)), self.threads))


def _narrow(counts: Array) -> Array:
    return counts.astype(np.int32) if -(2**31) < counts.min(initial=0) <= counts.max(initial=0) < 2**31 else counts


def _pair(high: Array, low: Array) -> Array:
    return high.astype(np.int64) << 32 | low


def _find(ascending: Array, keys: Array) -> Array:
    """Each key's place, or -1."""
    place = np.searchsorted(ascending, keys)
    return np.where(np.append(ascending, -1).take(place) == keys, place, -1).astype(np.int32)


def _merged(parts: Sequence[Band]) -> Band:
    """Sum the runs. Cells that a removal has emptied go."""
    merged = []
    for runs in zip(*parts, strict=True):
        first, second, count = tally(*runs)
        sums = [first, second, _narrow(count)]
        merged.append(sums if count.all() else [column.compress(count != 0) for column in sums])
    return merged[0], merged[1]
