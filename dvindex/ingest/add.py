"""An ingest: reading what has changed, and recording what became of each file."""

import json
import os
import time
from contextlib import closing
from dataclasses import replace

from dvindex.core.errors import (
    DvindexError,
    InputError,
    NotCorpusError,
    StoredSentenceError,
    Worded,
    notes,
    parameter,
    some,
)
from dvindex.counting.catalogue import default_preset, read_catalogue
from dvindex.counting.definition import Definition
from dvindex.counting.manage import add_space, drop_space
from dvindex.counting.presets import define
from dvindex.grammar import language as languages
from dvindex.grammar.scheme import UNKNOWN, load
from dvindex.ingest.blocks import CountedBatch, Failed, Finished, Settings
from dvindex.ingest.doubts import voice_doubts
from dvindex.ingest.moves import follow_moves
from dvindex.ingest.plan import Request
from dvindex.ingest.reading import FileGroup
from dvindex.ingest.report import FileReport, outcome
from dvindex.ingest.update import Update
from dvindex.ingest.workers import Workers, workers_for
from dvindex.ingest.writer import Incoming, Writer
from dvindex.readers.discover import Places, SourceFile, identity
from dvindex.readers.options import ReadOptions
from dvindex.store.database import Database
from dvindex.store.ledger import Ledger, Source
from dvindex.store.transaction import Transaction

_COMMIT_SECONDS = 2.0  # the longest that a finished file waits for others to be written with


def add_files(database: Database, request: Request, preset: str | None) -> tuple[list[FileReport], list[InputError]]:
    definition = define(preset)
    if request.options.scheme:
        load(request.options.scheme)
    if language := request.options.language:
        code = languages.load(language).code
        if "\n" not in language and code not in languages.built_in():
            notes.info(f"The language {code!r} has no file of its own, so it gets the safe rules.")

    def change(transaction: Transaction) -> tuple[list[FileReport], list[InputError]]:
        _ensure_default(transaction, definition, chosen=preset is not None)
        earlier: dict[str, FileReport] = {}
        while True:
            ingest = _Ingest(transaction, request, workers)
            try:
                rows = ingest.run()
                return [
                    earlier.get(row["path"], row) if row["status"] == "unchanged" else row for row in rows
                ], ingest.errors
            except StoredSentenceError as error:
                # A subcorpus is counted from stored sentences, many files at once. Go on without the one at fault.
                fault = ingest.ledger.located(error)
                culprits = [file for file in request.files if file.path == fault.path and not file.fault]
                if not culprits or any(file.is_stream for file in request.files):
                    raise fault from None
                transaction.rollback()
                earlier = ingest.rows | earlier
                request.files[request.files.index(culprits[0])] = replace(culprits[0], stamp=None, fault=fault)

    with workers_for(request, database.threads) as workers:
        return database.write(change, create=True)


def _ensure_default(transaction: Transaction, definition: Definition, chosen: bool) -> None:
    """An index gets its `default` space at its first ingest."""
    connection = transaction.connection
    exists = "default" in read_catalogue(connection).spaces
    if exists and not chosen:
        return
    empty = not Ledger(connection).sources
    if exists and default_preset(connection) != definition.preset:
        if not empty:
            raise DvindexError(
                f"{parameter('preset')} sets `default` in a new index, and this one has another. "
                f"Use `space add` with {parameter('preset', definition.preset)} instead."
            )
        drop_space(transaction, "default")
        exists = False
    if not exists and (empty or chosen):
        add_space(transaction, "default", definition)


