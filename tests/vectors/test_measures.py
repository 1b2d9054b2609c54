"""Association, similarity and SVD against SciPy and plain NumPy."""

import math
import pickle

import numpy as np
import pytest
import scipy.sparse
from corpora import cells, conllu, random_corpus
from scipy.spatial import distance
from scipy.stats import chi2_contingency, entropy

import dvindex
from dvindex import DvindexError
from dvindex.core.measures import MEASURES
from dvindex.core.similarities import SIMILARITIES
from dvindex.counting.definition import Weighting
from dvindex.counting.presets import presets
from dvindex.vectors import svd
from dvindex.vectors.build import _sizes
from dvindex.vectors.rows import PreparedRows, WeightedMatrix
from dvindex.vectors.search import SparseSearch

SPARSE = [name for name, kind in SIMILARITIES.items() if kind.sparse and name != "lin-pmi"]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measures")
    (folder / "a.conllu").write_text(random_corpus(5, sentences=500, vocabulary=40))
    index = dvindex.open(folder / "index.duckdb", write=True)
    index.ingest(folder / "a.conllu")
    index.add_space("s", templates=["*:*:*", "*:obj:*,*:*:*"], value="length", basis="relation-word", targets="lemma")
    return index


def expected_scores(counts):
    total = sum(counts.values())

    def margin(key):
        sums = {}
        for cell, count in counts.items():
            sums[key(cell)] = sums.get(key(cell), 0) + count
        return lambda cell: sums[key(cell)]

    def relation(cell):
        return cell[2].rpartition(":")[0]

    row, column = margin(lambda cell: cell[0]), margin(lambda cell: cell[2])
    in_relation, row_in_relation = margin(relation), margin(lambda cell: (cell[0], relation(cell)))
    for cell, k in counts.items():
        r, c = row(cell), column(cell)
        chance = r * c / total
        g2 = chi2_contingency([[k, r - k], [c - k, total - r - c + k]], correction=False, lambda_="log-likelihood")[0]
        pmi = math.log(k / chance)
        yield cell, {
            "frequency": k, "binary": 1, "log": math.log1p(k), "g2": g2, "positive-g2": g2 * (k > chance),
            "log-g2": math.log1p(g2 * (k > chance)), "pmi": pmi, "ppmi": max(pmi, 0), "lmi": k * pmi,
            "lin-mi": math.log(k * in_relation(cell) / (row_in_relation(cell) * c)),
            "t-score": (k - chance) / math.sqrt(k), "log-dice": 14 + math.log2(2 * k / (r + c)), "expected": chance,
        }  # fmt: skip


@pytest.mark.slow
def test_every_association_in_the_view_and_the_matrix(index):
    expected = dict(expected_scores(cells(index, "s")))
    view = index.sql("FROM association WHERE space = 's'").to_pylist()
    assert len(view) == len(expected)
    for name in (*MEASURES, "expected"):
        wanted = [expected[row["target"], None, row["basis"]][name] for row in view]
        assert [row[name.replace("-", "_")] for row in view] == pytest.approx(wanted, rel=1e-9, abs=1e-9)
        if name != "expected":
            matrix = index.space("s", association=name, min_count=1).matrix()
            dense, place = matrix.values.toarray(), {label: i for i, label in enumerate(matrix.columns)}
            found = [dense[matrix.rows.index(row["target"]), place[row["basis"]]] for row in view]
            assert found == pytest.approx(wanted, rel=1e-9, abs=1e-9)


def test_smoothing_shift_dimensions_and_stop_words_keep_the_marginals(index):
    counts = index.space("s", association="frequency", min_count=1).matrix()
    k = counts.values.toarray()
    context = k.sum(axis=0) ** 0.75
    with np.errstate(divide="ignore"):
        ppmi = np.maximum(np.log(k / k.sum(axis=1, keepdims=True) / (context / context.sum()) / 2), 0)
    space = index.space(
        "s", association="ppmi", smoothing=0.75, shift=2, min_count=60, dimensions=25, stop_words=["W0"]
    )
    cut = space.matrix()
    ranked = sorted(zip(-k.sum(axis=0), counts.columns, strict=True))
    assert cut.columns == [label for _, label in ranked if not label.endswith(":w0")][:25]
    assert 0 < len(cut.rows) < len(counts.rows)
    wanted = ppmi[np.ix_([counts.rows.index(x) for x in cut.rows], [counts.columns.index(x) for x in cut.columns])]
    assert cut.values.toarray() == pytest.approx(wanted, abs=1e-9)


def smoothed(x):
    return 0.99 * x / x.sum() + 0.01 / len(x)


