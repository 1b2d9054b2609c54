"""A change to the index, which can make way for readers before it is complete."""

import math
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from dvindex.core.errors import DvindexError
from dvindex.core.sql import quoted
from dvindex.store import schema
from dvindex.store.connections import Connection, one
from dvindex.store.locks import WANTS_TO_READ, Flags, Patience
from dvindex.store.side_files import match_access, private_log

_TURN = 0.5  # seconds of work between two pauses, so that busy readers cannot stall the writer
_NEXT_IDS = """
    SELECT
        (SELECT coalesce(max(first_sentence + sentences), 1) FROM dv_sources),
        (SELECT coalesce(max(document_id), 0) + 1 FROM dv_all_documents),
        (SELECT coalesce(max(run), 0) + 1 FROM dv_runs)"""


@dataclass
class Transaction:
    """To make way, it stores what it has appended so far, behind views that end where the last commit ended."""

    path: Path
    connection: Connection
    threads: int
    flags: Flags
    attach: Callable[[Connection, Patience], None]
    upgrade: Callable[[Transaction], None]
    cancelled: threading.Event = field(default_factory=threading.Event)
    only_appended: bool = True  # whoever alters or deletes a committed row clears this, and no pause follows

    def run[T](self, change: Callable[[Transaction], T]) -> T:
        version = schema.version_of(self.connection, self.path)
        self._token, self._resumed = os.urandom(8).hex(), time.monotonic()
        try:
            self._begin()
            if version < schema.latest():
                self.only_appended = False
                schema.migrate(self.connection, version, lambda: self.upgrade(self))
            self._discard_unfinished()
            self.commit()
            result = change(self)
            self.connection.commit()
        except BaseException:
            with suppress(duckdb.Error):
                self.connection.rollback()
            raise
        return result

    def _begin(self) -> None:
        private_log(self.path)
        self.connection.begin()

    def commit(self) -> None:
        """Make everything so far last, and go on."""
        self.connection.commit()
        self._begin()
        self.first_new = schema.Ids(*self.connection.execute(_NEXT_IDS).fetchall()[0])
        self.only_appended = True

    def rollback(self) -> None:
        """Undo everything since the last commit, and go on."""
        self.connection.rollback()
        self._begin()
        self._discard_unfinished()
        self.commit()

    def holds_nothing(self) -> bool:
        with suppress(duckdb.Error):
            return not one(
                self.connection, "SELECT 1 FROM dv_sources UNION ALL SELECT 1 FROM dv_spaces WHERE space <> 'default'"
            )
        return False

    def next_source_id(self) -> int:
        return one(self.connection, "SELECT coalesce(max(source_id), 0) + 1 FROM dv_sources")

    def _discard_unfinished(self) -> None:
        """Delete what a pause stored, if no commit followed."""
        for _, *ids in self.connection.execute("DELETE FROM dv_unfinished RETURNING *").fetchall():
            first_new = schema.Ids(*ids)
            for table, column in schema.APPENDED.items():
                self.connection.execute(f"DELETE FROM dv_all_{table} WHERE {column} >= {getattr(first_new, column)}")
            self.connection.execute(f"DELETE FROM dv_runs WHERE run >= {first_new.run}")
            self.connection.execute("DELETE FROM dv_rejects WHERE source_id NOT IN (SELECT source_id FROM dv_sources)")
            schema.show_rows(self.connection, below=None)

    def make_way(self) -> None:
        """Let waiting readers in. They see the last commit."""
        if not self.only_appended or time.monotonic() < self._resumed + _TURN or not self.flags.any_held(WANTS_TO_READ):
            return
        connection = self.connection
        connection.execute("INSERT INTO dv_unfinished VALUES (?, ?, ?, ?)", [self._token, *self.first_new])
        schema.show_rows(connection, below=self.first_new)
        connection.commit()
        connection.execute("USE memory; DETACH dv_file")
        private_log(self.path, wanted=False)
        deadline = time.monotonic() + _TURN
        while self.flags.any_held(WANTS_TO_READ) and time.monotonic() < deadline:
            time.sleep(0.01)
        # Work that is half done is not given up because a reader stays long.
        self.attach(connection, Patience(self.path, math.inf, self.cancelled))
        self._begin()
        if one(connection, "DELETE FROM dv_unfinished RETURNING writer") != self._token:
            raise DvindexError(f"Another program changed {self.path} meanwhile. It is intact: run the command again.")
        schema.show_rows(connection, below=None)
        self._resumed = time.monotonic()

    def rewrite_file(self) -> None:
        """Commit, and put a copy without free space in the file's place. Nothing may follow."""
        connection = self.connection
        draft = Path(one(connection, "SELECT current_setting('temp_directory')"), "compacted")
        connection.commit()
        connection.execute(f"CHECKPOINT; ATTACH {quoted(draft)} AS dv_copy (STORAGE_VERSION '{schema.STORAGE}')")
        connection.execute("COPY FROM DATABASE dv_file TO dv_copy; CHECKPOINT dv_copy; USE memory")
        match_access(draft, self.path)
        # Both files stay locked until the old one has let go of the log's name. Windows replaces no open file.
        if os.name != "posix":
            connection.execute("DETACH dv_copy; DETACH dv_file")
        draft.replace(self.path)
        connection.execute("DETACH DATABASE IF EXISTS dv_file")
        connection.begin()
