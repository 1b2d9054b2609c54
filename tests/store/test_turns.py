"""Writers queue, and neither side shuts the other out."""

import os
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from corpora import LORRY, conllu, is_sound, random_corpus, rows, snapshot

import dvindex
from dvindex import BusyError, DvindexError
from dvindex.ingest import writer
from dvindex.readers import stream
from dvindex.store import locks, transaction


@pytest.fixture
def index(write, new_index):
    return new_index(write("a.conllu", random_corpus(1)))


@pytest.fixture
def in_many_writes(monkeypatch):
    """A file of a few hundred sentences is then written bit by bit, like one of many million words."""
    for module, name, value in (
        (stream, "HEAD_BYTES", 3000),
        (stream, "BLOCK_BYTES", 6000),
        (writer, "FLUSH_WORDS", 300),
    ):
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(transaction, "_TURN", 0.02)


def after_each_write(monkeypatch, action):
    """Call `action` on another thread, which the writer must let in."""
    original = writer.Writer._write

    def write(self, batches):
        original(self, batches)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(action)
            while not running.done():
                self.transaction.make_way()
            running.result()

    monkeypatch.setattr(writer.Writer, "_write", write)


@pytest.mark.slow
def test_threads_that_write_at_once_queue(write, new_index, tmp_path):
    paths = [write(f"{seed}.conllu", random_corpus(seed)) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: dvindex.open(tmp_path / "shared.duckdb", write=True).ingest(path), paths))
    assert snapshot(dvindex.open(tmp_path / "shared.duckdb")) == snapshot(new_index(*paths))
    assert not list(tmp_path.glob(".*"))


@pytest.mark.slow
def test_readers_that_always_overlap_do_not_starve_a_writer(index, write):
    stop = threading.Event()

    def read():
        while not stop.is_set():
            index.sql("SELECT sleep_ms(150)")

    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(read) for _ in range(3)]
        try:
            added = dvindex.open(index.path, write=True, wait=30).ingest(write("b.conllu", conllu(LORRY)))
        finally:
            stop.set()
    assert added[0]["status"] == "added" and not any(reader.exception() for reader in readers)


@pytest.mark.slow
def test_a_slow_query_of_our_own_does_not_fail_a_writer(index, write, monkeypatch):
    monkeypatch.setattr(locks, "FOREIGN_WAIT", 0.1)
    path = write("b.conllu", conllu(LORRY))
    with ThreadPoolExecutor(1) as pool:
        with index.database.reading():
            with pytest.raises(BusyError, match="Waited 0.2 s"):
                pool.submit(dvindex.open(index.path, write=True, wait=0.2).ingest, path).result()
            writing = pool.submit(index.ingest, path)
            with pytest.raises(TimeoutError):
                writing.result(0.6)
        assert writing.result()[0]["status"] == "added"


@pytest.mark.slow
def test_readers_see_the_last_commit_while_a_large_file_is_replaced(
    index, write, new_index, in_many_writes, monkeypatch
):
    index.add_space("news", where="genre=news")

    def answers():
        return snapshot(index), index.sketch("w0"), index.examples("w0"), index.info()["documents"], is_sound(index)

    before, seen = answers(), []
    with monkeypatch.context() as patch:
        after_each_write(patch, lambda: seen.append(answers()))
        index.ingest(path := write("a.conllu", random_corpus(2, 180)))
    assert len(seen) > 1 and all(answer == before for answer in seen)
    fresh = new_index(path)
    fresh.add_space("news", where="genre=news")
    assert snapshot(index) == snapshot(fresh) and is_sound(index)


@pytest.mark.slow
def test_a_file_that_fails_after_a_pause_leaves_nothing(index, write, in_many_writes, monkeypatch):
    before = snapshot(index)
    after_each_write(monkeypatch, index.spaces)
    with pytest.raises(DvindexError, match="column count"):
        index.ingest(write("b.conllu", random_corpus(2, 200) + "1\tbroken\n"))
    assert snapshot(index) == before and is_sound(index)
    assert rows(index, "SELECT count(*) FROM dv_all_words") == rows(index, "SELECT sum(tokens) FROM sources")


@pytest.mark.slow
def test_a_writer_that_dies_in_a_pause_leaves_the_last_commit(index, write, new_index):
    code = """
import os, sys, dvindex
from dvindex.store import database, locks, transaction
transaction._TURN = 0
locks.Flags.any_held = lambda self, kind: kind == locks.WANTS_TO_READ
attach = database.Database._attach
def die_once_words_are_stored(self, connection, patience):
    attach(self, connection, patience)
    if connection.execute("FROM dv_all_words EXCEPT FROM dv_words").fetchall():
        os._exit(9)
database.Database._attach = die_once_words_are_stored
dvindex.open(sys.argv[1], write=True).ingest(sys.argv[2])
"""
    before, path = snapshot(index), write("b.conllu", random_corpus(2))
    assert subprocess.run([sys.executable, "-c", code, index.path, path]).returncode == 9
    assert snapshot(index) == before and is_sound(index)
    index.ingest(path)
    assert snapshot(index) == snapshot(new_index(path.with_name("a.conllu"), path)) and is_sound(index)


def test_temporary_spaces_hold_no_lock_and_follow_the_corpus(index, write):
    spaces = index.temporary_spaces([{"min_count": 1}] * 2)
    assert "lorry" not in next(spaces)
    dvindex.open(index.path, write=True, wait=0).ingest(write("b.conllu", conllu(LORRY)))
    assert next(spaces).most_similar("lorry")[0][0] == "apple"


def test_a_refused_first_ingest_leaves_no_file(write, tmp_path):
    broken = write("corpus/a.conllu", random_corpus(1) + "1\tbroken\n")
    with pytest.raises(DvindexError, match="column count"):
        dvindex.open(tmp_path / "new.duckdb", write=True).ingest(broken)
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]


def test_a_users_file_is_not_taken_for_a_log(write, tmp_path):
    mine = write("new.wal", "my notes")
    with pytest.raises(DvindexError, match="in the way"):
        dvindex.open(tmp_path / "new", write=True).ingest(write("a.conllu", conllu(LORRY)))
    assert mine.read_text() == "my notes"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_nothing_beside_a_private_index_is_readable_by_others(index, write, tmp_path, monkeypatch):
    index.path.chmod(0o600)
    modes, commit = {}, transaction.Transaction.commit

    def note_modes(self):
        commit(self)
        found = [*tmp_path.glob("index0.duckdb*"), *tmp_path.glob(".*work")]
        modes.update({path.suffix: stat.S_IMODE(path.stat().st_mode) for path in found})

    monkeypatch.setattr(transaction.Transaction, "commit", note_modes)
    index.ingest(write("b.conllu", conllu(LORRY)))
    assert modes == {".duckdb": 0o600, ".wal": 0o600, ".dvindex-work": 0o700}
    if os.geteuid() == 0:
        os.chown(index.path, 1234, 1234)
    before = index.path.stat()
    index.compact()
    after = index.path.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
