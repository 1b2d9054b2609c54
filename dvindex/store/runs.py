"""The count tables: sorted runs that are appended, summed by readers, and folded as they pile up."""

import math
from collections import defaultdict

lazy import pyarrow as pa

from dvindex.store.connections import Connection, one, registered

# Each table's key columns and summed columns.
TABLES = {
    "cells": (("target", "relation", "context"), ("count",)),
    "target_sums": (("target",), ("count", "tokens")),
    "basis_sums": (("relation", "context"), ("count",)),
    "relation_sums": (("relation",), ("count",)),
    "word_sums": (("lemma_id",), ("tokens", "edges")),
    "type_sums": (("type_id",), ("tokens",)),
}
_FAN_IN = 8
_SMALL_RUN = 1 << 15
_LARGE_RUN = 1 << 20
_LARGE_FAN_IN = 64  # large runs of cells overlap little, so folding them gains little


def insert_run(connection: Connection, table: str, counts_id: int, query: str) -> None:
    run = one(connection, "SELECT coalesce(max(run), 0) + 1 FROM dv_runs")
    rows = f"SELECT {counts_id} AS counts_id, {run} AS run, * FROM ({query})"
    size = one(connection, f"INSERT INTO dv_all_{table} BY NAME {rows}")
    connection.execute("INSERT INTO dv_runs VALUES (?, ?, ?, ?)", [counts_id, run, table, size])


def append_run(connection: Connection, table: str, counts_id: int, rows: pa.Table) -> None:
    if len(rows):
        with registered(connection, dv_new=rows):
            insert_run(connection, table, counts_id, "SELECT * FROM dv_new")


def summed(table: str, condition: str) -> str:
    """A query for the sums of the runs, without the rows that removals have emptied."""
    keys, values = TABLES[table]
    sums = ", ".join(f"sum({name})::BIGINT AS {name}" for name in values)
    nonzero = " OR ".join(f"sum({name}) <> 0" for name in values)
    return f"SELECT {', '.join(keys)}, {sums} FROM dv_{table} WHERE {condition} GROUP BY ALL HAVING {nonzero}"


def _fold(connection: Connection, table: str, counts_id: int, runs: list[int]) -> None:
    condition = f"run BETWEEN {min(runs)} AND {max(runs)} AND run IN ({', '.join(map(str, runs))})"
    insert_run(connection, table, counts_id, f"{summed(table, condition)} ORDER BY {', '.join(TABLES[table][0])}")
    connection.execute(f"DELETE FROM dv_all_{table} WHERE {condition}; DELETE FROM dv_runs WHERE {condition}")


def fold_runs(connection: Connection, everything: bool = False) -> None:
    """Fold runs of like size, so that a row is rewritten only a logarithmic number of times."""
    tiers = defaultdict(list)
    stored = connection.execute("SELECT of_table, counts_id, run, size FROM dv_runs").fetchall()
    for table, counts_id, run, size in stored:
        large = table == "cells" and size >= _LARGE_RUN
        fan_in = 2 if everything else _LARGE_FAN_IN if large else _FAN_IN
        tier = 0 if everything else int(math.log(max(size / (_LARGE_RUN if large else _SMALL_RUN), 1), fan_in))
        tiers[table, counts_id, fan_in, tier].append(run)
    for (table, counts_id, fan_in, _), runs in tiers.items():
        if len(runs) >= fan_in:
            _fold(connection, table, counts_id, runs)


def delete_runs(connection: Connection, counts_id: int) -> None:
    for table in (*(f"dv_all_{name}" for name in TABLES), "dv_runs"):
        connection.execute(f"DELETE FROM {table} WHERE counts_id = {counts_id}")