class _Ingest:
    def __init__(self, transaction: Transaction, request: Request, workers: Workers) -> None:
        self.workers = workers
        self.request = request
        self.update = Update(transaction)
        self.ledger = self.update.ledger
        self.options = request.options.recorded()
        self.rows: dict[str, FileReport] = {}
        self.errors: list[InputError] = []
        self._again: list[SourceFile] = []
        self._places = Places(self.ledger.paths)

    def run(self) -> list[FileReport]:
        request, ledger = self.request, self.ledger
        spellings = {file.path: self._places.other_spellings(file.path) for file in request.files if not file.is_stream}
        ledger.rename({others[0]: path for path, others in spellings.items() if others and path not in ledger.paths})
        moves = follow_moves(request, ledger)
        files = request.changed(ledger)
        reading = {file.path for file in files}
        unchanged = [file.path for file in request.files if file.path not in reading]
        self.rows |= {path: outcome(path, "unchanged", ledger.source_at(path)) for path in unchanged}
        groups: dict[ReadOptions, list[SourceFile]] = {}
        for file in files:
            groups.setdefault(request.options_for(file, ledger), []).append(file)
        for options, files in groups.items():
            self.options = options.recorded()
            while files:
                self._again = []
                self._read(files, options)
                files = self._again
        self._give_metadata(unchanged, [])
        if pruned := request.to_prune(ledger):
            self._commit()
            request.check_mounted(pruned)
        for path in pruned:
            self.rows[path] = outcome(path, "pruned", ledger.source_at(path))
            ledger.unname(path)
        self._commit()
        for old, path in moves.items():
            self._amend(path, {"unchanged": "moved", "updated": "moved"}, f"was {old}")
        request.metadata.warn_of_unmatched()
        request.warn_of_vanished(
            ledger, anywhere=any(row["status"] in ("added", "moved") for row in self.rows.values())
        )
        self._warn_of_unknown_schemes()
        return list(self.rows.values())

    def _commit(self) -> None:
        self.update.change_given(self.ledger.promote_copies())
        self.update.commit()

    def _amend(self, path: str, statuses: dict[str, str], note: str) -> None:
        row = self.rows[path]
        row["status"] = statuses.get(row["status"], row["status"])
        row["note"] = Worded("; ".join([row["note"].message, note] if isinstance(row["note"], Worded) else [note]))

    def _read(self, files: list[SourceFile], options: ReadOptions) -> None:
        ledger, request = self.ledger, self.request
        writer = Writer(
            self.update.transaction,
            self._settle,
            self._refuse,
            lambda done: self._holding(done.digest) is not None,
        )
        known = {digest for digest in ledger.by_digest if self._holding(digest)}
        # Hashing is much cheaper than parsing, so a file as large as a known one is hashed first.
        sizes = {int(stamp.split(":")[1]) for _, stamp in ledger.paths.values() if stamp}
        unstamped = {path for path, (_, stamp) in ledger.paths.items() if not stamp}
        group = FileGroup(
            Settings(options, self.update.whole),
            files,
            known,
            {file.path for file in files if file.size in sizes or file.path in unstamped},
            writer.refused,
        )
        total, done, words = sum(file.size for file in files), 0, 0
        waiting_since = time.monotonic()
        with closing(self.workers.events(group)) as stream:
            for events, size in stream:
                if not writer.finished:
                    waiting_since = time.monotonic()
                writer.take(events)
                if self.update.transaction.cancelled.is_set():
                    writer.commit()
                    raise KeyboardInterrupt
                if time.monotonic() - waiting_since > _COMMIT_SECONDS:
                    writer.commit()
                if request.progress and events:
                    done += size
                    words += sum(len(event.batch) for event in events if isinstance(event, CountedBatch))
                    request.progress(done, total, words)
        writer.commit()

    def _holding(self, digest: str) -> Source | None:
        source = self.ledger.by_digest.get(digest)
        return source if source and source.was_read_with(self.options) else None

    def _refuse(self, failed: Failed) -> None:
        path = failed.file.path
        if isinstance(failed.error, NotCorpusError) and failed.file.optional and path not in self.ledger.paths:
            self.rows[path] = outcome(path, "passed over")
            return
        if path == "-":
            failed.error.path = "standard input"
        self.errors.append(failed.error)
        self.rows[path] = outcome(path, "refused", note=InputError(failed.error.cause, failed.error.line).message)

    def _settle(self, finished: list[tuple[Finished, Incoming]]) -> None:
        new, named = [], []
        for event, incoming in finished:
            if incoming.source:
                incoming.source.options = json.dumps(self.options, sort_keys=True)
                self.ledger.put(incoming.source)
                new.append(incoming.source)
            source = self._holding(event.digest) or incoming.source
            if source is None:
                self._again.append(event.file)  # the content that it matched has been replaced meanwhile
                continue
            path = event.file.path
            if event.file.is_stream:
                path = (
                    self.request.stream_name or f"{'stdin' if self.request.docs is None else path}:{event.digest[:12]}"
                )
            status, note = self._name(path, source, event.file.stamp, is_new=source is incoming.source)
            if source is incoming.source:
                note = self._remarks(source, incoming)
            self.rows[path] = outcome(path, status, source, note)
            named.append(path)
        self._give_metadata(named, new)
        self._commit()

    def _remarks(self, source: Source, incoming: Incoming) -> str | None:
        """What the user should know about a file that went in."""
        remarks = voice_doubts(source, incoming.doubts)
        if incoming.rejects:
            remarks.append(f"bad sentences skipped: {len(incoming.rejects):,} (see the view `rejects`)")
        if kept := [name for name in self.options if getattr(self.request.options, name) is None]:
            remarks.append(f"read with its earlier {some(kept)}; remove it first to drop that")
        return "; ".join(remarks) or None

    def _name(self, path: str, source: Source, stamp: str | None, is_new: bool) -> tuple[str, str | None]:
        """Let the path name the source. Returns what that means to the user."""
        ledger = self.ledger
        before = ledger.source_at(path)
        if before is source:
            ledger.name(path, source, stamp)
            return "unchanged", None
        given = before.given_through(path) if before else "{}"
        if is_new and (twin := ledger.by_digest.get(source.digest)):
            # The same content under other read options is replaced for all of its paths.
            source.given, source.copies, before = twin.given, dict(twin.copies), before or twin
            for other in list(ledger.names[twin.source_id]):
                ledger.name(other, source, ledger.paths[other][1])
        elif is_new:
            source.given = given
        others = sorted(ledger.names[source.source_id] - {path})
        spellings = self._places.other_spellings(path)
        gone = [other for other in others[:100] if other in spellings or self.request.has_vanished(other)]
        ledger.rename({gone[0]: path} if gone and path not in ledger.names[source.source_id] else {})
        if others and path not in ledger.names[source.source_id]:
            ledger.name(path, source, stamp)
            ledger.set_copy(path, source, given)
        ledger.name(path, source, stamp)
        for other in gone + spellings:
            ledger.unname(other)
        if before and os.path.isabs(path):
            # A link to this file has changed with it.
            for other in sorted(ledger.names[before.source_id])[:100]:
                if identity(other) == identity(path):
                    own = before.given_through(other)
                    ledger.name(other, source, stamp)
                    ledger.set_copy(other, source, own)
        if is_new:
            return "replaced" if before else "added", None
        if gone or not others:
            return "moved", f"was {gone[0]}; counted once" if gone else "counted once"
        return "duplicate", f"same content as {others[0]}; counted once"

    def _give_metadata(self, paths: list[str], new: list[Source]) -> None:
        metadata, ledger = self.request.metadata, self.ledger
        given: dict[int, str] = {}
        if metadata:
            self.update.change_given(ledger.promote_copies())
            sources = [ledger.sources[ledger.paths[path][0]] for path in paths]
            documents = self.update.documents(sources) if metadata.table else {}
            originals = {key: ledger.original(ledger.sources[key]) for key in {source.source_id for source in sources}}
            copies = []
            for path, source in zip(paths, sources, strict=True):
                names = [name for _, name in documents.get(source.source_id, ()) if name]
                if path != originals[source.source_id]:
                    ledger.set_copy(path, source, metadata.updated(source.copies.get(path, "{}"), path, names))
                    copies.append((path, source))
                elif (updated := metadata.updated(source.given, path, names)) != source.given:
                    given[source.source_id] = updated
                    if self.rows[path]["status"] == "unchanged":
                        self._amend(path, {"unchanged": "updated"}, "new metadata")
            for path, source in copies:
                if source.copies[path] not in ("{}", given.get(source.source_id, source.given)):
                    self._amend(path, {}, f"its metadata is set aside while {originals[source.source_id]} counts")
        for source in new:
            source.given = given.pop(source.source_id, source.given)
        self.update.admit(new)
        self.update.change_given(given)

    def _warn_of_unknown_schemes(self) -> None:
        unknown = [path for path, row in self.rows.items() if row["scheme"] == UNKNOWN and row["status"] != "pruned"]
        if unknown:
            notes.warning(
                f"The label scheme is unknown in {some(unknown, 3)}. The parse is stored, and counts in spaces "
                f"made with {parameter('templates')} or {parameter('context', 'window:N')}, but not in other spaces or "
                f"in sketches. For those, ingest it with {parameter('scheme')}."
            )
