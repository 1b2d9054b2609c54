"""Taking turns at the index. DuckDB lets in one writer or many readers and refuses the rest, so we add the queue."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy import filelock

from dvindex.core.errors import BusyError, notes, parameter

FOREIGN_WAIT = 10.0  # seconds, by default, for a program that may never let go
_QUIET_WAIT = 3.0  # a turn that comes this soon is not worth a note

# What a flag says about whoever holds it.
WRITING = "writing"  # it is the one writer
WANTS_TO_WRITE = "wants-to-write"  # new readers should stand back
READING = "reading"
WANTS_TO_READ = "wants-to-read"  # the writer should make way


class Flag:
    """A locked file, which the system unlocks if its process dies. Threads hold them as processes do."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock: filelock.BaseFileLock | None = None

    def hold(self) -> bool:
        """False if another holds it. Where no file can be made, DuckDB's own lock must do."""
        if self._lock is None:
            lock = filelock.FileLock(self.path, mode=0o666, thread_local=False, blocking=False)
            try:
                lock.acquire()
                self._lock = lock
            except filelock.Timeout, FileNotFoundError, FileExistsError:  # the last two: the folder was just removed
                return False
            except OSError:
                pass
        return True

    def drop(self) -> None:
        if self._lock is None:
            return
        # Unlinking first is safe, since filelock passes over an unlinked file. Windows unlinks only a closed one.
        with suppress(OSError):
            self.path.unlink()
        self._lock.release()
        self._lock = None
        with suppress(OSError):
            if os.name == "nt":
                self.path.unlink()
            self.path.parent.rmdir()


class Flags:
    """One index's flags. They are in a hidden folder beside it, which goes with the last of them."""

    def __init__(self, index: Path) -> None:
        self.folder = index.with_name(f".{index.name}.locks")

    @contextmanager
    def flag(self, kind: str) -> Iterator[Flag]:
        """A flag that is not yet held. Only WRITING has one name for all, and so one holder."""
        flag = Flag(self.folder / f"{kind}.{'' if kind == WRITING else os.urandom(8).hex()}.lock")
        try:
            yield flag
        finally:
            flag.drop()

    def any_held(self, kind: str) -> bool:
        for path in self.folder.glob(f"{kind}.*.lock"):
            flag = Flag(path)
            if not flag.hold():
                return True
            flag.drop()  # its process has died
        return False


class Patience:
    """With no `wait` given, dvindex's own commands are waited for as long as they take."""

    def __init__(self, index: Path, wait: float | None, cancelled: threading.Event | None = None) -> None:
        self.index, self.wait, self.cancelled, self.began = index, wait, cancelled, time.monotonic()
        self._counted, self._last, self._told = 0.0, self.began, False

    def sleep(self, holder: str, ends_by_itself: bool) -> None:
        if self.cancelled and self.cancelled.is_set():
            raise KeyboardInterrupt
        now, limit = time.monotonic(), FOREIGN_WAIT if self.wait is None else self.wait
        if self.wait is not None or not ends_by_itself:
            self._counted += now - self._last
            if self._counted >= limit:
                raise BusyError(
                    f"{self.index} is busy: it is locked by {holder}. Waited {limit:g} s. "
                    f"Close that connection, or give a longer {parameter('wait')}."
                )
        if not self._told and (self._counted > 0.5 and not ends_by_itself or now - self.began > _QUIET_WAIT):
            notes.warning(f"{self.index} is in use by {holder}; waiting for it.")
            self._told = True
        self._last = now
        time.sleep(0.01 + 0.02 * os.urandom(1)[0] / 255)
