"""The printed query, run in a plain client, against the fast counter."""

from importlib.resources import files

import duckdb
import pytest
from corpora import LORRY, cells, conllu, is_sound, random_corpus

from dvindex.counting.presets import presets
from dvindex.store import checks

ODD = {
    "weights": {
        "templates": ["N*|VE*:<n*:* weight=1/3 group=it's", "*:nsubj:VERB,VERB:>obj|a%_:NOUN weight=2", "*:*:*,*:*:*"],
        "value": "gram-rel-length", "basis": "relation-word", "keep_case": True,
    },
    "tags": {"context": "maximum", "basis": "path-word", "targets": "form", "where": "genre=news"},
    "joined": {"context": "direct", "basis": "word-pos", "split_particles": True, "beside": [{"context": "window:2"}]},
    "offsets": {"context": "window:3", "value": "length", "basis": "relation", "targets": "lemma"},
    "classes": {"context": "near", "basis": "pos", "content_words": True},
}  # fmt: skip


def from_printed_query(index, name):
    query = index.space_sql(name)
    with duckdb.connect(index.path, read_only=True) as client:
        found = client.sql(query)
        assert found.columns == ["target", "target_pos", "basis", "frequency"]
        return {row[:3]: row[3] for row in found.fetchall()}


@pytest.mark.slow
def test_every_preset_and_option_gives_the_stored_cells(write, new_index):
    index = new_index(files("dvindex") / "sample" / "sample.conllu", write("a.conllu", random_corpus(1, 200)))
    for name, options in (dict.fromkeys(presets(), {}) | ODD).items():
        index.add_space(name, **options)
        assert from_printed_query(index, name) == cells(index, name) != {}, name


def test_the_query_holds_for_labels_that_come_later(write, new_index):
    index = new_index(write("a.conllu", conllu("go/VERB/0/root")))
    query = index.space_sql()
    index.ingest(write("b.conllu", conllu(LORRY)))
    assert query == index.space_sql() and from_printed_query(index, "default") == cells(index)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "check"),
    [
        ("UPDATE dv_all_cells SET count = count + 1 WHERE rowid = 3", "cells of default"),
        ("UPDATE dv_all_target_sums SET tokens = tokens + 1 WHERE rowid = 3", "tokens of default"),
        ("DELETE FROM dv_all_basis_sums WHERE rowid = 3", "basis marginals of default"),
        ("DELETE FROM dv_all_words WHERE rowid = 3", "words of sentences"),
        ("UPDATE dv_all_words SET head_lemma_id = head_lemma_id + 1 WHERE rowid = 3", "heads of words"),
        ("UPDATE dv_all_word_sums SET edges = edges + 1 WHERE rowid = 3", "frequencies of words"),
    ],
)
def test_check_recounts_batch_by_batch_and_names_the_damage(write, new_index, monkeypatch, damage, check):
    monkeypatch.setattr(checks, "CHECKED_SENTENCES", 25)
    index = new_index(write("a.conllu", random_corpus(1)))
    assert is_sound(index)
    with duckdb.connect(index.path) as connection:
        connection.execute(damage)
    assert {row["check"]: row["differences"] for row in index.check()}[check]
