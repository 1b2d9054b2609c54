"""Small helpers for talking to DuckDB."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb

from dvindex.core.errors import DvindexError, parameter

Connection = duckdb.DuckDBPyConnection


@cache
def sql_text(name: str) -> str:
    return (files("dvindex.sql") / f"{name}.sql").read_text("utf-8")


@cache
def _memory_database() -> Connection:
    return duckdb.connect(config={"threads": 1, "temp_directory": ""})


def scratch() -> Connection:
    """A connection to no file, whose queries run on the calling thread."""
    return _memory_database().cursor().execute("SET enable_progress_bar = false")


def one(connection: Connection, query: str, *parameters: object) -> Any:
    """The first value of the first row, or None."""
    rows = connection.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def records(connection: Connection, query: str, *parameters: object) -> list[Any]:
    """The rows as dicts."""
    result = connection.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


@contextmanager
def registered(connection: Connection, **tables: object) -> Iterator[None]:
    for name, table in tables.items():
        connection.register(name, table)
    yield
    for name in tables:
        connection.unregister(name)


@contextmanager
def explained(index: Path) -> Iterator[None]:
    """DuckDB's errors in users' words."""
    try:
        yield
    except (duckdb.Error, OSError) as error:
        detail = str(error).partition("\n")[0]
        if isinstance(error, duckdb.OutOfMemoryException):
            advice = f"Out of memory; the index is intact. Raise {parameter('memory_limit')}."
            raise DvindexError(f"{advice} ({detail})") from error
        if re.search("No space left|File too large|quota exceeded", str(error)):
            raise DvindexError(
                f"The disk is full, and there is no space left for {index}. The index is intact: "
                f"free some space and run the same command again. ({detail})"
            ) from error
        if isinstance(error, OSError):
            raise
        raise DvindexError(f"{index}: {error}") from error
    except RuntimeError as error:
        if "Query interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise
