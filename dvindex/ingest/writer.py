"""Counted batches into the index. Local ingests, cluster workers and `merge` all end here."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, offsets
from dvindex.core.columns import META, to_numpy
from dvindex.core.parse import Fault
from dvindex.counting.facts import RUN_CELLS, add_counts
from dvindex.ingest.blocks import CountedBatch, Event, Failed, Finished
from dvindex.store.ledger import Source
from dvindex.store.sentences import store_batches
from dvindex.store.sources import drop_empty_documents
from dvindex.store.tables import insert
from dvindex.store.transaction import Transaction

FLUSH_WORDS = 6_000_000


@dataclass
class Incoming:
    """A file of which some batches have arrived."""

    lines: int = 0
    rejects: list[Fault] = field(default_factory=list)
    doubts: Counter[str] = field(default_factory=Counter)
    source: Source | None = None  # once anything of it is written
    document_id: int | None = None  # its latest document


def _is_large(batches: list[CountedBatch]) -> bool:
    words = sum(len(counted.batch) for counted in batches)
    cells = sum(len(counts.count) for counted in batches for counts in counted.counts.values())
    return words >= FLUSH_WORDS or cells >= RUN_CELLS or len(batches) >= 500


class Writer:
    """Holds batches until their file is whole, then writes many files in one go.

    A file too large to hold is written as it comes, alone in its transaction, so that it can be rolled back.
    """

    def __init__(
        self,
        transaction: Transaction,
        settle: Callable[[list[tuple[Finished, Incoming]]], None],
        refuse: Callable[[Failed], None],
        is_known: Callable[[Finished], bool],
    ) -> None:
        self.transaction, self.connection = transaction, transaction.connection
        self.settle, self.refuse, self.is_known = settle, refuse, is_known
        self.incoming: dict[str, Incoming] = {}
        self.finished: list[tuple[Finished, Incoming]] = []
        self.refused: set[str] = set()
        self._unfinished: set[str] = set()
        self._whole: list[CountedBatch] = []
        self._current: list[CountedBatch] = []
        self._spilled = False
        self._next_source = transaction.next_source_id()
        self._next_sentence, self._next_document, _ = transaction.first_new

    def take(self, events: Iterable[Event]) -> None:
        for event in events:
            if (event.spans[0].path if isinstance(event, CountedBatch) else event.file.path) in self.refused:
                continue
            if isinstance(event, CountedBatch):
                self._hold(event)
            elif isinstance(event, Failed):
                self._fail(event)
            else:
                self._finish(event)
        self.transaction.make_way()

    def _hold(self, counted: CountedBatch) -> None:
        for span in counted.spans:
            incoming = self.incoming.setdefault(span.path, Incoming())
            incoming.rejects += [Fault(incoming.lines + line, cause) for line, cause in span.rejects]
            incoming.lines += span.lines
            if span.doubts:
                incoming.doubts.update(span.doubts)
            self._unfinished.add(span.path)
        self._current.append(counted)
        if len(counted.spans) == 1 and _is_large(self._current):
            self.commit()
            self._write(self._current)
            self._current, self._spilled = [], True

    def _discard(self, path: str) -> None:
        if path in self._unfinished:
            if self._spilled:
                self.transaction.rollback()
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
            and all(len(counted.spans) == 1 for counted in self._current)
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
        source.language = str(event.language)

    def _write_rejects(self, files: list[Incoming]) -> None:
        if not files:
            return
        rows = [(self._source(file).source_id, *fault) for file in files for fault in file.rejects]
        insert(self.connection, "rejects", pa.table(list(zip(*rows, strict=True)), ["source_id", "line", "cause"]))
        drop_empty_documents(self.connection, [self._source(file) for file in files])

    def _write(self, batches: list[CountedBatch]) -> None:
        if not batches:
            return
        if _is_large(batches):
            # Each checkpoint would merge the row groups of the last two writes: it rewrites them, and leaves holes.
            self.connection.execute("SET max_vacuum_tasks = 0")
        first_sentence = self._next_sentence
        placed = [self._place(counted) for counted in batches]
        insert(self.connection, "all_documents", pa.concat_tables([documents for documents, _ in placed]))
        documents = np.concatenate([ids for _, ids in placed])

        def store_words() -> None:
            store_batches(self.transaction, [counted.batch for counted in batches], first_sentence, documents)
            self.transaction.make_way()

        add_counts(self.connection, [counted.counts for counted in batches], meanwhile=store_words)

    def _place(self, counted: CountedBatch) -> tuple[pa.Table, Array]:
        """Give a batch's files and documents their ids. Returns the new documents, and each sentence's document."""
        files = [self.incoming[span.path] for span in counted.spans]
        for incoming, span in zip(files, counted.spans, strict=True):
            source = self._source(incoming)
            source.sentences += span.sentences
            source.tokens += span.tokens
            self._next_sentence += span.sentences
        sizes = np.array([span.sentences for span in counted.spans])
        bounds = offsets(sizes)
        owner, begin = counted.document_spans, to_numpy(counted.documents["sentence"])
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
        documents = pa.concat_tables([unnamed, counted.documents.select(["name", "meta"]).cast(unnamed.schema)]).take(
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
