"""An output replaces the file that was named and what we provably wrote, and nothing else."""

import json
import os
from pathlib import Path

import pytest
from corpora import random_corpus

pytestmark = pytest.mark.slow


@pytest.fixture
def db(write, new_index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return new_index(write("corpus.txt", random_corpus(1, sentences=200, vocabulary=12))).path


@pytest.fixture
def refused(cli, db, tmp_path):
    """Runs a command that must fail and change no file, and returns its message."""

    def contents():
        return {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file() and path.suffix != ".lock"}

    def refused(*arguments):
        before, outcome = contents(), cli(*arguments)
        assert (outcome.status, contents()) == (1, before), outcome
        return outcome.err

    return refused


def record(name):
    return json.loads(Path(name).read_text())


def test_a_source_or_the_index_is_spared_under_any_name(db, refused):
    os.link("corpus.txt", "hard.tsv")
    os.symlink("corpus.txt", "soft.txt")
    os.symlink(".", "here")
    for name in ("corpus.txt", "hard.tsv", "soft.txt", "here/corpus.txt"):
        assert "a file of the corpus" in refused("export", db, name)
    assert "a file of the corpus" in refused("thesaurus", db, "hard.tsv")
    os.link(db, "index.bin")
    os.symlink(f"{db}.wal", "log.npz")
    assert "the index." in refused("export", db, "index.bin")
    assert "the index's log" in refused("export", db, "log.npz")


def test_a_source_that_was_ingested_through_a_link_is_spared(cli, db, write, refused):
    os.symlink(write("real.txt", random_corpus(2)), "link.conllu")
    assert cli("ingest", db, "link.conllu").status == 0
    assert "a file of the corpus" in refused("export", db, "real.txt")


@pytest.mark.parametrize("option", ["--words", "--stop-words"])
def test_the_commands_own_input_is_spared(cli, db, write, refused, option):
    write("list.tsv", "w1\n")
    for command in ("export", "thesaurus"):
        assert "an input" in refused(command, db, "./list.tsv", option, "list.tsv")
    assert cli("export", db, "m.npz").status == 0
    assert "an input" in refused("export", db, "m.npz", option, "m.rows.tsv", "--association", "frequency")


def test_a_plot_spares_inputs_and_sources(db, write, refused):
    write("gold.tsv", "w1\tw2\t1\nw1\tw3\t2\nw2\tw3\t3\n")
    write("mine.svg", "*:*:*\n")
    os.link("gold.tsv", "gold.png")
    os.link("corpus.txt", "corpus.pdf")
    for command, *arguments in [
        ("similarity", "gold.tsv", "--plot", "gold.png"),
        ("similarity", "gold.tsv", "--plot", "corpus.pdf"),
        ("choice", "gold.tsv", "--plot", "gold.png"),
        ("priming", "gold.tsv", "--plot", "gold.png"),
        ("thesaurus", "--roget", "gold.tsv", "--plot", "gold.png"),
        ("senses", "--stop-words", "mine.svg", "--plot", "mine.svg"),
        ("grid", "gold.tsv", "--vary", "templates=mine.svg", "--plot", "mine.svg"),
    ]:
        assert "Cannot write" in refused("eval", command, db, *arguments)


def test_labels_are_replaced_only_as_we_wrote_them(cli, db, write, refused):
    write("mine.columns.tsv", "mine\n")
    assert "mine.columns.tsv is not" in refused("export", db, "mine.npz")
    bystander = write("m.npz.rows.tsv", "mine\n")
    for word in ("w1", "w2"):
        assert cli("export", db, "m.npz", "--words", write("list", word)).status == 0
        assert f"\n{word}\t" in Path("m.rows.tsv").read_text()
    assert bystander.read_text() == "mine\n"
    write("m.rows.tsv", Path("m.rows.tsv").read_text().replace("w2", "w9"))
    assert "m.rows.tsv is not" in refused("export", db, "m.npz")


def test_no_matrix_is_left_with_anothers_labels(cli, db, write, refused):
    assert [cli("export", db, name).status for name in ("m.npz", "m.mtx", "m.npz")] == [0, 0, 0]
    assert "labels m.mtx" in refused("export", db, "m.npz", "--words", write("list", "w1"))
    os.remove("m.mtx")
    assert cli("export", db, "m.npz", "--words", "list").status == 0


def test_every_export_keeps_a_record(cli, db, write, refused):
    own = write("mine.json", '{"fingerprint": "x", "file": "mine.npz"}')
    assert [cli("export", db, "mine.npz").status for _ in range(2)] == [0, 0]
    assert record("mine.npz.json")["rows"] and record(own) == {"fingerprint": "x", "file": "mine.npz"}
    write("mine.npz.json", Path("mine.npz.json").read_text().replace('"default"', '"edited"'))
    assert "would overwrite" in refused("export", db, "mine.npz")

    for name in ("m.npz", "m.tsv"):
        cli("export", db, name)
    assert [record(name)["file"] for name in ("m.npz.json", "m.json")] == ["m.npz", "m.tsv"]
    assert cli("export", db, "m.npz.csv").status == 0 and record("m.npz.json")["file"] == "m.npz"
    cli("export", db, "m.npz", "--words", write("list", "w1"))
    assert [record(name)["rows"] for name in ("m.json", "m.npz.json")] == [1, 1]
    assert record("m.tsv.json")["file"] == "m.tsv"


def test_an_export_without_digests_is_replaced_unless_it_was_edited(cli, db, write, refused):
    def as_in_version_0_1(stem):
        cli("export", db, f"{stem}.npz")
        plain = {key: value for key, value in record(f"{stem}.json").items() if not key.endswith("_sha256")}
        return write(f"{stem}.json", json.dumps(plain, indent=2) + "\n").stat().st_mtime

    as_in_version_0_1("old")
    assert cli("export", db, "old.npz", "--words", write("list", "w1")).status == 0
    later = as_in_version_0_1("edited") + 1
    os.utime(write("edited.rows.tsv", Path("edited.rows.tsv").read_text().replace("w2", "w9")), (later, later))
    assert "edited.rows.tsv is not" in refused("export", db, "edited.npz")
