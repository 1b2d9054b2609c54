"""Opening the index file: locks, transactions, interrupts, and DuckDB's errors in users' words."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from dvindex.core.errors import BusyError, DvindexError, notes
from dvindex.core.files import stamp
from dvindex.store import schema

Connection = duckdb.DuckDBPyConnection
T = TypeVar("T")

DEFAULT_WAIT = 10.0
_GRACE = 0.5  # seconds that an interrupted writer has to commit the files it has finished


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _memory_database() -> Connection:
    return duckdb.connect(config={"threads": 1, "temp_directory": ""})


def scratch() -> Connection:
    """A connection to no file, whose queries run on the calling thread."""
    return _memory_database().cursor().execute("SET enable_progress_bar = false")


def one(connection: Connection, query: str, *parameters: object) -> Any:
    """The first value of the first row, or None."""
    rows = connection.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def records(connection: Connection, query: str, *parameters: object) -> list[dict[str, Any]]:
    result = connection.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


@contextmanager
def registered(connection: Connection, **tables: object) -> Iterator[None]:
    for name, table in tables.items():
        connection.register(name, table)
    yield
    for name in tables:
        connection.unregister(name)


@dataclass
class Database:
    """The file is open only while a call lasts, so an idle program never locks another out."""

    path: Path
    wait: float = DEFAULT_WAIT
    threads: int = field(default_factory=cores)
    memory_limit: str | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)

    @property
    def log_path(self) -> Path:
        return self.path.with_name(self.path.name + ".wal")

    def stamp(self) -> str | None:
        """Equal stamps mean that nothing has been written. None means that we cannot tell."""
        try:
            return None if os.path.exists(f"{self.path}.wal") else stamp(os.stat(self.path))
        except OSError:
            return None

    def exists(self) -> bool:
        return self.path.exists() and (self.path.stat().st_size > 0 or not self.path.is_file())

    def create(self, prepare: Callable[[Connection], None]) -> None:
        """Build an empty index under another name, so that the real one never names half an index."""
        if not self.path.parent.is_dir():
            raise DvindexError(f"Cannot create {self.path}: there is no folder {self.path.parent}.")
        draft = self.path.with_name(f"{self.path.name}.{os.urandom(6).hex()}.new")
        try:
            with (
                self.explained(),
                duckdb.connect(draft, config={"storage_compatibility_version": schema.STORAGE}) as new,
            ):
                new.begin()
                schema.migrate(new, 0)
                prepare(new)
                new.commit()
                new.checkpoint()
            with _folder_lock(self.path.parent):
                if not self.exists():
                    self.log_path.unlink(missing_ok=True)  # left by an index that has been deleted
                    draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
            Path(f"{draft}.wal").unlink(missing_ok=True)

    def patiently(self, attempt: Callable[[], Connection]) -> Connection:
        """Open the file, waiting while another process holds it."""
        deadline, told = time.monotonic() + self.wait, False
        while True:
            if not self.exists():
                raise DvindexError(
                    f"There is no index at {self.path}. Create one with: dvindex ingest {self.path} CORPUS"
                )
            inode = self.path.stat().st_ino
            try:
                connection = attempt()
                if self.path.stat().st_ino == inode:
                    return connection
                connection.close()  # `compact` replaced the file meanwhile
                continue
            except duckdb.Error as error:
                holder = _holder(str(error))
                if holder is None:
                    raise DvindexError(f"Cannot open {self.path} as a dvindex index: {error}") from error
            if time.monotonic() >= deadline or self.cancelled.is_set():
                raise BusyError(
                    f"{self.path} is busy: it is locked by {holder}. Waited {self.wait:g} s. "
                    "Close that connection, or give a longer --wait."
                )
            if not told:
                notes.warning(f"{self.path} is in use by {holder}; waiting up to {self.wait:g} s.")
            told = True
            time.sleep(0.02 + 0.03 * os.urandom(1)[0] / 255)

    def _connect(self, read_only: bool) -> Connection:
        # Without the prefix DuckDB would open a .csv as a table, and fetch an extension for SQLite.
        return self.patiently(lambda: duckdb.connect(f"duckdb:{self.path}", read_only=read_only))

    def configure(self, connection: Connection) -> None:
        connection.execute("SET enable_progress_bar = false")
        if self.threads != cores():
            connection.execute("SET threads = ?", [self.threads])
        if self.memory_limit:
            connection.execute("SET memory_limit = ?", [self.memory_limit])

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.explained():
            with self._connect(read_only=True) as connection:
                if schema.version_of(connection, self.path) == schema.latest():
                    self.configure(connection)
                    yield connection
                    return
            self.write(lambda _: None)
            with self.reading() as connection:
                yield connection

    def write(self, change: Callable[[Connection], T]) -> T:
        """Run a change in a transaction. It may commit and begin again as it goes."""
        with self.explained():
            if self.log_path.exists():
                # Opening to write would fold the log into a file that may not be ours.
                with self._connect(read_only=True) as connection:
                    schema.version_of(connection, self.path)
            with self._connect(read_only=False) as connection:
                return self.interruptibly(connection, lambda: self._transact(connection, change))

    def _transact(self, connection: Connection, change: Callable[[Connection], T]) -> T:
        version = schema.version_of(connection, self.path)
        self.configure(connection)
        if not self.memory_limit:
            connection.execute("SET memory_limit = '1GB'")  # most of it is pages that we will not read again
        connection.begin()
        try:
            if version < schema.latest():
                schema.migrate(connection, version)
            result = change(connection)
            connection.commit()
        except BaseException:
            with suppress(duckdb.Error):
                connection.rollback()
            raise
        return result

    def interruptibly(self, connection: Connection, work: Callable[[], T]) -> T:
        """DuckDB notices Ctrl-C late, so the work runs on another thread while this one listens."""
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

        self.cancelled.clear()
        worker = threading.Thread(target=run, daemon=True)
        worker.start()
        try:
            outcome.exception()
        except KeyboardInterrupt:
            self.cancelled.set()
            deadline = time.monotonic() + _GRACE
            while not outcome.done():
                if time.monotonic() > deadline:
                    connection.interrupt()
                time.sleep(0.01)
            self.cancelled.clear()
            raise
        return outcome.result()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except duckdb.OutOfMemoryException as error:
            raise DvindexError(
                f"Out of memory; the index is intact. Raise --memory-limit. ({_first_line(error)})"
            ) from error
        except (duckdb.Error, OSError) as error:
            if re.search("No space left|File too large|quota exceeded", str(error)):
                raise DvindexError(
                    f"The disk is full, and there is no space left for {self.path}. The index is intact: "
                    f"free some space and run the same command again. ({_first_line(error)})"
                ) from error
            if isinstance(error, OSError):
                raise
            raise DvindexError(f"{self.path}: {error}") from error
        except RuntimeError as error:
            if "Query interrupted" in str(error):
                raise KeyboardInterrupt from None
            raise


@contextmanager
def _folder_lock(folder: Path) -> Iterator[None]:
    """Two first ingests may start at once, and only one may put its empty index in place."""
    if os.name != "posix":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems lock no folders
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _holder(message: str) -> str | None:
    if "different configuration" in message or "file handle conflict" in message:
        return "another connection of this process (one with read_only=True would not block queries)"
    found = re.search(r"(?:lock is held in|already open in)\s+(.*?\(PID \d+\))", message, re.DOTALL)
    return found[1] if found else "another process" if "Could not set lock" in message else None
