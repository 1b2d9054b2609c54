"""The experiments that need no WordNet, on a generated corpus."""

from statistics import mean

import pytest
from corpora import conllu, random_corpus
from pytest import approx
from scipy import stats

import dvindex
from dvindex import evaluation
from dvindex.counting import count
from dvindex.counting.walk import walker_for
from dvindex.evaluation.counts import SearchEngine
from dvindex.patterns.values import VALUES

pytestmark = pytest.mark.slow

PAIRS = [(f"w{i}", f"w{(i * 3 + 1) % 12}", float(i % 5)) for i in range(12)]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    (folder / "corpus.conllu").write_text(random_corpus(1, 500))
    index = dvindex.open(folder / "index.duckdb", write=True)
    index.ingest(folder / "corpus.conllu")
    index.add_space("far", context="window:2", similarity="euclidean")
    return index


@pytest.fixture
def gold(write):
    return write("gold.txt", "".join(f"{a} {b} {score}\n" for a, b, score in [*PAIRS, ("w1", "absent", 1)]))


def test_similarity_negates_distances_and_counts_coverage(index, gold, cli):
    spaces = ("--space", "default", "--space", "far")
    rows = cli("eval", "similarity", index.path, gold, *spaces, "--pos", "VERB", "--json").json
    for row, name, sign in zip(rows, ("default", "far"), (1, -1), strict=True):
        space, human = index.space(name), [score for *_, score in PAIRS]
        scores = [sign * space.similarity(a, b, pos="VERB") for a, b, _ in PAIRS]
        assert (row["gold"], row["space"], row["pairs"], row["covered"]) == ("gold.txt", name, 13, 12)
        assert row["pearson"] == approx(stats.pearsonr(human, scores).statistic)
        assert row["spearman"] == approx(stats.spearmanr(human, scores).statistic)
        assert row["iaf"] == approx(mean(space.shared_contexts(a, b, pos="VERB") for a, b, _ in PAIRS))
    (test,) = cli("eval", "similarity", index.path, gold, *spaces, "--pos", "VERB", "--table", "tests", "--json").json
    assert test["pearson_difference"] == approx(rows[0]["pearson"] - rows[1]["pearson"])


def test_nothing_covered_gives_blanks(index, write, cli, tmp_path):
    unknown = write("none.csv", "x,y,1\nz,y,2\n")
    outcome = cli(
        "eval",
        "similarity",
        index.path,
        unknown,
        "--space",
        "default",
        "--space",
        "far",
        "--plot",
        tmp_path / "a.png",
    )
    assert outcome.status == 0 and "nan" not in outcome.out.lower()
    assert "three covered pairs" in outcome.err


def test_grid_equals_stored_spaces_and_stores_nothing(index, gold, cli, tmp_path):
    before = index.path.read_bytes()
    vary = ("--vary", "context=window:2,minimum", "--vary", "value=plain,gram-rel")
    fixed = ("--association", "positive-g2", "--similarity", "euclidean", "--space", "far")
    outcome = cli("eval", "grid", index.path, gold, *vary, *fixed, "--json", "--plot", tmp_path / "grid.svg")
    assert [row["context"] for row in outcome.json] == ["window:2", "minimum", "minimum", None]
    assert outcome.json[0]["pearson"] == approx(outcome.json[-1]["pearson"])
    assert "Skipped context=window:2 value=gram-rel" in outcome.err
    assert index.path.read_bytes() == before and (tmp_path / "grid.svg").exists()
    vary, stored = ("--vary", "context=window:2"), ("--association", "binary", "--similarity", "l1", "--space", "far")
    varied, reweighted = cli("eval", "grid", index.path, gold, *vary, *stored, "--json").json
    assert varied["pearson"] == approx(reweighted["pearson"])
    assert "Unknown context" in cli("eval", "grid", index.path, gold, "--vary", "context=minimum,medum").err
    assert "whole numbers" in cli("eval", "grid", index.path, gold, "--vary", "dimensions=many").err


@pytest.mark.parametrize(("context", "values"), [("maximum", VALUES), ("window:3", VALUES[:2])])
def test_one_walk_serves_every_path_value(index, monkeypatch, context, values):
    choices = [{"context": context, "value": value, "association": "frequency"} for value in values]

    def matrices(choices):
        return [space.matrix().values.toarray().tolist() for space in index.temporary_spaces(choices)]

    apart, walked = [matrices([each])[0] for each in choices], []
    monkeypatch.setattr(count, "walker_for", lambda graph: walked.append(graph) or walker_for(graph))
    assert matrices(choices) == apart and apart[0] != apart[1] and len(walked) == 1


