"""From the fact table to a weighted sparse matrix, the same whatever the order in which it was filled."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, sum_by, tally
from dvindex.core.columns import flat, join, packed, to_numpy
from dvindex.core.measures import MEASURES
from dvindex.core.parallel import in_parallel
from dvindex.core.text import normalise
from dvindex.counting.catalogue import Part, StoredSpace
from dvindex.counting.definition import Counting, Weighting
from dvindex.store.database import Connection, one, scratch
from dvindex.store.measures import associate
from dvindex.store.tables import fetch
from dvindex.vectors.words import counted_words

_CHUNK_CELLS = 1 << 19
_MERGE_CELLS = 30_000_000
_BANDS = 8


def build_matrix(connection: Connection, space: StoredSpace, weighting: Weighting) -> dict[str, Array]:
    """A lexicon of the words that are frequent enough, and a CSR matrix with a row for each, perhaps empty.

    Cells that weigh nothing are kept, with their counts: a frequency times its column's scale.
    Columns come in order of falling marginal.
    """
    first = f"counts_id = {space.parts[0].counts_id}"
    threshold = weighting.threshold(
        one(connection, f"SELECT coalesce(sum(tokens), 0) FROM dv_target_sums WHERE {first}")
    )
    words = counted_words(connection, space.parts[0].counts_id, threshold)
    targets = words.pop("term")
    blocks = [
        _Block(connection, part, counting, weighting, targets).weighted(space.definition.prefix(index))
        for index, (part, counting) in enumerate(zip(space.parts, space.definition.parts, strict=True))
    ]
    for block, before in zip(blocks[1:], np.cumsum([len(block["labels"]) for block in blocks]), strict=False):
        block["indices"] += before
    joined = {
        name: np.concatenate([block[name] for block in blocks]) if len(blocks) > 1 else blocks[0][name]
        for name in ("rows", "indices", "values", "counts", "scales", "marginals")
    }
    rows = joined.pop("rows")
    if len(blocks) > 1:
        order = np.argsort(rows, kind="stable")
        rows, joined = (
            rows[order],
            joined | {name: joined[name][order] for name in ("indices", "values", "counts")},
        )
    return {
        **joined,
        "indptr": np.searchsorted(rows, np.arange(len(targets) + 1, dtype=rows.dtype)),
        "threshold": np.array([threshold]),
        **packed("column", pa.concat_arrays([block["labels"] for block in blocks])),
        **words,
    }


class _Block:
    """One counting's columns."""

    def __init__(
        self, connection: Connection, part: Part, counting: Counting, weighting: Weighting, targets: Array
    ) -> None:
        self.connection, self.part, self.counting, self.weighting = connection, part, counting, weighting
        self.own = f"counts_id = {part.counts_id}"
        self.threads = one(connection, "SELECT current_setting('threads')")
        self.terms = one(connection, "SELECT max(term_id) + 1 FROM dv_terms")
        self.row_of = np.full(self.terms, -1, np.int32)
        self.row_of[targets] = np.arange(len(targets))
        self.band_of = np.linspace(0, _BANDS, len(targets), endpoint=False).astype(np.int8)
        target, count = map(
            to_numpy, fetch(connection, f"SELECT target, count FROM dv_target_sums WHERE {self.own}").columns
        )
        self.row_sums = sum_by(target, count, self.terms)[targets]
        *keys, count = map(
            to_numpy,
            fetch(connection, f"SELECT relation, context, count FROM dv_basis_sums WHERE {self.own}").columns,
        )
        self.all_relations, self.all_contexts, self.all_sums = tally([*keys, count])
        self.columns = self._columns()
        self.relation = to_numpy(self.columns["relation"])

    def _columns(self) -> pa.Table:
        weighting, sums = self.weighting, self.all_sums
        has_words = "word" in self.counting.basis
        stop_words = [normalise(word, self.counting.keep_case) for word in weighting.stop_words if has_words]
        stopped = (
            one(
                self.connection,
                "SELECT list(term_id) FROM dv_terms WHERE word IN (SELECT unnest(?))",
                stop_words,
            )
            if stop_words
            else None
        )
        kept = (sums > 0) & ~np.isin(self.all_contexts, stopped or [])
        if 0 < weighting.dimensions < kept.sum():
            kept &= sums >= np.partition(sums[kept], -weighting.dimensions)[-weighting.dimensions]
        chosen = pa.table(
            {"relation": self.all_relations[kept], "context": self.all_contexts[kept], "count": sums[kept]}
        )
        self.connection.register("dv_chosen", chosen)
        columns = fetch(
            self.connection,
            """SELECT relation, context, count, concat(r.word, b.word, '/' || nullif(b.pos, '')) AS basis
            FROM dv_chosen JOIN dv_terms AS r ON r.term_id = relation JOIN dv_terms AS b ON b.term_id = context
            ORDER BY count DESC, basis""",
        )
        return columns[: weighting.dimensions or None]

    def _place(self, chunk: pa.RecordBatch) -> list[list[Array]]:
        """A chunk of the fact table in bands: rows, columns and counts, and for lin-mi sums by row and relation."""
        row, context, count = (
            self.row_of.take(to_numpy(chunk["target"])),
            to_numpy(chunk["context"]),
            to_numpy(chunk["count"]),
        )
        by_relation = []
        if self.column_of is not None:
            column = self.column_of.take(context)
        else:
            relation = to_numpy(chunk["relation"])
            column = _find(self.sorted_keys, _pair(relation, context))
            column = np.where(column >= 0, self.key_order[column], -1) if len(self.key_order) else column
            if MEASURES[self.weighting.association].needs_relation:
                by_relation = tally([each[row >= 0] for each in (row, relation, count)])
        bands = self._in_bands([row, column, _narrow(count)], np.flatnonzero((row | column) >= 0))
        if by_relation:
            sums = self._in_bands(by_relation, np.arange(len(by_relation[0])))
            return [first + second for first, second in zip(bands, sums, strict=True)]
        return bands

    def _in_bands(self, columns: list[Array], kept: Array) -> list[list[Array]]:
        """Bands of rows are summed apart, on all threads and in little memory."""
        band = self.band_of.take(columns[0].take(kept))
        order = np.argsort(band, kind="stable")
        chosen = np.split(kept.take(order), np.searchsorted(band.take(order), np.arange(1, _BANDS, dtype=band.dtype)))
        return [[column.take(own) for column in columns] for own in chosen]

    def _cells(self) -> list[Array]:
        context, self.column_of = to_numpy(self.columns["context"]), None
        if self.all_relations.any():
            keys = _pair(self.relation, context)
            self.key_order = np.argsort(keys).astype(np.int32)
            self.sorted_keys = keys[self.key_order]
        else:
            self.column_of = np.full(self.terms, -1, np.int32)
            self.column_of[context] = np.arange(len(context))
        query = f"SELECT target, context, count{', relation' * (self.column_of is None)} FROM dv_cells WHERE {self.own}"
        parts = [[[np.zeros(0, np.int32)] * 6] * _BANDS]
        for placed in in_parallel(self._place, self.connection.sql(query).to_arrow_reader(_CHUNK_CELLS), self.threads):
            parts.append(placed)
            summed, *waiting = (sum(len(band[0]) for band in part) for part in parts)
            if sum(waiting) > max(_MERGE_CELLS, summed):
                parts = [self._summed(parts)]
        return [np.concatenate(each) for each in zip(*self._summed(parts), strict=True)]

    def _summed(self, parts: list[list[list[Array]]]) -> list[list[Array]]:
        """Takes the parts out of their list, so that each band's memory serves the next."""
        bands = list(zip(*parts, strict=True))
        parts.clear()
        return list(in_parallel(_merged, (bands.pop(0) for _ in range(_BANDS)), self.threads))

    def weighted(self, prefix: str) -> dict:
        weighting, total = self.weighting, int(self.all_sums.sum())
        row, column, count, *by_relation = self._cells()
        marginals = to_numpy(self.columns["count"])
        column_sums = marginals.astype(np.float64)
        if total and (weighting.smoothing, weighting.shift) != (1, 1):
            # Smoothing and shift only change what a column is expected to hold.
            smoothed_total = (np.sort(self.all_sums[self.all_sums > 0]) ** float(weighting.smoothing)).sum()
            column_sums = column_sums**weighting.smoothing * (total / smoothed_total * weighting.shift)
        relation_sums = sum_by(self.all_relations, self.all_sums, self.terms)
        relation_keys = _pair(by_relation[0], by_relation[1])

        values = np.empty(len(count))

        def score(part: slice) -> None:
            cells = {
                "k": count[part],
                "r": self.row_sums.take(row[part]),
                "c": column_sums.take(column[part]),
            }
            if len(relation_keys):
                relation = self.relation.take(column[part])
                cells["r_in_relation"] = by_relation[2][_find(relation_keys, _pair(row[part], relation))]
                cells["n_in_relation"] = relation_sums[relation]
            with scratch() as connection:
                values[part] = associate(connection, weighting.association, cells, total, self.part.scale)

        chunks = (slice(start, start + _CHUNK_CELLS) for start in range(0, len(count), _CHUNK_CELLS))
        list(in_parallel(score, chunks, self.threads))
        return {
            "rows": row,
            "indices": column,
            "values": values,
            "counts": count,
            "scales": np.full(len(marginals), self.part.scale),
            "marginals": marginals / self.part.scale,
            "labels": join(prefix, flat(self.columns["basis"])),
        }


def _narrow(counts: Array) -> Array:
    return counts.astype(np.int32) if -(2**31) < counts.min(initial=0) <= counts.max(initial=0) < 2**31 else counts


def _pair(high: Array, low: Array) -> Array:
    return high.astype(np.int64) << 32 | low


def _find(ascending: Array, keys: Array) -> Array:
    """Each key's place, or -1."""
    place = np.searchsorted(ascending, keys)
    return np.where(np.append(ascending, -1).take(place) == keys, place, -1).astype(np.int32)


def _merged(parts: Sequence[list[Array]]) -> list[Array]:
    """Sum the runs. Cells that a removal has emptied go."""
    merged: list[Array] = []
    for start in (0, 3):
        sums = tally(*(part[start : start + 3] for part in parts if len(part) > start))
        sums[-1] = _narrow(sums[-1])
        merged += sums if sums[-1].all() else [each.compress(sums[-1] != 0) for each in sums]
    return merged
