"""Matrices beside the index. They are keyed by what they were made from, and can always be deleted."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy import xxhash

from dvindex.core.errors import notes
from dvindex.core.version import VERSION
lazy from dvindex.core.arrays import Array
lazy from dvindex.core.parallel import in_parallel

KEPT_ENTRIES = 12  # the least recently used go first
_WRITERS = 4
# The folder may be a user's own, so nothing in it is touched unless it is named like this.
_ENTRY = re.compile(r"([0-9a-f]{16})?-[0-9a-f]{24}")


def folder_of(index: Path) -> Path:
    return index.with_name(index.name + ".cache")


def _entries(index: Path) -> list[Path]:
    return [entry for entry in folder_of(index).glob("*") if _ENTRY.fullmatch(entry.name)]


def _arrays(value: Any, name: str = "") -> Iterator[tuple[str, Array]]:
    if not is_dataclass(value):
        yield name, np.asarray(value)
        return
    for field in fields(value):
        yield from _arrays(getattr(value, field.name), f"{name}{field.name}.")


def _load(kind: Any, entry: Path, name: str = "") -> Any:
    if is_dataclass(kind) and isinstance(kind, type):
        return kind(*(_load(field.type, entry, f"{name}{field.name}.") for field in fields(kind)))
    array = np.asarray(np.load(entry / f"{name}npy", mmap_mode="r"))
    return array if array.ndim else array.item()


def _digest(array: Array) -> str:
    content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return f"{array.dtype.str} {array.shape} {xxhash.xxh3_64_hexdigest(content.data)}"


def _store(entry: Path, value: object) -> None:
    def save(named: tuple[str, Array]) -> tuple[str, str]:
        np.save(draft / f"{named[0]}npy", named[1])
        return f"{named[0]}npy", _digest(named[1])

    draft = entry.with_name(f"-{os.urandom(12).hex()}")
    entry.parent.mkdir(exist_ok=True)
    draft.mkdir(0o700)
    try:
        (draft / "digests").write_text(json.dumps(dict(in_parallel(save, _arrays(value), _WRITERS))))
        shutil.rmtree(entry, ignore_errors=True)
        draft.rename(entry)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def cached[T](index: Path, revision: str, recipe: object, kind: type[T], build: Callable[[], T]) -> T:
    """A dataclass of arrays, numbers and such dataclasses. It is memory-mapped if this recipe was built before."""
    key = hashlib.blake2b(json.dumps([VERSION, kind.__name__, recipe]).encode(), digest_size=12).hexdigest()
    entry = folder_of(index) / f"{revision}-{key}"
    with suppress(OSError, ValueError, EOFError):
        value = _load(kind, entry)
        with suppress(OSError):
            os.utime(entry)
        return value
    value = build()
    with suppress(OSError):  # a folder that we cannot write to, or a full disk, only costs time
        _store(entry, value)
        for old in sorted(_entries(index), key=os.path.getmtime)[:-KEPT_ENTRIES]:
            shutil.rmtree(old, ignore_errors=True)
    return value


def drop_damaged(index: Path) -> None:
    for entry in _entries(index):
        with suppress(OSError, ValueError, EOFError, AttributeError):
            digests = json.loads((entry / "digests").read_text())
            if digests == {path.name: _digest(np.load(path, mmap_mode="r")) for path in entry.glob("*.npy")}:
                continue
        shutil.rmtree(entry, ignore_errors=True)
        if not entry.exists():
            notes.warning(f"The cache entry {entry} was damaged. It is gone, and will be built again when needed.")


def clear_cache(index: Path) -> None:
    """Stale entries are never read, but they take space and may hold words that were removed."""
    for entry in _entries(index):
        shutil.rmtree(entry, ignore_errors=True)
    with suppress(OSError):
        folder_of(index).rmdir()
