"""What a query is handed: one state of the index, and what earlier queries worked out from that state."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from dvindex.counting.catalogue import Catalogue
from dvindex.store.connections import Connection

_KEPT = 16


@dataclass
class Memory:
    catalogue: Catalogue
    values: dict[Hashable, Any] = field(default_factory=dict)
    _makers: dict[Hashable, threading.Lock] = field(default_factory=dict)

    def get[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """Threads that want the same thing make it once."""
        with self._makers.setdefault(key, threading.Lock()):
            if (value := self.values.get(key)) is None:
                value = self.values[key] = make()
                for old in list(self.values)[:-_KEPT]:
                    self.values.pop(old, None)
                    self._makers.pop(old, None)
            return value


@dataclass(frozen=True)
class Session:
    connection: Connection
    memory: Memory

    @property
    def catalogue(self) -> Catalogue:
        return self.memory.catalogue
