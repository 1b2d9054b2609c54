"""Where an ingest's blocks are worked on."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from dvindex.core.parallel import result_of
from dvindex.ingest.blocks import Event
from dvindex.ingest.plan import Request, is_frame
from dvindex.ingest.processes import process_pool
from dvindex.ingest.reading import FileGroup, Parsing, Pending, Queued, Task, group_files, read_ahead
from dvindex.readers import stream as streams
from dvindex.readers.spacy_model import Model, inspect_model
lazy from dvindex.ingest.cluster import by_file, connected

Division = Callable[[FileGroup], Iterator[Iterator[Queued]]]


def _by_block(group: FileGroup) -> Iterator[Iterator[Queued]]:
    return (group.part(files).queue() for files in group_files(group.files, streams.BLOCK_BYTES))


@dataclass
class Workers:
    submit: Callable[[Task], Pending]
    count: int
    model: Model | None
    docs: Iterable[Any] | None
    divide: Division = _by_block

    def events(self, group: FileGroup) -> Generator[tuple[list[Event], int]]:
        groups = self.divide(replace(group, model=self.model, docs=self.docs))
        if self.model or self.divide is not _by_block:
            # One reader keeps up here, and in one queue the file whose turn it is can have every worker.
            yield from read_ahead([chain.from_iterable(groups)], self.submit, 1, ahead=2 * self.count + 2)
            return
        several = list(groups)
        # With few files, each has to keep more of the workers busy.
        yield from read_ahead(several, self.submit, self.count, max(2, (self.count + 1) // len(several)))


@contextmanager
def workers_for(request: Request, threads: int) -> Iterator[Workers]:
    """Whatever would stop the workers is found here, before an index is touched."""
    parser = request.options.parser if request.docs is None or is_frame(request.docs) else None
    with ExitStack() as stack:
        if request.cluster is not None:
            cluster = stack.enter_context(connected(request.cluster))
            count, model = cluster.check(request.files, parser)
            yield Workers(cluster.submit, count, model, request.docs, by_file)
            return
        local = ThreadPoolExecutor(threads)
        stack.callback(local.shutdown, wait=False, cancel_futures=True)
        parsers = stack.enter_context(process_pool(threads)) if parser else local
        model = result_of(parsers.submit(inspect_model, parser)) if parser else None

        def run(task: Task) -> list[Event]:
            # Parsing waits here for a free process: work left in loky's queue would leak its semaphores on Ctrl-C.
            return parsers.submit(task.func, *task.args).result() if isinstance(task, Parsing) else task()

        yield Workers(lambda task: local.submit(run, task), threads, model, request.docs)
