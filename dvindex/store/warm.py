"""Keeping what DuckDB has read from one request to the next, without keeping writers out meanwhile.

A POSIX lock belongs to the process, so we can give up DuckDB's lock and take it back while its instance stays open.
That suits only a process in which nothing else opens the index.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
lazy import fcntl

from dvindex.store.connections import Connection
from dvindex.store.side_files import log_of

_HEADERS = 3 * 4096  # bytes. Every checkpoint changes them.
_IDLE_SECONDS = 600.0  # after which the memory is given back


class WarmFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._readers = 0
        self._kept = ExitStack()  # a connection that keeps the instance alive, and our own descriptor
        self._descriptor: int | None = None
        self._state: object = None
        self._timer: threading.Timer | None = None

    def _current_state(self, descriptor: int) -> object:
        is_same_file = os.path.samestat(os.fstat(descriptor), os.stat(self.path))
        return is_same_file and not log_of(self.path).exists() and os.pread(descriptor, _HEADERS, 0)

    def _resume(self, descriptor: int) -> bool:
        """Whether the lock is ours again, on a file that nobody has written to meanwhile."""
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return bool(self._state) and self._current_state(descriptor) == self._state
        except OSError:
            return False

    def _forget(self) -> None:
        self._kept.close()
        self._descriptor = None

    def _forget_if_idle(self) -> None:
        with self._lock:
            if not self._readers:
                self._forget()

    @contextmanager
    def reading(self, connect: Callable[[], Connection]) -> Iterator[Connection]:
        """`connect` must join the process's instance of the file if there is one, as `duckdb.connect` does."""
        with self._lock:
            if not self._readers and self._descriptor is not None and not self._resume(self._descriptor):
                self._forget()
            if self._descriptor is None:
                self._kept.enter_context(connect())
                self._descriptor = os.open(self.path, os.O_RDONLY)
                self._kept.callback(os.close, self._descriptor)
                self._state = self._current_state(self._descriptor)
            descriptor = self._descriptor
            self._readers += 1
        try:
            with connect() as connection:
                yield connection
        finally:
            with self._lock:
                self._readers -= 1
                if not self._readers:
                    fcntl.lockf(descriptor, fcntl.LOCK_UN)
                    self._restart_timer()

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(_IDLE_SECONDS, self._forget_if_idle)
        self._timer.daemon = True
        self._timer.start()
