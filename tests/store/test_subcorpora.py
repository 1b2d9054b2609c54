"""Metadata, and spaces over the sentences that it selects."""

import pytest
from corpora import LORRY, cells, conllu, random_corpus, rows

from dvindex import DvindexError
from dvindex.store.subcorpus import decided_filter, select_sentences, subcorpus_filter

pytestmark = pytest.mark.slow

SCORES = "SELECT * EXCLUDE (space) FROM association WHERE space = ? ORDER BY ALL"


def said(word):
    return f"{word}/NOUN/2/nsubj speak/VERB/0/root"


@pytest.fixture
def court(write, new_index):
    text = conllu(
        "# newdoc id = trial", "# meta::year = 1899-05-01", "# genre = court", "# speaker = Judge", said("a"),
        "# speaker = Clerk", said("b"), said("c"),
        "# newdoc id = tale", "# sent_id = t1", "# year = 2001", "# genre = it's, fiction", said("d"), said("e"),
    )  # fmt: skip
    return new_index(write("court.conllu", text))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["genre=court"], "abc"),
        (["Genre = it's, fiction"], "de"),
        (["speaker=JUDGE,Clerk"], "ab"),
        (["speaker!=Judge"], "bcde"),
        (["year>=200", "year<1900"], "abc"),
        (["year=2001.0"], "de"),
        (["document=tale"], "de"),
    ],
)
def test_conditions(court, where, expected):
    court.add_space("part", where=where)
    assert "".join(sorted(target for target, pos, _ in cells(court, "part") if pos == "NOUN")) == expected
    assert "".join(sorted(row["collocate"] for row in court.sketch("speak", where=where))) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("colour=red", "keys are: document, genre"),
        ("colour!=red", "keys are"),
        ("genre=news", "court"),
        ("colour>3", "keys are"),
        ("genre=court,cuort", "'cuort'. The nearest values are: court"),
        ("speaker!=Jugde", "nearest values are: Judge; Clerk"),
        ("year>3000", "No sentence matches"),
        ("genre", "Write it like"),
    ],
)
def test_unknown_keys_and_empty_selections_are_refused(court, where, message):
    with pytest.raises(DvindexError, match=message):
        court.add_space("part", where=where)
    assert [row["space"] for row in court.spaces()] == ["default"]


def nouns(index, space):
    return "".join(sorted(target for target, pos, _ in cells(index, space) if pos == "NOUN"))


def test_a_comma_keeps_its_meaning_as_files_come_and_go(write, new_index):
    authors = {"a": "Doe, Jo", "b": "Doe", "c": "Jo", "d": "Roe"}
    files = {
        word: write(f"{word}.conllu", conllu(f"# meta::author = {by}", said(word))) for word, by in authors.items()
    }
    index = new_index(files["a"], files["b"], files["d"])
    spaces = {"whole": "author=doe, jo", "others": "author!=Doe, Jo", "list": "author=Doe,Roe"}
    for name, where in spaces.items():
        index.add_space(name, where=where)
        index.add_space(name, where=where)
    assert [nouns(index, name) for name in spaces] == ["a", "bd", "bd"]
    assert [row["collocate"] for row in index.sketch("speak", where="author=Doe, Jo")] == ["a"]
    with index.database.reading() as connection:  # as format 1 stored and counted it
        assert len(select_sentences(connection, ["author=Doe, Jo"])[0]) == 2
    index.remove(files["a"], files["d"])
    index.ingest(files["c"])
    assert [nouns(index, name) for name in spaces] == ["", "bc", "b"]
    assert not any(row["differences"] for row in index.check())


def test_a_filter_tests_sentences_only_for_their_own_keys(court):
    with court.database.reading() as connection:
        assert subcorpus_filter(connection, ()) == "true"
        assert "sentence_id" not in subcorpus_filter(connection, ["genre=court"])
        test = subcorpus_filter(connection, ["speaker!=Judge"], stored=["genre=court,gone"])
        query = f"SELECT ordinal FROM sentences WHERE {test} ORDER BY ALL"
        assert connection.execute(query).fetchall() == [(2,), (3,)]


@pytest.mark.parametrize("documents", [1, 7, 8, 9, 17])
def test_listed_ids_are_those_that_the_conditions_select_after_a_removal(write, new_index, documents):
    def text(name):
        own = [(f"# newdoc id = {name}{n}", f"# rank = {n}", "# speaker = A", said(name)) for n in range(documents)]
        return conllu(*(line for lines in own for line in (*lines, "# speaker = B", said(name))))

    files = [write(f"{name}.conllu", text(name)) for name in "abc"]
    index = new_index(*files)
    index.remove(files[0])
    with index.database.reading() as connection:
        for where, size in [
            (["rank=0"], 4),
            ([f"rank>={documents - 1}", "speaker=B"], 2),
            (["rank<99"], 4 * documents),
        ]:
            listed, tested = (
                connection.execute(f"SELECT sentence_id FROM sentences WHERE {way(connection, where)}").fetchall()
                for way in (decided_filter, subcorpus_filter)
            )
            assert sorted(listed) == sorted(tested) and len(listed) == size


def test_a_subcorpus_equals_an_index_of_it_alone_and_follows_new_metadata(write, new_index):
    a, b, c = (write(f"{name}.conllu", random_corpus(seed)) for seed, name in enumerate("abc"))
    index = new_index(a, meta={"period": "old"})
    index.add_space("old", where="period=old")
    index.ingest(b, c, meta={"period": "new"})
    assert rows(index, SCORES, "old") == rows(new_index(a), SCORES, "default")
    assert index.ingest(b, meta={"period": "old"})[0]["status"] == "updated"
    a.write_text(random_corpus(9))
    index.ingest(a, b, c)
    assert rows(index, SCORES, "old") == rows(new_index(a, b), SCORES, "default")


def test_a_metadata_table_joins_on_files_documents_and_patterns(write, new_index, tmp_path):
    write("corpus/novels/x.conllu", conllu("# newdoc id = one", said("a"), "# newdoc id = two", said("b")))
    write("corpus/news_1.conllu", conllu(LORRY))
    table = write(
        "meta.csv",
        "My corpus;;\r\n\r\nFile;genre;year\r\nnovels/*;fiction;1850\r\nNEWS_1;news;\r\ntwo;;1900\r\n",
    )
    index = new_index(tmp_path / "corpus", meta_file=table)
    assert {name: dict(meta) for name, meta in rows(index, "SELECT name, meta FROM documents")} == {
        "one": {"genre": "fiction", "year": "1850"},
        "two": {"genre": "fiction", "year": "1900"},
        "news_1.conllu": {"genre": "news"},
    }


def test_gum_news(shared, new_index):
    index = new_index(shared / "corpora/gum")
    index.add_space("news", where="genre=news")
    assert rows(index, SCORES, "news") == rows(new_index(shared / "corpora/gum/news.conllu.gz"), SCORES, "default")


@pytest.mark.parametrize("where", ["document>=a", "document=b.conllu"])
def test_a_space_never_counts_a_document_by_the_name_of_its_file(write, new_index, where):
    named = write("a.conllu", conllu("# newdoc id = b.conllu", said("a")))
    index = new_index(named, write("b.conllu", conllu(said("b"))))
    index.add_space("part", where=where)
    assert nouns(index, "part") == "a"
    assert not any(row["differences"] for row in index.check())
