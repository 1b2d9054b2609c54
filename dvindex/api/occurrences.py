"""A vector for each occurrence of a word (Padó & Lapata, section 3.5)."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse

from dvindex.core.arrays import Array
from dvindex.core.columns import flat, join, to_numpy
from dvindex.core.text import Word
from dvindex.counting.definition import Definition
from dvindex.query.cells import paths_from, sentences_with
from dvindex.query.concordance import Concordance
from dvindex.query.examples import hits_at, render
from dvindex.store.database import Connection
from dvindex.vectors.matrix import Matrix, column_table

_SHOWN = ("sentence_id", "source", "document", "text")


def occurrence_matrix(
    connection: Connection,
    concordances: list[Concordance],
    definition: Definition,
    arrays: dict[str, Array],
    target: Word,
) -> Matrix:
    """The rows add up to the word's frequencies in the space's columns."""
    columns = column_table(arrays)
    tokens = concordances[0].occurrences(concordances[0].lexicon.entries(target, target.pos))
    values = scipy.sparse.csr_matrix((len(tokens), len(columns)))
    for part, (concordance, counting) in enumerate(zip(concordances, definition.parts, strict=True)):
        sentences = sentences_with(concordance, concordance.lexicon.entries(target, target.pos))
        for paths in paths_from(connection, concordance, counting, target, sentences):
            column = pc.index_in(join(definition.prefix(part), paths["basis"]), flat(columns["basis"]))
            paths = paths.filter(column.is_valid())
            cells = (np.searchsorted(tokens, to_numpy(paths["token"])), to_numpy(column.drop_null()))
            values += scipy.sparse.csr_matrix((to_numpy(paths["value"]), cells), values.shape)
    tables = []
    for start in range(0, len(tokens), 20_000):
        hits = render(connection, concordances[0], hits_at(concordances[0], tokens[start : start + 20_000]))
        rows = {
            "word": pa.repeat(str(target), len(hits)),
            "pos": pa.array([target.pos] * len(hits), pa.string()),
        }
        rows["position"] = [hit["positions"][0] for hit in hits]
        rows |= {name: [hit[name] for hit in hits] for name in _SHOWN}
        tables.append(pa.table(rows | {"text": pc.replace_substring(rows["text"], "\t", " ")}))
    return Matrix(values, pa.concat_tables(tables), columns)
