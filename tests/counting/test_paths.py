"""Counts against a naive tree walker, the paper's figures, and the template language's errors."""

import logging
import random
from collections import Counter
from fnmatch import fnmatchcase
from fractions import Fraction

import pytest
from corpora import LORRY, cells, conllu, notation, random_corpus, random_sentence, rows
from hypothesis import given, settings
from hypothesis import strategies as st

from dvindex import DvindexError, InputError
from dvindex.counting import walk
from dvindex.counting.presets import context_templates
from dvindex.patterns.templates import parse_templates

RANKS = {"nsubj": 5, "nsubj:pass": 5, "obj": 4, "obl": 3, "case": 3}


def all_paths(sentence, longest):
    """Each path as its words and its (direction, relation) steps."""
    arcs = {word: [] for word in range(1, len(sentence) + 1)}
    for word, (_, _, head, relation) in enumerate(sentence, 1):
        if head:
            arcs[word].append((head, "<", relation))
            arcs[head].append((word, ">", relation))
    paths = [([word], []) for word in arcs]
    for _ in range(longest):
        paths = [
            ([*words, to], [*steps, (direction, relation)])
            for words, steps in paths
            for to, direction, relation in arcs[words[-1]]
            if to not in words
        ]
        yield from paths


def naive_counts(sentences, templates, value, basis):
    def fits(pattern, label):
        return any(fnmatchcase(label, each) for each in pattern.split("|"))

    counts = Counter()
    for sentence in sentences:
        for words, steps in all_paths(sentence, 4):
            tags = [sentence[word - 1][1] for word in words]
            weights = [
                weight
                for template, weight in templates
                if len(template) == len(steps)
                and all(
                    fits(a, tags[i]) and mark in ("", steps[i][0]) and fits(r, steps[i][1]) and fits(b, tags[i + 1])
                    for i, (a, mark, r, b) in enumerate(template)
                )
            ]
            if not weights:
                continue
            worth = Fraction(max(weights)) / (len(steps) if "length" in value else 1)
            worth *= max(RANKS.get(relation, 1) for _, relation in steps) if "gram" in value else 1
            end, relation = sentence[words[-1] - 1][0], ",".join(map("".join, steps))
            path = ",".join(f"{d}{r}:{tag}" for (d, r), tag in zip(steps, tags[1:], strict=True))
            column = {
                "word": end, "word-pos": f"{end}/{tags[-1]}", "pos": tags[-1], "relation": relation,
                "relation-word": f"{relation}:{end}", "path-word": f"{path}:{end}",
            }[basis]  # fmt: skip
            counts[sentence[words[0] - 1][0], tags[0], column] += worth
    return {key: float(count) for key, count in counts.items()}


tags = st.sampled_from(["*", "*", "*", "NOUN", "VERB", "NOUN|PROPN", "AD*"])
relations = st.sampled_from(["*", "*", "nsubj", "nsubj*", "obj|amod", "*o*", "nsubj:pass"])
steps = st.tuples(tags, st.sampled_from(["", "", "<", ">"]), relations, tags)
template_sets = st.lists(
    st.tuples(st.lists(steps, min_size=1, max_size=4), st.sampled_from(["1", "1", "2", "0.25", "1/3"])),
    min_size=1,
    max_size=6,
)


@pytest.fixture(scope="module")
def forest(tmp_path_factory):
    import dvindex

    rng, folder = random.Random(1), tmp_path_factory.mktemp("forest")
    sentences = [random_sentence(rng, longest=12) for _ in range(60)]
    (folder / "trees.conllu").write_text(conllu(*map(notation, sentences)))
    index = dvindex.open(folder / "index.duckdb", write=True)
    index.ingest(folder / "trees.conllu")
    return index, sentences


