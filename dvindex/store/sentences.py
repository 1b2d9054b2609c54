"""Batches into the sentence table, and out again."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, offsets, renumber, slices
from dvindex.core.batch import LINK_COLUMNS, TYPE_COLUMNS, Batch
from dvindex.core.columns import flat, normalised, to_numpy
from dvindex.store.database import Connection, registered
from dvindex.store.tables import dictionary, fetch, in_order, insert, intern

BATCH_WORDS = 1_000_000


def store_batches(connection: Connection, batches: Sequence[Batch], first_sentence: int, documents: Array) -> None:
    """Append the batches' sentences under consecutive ids. `documents` has each sentence's document id."""
    type_ids = intern(connection, "dv_types", "type_id", [batch.types for batch in batches], _with_word)
    link_ids = intern(connection, "dv_links", "link_id", [batch.links for batch in batches])
    tables = []
    for batch, types, links in zip(batches, type_ids, link_ids, strict=True):
        bounds = batch.starts.astype(np.int32)
        columns = {
            "tokens": batch.lengths.astype(np.int16),
            "types": pa.ListArray.from_arrays(bounds, types.take(batch.type)),
            "links": pa.ListArray.from_arrays(bounds, links.take(batch.link)),
        }
        tables.append(pa.table(columns | {name: batch.sentences[name] for name in ("text", "meta", "extra")}))
    rows = pa.concat_tables(tables).append_column("document_id", pa.array(documents))
    insert(
        connection,
        "dv_sentences",
        rows.append_column("sentence_id", pa.array(first_sentence + np.arange(len(rows)))),
    )


def _with_word(types: pa.Table) -> pa.Table:
    return types.append_column("word", normalised(types["lemma"]))


def sentence_rows(connection: Connection, ids: Array, columns: Sequence[str]) -> pa.Table:
    """The sentences with these ascending ids."""
    query = f"SELECT sentence_id, {', '.join(columns)} FROM dv_sentences"
    query += f" WHERE sentence_id BETWEEN {ids[0]} AND {ids[-1]}"
    if ids[-1] - ids[0] < len(ids):
        return in_order(fetch(connection, query), "sentence_id")
    with registered(connection, dv_wanted={"id": ids}):
        return in_order(fetch(connection, f"{query} AND sentence_id IN (SELECT id FROM dv_wanted)"), "sentence_id")


def load_batches(connection: Connection, ids: Array, tokens: Array, columns: Sequence[str] = ()) -> Iterator[Batch]:
    """The sentences with these ascending ids and lengths, with further stored columns if wanted."""
    large = tokens.sum() > 2 * BATCH_WORDS
    types = _Dictionary(connection, "dv_types", "type_id", TYPE_COLUMNS, large)
    links = _Dictionary(connection, "dv_links", "link_id", LINK_COLUMNS, large)
    for part in slices(tokens, BATCH_WORDS):
        rows = sentence_rows(connection, ids[part], ["types", "links", "extra", *columns])
        starts, others = offsets(tokens[part]), rows.drop_columns(["types", "links"])
        yield Batch(*types.local(rows["types"]), *links.local(rows["links"]), starts, others)


class _Dictionary:
    """For many batches it is fetched whole, once; for a few, only the rows that each needs."""

    def __init__(self, connection: Connection, table: str, id_column: str, columns: Sequence[str], whole: bool) -> None:
        self.columns = columns
        self.fetch = partial(dictionary, connection, table, id_column, columns)
        self.whole = self._coded(self.fetch(None)) if whole else None

    def _coded(self, table: pa.Table) -> pa.Table:
        for name in {
            "tag",
            "xpos",
            "features",
            "pos",
            "canonical_pos",
            "phrasal",
            "relation",
            "canonical",
        } & {*self.columns}:
            table = table.set_column(table.column_names.index(name), name, flat(table[name]).dictionary_encode())
        return table

    def local(self, lists: pa.ChunkedArray) -> tuple[pa.Table, Array]:
        """The rows that the lists use, and each element's place among them."""
        stored = flat(lists).flatten().to_numpy()
        used, places = renumber(stored, int(stored.max()) + 1)
        table = self._coded(self.fetch(used)) if self.whole is None else self.whole
        rows = np.searchsorted(to_numpy(table.columns[-1]), used.astype(np.int32))
        return table.select(self.columns).take(rows), places
