"""The index's format: its version, the migrations and the views."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import duckdb

from dvindex.core.errors import DvindexError
from dvindex.core.measures import scores_sql

STORAGE = "v1.4.0"  # the oldest DuckDB client that is to open our files


@cache
def sql_text(name: str) -> str:
    return (files("dvindex.sql") / f"{name}.sql").read_text("utf-8")


@cache
def migrations() -> list[str]:
    """Migration n takes an index from version n - 1 to n. A change to a view needs one too, if only an empty one."""
    scripts = sorted((entry for entry in files("dvindex.migrations").iterdir() if entry.name.endswith(".sql")), key=str)
    return [script.read_text("utf-8") for script in scripts]


def latest() -> int:
    return len(migrations())


def version_of(connection: duckdb.DuckDBPyConnection, path: Path) -> int:
    try:
        version: int = connection.execute("SELECT format_version FROM dv_index").fetchall()[0][0]
    except duckdb.CatalogException, duckdb.BinderException, IndexError:
        raise DvindexError(f"{path} is a DuckDB file but not a dvindex index. Choose another name.") from None
    if version > latest():
        raise DvindexError(
            f"{path} was written by a newer dvindex (format {version}; this one reads {latest()}). Upgrade dvindex."
        )
    return version


def migrate(connection: duckdb.DuckDBPyConnection, version: int) -> None:
    """Bring the tables and views up to date, within the caller's transaction."""
    for script in migrations()[version:]:
        connection.execute(script)
    connection.execute(sql_text("corpus_views"))
    connection.execute(sql_text("space_views"))
    connection.execute(f"CREATE OR REPLACE VIEW association AS {scores_sql('dv_contingency')}")
    connection.execute("UPDATE dv_index SET format_version = ?", [latest()])
