"""Ingest through `dask scheduler` and `dask worker` processes on 127.0.0.1."""

import gzip
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from corpora import LORRY, conllu, random_corpus, rows, snapshot
from readers.test_spacy import MODEL, doc_of, needs_model, paragraphs, trees, wait_until

import dvindex
from dvindex import DvindexError
from dvindex.ingest import cluster as clusters
from dvindex.ingest.report import IngestError
from dvindex.readers import prose, stream

pytestmark = pytest.mark.slow

distributed = pytest.importorskip("distributed")

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def running(*arguments, **settings):
    process = subprocess.Popen([sys.executable, *map(str, arguments)], **settings)
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


class Dask:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.workers = folder, stack, {}
        self.log = stack.enter_context((folder / "log").open("w"))
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))

    def _start(self, *arguments):
        return self.stack.enter_context(running("-m", "dask", *arguments, *_LOOPBACK, stderr=self.log))

    def ensure_workers(self, count):
        own = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder]
        for _ in range(count - len(self.workers)):
            worker = self._start("worker", self.address, *own)
            self.workers[worker.pid] = worker
        wait_until(lambda: len(self.client.nthreads()) == count)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with ExitStack() as stack:
        yield Dask(tmp_path_factory.mktemp("dask"), stack)


@pytest.fixture
def dask(scheduler):
    scheduler.ensure_workers(2)
    return scheduler


@pytest.fixture
def parsed(write, tmp_path, monkeypatch):
    """A folder that makes several tasks, of which the largest file's are blocks cut by the coordinator."""
    for name in ("HEAD_BYTES", "BLOCK_BYTES"):
        monkeypatch.setattr(stream, name, 20_000)
    monkeypatch.setattr(clusters, "WHOLE_FILE_BYTES", 40_000)
    for seed in range(12):
        write(f"parsed/{seed}.conllu", random_corpus(seed))
    write("parsed/copy.conllu.gz", gzip.compress(random_corpus(0).encode()))
    write("parsed/large.conllu", random_corpus(20, 400))
    write("parsed/notes.txt", "Not a corpus.")
    return tmp_path / "parsed"


def test_parsed_files_give_the_local_index(dask, parsed, new_index, write):
    local, remote, reports = new_index(), new_index(), []
    for index in (local, remote):
        index.add_space("news", context="window:2")
    expected = local.ingest(parsed)
    assert remote.ingest(parsed, cluster=dask.address, progress=lambda *each: reports.append(each)) == expected
    assert snapshot(remote) == snapshot(local)
    assert len(reports) > 3
    assert reports[-1][2] >= local.info()["tokens"]

    write("parsed/1.conllu", random_corpus(30))
    (parsed / "2.conllu").rename(parsed / "moved.conllu")
    assert remote.ingest(parsed, cluster=dask.client) == local.ingest(parsed)
    assert snapshot(remote) == snapshot(local)
    assert dask.client.status == "running"


@needs_model
def test_raw_text_gives_the_local_index(dask, new_index, write, tmp_path, monkeypatch):
    write("texts/large.txt", "\n".join(paragraphs(0, 100)))
    write("texts/parsed.conllu", conllu(LORRY))
    for seed in range(1, 12):
        write(f"texts/{seed}.txt", "\n\n".join(paragraphs(seed, 3)))
    expected = snapshot(new_index(tmp_path / "texts", parser=MODEL))
    monkeypatch.setattr(prose, "BLOCK_BYTES", 3_000)
    assert snapshot(new_index(tmp_path / "texts", parser=MODEL, cluster=dask.client)) == expected


def test_docs_and_standard_input_are_sent_to_the_workers(dask, new_index, write):
    docs, local = [doc_of(each) for each in trees(0, 30)], new_index()
    remote = new_index(docs, cluster=dask.client)
    command = [sys.executable, "-m", "dvindex", "ingest", remote.path, "-", "--cluster", dask.address]
    subprocess.run(command, input=conllu(LORRY).encode(), check=True, capture_output=True)
    local.ingest(docs)
    local.ingest(write("same.conllu", conllu(LORRY)))
    assert snapshot(remote)["association"] == snapshot(local)["association"] != []


def test_faults_are_reported_and_skipped_as_locally(dask, parsed, new_index, write):
    bad = conllu("Dogs/NOUN/2/nsubj bark/VERB/9/root")
    write("parsed/bad-small.conllu", conllu(LORRY) + bad)
    write("parsed/bad-large.conllu", random_corpus(21, 400) + bad)
    found = []
    for cluster in (None, dask.client):
        index = new_index()
        with pytest.raises(IngestError, match="bad-small.conllu, line 9: HEAD 9") as caught:
            index.ingest(parsed, cluster=cluster)
        index.ingest(parsed, cluster=cluster, skip_invalid=True)
        assert len(rows(index, "FROM rejects")) == 2
        found.append((sorted(map(str, caught.value.errors)), snapshot(index)))
    assert found[0] == found[1]


