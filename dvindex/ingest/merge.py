"""Joining indexes that were built apart, from their stored sentences."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import run_starts
from dvindex.core.batch import Batch
from dvindex.core.columns import to_numpy
from dvindex.core.errors import DvindexError, UsageError
from dvindex.core.parallel import in_parallel
from dvindex.core.parse import Fault
from dvindex.counting.catalogue import read_catalogue
from dvindex.counting.count import count_batch
from dvindex.counting.definition import Definition
from dvindex.counting.manage import add_space
from dvindex.ingest.blocks import CountedBatch, Event, FileSpan, Finished
from dvindex.ingest.metadata import conflict, joined
from dvindex.ingest.report import FileReport, outcome
from dvindex.ingest.update import Update
from dvindex.ingest.writer import Incoming, Writer
from dvindex.readers.discover import SourceFile
from dvindex.store import sentences as stored
from dvindex.store.database import Database
from dvindex.store.ledger import Ledger, Source
from dvindex.store.subcorpus import select_sentences
from dvindex.store.transaction import Transaction


def merge_indexes(database: Database, others: Sequence[Database]) -> list[FileReport]:
    if any(other.path == database.path for other in others):
        raise UsageError(f"{database.path} cannot be merged into itself.")

    def merge(transaction: Transaction) -> list[FileReport]:
        connection = transaction.connection
        for name, definition in agreed_spaces([Ledger(connection), *ledgers], [database, *others]).items():
            if name not in read_catalogue(connection).spaces:
                add_space(transaction, name, definition, allow_empty=True)
        update = Update(transaction)
        return [row for ledger in ledgers for row in _Import(update, ledger).run()]

    with ExitStack() as stack:
        ledgers = [Ledger(stack.enter_context(other.reading())) for other in others]
        return database.write(merge, create=True)


def agreed_spaces(ledgers: Sequence[Ledger], databases: Sequence[Database]) -> dict[str, Definition]:
    """All spaces of the indexes, which must agree on every path, content, metadata value and space in common."""
    spaces: dict[str, Definition] = {}
    seen: dict[tuple[str, str], tuple[object, Database]] = {}
    given: dict[str, str] = {}
    for ledger, database in zip(ledgers, databases, strict=True):
        for source in ledger.sources.values():
            if source.digest not in given:
                given[source.digest] = source.given
            elif clash := conflict(given[source.digest], source.given):
                raise DvindexError(
                    f"{ledger.original(source)} in {database.path} has other metadata than the same content in an "
                    f"earlier index: {clash}. Nothing was merged. Give it the same value in both first."
                )
            else:
                given[source.digest] = joined(given[source.digest], source.given)
        own = {name: space.definition for name, space in read_catalogue(ledger.connection).spaces.items()}
        claims: dict[tuple[str, str], object] = {
            (f"The space {name!r}", "definition"): ([part.key for part in definition.parts], definition.weighting)
            for name, definition in own.items()
        }
        for path, (source_id, _) in ledger.paths.items():
            source = ledger.sources[source_id]
            claims[path, "content"] = source.digest
            claims[f"The content {source.digest}", "reading (format, scheme, language or size)"] = (
                source.format,
                source.scheme,
                source.language,
                source.tokens,
            )
        for (what, aspect), claim in claims.items():
            earlier, owner = seen.setdefault((what, aspect), (claim, database))
            if earlier != claim:
                raise DvindexError(
                    f"{what} has one {aspect} in {owner.path} and another in {database.path}. "
                    "Nothing was merged. Remove it from one of them first."
                )
        spaces = own | spaces
    return spaces


class _Import:
    """One other index's sources, fed to the writer as if they had just been read."""

    def __init__(self, update: Update, other: Ledger) -> None:
        self.update, self.other = update, other
        self.new = [source for source in other.sources.values() if source.digest not in update.ledger.by_digest]
        self.new.sort(key=lambda source: (source.first_sentence, source.sentences))
        self.rejects: dict[int, list[Fault]] = {}
        for source_id, line, cause in other.rejects():
            self.rejects.setdefault(source_id, []).append(Fault(line, cause))

    def run(self) -> list[FileReport]:
        update, other = self.update, self.other
        new = {source.digest for source in self.new}
        writer = Writer(update.transaction, self._settle, lambda _: None, lambda _: False)
        for events in in_parallel(self._counted, self._loaded(), update.transaction.threads):
            writer.take(events)
            if update.transaction.cancelled.is_set():
                raise KeyboardInterrupt
        writer.commit()
        given, rows = {}, []
        for path, (source_id, stamp) in sorted(other.paths.items()):
            theirs = other.sources[source_id]
            ours = update.ledger.by_digest[theirs.digest]
            note = None
            if path not in update.ledger.paths:
                update.ledger.name(path, ours, stamp)
                update.ledger.set_copy(path, ours, theirs.given_through(path))
                if theirs.given_through(path) not in ("{}", ours.given):
                    note = f"its metadata is set aside while {update.ledger.original(ours)} counts"
            elif path in ours.copies:
                if ours.copies[path] == "{}" and ours.digest not in new:
                    update.ledger.set_copy(path, ours, theirs.given_through(path))
            elif ours.given != theirs.given != "{}" and (both := joined(ours.given, theirs.given)) != ours.given:
                given[ours.source_id] = both
            rows.append(outcome(path, "added" if ours.digest in new else "unchanged", ours, note))
        update.change_given(given)
        update.commit()
        return rows

    def _settle(self, finished: list[tuple[Finished, Incoming]]) -> None:
        ledger, sources = self.update.ledger, []
        for event, incoming in finished:
            theirs, ours = self.other.by_digest[event.digest], incoming.source
            assert ours is not None
            if not ours.sentences:  # it came in no batch
                rows = [(ours.source_id, *fault) for fault in self.rejects.pop(theirs.source_id, [])]
                ledger.add_rejects(rows)
            ours.options, ours.given, ours.copies = theirs.options, theirs.given, dict(theirs.copies)
            ours.outdated = theirs.outdated
            ledger.put(ours)
            for path in self.other.names[theirs.source_id]:
                ledger.name(path, ours, self.other.paths[path][1])
            sources.append(ours)
        self.update.admit(sources)
        self.update.commit()

    def _counted(self, events: list[Event]) -> list[Event]:
        for event in events:
            if isinstance(event, CountedBatch):
                event.counts = count_batch(event.batch, self.update.whole)
        return events

    def _groups(self) -> Iterator[list[Source]]:
        """Small sources together and large ones alone, as the writer expects."""
        group: list[Source] = []
        size = 0
        for source in (source for source in self.new if source.sentences):
            if group and size + source.tokens > stored.BATCH_WORDS:
                yield group
                group, size = [], 0
            group.append(source)
            size += source.tokens
        if group:
            yield group

    def _loaded(self) -> Iterator[list[Event]]:
        connection = self.other.connection
        yield [self._finished(source) for source in self.new if not source.sentences]
        for group in self._groups():
            ids, tokens = select_sentences(connection, ranges=[source.sentence_ids for source in group])
            previous = -1
            for batch in stored.load_batches(connection, ids, tokens, ["document_id", "text", "meta"]):
                counted = self._counted_batch(batch, group, previous)
                previous = batch.sentences["document_id"][-1].as_py()
                yield [counted]
            yield [self._finished(source) for source in group]

    def _counted_batch(self, batch: Batch, sources: list[Source], previous_document: int) -> CountedBatch:
        ids, document = to_numpy(batch.sentences["sentence_id"]), to_numpy(batch.sentences["document_id"])
        bounds = np.append(np.searchsorted(ids, [source.first_sentence for source in sources]), len(ids))
        sizes = zip(sources, np.diff(bounds).tolist(), np.diff(batch.starts[bounds]).tolist(), strict=True)
        spans = [
            FileSpan(source.digest, count, tokens, 0, self.rejects.pop(source.source_id, []))
            for source, count, tokens in sizes
        ]
        begins = run_starts(document)
        begins = begins[document[begins] != previous_document]
        documents = self.other.documents(document[begins])
        return CountedBatch(
            batch,
            {},
            spans,
            documents.append_column("sentence", pa.array(begins)),
            np.searchsorted(bounds, begins, "right") - 1,
        )

    @staticmethod
    def _finished(source: Source) -> Finished:
        return Finished(SourceFile(source.digest), source.digest, source.format, source.scheme, source.language)
