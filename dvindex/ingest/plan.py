"""What an ingest has to do. This much needs neither NumPy nor Arrow, so an unchanged corpus is checked in a moment."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

from dvindex.core.errors import DvindexError, notes, parameter, some
from dvindex.ingest.metadata import Metadata
from dvindex.readers.archives import archive_of
from dvindex.readers.discover import Places, SourceFile, has_vanished, identity
from dvindex.readers.options import ReadOptions
from dvindex.store.ledger import Ledger

Progress = Callable[[int, int, int], None]  # bytes done, bytes in all, words done


def is_frame(item: object) -> bool:
    """An Arrow table or a data frame, but not one column, which may hold paths."""
    return hasattr(item, "__arrow_c_stream__") and (hasattr(item, "columns") or hasattr(item, "schema"))


@dataclass
class Request:
    files: list[SourceFile]
    options: ReadOptions
    metadata: Metadata
    passed_over: list[str]
    folders: list[str]
    prune: bool
    stream_name: str | None = None
    cluster: Any = None
    progress: Progress | None = None
    docs: Iterable[Any] | None = None  # spaCy Docs or a table, in place of the one file
    _places: Places = field(default_factory=Places)

    def changed(self, ledger: Ledger) -> list[SourceFile]:
        options = self.options.recorded()
        return [
            file
            for file in self.files
            if (source := ledger.source_at(file.path)) is None
            or file.stamp is None
            or file.stamp != ledger.paths[file.path][1]
            or not source.was_read_with(options)
        ]

    def options_for(self, file: SourceFile, ledger: Ledger) -> ReadOptions:
        """A known file keeps the options that are not given anew. An edit may well have changed its encoding."""
        source = ledger.source_at(file.path)
        if source is None or source.options == "{}":
            return self.options
        kept = json.loads(source.options)
        kept.pop("parser", None)
        if file.stamp is None or file.stamp != ledger.paths[file.path][1]:
            kept.pop("encoding", None)
        if self.options.format or self.options.columns:
            kept |= {"format": None, "columns": None}
        return replace(self.options, **kept | self.options.recorded())

    def covers(self, path: str) -> bool:
        """Whether the path lies in a folder that the user has named."""
        return self._places.is_within(path, self.folders)

    @cached_property
    def _members(self) -> dict[str, set[str]]:
        """Each archive's files."""
        found: dict[str, set[str]] = {}
        for file in self.files:
            if file.archive:
                found.setdefault(file.archive, set()).add(file.path)
        return found

    def has_left_archive(self, path: str) -> bool:
        archive = archive_of(path) if self._members else None
        return archive in self._members and path not in self._members[archive]

    def has_vanished(self, path: str) -> bool:
        return self.has_left_archive(path) or has_vanished(path)

    def vanished(self, ledger: Ledger) -> list[str]:
        return sorted(filter(self.has_vanished, ledger.paths.keys() - {file.path for file in self.files}))

    def to_prune(self, ledger: Ledger) -> list[str]:
        """An archive is replaced as a whole, as any other file is."""
        vanished = self.vanished(ledger) if self.prune or self._members else []
        return [path for path in vanished if self.has_left_archive(path) or (self.prune and self.covers(path))]

    def check_mounted(self, vanished: list[str]) -> None:
        """A disk that is not mounted leaves an empty folder, and its files are not gone."""
        filled = {
            folder for parent in {os.path.dirname(file.path) for file in self.files} for folder in _upwards(parent)
        }
        identities = set(map(identity, filled))
        for parent in sorted(set(map(os.path.dirname, vanished))):
            nearest = next(filter(os.path.lexists, _upwards(parent)))
            if identity(nearest) not in identities:
                raise DvindexError(
                    f"{nearest} holds no corpus files, as if its disk were not mounted, so nothing was pruned. "
                    "If its files are really gone, `remove` that folder from the index."
                )

    def warn_of_vanished(self, ledger: Ledger, anywhere: bool) -> None:
        """Files that are deleted after their ingest count on, but a new file may be meant to replace one."""
        if not (anywhere or self.folders):
            return
        vanished = set(self.vanished(ledger))
        lost = [
            path
            for path in sorted(vanished)
            if (anywhere or self.covers(path)) and ledger.names[ledger.paths[path][0]] <= vanished
        ]
        if lost:
            notes.warning(
                f"A source that is no longer on disk still counts: {some(lost, 5)}. To drop it, `remove` it, "
                f"or ingest its folder with {parameter('prune', True)}."
            )


def _upwards(folder: str) -> list[str]:
    return [folder, *map(str, PurePath(folder).parents)]
