"""Arrow tables into and out of the index, and the dictionaries that give rows their ids."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array
from dvindex.core.columns import encode_rows, to_numpy
from dvindex.store.database import Connection, one, registered


def fetch(connection: Connection, query: str, *parameters: object) -> pa.Table:
    return connection.sql(query, params=parameters or None).to_arrow_table()


def insert(connection: Connection, table: str, rows: pa.Table) -> None:
    if len(rows):
        with registered(connection, dv_new=rows):
            connection.execute(f"INSERT INTO {table} BY NAME SELECT * FROM dv_new")


def intern(
    connection: Connection,
    table: str,
    id_column: str,
    parts: Sequence[pa.Table],
    complete: Callable[[pa.Table], pa.Table] = lambda rows: rows,
) -> list[Array]:
    """The ids of each part's rows in a dictionary table, to which new rows are added."""
    codes, rows = encode_rows(pa.concat_tables(parts).unify_dictionaries().combine_chunks())
    ids = np.full(len(rows), -1, np.int32)
    size = one(connection, f"SELECT coalesce(max({id_column}) + 1, 0) FROM {table}")
    if size:
        with registered(connection, dv_new=rows.append_column("place", pa.array(np.arange(len(rows))))):
            found = fetch(
                connection,
                f"SELECT place, {id_column} FROM {table} JOIN dv_new USING ({', '.join(rows.column_names)})",
            )
        ids[to_numpy(found[0])] = to_numpy(found[1])
    new = np.flatnonzero(ids < 0)
    ids[new] = size + np.arange(len(new))
    insert(connection, table, complete(rows.take(new)).append_column(id_column, pa.array(ids[new])))
    return np.split(ids[codes], np.cumsum([len(part) for part in parts])[:-1])


def dictionary(
    connection: Connection, table: str, id_column: str, columns: Sequence[str], ids: Array | None = None
) -> pa.Table:
    """A dictionary's rows, with their ids last and in order: all of them, or those with the ascending `ids`."""
    query = f"SELECT {', '.join(columns)}, {id_column} FROM {table}"
    if ids is None:
        rows = fetch(connection, query)
    else:
        with registered(connection, dv_wanted={"id": ids}):
            rows = fetch(connection, f"{query} WHERE {id_column} IN (SELECT id FROM dv_wanted)")
    return in_order(rows, id_column)


def in_order(rows: pa.Table, column: str) -> pa.Table:
    """Rows mostly come back as they were inserted, so checking is cheaper than ORDER BY."""
    keys = to_numpy(rows[column])
    return (rows if (keys[1:] > keys[:-1]).all() else rows.take(np.argsort(keys))).combine_chunks()
