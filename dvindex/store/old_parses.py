"""The parses that an index of format 1 holds, for as long as its upgrade lasts."""

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, offsets, renumber
from dvindex.core.columns import encode, flat, to_numpy
from dvindex.core.parse import MoreEdges, Parse
from dvindex.store.connections import Connection
from dvindex.store.sentences import sentence_rows
from dvindex.store.tables import dictionary, fetch, in_order


def old_sentences(connection: Connection) -> tuple[Array, Array, Array]:
    """Their ids, ascending, with their documents and lengths."""
    rows = in_order(fetch(connection, "SELECT sentence_id, document_id, tokens::BIGINT FROM dv_old_sentences"), 0)
    ids, documents, tokens = map(to_numpy, rows.columns)
    return ids, documents, tokens


def old_parse(connection: Connection, ids: Array) -> Parse:
    """The sentences with these ascending ids, as a reader would give them."""
    rows = sentence_rows(
        connection, "dv_old_sentences", ["sentence_id", "types", "links", "text", "meta", "extra"], ids
    )
    starts = offsets(to_numpy(flat(rows["types"]).value_lengths()))
    types, type_ = _named(connection, "old_types", ["form", "lemma", "tag", "xpos", "features"], rows["types"])
    links, link = _named(connection, "old_links", ["relation", "head", "space_after"], rows["links"])
    extra = flat(rows["extra"])
    before = starts[to_numpy(extra.value_parent_indices())] - 1
    head, dependent, labels = extra.flatten().flatten()
    codes, relations = encode(pa.concat_arrays([flat(links["relation"]), labels]))
    return Parse(
        types,
        type_,
        relations.to_pylist(),
        codes[link],
        np.arange(len(link)) + to_numpy(links["head"])[link],
        starts,
        np.arange(len(ids)) + 1,
        len(ids),
        to_numpy(links["space_after"])[link],
        np.ones(len(ids), bool),
        text=flat(rows["text"]),
        meta=flat(rows["meta"]),
        more_edges=MoreEdges(before + to_numpy(head), before + to_numpy(dependent), codes[len(links) :]),
    )


def _named(connection: Connection, table: str, columns: list[str], lists: pa.ChunkedArray) -> tuple[pa.Table, Array]:
    """The dictionary's rows that the lists name, and each word's place among them."""
    ids = to_numpy(flat(lists).flatten())
    used, places = renumber(ids, int(ids.max()) + 1)
    return dictionary(connection, table, columns, used).select(columns), places
