"""Keywords, terms and key collocations, against plain SQL, SciPy and a naive walk of the trees."""

import math
from collections import Counter

import pytest
from corpora import conllu, random_corpus, rows
from scipy.stats import chi2_contingency

import dvindex

NEWS = "genre=news"
EVERYTHING = {"n": None, "min_documents": 1, "min_frequency": 1}
GENRE = "JOIN sentences USING (sentence_id) JOIN documents AS d USING (document_id)"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keywords")
    (folder / "a.conllu").write_text(random_corpus(1, 900, ("news", "fiction", "law"), vocabulary=5))
    index = dvindex.open(folder / "index.duckdb", write=True)
    index.ingest(folder / "a.conllu")
    return index


@pytest.mark.slow
@pytest.mark.parametrize("versus", [None, "genre=law"])
def test_counts_and_scores_agree_with_the_word_list_and_scipy(index, versus):
    sides = (NEWS, versus or "genre!=news")
    own, other = ({(row["word"], row["pos"]): row for row in index.frequency(where=side)} for side in sides)
    sizes = [index.frequency("[]", where=side)[0]["frequency"] for side in sides]
    for association in ("simple-maths", "g2", "log-ratio"):
        found = index.keywords(NEWS, versus, association=association, **EVERYTHING)
        assert {(row["word"], row["pos"]) for row in found} == {
            key for key, row in own.items() if key[1] != "PUNCT" and row["per_million"] > other[key]["per_million"]
        }
        assert [row["score"] for row in found] == sorted((row["score"] for row in found), reverse=True)
        for row in found:
            a, b = own[row["word"], row["pos"]], other[row["word"], row["pos"]]
            assert (row["frequency"], row["versus_frequency"]) == (a["frequency"], b["frequency"])
            assert (row["documents"], row["per_million"]) == pytest.approx((a["documents"], a["per_million"]))
            table = [[side["frequency"], size - side["frequency"]] for side, size in zip((a, b), sizes, strict=True)]
            expected = {
                "simple-maths": (a["per_million"] + 1) / (b["per_million"] + 1),
                "g2": chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic,
                "log-ratio": math.log2(a["per_million"] / b["per_million"]),
            }
            assert row["score"] == pytest.approx(expected[association], abs=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["words", "terms", "collocations"])
def test_both_counts_open_as_sentences(index, kind):
    found = index.keywords(NEWS, of=kind, association="g2", n=None, min_documents=2)
    both_ways = [row for row in found if row.get("relation") == "and/or"]
    assert found and (both_ways or kind != "collocations")
    for row in [row for row in found if row["versus_frequency"]][:3] + both_ways[:2]:
        asked = {"word": f"{row['word']}/{row['pos']}"}
        if kind == "terms":
            asked = {"word": row["lemmas"], "term": True}
        elif kind == "collocations":
            asked |= {"context": f"{row['collocate']}/{row['collocate_pos']}", "relation": row["relation"]}
        hits = index.examples(**asked, where=NEWS, n=None)
        assert (len(hits), len({hit["document"] for hit in hits})) == (row["frequency"], row["documents"])
        assert index.examples(**asked, where="genre!=news").total == row["versus_frequency"]


def naive_terms(index):
    """Each run of two to five words in which all hang from each other but one noun."""
    query = (
        "SELECT sentence_id, dependent, head, relation FROM canonical_edges WHERE NOT implied AND relation <> 'prep'"
    )
    heads = {
        (sentence, position): (head, label.partition(":")[0]) for sentence, position, head, label in rows(index, query)
    }
    query = f"SELECT sentence_id, position, lemma, pos, d.meta['genre'] FROM tokens {GENRE}"
    words, counts = {row[:2]: row[2:] for row in rows(index, query)}, Counter()
    content = ("NOUN", "PROPN", "ADJ", "VERB")
    for (sentence, first), (_, _, genre) in words.items():
        for last in range(first + 1, first + 5):
            span = range(first, last + 1)
            if (sentence, last) not in words:
                break
            run = [(*words[sentence, place][:2], *heads.get((sentence, place), (0, ""))) for place in span]
            tops = [(place, tag) for place, (_, tag, head, _) in zip(span, run, strict=True) if head not in span]
            fits = all(
                label in (("amod", "compound", "nmod") if tag in content else ("case",) * (tag in ("ADP", "DET")))
                for _, tag, head, label in run
                if head in span
            )
            if [tag for _, tag in tops] == ["NOUN"] and fits and run[0][1] in content and run[-1][1] in content:
                counts[" ".join(lemma for lemma, *_ in run), genre == "news"] += 1
    return counts


