"""Opening the index file, to read or to write, when its turn comes."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
lazy import ctypes
lazy from concurrent.futures import Future, ThreadPoolExecutor

import duckdb

from dvindex.core.errors import BusyError, DvindexError, notes
from dvindex.core.files import stamp
from dvindex.core.sql import quoted
from dvindex.store import schema
from dvindex.store.connections import Connection, explained
from dvindex.store.interrupts import stopped_by_ctrl_c
from dvindex.store.locks import FOREIGN_WAIT, READING, WANTS_TO_READ, WANTS_TO_WRITE, WRITING, Flags, Patience
from dvindex.store.side_files import create_index, log_of, private_log, spill_folder
from dvindex.store.transaction import Transaction
from dvindex.store.warm import WarmFile

_FIRST_BARRIER = 2.0  # seconds for which a writer first keeps new readers out
_OURS = "another dvindex command"


class _Open(threading.local):
    """The indexes that this thread has open. A call within a call must not queue behind its own caller."""

    def __init__(self) -> None:
        self.connections: dict[Path, Connection] = {}

    @contextmanager
    def noted(self, path: Path, connection: Connection) -> Iterator[None]:
        self.connections[path] = connection
        try:
            yield
        finally:
            del self.connections[path]


_open = _Open()


@dataclass
class Database:
    """The file is open only while a call lasts, so an idle program never locks another out."""

    path: Path
    upgrade: Callable[[Transaction], None]  # derives what a migration cannot: that takes the grammar
    wait: float | None = None
    threads: int = field(default_factory=lambda: os.process_cpu_count() or 1)
    memory_limit: str | None = None
    # Mapping the file halves the time of a new process's first scan. It gives each read a DuckDB instance of its own,
    # whose closing would drop the lock of any other in the process, so it is for a program that has no other.
    mapped: bool = False
    warm: WarmFile | None = None  # likewise, for a server

    def __post_init__(self) -> None:
        self.flags = Flags(self.path)

    def stamp(self) -> str | None:
        """Equal stamps mean that nothing has been written. None means that we cannot tell."""
        try:
            return None if os.path.exists(f"{self.path}.wal") else stamp(os.stat(self.path))
        except OSError:
            return None

    def exists(self) -> bool:
        return self.path.exists() and (self.path.stat().st_size > 0 or not self.path.is_file())

    def _patience(self) -> Patience:
        # Two merges that each read what the other wants to write must not wait for ever.
        holds_another = _open.connections.keys() - {self.path}
        return Patience(self.path, FOREIGN_WAIT if self.wait is None and holds_another else self.wait)

    def _require_index(self) -> None:
        if not self.exists():
            raise DvindexError(f"There is no index at {self.path}. Create one with: dvindex ingest {self.path} CORPUS")

    def _holder(self, error: duckdb.Error) -> str:
        """Who has the file open. Any other reason for not getting it is a refusal."""
        message = str(error)
        if "different configuration" in message or "file handle conflict" in message:
            return "another connection of this process"
        if found := re.search(r"(?:lock is held in|already open in)\s+(.*?\(PID \d+\))", message, re.DOTALL):
            return found[1]
        if "Could not set lock" in message or _sharing_violation() in message:
            return "another process"
        self._require_index()
        raise DvindexError(f"Cannot open {self.path} as a dvindex index: {error}") from error

    def _configure(self, connection: Connection, memory_limit: str | None) -> None:
        connection.execute(
            "SET enable_progress_bar = false; SET autoinstall_known_extensions = false;"
            f"SET threads = {self.threads};" + (f"SET memory_limit = {quoted(memory_limit)}" if memory_limit else "")
        )

    def _connect_to_read(self) -> Connection:
        # Unless it is told the type, DuckDB opens a .csv as a table, and fetches an extension for SQLite.
        if not self.mapped:
            return duckdb.connect(f"duckdb:{self.path}", read_only=True)
        connection = duckdb.connect(config={"temp_directory": f"{self.path}.tmp"})
        return connection.execute(
            f"ATTACH {quoted(self.path)} AS dv_file (TYPE duckdb, READ_ONLY, IO_MODE mmap); USE dv_file"
        )

    @contextmanager
    def _reader(self) -> Iterator[Connection]:
        patience = self._patience()
        with self.flags.flag(READING) as reading, ExitStack() as stack:
            with self.flags.flag(WANTS_TO_READ) as asking:
                while True:
                    self._require_index()
                    holder = _OURS
                    if not self.flags.any_held(WANTS_TO_WRITE) and reading.hold():
                        try:
                            connect = self._connect_to_read
                            connection = stack.enter_context(self.warm.reading(connect) if self.warm else connect())
                            break
                        except duckdb.Error as error:
                            holder = self._holder(error)
                            reading.drop()
                    asking.hold()
                    patience.sleep(holder, holder == _OURS or self.flags.any_held(WRITING))
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection that sees the last commit. An index of an older format is upgraded first."""
        if outer := _open.connections.get(self.path):
            with explained(self.path):
                yield outer
            return
        with explained(self.path), self._reader() as connection:
            if schema.version_of(connection, self.path) == schema.latest():
                self._configure(connection, self.memory_limit)
                with _open.noted(self.path, connection), stopped_by_ctrl_c(connection):
                    yield connection
                return
        self.write(lambda _: None)
        with self.reading() as connection:
            yield connection

    @contextmanager
    def meanwhile[T](self, work: Callable[[], T]) -> Iterator[Future[T]]:
        """Within a read: run work that reads too on another thread, with the same state of the index."""
        outer = _open.connections[self.path]

        def run() -> T:
            with _open.noted(self.path, cursor):
                return work()

        with outer.cursor() as cursor, ThreadPoolExecutor(1) as thread:
            cursor.execute("SET enable_progress_bar = false" + "; USE dv_file" * self.mapped)
            try:
                yield thread.submit(copy_context().run, run)
            except BaseException:
                cursor.close()  # so that the work ends at its next statement
                raise

    def write[T](self, change: Callable[[Transaction], T], create: bool = False) -> T:
        """Run a change when earlier writers have finished. It may commit as it goes.

        With `create` a missing index is made, and removed again if the change puts nothing into it.
        """
        if self.path in _open.connections:
            raise BusyError(f"{self.path} cannot be changed from within a call that is using it.")
        if not create:
            self._require_index()
        elif not self.path.parent.is_dir():
            raise DvindexError(f"Cannot create {self.path}: there is no folder {self.path.parent}.")
        patience = self._patience()
        with explained(self.path), self.flags.flag(WRITING) as writing:
            while not writing.hold():
                patience.sleep(_OURS, ends_by_itself=True)
            if is_new := create and not self.exists():
                create_index(self.path)
            elif log_of(self.path).exists():
                # Opening to write would fold the log into a file that may not be ours.
                with self._reader() as connection:
                    schema.version_of(connection, self.path)
            return self._transact(change, patience, is_new)

    def _transact[T](self, change: Callable[[Transaction], T], patience: Patience, is_new: bool) -> T:
        with spill_folder(self.path) as spill, duckdb.connect(config={"temp_directory": spill}) as connection:
            self._configure(connection, self.memory_limit or "1GB")  # most is pages that we will not read again
            connection.execute("SET write_buffer_row_group_count = 1")  # rows are compressed while still in cache
            self._attach(connection, patience)
            transaction = Transaction(self.path, connection, self.threads, self.flags, self._attach, self.upgrade)
            try:
                with _open.noted(self.path, connection), stopped_by_ctrl_c(connection, transaction.cancelled):
                    return transaction.run(change)
            finally:
                is_unused = is_new and transaction.holds_nothing()
                connection.close()
                private_log(self.path, wanted=False)
                if is_unused:
                    log_of(self.path).unlink(missing_ok=True)
                    self.path.unlink()
                elif is_new:
                    notes.info(f"Created the index {self.path.name}.")

    def _attach(self, connection: Connection, patience: Patience) -> None:
        """While our own readers hold the file, new ones are kept out: in ever longer spells, so both sides get on."""
        barrier, since = _FIRST_BARRIER, time.monotonic()
        with self.flags.flag(WANTS_TO_WRITE) as asking:
            while True:
                self._require_index()
                try:
                    connection.execute(f"ATTACH {quoted(self.path)} AS dv_file (TYPE duckdb); USE dv_file")
                    return
                except duckdb.Error as error:
                    holder = self._holder(error)
                has_readers = self.flags.any_held(READING)
                if not has_readers:
                    asking.drop()
                elif time.monotonic() - since < barrier:
                    asking.hold()
                else:
                    asking.drop()
                    time.sleep(0.1)
                    barrier, since = 2 * barrier, time.monotonic()
                patience.sleep(holder, has_readers)


def _sharing_violation() -> str:
    """Windows' error 32 in the user's language, which is all that DuckDB says when it cannot name the holder."""
    if sys.platform == "win32":
        return ctypes.FormatError(32)
    return "it is being used by another process"
