"""Users' own queries. They may read any file, and write none."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import duckdb
lazy import pyarrow as pa

from dvindex.core.errors import DvindexError
from dvindex.store.connections import Connection

_REFUSAL = "Only read-only queries are run. To make a file, redirect the output or use a DuckDB client."
_QUERY = re.compile(
    r"(explain (analy[sz]e )?(\( (analy[sz]e|format)[^()]*\) )?)?[( ]*"
    r"(select|from|with|values|table|describe|desc|show|summarize|(un)?pivot\w*)\b"
)
_NESTED_COPY = re.compile(r"\b(as|materialized) \([( ]*copy\b")
# DuckDB's other table functions set up logs, profiles or extensions, or run SQL that is hidden in a string.
_READS_ONLY = re.compile(
    r"(read|parquet|duckdb|pragma|test)_\w+|sniff_csv|glob|range|generate_series|repeat(_row)?|unnest"
    r"|json_each|json_tree|summary|query_table|icu_calendar_names|pg_timezone_names|which_secret"
)


def _tokens(statement: str) -> list[str]:
    """As DuckDB splits it, in lower case and without comments."""
    data = statement.encode()
    return [
        data[start:stop].decode().strip().lower()
        for (start, kind), (stop, _) in pairwise([*duckdb.tokenize(statement), (len(data), None)])
        if kind != duckdb.token_type.comment
    ]


def _check(connection: Connection, statement: duckdb.Statement) -> None:
    """The index is open read-only, so what remains to refuse is whatever writes other files or changes settings."""
    words = _tokens(statement.query)
    # The statement's type does not tell: anything with a PIVOT in it is a MULTI, and a WITH clause may hold a COPY.
    text = " ".join(word if re.fullmatch(r"\w+|[(),]+", word) else "?" for word in words)
    if statement.type.name not in ("SELECT", "EXPLAIN", "MULTI") or not _QUERY.match(text) or _NESTED_COPY.search(text):
        raise DvindexError(_REFUSAL)
    called = {name.strip('"') for name, following in pairwise(words) if following.startswith("(")}
    if suspects := [name for name in called if name.isidentifier() and not _READS_ONLY.fullmatch(name)]:
        listed = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'table' AND function_name IN ?"
        if found := connection.execute(listed, [suspects]).fetchall():
            raise DvindexError(f"{found[0][0]} is not available. {_REFUSAL}")


def run_query(
    connection: Connection, query: str, parameters: Sequence[object] | Mapping[str, object] | None
) -> pa.Table:
    try:
        for statement in connection.extract_statements(query):
            _check(connection, statement)
        result = connection.sql(query, params=parameters)
        return pa.table({}) if result is None else result.to_arrow_table()
    except duckdb.Error as error:
        raise DvindexError(str(error)) from error
