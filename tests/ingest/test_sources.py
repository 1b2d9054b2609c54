"""One file counts once, under whatever name it is reached, and only a file that is really gone is dropped."""

import os

import pytest
from corpora import conllu, random_corpus, rows

from dvindex.core.errors import DvindexError, UsageError
from dvindex.counting import walk
from dvindex.readers import stream

pytestmark = pytest.mark.slow


def said(word):
    return conllu(f"{word}/NOUN/2/nsubj speak/VERB/0/root")


def speakers(index):
    """Each sentence's noun, with its genre."""
    query = """SELECT form, d.meta['genre'] FROM tokens JOIN sentences USING (sentence_id)
        JOIN documents d USING (document_id) WHERE pos = 'NOUN' ORDER BY ALL"""
    return rows(index, query)


def statuses(report):
    return [row["status"] for row in report]


@pytest.mark.parametrize("first_by", ["current", "v1"])
def test_a_link_pointed_at_a_new_version_replaces_the_old(write, new_index, tmp_path, first_by):
    write("v1/a.conllu", said("old")), write("v1/b.conllu", said("dropped")), write("v2/a.conllu", said("new"))
    link = tmp_path / "current"
    link.symlink_to("v1")
    index = new_index(tmp_path / first_by, meta={"genre": "news"})
    assert statuses(index.ingest(link)) == ["unchanged"] * 2
    link.unlink(), link.symlink_to("v2")
    assert statuses(index.ingest(link, prune=True)) == ["replaced", "pruned"]
    assert speakers(index) == [("new", "news")]
    index.remove([tmp_path / "v2/a.conllu"])
    assert speakers(index) == []


def test_a_link_to_a_file_changes_with_that_file(write, new_index, tmp_path):
    path = write("a.conllu", said("old"))
    (tmp_path / "latest.conllu").symlink_to(path)
    index = new_index(path, tmp_path / "latest.conllu")
    path.write_text(said("new"))
    index.ingest(path)
    assert speakers(index) == [("new", None)]


def test_letter_case_counts_only_where_the_disk_says_so(write, new_index, tmp_path):
    path, other = write("a.conllu", said("old")), write("B.conllu", said("upper"))
    index = new_index(path, other, write("b.conllu", said("lower")))
    os.link(path, tmp_path / "A.conllu")  # one file under both spellings, as on a disk that ignores case
    path.write_text(said("new"))
    assert statuses(index.ingest(tmp_path / "A.conllu", path)) == ["replaced"]
    assert [word for word, _ in speakers(index)] == ["lower", "new", "upper"]
    assert len(index.remove(path)) == 1


@pytest.mark.parametrize("prune", [False, True])
def test_a_moved_folder_takes_its_edited_files_along(write, new_index, tmp_path, caplog, prune):
    for name in ("a", "sub/b", "c"):
        write(f"old/{name}.conllu", said(name[-1]))
    index = new_index(tmp_path / "old", meta={"genre": "news"})
    (tmp_path / "old").rename(tmp_path / "new")
    write("new/a.conllu", said("edited")), (tmp_path / "new/c.conllu").unlink()
    assert statuses(index.ingest(tmp_path / "new", prune=prune)) == ["replaced", *["pruned"] * prune, "moved"]
    assert speakers(index) == [("b", "news"), *[("c", "news")] * (not prune), ("edited", "news")]
    assert ("still counts" in caplog.text) != prune


def test_a_new_folder_with_the_same_file_names_replaces_nothing(write, new_index, tmp_path, caplog):
    index = new_index()
    for batch in "xy":
        paths = [write(f"{batch}/{i}.conllu", said(f"{batch}{i}" if i else "both")) for i in range(3)]
        index.ingest(tmp_path / batch)
        for path in paths:
            path.unlink()
    assert [word for word, _ in speakers(index)] == ["both", "x1", "x2", "y1", "y2"]
    assert "still counts" in caplog.text and "x/1.conllu" in caplog.text


@pytest.mark.parametrize("mount_point", ["corpus", "corpus/disk"])
def test_an_empty_mount_point_is_not_pruned(write, new_index, tmp_path, mount_point):
    write("corpus/disk/deep/a.conllu", said("a")), write("corpus/b.conllu", said("b"))
    index = new_index(tmp_path / "corpus")
    (tmp_path / mount_point).rename(tmp_path / "away")
    write(f"{mount_point}/README", "Mount the disk here.")
    with pytest.raises(DvindexError, match="not mounted"):
        index.ingest(tmp_path / "corpus", prune=True)
    assert len(speakers(index)) == 2


