"""The stored spaces, and the countings that they share. Definitions are JSON here."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from dvindex.store.connections import Connection, one
from dvindex.store.runs import delete_runs


class Part(NamedTuple):
    """A counting within a space. Its counts over its scale are frequencies."""

    counts_id: int
    scale: int


def read_state(connection: Connection) -> tuple[str, str]:
    """The corpus's fingerprint, and the revision that keys the cache."""
    return connection.execute("SELECT fingerprint, revision FROM dv_index").fetchall()[0]


def read_spaces(connection: Connection) -> list[tuple[str, str, list[Part]]]:
    """Each space's name, definition and parts."""
    query = """
        SELECT space, s.definition, list([counts_id, scale] ORDER BY part)
        FROM dv_spaces AS s JOIN dv_parts USING (space) JOIN dv_countings USING (counts_id) GROUP BY ALL
        ORDER BY space"""
    rows = connection.execute(query).fetchall()
    return [(name, definition, [Part(*part) for part in parts]) for name, definition, parts in rows]


def read_countings(connection: Connection) -> list[tuple[int, str, int]]:
    """Each counting's id and definition, and the version of the code that counted it."""
    return connection.execute("SELECT counts_id, definition, version FROM dv_countings ORDER BY counts_id").fetchall()


def put_counting(connection: Connection, part: Part, definition: str, version: int) -> None:
    if one(connection, "DELETE FROM dv_countings WHERE counts_id = ?", part.counts_id):
        connection.execute("UPDATE dv_index SET revision = ?", [os.urandom(8).hex()])
    connection.execute(
        "INSERT INTO dv_countings VALUES (?, ?, ?, ?)", [part.counts_id, definition, part.scale, version]
    )


def put_definition(connection: Connection, name: str, definition: str) -> None:
    """For a change that leaves the space's countings as they are."""
    connection.execute("UPDATE dv_spaces SET definition = ? WHERE space = ?", [definition, name])


def put_space(connection: Connection, name: str, definition: str | None, parts: Sequence[tuple[int, str]] = ()) -> None:
    """Store a space with each part's counts_id and prefix, or with no definition drop it. Unused countings go."""
    for table in ("dv_spaces", "dv_parts"):
        connection.execute(f"DELETE FROM {table} WHERE space = ?", [name])
    if definition:
        connection.execute("INSERT INTO dv_spaces VALUES (?, ?)", [name, definition])
    for number, part in enumerate(parts):
        connection.execute("INSERT INTO dv_parts VALUES (?, ?, ?, ?)", [name, number, *part])
    unused = "DELETE FROM dv_countings WHERE counts_id NOT IN (SELECT counts_id FROM dv_parts) RETURNING counts_id"
    for (counts_id,) in connection.execute(unused).fetchall():
        delete_runs(connection, counts_id)
