"""Files to a stream of events, read ahead of the writer and worked on in parallel."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

import numpy as np
import xxhash

from dvindex.core.errors import InputError
from dvindex.core.parallel import Background
from dvindex.core.parse import Reader
from dvindex.grammar.language import UNDETERMINED
from dvindex.grammar.scheme import UNKNOWN
from dvindex.ingest.blocks import (
    Event,
    Failed,
    Finished,
    Grammar,
    Member,
    Settings,
    grammars,
    probe_grammar,
    read_block,
    read_pack,
    read_part,
    text_grammar,
    traced,
)
from dvindex.ingest.plan import is_frame
from dvindex.readers import prose, spacy_docs, structured
from dvindex.readers import stream as streams
from dvindex.readers.archives import OpenArchive, is_tar
from dvindex.readers.discover import SourceFile
from dvindex.readers.recognise import recognise, transcript_reader
from dvindex.readers.spacy_model import Model
from dvindex.readers.structured import Parsed, Raw
from dvindex.readers.texts import in_tasks, parse_passages
from dvindex.readers.transcript import Origins, Transcript, in_blocks

Task = Callable[[], list[Event]]
_GROUP_FILES = 5_000
_FINISHED_AHEAD = 12


class Parsing(partial[list[Event]]):
    """A task that runs a parser, and so gains nothing from threads."""


class Pending(Protocol):
    def result(self) -> list[Event]: ...


class Queued(NamedTuple):
    """Events, or the work that gives them, and the bytes on disk that they stand for."""

    result: list[Event] | Task | Pending
    size: int = 0


# A file's work, or in the end the file itself if it is small enough to be read together with others.
type Reading = Generator[Queued, None, tuple[Reader, Member] | None]


@dataclass
class FileGroup:
    """Files that are read one after another: many small ones, or one large one."""

    settings: Settings
    files: list[SourceFile]
    known: set[str]  # the digests of contents that need no reading
    suspects: set[str]  # paths of large files that are likely to have such a content
    refused: set[str] = field(default_factory=set)  # paths on which to spend no more time
    model: Model | None = None  # for raw text
    docs: Iterable[Any] | None = None  # spaCy Docs or a table, in place of the one file

    def part(self, files: list[SourceFile]) -> FileGroup:
        return replace(self, files=files, suspects=self.suspects.intersection(file.path for file in files))

    def queue(self) -> Iterator[Queued]:
        packs: dict[Reader, list[Member]] = {}
        packed = 0.0  # in blocks
        with OpenArchive() as archive, OpenArchive() as ahead:
            for file in self.files:
                try:
                    if small := (yield from self._file(file, archive, ahead)):
                        reader, member = small
                        packs.setdefault(reader, []).append(member)
                        is_prose = isinstance(reader, prose.Prose)
                        packed += len(member.text) / (prose.BLOCK_BYTES if is_prose else streams.BLOCK_BYTES)
                except InputError as error:
                    yield Queued([Failed(file, error)])
                if packed >= 1:
                    yield from self._packs(packs)
                    packs, packed = {}, 0
        yield from self._packs(packs)

    def _file(self, file: SourceFile, archive: OpenArchive, ahead: OpenArchive) -> Reading:
        options = self.settings.options
        if file.fault:
            raise file.fault
        if is_frame(self.docs):
            return (yield from self._content(file, None, structured.frame_content(self.docs, options)))
        if self.docs is not None:
            yield from self._docs(file, self.docs, "spacy")
            return None
        with streams.Stream(file, archive, options.encoding) as stream, ExitStack() as stack:
            head = stream.read_bytes(streams.HEAD_BYTES, file.size)
            if digest := self._known_digest(file, stream, ahead):
                yield Queued([Finished(file, digest)], file.size)
                return None
            if spacy_docs.is_docbin(file.path, head):
                docs = spacy_docs.read_docbin(head + stream.read_rest())
                yield from self._docs(file, docs, "docbin", stream.digest)
                return None
            if content := structured.binary_content(stream, head, options, stack):
                return (yield from self._content(file, stream, content))
            text = stream.begin(head)
            if content := structured.text_content(file.path, stream, text, options):
                return (yield from self._content(file, stream, content))
            reader = self._reader(file, text)
            is_long_prose = isinstance(reader, prose.Prose) and len(text) > prose.BLOCK_BYTES
            if stream.finished and reader.packs and not is_long_prose:
                return reader, Member(file, stream.digest, text)
            yield from self._large_file(file, stream, reader, text)
            return None

    def _content(self, file: SourceFile, stream: streams.Stream | None, content: Parsed | Raw) -> Reading:
        """A table, JSON or TEI. With no stream it is in memory, and its digest is of what is read from it."""
        reader, digest = transcript_reader(content.name), xxhash.xxh3_128()
        if isinstance(content, Raw):
            tasks = self._passages(file, content, digest)
        else:
            blocks = in_blocks(content.transcripts, streams.BLOCK_BYTES // 2)
            first = next(blocks, Transcript(b"", Origins(np.ones(1))))
            if len(first.text) < streams.BLOCK_BYTES // 2:
                whole = stream.drain() if stream else xxhash.xxh3_128_hexdigest(first.text)
                return reader, Member(file, whole, first.text, first.origins)
            tasks = self._transcripts(file, reader, chain([first], blocks), None if stream else digest)
        position, grammar = 0, Grammar(UNKNOWN, UNDETERMINED)
        for task, grammar in tasks:  # noqa: B007
            if file.path in self.refused:
                return None
            yield Queued(task, (stream.position if stream else 0) - position)
            position = stream.position if stream else 0
        finished = Finished(file, stream.drain() if stream else digest.hexdigest(), content.name, *grammar.names)
        yield Queued([finished], max(file.size - position, 0))
        return None

    def _transcripts(
        self, file: SourceFile, reader: Reader, blocks: Iterable[Transcript], digest: xxhash.xxh3_128 | None
    ) -> Iterator[tuple[Task, Grammar]]:
        grammar = None
        for block in blocks:
            grammar = grammar or _probed(self.settings, reader, block)
            if digest:
                digest.update(block.text)
            task = partial(read_block, self.settings, file, reader, grammar, block.text, 0)
            yield partial(traced, task, {file.path: block.origins}), grammar

    def _passages(self, file: SourceFile, content: Raw, digest: xxhash.xxh3_128) -> Iterator[tuple[Task, Grammar]]:
        assert self.model
        grammar = None
        for passages in in_tasks(content.passages):
            grammar = grammar or text_grammar(self.settings, self.model, " ".join(passage.text for passage in passages))
            digest.update(repr([passage[1:] for passage in passages]).encode())
            task = partial(read_part, self.settings, file, grammar, partial(parse_passages, self.model, passages))
            origins = Origins(np.array([passage.number for passage in passages]), content.unit)
            yield Parsing(traced, task, {file.path: origins}), grammar

    def _reader(self, file: SourceFile, text: bytes) -> Reader:
        if self.model:
            return prose.parsed_or_prose(file.path, text, self.settings.options, self.model)
        return recognise(text, self.settings.options)

    def _known_digest(self, file: SourceFile, stream: streams.Stream, ahead: OpenArchive) -> str | None:
        digest = stream.digest if stream.finished else None
        if digest is None and file.path in self.suspects:
            with streams.Stream(file, ahead) as whole:
                digest = whole.drain()
        return digest if digest in self.known and not file.is_stream else None

    def _packs(self, packs: dict[Reader, list[Member]]) -> Iterator[Queued]:
        for reader, members in packs.items():
            task = Parsing if isinstance(reader, prose.Prose) else partial
            origins = {member.file.path: member.origins for member in members if member.origins}
            read = partial(read_pack, self.settings, reader, members)
            yield Queued(task(traced, read, origins), sum(member.file.size for member in members))

    def _large_file(self, file: SourceFile, stream: streams.Stream, reader: Reader, text: bytes) -> Iterator[Queued]:
        grammar, position = probe_grammar(self.settings, reader, text), 0
        is_prose = isinstance(reader, prose.Prose)
        blocks = stream.small_blocks(text, reader, prose.BLOCK_BYTES) if is_prose else stream.blocks(text, reader)
        task = Parsing if is_prose else partial
        for block, repeated in blocks:
            if file.path in self.refused:
                return
            yield Queued(
                task(read_block, self.settings, file, reader, grammar, block, repeated),
                stream.position - position,
            )
            position = stream.position
        yield Queued([Finished(file, stream.digest, reader.name, *grammar.names)])

    def _docs(self, file: SourceFile, docs: Iterable[Any], format: str, digest: str = "") -> Iterator[Queued]:
        grammar, content = None, xxhash.xxh3_128()
        for chunk in spacy_docs.chunks(docs):
            if file.path in self.refused:
                return
            if not grammar:
                opening = chunk.parse()
                grammar = grammars(self.settings.options, None, opening, np.array([0, len(opening.lines)]))[0]
            for part in () if digest else chunk.contents():
                content.update(part)
            yield Queued(partial(read_part, self.settings, file, grammar, chunk.parse))
        names = (grammar or Grammar(self.settings.options.scheme or UNKNOWN, UNDETERMINED)).names
        yield Queued([Finished(file, digest or content.hexdigest(), format, *names)], file.size)

    def run(self) -> list[Event]:
        """All of the group at once, on this thread."""
        events: list[Event] = []
        for result, _ in self.queue():
            events += result() if callable(result) else result  # type: ignore[arg-type]
            self.refused.update(event.file.path for event in events[-1:] if isinstance(event, Failed))
        return events


def _probed(settings: Settings, reader: Reader, block: Transcript) -> Grammar:
    try:
        return probe_grammar(settings, reader, block.text[: streams.HEAD_BYTES])
    except InputError as error:
        raise block.origins.error(error) from None


def group_files(
    files: Iterable[SourceFile], most_bytes: int, size_of: Callable[[SourceFile], int] = attrgetter("size")
) -> Iterator[list[SourceFile]]:
    group: list[SourceFile] = []
    size = 0
    for file in files:
        is_full = size + size_of(file) > most_bytes or len(group) >= _GROUP_FILES or file.is_stream
        # Each group would have to read a tar from its start.
        if group and is_full and not (file.archive and is_tar(file.archive) and file.archive == group[-1].archive):
            yield group
            group, size = [], 0
        group.append(file)
        size += size_of(file)
    if group:
        yield group


def read_ahead(
    groups: Iterable[Iterator[Queued]], submit: Callable[[Task], Pending], workers: int, ahead: int
) -> Generator[tuple[list[Event], int]]:
    """The events and their size, in order, and empty lists while none is ready.

    Several groups run at once, since decompressing one file cannot keep every core busy. Few raw blocks wait,
    but enough finished ones that the workers need not stop while the writer writes.
    """
    stopped = threading.Event()

    def submitted(queue: Iterator[Queued]) -> Iterator[Queued]:
        return (Queued(submit(result) if callable(result) else result, size) for result, size in queue)

    def finished() -> Iterator[tuple[list[Event], int]]:
        waiting = (Background(submitted(queue), ahead, stopped) for queue in groups)
        running = deque(islice(waiting, workers + 1))
        while running:
            for result, size in filter(None, running.popleft()):
                yield result if isinstance(result, list) else result.result(), size  # type: ignore[union-attr]
            running.extend(islice(waiting, 1))

    try:
        for found in Background(finished(), _FINISHED_AHEAD, stopped):
            yield found or ([], 0)
    finally:
        stopped.set()
