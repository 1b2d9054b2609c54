"""Threads for work that NumPy, Arrow and DuckDB do outside the interpreter's lock."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

_POLL_SECONDS = 0.05


def result_of[T](future: Future[T]) -> T:
    """Waits in short spells, since on Windows Ctrl-C may not end a wait for a lock."""
    while not wait([future], _POLL_SECONDS).done:
        pass
    return future.result()


def in_parallel[T, R](function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`map` in order, drawing items only a little ahead, so that memory stays bounded."""
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[R]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > 2 * threads:
                yield result_of(running.popleft())
        while running:
            yield result_of(running.popleft())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class Background[T]:
    """Draws items on a thread of its own, a bounded number ahead. Iterating gives None while none is ready."""

    def __init__(self, items: Iterable[T], ahead: int, stopped: threading.Event) -> None:
        self._queue: queue.Queue[list[T] | BaseException] = queue.Queue(ahead)
        self._stopped = stopped
        # A daemon, because it may be waiting on a pipe when the user interrupts.
        threading.Thread(target=self._draw, args=(items,), daemon=True).start()

    def _put(self, message: list[T] | BaseException) -> bool:
        while not self._stopped.is_set():
            with suppress(queue.Full):
                self._queue.put(message, timeout=_POLL_SECONDS)
                return True
        return False

    def _draw(self, items: Iterable[T]) -> None:
        try:
            if all(self._put([item]) for item in items):
                self._put([])
        except BaseException as error:
            self._put(error)

    def __iter__(self) -> Iterator[T | None]:
        while not self._stopped.is_set():
            try:
                message = self._queue.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                yield None
                continue
            if isinstance(message, BaseException):
                raise message
            if not message:
                return
            yield message[0]
