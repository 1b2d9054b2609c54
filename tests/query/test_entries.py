"""Draft entries, against counts by hand and plain SQL."""

import json
import math
import re
from collections import Counter

import pytest
from corpora import conllu, random_corpus, rows

from dvindex import DvindexError

pytestmark = pytest.mark.slow

MAKE = "We/we/PRON/2/nsubj make/VERB/0/root a/DET/4/det decision/NOUN+NN/2/obj"
GOOD = (
    "The/the/DET/2/det people/NOUN+NNS/4/nsubj will/AUX/4/aux make/VERB/0/root a/DET/6/det decision/NOUN+NN/4/obj "
    "about/ADP/10/case the/DET/10/det old/ADJ/10/amod plan/NOUN+NN/4/obl ./PUNCT/4/punct"
)
MADE = "Decisions/decision/NOUN+NNS/3/nsubj:pass were/be/AUX/3/aux:pass made/make/VERB/0/root"
MADE_UP = "We/we/PRON/2/nsubj made/make/VERB/0/root stories/story/NOUN+NNS/2/obj up/ADP/2/compound:prt"
REGRET = "We/we/PRON/2/nsubj regret/VERB/0/root hasty/ADJ/4/amod decisions/decision/NOUN+NNS/2/obj"


@pytest.fixture
def small(write, new_index):
    news, novel = ("# newdoc id = one", "# genre = news"), ("# newdoc id = two", "# genre = fiction")
    return new_index(write("a.conllu", conllu(*news, MAKE, GOOD, MAKE, MADE, *novel, MADE_UP, REGRET)))


def features(entry):
    return {row["feature"]: (row["frequency"], row["share"], row["class_share"]) for row in entry["grammar"]}


def test_a_noun_by_hand(small):
    entry = small.entry("decisions")
    assert (entry["word"], entry["pos"], entry["frequency"]) == ("decision", "NOUN", 5)
    assert [tuple(row.values()) for row in entry["forms"]] == [("decision", 3, 0.6), ("decisions", 2, 0.4)]
    assert [(row["value"], row["frequency"], row["tokens"]) for row in entry["spread"]] == [
        ("news", 4, 22),
        ("fiction", 1, 8),
    ]
    # The other nouns are people, plan and stories.
    assert features(entry) == {"plural": (2, 0.4, 2 / 3), "without an article": (2, 0.4, 1 / 3)}
    (make,) = (line for line in entry["collocations"] if line["collocate"] == "make")
    assert (make["relation"], make["frequency"], make["wording"]) == ("object of", 4, "make a decision")
    assert make["example"].startswith("The people will make a decision about")
    assert [make["example"][start:end] for start, end in make["marks"]] == ["make", "decision"]


def test_a_verb_by_hand(small):
    entry = small.entry("make")
    assert features(entry)["passive"] == (1, 0.25, 0)
    assert features(entry)["with “about …”"] == (1, 0.25, 0)
    assert [(row["word"], row["frequency"], row["wording"]) for row in entry["phrasal_verbs"]] == [
        ("make up", 1, "made stories up")
    ]
    assert "we" not in {line["collocate"] for line in entry["collocations"]}
    assert small.entry("make about")["frequency"] == 1
    assert small.entry("make", where="genre=news")["phrasal_verbs"] == []


@pytest.mark.parametrize("genres", ["news,fiction", "news"])
def test_the_figures_are_those_of_plain_sql(write, new_index, genres):
    index = new_index(write("a.conllu", random_corpus(4, 300, vocabulary=5)))
    where = None if "," in genres else f"genre={genres}"
    entry = index.entry("w0/VERB", 3, where=where)
    within = f"""JOIN sentences USING (sentence_id) JOIN documents AS d USING (document_id)
        WHERE d.meta['genre'] IN {tuple(genres.split(","))}"""
    verbs = Counter(lemma == "w0" for (lemma,) in rows(index, f"SELECT lemma FROM tokens {within} AND pos = 'VERB'"))
    assert entry["frequency"] == verbs[True] == sum(row["frequency"] for row in entry["spread"])
    for feature, test in (("with an object", "relation = 'obj'"), ("passive", "passive")):
        query = f"SELECT DISTINCT sentence_id, head, head_lemma FROM canonical_edges {within} AND head_pos = 'VERB'"
        heads = Counter(lemma == "w0" for *_, lemma in rows(index, f"{query} AND {test}"))
        assert features(entry)[feature] == (heads[True], heads[True] / verbs[True], heads[False] / verbs[False])
    table = index.frequency("pattern { W [lemma=w0, upos=VERB] }", "genre", where=where)
    assert {row["value"]: (row["per_million"], row["documents"]) for row in entry["spread"]} == {
        row["genre"]: (row["per_million"], row["documents"]) for row in table
    }
    assert len(entry["collocations"]) > 3
    for line in entry["collocations"][:3]:
        hits = index.examples(
            "w0/VERB", f"{line['collocate']}/{line['pos']}", None, relation=line["relation"], where=where
        )
        assert len(hits) == line["frequency"] and line["example"] in [hit["text"] for hit in hits]


