"""The files that stand beside an index while it is written. None is more readable than the index itself."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from dvindex.core.errors import DvindexError
from dvindex.store import schema

_WORK = ".dvindex-work"
_LOG_OPENING = b"d\0b"  # the record with which DuckDB begins every log


def log_of(index: Path) -> Path:
    return index.with_name(f"{index.name}.wal")


def match_access(path: Path, index: Path) -> None:
    """Give a file the index's owner, group and permissions. Where the group cannot be given, no group may read."""
    status = index.stat()
    mode = status.st_mode & 0o777
    if hasattr(os, "chown"):
        with suppress(OSError):  # only root may give a file away
            os.chown(path, status.st_uid, -1)
        try:
            os.chown(path, -1, status.st_gid)
        except OSError:
            mode &= 0o707
    with suppress(OSError):  # some file systems have no permissions
        path.chmod(mode)


def private_log(index: Path, wanted: bool = True) -> None:
    """DuckDB would make its log readable by all, but it writes into an empty one that it finds."""
    log = log_of(index)
    if wanted and not log.exists():
        log.touch(0o600)
        match_access(log, index)
    elif not wanted and log.exists() and not log.stat().st_size:
        log.unlink()


@contextmanager
def spill_folder(index: Path) -> Iterator[str]:
    """A private folder for DuckDB's overflow and for drafts. Only the one writer has one, so others are leftovers."""
    prefix = f".{index.name}."
    for old in index.parent.iterdir():
        if re.fullmatch(rf"{re.escape(prefix)}\w+{re.escape(_WORK)}", old.name):
            shutil.rmtree(old, ignore_errors=True)
    with tempfile.TemporaryDirectory(_WORK, prefix, index.parent, ignore_cleanup_errors=True) as folder:
        yield folder


def create_index(index: Path) -> None:
    """Build an empty index under another name, so that the real one never names half an index."""
    log = log_of(index)
    if log.exists():
        with log.open("rb") as file:
            if not _LOG_OPENING.startswith(file.read(len(_LOG_OPENING))):
                raise DvindexError(f"{log} is in the way: the index needs that name for its log. Choose another name.")
        log.unlink()  # left by an index that has been deleted
    with spill_folder(index) as folder:
        draft = Path(folder, "new")
        with duckdb.connect(draft, config={"storage_compatibility_version": schema.STORAGE}) as connection:
            connection.begin()
            schema.migrate(connection, 0)
            connection.commit()
            connection.checkpoint()
        if index.exists():  # an empty file, which the user may have made to set its permissions
            match_access(draft, index)
        draft.replace(index)