@pytest.mark.slow
@settings(max_examples=60)
@given(
    template_sets,
    st.sampled_from(["plain", "length", "gram-rel", "gram-rel-length"]),
    st.sampled_from(["word", "word-pos", "pos", "relation", "relation-word", "path-word"]),
)
def test_counts_equal_a_naive_walkers(forest, templates, value, basis):
    index, sentences = forest
    lines = [",".join(f"{a}:{mark}{r}:{b}" for a, mark, r, b in each) + f" {weight}" for each, weight in templates]
    index.add_space("trial", templates=lines, value=value, basis=basis)
    found = cells(index, "trial")
    index.drop_space("trial")
    assert found == naive_counts(sentences, [(each, Fraction(w)) for each, w in templates], value, basis)


@pytest.mark.parametrize("width", [1, 3, 20])
def test_windows_equal_a_naive_count(forest, width):
    index, sentences = forest
    expected = Counter()
    for sentence in sentences:
        words = [word for word in sentence if word[1] != "PUNCT"]
        for i, word in enumerate(words):
            for other in words[max(0, i - width) : i] + words[i + 1 : i + 1 + width]:
                expected[word[0], word[1], other[0]] += 1
    index.add_space(f"window{width}", context=f"window:{width}")
    assert cells(index, f"window{width}") == expected


def by_form(index, **options):
    index.add_space("figure", targets="form", **options)
    return {(target, basis): count for (target, _, basis), count in cells(index, "figure").items()}


@pytest.fixture
def lorry(write, new_index):
    return new_index(write("lorry.conllu", conllu(LORRY)))


def test_figure_1(lorry):
    found = by_form(lorry, context="window:2")
    columns = ("lorry", "might", "carry", "sweet", "apples")
    table = {word: [found.get((word, each), 0) for each in columns] for word in ("lorry", "carry", "sweet")}
    # The paper misprints the last row.
    assert table == {"lorry": [0, 1, 1, 0, 0], "carry": [1, 1, 0, 1, 1], "sweet": [0, 1, 1, 0, 1]}


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["grefenstette", "lin"])
def test_figures_2_and_3(lorry, preset):
    found = by_form(lorry, preset=preset)
    columns = (">nsubj:lorry", ">aux:might", ">amod:sweet", ">obj:apples")
    table = {word: [found.get((word, each), 0) for each in columns] for word in ("lorry", "carry", "sweet")}
    assert table == {"lorry": [0, 0, 0, 0], "carry": [1, 1, 0, 1], "sweet": [0, 0, 0, 0]}


def test_figure_6(lorry):
    step = "NOUN|VERB:nsubj|obj:NOUN|VERB"
    assert by_form(lorry, templates=[step, f"{step},{step}"], value="length") == {
        ("lorry", "carry"): 1, ("lorry", "apples"): 0.5, ("carry", "lorry"): 1,
        ("carry", "apples"): 1, ("apples", "carry"): 1, ("apples", "lorry"): 0.5,
    }  # fmt: skip


def test_the_five_paths_anchored_at_lorry(lorry):
    found = by_form(lorry, templates=[",".join(["*:*:*"] * length) for length in (1, 2, 3, 4)])
    assert {basis for target, basis in found if target == "lorry"} == {
        "carry",
        "a",
        "apples",
        "might",
        "sweet",
    }


def test_a_group_is_the_relation_and_the_files_own_tag_matches(write, new_index):
    index = new_index(write("a.conllu", conllu("dogs/NOUN+NNS/2/nsubj bark/VERB+VBP/0/root")))
    index.add_space("groups", templates=['NNS:*:* group="does things"', "*:*:NN"], basis="relation-word")
    assert cells(index, "groups") == {("dogs", "NOUN", "<does things:bark"): 1}


@pytest.mark.slow
def test_minimum_and_medium_do_not_cross_a_preposition(write, new_index):
    text = "fruit/NOUN/2/compound box/NOUN/0/root of/ADP/4/case apples/NOUN/2/nmod"
    index = new_index(write("a.conllu", conllu(text)))
    seen = {}
    for context in ("minimum", "medium", "maximum"):
        index.add_space(context, context=context, value="length")
        seen[context] = {(t, b): count for (t, _, b), count in cells(index, context).items() if t != "of"}
    direct = {("box", "of"): 1, ("apples", "of"): 1, ("box", "fruit"): 1, ("fruit", "box"): 1}
    assert seen["minimum"] == direct
    assert seen["medium"] == direct | {("fruit", "of"): 0.5}
    assert seen["maximum"]["box", "apples"] == 0.5
    assert seen["maximum"]["apples", "fruit"] == 1 / 3


