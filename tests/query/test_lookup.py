"""What a typed word finds."""

import logging

import pytest
from corpora import conllu

from dvindex import DvindexError


def she(*words):
    return " ".join(["she/PRON/2/nsubj", *words])


@pytest.fixture
def index(write, new_index):
    sentences = [
        *[she("came/come/VERB/0/root")] * 10, she("came/VERB/0/root"),
        *[she("found/find/VERB/0/root")] * 19, she("found/VERB/0/root"), she("founded/found/VERB/0/root"),
        *[she("carried/carry/VERB/0/root out/ADP/2/compound:prt")] * 2,
        *[she("depends/depend/VERB/0/root on/ADP/4/case luck/NOUN/2/obl")] * 3,
        she("depends/depend/VERB/0/root on/ADP/2/compound:prt"), she("depends/depend/VERB/0/root wholly/ADV/2/advmod"),
        she("ran/run/VERB/0/root out/ADP/2/compound:prt of/ADP/5/case milk/NOUN/2/obl"), she("ran/run/VERB/0/root"),
        *[she("invests/invest/VERB/0/root banks/bank/NOUN/2/obj")] * 30, she("came/come/VERB/0/root invest/NOUN/2/obj"),
        she("горит/VERB/0/root ёлка/NOUN/2/obj"), she("горит/VERB/0/root елка/NOUN/2/obj"),
    ]  # fmt: skip
    return new_index(write("a.conllu", conllu(*sentences)))


def readings(index, typed):
    return [f"{row['word']}/{row['pos']} {row['tokens']}" for row in index.lookup(typed)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("came", ["come/VERB 11", "came/VERB 1"]),
        ("came/VERB", ["came/VERB 1"]),
        ("found", ["found/VERB 2", "find/VERB 19"]),
        ("Carried  out", ["carry out/VERB 2"]),
        ("depend on", ["depend + on/VERB 4", "depend on/VERB 1"]),
        ("depend + on/VERB", ["depend + on/VERB 4", "depend on/VERB 1"]),
        ("depends on", ["depend + on/VERB 4", "depend on/VERB 1"]),
        ("ran out of", ["run + out of/VERB 1"]),
        ("елка", ["елка/NOUN 1", "ёлка/NOUN 1"]),
    ],
)
def test_the_reading_that_was_meant_comes_first_and_the_others_are_named(index, caplog, typed, expected):
    caplog.set_level(logging.INFO)
    assert readings(index, typed) == expected
    assert index.examples(typed).total == int(expected[0].split()[-1])
    assert all(reading.rpartition(" ")[0] in caplog.text for reading in expected[1:])


def test_a_space_follows_the_same_rule(index):
    found = [index.space().lookup(typed)[0].label for typed in ("came", "found", "carried out")]
    assert found == ["come/VERB", "found/VERB", "carry out/VERB"]


def test_a_verb_with_a_preposition_has_the_collocates_of_those_tokens_alone(index):
    lines = {(row["relation"], row["collocate"]): row["frequency"] for row in index.sketch("depend on")}
    assert lines == {("subjects", "she"): 4, ("on ...", "luck"): 3}
    assert index.examples("depend on", "she").total == 4


def test_a_stray_reading_is_not_taken_for_the_sake_of_a_shared_part_of_speech(index):
    assert [word.label for word in index.space().lookup("bank", "invest")] == ["bank/NOUN", "invest/VERB"]


@pytest.mark.parametrize(("particles", "meant"), [(1, "take + on"), (4, "take on")])
def test_a_phrasal_verb_is_meant_unless_it_is_a_stray_parse(write, new_index, particles, meant):
    phrasal = "took/take/VERB/0/root on/ADP/1/compound:prt work/NOUN/1/obj"
    governing = "took/take/VERB/0/root on/ADP/3/case Monday/PROPN/1/obl"
    index = new_index(write("a.conllu", conllu("# lang = en", *[phrasal] * particles, *[governing] * 9)), language="en")
    assert [index.lookup(typed)[0]["word"] for typed in ("take on", "took on", "take + on")] == [
        meant,
        meant,
        "take + on",
    ]


def test_a_word_that_parsers_cut_apart_is_pointed_to_search(index, caplog):
    with caplog.at_level("INFO"), pytest.raises(DvindexError, match="Unknown word"):
        index.examples("well-known")
    assert "`search` finds those too" in caplog.text
