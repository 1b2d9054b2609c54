"""Indexes that released versions wrote. To make a fixture, run this file under the release: test_upgrade.py OUT.gz"""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import pytest
from corpora import LORRY, cells, conllu, is_sound, random_corpus, rows, snapshot

import dvindex
from dvindex.store import schema, sentences

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDER = "/corpus"  # where the fixture's files were
FILES = {
    "random.conllu": random_corpus(1) + "1\tbroken\n",
    "typed.conllu": conllu(
        "# text = She  carried the ΟΔΟΣ out",
        "She/she/PRON/2/nsubj carried/carry/VERB/0/root the/DET/4/det ΟΔΟΣ/NOUN/2/obj out/ADP/2/compound:prt",
        "# speaker = Ayşe",
        "İzmir/PROPN/3/nsubj:pass was/be/AUX/3/aux:pass built/build/VERB/0/root on/ADP/5/case hills/hill/NOUN/3/obl",
    ),
    "graph.txt": "[(dogs.n)(chase.v)(cats.n)]\n[[0 1 0 (Sp)][1 2 0 (Op)][0 2 0 (AN)]]\n[0]\n",
}
SPACES = {
    "paper": {"preset": "pado-lapata"},
    "changed": {"preset": "pado-lapata", "similarity": "lin", "dimensions": 5},
    "news": {"preset": "lin", "where": "genre=news"},
    "own": {"templates": ["*:*:*", "*:*:*,*:*:*"], "value": "length", "targets": "form"},
    "joined": {"context": "direct", "beside": [{"context": "window:2"}], "split_particles": True},
}


def build(path, folder):
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    index = dvindex.open(path, write=True)
    for name in FILES:
        index.ingest(folder / name, skip_invalid=True, meta={"year": 1900})
    for name, options in SPACES.items():
        index.add_space(name, **options)
    with duckdb.connect(path) as connection:
        connection.execute(
            "CREATE TABLE mine AS SELECT 7 AS x; CREATE VIEW my_words AS SELECT count(*) FROM words, mine"
        )
    return index


@pytest.fixture
def old(write):
    return write("old.duckdb", gzip.decompress((FIXTURES / "format-1-varied.duckdb.gz").read_bytes()))


def format_of(path):
    with duckdb.connect(path, read_only=True) as connection:
        return connection.execute("SELECT format_version FROM dv_index").fetchall()[0][0]


def answers(index, tmp_path):
    found = snapshot(index), index.sketch("carry out"), index.examples("izmir"), index.lookup("οδος")
    return repr(found).replace(str(tmp_path / "corpus"), FOLDER)


def test_format_1_opens_whole_and_equals_a_fresh_build(old, tmp_path, monkeypatch):
    monkeypatch.setattr(sentences, "BATCH_WORDS", 70)
    assert format_of(old) == 1
    index, fresh = dvindex.open(old, write=True), build(tmp_path / "fresh.duckdb", tmp_path / "corpus")

    assert (
        format_of(old) == schema.latest() and answers(index, tmp_path) == answers(fresh, tmp_path) and is_sound(index)
    )
    index.compact()
    assert rows(index, "FROM mine") == [(7,)] and rows(index, "FROM my_words") == rows(fresh, "FROM my_words")
    index.remove(f"{FOLDER}/random.conllu", f"{FOLDER}/graph.txt")
    fresh.remove(tmp_path / "corpus/random.conllu", tmp_path / "corpus/graph.txt")
    assert answers(index, tmp_path) == answers(fresh, tmp_path) and is_sound(index)


def test_format_2_opens_whole_and_equals_a_fresh_build(write, tmp_path):
    stored = write("old.duckdb", gzip.decompress((FIXTURES / "format-2.duckdb.gz").read_bytes()))
    assert format_of(stored) == 2
    index, fresh = dvindex.open(stored), build(tmp_path / "fresh.duckdb", tmp_path / "corpus")
    assert answers(index, tmp_path) == answers(fresh, tmp_path) and is_sound(index)


def test_the_papers_figure_survives_an_upgrade_and_updates(write):
    stored = gzip.decompress((FIXTURES / "format-1.duckdb.gz").read_bytes())
    index = dvindex.open(write("old.duckdb", stored), write=True)
    assert cells(index, "figure-6")["lorry", "NOUN", "apple"] == 0.5
    assert [row["text"] for row in index.examples("lorry")] == ["A lorry might carry sweet apples"]
    index.ingest(write("more.conllu", conllu("# newdoc", "# genre = news", LORRY, LORRY)))
    index.remove("lorry")
    assert cells(index, "figure-6")["lorry", "NOUN", "apple"] == 1 and is_sound(index)


def test_the_same_files_are_read_once_more_for_what_was_never_stored(old, tmp_path):
    index = dvindex.open(old, write=True)
    path = tmp_path / "typed.conllu"
    path.write_text(FILES["typed.conllu"])
    assert [index.ingest(path)[0]["status"] for _ in range(2)] == ["replaced", "unchanged"]
    assert rows(index, "SELECT count(*) FROM sentences") == [(43,)] and is_sound(index)


def test_a_kill_during_the_upgrade_loses_nothing(old):
    code = """
import os, sys, dvindex
from dvindex.ingest import upgrade
upgrade.put_counting = lambda *_: os._exit(9)  # every table has been rewritten by then
dvindex.open(sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", code, old]).returncode == 9
    assert format_of(old) == 1
    index = dvindex.open(old)
    assert is_sound(index) and rows(index, "SELECT count(*) FROM sentences") == [(43,)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        built = build(Path(scratch, "index.duckdb"), Path(FOLDER))
        built.compact()
        Path(sys.argv[1]).write_bytes(gzip.compress(built.path.read_bytes(), mtime=0))