def test_samples_are_seeded_and_nested(index):
    def tokens(sample, seed=0):
        return [
            {(row["word"], row["pos"]): row["tokens"] for row in space.vocabulary().to_pylist()}
            for space in index.temporary_spaces([index.space().definition], sample=sample, seed=seed)
        ][0]

    small, half = tokens(0.2), tokens(0.5)
    assert small == tokens(0.2) != tokens(0.2, seed=1)
    assert all(count <= half[word] for word, count in small.items())
    assert sum(half.values()) / sum(tokens(1).values()) == approx(0.5, abs=0.07)


def test_ties_and_unknown_words_earn_chance(index, write, cli, tmp_path):
    others = ["w2", "w3", "w4"]
    best, _, worst = sorted(others, key=lambda each: index.space("far").similarity("w1", each))
    lines = [f"w1 {best} w2 w3 w4", f"w1 {worst} w2 w3 w4", "w1 w2 w2 absent gone lost", "absent w2 w2 w3"]
    questions = write("questions.txt", "\n".join(lines))
    report = evaluation.choice(index, questions, "far")
    assert [row["credit:far"] for row in report.details["questions"]] == [1, 0, 1 / 4, 1 / 2]
    assert (report[0]["covered"], report[0]["accuracy_covered"]) == (2, 0.5)
    assert (report[-1]["space"], report[-1]["correct"]) == ("random", approx(2 / 3 + 3 / 4))
    assert cli("eval", "choice", index.path, questions, "--plot", tmp_path / "choice.png").status == 0


def test_hits_stop_at_sentence_ends(new_index, write):
    documents = [["a b", "a b"], ["b a", "c"], ["a", "c x b"], ["b c"]]
    parts = []
    for number, sentences in enumerate(documents):
        parts.append(f"# newdoc id = {number}")
        parts += [
            " ".join(f"{word}/NOUN/{i}/{'conj' if i else 'root'}" for i, word in enumerate(each.split()))
            for each in sentences
        ]
    index = new_index(write("hits.conllu", conllu(*parts)))
    engine = SearchEngine(index, "abcz", "documents")
    assert (engine.pmi_ir("a", "b"), engine.lc_ir("a", "b")) == (2 / 12, 1 / 12)
    assert (engine.pmi_ir("a", "c"), engine._adjacent("a", "c"), engine.lc_ir("a", "z")) == (0, 0, None)
    assert SearchEngine(index, "ab", "sentences").pmi_ir("a", "b") == 3 / 20


def test_priming_falls_back_on_the_other_primes(index, write, cli, tmp_path):
    lines = [
        "target,prime,relation,unrelated",
        "w1,w2,x,",
        "w3,w4,x,",
        "w5,w6,x,w7",
        "w8,absent,x,",
        "w8,w9,y,",
        "w9,W9,x,",
    ]
    items, score = write("items.csv", "\n".join(lines)), index.space("far").similarity
    report = evaluation.priming(index, items, "far", pos="NOUN", min_frequency=1)
    related = [score(a, b, pos="NOUN") for a, b in (("w1", "w2"), ("w3", "w4"), ("w5", "w6"))]
    controls = {"w1": ["w4", "w6"], "w3": ["w2", "w6"], "w5": ["w7"]}
    unrelated = [mean(score(word, each, pos="NOUN") for each in own) for word, own in controls.items()]
    test, (row,) = stats.ttest_rel(unrelated, related), report
    assert (row["items"], row["covered"], row["effect"]) == (6, 3, approx(mean(unrelated) - mean(related)))
    assert (row["f"], row["p"]) == approx((test.statistic**2, test.pvalue))
    assert report.details["relations"][0]["t"] == approx(test.statistic)
    assert "--min-frequency" in cli("eval", "priming", index.path, items, "--min-frequency", 9999).err
    drawn = cli("eval", "priming", index.path, items, "--min-frequency", 1, "--plot", tmp_path / "priming.pdf")
    assert "Mixed ANOVA" in drawn.out and (tmp_path / "priming.pdf").exists()
