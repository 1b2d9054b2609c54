"""Noticing that a file has changed, and writing files whole or not at all."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from dvindex.core.errors import DvindexError

StrPath = str | os.PathLike[str]
Needed = Mapping[StrPath, str]  # files that must not be replaced, each with what it is, such as "the index"


def stamp(status: os.stat_result) -> str | None:
    """A text that changes when the file does, or None while a change could hide within one clock tick."""
    tick = 0.01 if status.st_ctime_ns % 10**9 else 2.0
    if abs(time.time() - status.st_ctime) < tick:
        return None
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _identity(path: StrPath) -> tuple[int, int] | str:
    """Equal for two names of one file, whether by a link, a hard link or letter case."""
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def check_outputs(*paths: Path, needed: Needed) -> None:
    if not paths[0].parent.is_dir():
        raise DvindexError(f"Cannot write {paths[0]}: there is no folder {paths[0].parent}.")
    if folder := next((path for path in paths if path.is_dir()), None):
        raise DvindexError(f"Cannot write {folder}: it is a folder. Give a file name.")
    outputs = {_identity(path): path for path in paths}
    for path, role in needed.items():
        if output := outputs.get(_identity(path)):
            raise DvindexError(f"Cannot write {output}: it is {role}. Choose another name.")


@contextmanager
def replacing(*paths: Path, needed: Needed) -> Iterator[list[Path]]:
    """Yield draft names. The drafts take the real names only once all are written."""
    check_outputs(*paths, needed=needed)
    drafts = [path.with_name(f".{os.urandom(6).hex()}.{path.name}") for path in paths]
    try:
        yield drafts
        # The first file is the one that users look for, so it appears last.
        for draft, path in reversed(list(zip(drafts, paths, strict=True))):
            os.replace(draft, path)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