def test_touching_a_file_changes_nothing(write, new_index, monkeypatch):
    monkeypatch.setattr(stream, "HEAD_BYTES", 500)
    path = write("a.conllu", (said("café") + random_corpus(1)).encode("latin-1"))
    index = new_index(path, encoding="latin-1")
    before = rows(index, "FROM dv_index")
    path.touch()
    assert statuses(index.ingest(path)) == ["unchanged"]
    assert rows(index, "FROM dv_index") == before


@pytest.mark.parametrize("options", [{"format": "x"}, {"encoding": "hex"}, {"name": "x"}, {"colums": "x"}])
def test_wrong_values_are_usage_errors(write, new_index, options):
    with pytest.raises(UsageError):
        new_index(write("a.conllu", said("a")), **options)


def test_a_note_names_a_parameter_as_each_interface_does(write, new_index, cli, tmp_path):
    path = write("a.conllu", conllu("a/Q1/2/nsubj b/Q2/0/root"))
    assert "`scheme`" in new_index().ingest(path)[0]["note"]
    assert "--scheme" in cli("ingest", tmp_path / "i.duckdb", path, "--json").json[0]["note"]


def test_too_many_paths_names_the_sentence(write, new_index, monkeypatch):
    monkeypatch.setattr(walk, "_LONG_SENTENCE", 10)
    monkeypatch.setattr(walk, "MAX_PATHS_PER_SENTENCE", 100)
    star = conllu("Behold/VERB/0/root " + " ".join(f"n{i}/NOUN/1/obj" for i in range(30)))
    paths = [write("a.conllu", said("a")), write("b.conllu", said("b") + star), write("c.conllu", said("c"))]
    index = new_index()
    index.add_space("far", templates=["*:*:*,*:*:*"])
    with pytest.raises(DvindexError, match="b.conllu, line 4: the sentence that begins 'Behold n0 n1"):
        index.ingest(*paths)
    assert speakers(index) == [("a", None), ("c", None)]
    with pytest.raises(DvindexError, match="b.conllu: sentence 2: the sentence that begins 'Behold"):
        new_index(*paths, preset="window").add_space("far", templates=["*:*:*,*:*:*"])
    index = new_index(paths[0], preset="window", meta={"genre": "news"})
    index.add_space("far", templates=["*:*:*,*:*:*"], where="genre=news")
    with pytest.raises(DvindexError, match="b.conllu: sentence 2"):
        index.ingest(*paths, meta={"genre": "news"})
    assert speakers(index) == [("a", "news"), ("c", "news")]


def test_an_endless_sentence_is_refused_at_its_first_line(write, new_index, monkeypatch):
    for name, size in {"HEAD_BYTES": 3000, "BLOCK_BYTES": 9000, "MAX_SENTENCE_BYTES": 4000}.items():
        monkeypatch.setattr(stream, name, size)
    before = random_corpus(1) + "# text = endless\n"
    path = write("a.conllu", before + conllu("go/VERB/0/root" + " on/ADV/1/advmod" * 3000))
    with pytest.raises(DvindexError, match=f"line {before.count('\n') + 1}: no sentence ends"):
        new_index(path)


def test_too_many_paths_in_a_subcorpus_refuses_only_that_file(write, new_index, monkeypatch):
    monkeypatch.setattr(walk, "_LONG_SENTENCE", 10)
    monkeypatch.setattr(walk, "MAX_PATHS_PER_SENTENCE", 100)
    star = conllu("Behold/VERB/0/root " + " ".join(f"n{i}/NOUN/1/obj" for i in range(30)))
    index = new_index(write("first.conllu", said("first")), meta={"genre": "news"})
    index.add_space("far", templates=["*:*:*,*:*:*"], where="genre=news")
    paths = [write("a.conllu", said("a")), write("b.conllu", star), write("c.conllu", said("c"))]
    with pytest.raises(DvindexError, match="b.conllu: sentence 1: the sentence that begins 'Behold") as refusal:
        index.ingest(*paths, meta={"genre": "news"})
    assert [row["status"] for row in refusal.value.report] == ["added", "refused", "added"]
    assert len(index.info()["sources"]) == 3 and not any(row["differences"] for row in index.check())
