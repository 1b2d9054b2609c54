"""Opening the index for a query, and keeping what queries work out for as long as the index stays as it is."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any

from dvindex.counting.catalogue import StoredSpace, read_catalogue
from dvindex.query.session import Memory, Session
from dvindex.store.cache import cached
from dvindex.store.database import Database
lazy from dvindex.vectors.build import counted_words, prepared_rows, refuse_empty
lazy from dvindex.vectors.rows import PreparedRows
lazy from dvindex.vectors.search import Vectors
lazy from dvindex.vectors.words import WordList


class Sessions:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._latest: tuple[str | None, Memory] | None = None  # with the file's stamp at that time

    def forget(self) -> None:
        self._latest = None

    @contextmanager
    def open(self) -> Iterator[Session]:
        with self.database.reading() as connection:
            catalogue, latest = read_catalogue(connection), self._latest
            memory = latest[1] if latest and latest[1].catalogue == catalogue else Memory(catalogue)
            self._latest = self.database.stamp(), memory
            yield Session(connection, memory)

    def _recall[T](self, key: Hashable, make: Callable[[Session], T]) -> T:
        """Opening the file takes far longer than finding neighbours, so it stays shut while it is unchanged."""
        stamp, memory = self._latest or (None, None)
        if stamp and memory and stamp == self.database.stamp() and (found := memory.values.get(key)) is not None:
            return found
        with self.open() as session:
            return session.memory.get(key, partial(make, session))

    def vectors(self, name: str, options: dict[str, Any]) -> Vectors:
        def make(session: Session) -> Vectors:
            space = session.catalogue.space(name).reweighted(options)
            recipe = [[part.key for part in space.definition.parts], asdict(space.definition.weighting)]
            build = partial(prepared_rows, session.connection, session.connection, space, self.database.threads)
            rows = cached(self.database.path, session.catalogue.revision, recipe, PreparedRows, build)
            refuse_empty(session.connection, name, space, rows.matrix)
            return Vectors(space.definition, session.catalogue.fingerprint, rows, partial(self._counted_words, name))

        return self._recall(("vectors", name, repr(options)), make)

    def _counted_words(self, name: str) -> WordList:
        def make(session: Session) -> WordList:
            space: StoredSpace = session.catalogue.space(name)
            build = partial(counted_words, session.connection, space)
            return cached(
                self.database.path, session.catalogue.revision, space.definition.counting.key, WordList, build
            )

        return self._recall(("words", name), make)
