"""Semantic spaces from dependency-parsed corpora, in one DuckDB file."""

from typing import Any

from dvindex.core.errors import BusyError, DvindexError, InputError, PatternError, UnknownWordError, UsageError
from dvindex.core.files import StrPath
from dvindex.core.text import Word
from dvindex.core.version import VERSION as __version__
lazy from dvindex.api.index import Index
lazy from dvindex.api.space import Space

__all__ = [
    "BusyError",
    "DvindexError",
    "Index",
    "InputError",
    "PatternError",
    "Space",
    "UnknownWordError",
    "UsageError",
    "Word",
    "__version__",
    "open",
]


def open(path: StrPath, write: bool = False, **settings: Any) -> Index:
    """Open an index. With `write`, the first ingest or merge creates it. For the settings, see `Index`."""
    index = Index(path, write, **settings)
    if not write or index.database.exists():
        index.spaces()  # so that a wrong path fails here
    return index
