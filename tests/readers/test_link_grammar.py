import shutil
import subprocess

import pytest
from corpora import cells, rows, snapshot
from graph_readers import check_well_formed, damaged, edges, read, triples

from dvindex.readers import stream
from dvindex.readers.link_grammar import LinkGrammar
from dvindex.readers.link_types import split_word

pytest.importorskip("simplemma")


def linkage(words, links):
    """Links are left-right-label, and word 0 is the wall. Lines are wrapped as the parser wraps them."""

    def wrapped(items, width):
        return "[" + "\n".join("".join(items[i : i + width]) for i in range(0, len(items), width)) + "]\n"

    shown = ["[{} {} -7 ({})]".format(*link.split("-")) for link in links.split()]
    return wrapped([f"({word})" for word in ["LEFT-WALL", *words.split()]], 10) + wrapped(shown, 7) + "[0]\n\n"


GEESE = linkage(
    "the cooks.n that.j-r fed.v-d Tom.m 's.p geese.p were.v-d paid.v-d by nurses.n .",
    "0-12-Xp 0-9-WV 0-2-Wd 1-2-Dmc 2-8-Spx 8-9-Pv 2-4-Bp 2-3-R 3-4-RS 4-7-Op 6-7-Dmc 5-6-YS 9-10-MVp 10-11-Jp",
)
VANS = linkage(
    "old.a vans.n and.j-n fruit.n-u lorries.n will.v slowly carry.v pears.n to.r towns.n",
    "0-3-Wd 1-2-A 2-3-SJlp 3-5-SJrp 4-5-AN 3-6-Sp 6-8-I 7-8-Em 8-9-Op 8-10-MVp 9-10-Mp 10-11-Jp",
)
TEA = linkage("tea.n-u is.v hot.a", "0-1-Wd 1-2-Ss 2-3-Pa")
OTHER_TEA = linkage("tea.n-u is.v hot.e", "0-1-Wd 1-2-Ss 2-3-MVa")
ALL = "verbosity set to 0\n" + GEESE + VANS + TEA + OTHER_TEA + "Bye.\n"


@pytest.mark.slow
def test_every_link_between_words_is_an_edge(new_index, write):
    index = new_index(write("a.txt", "postscript set to 1\n" + GEESE + "Bye.\n"))
    assert rows(index, "SELECT format, text FROM sources, sentences") == [
        ("link-grammar", "the cooks that fed Tom's geese were paid by nurses.")
    ]
    assert edges(index) == triples(
        """D:mc,cook,the S:px,be,cook P:v,be,pay B:p,cook,feed R,cook,that RS,feed,that O:p,feed,goose
        D:mc,goose,'s YS,'s,Tom MV:p,pay,by J:p,by,nurse"""
    )
    assert edges(index, "canonical_edges") == triples(
        """det,cook,the obj,pay,cook aux,pay,be relcl,cook,feed nsubj,feed,that obj,feed,goose poss,goose,Tom
        case,Tom,'s nsubj,pay,nurse case,nurse,by nsubj,feed,cook"""
    )


def test_a_cycle_of_heads_keeps_all_its_links():
    parse = check_well_formed(LinkGrammar(), linkage("a b c", "1-2-O 2-3-M 1-3-A"))
    assert parse.head.tolist() == [2, 0, 2]
    assert [
        (head, dependent, parse.relations[label]) for head, dependent, label in zip(*parse.more_edges, strict=True)
    ] == [(1, 2, "M")]


@pytest.mark.slow
def test_link_types_feed_yang_and_powers_presets(new_index, write):
    index = new_index(write("a.txt", VANS))
    expected = {
        "yp-noun-modifiers": {("van", "old"), ("lorry", "fruit")},
        "yp-noun-subjects": {("van", "carry")},
        "yp-verb-objects": {("carry", "pear")},
        "yp-verb-modifiers": {("carry", "slowly"), ("carry", "town")},
    }
    for preset, pairs in expected.items():
        index.add_space(preset)
        assert {(target, basis) for target, _, basis in cells(index, preset)} == pairs


