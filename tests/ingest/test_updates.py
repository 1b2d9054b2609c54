"""Whatever has happened to an index, it equals one built afresh."""

import gzip
import itertools
import random
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from corpora import LORRY, cells, conllu, random_corpus, rows, snapshot
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

import dvindex
from dvindex import DvindexError
from dvindex.ingest import writer
from dvindex.readers import stream
from dvindex.store import runs, sentences

pytestmark = pytest.mark.slow

SPACES = {
    "long": {"templates": ["*:*:*", "*:*:*,*:*:*,*:*:*"], "value": "length", "basis": "relation-word"},
    "news": {"context": "medium", "value": "length", "where": ["genre!=fiction"]},
    "near": {"context": "window:2", "targets": "form"},
}
names = st.sampled_from(["a.conllu", "b.conllu", "sub/c.conllu", "sub/d.conllu"])
contents = st.integers(0, 5)


def content(number):
    return "# genre = none\n" + conllu(LORRY) + random_corpus(number, sentences=4 + 12 * (number % 6))


def neighbours(space):
    try:
        return space.most_similar("w0/NOUN")
    except DvindexError as error:
        return str(error)


class Updates(RuleBasedStateMachine):
    @initialize(small_blocks=st.booleans())
    def start(self, small_blocks):
        self.patch, self.folder = pytest.MonkeyPatch(), Path(tempfile.mkdtemp()).resolve()
        if small_blocks:
            for module, name, value in (
                (stream, "HEAD_BYTES", 3000), (stream, "BLOCK_BYTES", 3000), (writer, "FLUSH_WORDS", 150),
                (sentences, "BATCH_WORDS", 100), (runs, "_FAN_IN", 3),
            ):  # fmt: skip
                self.patch.setattr(module, name, value)
        self.corpus, self.numbers = self.folder / "corpus", itertools.count()
        self.held, self.spaces = {}, set()  # what the index should hold
        self.index = self.new_index()
        self.ingest_file("a.conllu", 0)
        self.reader = dvindex.open(self.index.path).space()

    def new_index(self):
        return dvindex.open(self.folder / f"{next(self.numbers)}.duckdb", write=True)

    def write(self, name, number):
        path = self.corpus / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content(number))
        return path

    def hold(self, name, number):
        """A new name for a content whose file has gone is a move."""
        if self.held.get(name) != number:
            gone = [each for each, held in self.held.items() if held == number and not (self.corpus / each).exists()]
            self.held = {each: held for each, held in self.held.items() if each not in gone} | {name: number}

    @rule(name=names, number=contents)
    def ingest_file(self, name, number):
        self.index.ingest(self.write(name, number))
        self.hold(name, number)

    @rule(files=st.dictionaries(names, contents, min_size=1))
    def rewrite_the_folder_and_prune(self, files):
        shutil.rmtree(self.corpus)
        self.corpus.mkdir()
        for name, number in files.items():
            self.write(name, number)
        self.index.ingest(self.corpus, prune=True)
        self.held = dict(files)

    @precondition(lambda self: self.held)
    @rule(choice=st.integers(0, 9), from_disk=st.booleans())
    def remove(self, choice, from_disk):
        name = sorted(self.held)[choice % len(self.held)]
        if from_disk:
            (self.corpus / name).unlink()
        self.index.remove(self.corpus / name)
        del self.held[name]

    @rule(name=names, number=contents)
    def merge(self, name, number):
        number = self.held.get(name, number)
        other = self.new_index()
        other.ingest(self.write(name, number))
        self.index.merge(other.path)
        self.held[name] = number

    @rule(files=st.dictionaries(names, contents, min_size=2, max_size=3))
    def write_from_several_threads(self, files):
        # Contents that nothing else has, so that the outcome does not depend on which thread comes first.
        files = {name: 6 + next(self.numbers) for name in files}
        paths = [self.write(name, number) for name, number in files.items()]
        with ThreadPoolExecutor(5) as pool:
            jobs = [pool.submit(dvindex.open(self.index.path, write=True).ingest, path) for path in paths]
            jobs += [pool.submit(self.index.compact), pool.submit(neighbours, self.reader)]
        for job in jobs:
            job.result()
        self.held |= files

    @rule()
    def compact(self):
        self.index.compact()

    @precondition(lambda self: self.held)
    @rule(name=st.sampled_from(sorted(SPACES)))
    def add_or_drop_a_space(self, name):
        if name in self.spaces:
            self.index.drop_space(name)
        else:
            self.index.add_space(name, **SPACES[name])
        self.spaces ^= {name}

    @rule()
    def ask(self):
        assert neighbours(self.reader) == neighbours(self.fresh().space())

    def fresh(self):
        fresh = self.new_index()
        seed = self.folder / "seed.conllu"
        seed.write_text("# genre = seed\n" + conllu(LORRY))
        if not self.held:
            fresh.ingest(seed)
        else:
            fresh.ingest(*(self.corpus / name for name in self.held))
        for name in self.spaces:
            fresh.add_space(name, **SPACES[name])
        if not self.held:
            fresh.remove(seed)
        return fresh

    def teardown(self):
        if hasattr(self, "patch"):
            self.patch.undo()
            fresh = self.fresh()
            assert snapshot(self.index) == snapshot(fresh)
            assert self.index.info()["fingerprint"] == fresh.info()["fingerprint"]
            assert neighbours(self.reader) == neighbours(fresh.space())
            assert not any(row["differences"] for row in self.index.check())
            shutil.rmtree(self.folder)


