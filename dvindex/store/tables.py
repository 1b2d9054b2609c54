"""Arrow tables into and out of the index, and the dictionaries that give rows their ids."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array
from dvindex.core.columns import encode_rows, to_numpy
from dvindex.store.connections import Connection, one, registered

_ID_COLUMNS = {
    "types": "type_id",
    "links": "link_id",
    "old_types": "type_id",
    "old_links": "link_id",
    "lemmas": "lemma_id",
    "terms": "term_id",
    "documents": "document_id",
}


def fetch(connection: Connection, query: str, *parameters: object) -> pa.Table:
    return connection.sql(query, params=parameters or None).to_arrow_table()


def insert(connection: Connection, table: str, rows: pa.Table) -> None:
    if len(rows):
        insert_parts(connection, table, iter([rows]))


def insert_parts(connection: Connection, table: str, parts: Iterator[pa.Table]) -> None:
    """Each part is drawn when DuckDB is ready for it, so it can reuse the memory of the one before."""
    first = next(parts)
    batches = (batch for part in chain([first], parts) for batch in part.to_batches())
    with registered(connection, dv_new=pa.RecordBatchReader.from_batches(first.schema, batches)):
        connection.execute(f"INSERT INTO dv_{table} BY NAME SELECT * FROM dv_new")


def intern(
    connection: Connection,
    table: str,
    parts: Sequence[pa.Table],
    complete: Callable[[pa.Table], pa.Table] = lambda rows: rows,
) -> list[Array]:
    """The ids of each part's rows in a dictionary table. New rows are completed and added."""
    if any(part.schema != parts[0].schema for part in parts):  # readers differ in which columns they keep as codes
        plain = [field.with_type(getattr(field.type, "value_type", field.type)) for field in parts[0].schema]
        parts = [part.cast(pa.schema(plain)) for part in parts]
    codes, rows = encode_rows(pa.concat_tables(parts).unify_dictionaries().combine_chunks())
    ids, id_column = np.full(len(rows), -1, np.int32), _ID_COLUMNS[table]
    size = one(connection, f"SELECT coalesce(max({id_column}) + 1, 0) FROM dv_{table}")
    if size:
        with registered(connection, dv_new=rows.append_column("place", pa.array(np.arange(len(rows))))):
            keys = ", ".join(rows.column_names)
            found = fetch(connection, f"SELECT place, {id_column} FROM dv_{table} JOIN dv_new USING ({keys})")
        ids[to_numpy(found[0])] = to_numpy(found[1])
    if len(new := np.flatnonzero(ids < 0)):
        ids[new] = size + np.arange(len(new))
        insert(connection, table, complete(rows.take(new)).append_column(id_column, pa.array(ids[new])))
    return np.split(ids[codes], np.cumsum([len(part) for part in parts])[:-1])


def dictionary(connection: Connection, table: str, columns: Sequence[str], ids: Array | None = None) -> pa.Table:
    """A dictionary's rows, with their ids last and in order: all of them, or those with the ascending `ids`."""
    query = f"SELECT {', '.join(columns)}, {_ID_COLUMNS[table]} FROM dv_{table}"
    if ids is None:
        return in_order(fetch(connection, query), -1)
    with registered(connection, dv_wanted={"id": ids}):
        return in_order(fetch(connection, f"{query} WHERE {_ID_COLUMNS[table]} IN (SELECT id FROM dv_wanted)"), -1)


def in_order(rows: pa.Table, column: int) -> pa.Table:
    """Rows mostly come back as they were inserted, so checking is cheaper than ORDER BY."""
    keys = to_numpy(rows.columns[column])
    return (rows if (keys[1:] >= keys[:-1]).all() else rows.take(np.argsort(keys, kind="stable"))).combine_chunks()
