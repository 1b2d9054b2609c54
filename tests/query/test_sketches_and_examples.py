"""Sketches, examples and shifts."""

import math
import random

import pytest
from corpora import LORRY, cells, conllu, notation, random_corpus, random_sentence, rows
from scipy.stats import spearmanr

from dvindex import UnknownWordError
from dvindex.counting.presets import presets

EATEN = "apple/NOUN/3/nsubj:pass is/be/AUX/3/aux:pass eaten/eat/VERB/0/root with/ADP/5/case forks/fork/NOUN/3/obl"


@pytest.fixture
def small(write, new_index):
    eats = "she/PRON/2/nsubj eats/eat/VERB/0/root apples/apple/NOUN/2/obj"
    return new_index(write("a.conllu", conllu("# newdoc id = one", LORRY, eats, eats, "# newdoc id = two", EATEN)))


def test_a_sketch_by_hand(small):
    lines = {(row["relation"], row["collocate"]): row for row in small.sketch("apple")}
    assert lines.keys() == {("object of", "eat"), ("object of", "carry"), ("modified by", "sweet")}
    eat = lines["object of", "eat"]
    # Apple is an object 4 times, and eat has 7 edges.
    assert (eat["frequency"], eat["documents"], eat["passive"]) == (3, 2, 1 / 3)
    assert eat["score"] == pytest.approx(14 + math.log2(2 * 3 / (4 + 7)))
    assert [row["collocate"] for row in small.sketch("apple", min_documents=2)] == ["eat"]
    assert ("with ...", "fork") in {(row["relation"], row["collocate"]) for row in small.sketch("eaten")}
    assert small.sketch("she")[0]["relation"] == "subject of"


def test_two_words_side_by_side(small):
    found = [
        (row["collocate"], row["frequency"], row["versus_frequency"])
        for row in small.sketch("eat", versus="carry", relation="subjects")
    ]
    assert found == [("she", 2, 0), ("lorry", 0, 1)]


@pytest.mark.slow
def test_every_sketch_line_leads_to_its_sentences(write, new_index):
    index = new_index(write("a.conllu", random_corpus(1, 150)))
    for row in index.sketch("w0/NOUN", 2, where="genre=news"):
        hits = index.examples(
            "w0/NOUN", f"{row['collocate']}/{row['pos']}", None, relation=row["relation"], where="genre=news"
        )
        assert (len(hits), len({hit["document"] for hit in hits})) == (row["frequency"], row["documents"])


@pytest.mark.slow
def test_the_paths_behind_a_cell_add_up_to_it_in_every_preset(write, new_index):
    index, rng = new_index(write("a.conllu", random_corpus(2, 300))), random.Random(0)
    odd = {
        "forms": {
            "context": "maximum",
            "value": "gram-rel-length",
            "targets": "form",
            "basis": "path-word",
            "where": "genre=news",
        }
    }
    for name, options in (dict.fromkeys(presets(), {}) | odd).items():
        index.add_space(name, **options)
        for (target, pos, basis), frequency in rng.sample(sorted(cells(index, name).items()), 3):
            hits = index.examples(target, basis, None, space=name, pos=pos)
            assert sum(hit["value"] for hit in hits) == pytest.approx(frequency, abs=1e-12), (
                name,
                target,
                basis,
            )


def test_a_cell_of_a_word_whose_commonest_reading_has_no_row(write, new_index):
    index = new_index(write("a.conllu", conllu(EATEN, EATEN, "tea/NOUN/2/nsubj is/be/VERB/0/root")))
    assert [row["text"] for row in index.examples("be", "tea", space="default")] == ["tea is"]


@pytest.mark.slow
def test_pages_reach_the_end_and_samples_repeat(write, new_index):
    index = new_index(write("a.conllu", random_corpus(3, 100)))
    everything = index.examples("w0/NOUN", n=None)
    assert [(everything.total,)] == rows(index, "SELECT tokens FROM words WHERE lemma = 'w0' AND pos = 'NOUN'")
    assert [
        row for start in range(0, everything.total + 7, 7) for row in index.examples("w0/NOUN", n=7, offset=start)
    ] == everything
    first, again, other = (index.examples("w0/NOUN", sample=5, seed=seed) for seed in (1, 1, 2))
    assert first == again != other and all(row in everything for row in first)


def test_the_original_spacing_and_contractions_are_kept(write, new_index):
    words = conllu("Il/PRON/2/nsubj parle/VERB/0/root de/ADP/5/case le/DET/5/det chat/NOUN/2/obl ./PUNCT/2/punct")
    glued = conllu("Stop/VERB/0/root !/PUNCT/1/punct").replace("root\t_\t_", "root\t_\tSpaceAfter=No")
    index = new_index(write("a.conllu", "# text = Il  parle du chat.\n" + words + glued))
    (hit,) = index.examples("chat", "de")
    assert [hit["text"][start:end] for start, end in hit["marks"]] == ["du", "chat"]
    assert (hit["left"], hit["match"], hit["right"]) == ("Il  parle du ", "chat", ".")
    assert index.examples("stop")[0]["text"] == index.sentence(hit["sentence_id"] + 1)["text"] == "Stop!"


