"""Semantic spaces from dependency-parsed corpora, in one DuckDB file."""

from typing import TYPE_CHECKING, Any

from dvindex.errors import BusyError, DvindexError, InputError, UnknownWordError
from dvindex.files import StrPath
from dvindex.text import Word
from dvindex.version import VERSION as __version__

if TYPE_CHECKING:
    from dvindex.index import Index
    from dvindex.space import Space

__all__ = [
    "BusyError",
    "DvindexError",
    "Index",
    "InputError",
    "Space",
    "UnknownWordError",
    "Word",
    "__version__",
    "open",
]


def open(path: StrPath, write: bool = False, **settings: Any) -> "Index":
    """Open an index. With `write`, the first ingest or merge creates it. For the settings, see `Index`."""
    from dvindex.index import Index

    index = Index(path, write, **settings)
    if not write or index.database.exists():
        index.spaces()  # so that a wrong path fails here
    return index


def __getattr__(name: str) -> Any:
    """`import dvindex` loads neither DuckDB nor NumPy, which keeps `dvindex --help` quick."""
    if name in ("Index", "Space"):
        from importlib import import_module

        return getattr(import_module(f"dvindex.{name.lower()}"), name)
    raise AttributeError(name)