def test_the_spread_takes_any_key_and_lists_groups_without_the_word(write, new_index):
    parts = ("# newdoc id = a", "# decade = 1990", MAKE, "# newdoc id = b", "# decade = 2000", MADE_UP)
    index = new_index(write("a.conllu", conllu(*parts)))
    for by, expected in ((None, [("1990", 2), ("2000", 0)]), ("document", [("a", 2), ("b", 0)])):
        assert [(row["value"], row["relative"]) for row in index.entry("decision", by=by)["spread"]] == expected


def test_a_large_class_is_judged_by_a_sample(write, new_index, monkeypatch):
    index = new_index(write("a.conllu", random_corpus(6, 3000)))
    exact = features(index.entry("w1/VERB", 0))["with an object"]
    monkeypatch.setattr("dvindex.store.traits.ENOUGH_TOKENS", 600)
    estimate = features(index.entry("w1/VERB", 0))["with an object"]
    assert estimate[:2] == exact[:2] and 0 < abs(estimate[2] - exact[2]) < 0.03


def test_words_are_written_as_people_write_them(write, new_index):
    house = "Das/der/DET/3/det alte/alt/ADJ/3/amod Haus/NOUN/4/nsubj hat/haben/VERB/0/root DNA/dna/NOUN/4/obj"
    first = "Bread/bread/NOUN/2/nsubj hat/haben/VERB/0/root"
    entry = new_index(write("a.conllu", conllu(house, house, house, first))).entry("haben")
    assert {line["collocate"]: line["wording"] for line in entry["collocations"]} == {
        "DNA": "hat DNA",
        "Haus": "Haus hat",
        "bread": "bread hat",
    }


def test_a_wording_keeps_contractions_and_what_nearly_always_surrounds_it(write, new_index):
    words = conllu("wohnt/wohnen/VERB/0/root in/ADP/4/case dem/der/DET/4/det Haus/NOUN/1/obl nebenan/ADV/1/advmod")
    sentence = words.replace("2\tin", "2-3\tim\t_\t_\t_\t_\t_\t_\t_\t_\n2\tin")
    index = new_index(write("a.conllu", "".join(f"# newdoc id = {name}\n{sentence}" for name in "abc")))
    assert [line["wording"] for line in index.entry("haus")["collocations"]] == ["wohnt im Haus nebenan"]


def test_a_wording_has_its_preposition_wherever_that_stands(write, new_index):
    last = "zu/ADP/2/case Hause/Haus/NOUN/3/obl bleiben/VERB/0/root"
    far = f"kommt/kommen/VERB/0/root {'sehr/ADV/1/advmod ' * 5}auf/ADP/9/case den/der/DET/9/det Markt/NOUN/1/obl"
    index = new_index(write("a.conllu", conllu(last, far)))
    assert [index.entry(word)["collocations"][0]["wording"] for word in ("haus", "markt")] == [
        "zu Hause bleiben",
        "kommt … auf den Markt",
    ]


def test_near_synonyms_stand_together(write, new_index):
    kinds = {"drink": ("tea", "coffee"), "paint": ("red", "blue"), "fold": ("paper",), "ring": ("bell",)}
    kinds |= {f"verb{number}": (f"noun{number}",) for number in range(20)}
    pairs = [(verb, noun) for verb, nouns in kinds.items() for noun in nouns] * 25
    pairs += [("like", noun) for i, noun in enumerate(("tea", "red", "paper", "coffee", "bell")) for _ in range(6 - i)]
    index = new_index(write("a.conllu", conllu(*(f"{verb}/VERB/0/root {noun}/NOUN/1/obj" for verb, noun in pairs))))
    lines = index.entry("like")["collocations"]
    assert [line["collocate"] for line in lines] == ["tea", "coffee", "red", "paper", "bell"]
    assert [line["group"] for line in lines] == [0, 0, 1, 2, 3]
    assert index.entry("tea")["neighbours"][0]["word"] == "coffee"


def test_an_entry_needs_no_space_unless_one_is_named(small):
    small.drop_space("default")
    assert small.entry("decision")["neighbours"] == []
    with pytest.raises(DvindexError, match="nowhere"):
        small.entry("decision", space="nowhere")


