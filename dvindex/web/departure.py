"""Stopping the work for a page when nobody waits for it any more."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from starlette.types import Receive


class Departure:
    def __init__(self) -> None:
        self._lock = threading.Lock()  # so that nothing is stopped while it is being closed
        self._stops: list[Callable[[], object]] = []

    @contextmanager
    def calling(self, stop: Callable[[], object]) -> Iterator[None]:
        """Call `stop` if the browser leaves during this block."""
        self._stops.append(stop)
        try:
            yield
        finally:
            with self._lock:
                self._stops.remove(stop)

    async def watch(self, receive: Receive) -> None:
        """Runs until it is cancelled, since an interrupt that falls between two queries stops neither."""
        while (await receive())["type"] != "http.disconnect":
            pass
        while True:
            with self._lock:
                for stop in self._stops:
                    stop()
            await asyncio.sleep(0.05)
