"""Ctrl-C for a query. DuckDB looks for it only between tasks, and one task of a large join can take hours."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dvindex.store.connections import Connection


@contextmanager
def stopped_by_ctrl_c(connection: Connection) -> Iterator[None]:
    """Python's handlers wait for the query too, but the byte that a signal writes to the wakeup socket does not."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    heard, wakeup = socket.socketpair()

    def listen() -> None:
        while signals := heard.recv(64):
            if signal.SIGINT in signals:
                connection.interrupt()

    wakeup.setblocking(False)
    if (earlier := signal.set_wakeup_fd(wakeup.fileno())) != -1:
        signal.set_wakeup_fd(earlier)  # an event loop needs it
    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    try:
        yield
    finally:
        signal.set_wakeup_fd(earlier)
        wakeup.close()
        listener.join()
        heard.close()