def test_the_command_prints_markdown_in_which_text_stays_text(write, new_index, cli):
    index = new_index(write("a.conllu", conllu("<b>*x*/NOUN/2/nsubj make/VERB/0/root [a](b)/NOUN/2/obj")))
    text = cli("entry", index.path, "make").out
    assert text.startswith("# make\n") and r"\<b\>\*x\*" in text and not re.search(r"(?<!\\)[<\[]", text)
    assert cli("entry", index.path, "make", "--json").json == json.loads(json.dumps(index.entry("make")))
    assert cli("entry", index.path, "make", "--tsv").out.startswith("section\t")


def test_one_word_in_two_subcorpora_is_scored_as_in_each_alone(write, new_index):
    index = new_index(write("a.conllu", random_corpus(5, 150)))
    both = index.sketch("w0/NOUN", 100, where="genre=news", versus_where="genre=fiction")
    sizes = Counter()
    for prefix, genre in (("", "news"), ("versus_", "fiction")):
        alone = index.sketch("w0/NOUN", 100, where=f"genre={genre}")
        assert {
            (row["relation"], row["collocate"], row["pos"], row[f"{prefix}frequency"], row[f"{prefix}score"])
            for row in both
            if row[f"{prefix}frequency"]
        } == {(row["relation"], row["collocate"], row["pos"], row["frequency"], row["score"]) for row in alone}
        for row in alone:
            sizes[row["relation"]] += row["frequency"]
    few = index.sketch("w0/NOUN", 1, where="genre=news", versus_where="genre=fiction")
    assert {row["relation"]: row["relation_frequency"] for row in few} == sizes


def test_the_collocates_of_a_collocation(small):
    (line,) = small.sketch("decision", with_="regret")
    assert (line["relation"], line["collocate"], line["frequency"]) == ("modified by", "hasty", 1)
    assert line["score"] == pytest.approx(14 + math.log2(2 * 1 / (1 + 1)))
    assert [(row["collocate"], row["frequency"]) for row in small.sketch("decision", with_="made")] == [("a", 3)]
    assert small.examples("decision", with_="make").total == 4
    assert small.examples("decision", "a", with_="regret").total == 0
    with pytest.raises(DvindexError, match="no collocate"):
        small.sketch("decision", with_="story")


def test_the_table_of_a_sketch_has_true_sizes_and_puts_function_words_aside(small, cli):
    outcome = cli("sketch", small.path, "make", "-n", 1)
    lines = [re.split(r"\s\s+", line)[:3] for line in outcome.out.splitlines()[2:]]
    assert lines == [["objects", "4", "decision"], ["subjects", "3", "people"], ["about ...", "1", "plan"]]
    assert "auxiliaries (2)" in outcome.err


def test_the_table_of_contexts_does_not_lead_with_one_offs(write, new_index, cli):
    pairs = [("odd", "cart"), *[("draw", "cart")] * 3, ("draw", "line"), *[("see", "dog")] * 20]
    index = new_index(write("a.conllu", conllu(*(f"{verb}/VERB/0/root {noun}/NOUN/1/obj" for verb, noun in pairs))))
    options = ("contexts", index.path, "cart", "--association", "pmi", "--smoothing", 1, "--min-count", 1)
    assert cli(*options, "--json").json[0]["basis"].startswith("odd")
    assert [line[:3] for line in cli(*options).out.splitlines()[2:]] == ["dra", "odd"]


@pytest.mark.parametrize("word", ["decision", "make", "make about"])
def test_each_row_of_the_grammar_opens_its_tokens(small, word):
    grammar = small.entry(word)["grammar"]
    assert grammar
    for row in grammar:
        assert small.examples(word, feature=row["feature"]).total == row["frequency"], row


def test_a_feature_can_be_typed_plainly(small, cli):
    found = cli("examples", small.path, "decision", "--feature", "without an article", "--json").json
    assert [row["match"] for row in found] == ["Decisions", "decisions"]
    assert [row["text"] for row in small.examples("make", feature="With about")] == [small.sentence(2)["text"]]
    with pytest.raises(DvindexError, match="no feature 'passive'"):
        small.examples("decision", feature="passive")


def test_wordings_that_differ_in_inflection_vote_together(write, new_index):
    active = [MAKE.replace("make/VERB", f"{form}/make/VERB") for form in ("make", "make", "made", "makes")]
    (line,) = new_index(write("a.conllu", conllu(*active, MADE, MADE, MADE))).entry("decision")["collocations"]
    assert line["wording"] == "make a decision"
