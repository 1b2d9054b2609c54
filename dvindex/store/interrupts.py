"""Ctrl-C for DuckDB. It looks for the signal only between tasks, and one task of a large join can take hours."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache

import duckdb

from dvindex.store.connections import Connection

_GRACE = 0.5  # seconds that an interrupted writer has to commit the files it has finished


@dataclass(eq=False)
class _Work:
    connection: Connection
    cancelled: threading.Event | None
    ended: threading.Event = field(default_factory=threading.Event)

    def stop(self) -> None:
        if self.cancelled:
            self.cancelled.set()
            self.ended.wait(_GRACE)
        # An interrupt that falls between two statements stops neither.
        while not self.ended.is_set():
            with suppress(duckdb.Error):
                self.connection.interrupt()
            self.ended.wait(0.01)


_running: list[_Work] = []


@cache
def _wakeup_socket(_process_id: int) -> socket.socket:
    """Python's handlers wait for a query too, but the byte that a signal writes here does not."""
    heard, wakeup = socket.socketpair()
    wakeup.setblocking(False)

    def listen() -> None:
        while signals := heard.recv(64):
            for work in _running[::-1] if signal.SIGINT in signals else ():
                work.stop()

    threading.Thread(target=listen, daemon=True).start()
    return wakeup


@contextmanager
def stopped_by_ctrl_c(connection: Connection, cancelled: threading.Event | None = None) -> Iterator[None]:
    """A writer gives `cancelled`. Ctrl-C then sets that, and is raised only when the writer has wound up."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    work, ours = _Work(connection, cancelled), _wakeup_socket(os.getpid()).fileno()
    if (earlier := signal.set_wakeup_fd(ours, warn_on_full_buffer=False)) not in (-1, ours):
        signal.set_wakeup_fd(earlier)  # an event loop needs it
    _running.append(work)
    try:
        if cancelled:
            signal.signal(signal.SIGINT, lambda *_: cancelled.set())
        yield
    finally:
        work.ended.set()
        _running.remove(work)
        signal.set_wakeup_fd(earlier)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if cancelled and cancelled.is_set():
            raise KeyboardInterrupt
