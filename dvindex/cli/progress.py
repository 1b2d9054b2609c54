"""The progress bar of an ingest."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

_LOG_SECONDS = 15


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int, int], None]]:
    """A bar on a terminal; in a log, a line now and then."""
    start = logged = time.monotonic()

    def status(done: int, total: int, words: int) -> str:
        elapsed = max(time.monotonic() - start, 1e-6)
        left = f", {elapsed * max(total - done, 0) / done:,.0f} s left" if done and total else ""
        return f"{words:,} words, {words / elapsed:,.0f} a second{left}"

    def log(done: int, total: int, words: int) -> None:
        nonlocal logged
        if time.monotonic() - logged > _LOG_SECONDS:
            logged = time.monotonic()
            print(status(done, total, words), file=sys.stderr)

    if not sys.stderr.isatty():
        yield log
        return
    with Progress(
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.description}"),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("reading", total=None)
        yield lambda done, total, words: bar.update(
            task, completed=done, total=total or None, description=status(done, total, words)
        )
