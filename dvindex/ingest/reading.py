"""Files to a stream of events, read ahead of the writer and worked on in parallel."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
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

Work = Callable[[], list[Event]]
_JOB_FILES = 5_000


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
    jobs: Iterable[Iterator[Step]], submit: Callable[[Work], Future[list[Event]]], at_once: int, ahead: int
) -> Iterator[tuple[list[Event], int]]:
    """Each step's events and size, in order, and empty lists while none is ready.

    Several jobs run at once, since decompressing one file cannot keep every core busy.
    """
    stopped = threading.Event()

    def produce(steps: Iterator[Step], outbox: queue.Queue[Step | BaseException | None]) -> None:
        try:
            for result, size in steps:
                if stopped.is_set():
                    return
                outbox.put(Step(submit(result) if callable(result) else result, size))
            outbox.put(None)
        except BaseException as error:
            outbox.put(error)

    def start(steps: Iterator[Step]) -> queue.Queue[Step | BaseException | None]:
        outbox: queue.Queue[Step | BaseException | None] = queue.Queue(ahead)
        # A daemon, because it may be waiting on a pipe when the user interrupts.
        threading.Thread(target=produce, args=(steps, outbox), daemon=True).start()
        return outbox

    waiting = map(start, jobs)
    running = deque(islice(waiting, at_once))
    try:
        while running:
            try:
                step = running[0].get(timeout=0.05)
            except queue.Empty:
                yield [], 0
                continue
            if step is None:
                running.popleft()
                running.extend(islice(waiting, 1))
            elif isinstance(step, BaseException):
                raise step
            else:
                yield from _when_ready(step)
    finally:
        stopped.set()
        for outbox in running:
            while not outbox.empty():
                outbox.get()


def _when_ready(step: Step) -> Iterator[tuple[list[Event], int]]:
    result = step.result
    while isinstance(result, Future):
        try:
            result = result.result(timeout=0.05)
        except TimeoutError:
            if result.done():  # type: ignore[union-attr]
                result = result.result()  # type: ignore[union-attr]
            yield [], 0
    assert isinstance(result, list)
    yield result, step.size
