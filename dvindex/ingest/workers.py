"""Where an ingest's blocks are worked on."""

from collections.abc import Generator, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace

from dvindex.corpus import stream as streams
from dvindex.ingest.pieces import Event
from dvindex.ingest.plan import Request
from dvindex.ingest.reading import Job, Step, group_files, read_ahead


@dataclass
class Workers:
    executor: Executor
    count: int

    def steps(self, job: Job) -> Iterator[Iterator[Step]]:
        return (replace(job, files=files).steps() for files in group_files(job.files, streams.BLOCK_BYTES))

    def events(self, job: Job) -> Generator[tuple[list[Event], int], None, None]:
        jobs = list(self.steps(job))
        # With few files, each has to keep more of the workers busy.
        yield from read_ahead(
            jobs, self.executor.submit, self.count, ahead=max(2, (self.count + 1) // len(jobs))
        )


@contextmanager
def workers_for(request: Request, threads: int) -> Iterator[Workers]:
    executor = ThreadPoolExecutor(threads)
    try:
        yield Workers(executor, threads)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
