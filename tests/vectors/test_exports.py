"""Exports, loaded by the libraries that users load them with."""

import json
from collections import defaultdict

import numpy as np
import pyarrow.csv
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse
from corpora import random_corpus, rows
from gensim.models import KeyedVectors

from dvindex import DvindexError
from dvindex.vectors import cosines, export, thesaurus


@pytest.fixture
def index(write, new_index):
    text = random_corpus(1, sentences=300, vocabulary=20)
    return new_index(
        write(
            "a.conllu",
            text.replace("w1\t", "học sinh\t").replace("w2\t", "học_sinh\t").replace("w3\t", '"=x\t'),
        )
    )


def read_tsv(path):
    return pyarrow.csv.read_csv(
        path, parse_options=pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False)
    ).to_pylist()


@pytest.mark.parametrize(("suffix", "load"), [(".npz", scipy.sparse.load_npz), (".mtx", scipy.io.mmread)])
def test_matrices_come_with_labels_and_a_record(index, tmp_path, suffix, load):
    space = index.space()
    space.export(tmp_path / f"out{suffix}")
    matrix = space.matrix()
    assert (load(tmp_path / f"out{suffix}") != matrix.values).nnz == 0
    assert [f"{row['word']}/{row['pos']}" for row in read_tsv(tmp_path / "out.rows.tsv")] == matrix.rows
    assert [row["basis"] for row in read_tsv(tmp_path / "out.columns.tsv")] == matrix.columns
    record = json.loads((tmp_path / "out.json").read_text())
    assert (
        record["fingerprint"] == index.info()["fingerprint"] and record["definition"]["templates"] and record["version"]
    )


@pytest.mark.parametrize("suffix", [".parquet", ".tsv"])
def test_triples_equal_the_view(index, tmp_path, suffix):
    index.add_space("g", context="minimum")
    index.space("g", association="g2").export(tmp_path / f"out{suffix}")
    found = (
        read_tsv(tmp_path / "out.tsv")
        if suffix == ".tsv"
        else pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()
    )
    expected = rows(index, "SELECT target, target_pos, basis, g2 FROM association WHERE space = 'g' AND g2 > 0")
    assert sorted(tuple(row.values()) for row in found) == sorted(expected)


@pytest.mark.parametrize("svd", [0, 8])
@pytest.mark.parametrize("suffix", [".txt", ".bin"])
def test_gensim_finds_our_neighbours(index, tmp_path, suffix, svd):
    space = index.space(svd=svd, association="log")
    space.export(tmp_path / f"out{suffix}")
    vectors = KeyedVectors.load_word2vec_format(tmp_path / f"out{suffix}", binary=suffix == ".bin")
    assert "học_sinh/NOUN" in vectors and "học_sinh/NOUN_" in vectors
    ours, theirs = space.most_similar("w0/NOUN", 5), vectors.most_similar("w0/NOUN", topn=5)
    assert [word.label.replace(" ", "_") for word, _ in ours] == [key.rstrip("_") for key, _ in theirs]
    assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], abs=1e-5)


def test_a_word_list_keeps_its_order(index, write):
    matrix = index.space().matrix(write("list.txt", "W5/VERB\r\n\r\nunheard\r\nhọc sinh\r\n"))
    assert matrix.rows == ["w5/VERB", "học sinh/NOUN"]


def test_occurrences_add_up_to_the_words_row(index, tmp_path):
    space = index.space(association="frequency")
    occurrences = space.occurrences("w5/NOUN")
    assert np.array_equal(occurrences.values.sum(axis=0), space.matrix(["w5/NOUN"]).values.todense())
    space.export(tmp_path / "out.npz", occurrences="w5/NOUN")
    assert [row["text"] for row in read_tsv(tmp_path / "out.rows.tsv")] == [
        row["text"] for row in index.examples("w5/NOUN", n=None)
    ]


