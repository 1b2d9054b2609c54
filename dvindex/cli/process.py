"""Settings for the whole process. They suit a short-lived command, and a library must not impose them."""

import gc
import io
import os
import signal
import sys
lazy import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


class _WithoutPandas:
    """Where pandas is installed, Arrow imports it only to see whether a value is a data frame.

    On 3M words, keeping it out takes an export from 1.37 to 1.22 processor seconds, and an ingest from 3.6 to 3.4.
    """

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("dvindex commands do not use pandas", name=name)


def _reuse_freed_memory() -> None:
    """By default glibc hands each large array back to the system, and the next one pays for fresh pages.

    This takes an ingest of 3M words from 175,000 page faults to 128,000, and from 3.75 processor seconds to 3.4.
    """
    if sys.platform == "linux":
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_ARENA_MAX, 1)
            mallopt(_M_MMAP_THRESHOLD, 256 << 20)
            mallopt(_M_TRIM_THRESHOLD, 512 << 20)
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def prepare_process(arguments: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if not any(argument.startswith(("--parser", "--cluster", "--plot")) for argument in arguments):
        sys.meta_path.insert(0, _WithoutPandas())
    _reuse_freed_memory()
    gc.set_threshold(100_000)  # the data is in arrays, and imports leave no cycles worth collecting
