"""The folder of matrices beside the index."""

import pytest
from corpora import LORRY, conllu, is_sound, random_corpus

import dvindex
from dvindex.store import cache


@pytest.fixture
def index(write, new_index):
    return new_index(write("a.conllu", random_corpus(1, 100)))


def neighbours(index, **weighting):
    return dvindex.open(index.path).space(**weighting).most_similar("w0/NOUN")


def test_the_least_recently_used_entries_go(index, monkeypatch):
    monkeypatch.setattr(cache, "KEPT_ENTRIES", 2)
    folder = cache.folder_of(index.path)
    neighbours(index)
    (first,) = folder.iterdir()
    neighbours(index, association="log")
    (second,) = set(folder.iterdir()) - {first}
    neighbours(index)
    neighbours(index, association="g2")
    assert first.exists() and not second.exists() and len(list(folder.iterdir())) == 2


def test_a_truncated_entry_is_built_again_and_check_drops_one_of_the_right_size(index, caplog):
    expected = neighbours(index)
    (values,) = cache.folder_of(index.path).glob("*/matrix.values.npy")
    whole = values.read_bytes()
    values.write_bytes(whole[:200])
    assert neighbours(index) == expected and values.read_bytes() == whole
    assert is_sound(index) and values.exists()
    values.write_bytes(whole[:200] + bytes(len(whole) - 200))
    assert neighbours(index) != expected
    assert is_sound(index) and "was damaged" in caplog.text
    assert neighbours(index) == expected


def test_a_users_own_files_in_the_folder_stay(index, write):
    mine = [write(f"{index.path.name}.cache/{name}", "mine") for name in ("notes", "drafts/one")]
    neighbours(index)
    index.ingest(write("b.conllu", conllu(LORRY)))
    index.compact()
    assert is_sound(index) and [path.read_text() for path in mine] == ["mine"] * 2
    assert len(list(cache.folder_of(index.path).iterdir())) == 2