def test_lemmas_follow_the_part_of_speech():
    text = linkage(
        "Farmers[!] left.v-d the meeting.n in Wales[!] quickly", "1-2-Sp 3-4-Ds 2-4-Os 2-5-MVp 5-6-Js 2-7-MVa"
    )
    parse = read(LinkGrammar(), text)
    assert [f"{row['lemma']}/{row['tag']}" for row in parse.types.take(parse.type).to_pylist()] == [
        "farmer/NOUN", "leave/VERB", "the/DET", "meeting/NOUN", "in/ADP", "Wales/PROPN", "quickly/ADV",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("printed", "form", "subscript"),
    [
        ("blorps[!<S-WORDS>].n", "blorps", "n"),
        ("[the]", "the", ""),
        ("[?]", "?", ""),
        ("Mr..x", "Mr.", "x"),
        ("p.m.", "p.m.", ""),
        ("3.5[!]", "3.5", ""),
        (",.j", ",", "j"),
    ],
)
def test_spellings(printed, form, subscript):
    assert split_word(printed) == (form, subscript)


def test_brackets_can_be_words():
    parse = read(LinkGrammar(), linkage("( tea.n ) [[]", "1-2-Xd 2-3-Xc"))
    assert parse.types["form"].take(parse.type).to_pylist() == ["(", "tea", ")", "["]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (TEA + OTHER_TEA + VANS, 2),
        (TEA + TEA.replace("-7", "3"), 2),
        (f"\tLinkage 1, cost vector = (LEN=1)\n{TEA}\tLinkage 2, cost vector = (LEN=1)\n{TEA}", 1),
        (f"{OTHER_TEA}\tLinkage 1, cost vector = (LEN=1)\n{TEA}", 2),
    ],
    ids=["another linkage", "a repeated sentence", "numbered", "numbered afresh"],
)
def test_only_a_sentences_first_linkage_counts(text, sentences):
    assert len(read(LinkGrammar(), text).lines) == sentences


def test_each_file_has_its_own_first_linkage(new_index, write):
    index = new_index(write("a.txt", TEA), write("b.txt", OTHER_TEA))
    assert rows(index, "SELECT sentences FROM sources") == [(1,), (1,)]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (linkage("a b", "1-3-A"), 1, "out of range"),
        (linkage("a b", "2-1-A"), 1, "not to the left"),
        (linkage("a)(b c", "1-2-A"), 1, "do not agree"),
        (TEA.replace("[2 3", "[2 x"), 2, "not a line of a linkage"),
        (TEA.replace(")]]", ")]"), 1, "incomplete"),
        (TEA.replace("[0]", ""), 1, "no closing line"),
        (TEA.split("\n", 1)[1], 1, "opening line"),
        (linkage("[a] " * 10_001, ""), 1, "10,000 words"),
    ],
    ids=range(8),
)
def test_a_fault_costs_one_sentence(text, line, cause):
    parse = read(LinkGrammar(), TEA + text + VANS)
    assert [(fault.line - 4, cause in fault.cause) for fault in parse.faults] == [(line, True)]
    assert parse.starts.tolist() == [0, 3, 14]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEA + linkage("a b", "1-3-A"), "a.txt, line 5: a link is out of range"),
        ("    +-->Wd--+-Ss-+\n    |       |    |\nLEFT-WALL tea.n cools.v\n", "-postscript"),
    ],
)
def test_refusals(cli, write, tmp_path, text, message):
    outcome = cli("ingest", tmp_path / "i.duckdb", write("a.txt", text))
    assert outcome.status and message in outcome.err


@pytest.mark.slow
def test_blocks_and_line_ends_change_nothing(new_index, write, monkeypatch):
    path = write("a.txt", "\ufeff" + ((ALL + linkage("a b", "1-3-A")) * 2).replace("\n", "\r\n"))
    whole = snapshot(new_index(path, skip_invalid=True))
    assert (len(whole["sentences"]), len(whole["rejects"])) == (6, 2)
    monkeypatch.setattr(stream, "HEAD_BYTES", 60)
    monkeypatch.setattr(stream, "BLOCK_BYTES", 60)
    assert snapshot(new_index(path, skip_invalid=True)) == whole


@pytest.mark.slow
def test_damaged_input_gives_faults_or_a_sound_parse():
    assert sum(bool(check_well_formed(LinkGrammar(), damaged(ALL, seed)).faults) for seed in range(100)) > 50


@pytest.mark.skipif(not shutil.which("link-parser"), reason="needs link-parser")
def test_the_parsers_own_output(new_index, write):
    text = b"A lorry might carry sweet apples.\n\nShe said he left.\n"
    output = subprocess.run(["link-parser", "en", "-postscript=1"], input=text, capture_output=True).stdout
    assert edges(new_index(write("a.txt", output)), "canonical_edges") == triples(
        """det,lorry,a nsubj,carry,lorry aux,carry,might amod,apple,sweet obj,carry,apple
        nsubj,say,she ccomp,say,leave nsubj,leave,he"""
    )
