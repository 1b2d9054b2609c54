"""What the user gives lands on the documents that were meant, and can be taken back."""

import random
from fnmatch import fnmatchcase

import pytest
from corpora import conllu, rows

from dvindex import DvindexError
from dvindex.ingest import metadata as module
from dvindex.ingest.metadata import Metadata

pytestmark = pytest.mark.slow


def said(word, *comments):
    return conllu(f"# newdoc id = {word}", *comments, f"{word}/NOUN/2/nsubj speak/VERB/0/root")


def metadata(index):
    assert not any(row["differences"] for row in index.check())
    return {name: dict(meta) for name, meta in rows(index, "SELECT name, meta FROM documents")}


@pytest.mark.parametrize(("removed", "genre"), [("a", "fiction"), ("z", "sport")])
def test_a_copy_keeps_its_metadata_to_itself(write, new_index, removed, genre):
    original, copy = write("z.conllu", said("x")), write("a.conllu", said("x"))
    index = new_index(original, meta={"genre": "news"})
    index.add_space("news", where="genre=news")
    assert "set aside" in index.ingest(copy, meta={"genre": "fiction"})[0]["note"]
    assert metadata(index) == {"x": {"genre": "news"}}
    index.ingest(original, meta={"genre": "sport"})
    index.remove(original if removed == "a" else copy)
    assert metadata(index) == {"x": {"genre": genre}}


def test_an_edited_copy_and_a_moved_one_keep_their_own(write, new_index):
    original, copy = write("a.conllu", said("x")), write("b.conllu", said("x"))
    index = new_index(original, meta={"genre": "news"})
    index.ingest(copy, meta={"genre": "fiction"})
    moved = copy.rename(copy.with_name("c.conllu"))
    index.ingest(moved)
    moved.write_text(said("y"))
    index.ingest(moved)
    assert metadata(index) == {"x": {"genre": "news"}, "y": {"genre": "fiction"}}


@pytest.mark.parametrize("blank", ["", None])
def test_a_blank_withdraws_what_was_given_and_not_the_files_own(write, new_index, blank):
    path = write("a.conllu", said("x", "# genre = own") + said("y"))
    index = new_index(path, meta={"genre": "news", "year": 0})
    assert index.ingest(path, meta={"genre": blank})[0]["status"] == "updated"
    assert metadata(index) == {"x": {"genre": "own", "year": "0"}, "y": {"year": "0"}}


def test_a_blank_cell_withdraws_no_other_rows_value(write, new_index):
    path = write("novels/a.conllu", said("x") + said("y"))
    index = new_index(path, meta={"genre": "old", "year": 1900, "place": "Rome"})
    table = write("meta.csv", "file,genre,year,place\nnovels/*,fiction,,Oslo\na,,,\nx,,1950,\n")
    index.ingest(path, meta_file=table)
    both = {"genre": "fiction", "place": "Oslo"}
    assert metadata(index) == {"x": both | {"year": "1950"}, "y": both}
    index.ingest(path, meta_file=write("meta.csv", "document,year,place\nx,,\n"))
    assert metadata(index) == {"x": {"genre": "fiction"}, "y": both}


def test_a_row_names_a_file_without_its_suffixes_only(write, new_index):
    names = {"x": "ch.conllu", "y": "ch.2.conllu", "z": "ch.txt.conllu", "w": "ch.old.conllu"}
    paths = [write(name, said(word)) for word, name in names.items()]
    index = new_index(*paths, meta_file=write("meta.csv", "file,genre\nch,news\nch.2,verse\n"))
    assert metadata(index) == {"x": {"genre": "news"}, "y": {"genre": "verse"}, "z": {"genre": "news"}, "w": {}}


@pytest.mark.parametrize("order", ["wxy", "yx", "y", "xwy"])
def test_renumbered_files_keep_their_own(write, new_index, tmp_path, order):
    index = new_index()
    for number, word in enumerate("xy"):
        index.ingest(write(f"book/{number}.conllu", said(word)), meta={"title": word})
    (tmp_path / "book/1.conllu").unlink()
    for number, word in enumerate(order):
        write(f"book/{number}.conllu", said(word))
    index.ingest(tmp_path / "book", prune=True)
    assert metadata(index) == {word: {"title": word} if word != "w" else {} for word in order}


def test_merge_joins_metadata_and_refuses_a_conflict(write, new_index):
    path = write("a.conllu", said("x"))
    index = new_index(path, meta={"genre": "news"})
    with pytest.raises(DvindexError, match="genre 'news' and 'verse'"):
        index.merge(new_index(path, meta_file=write("meta.csv", "document,genre\nx,verse\n")).path)
    index.merge(new_index(path, meta={"year": 1900}).path)
    assert metadata(index) == {"x": {"genre": "news", "year": "1900"}}


def test_patterns_match_as_if_each_were_tried(write):
    rng = random.Random(0)
    patterns = sorted({"".join(rng.choices("ab*?", k=rng.randint(1, 5))) + "*" * (i % 2) for i in range(200)})
    patterns = [pattern for pattern in patterns if {"*", "?"} & set(pattern)]
    table = Metadata(table=write("meta.csv", "file,rule\n" + "".join(f"{pattern},x\n" for pattern in patterns)))
    for _ in range(100):
        name = "".join(rng.choices("ab", k=rng.randint(1, 7)))
        assert table._patterns.matching([name]) == [pattern for pattern in patterns if fnmatchcase(name, pattern)]


def test_a_file_is_not_tried_on_every_pattern(write, monkeypatch):
    text = "file,number\n" + "".join(f"texts/*_{number:04}.*,{number}\n" for number in range(2000))
    table, tried = Metadata(table=write("meta.csv", text)), set()
    monkeypatch.setattr(module, "fnmatchcase", lambda name, pattern: tried.add(pattern) or fnmatchcase(name, pattern))
    assert table.updated("{}", "/texts/novel_0042.conllu", []) == '{"": {"number": "42"}}'
    assert len(tried) == 1


def test_rows_match_names_with_separate_accents_and_what_is_left_over_is_named(write, new_index, caplog):
    files = [write(f"{name}.conllu", conllu(f"{name}/NOUN/0/root")) for name in ("Cafe\u0301", "other")]
    index = new_index(*files, meta_file=write("table.csv", "file,genre\nCaf\u00e9,menu\nGone,news\n"))
    assert [(row["value"], row["documents"]) for row in index.sizes("genre")] == [("menu", 1)]
    assert "matches 1 of the rows: Gone." in caplog.text
    assert "no row for 1 of the files, so their metadata stays as it was: other.conllu." in caplog.text
