"""Exports, loaded by the libraries that users load them with."""

import csv
import json
import os
import shutil
import subprocess
from collections import defaultdict
from functools import partial

import numpy as np
import pandas
import pyarrow.csv
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse
from corpora import conllu, random_corpus, rows

from dvindex import DvindexError
from dvindex.vectors import cosines, export, thesaurus

GENSIM_CLIENT = """
import json, sys
from gensim.models import KeyedVectors

vectors = KeyedVectors.load_word2vec_format(sys.argv[1], binary=sys.argv[1].endswith(".bin"))
print(json.dumps([vectors.index_to_key, vectors.most_similar("w0/NOUN", topn=5)]))
"""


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
    return pyarrow.csv.read_csv(path, parse_options=pyarrow.csv.ParseOptions(delimiter="\t")).to_pylist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suffix", "load"), [(".npz", scipy.sparse.load_npz), (".mtx", partial(scipy.io.mmread, spmatrix=False))]
)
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


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.skipif("GENSIM_PYTHON" not in os.environ, reason="gensim needs Python 3.13: see .ci/gensim")
@pytest.mark.parametrize(("suffix", "svd"), [(".txt", 0), (".txt", 8), (".bin", 0), (".bin", 8)])
def test_gensim_finds_our_neighbours(index, tmp_path, suffix, svd):
    space = index.space(svd=svd, association="log")
    space.export(tmp_path / f"out{suffix}")
    command = [os.environ["GENSIM_PYTHON"], "-c", GENSIM_CLIENT, tmp_path / f"out{suffix}"]
    keys, theirs = json.loads(subprocess.check_output(command))
    assert "học_sinh/NOUN" in keys and "học_sinh/NOUN_" in keys
    ours = space.most_similar("w0/NOUN", 5)
    assert [word.label.replace(" ", "_") for word, _ in ours] == [key.rstrip("_") for key, _ in theirs]
    assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("reader", ["csv", "pandas", "R"])
def test_labels_and_tables_load_with_a_readers_defaults(write, new_index, tmp_path, reader):
    def column(name, title):
        if reader == "csv":
            with open(tmp_path / name, encoding="utf-8", newline="") as file:
                return [row[title] for row in csv.DictReader(file, delimiter="\t")]
        if reader == "pandas":
            return list(pandas.read_csv(tmp_path / name, sep="\t")[title])
        script = f"writeLines(read.delim('{name}')${title})"
        return subprocess.check_output(["Rscript", "-e", script], cwd=tmp_path, text=True).splitlines()

    if reader == "R" and not shutil.which("Rscript"):
        pytest.skip("needs R")
    words = ['"', '""', '"a', 'b"', 'c"d', "o'clock", "c#", "e,f", "\\", '\\"', "plain"]
    text = conllu(*(f"{word}/NOUN/2/obj see/VERB/0/root" for word in words))
    space = new_index(write("a.conllu", text)).space(association="frequency")
    matrix = space.matrix()
    assert set(matrix.columns) == {*words, "see"}
    space.export(tmp_path / "m.npz")
    assert column("m.columns.tsv", "basis") == matrix.columns
    assert column("m.rows.tsv", "word") == matrix.row_table["word"].to_pylist()
    assert "\no'clock\tNOUN\t" in (tmp_path / "m.rows.tsv").read_text()
    space.export(tmp_path / "cells.tsv")
    assert sorted(column("cells.tsv", "basis")) == sorted([*words, *["see"] * len(words)])
    space.thesaurus(tmp_path / "near.tsv", 1)
    assert sorted(column("near.tsv", "word")) == sorted(words)
    space.export(tmp_path / "uses.npz", occurrences="see")
    assert column("uses.rows.tsv", "text") == [f"{word} see" for word in words]


def test_a_word_list_keeps_its_order(index, write):
    matrix = index.space().matrix(write("list.txt", "W5/VERB\r\n\r\nunheard\r\nhọc sinh\r\n"))
    assert matrix.rows == ["w5/VERB", "học sinh/NOUN"]


@pytest.mark.slow
def test_occurrences_add_up_to_the_words_row(index, tmp_path):
    space = index.space(association="frequency")
    occurrences = space.occurrences("w5/NOUN")
    assert np.array_equal(occurrences.values.sum(axis=0), space.matrix(["w5/NOUN"]).values.todense())
    space.export(tmp_path / "out.npz", occurrences="w5/NOUN")
    assert [row["text"] for row in read_tsv(tmp_path / "out.rows.tsv")] == [
        row["text"] for row in index.examples("w5/NOUN", n=None)
    ]


@pytest.mark.slow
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


@pytest.mark.slow
def test_an_export_appears_whole_or_not_at_all(index, tmp_path, monkeypatch):
    (folder := tmp_path / "out").mkdir()
    monkeypatch.setattr(export, "MAX_DENSE_CELLS", 10)
    for name, message in (("x.bin", "svd=300"), ("x.doc", "Choose from"), ("missing/x.npz", "no folder")):
        with pytest.raises(DvindexError, match=message):
            index.space().export(folder / name)
    monkeypatch.setattr(scipy.sparse, "save_npz", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        index.space().export(folder / "x.npz")
    assert not list(folder.iterdir())


def test_requests_that_cannot_be_answered_are_refused(index):
    space = index.space()
    for ask, message in [
        (lambda: space.neighbours(pos="INTJ"), "No INTJ has a vector"),
        (lambda: space.neighbours(pos="NOUN", words=["w5/VERB"]), "No NOUN of the list"),
        (lambda: space.contexts(["w5"]), "one word as a string"),
        (lambda: space.most_similar("w5", -1), "negative"),
        (lambda: index.add_space("bare", targets="lemma").most_similar("w5", same_pos=True), "no parts of speech"),
    ]:
        with pytest.raises(DvindexError, match=message):
            ask()
