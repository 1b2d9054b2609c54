"""Worker processes, since spaCy holds the interpreter's lock. They import this first, so it stays light."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from dvindex.core.errors import DvindexError, import_extra, parameter

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS")}


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere an orphan keeps its parent's id
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def process_pool(count: int) -> Iterator[Executor]:
    """loky's, which unlike the standard one neither forks nor imports the user's script again."""
    pool = import_extra("loky", "spacy").ProcessPoolExecutor(
        count, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    try:
        yield pool
    except BrokenExecutor as error:
        raise DvindexError(
            "A parsing process died, perhaps for lack of memory. The index is intact: "
            f"run the same command again, with fewer {parameter('threads')}."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
