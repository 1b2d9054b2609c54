"""The ledger of sources: which contents the index holds, and which paths name them."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

lazy import pyarrow as pa

from dvindex.core.errors import InputError, StoredSentenceError
from dvindex.store.connections import Connection
lazy from dvindex.core.arrays import Array
lazy from dvindex.store.tables import dictionary


@dataclass
class Source:
    source_id: int
    digest: str
    options: str
    given: str
    format: str
    scheme: str
    first_sentence: int
    sentences: int
    tokens: int
    language: str = ""
    outdated: bool = False  # an earlier version read it, and stored less than an ingest would now
    # Paths that came after the original, each with its own metadata. That waits until the original has gone.
    copies: dict[str, str] = field(default_factory=dict)

    def given_through(self, path: str) -> str:
        """A copy that was given nothing has its original's metadata."""
        own = self.copies.get(path, "{}")
        return self.given if own == "{}" else own

    @property
    def sentence_ids(self) -> range:
        return range(self.first_sentence, self.first_sentence + self.sentences)

    def was_read_with(self, options: dict[str, str]) -> bool:
        """An option that is left out stays as it was, so a file that needed one does not fail the next plain ingest."""
        return not self.outdated and (not options or options.items() <= json.loads(self.options).items())


class Ledger:
    """A copy in memory. `save` writes what has changed."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        rows = connection.execute("FROM dv_sources").fetchall()
        self.sources = {row[0]: Source(*row[:-1], copies=json.loads(row[-1])) for row in rows}  # type: ignore[misc]
        self.by_digest = {source.digest: source for source in self.sources.values()}
        self.paths: dict[str, tuple[int, str | None]] = {}
        self.names: dict[int, set[str]] = {}
        for path, source_id, stamp in connection.execute("SELECT path, source_id, stamp FROM dv_paths").fetchall():
            self.paths[path] = source_id, stamp
            self.names.setdefault(source_id, set()).add(path)
        self._changed_paths: set[str] = set()
        self._changed_sources: set[int] = set()
        self._renamed = False  # whether more than stamps has changed among the paths
        self._orphans: set[int] = set()  # sources with copies that have lost a name

    def source_at(self, path: str) -> Source | None:
        return self.sources[self.paths[path][0]] if path in self.paths else None

    def put(self, source: Source) -> None:
        self.sources[source.source_id] = source
        self.names.setdefault(source.source_id, set())
        self._changed_sources.add(source.source_id)

    def forget(self, source: Source) -> None:
        del self.sources[source.source_id], self.names[source.source_id]
        if self.by_digest.get(source.digest) is source:
            del self.by_digest[source.digest]
        self._changed_sources.add(source.source_id)

    def original(self, source: Source) -> str | None:
        """The path whose metadata counts."""
        return min(self.names[source.source_id] - source.copies.keys(), default=None)

    def located(self, error: StoredSentenceError) -> InputError:
        source = next(source for source in self.sources.values() if error.sentence_id in source.sentence_ids)
        ordinal = error.sentence_id - source.first_sentence + 1
        return InputError(f"sentence {ordinal:,}: {error.message}", path=self.original(source))

    def name(self, path: str, source: Source, stamp: str | None) -> None:
        if self.source_at(path) is not source:
            self.unname(path)
            self._renamed = True
        self.paths[path] = source.source_id, stamp
        self.names[source.source_id].add(path)
        self.by_digest[source.digest] = source
        self._changed_paths.add(path)

    def set_copy(self, path: str, source: Source, given: str) -> None:
        if source.copies.get(path) != given:
            source.copies[path] = given
            self.put(source)

    def unname(self, path: str) -> None:
        if source := self.source_at(path):
            self.names[self.paths.pop(path)[0]].remove(path)
            self._changed_paths.add(path)
            self._renamed = True
            if source.copies:
                source.copies.pop(path, None)
                self.put(source)
                self._orphans.add(source.source_id)

    def rename(self, moves: Mapping[str, str]) -> None:
        """All at once, since one file may take the path that another leaves."""
        held = {old: (self.sources[self.paths[old][0]], self.paths[old][1]) for old in moves}
        copies = {old: source.copies[old] for old, (source, _) in held.items() if old in source.copies}
        for old in moves:
            self.unname(old)
        for old, (source, stamp) in held.items():
            self.name(moves[old], source, stamp)
            if old in copies:
                self.set_copy(moves[old], source, copies[old])

    def promote_copies(self) -> dict[int, str]:
        """Let the oldest copy succeed each original that has gone. Returns the metadata that changes by that."""
        changes = {}
        for source in map(self.sources.get, self._orphans):
            if source and source.copies and self.original(source) is None:
                heir = next(iter(source.copies))
                if (given := source.given_through(heir)) != source.given:
                    changes[source.source_id] = given
                del source.copies[heir]
                self.put(source)
        self._orphans = set()
        return changes

    def unnamed(self) -> list[Source]:
        return [self.sources[source_id] for source_id, names in self.names.items() if not names]

    def save(self) -> bool:
        """Returns whether the corpus has changed."""
        paths = [(path, *self.paths[path]) for path in self._changed_paths if path in self.paths]
        stored = (vars(self.sources[key]).values() for key in self._changed_sources if key in self.sources)
        sources = [(*columns, json.dumps(copies)) for *columns, copies in stored]
        self._replace("dv_paths", "path", list(self._changed_paths), paths)
        self._replace("dv_sources", "source_id", list(self._changed_sources), sources)
        changed = self._renamed or bool(self._changed_sources)
        if changed:
            contents = sorted(f"{source.digest} {source.options} {source.given}" for source in self.sources.values())
            fingerprint = hashlib.blake2b("\n".join(contents).encode(), digest_size=16).hexdigest()
            self.connection.execute(
                "UPDATE dv_index SET fingerprint = ?, revision = ?", [fingerprint, os.urandom(8).hex()]
            )
        self._changed_paths, self._changed_sources, self._renamed = set(), set(), False
        return changed

    def rejects(self) -> list[tuple[int, int, str]]:
        """Each sentence that was left out: its source's id, its line and the cause."""
        return self.connection.execute("SELECT source_id, line, cause FROM dv_rejects").fetchall()

    def add_rejects(self, rows: Sequence[tuple[int, int, str]]) -> None:
        self._replace("dv_rejects", "source_id", (), rows)

    def documents(self, ids: Array) -> pa.Table:
        """The names and the files' own metadata of these documents."""
        return dictionary(self.connection, "documents", ["name", "meta"], ids)

    def _replace(self, table: str, key: str, keys: Sequence[object], rows: Sequence[tuple[object, ...]]) -> None:
        if keys:
            self.connection.execute(f"DELETE FROM {table} WHERE {key} IN (SELECT unnest(?))", [keys])
        if rows:
            columns = [list(column) for column in zip(*rows, strict=True)]
            self.connection.execute(f"INSERT INTO {table} SELECT {', '.join(['unnest(?)'] * len(columns))}", columns)
