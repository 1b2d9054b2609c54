"""A script that answers one console query with no access to files: a JSON job in, a JSON line out."""

import json
import sys
from contextlib import suppress
from typing import Any

import duckdb

_MOST_MEMORY = 4 << 30
_CHARACTERS_PER_ROW, _FEWEST_CHARACTERS = 500, 2_000_000
_NUMBERS = {
    *(sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint", "hugeint")),
    "float",
    "double",
}


def _limit_process() -> None:
    """DuckDB's own memory limit leaves out some of what a query allocates."""
    if sys.platform != "win32":
        import resource

        for kind, most in (
            (resource.RLIMIT_DATA, _MOST_MEMORY),
            (resource.RLIMIT_FSIZE, 0),
            (resource.RLIMIT_CORE, 0),
        ):
            with suppress(ValueError, OSError):  # a lower limit is in force, or the system has none
                resource.setrlimit(kind, (most, most))


def _locked_down(path: str, seconds: float) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        f"duckdb:{path}",
        read_only=True,
        config={
            "autoinstall_known_extensions": "false",
            "autoload_known_extensions": "false",
            "python_enable_replacements": "false",
            "memory_limit": "2GB",
            "temp_directory": "",
            "threads": 4,
        },
    )
    for setting in (
        "enable_progress_bar = false",
        # For the case that the explorer dies before it can kill this process.
        f"GLOBAL max_execution_time = {round(1000 * seconds)}",
        "enable_external_access = false",
        # That still lets SQL overwrite the index and its log. This leaves only the handle that is open.
        "disabled_filesystems = 'LocalFileSystem'",
        "lock_configuration = true",
    ):
        connection.execute(f"SET {setting}")
    return connection


def _plain(number: int, kind: str) -> str:
    """A column as something that JSON can hold."""
    return f"#{number}" if kind in _NUMBERS else f"#{number}::{'DOUBLE' if kind == 'decimal' else 'VARCHAR'}"


def _answer(path: str, query: str, most_rows: int, seconds: float) -> dict[str, Any]:
    relation = _locked_down(path, seconds).sql(query)
    if relation is None:
        return {"error": "That gave no table. The console is for queries, such as SELECT."}
    columns = ", ".join(_plain(i, kind.id) for i, kind in enumerate(relation.types, 1))
    found = relation.project(columns).limit(most_rows + 1).fetchall()
    rows = []
    room = max(most_rows * _CHARACTERS_PER_ROW, _FEWEST_CHARACTERS)
    for row in found[:most_rows]:
        room -= sum(len(str(value)) for value in row)
        if room < 0:
            break
        rows.append(row)
    return {"columns": relation.columns, "rows": rows, "is_cut": len(rows) < len(found)}


def main() -> None:
    _limit_process()
    try:
        answer = _answer(**json.load(sys.stdin))
    except duckdb.PermissionException:
        answer = {"error": "The console cannot read or write files."}
    except duckdb.Error as error:
        answer = {"error": str(error)[:2_000]}
    sys.stdout.write(f"\n{json.dumps(answer)}")


if __name__ == "__main__":
    main()