FORMULAS = {
    "cosine": lambda x, y: 1 - distance.cosine(x, y),
    "lin": lambda x, y: (x + y)[(x > 0) & (y > 0)].sum() / (x + y).sum(),
    "jaccard": lambda x, y: 1 - distance.jaccard(x > 0, y > 0),
    "weighted-jaccard": lambda x, y: np.minimum(x, y).sum() / np.maximum(x, y).sum(),
    "euclidean": distance.euclidean,
    "l1": distance.cityblock,
    "kl": lambda x, y: entropy(smoothed(x), smoothed(y)),
    "skew": lambda x, y: entropy(x, 0.99 * y / y.sum() + 0.01 * x / x.sum()),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SPARSE)
def test_every_similarity_and_its_ranking(index, name):
    space = index.space("s", association="ppmi", similarity=name)
    matrix = space.matrix()
    vectors = dict(zip(matrix.rows, matrix.values.toarray(), strict=True))
    thesaurus = [row for table in space.neighbours(5) for row in table.to_pylist()]
    for word in ("w0", "w7", "w30"):
        scores = {other: FORMULAS[name](vectors[word], vectors[other]) for other in vectors if other != word}
        sign = 1 if space.is_distance else -1
        nearest = sorted(scores, key=lambda other: (round(sign * scores[other], 10), other))[:5]
        found = space.most_similar(word, 5)
        assert [each for each, _ in found] == nearest
        assert [score for _, score in found] == pytest.approx([scores[each] for each in nearest], abs=1e-9)
        assert space.similarity(word, nearest[0]) == found[0][1]
        assert [(row["neighbour"], row["score"]) for row in thesaurus if row["word"] == word] == found


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cosine", "lin", "jaccard", "weighted-jaccard"])
def test_the_shares_add_up_to_the_score(index, name):
    space = index.space("s", similarity=name)
    shares = [row["share"] for row in space.compare("w1", "w2", why=True)]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(space.similarity("w1", "w2"))


def test_negative_scores_are_neighbours_and_zeros_are_not():
    rows = scipy.sparse.csr_array(np.array([[1, 0], [1, 1], [-1, 1], *[[0, 1]] * 200], float))
    size, weighting = rows.shape[0], Weighting()
    matrix = WeightedMatrix(range(size), 1, "ab", None, None, rows.indptr, rows.indices, rows.data, None, None)
    search = SparseSearch(PreparedRows(matrix, None, None, *_sizes(matrix, weighting, 1)), weighting)
    for _ in ("by row", "by column"):
        found, scores = search.nearest(0, 10)
        assert found.tolist() == [1, 2] and scores == pytest.approx([0.5**0.5, -(0.5**0.5)])


def test_an_unknown_word_error_can_cross_processes(index):
    with pytest.raises(KeyError) as caught:
        index.space().most_similar("w1x")
    assert "Did you mean" in str(pickle.loads(pickle.dumps(caught.value)))


@pytest.mark.slow
def test_one_cell_and_zero_rows_give_finite_numbers(write, new_index):
    index = new_index(write("a.conllu", conllu("dogs/NOUN/2/nsubj bark/VERB/0/root")))
    index.add_space("one", templates=["NOUN:*:*"], basis="relation-word")
    (row,) = index.sql("FROM association WHERE space = 'one'").to_pylist()
    assert (row["g2"], row["pmi"], row["t_score"], row["lin_mi"], row["log_dice"]) == (0, 0, 0, 0, 14)
    for similarity in SPARSE:
        space = index.space("one", similarity=similarity)
        assert math.isfinite(space.similarity("dogs", "dogs"))
        assert space.most_similar("dogs") == []
    assert index.space("one", svd=5).similarity("dogs", "dogs") == 0


