"""An ingest's work as tasks on a Dask cluster. Dask schedules them, and runs those of a lost worker again."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Any
from weakref import WeakSet

from dvindex.core.errors import DvindexError, UsageError, import_extra, parameter, some
from dvindex.core.version import VERSION
from dvindex.ingest.blocks import Event
from dvindex.ingest.reading import FileGroup, Queued, Task, group_files
from dvindex.readers import prose
from dvindex.readers import stream as streams
from dvindex.readers.discover import SourceFile, is_compressed
from dvindex.readers.spacy_model import Model, inspect_model

WAIT_SECONDS = 4.0  # for the scheduler to answer, and then for a first worker
WHOLE_FILE_BYTES = 64 << 20  # of parsed text; the result of a larger file is too much to send at once
_COMPRESSION = 6
_COMPARED_FILES, _COMPARED_BYTES = 20, 4096
_VERSION_NAME = "dvindex.core.version:VERSION"


def by_file(group: FileGroup) -> Iterator[Iterator[Queued]]:
    """Workers open files themselves, except those that this process has to cut up or may be able to skip."""
    group_bytes = prose.BLOCK_BYTES if group.model else streams.BLOCK_BYTES
    most_bytes = 4 * prose.BLOCK_BYTES if group.model else WHOLE_FILE_BYTES
    for files in group_files(group.files, group_bytes, _text_size):
        part = group.part(files)
        if part.suspects or any(file.is_stream for file in files) or sum(map(_text_size, files)) > most_bytes:
            yield part.queue()
        else:
            yield iter([Queued(replace(part, known=set(), refused=set()).run, sum(file.size for file in files))])


def _text_size(file: SourceFile) -> int:
    return file.size * _COMPRESSION if is_compressed(file.path) else file.size


@dataclass
class _Result:
    """In a bare list Dask would serialise each event by its own rules."""

    events: list[Event]


def dvindex_ingest(version: str, task: Task) -> _Result:
    """The task, under the name that Dask's dashboard shows."""
    if version != VERSION:
        raise DvindexError(f"A worker that joined late has dvindex {VERSION}, and this is {version}.")
    return _Result(task())


@contextmanager
def _explained() -> Iterator[None]:
    distributed = import_extra("distributed", "cluster")
    try:
        yield
    except distributed.KilledWorker as error:
        raise DvindexError(
            "Several workers died on the same task, perhaps for lack of memory; their logs say why. "
            "The index is intact, and the same command carries on."
        ) from error
    except (CancelledError, OSError, distributed.client.ClosedClientError) as error:
        raise DvindexError(
            "The connection to the Dask cluster was lost. The index is intact, and the same command carries on."
        ) from error


@dataclass
class _Submitted:
    """A result stays on its worker until the writer is nearly ready for it."""

    future: Any

    def result(self) -> list[Event]:
        with _explained():
            # Dask never settles a task that was submitted while it was trying to reconnect.
            while not self.future.done():
                if self.future.client.status != "running":
                    raise CancelledError
                time.sleep(0.005)
            return self.future.result().events