@pytest.mark.parametrize("selection", [{}, {"same_pos": True}, {"pos": "VERB"}])
@pytest.mark.parametrize("association", ["ppmi", "binary", "pmi"])
def test_a_large_thesaurus_equals_single_queries(write, new_index, monkeypatch, association, selection):
    monkeypatch.setattr(thesaurus, "_MANY_WORDS", 1)
    monkeypatch.setattr(cosines, "_GATHERED_CELLS", 500)
    monkeypatch.setattr(cosines, "_DENSE_COLUMNS", 5)
    space = new_index(write("a.conllu", random_corpus(2, sentences=600, vocabulary=150))).space(association=association)
    found = defaultdict(list)
    for row in (row for table in space.neighbours(4, **selection) for row in table.to_pylist()):
        found[f"{row['word']}/{row['pos']}"].append((f"{row['neighbour']}/{row['neighbour_pos']}", row["score"]))
        assert row["rank"] == len(found[f"{row['word']}/{row['pos']}"])
    assert len(found) > 50
    for word, neighbours in found.items():
        single = space.most_similar(word, 4, same_pos=bool(selection))
        assert neighbours == [(other.label, score) for other, score in single]


def test_a_thesaurus_within_a_part_of_speech(index, tmp_path):
    index.space().thesaurus(tmp_path / "out.tsv", 3, pos="verb")
    found = read_tsv(tmp_path / "out.tsv")
    assert {(row["pos"], row["neighbour_pos"]) for row in found} == {("VERB", "VERB")}
    own = [(row["neighbour"], row["score"]) for row in found if row["word"] == "w0"]
    assert own == index.space().most_similar("w0/VERB", 3, same_pos=True)


def test_an_export_appears_whole_or_not_at_all(index, tmp_path, monkeypatch):
    (folder := tmp_path / "out").mkdir()
    monkeypatch.setattr(export, "MAX_DENSE_CELLS", 10)
    for name, message in (("x.bin", "--svd"), ("x.doc", "Choose from"), ("missing/x.npz", "no folder")):
        with pytest.raises(DvindexError, match=message):
            index.space().export(folder / name)
    monkeypatch.setattr(export, "write_record", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        index.space().export(folder / "x.npz")
    assert not list(folder.iterdir())


def test_each_matrix_of_one_name_keeps_its_labels(index, tmp_path):
    def labels(name):
        return [row["word"] for row in read_tsv(tmp_path / f"{name}.rows.tsv")]

    for name, word in (("out.npz", "w4"), ("out.mtx", "w5"), ("out.mtx", "w6")):
        index.space().export(tmp_path / name, words=[word])
    assert (labels("out.npz"), labels("out")) == (["w4"], ["w6"])
    index.space().export(tmp_path / "out.npz", words=["w7"])
    assert (labels("out.mtx"), labels("out")) == (["w6"], ["w7"]) and not list(tmp_path.glob("out.npz.*"))


def test_requests_that_cannot_be_answered_are_refused(index):
    space = index.space()
    for ask, message in [
        (lambda: space.neighbours(pos="INTJ"), "No INTJ has a vector"),
        (lambda: space.neighbours(pos="NOUN", words=["w5/VERB"]), "No NOUN of the list"),
        (lambda: space.most_similar(["w5"]), "one word as a string"),
        (lambda: space.most_similar("w5", -1), "negative"),
        (lambda: index.add_space("bare", targets="lemma").most_similar("w5", same_pos=True), "no parts of speech"),
    ]:
        with pytest.raises(DvindexError, match=message):
            ask()


def test_an_export_overwrites_nothing_that_was_not_named(index, write, tmp_path):
    source, own = write("corpus.txt", random_corpus(2)), write("mine.json", "{}")
    index.ingest(source)
    with pytest.raises(DvindexError, match="file of its corpus"):
        index.space().export(source)
    assert index.space().export(tmp_path / "mine.npz")[1].name == "mine.npz.json" and own.read_text() == "{}"
    for name in ("out.npz", "out.tsv"):
        index.space().export(tmp_path / name)
    records = [json.loads((tmp_path / name).read_text())["file"] for name in ("out.npz.json", "out.json")]
    assert records == ["out.npz", "out.tsv"]
