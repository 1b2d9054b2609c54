"""The index, as the Python API shows it. Methods import what they need, so that each command starts fast."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
lazy import pyarrow as pa

from dvindex.api.desk import Desk, Row
from dvindex.core.errors import DvindexError
from dvindex.core.files import StrPath
from dvindex.counting.catalogue import read_catalogue
from dvindex.store.database import DEFAULT_WAIT, Connection, Database, cores, records
from dvindex.store.subcorpus import metadata_keys
lazy from dvindex.api.space import Space
lazy from dvindex.counting.definition import Definition
lazy from dvindex.counting.describe import compiled_sql, describe
lazy from dvindex.counting.manage import add_space, drop_space, temporary_spaces
lazy from dvindex.counting.presets import define, presets
lazy from dvindex.ingest.merge import merge_indexes
lazy from dvindex.ingest.plan import Progress
lazy from dvindex.ingest.remove import remove_paths
lazy from dvindex.ingest.report import FileReport
lazy from dvindex.ingest.start import ingest, make_request
lazy from dvindex.ingest.update import Update
lazy from dvindex.ingest.upkeep import check_index, compact_index


class Index(Desk):
    """One DuckDB file. It is open only during a call, and each call sees the latest update.

    `wait` is how many seconds to wait for another process's lock, and `memory_limit` DuckDB's, such as "2GB".
    """

    def __init__(
        self,
        path: StrPath,
        write: bool = False,
        *,
        wait: float | None = None,
        threads: int | None = None,
        memory_limit: str | None = None,
    ) -> None:
        if memory_limit and not re.fullmatch(r"\d+(\.\d+)?\s*[KMGT]i?B", memory_limit, re.IGNORECASE):
            raise DvindexError(f"Write the memory limit like 500MB or 2GB, not {memory_limit!r}.")
        if threads is not None and not 1 <= threads <= 1024:
            raise DvindexError(f"The number of threads is from 1 to 1,024, not {threads}.")
        self.path, self.writable = Path(os.path.realpath(os.path.expanduser(path))), write
        self.database = Database(self.path, DEFAULT_WAIT if wait is None else wait, threads or cores(), memory_limit)

    def __enter__(self) -> Index:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<dvindex.Index {self.path}>"

    def close(self) -> None:
        """Free the matrices held in memory. There is no connection to close."""
        vars(self).pop("_derived", None)

    def _writable(self) -> Database:
        if not self.writable:
            raise DvindexError("This index was opened to read. Open it with write=True to change it.")
        return self.database

    def ingest(
        self,
        *paths: StrPath | Iterable[Any],
        preset: str | None = None,
        meta: Mapping[str, object] | None = None,
        meta_file: StrPath | None = None,
        prune: bool = False,
        name: str | None = None,
        cluster: Any = None,
        progress: Progress | None = None,
        **read_options: Any,
    ) -> list[FileReport]:
        """Add or update files, folders, `-` or an iterable of spaCy Docs, and return a row for each file.

        The read options are format, columns, sentence_tag, scheme, encoding, parser and skip_invalid.
        If a file is refused the others still go in, and an IngestError is raised at the end.
        """
        request = make_request(self._writable(), paths, read_options, meta, meta_file, prune)
        request.stream_name, request.cluster, request.progress = name, cluster, progress
        return ingest(self.database, request, preset)

    def remove(self, *paths: StrPath | Iterable[StrPath]) -> list[FileReport]:
        """Take files or folders out, whether or not they are still on disk."""
        return self._writable().write(lambda connection: remove_paths(Update(self.database, connection), paths))

    def merge(self, *others: StrPath) -> list[FileReport]:
        """Add the sources and spaces of other indexes, without reading their files again."""
        return merge_indexes(self._writable(), [Index(other, wait=self.database.wait).database for other in others])

    def check(self) -> list[Row]:
        """Recount every space from the stored sentences. Each row is a check and the number of `differences` found."""
        with self.database.reading() as connection:
            return check_index(connection)

    def compact(self) -> Row:
        """Give free space back, and erase the last traces of removed files."""
        return compact_index(self._writable())

    def add_space(self, name: str, preset: str | None = None, *, replace: bool = False, **options: Any) -> Space:
        """Count a new space from the stored sentences. The options are those of `space add`, with _ for -."""
        chooses = any(options.get(each) is not None for each in ("context", "templates"))
        definition = define(preset or (name if name in presets() and not chooses else None), **options)
        if not self._writable().exists():
            self.database.create(lambda _: None)

        def add(connection: Connection) -> None:
            if replace and name in read_catalogue(connection).spaces:
                drop_space(connection, name)
            add_space(connection, name, definition)

        self.database.write(add)
        return self.space(name)

    def drop_space(self, name: str) -> None:
        self._writable().write(lambda connection: drop_space(connection, name))

    def temporary_spaces(
        self, choices: Sequence[Mapping[str, Any] | Definition], *, sample: float = 1.0, seed: int = 0
    ) -> Iterator[Space]:
        """A space in memory for each definition or set of `add_space` options, in order.

        Equal countings are made once, and nothing is stored. `sample` is the share of the sentences to count.
        """
        definitions = [define(**each) if isinstance(each, Mapping) else each for each in choices]
        with self.database.reading() as connection:
            catalogue = read_catalogue(connection)
            for space in temporary_spaces(connection, definitions, sample, seed):
                vectors = self._derived.wrapped(space, catalogue, self._derived.searchable_arrays(connection, space))
                yield Space(self._derived, "temporary", {}, vectors)

    def spaces(self) -> list[Row]:
        with self.database.reading() as connection:
            return records(connection, "SELECT * EXCLUDE (definition) FROM spaces ORDER BY space")

    def describe_space(self, name: str = "default", **weighting: Any) -> Row:
        """A space's full definition, and under `methods` a paragraph that states its settings."""
        with self.database.reading() as connection:
            return describe(connection, name, self.space(name, **weighting).definition)

    def space_sql(self, name: str = "default") -> str:
        """The recursive query that the space's templates compile to."""
        with self.database.reading() as connection:
            return "\n\n".join(
                compiled_sql(connection, part) for part in read_catalogue(connection).space(name).definition.parts
            )

    def info(self) -> Row:
        """Totals, and lists of the `sources`, `metadata` keys and `spaces`."""
        totals = """
            SELECT coalesce(sum(sentences), 0) AS sentences, coalesce(sum(tokens), 0) AS tokens,
                (SELECT count(*) FROM dv_documents) AS documents, (SELECT count(*) FROM dv_rejects) AS rejects,
                coalesce(list(DISTINCT scheme ORDER BY scheme), []) AS schemes,
                (SELECT fingerprint FROM dv_index) AS fingerprint
            FROM dv_sources"""
        with self.database.reading() as connection:
            return {
                "path": str(self.path),
                "bytes": self.path.stat().st_size,
                **records(connection, totals)[0],
                "sources": records(
                    connection,
                    "SELECT path, format, scheme, sentences, tokens, paths FROM sources ORDER BY path",
                ),
                "metadata": metadata_keys(connection),
                "spaces": self.spaces(),
            }

    def sql(self, query: str, parameters: Sequence[object] | Mapping[str, object] | None = None) -> pa.Table:
        """A read-only query."""
        with self.database.reading() as connection:
            try:
                # A read-only connection would still let COPY and ATTACH write other files.
                if any(each.type.name not in ("SELECT", "EXPLAIN") for each in connection.extract_statements(query)):
                    raise DvindexError("Only read-only queries are run. For a file, use --csv or a DuckDB client.")
                result = connection.sql(query, params=parameters)
                return pa.table({}) if result is None else result.to_arrow_table()
            except duckdb.Error as error:
                raise DvindexError(str(error)) from error
