"""A vector for each occurrence of a word (Padó & Lapata, section 3.5)."""

import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from dvindex.core.columns import flat, join, to_numpy
from dvindex.core.text import Word
from dvindex.counting.definition import Definition
from dvindex.query.cells import paths_from
from dvindex.query.concordance import concordance
from dvindex.store.connections import Connection
from dvindex.store.hits import page_of_hits, token_hits
from dvindex.store.subcorpus import subcorpus_filter
from dvindex.vectors.matrix import Matrix

_SHOWN = ("sentence_id", "source", "document", "text")
_AT_ONCE = 20_000


def occurrence_matrix(connection: Connection, definition: Definition, columns: pa.Table, target: Word) -> Matrix:
    """The rows add up to the word's frequencies in the space's columns."""
    scope, view = subcorpus_filter(connection, (), definition.counting.where), definition.counting.view
    hits, total = page_of_hits(
        connection, lambda within: token_hits(view.tokens(connection, [target], f"{within} AND {scope}")), range
    )
    tokens = pa.array([hit.sentence_id << 16 | hit.positions[0] for hit in hits], pa.int64())
    values = scipy.sparse.csr_matrix((total, len(columns)))
    for part, counting in enumerate(definition.parts):
        for paths in paths_from(connection, counting, scope, target):
            row = pc.index_in(to_numpy(paths["sentence_id"]) << 16 | to_numpy(paths["start"]), tokens)
            column = pc.index_in(join(definition.prefix(part), paths["basis"]), flat(columns["basis"]))
            cells = pa.table([paths["value"], row, column], ["value", "row", "column"]).drop_null()
            value, *places = map(to_numpy, cells.columns)
            values += scipy.sparse.csr_matrix((value, tuple(places)), values.shape)
    tables = []
    for start in range(0, total, _AT_ONCE):
        page = pa.Table.from_pylist(concordance(connection, hits[start : start + _AT_ONCE], total))
        rows = {"word": pa.repeat(str(target), len(page)), "pos": pa.array([target.pos] * len(page), pa.string())}
        rows |= {"position": pc.list_element(page["positions"], 0)} | {name: page[name] for name in _SHOWN}
        tables.append(pa.table(rows | {"text": pc.replace_substring(rows["text"], "\t", " ")}))
    return Matrix(values, pa.concat_tables(tables), columns)
