"""Noticing that a file has changed, and writing files whole or not at all."""

import glob
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from dvindex.core.errors import DvindexError

StrPath = str | os.PathLike[str]
Needed = Mapping[StrPath, str]  # files that must not be replaced, each with what it is, such as "the index"


def stamp(status: os.stat_result, size: int | None = None) -> str | None:
    """A text that changes when the file does, or None while a change could hide within one clock tick.

    A member of an archive has the status of the archive, and a `size` of its own.
    """
    tick = 0.01 if status.st_ctime_ns % 10**9 else 2.0
    if abs(time.time() - status.st_ctime) < tick:
        return None
    return f"{status.st_ino}:{status.st_size if size is None else size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def expand_wildcards(paths: Iterable[StrPath]) -> list[str]:
    """Windows' shells leave * and ? to the program. A name that exists, or matches nothing, stays as it is."""
    expanded = []
    for path in (os.fspath(given) for given in paths):
        pattern = os.path.expanduser(path).replace("[", "[[]")
        is_pattern = ("*" in path or "?" in path) and not os.path.lexists(path)
        expanded += sorted(glob.glob(pattern, recursive=True) if is_pattern else []) or [path]
    return expanded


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
    drafts = list(map(_hidden_name, paths))
    try:
        yield drafts
        _publish(drafts, paths)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def _hidden_name(path: Path) -> Path:
    return path.with_name(f".{os.urandom(6).hex()}.{path.name}")


def _publish(drafts: Sequence[Path], paths: Sequence[Path]) -> None:
    """The first file is the one that users look for, so it appears last. If it cannot, the others are put back."""
    earlier = {path: _hidden_name(path) for path in paths[1:] if os.path.lexists(path)}
    with ExitStack() as undo:
        for draft, path in reversed(list(zip(drafts, paths, strict=True))):
            try:
                if path in earlier:
                    os.replace(path, earlier[path])
                    undo.callback(os.replace, earlier[path], path)
                os.replace(draft, path)
            except PermissionError as error:
                advice = "If a program such as Excel has it open, close it there."
                raise DvindexError(f"Cannot write {path}: {error.strerror}. {advice}") from error
            undo.callback(path.unlink)
        undo.pop_all()
    for kept in earlier.values():
        kept.unlink()