def test_lookup_prefers_common_words_and_shared_tags_and_explains_misses(write, new_index):
    sentences = [f"{word}/{tag}/2/{relation} go/VERB/0/root" for word, tag, relation in (
        *[("Bank", "PROPN", "nsubj")] * 4, *[("bank", "NOUN", "obj")] * 3, *[("bank", "VERB", "xcomp")] * 2,
        *[("lend", "VERB", "xcomp")] * 2, ("rare", "NOUN", "obj"),
    )]  # fmt: skip
    space = new_index(write("a.conllu", conllu(*sentences))).space(min_count=2)
    assert space.lookup("BANK")[0].pos == "NOUN"
    assert [word.pos for word in space.lookup("bank", "lend")] == ["VERB", "VERB"]
    with pytest.raises(UnknownWordError, match="count is 1, and the threshold is 2"):
        space.most_similar("rare")
    with pytest.raises(KeyError, match="Did you mean: bank"):
        space.most_similar("bnak")


def test_a_form_that_the_parser_took_for_a_name_finds_its_lemma(write, new_index):
    trees = ["trees/tree/NOUN/2/obj fell/VERB/0/root"] * 30
    space = new_index(write("a.conllu", conllu(*trees, "Trees/PROPN/2/obj fell/VERB/0/root"))).space()
    assert [space.lookup(word)[0].label for word in ("trees", "trees/PROPN")] == ["tree/NOUN", "trees/PROPN"]
    assert "" not in space and len(space.most_similar("tree", 10**20)) == 1


def halves(write, new_index, swap):
    """Each noun keeps company of its own, except that `swap` takes another's in the second half."""
    rng, paths = random.Random(7), []
    for half in "ab":
        sentences = []
        for _ in range(6000):
            noun = int(rng.random() ** 2 * 60)
            company = noun + 30 if half == "b" and noun == swap else noun
            sentences.append(f"n{noun}/NOUN/2/obj v{company * 2 + int(rng.expovariate(0.2))}/VERB/0/root")
        paths.append(
            write(f"{half}.conllu", conllu(f"# newdoc id = {half}", *sentences, notation(random_sentence(rng))))
        )
    index = new_index(*paths)
    for half in "ab":
        index.add_space(half, where=f"document={half}")
    return index


def test_shift_puts_a_swapped_word_first(write, new_index):
    first = halves(write, new_index, swap=20).shift("a", "b", 3)[0]
    assert first["word"] == "n20" and first["frequency1"] > 0 < first["frequency2"]
    assert all(int(verb[1:]) >= 100 for verb in first["contexts_gained"]) and first["neighbours_gained"]


def test_shift_does_not_follow_frequency_on_random_halves(write, new_index):
    found = halves(write, new_index, swap=None).shift("a", "b", 1000)
    assert abs(spearmanr([row["score"] for row in found], [row["frequency1"] for row in found])[0]) < 0.25


@pytest.mark.slow
@pytest.mark.parametrize("association", ["log-dice", "pmi", "ppmi", "t-score"])
def test_a_difference_favours_the_only_word_that_has_the_collocate(write, new_index, association):
    index = new_index(write("a.conllu", random_corpus(4, 400)))
    found = index.sketch("w0/NOUN", 99, versus="w1/NOUN", association=association)
    lone = [row for row in found if not (row["frequency"] and row["versus_frequency"])]
    assert len(lone) > 50 and all(
        (row["difference"] > 0) == (row["frequency"] > 0) and row["difference"] for row in lone
    )


def test_a_word_paired_with_itself_counts_once(write, new_index):
    index = new_index(write("a.conllu", conllu("More/ADV/0/root and/CCONJ/3/cc more/ADV/1/conj")))
    (line,) = index.sketch("more", relation="and/or")
    assert line["frequency"] == line["relation_frequency"] == index.examples("more", "more").total == 1


def test_pages_and_cells_that_span_blocks_of_sentences(write, new_index, monkeypatch):
    index = new_index(write("b.conllu", random_corpus(5, 150)))
    index.ingest(write("a.conllu", random_corpus(6, 150)))

    def ask():
        return [
            index.examples("w0/NOUN", *context, **options)
            for context, options in [
                ((), {"offset": 90}),
                (("w1",), {"sample": 9}),
                (("w1", None), {"space": "default"}),
            ]
        ]

    whole = ask()
    monkeypatch.setattr("dvindex.store.hits._BLOCK", 16)
    monkeypatch.setattr("dvindex.query.cells.FIRST_CHUNK", 2)
    assert ask() == whole and all(whole)
    assert [hit["source"] for hit in whole[2]] == sorted(hit["source"] for hit in whole[2])
    monkeypatch.setattr("dvindex.query.examples._FEW_PATHS", 1)
    first = index.examples("w0/NOUN", "w1", 2, space="default")
    assert first == whole[2][:2] and first.total is None
