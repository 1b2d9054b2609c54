"""Checking an index against its own sentences, and giving disk space back."""

import os
import shutil
from pathlib import Path

import duckdb

from dvindex.counting.catalogue import read_catalogue, read_countings
from dvindex.counting.facts import count_stored, shadow_counts
from dvindex.store import schema
from dvindex.store.cache import clear_cache
from dvindex.store.database import Connection, Database, one
from dvindex.store.runs import TABLES, fold_runs
from dvindex.store.subcorpus import select_sentences


def check_index(connection: Connection) -> list[dict[str, object]]:
    """One row for each thing checked, with the number of differences found."""
    rows = [
        {"check": name, "differences": count} for name, count in connection.execute(schema.sql_text("check")).fetchall()
    ]
    if any(row["differences"] for row in rows):
        return rows
    spaces = read_catalogue(connection).spaces
    stored = shadow_counts(connection)
    for counts_id, counting in read_countings(connection).items():
        count_stored(connection, {counts_id: counting}, select_sentences(connection, counting.where), sign=-1)
        names = ", ".join(name for name, space in spaces.items() if counts_id in dict(space.parts))
        for (table, (keys, values)), title in zip(
            TABLES.items(), ("cells", "target marginals", "basis marginals", "totals"), strict=True
        ):
            both = f"(FROM {stored}.{table} UNION ALL FROM temp.{table}) WHERE counts_id = {counts_id}"
            residue = " OR ".join(f"sum({name}) <> 0" for name in values)
            count = one(
                connection,
                f"SELECT count(*) FROM (SELECT 1 FROM {both} GROUP BY {', '.join(keys)} HAVING {residue})",
            )
            rows.append({"check": f"{title} of {names}", "differences": count})
            connection.execute(f"DELETE FROM temp.{table}")
    return rows


def _tidy(connection: Connection) -> None:
    fold_runs(connection, everything=True)
    connection.execute(schema.sql_text("forget_unused"))


def compact_index(database: Database) -> dict[str, object]:
    """DuckDB reuses freed blocks but keeps them, so copy everything to a new file and put that in place."""
    with database.reading():
        before = database.path.stat().st_size
    database.write(_tidy)
    draft = database.path.with_name(database.path.name + ".compacting")
    config = {"temp_directory": f"{database.path}.tmp", "memory_limit": database.memory_limit or "1GB"}

    def attach() -> Connection:
        connection = duckdb.connect(config=config)  # type: ignore[arg-type]
        connection.execute(f"ATTACH {_quoted(database.path)} AS old (TYPE duckdb)")
        return connection

    def copy() -> None:
        connection.execute("CHECKPOINT old")
        connection.execute(f"ATTACH {_quoted(draft)} AS new (TYPE duckdb, STORAGE_VERSION '{schema.STORAGE}')")
        connection.execute("COPY FROM DATABASE old TO new; CHECKPOINT new")

    with database.explained(), database.patiently(attach) as connection:
        _discard(draft)  # left by a compaction that was killed
        try:
            database.interruptibly(connection, copy)
            shutil.copymode(database.path, draft)
            # Both files stay locked until the old one has let go of the log's name.
            if os.name != "posix":
                connection.execute("DETACH new; DETACH old")
            os.replace(draft, database.path)
            connection.execute("DETACH DATABASE IF EXISTS old")
        except BaseException:
            _discard(draft)
            raise
    clear_cache(database.path)
    return {"bytes_before": before, "bytes_after": database.path.stat().st_size}


def _discard(draft: Path) -> None:
    draft.unlink(missing_ok=True)
    Path(f"{draft}.wal").unlink(missing_ok=True)


def _quoted(path: Path) -> str:
    """ATTACH takes no parameters."""
    return "'" + str(path).replace("'", "''") + "'"