def test_a_killed_worker_loses_nothing(dask, parsed, new_index, tmp_path):
    held = tmp_path / "held"

    def hold_one_job():
        """The first job to get here says in which process it is, and never ends."""
        import os
        import threading

        from dvindex.ingest import reading

        def read_pack(*arguments, real=reading.read_pack):
            try:
                os.symlink(str(os.getpid()), held)
            except FileExistsError:
                reading.read_pack = real
                return real(*arguments)
            return threading.Event().wait()

        reading.read_pack = read_pack

    victim = next(iter(dask.client.nthreads()))
    expected = snapshot(new_index(parsed))
    dask.client.run(hold_one_job, workers=[victim])
    with ThreadPoolExecutor(1) as thread:
        ingest = thread.submit(new_index, parsed, cluster=dask.client)
        wait_until(held.is_symlink)
        dask.workers.pop(int(held.readlink().name)).kill()
        index = ingest.result()
    assert snapshot(index) == expected


_DYING = """
import os, signal, sys
from dvindex.cli.main import run
from dvindex.readers import stream
from dvindex.ingest import writer

def commit(self, real=writer.Writer.commit):
    finished = bool(self.finished)
    real(self)
    if finished:
        os.kill(os.getpid(), signal.SIGKILL)

stream.BLOCK_BYTES, writer.FLUSH_WORDS, writer.Writer.commit = 20_000, 1, commit
run(sys.argv[1:])
"""


def test_the_same_command_finishes_after_the_coordinator_is_killed(dask, parsed, new_index, cli, tmp_path):
    arguments = ["ingest", tmp_path / "killed.duckdb", parsed, "--cluster", dask.address, "--json"]
    assert subprocess.run([sys.executable, "-c", _DYING, *arguments], check=False).returncode == -9
    assert {"unchanged", "added"} <= {row["status"] for row in cli(*arguments).json}
    assert snapshot(dvindex.open(tmp_path / "killed.duckdb")) == snapshot(new_index(parsed))


@pytest.fixture
def refusal(new_index, write):
    def refusal(cluster, **options):
        index = new_index()
        with pytest.raises(DvindexError) as caught:
            index.ingest(write("a.conllu", conllu(LORRY)), cluster=cluster, **options)
        assert not index.path.exists()
        return str(caught.value)

    return refusal


def test_another_version_is_refused(dask, refusal, monkeypatch):
    monkeypatch.setattr(clusters, "VERSION", "99.0")
    assert f"has dvindex {dvindex.__version__}. " in refusal(dask.client)


def test_a_missing_model_is_refused(dask, refusal):
    assert " -m spacy download en_absent_sm" in refusal(dask.client, parser="en_absent_sm")


@pytest.mark.parametrize("change", [lambda path: path.unlink(), lambda path: path.write_text("other")])
def test_files_that_workers_see_otherwise_are_refused(dask, refusal, monkeypatch, tmp_path, change):
    def ask_after_a_change(self, call, real=clusters.Cluster._on_every_worker):
        change(tmp_path / "a.conllu")
        return real(self, call)

    monkeypatch.setattr(clusters.Cluster, "_on_every_worker", ask_after_a_change)
    assert f"has other contents in: {tmp_path / 'a.conllu'}" in refusal(dask.client)


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler_is_refused(refusal, monkeypatch, listening):
    monkeypatch.setattr(clusters, "WAIT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listening:
            ours.listen()
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert f"Cannot reach a Dask scheduler at {address}" in refusal(address)


def test_a_scheduler_without_workers_or_one_that_dies_is_explained(refusal, new_index, parsed, monkeypatch):
    monkeypatch.setattr(clusters, "WAIT_SECONDS", 0.3)
    with ExitStack() as stack:
        dask = Dask(parsed.parent, stack)
        assert "has no workers" in refusal(dask.client)
        dask.ensure_workers(1)
        dask.client.close()

        def submit(self, work, real=clusters.Cluster.submit):
            dask.scheduler.kill()
            return real(self, work)

        monkeypatch.setattr(clusters, "WAIT_SECONDS", 2)
        monkeypatch.setattr(clusters.Cluster, "submit", submit)
        with pytest.raises(DvindexError, match="connection to the Dask cluster was lost"):
            new_index(parsed, cluster=dask.address)
