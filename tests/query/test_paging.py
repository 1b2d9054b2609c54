"""Sorting, metadata and context, for examples and searches alike."""

from functools import partial

import pytest
from corpora import conllu, random_corpus

import dvindex
from dvindex.query import paging


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paging")
    (folder / "a.conllu").write_text(random_corpus(3, 80, genres=("9", "10", "news"), vocabulary=4))
    index = dvindex.open(folder / "index.duckdb", write=True, threads=1)
    index.ingest(folder / "a.conllu")
    return index


ORDERS = {
    "left": lambda row: row["left"].split()[::-1][:3],
    "right": lambda row: row["right"].split()[:3],
    "genre": lambda row: ["9", "10", "news"].index(row["genre"]),
}


@pytest.mark.slow
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("kind", ["word", "cell", "sequence", "tree"])
def test_all_hits_are_sorted_and_then_paged(index, kind, order):
    ask = {
        "word": partial(index.examples, "w0/NOUN"),
        "cell": partial(index.examples, "w0/NOUN", "w0", space="default"),
        "sequence": partial(index.search, '"w0" []? "w1"'),
        "tree": partial(index.search, "pattern { X -[obj]-> Y }"),
    }[kind]
    ask = partial(ask, meta="genre")
    expected = sorted(ask(n=None), key=lambda row: (ORDERS[order](row), row["sentence_id"], row["positions"]))
    page = ask(n=6, offset=2, sort=order)
    assert page == expected[2:8] and page.total == len(expected) > 8
    if kind != "cell":
        assert ask(sample=5, sort=order) == sorted(ask(sample=5), key=ORDERS[order])


def test_a_search_sorts_by_a_named_word(index):
    ask = partial(index.search, "pattern { X -[obj]-> Y }", None)
    assert ask(sort="Y.lemma") == sorted(ask(), key=lambda row: row["Y.lemma"]) != ask()


def test_context_stays_in_the_document(index, cli):
    sentences = index.sql("FROM sentences ORDER BY sentence_id").to_pylist()
    found = index.search("w0", None, context=2)
    for row in found:
        (own,) = (sentence for sentence in sentences if sentence["sentence_id"] == row["sentence_id"])
        near = {s["ordinal"] - own["ordinal"]: s["text"] for s in sentences if s["document_id"] == own["document_id"]}
        for column, steps in (("before", (-2, -1)), ("after", (1, 2))):
            assert row[column] == " ".join(near[step] for step in steps if step in near)
    shown = cli("examples", index.path, "w0/NOUN", "--context", 1, "--meta", "genre", "-n", 1).out
    assert index.examples("w0/NOUN", context_sentences=1)[0]["after"] in shown and "genre=" in shown


def test_good_examples_come_first(new_index, write):
    def sentence(first, size, last="./PUNCT/2/punct"):
        return " ".join([f"{first}/2/nsubj", "like/VERB/0/root", *["cats/NOUN/2/obj"] * (size - 2), last])

    worst_first = [
        sentence("Dogs/NOUN", 12, "cats/NOUN/2/obj"),
        sentence("Dogs/NOUN", 60),
        sentence("Dogs/NOUN", 3),
        sentence("They/PRON", 12),
        sentence("Dogs/NOUN", 12),
    ]
    index = new_index(write("a.conllu", conllu(*worst_first)))
    assert [row["ordinal"] for row in index.examples("like", sort="good")] == [5, 4, 3, 2, 1]


def test_refusals(index, monkeypatch):
    for options in ({"sort": "gnere"}, {"meta": "gnere"}):
        for ask in (index.examples, index.search):
            with pytest.raises(dvindex.DvindexError, match="The keys are: .*genre"):
                ask("w0", **options)
    monkeypatch.setattr(paging, "MOST_HITS", 10)
    with pytest.raises(dvindex.DvindexError, match="limit for one answer"):
        index.search("w0", None)


@pytest.mark.parametrize(("unit", "column"), [("document", "document"), ("sentence", "sentence_id")])
def test_one_hit_for_each_unit_is_its_first(index, unit, column):
    for find in (partial(index.examples, "w0/NOUN"), partial(index.search, '[upos="NOUN"] []')):
        firsts = {}
        for row in find(n=None):
            firsts.setdefault(row[column], row)
        page = find(n=3, offset=2, one_per=unit)
        assert (page, page.total) == ([*firsts.values()][2:5], len(firsts))


def test_the_top_of_a_word_list_is_that_of_the_whole_list(index):
    for options in ({}, {"by": "form", "min_frequency": 3}, {"by": "upos", "where": "genre=9"}):
        whole, top = index.frequency(**options), index.frequency(n=3, **options)
        assert (top, top.total, top.hits) == (whole[:3], len(whole), whole.hits)


def test_keywords_and_frequency_tables_agree(index):
    table = {(row["word"], row["pos"]): row for row in index.frequency(where="genre=9")}
    keywords = index.keywords("genre=9", min_documents=1)
    assert keywords
    for row in keywords:
        counts = ("frequency", "per_million", "documents")
        assert [row[name] for name in counts] == [table[row["word"], row["pos"]][name] for name in counts]


def test_a_snapshot_answers_and_takes_no_update(index, write):
    with index.snapshot():
        assert index.search("w0").total == index.frequency("w0").hits > 0
        with pytest.raises(dvindex.DvindexError, match="cannot be changed from within"):
            index.ingest(write("b.conllu", random_corpus(4)))