TestUpdates = pytest.mark.slow(Updates.TestCase)
TestUpdates.settings = settings(max_examples=10, stateful_step_count=10)


def test_pieces_in_any_order_and_any_threads_give_the_same_index(write, new_index, tmp_path):
    paths = [write(f"{i}.conllu", random_corpus(i)) for i in range(5)]
    whole = new_index(*paths, preset="pado-lapata")
    random.Random(0).shuffle(paths)
    pieces = dvindex.open(tmp_path / "pieces.duckdb", write=True, threads=1)
    for path in paths:
        pieces.ingest(path, preset="pado-lapata")
    assert snapshot(pieces) == snapshot(whole)
    a, b = whole.space().matrix(), pieces.space().matrix()
    assert (a.rows, a.columns) == (b.rows, b.columns) and (a.values != b.values).nnz == 0
    assert [row["text"] for row in pieces.examples("w1")] == [row["text"] for row in whole.examples("w1")]


@pytest.mark.parametrize("head_bytes", [stream.HEAD_BYTES, 500])
def test_moved_copied_and_recompressed_files_count_once(write, new_index, monkeypatch, head_bytes):
    monkeypatch.setattr(stream, "HEAD_BYTES", head_bytes)
    first = write("a.conllu", random_corpus(1))
    index = new_index(first)
    counts = cells(index)

    def status(path):
        (row,) = index.ingest(path)
        assert cells(index) == counts
        return row["status"]

    assert status(first) == "unchanged"
    packed = write("b.conllu.gz", gzip.compress(first.read_bytes()))
    assert status(packed) == "duplicate"
    moved = first.rename(first.with_name("c.conllu"))
    assert status(moved) == "moved"
    assert "still counts" in index.remove(packed)[0]["note"] and cells(index) == counts
    index.remove(moved)
    assert cells(index) == {} and rows(index, "FROM target_marginals") == []


def test_a_failed_replacement_leaves_the_old_version(write, new_index):
    path = write("a.conllu", random_corpus(1))
    index = new_index(path)
    before = snapshot(index)
    path.write_text(random_corpus(2) + "1\tbroken\n")
    with pytest.raises(DvindexError, match="column count"):
        index.ingest(path)
    with pytest.raises(DvindexError, match="not in the index"):
        index.remove(path, "other.conllu")
    assert snapshot(index) == before


def test_merge_refuses_conflicts_and_changes_nothing(write, new_index):
    path = write("a.conllu", random_corpus(1))
    index = new_index(path)
    before = snapshot(index)
    fine = new_index(write("b.conllu", random_corpus(2)))
    fine.add_space("window")
    with pytest.raises(DvindexError, match="'default' has one definition"):
        index.merge(fine.path, new_index(path, preset="lin").path)
    path.write_text(random_corpus(3))
    with pytest.raises(DvindexError, match="a.conllu has one content"):
        index.merge(fine.path, new_index(path).path)
    assert snapshot(index) == before


def test_merge_carries_metadata_rejects_and_spaces(write, new_index):
    paths = [
        write("a.conllu", random_corpus(1) + "1\tbroken\n"),
        write("b.conllu", random_corpus(2)),
        write("c.conllu", ""),
    ]
    parts = [new_index(path, skip_invalid=True, meta={"year": 1900}) for path in paths]
    whole = new_index(*paths, skip_invalid=True, meta={"year": 1900})
    for index in (parts[1], whole):
        index.add_space("old", where="year<2000")
    merged = new_index()
    merged.merge(*(part.path for part in parts))
    assert snapshot(merged) == snapshot(whole)


def test_compact_shrinks_the_file_and_erases_removed_words(write, new_index):
    secret = write(
        "secret.conllu",
        conllu("Zanzibarish/PROPN/2/nsubj go/VERB/0/root") + random_corpus(1, 20_000, vocabulary=30_000),
    )
    index = new_index(secret)
    index.ingest(write("kept.conllu", random_corpus(2)))
    index.remove(secret)
    before = snapshot(index)
    sizes = index.compact()
    assert sizes["bytes_after"] < sizes["bytes_before"] and snapshot(index) == before
    assert (
        rows(
            index,
            "SELECT word FROM dv_types WHERE word LIKE 'zan%' UNION SELECT word FROM dv_terms WHERE word LIKE 'zan%'",
        )
        == []
    )
    index.ingest(secret)
    assert not any(row["differences"] for row in index.check())


def test_a_file_under_a_linked_folder_has_one_name(write, new_index, tmp_path):
    real = write("real/a.conllu", random_corpus(1))
    write("corpus/b.conllu", random_corpus(2))
    (tmp_path / "corpus/link").symlink_to(real.parent)
    (tmp_path / "corpus/loop").symlink_to("loop")
    index = new_index(tmp_path / "corpus")
    real.write_text(random_corpus(3))
    assert index.ingest(tmp_path / "corpus/link/a.conllu")[0]["status"] == "replaced"
    with pytest.raises(DvindexError, match="Did you mean the file .*link/a.conllu"):
        index.remove("a.conllu")
    assert len(index.remove(tmp_path / "corpus")) == 2
