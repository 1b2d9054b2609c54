"""The index's format: its version, the migrations and the views."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import duckdb

from dvindex.core.errors import DvindexError, notes
from dvindex.core.measures import scores_sql
from dvindex.store.connections import Connection, sql_text

STORAGE = "v1.4.0"  # the oldest DuckDB client that is to open our files

# Tables that updates append to, with the id that grows as they do. dv_all_NAME is written, and the view dv_NAME is
# read.
APPENDED = {
    **dict.fromkeys(("sentences", "words", "more_edges"), "sentence_id"),
    "documents": "document_id",
    **dict.fromkeys(("cells", "target_sums", "basis_sums", "relation_sums", "word_sums", "type_sums"), "run"),
}


class Ids(NamedTuple):
    sentence_id: int
    document_id: int
    run: int


def show_rows(connection: Connection, below: Ids | None) -> None:
    """Let readers see all appended rows, or only those with lower ids."""
    for table, column in APPENDED.items():
        condition = f"WHERE {column} < {getattr(below, column)}" if below else ""
        connection.execute(f"CREATE OR REPLACE VIEW dv_{table} AS SELECT * FROM dv_all_{table} {condition}")


@cache
def migrations() -> list[str]:
    """Migration n takes an index from version n - 1 to n. A change to a view needs one too, if only an empty one."""
    scripts = sorted((entry for entry in files("dvindex.migrations").iterdir() if entry.name.endswith(".sql")), key=str)
    return [script.read_text("utf-8") for script in scripts]


def latest() -> int:
    return len(migrations())


def version_of(connection: Connection, path: Path) -> int:
    try:
        version: int = connection.execute("SELECT format_version FROM dv_index").fetchall()[0][0]
    except duckdb.CatalogException, duckdb.BinderException, IndexError:
        raise DvindexError(f"{path} is a DuckDB file but not a dvindex index. Choose another name.") from None
    if version > latest():
        raise DvindexError(
            f"{path} was written by a newer dvindex (format {version}; this one reads {latest()}). Upgrade dvindex."
        )
    return version


def migrate(connection: Connection, version: int, upgrade: Callable[[], None] = lambda: None) -> None:
    """Bring the tables and views up to date, within the caller's transaction.

    `upgrade` fills the new tables from the dv_old_ ones that a migration has set aside, which are then dropped.
    """
    if version:
        notes.info(f"Upgrading the index from format {version} to {latest()}.")
    connection.execute("\n".join(migrations()[version:]))
    show_rows(connection, below=None)
    connection.execute(sql_text("corpus_views"))
    connection.execute(sql_text("space_views"))
    connection.execute(f"CREATE OR REPLACE VIEW association AS {scores_sql('dv_contingency')}")
    upgrade()
    for table in ("sentences", "types", "links"):
        connection.execute(f"DROP TABLE IF EXISTS dv_old_{table}")
    connection.execute("UPDATE dv_index SET format_version = ?", [latest()])


def empty_index(threads: int) -> Connection:
    """One in memory."""
    connection = duckdb.connect(config={"threads": threads, "temp_directory": ""})
    connection.execute("SET enable_progress_bar = false")
    migrate(connection, 0)
    return connection
