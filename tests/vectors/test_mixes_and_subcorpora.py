"""Sums of words, a tag for each column of pairs, and shifts between subcorpora that have no stored space."""

import numpy as np
import pytest
import scipy.sparse
from corpora import random_corpus

import dvindex


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixes")
    (folder / "a.conllu").write_text(random_corpus(3, 500))
    index = dvindex.open(folder / "index.duckdb", write=True)
    index.ingest(folder / "a.conllu")
    return index


@pytest.mark.parametrize("svd", [0, 8])
def test_a_sum_of_words_has_the_cosines_of_the_summed_unit_vectors(index, svd):
    space = index.space(svd=svd, similarity="cosine", association="log")
    matrix = space.matrix()
    values = scipy.sparse.csr_array(matrix.values).toarray().astype(float)
    units = {label: row / np.linalg.norm(row) for label, row in zip(matrix.rows, values, strict=True) if row.any()}
    mean = units.pop("w0/NOUN") + 0.5 * units.pop("w1/VERB") - units.pop("w2/NOUN")
    expected = sorted(((unit @ mean / np.linalg.norm(mean), label) for label, unit in units.items()), reverse=True)[:7]
    found = space.most_similar(positive=["w0/NOUN", ("w1/VERB", 0.5)], negative=["w2/NOUN"], topn=7)
    assert [word.label for word, _ in found] == [label for _, label in expected]
    assert [score for _, score in found] == pytest.approx([score for score, _ in expected], abs=1e-6)


def test_other_similarities_take_the_mean_and_one_word_is_as_ever(index):
    space = index.space(similarity="lin")
    for word, score in space.most_similar(["w0/NOUN", "w1/NOUN"], 3, same_pos=True):
        assert word.pos == "NOUN"
        assert score == pytest.approx((space.similarity("w0/NOUN", word) + space.similarity("w1/NOUN", word)) / 2)
    assert space.most_similar(positive=["w0/NOUN"]) == space.most_similar("w0/NOUN")
    assert space.most_similar(["w0/NOUN", "w1/NOUN"], 0) == []


def test_sums_that_mean_nothing_are_refused(index):
    space = index.space()
    for arguments in ((), ([],), (["w0"], ["w1"]), ([3],), ([("w0", float("nan"))],)):
        with pytest.raises(dvindex.UsageError):
            space.most_similar(*arguments)
    with pytest.raises(dvindex.DvindexError, match="cancel out"):
        space.most_similar(positive=["w0"], negative=["w0"])
    with pytest.raises(KeyError):
        space.most_similar(positive=["w0", "unicorn"])


def test_each_column_of_pairs_takes_its_own_tag(index, cli, write):
    pairs = write("pairs.csv", "word1,word2\nw0,w1\nw0/ADJ,w2\n")
    rows = cli("compare", index.path, "--pairs", pairs, "--pos", "verb,NOUN", "--json").json
    assert [(row["used1"], row["used2"]) for row in rows] == [("w0/VERB", "w1/NOUN"), ("w0/ADJ", "w2/NOUN")]
    assert rows[0]["score"] == index.space().similarity("w0/VERB", "w1/NOUN")
    assert index.compare_pairs([("w0", "w1")], pos=(None, "ADJ"))[0]["used2"] == "w1/ADJ"
    assert cli("compare", index.path, "--pairs", pairs, "--pos", "n,n,n").status == 2


@pytest.mark.slow
def test_a_shift_between_conditions_is_that_between_their_stored_spaces(index, cli):
    both = ("--where", "genre=news", "--where", "genre=fiction")
    direct = cli("shift", index.path, *both, "--min-count", 3, "--json").json
    assert direct and len(index.spaces()) == 1
    assert "genre=fiction" in cli("shift", index.path, *both).out
    for genre in ("news", "fiction"):
        index.add_space(genre, where=f"genre={genre}")
    assert direct == index.shift("news", "fiction", min_count=3)
    assert direct == index.shift(where=["genre=news", "genre!=fiction"], versus_where="genre=fiction", min_count=3)
    for wrong in ((), ("news",), both[:2], ("news", "fiction", *both), (*both, "--where", "genre=news")):
        assert cli("shift", index.path, *wrong).status == 2