class Cluster:
    def __init__(self, client: Any) -> None:
        self.client = client
        self._futures: WeakSet[Any] = WeakSet()

    def submit(self, task: Task) -> _Submitted:
        # Blocks travel inside the task, since Dask cannot restore scattered data that a worker took with it.
        with _explained():
            future = self.client.submit(dvindex_ingest, VERSION, task, pure=False)
        self._futures.add(future)
        return _Submitted(future)

    def cancel(self) -> None:
        if self.client.status == "running":
            with suppress(OSError):
                self.client.cancel(list(self._futures))

    def check(self, files: list[SourceFile], parser: str | None) -> tuple[int, Model | None]:
        """Refuse a cluster that could not do the work. Returns its number of threads, and the model."""
        try:
            self.client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            address = self.client.scheduler.address
            raise DvindexError(
                f"The Dask scheduler at {address} has no workers. Start some, as in: dask worker {address}"
            ) from None
        with _explained():
            self._check_versions()
            self._check_files(list({file.archive or file.path: 0 for file in files if not file.is_stream}))
            return sum(self.client.nthreads().values()), self._check_model(parser) if parser else None

    def _check_versions(self) -> None:
        # By a function of the standard library, which a worker without dvindex can run too.
        found = self.client.run(resolve_name, _VERSION_NAME, on_error="return")
        versions = {f"The worker {worker}": version for worker, version in found.items()}
        try:
            versions["The scheduler"] = self.client.run_on_scheduler(resolve_name, _VERSION_NAME)
        except ImportError as error:
            versions["The scheduler"] = error
        for who, version in versions.items():
            if version != VERSION:
                has = f"has dvindex {version}" if isinstance(version, str) else f"cannot import dvindex ({version})"
                raise DvindexError(f"{who} {has}. The scheduler and every worker need dvindex {VERSION}.")

    def _on_every_worker(self, call: Callable[[], Any]) -> dict[str, Any]:
        answers = self.client.run(_off_the_loop, call, on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, Exception):
                raise DvindexError(f"On the worker {worker}: {answer}") from answer
        return answers

    def _check_files(self, paths: list[str]) -> None:
        """Every file's size is compared, and the opening bytes of a few."""
        step = len(paths) // _COMPARED_FILES + 1
        ours = {path: _look(path, opening=i % step == 0) for i, path in enumerate(paths)}
        readable = {path: look for path, look in ours.items() if look}
        for worker, differing in self._on_every_worker(partial(_differing, readable)).items():
            if differing:
                raise DvindexError(
                    f"The worker {worker} cannot read, or has other contents in: {some(differing, 3)}. "
                    "Every worker must see the input files under the same paths, as on a shared file system."
                )

    def _check_model(self, parser: str) -> Model:
        name = os.path.abspath(parser) if os.path.isdir(parser) else parser
        models = self._on_every_worker(partial(inspect_model, name))
        holders = {model: worker for worker, model in models.items()}
        if len(holders) > 1:
            found = [f"{model.version} on {worker}" for model, worker in holders.items()]
            raise DvindexError(f"The workers have different versions of {parser}: {some(found, 3)}.")
        return next(iter(holders))


async def _off_the_loop(call: Callable[[], Any]) -> Any:
    """`Client.run` uses a worker's event loop, which must stay free to answer the scheduler."""
    return await asyncio.to_thread(call)


def _look(path: str, opening: bool) -> tuple[int, bytes] | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fstat(file.fileno()).st_size, file.read(_COMPARED_BYTES if opening else 0)
    except OSError:
        return None


def _differing(expected: dict[str, tuple[int, bytes]]) -> list[str]:
    return [path for path, look in expected.items() if _look(path, opening=bool(look[1])) != look]


def _connect(address: Any) -> Any:
    if not address:  # Dask would start a cluster of its own
        raise UsageError(f"{parameter('cluster')} needs the address of a Dask scheduler, such as tcp://10.0.0.5:8786.")
    client_class = import_extra("distributed", "cluster").Client
    attempt: Future[Any] = Future()

    def connect() -> None:
        try:
            attempt.set_result(client_class(address, timeout=WAIT_SECONDS, set_as_default=False))
        except Exception as error:
            attempt.set_exception(error)

    # Dask's timeout does not cover the handshake, so an open but silent port would hold us for ever.
    threading.Thread(target=connect, daemon=True).start()
    try:
        return attempt.result(WAIT_SECONDS + 1)
    except Exception as error:  # what another kind of server answers can fail in any way
        raise DvindexError(
            f"Cannot reach a Dask scheduler at {address}. Is it running, and is that its address? "
            f"({str(error) or 'It does not answer.'})"
        ) from error


@contextmanager
def connected(cluster: Any) -> Iterator[Cluster]:
    """To an address, or through the user's own Client, which stays open."""
    distributed = import_extra("distributed", "cluster")
    with ExitStack() as stack:
        if not isinstance(cluster, distributed.Client):
            cluster = _connect(cluster)
            stack.callback(cluster.close)
        elif cluster.status != "running" or cluster.asynchronous:
            raise UsageError("The Dask Client must be open, and not asynchronous.")
        quiet = {"distributed.admin.large-graph-warning-threshold": "1GB"}  # blocks are sent on purpose
        stack.enter_context(import_extra("dask", "cluster").config.set(quiet))
        tasks = Cluster(cluster)
        stack.callback(tasks.cancel)
        yield tasks
