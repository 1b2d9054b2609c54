"""Files to a stream of events, read ahead of the writer and worked on in parallel."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple

from dvindex.corpus import scheme as schemes
from dvindex.corpus import stream as streams
from dvindex.corpus.discover import SourceFile
from dvindex.corpus.parse import Reader
from dvindex.corpus.recognise import recognise
from dvindex.errors import InputError
from dvindex.ingest.pieces import Event, Failed, Finished, Member, Task, probe_scheme, read_block, read_pack
from dvindex.parallel import Background

Work = Callable[[], list[Event]]
_JOB_FILES = 5_000
_FINISHED_AHEAD = 12


class Step(NamedTuple):
    """Events that are known already, or the work that gives them, and the bytes on disk that they stand for."""

    result: list[Event] | Work | Future[list[Event]]
    size: int = 0


@dataclass
class Job:
    """Files that are read one after another: many small ones, or one large one."""

    task: Task
    files: list[SourceFile]
    known: set[str]  # the digests of contents that need no reading
    suspects: set[str]  # paths of large files that are likely to have such a content
    refused: set[str] = field(default_factory=set)  # paths on which to spend no more time

    def steps(self) -> Iterator[Step]:
        packs: dict[Reader, list[Member]] = {}
        packed = 0
        for file in self.files:
            try:
                with streams.Stream(file.path, self.task.options.encoding) as stream:
                    head = stream.read_bytes(streams.HEAD_BYTES, file.size)
                    if digest := self._known_digest(file, stream):
                        yield Step([Finished(file, digest)], file.size)
                        continue
                    text = stream.begin(head)
                    reader = recognise(text, self.task.options)
                    if not stream.finished or not reader.packs:
                        yield from self._large_file(file, stream, reader, text)
                        continue
                    packs.setdefault(reader, []).append(Member(file, stream.digest, text))
                    packed += len(text)
            except InputError as error:
                yield Step([Failed(file, error)])
            if packed >= streams.BLOCK_BYTES:
                yield from self._packs(packs)
                packs, packed = {}, 0
        yield from self._packs(packs)

    def _known_digest(self, file: SourceFile, stream: streams.Stream) -> str | None:
        digest = stream.digest if stream.finished else None
        if digest is None and file.path in self.suspects:
            with streams.Stream(file.path) as whole:
                digest = whole.drain()
        return digest if digest in self.known and not file.is_stream else None

    def _packs(self, packs: dict[Reader, list[Member]]) -> Iterator[Step]:
        for reader, members in packs.items():
            yield Step(
                partial(read_pack, self.task, reader, members), sum(member.file.size for member in members)
            )

    def _large_file(
        self, file: SourceFile, stream: streams.Stream, reader: Reader, text: bytes
    ) -> Iterator[Step]:
        scheme, position = probe_scheme(self.task, reader, text), 0
        for block, repeated in stream.blocks(text, reader):
            if file.path in self.refused:
                return
            yield Step(
                partial(read_block, self.task, file, reader, scheme, block, repeated),
                stream.position - position,
            )
            position = stream.position
        yield Step([Finished(file, stream.digest, reader.name, schemes.load(scheme).name)])

    def run(self) -> list[Event]:
        """All of the job at once, on this thread."""
        events: list[Event] = []
        for result, _ in self.steps():
            events += result() if callable(result) else result  # type: ignore[arg-type]
            self.refused.update(event.file.path for event in events[-1:] if isinstance(event, Failed))
        return events


def group_files(files: Iterable[SourceFile], most_bytes: int) -> Iterator[list[SourceFile]]:
    group: list[SourceFile] = []
    size = 0
    for file in files:
        if group and (size + file.size > most_bytes or len(group) == _JOB_FILES or file.is_stream):
            yield group
            group, size = [], 0
        group.append(file)
        size += file.size
    if group:
        yield group


def read_ahead(
    jobs: Iterable[Iterator[Step]], submit: Callable[[Work], Future[list[Event]]], workers: int, ahead: int
) -> Generator[tuple[list[Event], int], None, None]:
    """Each step's events and size, in order, and empty lists while none is ready.

    Several jobs run at once, since decompressing one file cannot keep every core busy. Few raw blocks wait, but
    enough finished ones that the workers need not stop while the writer writes.
    """
    stopped = threading.Event()

    def submitted(steps: Iterator[Step]) -> Iterator[Step]:
        return (Step(submit(result) if callable(result) else result, size) for result, size in steps)

    def finished() -> Iterator[tuple[list[Event], int]]:
        waiting = (Background(submitted(steps), ahead, stopped) for steps in jobs)
        running = deque(islice(waiting, workers + 1))
        while running:
            for result, size in filter(None, running.popleft()):
                yield result.result() if isinstance(result, Future) else result, size  # type: ignore[misc]
            running.extend(islice(waiting, 1))

    try:
        for found in Background(finished(), _FINISHED_AHEAD, stopped):
            yield found or ([], 0)
    finally:
        stopped.set()
