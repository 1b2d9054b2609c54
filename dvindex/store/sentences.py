"""Batches into the tables of sentences and words, and out again."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, marked, offsets, renumber, slices, sum_by
from dvindex.core.batch import LINK_COLUMNS, TYPE_COLUMNS, Batch
from dvindex.core.columns import flat, normalised, overridden, to_numpy
from dvindex.store.connections import Connection, registered
from dvindex.store.runs import append_run
from dvindex.store.tables import dictionary, fetch, in_order, insert, insert_parts, intern
from dvindex.store.transaction import Transaction

BATCH_WORDS = 1_000_000
_FEW_VALUES = {"tag", "xpos", "features", "pos", "canonical_pos", "base", "phrasal"}
_FEW_VALUES |= {"relation", "canonical", "multiword"}


def store_batches(transaction: Transaction, batches: Sequence[Batch], first_sentence: int, documents: Array) -> None:
    """Append the batches' sentences under consecutive ids. `documents` has each sentence's document id."""
    connection = transaction.connection
    type_ids = intern(connection, "types", [batch.types for batch in batches], partial(_with_lemmas, connection))
    link_ids = intern(connection, "links", [batch.links for batch in batches])
    used = np.concatenate(type_ids)
    known = dictionary(connection, "types", ["lemma_id"], np.flatnonzero(marked(used.max(initial=0) + 1, used)))
    lemma_of = np.zeros(used.max(initial=0) + 1, np.int32)
    lemma_of[to_numpy(known["type_id"])] = to_numpy(known["lemma_id"])
    bounds = offsets(np.array([len(batch.lengths) for batch in batches]))

    parts: list[dict[str, pa.Table]] = []  # each batch's rows for the other tables

    def word_rows(number: int) -> pa.Table:
        own, types = np.arange(*bounds[number : number + 2]), type_ids[number]
        ids = first_sentence + own, documents[own], types, lemma_of[types], link_ids[number]
        parts.append(_batch_rows(batches[number], *ids))
        return parts[-1].pop("words")

    transaction.make_way()
    insert_parts(connection, "all_words", map(word_rows, range(len(batches))))
    for name in ("sentences", "more_edges"):
        transaction.make_way()
        insert(connection, f"all_{name}", pa.concat_tables(part.pop(name) for part in parts))
    lemma, *counts = map(to_numpy, pa.concat_tables(part["sums"] for part in parts).columns)
    tokens = sum_by(used, counts[0], len(lemma_of))
    append_run(connection, "type_sums", 0, pa.table({"type_id": np.flatnonzero(tokens), "tokens": tokens[tokens > 0]}))
    tokens, edges = (sum_by(lemma, count, lemma_of.max() + 1) for count in counts)
    lemma = np.flatnonzero(tokens)
    append_run(
        connection, "word_sums", 0, pa.table({"lemma_id": lemma, "tokens": tokens[lemma], "edges": edges[lemma]})
    )


def _batch_rows(
    batch: Batch, ids: Array, documents: Array, type_ids: Array, lemma_ids: Array, link_ids: Array
) -> dict[str, pa.Table]:
    """A batch's rows for each table. The last three arrays have the stored ids of its own types and links."""
    sentences = {"sentence_id": ids, "document_id": documents}
    tables = {
        "sentences": pa.table(
            sentences | {"tokens": batch.lengths} | {name: batch.sentences[name] for name in ("text", "meta")}
        )
    }
    number, particles, type_ = np.arange(len(batch)), np.flatnonzero(batch.is_particle), batch.type.astype(np.intp)
    position = np.arange(1, len(batch) + 1, dtype=np.int32)
    position -= np.repeat(batch.starts[:-1].astype(np.int32), batch.lengths)
    own = {"position": position, "type_id": type_ids.take(type_), "lemma_id": lemma_ids.take(type_)}
    own["lemma_id"][particles] = 0
    ends, of_more = batch.starts[1:].astype(np.int32), batch.sentence_of(batch.more_words)
    words = own | {name: pa.RunEndEncodedArray.from_arrays(ends, column) for name, column in sentences.items()}
    more = {name: column.take(batch.more_words) for name, column in own.items()}
    more |= {name: column.take(of_more) for name, column in sentences.items()}
    by_type = partial(np.bincount, minlength=len(type_ids))
    tokens = by_type(type_)
    edges = tokens + by_type(type_[batch.more_words])
    tokens -= by_type(type_[particles])
    head, canonical_head = (to_numpy(batch.links[name]).astype(np.intp) for name in ("head", "canonical_head"))
    is_left_out = ~to_numpy(batch.links["in_sketch"])
    for name, rows, word, link in (
        ("words", words, number, batch.link),
        ("more_edges", more, batch.more_words, batch.more_links),
    ):
        link = link.astype(np.intp)
        parsed, above = head.take(link), canonical_head.take(link)
        parsed += word
        above += word
        heads = {"head_type_id": own["type_id"].take(parsed), "head_lemma_id": own["lemma_id"].take(above)}
        tables[name] = pa.table(rows | heads | {"link_id": link_ids.take(link)})
        # Most edges count, so it is quicker to count all and take the others off.
        others, above_type = np.flatnonzero(is_left_out.take(link)), type_.take(above)
        edges += by_type(above_type) - by_type(above_type.take(others)) - by_type(type_.take(word.take(others)))
    return tables | {"sums": pa.table({"lemma_id": lemma_ids, "tokens": tokens, "edges": edges})}


