"""The spaces of an index, and the countings that they share."""

import json
from typing import NamedTuple

from dvindex.core.errors import DvindexError, some
from dvindex.counting.definition import Counting, Definition
from dvindex.store.database import Connection, one

# Raise this whenever a batch would be counted differently: subtracting is exact only under the code that added.
COUNTING_VERSION = 1


class Part(NamedTuple):
    counts_id: int
    scale: int


class StoredSpace(NamedTuple):
    definition: Definition
    parts: list[Part]


class Catalogue(NamedTuple):
    fingerprint: str
    revision: str
    spaces: dict[str, StoredSpace]

    def space(self, name: str) -> StoredSpace:
        if name not in self.spaces:
            raise DvindexError(
                f"There is no space named {name!r}. The spaces are: {some(self.spaces)}. "
                "Add one with: dvindex space add DB NAME [--preset NAME] [--where KEY=VALUE]"
            )
        return self.spaces[name]


def read_catalogue(connection: Connection) -> Catalogue:
    fingerprint, revision = connection.execute("SELECT fingerprint, revision FROM dv_index").fetchall()[0]
    spaces: dict[str, StoredSpace] = {}
    query = """
        SELECT space, s.definition, counts_id, scale
        FROM dv_spaces AS s JOIN dv_parts USING (space) JOIN dv_countings USING (counts_id) ORDER BY space, part"""
    for name, definition, counts_id, scale in connection.execute(query).fetchall():
        spaces.setdefault(name, StoredSpace(Definition.from_json(definition), [])).parts.append(Part(counts_id, scale))
    return Catalogue(fingerprint, revision, spaces)


def read_countings(connection: Connection, outdated: bool = False) -> dict[int, Counting]:
    rows = connection.execute("SELECT counts_id, definition, version FROM dv_countings ORDER BY counts_id").fetchall()
    return {
        counts_id: Counting.from_dict(json.loads(definition))
        for counts_id, definition, version in rows
        if not outdated or version != COUNTING_VERSION
    }


def default_preset(connection: Connection) -> str | None:
    return one(connection, "SELECT preset FROM spaces WHERE space = 'default'")
