"""Derived arrays beside the index. They are keyed by what they were made from, and can always be deleted."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

lazy import numpy as np

from dvindex.core.version import VERSION
lazy from dvindex.core.arrays import Array

_KEPT = 12  # entries; the least recently used go first
_WRITERS = 4


def folder_of(index: Path) -> Path:
    return index.with_name(index.name + ".cache")


def cached(index: Path, state: str, recipe: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """The arrays for a recipe in this state of the index, memory-mapped if they were built before."""
    key = hashlib.blake2b(f"{VERSION} {recipe}".encode(), digest_size=12).hexdigest()
    entry = folder_of(index) / f"{state}-{key}"
    with suppress(OSError, ValueError, EOFError):
        names = (entry / "names").read_text().split()
        arrays = {name: np.asarray(np.load(entry / f"{name}.npy", mmap_mode="r")) for name in names}
        with suppress(OSError):
            os.utime(entry)
        if arrays:
            return arrays
    arrays = build()
    # A folder that we cannot write to, or a full disk, only costs time.
    with suppress(OSError):
        entry.parent.mkdir(exist_ok=True)
        shutil.rmtree(entry, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix="draft", dir=entry.parent, ignore_cleanup_errors=True) as draft:
            with ThreadPoolExecutor(_WRITERS) as pool:
                list(pool.map(np.save, (Path(draft, name) for name in arrays), arrays.values()))
            Path(draft, "names").write_text(" ".join(arrays))
            os.rename(draft, entry)
        for old in sorted(entry.parent.iterdir(), key=os.path.getmtime)[:-_KEPT]:
            shutil.rmtree(old, ignore_errors=True)
    return arrays


def clear_cache(index: Path) -> None:
    """Stale entries are never read, but they take space and may hold words that were removed."""
    shutil.rmtree(folder_of(index), ignore_errors=True)