@pytest.mark.slow
@pytest.mark.parametrize("exact_rows", [10_000, 0])
def test_svd_against_lapack(new_index, write, monkeypatch, exact_rows):
    monkeypatch.setattr(svd, "_EXACT_ROWS", exact_rows)
    index = new_index(write("a.conllu", random_corpus(2, sentences=2000, vocabulary=50)))
    dense = index.space(association="log").matrix().values.toarray()
    left, singular, _ = np.linalg.svd(dense, full_matrices=False)
    reduced = index.space(association="log", svd=10).matrix().values.toarray()
    assert np.linalg.norm(reduced, axis=0) == pytest.approx(singular[:10], rel=1e-2)
    options = {"association": "log", "svd": 4, "svd_skip": 1, "svd_exponent": 0.5}
    shaped = index.space(**options).matrix().values.toarray()
    # Random counts have nearly equal singular values, between which iteration cannot tell.
    assert np.abs(shaped) == pytest.approx(
        np.abs(left[:, 1:4] * singular[1:4] ** 0.5), abs=1e-4 if exact_rows else 0.15
    )
    assert new_index(index.info()["sources"][0]["path"]).space(**options).matrix().values.toarray() == pytest.approx(
        shaped
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"association": "pmi", "similarity": "kl"}, "never negative"),
        ({"svd": 5, "similarity": "lin"}, "dense"),
        ({"association": "g2", "smoothing": 0.5}, "belong to pmi"),
        ({"association": "lin-mi", "basis": "word"}, "conditioned on the relation"),
        ({"context": "window:2", "value": "gram-rel"}, "no dependency paths"),
        ({"context": "medium", "graph": "parsed"}, "written for"),
        ({"context": "window:0"}, "window:N"),
        ({"association": "tfidf"}, "Choose from"),
    ],
)
def test_senseless_combinations_are_refused(index, options, reason):
    with pytest.raises(DvindexError, match=reason):
        index.add_space("senseless", **options)


@pytest.mark.slow
def test_every_preset_builds_and_equal_countings_are_shared(write, new_index):
    index = new_index(write("a.conllu", random_corpus(4, sentences=400)))
    assert len({name.lower() for name in presets()}) == len(presets())
    for name in presets():
        space = index.add_space(name)
        assert np.isfinite(space.matrix().values.data).all() and space.matrix().values.nnz, name
    shared = index.sql(
        "SELECT DISTINCT counts_id FROM dv_parts WHERE space IN ('lin', 'grefenstette', 'levy-goldberg')"
    )
    assert len(shared) == 1
    kept = cells(index, "lin")
    index.drop_space("grefenstette")
    assert cells(index, "lin") == kept


def test_local_cosine_divides_by_how_crowded_the_two_words_are(index):
    space = index.space("s", svd=12, similarity="local-cosine")
    matrix = space.matrix()
    cosines = 1 - distance.squareform(distance.pdist(matrix.values.toarray(), "cosine"))
    np.fill_diagonal(cosines, 0)
    crowding = np.sort(cosines)[:, -20:].mean(axis=1)
    expected = cosines[0] / np.sqrt(crowding[0] * crowding)
    ((word, score),) = space.most_similar(matrix.rows[0], 1)
    assert (word, score) == (matrix.rows[expected.argmax()], pytest.approx(expected.max(), rel=1e-5))


@pytest.mark.slow
def test_a_joined_space_is_its_parts_side_by_side(index):
    parts = [index.add_space(name, context=name) for name in ("minimum", "window:2")]
    joined = index.add_space("joined", context="minimum", beside=[{"context": "window:2", "graph": "parsed"}])
    expected = {
        f"{i}|{row['basis']}": row["score"] for i, part in enumerate(parts, 1) for row in part.contexts("w3/NOUN")
    }
    assert {row["basis"]: row["score"] for row in joined.contexts("w3/NOUN")} == expected
    view = index.sql(
        "SELECT basis, positive_g2 FROM association WHERE space = 'joined' AND target = 'w3' AND target_pos = 'NOUN'"
    )
    assert dict(zip(*view.to_pydict().values(), strict=True)) == expected
    hits = index.examples("w3/NOUN", "2|w0", None, space="joined")
    assert len(hits) == cells(index, "joined")["w3", "NOUN", "2|w0"]


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["default", "lin"])
def test_a_matrix_summed_in_many_rounds_is_the_same(write, new_index, monkeypatch, preset):
    index = new_index(write("0.conllu", random_corpus(0, 100)), preset=preset)
    index.ingest(write("1.conllu", random_corpus(1, 100)))
    whole = index.space().matrix()
    monkeypatch.setattr("dvindex.vectors.weighting.CHUNK_CELLS", 100)
    monkeypatch.setattr("dvindex.vectors.weighting.MERGE_CELLS", 150)
    assert whole.values.nnz > 150 and (index.space().matrix().values != whole.values).nnz == 0


def test_lin_pmi_is_lins_measure_over_the_information_in_the_weighted_matrix(index):
    space = index.space("s", association="g2", dimensions=8, similarity="lin-pmi")
    matrix = space.matrix()
    weights = matrix.values.toarray()
    with np.errstate(all="ignore"):
        pmi = np.log(weights * weights.sum() / np.outer(weights.sum(axis=1), weights.sum(axis=0)))
    x, *others = np.where(pmi > 0, pmi, 0)[:12]
    expected = [((x + y) * (x * y > 0)).sum() / (x + y).sum() for y in others]
    assert [space.similarity(matrix.rows[0], word) for word in matrix.rows[1:12]] == pytest.approx(expected)
    assert any(expected)
