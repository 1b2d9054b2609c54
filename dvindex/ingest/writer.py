"""Pieces into the index. Local ingests, cluster workers and `merge` all end here."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, offsets
from dvindex.core.columns import META, to_numpy
from dvindex.core.parse import Fault
from dvindex.counting.facts import RUN_CELLS, add_counts
from dvindex.ingest.pieces import Event, Failed, Finished, Piece
from dvindex.store.database import Connection, one
from dvindex.store.ledger import Source
from dvindex.store.sentences import store_batches
from dvindex.store.tables import insert

FLUSH_WORDS = 6_000_000
_NEXT_IDS = (
    "SELECT coalesce(max(source_id), 0) + 1 FROM dv_sources",
    "SELECT coalesce(max(first_sentence + sentences), 1) FROM dv_sources",
    "SELECT coalesce(max(document_id), 0) + 1 FROM dv_documents",
)


@dataclass
class Incoming:
    """A file of which some pieces have arrived."""

    lines: int = 0
    rejects: list[Fault] = field(default_factory=list)
    doubts: Counter[str] = field(default_factory=Counter)
    source: Source | None = None  # once anything of it is written
    document_id: int | None = None  # its latest document


def rejects_table(rows: list[tuple[int, int, str]]) -> pa.Table:
    return pa.table({name: [row[i] for row in rows] for i, name in enumerate(("source_id", "line", "cause"))})


def _is_large(pieces: list[Piece]) -> bool:
    words = sum(len(piece.batch) for piece in pieces)
    cells = sum(len(counts.count) for piece in pieces for counts in piece.counts.values())
    return words >= FLUSH_WORDS or cells >= RUN_CELLS or len(pieces) >= 500


class Writer:
    """Holds pieces until their file is whole, then writes many files in one go.

    A file too large to hold is written as it comes, alone in its transaction, so that it can be rolled back.
    """

    def __init__(
        self,
        connection: Connection,
        settle: Callable[[list[tuple[Finished, Incoming]]], None],
        refuse: Callable[[Failed], None],
        is_known: Callable[[Finished], bool],
    ) -> None:
        self.connection, self.settle, self.refuse, self.is_known = connection, settle, refuse, is_known
        self.incoming: dict[str, Incoming] = {}
        self.finished: list[tuple[Finished, Incoming]] = []
        self.refused: set[str] = set()
        self._unfinished: set[str] = set()
        self._whole: list[Piece] = []
        self._current: list[Piece] = []
        self._spilled = False
        self._next_source, self._next_sentence, self._next_document = (one(connection, query) for query in _NEXT_IDS)

    def take(self, events: Iterable[Event]) -> None:
        for event in events:
            if (event.shares[0].path if isinstance(event, Piece) else event.file.path) in self.refused:
                continue
            if isinstance(event, Piece):
                self._hold(event)
            elif isinstance(event, Failed):
                self._fail(event)
            else:
                self._finish(event)

    def _hold(self, piece: Piece) -> None:
        for share in piece.shares:
            incoming = self.incoming.setdefault(share.path, Incoming())
            incoming.rejects += [Fault(incoming.lines + line, cause) for line, cause in share.rejects]
            incoming.lines += share.lines
            if share.doubts:
                incoming.doubts.update(share.doubts)
            self._unfinished.add(share.path)
        self._current.append(piece)
        if len(piece.shares) == 1 and _is_large(self._current):
            self.commit()
            self._write(self._current)
            self._current, self._spilled = [], True

    def _discard(self, path: str) -> None:
        if path in self._unfinished:
            if self._spilled:
                self.connection.rollback()
                self.connection.begin()
            self._current, self._spilled = [], False
            self._unfinished.clear()
        self.incoming.pop(path, None)

    def _fail(self, failed: Failed) -> None:
        path, error = failed.file.path, failed.error
        line = error.line and error.line + self.incoming.get(path, Incoming()).lines
        self._discard(path)
        self.refused.add(path)
        self.refuse(Failed(failed.file, type(error)(error.cause, line, path)))

    def _finish(self, finished: Finished) -> None:
        path = finished.file.path
        if (
            self._unfinished == {path}
            and all(len(piece.shares) == 1 for piece in self._current)
            and self.is_known(finished)
        ):
            self._discard(path)
            finished = Finished(finished.file, finished.digest)
        self.finished.append((finished, self.incoming.setdefault(path, Incoming())))
        self._unfinished.discard(path)
        if not self._unfinished:
            self._whole += self._current
            spilled, self._current, self._spilled = self._spilled, [], False
            if spilled or _is_large(self._whole):
                self.commit()

    def commit(self) -> None:
        """Make the finished files last."""
        if self.finished:
            self._write(self._whole)
            finished, self._whole, self.finished = self.finished, [], []
            for event, incoming in finished:
                del self.incoming[event.file.path]
                if event.format:
                    self._complete(event, incoming)
            self._write_rejects([incoming for _, incoming in finished if incoming.rejects])
            self.settle(finished)

    def _source(self, incoming: Incoming) -> Source:
        if incoming.source is None:
            incoming.source = Source(self._next_source, "", "{}", "{}", "", "", self._next_sentence, 0, 0)
            self._next_source += 1
        return incoming.source

    def _complete(self, event: Finished, incoming: Incoming) -> None:
        source = self._source(incoming)
        source.digest, source.format, source.scheme = event.digest, str(event.format), str(event.scheme)

    def _write_rejects(self, files: list[Incoming]) -> None:
        if not files:
            return
        rows = [(self._source(each).source_id, *fault) for each in files for fault in each.rejects]
        insert(self.connection, "dv_rejects", rejects_table(rows))
        self.connection.execute(
            "DELETE FROM dv_documents WHERE source_id IN (SELECT unnest(?)) "
            "AND document_id NOT IN (SELECT document_id FROM dv_sentences)",
            [[self._source(each).source_id for each in files]],
        )

    def _write(self, pieces: list[Piece]) -> None:
        if not pieces:
            return
        if _is_large(pieces):
            # Each checkpoint would merge the row groups of the last two writes: it rewrites them, and leaves holes.
            self.connection.execute("SET max_vacuum_tasks = 0")
        first_sentence = self._next_sentence
        placed = [self._place(piece) for piece in pieces]
        insert(self.connection, "dv_documents", pa.concat_tables([documents for documents, _ in placed]))
        store_batches(
            self.connection,
            [piece.batch for piece in pieces],
            first_sentence,
            np.concatenate([ids for _, ids in placed]),
        )
        add_counts(self.connection, [piece.counts for piece in pieces])

    def _place(self, piece: Piece) -> tuple[pa.Table, Array]:
        """Give a piece's files and documents their ids. Returns the new documents, and each sentence's document."""
        files = [self.incoming[share.path] for share in piece.shares]
        for incoming, share in zip(files, piece.shares, strict=True):
            source = self._source(incoming)
            source.sentences += share.sentences
            source.tokens += share.tokens
            self._next_sentence += share.sentences
        sizes = np.array([share.sentences for share in piece.shares])
        bounds = offsets(sizes)
        owner, begin = piece.document_shares, to_numpy(piece.documents["sentence"])
        # Sentences before a file's first declared document form one without a name.
        lacking = (sizes > 0) & np.array([incoming.document_id is None for incoming in files])
        lacking[owner[begin == bounds[owner]]] = False
        implied = np.flatnonzero(lacking)
        unnamed = pa.table({"name": pa.nulls(len(implied), pa.string()), "meta": pa.nulls(len(implied), META)})
        owner, begin = np.concatenate([implied, owner]), np.concatenate([bounds[implied], begin])
        order = np.lexsort((begin, owner))
        owner, begin = owner[order], begin[order]
        ids = self._next_document + np.arange(len(order))
        self._next_document += len(order)
        documents = pa.concat_tables([unnamed, piece.documents.select(["name", "meta"]).cast(unnamed.schema)]).take(
            order
        )
        source_ids = np.array([self._source(incoming).source_id for incoming in files])
        documents = documents.append_column("document_id", pa.array(ids)).append_column(
            "source_id", pa.array(source_ids[owner])
        )
        of_sentence = np.append(files[0].document_id or 0, ids)[np.searchsorted(begin, np.arange(bounds[-1]), "right")]
        for index, document_id in dict(zip(owner.tolist(), ids.tolist(), strict=True)).items():
            files[index].document_id = document_id
        return documents, of_sentence