def test_terms_are_counted_as_a_naive_walk_counts_them(index):
    expected = naive_terms(index)
    found = index.keywords(NEWS, of="terms", **EVERYTHING)
    assert {len(row["lemmas"].split()) for row in found} >= {2, 3}
    for row in found:
        counts = (row["frequency"], row["versus_frequency"])
        naive = (expected[row["lemmas"], True], expected[row["lemmas"], False])
        # Random trees have crossing edges, through which a longer run is not followed.
        assert counts == naive if row["lemmas"].count(" ") == 1 else counts[0] <= naive[0] and counts[1] <= naive[1]


def documents(write, focus):
    """Three documents of news, each with these sentences, and one of fiction."""
    parts = [[f"# newdoc id = n{number}", "# genre = news", *focus(number)] for number in range(3)]
    return write("a.conllu", conllu(*sum(parts, []), "# newdoc id = f", "# genre = fiction", "it/PRON/0/root"))


@pytest.mark.slow
def test_terms_are_whole_and_in_their_commonest_wording(new_index, write):
    def sentences(number):
        return [
            f"{'Cell' if number else 'cell'}/cell/NOUN/2/compound {'lines' if number else 'line'}/line/NOUN/0/root",
            "polymerase/NOUN/2/compound chain/NOUN/3/compound reaction/NOUN/0/root",
            "dose/NOUN/3/compound -/PUNCT/3/punct dependent/ADJ/4/amod manner/NOUN/0/root",
            "le/DET/2/det taux/NOUN/0/root de/ADP/4/case chômage/NOUN/2/nmod",
            "Hodgkin/PROPN/3/nmod:poss 's/PART/1/case disease/NOUN/0/root",
            "kielen/kieli/NOUN/2/nmod:poss opetus/NOUN/0/root",
            "New/ADJ/2/amod York/PROPN/0/root",
            "the/DET/3/det other/ADJ/3/amod hand/NOUN/0/root",
            "3/NUM/2/nummod mice/mouse/NOUN/0/root",
        ]

    index = new_index(documents(write, sentences), language="en")
    found = {row["word"]: row["frequency"] for row in index.keywords(NEWS, of="terms")}
    whole = ("cell lines", "polymerase chain reaction", "dose-dependent manner", "taux de chômage", "Hodgkin's disease")
    assert found == dict.fromkeys([*whole, "kielen opetus"], 3)
    for wording in found:
        assert index.examples(wording, term=True).total == 3
    with pytest.raises(KeyError):
        index.examples("New York", term=True)


def test_numbers_and_the_words_of_one_document_do_not_lead(new_index, write, cli):
    def sentences(number):
        own = ["Bob/PROPN/0/root"] * (20 if number == 0 else 1) + ["Ann/PROPN/0/root"] * (9 * (number == 1))
        return [*own, "Haus/NOUN/0/root 7/NUM/1/nummod 7/NUM/1/nummod ./PUNCT/1/punct 2.5/NOUN/1/nmod"]

    index = new_index(documents(write, sentences))
    assert [(row["word"], row["written"]) for row in index.keywords(NEWS)] == [("haus", "Haus")]
    assert [row["word"] for row in index.keywords(NEWS, min_documents=1)] == ["bob", "ann", "haus"]
    assert [row["word"] for row in index.keywords(NEWS, pos="num")] == ["7"]
    assert index.keywords("document=n1")[0]["word"] == "ann"
    assert "Haus" in cli("keywords", index.path, "--where", NEWS).out


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ((), 2, "--where genre=news"),
        (("--where", NEWS, "--of", "idioms"), 2, "collocations"),
        (("--where", NEWS, "--association", "pmi"), 2, "log-ratio"),
        (("--where", NEWS, "--of", "terms", "--pos", "VERB"), 2, "noun phrases"),
        (("--where", NEWS, "--versus", "genre=lore"), 1, "law"),
        (("--where", "genre=news,law,fiction"), 1, "whole corpus"),
    ],
)
def test_refusals(index, cli, arguments, status, message):
    outcome = cli("keywords", index.path, *arguments)
    assert outcome.status == status and message in outcome.err


def test_a_term_has_no_capital_for_opening_a_sentence(write, new_index):
    rain = "Heavy/heavy/ADJ/2/amod rain/NOUN/3/nsubj fell/fall/VERB/0/root"
    wine = "French/French/ADJ/2/amod wine/NOUN/3/nsubj flowed/flow/VERB/0/root"
    text = conllu("# newdoc", "# genre = a", rain, wine, "# newdoc", "# genre = b", "Go/go/VERB/0/root")
    terms = new_index(write("a.conllu", text)).keywords("genre=a", of="terms")
    assert {row["word"] for row in terms} == {"heavy rain", "French wine"}