def _with_lemmas(connection: Connection, types: pa.Table) -> pa.Table:
    """New types, with the columns by which they are looked up."""
    spelt = partial(normalised, dotless=to_numpy(types["dotless"]))
    word, base_word = spelt(types["lemma"]), spelt(pc.cast(types["base"], pa.string()))
    phrasal = pc.cast(types["phrasal"], pa.string())
    lemmas = {"lemma": overridden(overridden(types["lemma"], types["base"]), phrasal), "pos": types["canonical_pos"]}
    lemmas["word"] = overridden(overridden(word, base_word), spelt(phrasal))
    (lemma_ids,) = intern(connection, "lemmas", [pa.table(lemmas)])
    added = {"word": word, "spelling": spelt(types["form"]), "base_word": base_word, "lemma_id": lemma_ids}
    return pa.table(dict(zip(types.column_names, types.columns, strict=True)) | added)


def sentence_rows(connection: Connection, table: str, columns: Sequence[str], ids: Array) -> pa.Table:
    """The rows of the sentences with these ascending ids, in the order of the first column."""
    query = f"SELECT {', '.join(columns)} FROM {table} WHERE sentence_id BETWEEN {ids[0]} AND {ids[-1]}"
    if ids[-1] - ids[0] < len(ids):
        return in_order(fetch(connection, query), 0)
    with registered(connection, dv_wanted={"id": ids}):
        return in_order(fetch(connection, f"{query} AND sentence_id IN (SELECT id FROM dv_wanted)"), 0)


def load_batches(connection: Connection, ids: Array, tokens: Array, columns: Sequence[str] = ()) -> Iterator[Batch]:
    """The sentences with these ascending ids and lengths, with further stored columns if wanted."""
    large = tokens.sum() > 2 * BATCH_WORDS
    types = _Dictionary(connection, "types", TYPE_COLUMNS, large)
    links = _Dictionary(connection, "links", LINK_COLUMNS, large)
    for part in slices(tokens, BATCH_WORDS):
        own, starts = ids[part], offsets(tokens[part])
        words = sentence_rows(connection, "dv_words", ["sentence_id << 16 | position", "type_id", "link_id"], own)
        more = sentence_rows(connection, "dv_more_edges", ["sentence_id", "position", "link_id"], own)
        sentence, position, more_links = map(to_numpy, more.columns)
        table, link = links.local(np.concatenate([to_numpy(words["link_id"]), more_links]))
        yield Batch(
            *types.local(to_numpy(words["type_id"])),
            table,
            link[: len(words)],
            starts,
            sentence_rows(connection, "dv_sentences", ["sentence_id", *columns], own),
            starts[np.searchsorted(own, sentence)] + position - 1,
            link[len(words) :],
        )


class _Dictionary:
    """For many batches it is fetched whole, once; for a few, only the rows that each needs."""

    def __init__(self, connection: Connection, table: str, columns: Sequence[str], whole: bool) -> None:
        self.columns = columns
        self.fetch = partial(dictionary, connection, table, columns)
        self.whole = self._coded(self.fetch(None)) if whole else None

    def _coded(self, table: pa.Table) -> pa.Table:
        for name in _FEW_VALUES.intersection(self.columns):
            table = table.set_column(table.column_names.index(name), name, flat(table[name]).dictionary_encode())
        return table

    def local(self, stored: Array) -> tuple[pa.Table, Array]:
        """The rows that these ids name, and each id's place among them."""
        used, places = renumber(stored, int(stored.max()) + 1)
        table = self._coded(self.fetch(used)) if self.whole is None else self.whole
        rows = np.searchsorted(to_numpy(table.columns[-1]), used.astype(np.int32))
        return table.select(self.columns).take(rows), places
