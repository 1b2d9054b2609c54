"""The spaces of an index, and the countings that they share."""

import json
from dataclasses import dataclass, replace
from typing import Any

from dvindex.core.errors import DvindexError, some
from dvindex.counting.definition import Counting, Definition
from dvindex.store import spaces as stored
from dvindex.store.connections import Connection, one

# Raise this whenever a batch would be counted differently: subtracting is exact only under the code that added.
COUNTING_VERSION = 2


@dataclass(frozen=True)
class StoredSpace:
    definition: Definition
    parts: list[stored.Part]

    def reweighted(self, options: dict[str, Any]) -> StoredSpace:
        weighting = self.definition.weighting.overridden(options)
        return replace(self, definition=replace(self.definition, weighting=weighting))


@dataclass(frozen=True)
class Catalogue:
    fingerprint: str
    revision: str
    spaces: dict[str, StoredSpace]

    def space(self, name: str) -> StoredSpace:
        if name not in self.spaces:
            raise DvindexError(
                f"There is no space named {name!r}. The spaces are: {some(self.spaces)}. `dvindex space add` adds one."
            )
        return self.spaces[name]


def read_catalogue(connection: Connection) -> Catalogue:
    spaces = {
        name: StoredSpace(Definition.from_json(text), parts) for name, text, parts in stored.read_spaces(connection)
    }
    return Catalogue(*stored.read_state(connection), spaces)


def read_countings(connection: Connection, outdated: bool = False) -> dict[int, Counting]:
    return {
        counts_id: Counting.from_dict(json.loads(definition))
        for counts_id, definition, version in stored.read_countings(connection)
        if not outdated or version != COUNTING_VERSION
    }


def default_preset(connection: Connection) -> str | None:
    return one(connection, "SELECT preset FROM spaces WHERE space = 'default'")
