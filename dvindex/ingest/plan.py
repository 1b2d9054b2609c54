"""What an ingest has to do. This much needs neither NumPy nor Arrow, so an unchanged corpus is checked in a moment."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from dvindex.ingest.metadata import Metadata
from dvindex.readers.discover import SourceFile, is_within
from dvindex.readers.options import ReadOptions
from dvindex.store.ledger import Ledger

Progress = Callable[[int, int, int], None]  # bytes done, bytes in all, words done


@dataclass
class Request:
    files: list[SourceFile]
    options: ReadOptions
    metadata: Metadata
    passed_over: list[str]
    pruned_folders: list[str]
    stream_name: str | None = None
    cluster: Any = None
    progress: Progress | None = None
    docs: Iterable[Any] | None = None  # spaCy Docs, in place of the one file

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

    def vanished(self, ledger: Ledger) -> list[str]:
        within = (path for path in ledger.paths if any(is_within(path, folder) for folder in self.pruned_folders))
        return sorted(filter(has_vanished, within))


def has_vanished(path: str) -> bool:
    """Only a file that is certainly gone: not one in a folder that we may not read, nor a stream's name."""
    try:
        os.stat(path)
    except FileNotFoundError, NotADirectoryError:
        return os.path.isabs(path)
    except OSError:
        pass
    return False
