"""The count tables: sorted runs that are appended, summed by readers, and folded as they pile up."""

import math
from collections import defaultdict

import pyarrow as pa

from dvindex.store.database import Connection, one, registered

# Each table's key columns and summed columns.
TABLES = {
    "dv_cells": (("target", "relation", "context"), ("count",)),
    "dv_target_sums": (("target",), ("count", "tokens")),
    "dv_basis_sums": (("relation", "context"), ("count",)),
    "dv_relation_sums": (("relation",), ("count",)),
}
_FAN_IN = 8
_SMALL_RUN = 1 << 15
_LARGE_RUN = 1 << 20
_LARGE_FAN_IN = 64  # large runs of cells overlap little, so folding them gains little


def _insert_run(connection: Connection, table: str, counts_id: int, query: str) -> None:
    run = one(connection, "SELECT coalesce(max(run), 0) + 1 FROM dv_runs")
    size = one(
        connection,
        f"INSERT INTO {table} BY NAME SELECT {counts_id} AS counts_id, {run} AS run, * FROM ({query})",
    )
    connection.execute("INSERT INTO dv_runs VALUES (?, ?, ?, ?)", [counts_id, run, table, size])


def append_run(connection: Connection, table: str, counts_id: int, rows: pa.Table) -> None:
    if len(rows):
        with registered(connection, dv_new=rows):
            _insert_run(connection, table, counts_id, "SELECT * FROM dv_new")


def summed(table: str, condition: str) -> str:
    keys, values = TABLES[table]
    sums = ", ".join(f"sum({name})::BIGINT AS {name}" for name in values)
    nonzero = " OR ".join(f"sum({name}) <> 0" for name in values)
    return f"SELECT {', '.join(keys)}, {sums} FROM {table} WHERE {condition} GROUP BY ALL HAVING {nonzero}"


def _fold(connection: Connection, table: str, counts_id: int, runs: list[int]) -> None:
    condition = f"run BETWEEN {min(runs)} AND {max(runs)} AND run IN ({', '.join(map(str, runs))})"
    _insert_run(connection, table, counts_id, f"{summed(table, condition)} ORDER BY {', '.join(TABLES[table][0])}")
    for each in (table, "dv_runs"):
        connection.execute(f"DELETE FROM {each} WHERE {condition}")


def fold_runs(connection: Connection, everything: bool = False) -> None:
    """Fold runs of like size, so that a row is rewritten only a logarithmic number of times."""
    tiers = defaultdict(list)
    for table, counts_id, run, size in connection.execute(
        "SELECT of_table, counts_id, run, size FROM dv_runs"
    ).fetchall():
        large = table == "dv_cells" and size >= _LARGE_RUN
        fan_in = 2 if everything else _LARGE_FAN_IN if large else _FAN_IN
        tier = 0 if everything else int(math.log(max(size / (_LARGE_RUN if large else _SMALL_RUN), 1), fan_in))
        tiers[table, counts_id, fan_in, tier].append(run)
    for (table, counts_id, fan_in, _), runs in tiers.items():
        if len(runs) >= fan_in:
            _fold(connection, table, counts_id, runs)


def delete_runs(connection: Connection, counts_id: int) -> None:
    for table in (*TABLES, "dv_runs"):
        connection.execute(f"DELETE FROM {table} WHERE counts_id = {counts_id}")