@pytest.mark.slow
@pytest.mark.parametrize("context", ["minimum", "medium", "maximum"])
def test_the_papers_contexts_are_closed_under_reversal(write, new_index, context):
    index = new_index(write("a.conllu", random_corpus(3, sentences=300)))
    index.add_space("both", context=context, targets="lemma")
    found = cells(index, "both")
    assert found and all(found[basis, None, target] == count for (target, _, basis), count in found.items())
    assert parse_templates(context_templates(context))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "column", "cause"),
    [
        ("NOUN:nsubj", 1, "not a step"),
        ("NOUN:nsubj:VERB,VERB::NOUN", 22, "relation is missing"),
        ("NOUN:nsubj>:VERB", 11, "< or >"),
        ("NOUN:obj:VERB VERB:obj:NOUN", 15, "comma"),
        ("NOUN:obj:VERB weight=-1", 15, "weight"),
        (",".join(["*:*:*"] * 9), 1, "limit of 8"),
    ],
)
def test_errors_point_at_the_mistake(write, lorry, line, column, cause):
    with pytest.raises(InputError, match=rf"own.txt, line 2: column {column}: .*{cause}"):
        lorry.add_space("bad", templates=write("own.txt", f"# mine\n{line}\n"))


@settings(max_examples=400)
@given(st.text('AN:*,|<>#"; \t\n=/.120weight', max_size=30))
def test_any_text_is_parsed_or_refused(text):
    try:
        assert all(template.steps and template.weight > 0 for template in parse_templates(text))
    except InputError as error:
        assert error.cause


def test_templates_as_a_spreadsheet_saves_them(write, lorry):
    saved = '\ufeff"NOUN:nsubj:VERB, VERB:obj:NOUN";0,5\r\n;\r\nnoun:AMOD:adj;\r\n'
    found = by_form(lorry, templates=write("own.csv", saved))
    assert found == {("lorry", "apples"): 0.5, ("apples", "sweet"): 1}


def test_a_template_that_matches_nothing_is_reported(lorry, caplog):
    with caplog.at_level(logging.WARNING):
        lorry.add_space("odd", templates=["NOUN:nsubj:VERB", "NOUN:dobj:VERB"])
    assert "line 2: NOUN:dobj:VERB" in caplog.text and "line 1" not in caplog.text
    assert "amod, aux, det, nsubj, obj" in caplog.text


@pytest.mark.slow
def test_a_huge_sentence_is_walked_in_slices_up_to_a_limit(write, new_index, monkeypatch):
    star = " ".join(["hub/VERB/0/root", *["spoke/NOUN/1/obj"] * 1200])
    index = new_index(write("star.conllu", conllu(LORRY, star, LORRY)))
    monkeypatch.setattr(walk, "_LONG_SENTENCE_BUDGET", 500_000)
    index.add_space("pairs", templates=["NOUN:*:VERB,VERB:*:NOUN"])
    assert cells(index, "pairs")["spoke", "NOUN", "spoke"] == 1200 * 1199
    monkeypatch.setattr(walk, "MAX_PATHS_PER_SENTENCE", 1000)
    with pytest.raises(DvindexError, match=r"more.conllu, line 1: .*limit of 1,000 paths"):
        index.ingest(write("more.conllu", conllu(star)))
    assert rows(index, "SELECT count(*) FROM sources") == [(1,)]


def test_the_compiled_query_is_recursive_sql(lorry):
    lorry.add_space("two", templates=["*:*:*,*:*:*"])
    assert "WITH RECURSIVE" in lorry.space_sql("two")
