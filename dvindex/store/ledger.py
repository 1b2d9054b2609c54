"""The ledger of sources: which contents the index holds, and which paths name them."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields

from dvindex.store.database import Connection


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

    @property
    def sentence_ids(self) -> range:
        return range(self.first_sentence, self.first_sentence + self.sentences)

    def was_read_with(self, options: dict[str, str]) -> bool:
        """An option that is left out stays as it was, so a file that needed one does not fail the next plain ingest."""
        return not options or options.items() <= json.loads(self.options).items()


class Ledger:
    """A copy in memory. `save` writes what has changed."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        rows = connection.execute(
            f"SELECT {', '.join(each.name for each in fields(Source))} FROM dv_sources"
        ).fetchall()
        self.sources = {row[0]: Source(*row) for row in rows}
        self.by_digest = {source.digest: source for source in self.sources.values()}
        self.paths: dict[str, tuple[int, str | None]] = {}
        self.names: dict[int, set[str]] = {}
        for path, source_id, stamp in connection.execute("SELECT path, source_id, stamp FROM dv_paths").fetchall():
            self.paths[path] = source_id, stamp
            self.names.setdefault(source_id, set()).add(path)
        self._changed_paths: set[str] = set()
        self._changed_sources: set[int] = set()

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

    def name(self, path: str, source: Source, stamp: str | None) -> None:
        self.unname(path)
        self.paths[path] = source.source_id, stamp
        self.names[source.source_id].add(path)
        self.by_digest[source.digest] = source

    def unname(self, path: str) -> None:
        if path in self.paths:
            self.names[self.paths.pop(path)[0]].remove(path)
        self._changed_paths.add(path)

    def unnamed(self) -> list[Source]:
        return [self.sources[source_id] for source_id, names in self.names.items() if not names]

    def save(self) -> bool:
        """Returns whether the corpus has changed."""
        paths = [(path, *self.paths[path]) for path in self._changed_paths if path in self.paths]
        sources = [tuple(vars(self.sources[each]).values()) for each in self._changed_sources if each in self.sources]
        self._replace("dv_paths", "path", list(self._changed_paths), paths)
        self._replace("dv_sources", "source_id", list(self._changed_sources), sources)
        changed = bool(self._changed_paths or self._changed_sources)
        if changed:
            contents = sorted(f"{each.digest} {each.options} {each.given}" for each in self.sources.values())
            fingerprint = hashlib.blake2b("\n".join(contents).encode(), digest_size=16).hexdigest()
            self.connection.execute(
                "UPDATE dv_index SET fingerprint = ?, revision = ?", [fingerprint, os.urandom(8).hex()]
            )
        self._changed_paths, self._changed_sources = set(), set()
        return changed

    def _replace(self, table: str, key: str, keys: Sequence[object], rows: Sequence[tuple[object, ...]]) -> None:
        if keys:
            self.connection.execute(f"DELETE FROM {table} WHERE {key} IN (SELECT unnest(?))", [keys])
        if rows:
            columns = [list(column) for column in zip(*rows, strict=True)]
            self.connection.execute(f"INSERT INTO {table} SELECT {', '.join(['unnest(?)'] * len(columns))}", columns)
