"""Parts that are reduced apart, and explanations after SVD, against LAPACK."""

import numpy as np
import pytest
from corpora import random_corpus

import dvindex
from dvindex import DvindexError
from dvindex.vectors import svd

APART = {"svd": 8, "part_weights": [2, 1], "verb_weights": [3, 0]}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reduction")
    (folder / "a.conllu").write_text(random_corpus(5, sentences=800, vocabulary=30))
    index = dvindex.open(folder / "index.duckdb", write=True)
    index.ingest(folder / "a.conllu")
    index.add_space("joined", context="edges", beside=[{"context": "window:3"}], association="log")
    return index


def unit_rows(values, rank, exponent=1):
    left, singular, _ = np.linalg.svd(values, full_matrices=False)
    reduced = left[:, :rank] * singular[:rank] ** exponent
    lengths = np.linalg.norm(reduced, axis=1, keepdims=True)
    return reduced / np.where(lengths > 1e-9, lengths, np.inf)


@pytest.mark.slow
def test_the_parts_cosines_add_up_by_word_class(index):
    matrix = index.space("joined").matrix()
    values, first = matrix.values.toarray(), np.array([column.startswith("1|") for column in matrix.columns])
    is_verb = np.array([row.endswith("/VERB") for row in matrix.rows])
    own, beside = unit_rows(values[:, first], 8), unit_rows(values[:, ~first], 4)
    verbs = unit_rows(values[:, first] * is_verb[:, None], 8, exponent=0)
    space = index.space("joined", **APART)
    (a, b), (c, d) = (np.flatnonzero(chosen & own.any(axis=1))[:2] for chosen in (~is_verb, is_verb))
    assert space.similarity(matrix.rows[a], matrix.rows[b]) == pytest.approx(
        (2 * own[a] @ own[b] + beside[a] @ beside[b]) / 3, abs=1e-5
    )
    assert space.similarity(matrix.rows[c], matrix.rows[d]) == pytest.approx(
        (2 * own[c] @ own[d] + beside[c] @ beside[d] + 3 * verbs[c] @ verbs[d]) / 6, abs=1e-5
    )
    assert space.matrix().values.shape[1] == 20


def test_a_share_is_what_its_context_adds_to_the_vector(index):
    matrix = index.space("joined").matrix()
    values = matrix.values.toarray()
    _, singular, right = np.linalg.svd(values, full_matrices=False)
    projection = right[1:6].T * singular[1:6] ** -0.5
    x, y = values[:2] @ projection
    expected = (values[0] * (projection @ y) + values[1] * (projection @ x)) / 2 / np.linalg.norm(x) / np.linalg.norm(y)
    rows = index.space("joined", svd=6, svd_skip=1, svd_exponent=0.5).compare(*matrix.rows[:2], why=True)
    shares = {row["basis"]: row["share"] for row in rows}
    assert [shares.get(column, 0) for column in matrix.columns] == pytest.approx(expected, abs=1e-4)
    counts = {row["basis"]: row["frequency"] for row in index.space("joined").contexts(matrix.rows[0])}
    assert [row["frequency1"] for row in rows] == [counts.get(row["basis"], 0) for row in rows]


@pytest.mark.parametrize("options", [APART, APART | {"similarity": "local-cosine", "svd_row_weight": 0.5}])
def test_shares_add_up_to_the_score_where_the_factorisation_is_approximate(index, monkeypatch, options):
    monkeypatch.setattr(svd, "_EXACT_ROWS", 0)
    space = index.space("joined", **options, svd_exponent=0.9)
    words = space.matrix().rows
    for other in words[1:6]:
        shares = [row["share"] for row in space.compare(words[0], other, why=True)]
        assert sum(shares) == pytest.approx(space.similarity(words[0], other), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"svd": 4, "part_weights": [1]}, "each of 2 parts"),
        ({"svd": 4, "part_weights": [0, 0]}, "above 0"),
        ({"part_weights": [1, 1]}, "needs svd"),
    ],
)
def test_weights_that_do_not_fit_are_refused(index, options, reason):
    with pytest.raises(DvindexError, match=reason):
        index.space("joined", **options).matrix()


def test_further_parts_have_their_own_number_of_columns(index):
    columns = index.space("joined", dimensions=9, beside_dimensions=4).matrix().columns
    assert [column[0] for column in columns] == ["1"] * 9 + ["2"] * 4


def test_a_part_may_count_for_verbs_alone(index):
    matrix = index.space("joined").matrix()
    values, first = matrix.values.toarray(), np.array([column.startswith("1|") for column in matrix.columns])
    is_verb = np.array([row.endswith("/VERB") for row in matrix.rows])
    own, verbs = unit_rows(values[:, first], 8), unit_rows(values[:, ~first] * is_verb[:, None], 8, exponent=0)
    space = index.space("joined", svd=8, part_weights=[1, 0], verb_weights=[0, 1])
    (a, b), (c, d) = (np.flatnonzero(chosen & own.any(axis=1))[:2] for chosen in (~is_verb, is_verb))
    scores = [space.similarity(matrix.rows[x], matrix.rows[y]) for x, y in ((a, b), (c, d))]
    assert scores == pytest.approx([own[a] @ own[b], (own[c] @ own[d] + verbs[c] @ verbs[d]) / 2], abs=1e-5)
