"""Reading files: layouts, files as people have them, faults, and block boundaries."""

import bz2
import csv
import gzip
import json
import lzma
import random
import tempfile
import unicodedata
from pathlib import Path

import conllu as conllu_library
import pyarrow as pa
import pytest
from corpora import LORRY, conllu, random_corpus, rows, snapshot
from hypothesis import given, settings
from hypothesis import strategies as st

import dvindex
from dvindex import DvindexError
from dvindex.ingest import writer
from dvindex.readers import stream
from dvindex.readers.options import ReadOptions
from dvindex.readers.recognise import recognise

WORDS = [
    ("Geese", "goose", "NNS", 2, "nsubj"),
    ("eat", "eat", "VBP", 0, "root"),
    ("#grass", "#grass", "NN", 2, "obj"),
]
EDGES = "SELECT head_lemma, relation, dependent_lemma, dependent_pos FROM edges ORDER BY sentence_id, dependent"
LAYOUTS = {
    "conllu": ("# a\n", "{i} {form} {lemma} _ {tag} _ {head} {rel} _ _", "\n"),
    "conllx": ("", "{i} {form} {lemma} N/A {tag} _ {head} {rel}", "\n"),
    "conllu-plus": ("# global.columns = ID HEAD FORM X:Y LEMMA XPOS DEPREL\n",
        "{i} {head} {form} * {lemma} {tag} {rel}", "\n"),
    "conll2008": ("", "{i} _ _ _ _ {form} {lemma} {tag} {head} {rel} _ A0", "\n"),
    "conll2009": ("", "{i} {form} _ {lemma} _ {tag} _ _ _ {head} _ {rel} _ _ A0", "\n"),
    "corenlp": ("", "{i} {form} {lemma} {tag} O {head} {rel}", "\n"),
    "malt-tab": ("", "{lemma} {tag} {head} {rel}", "\n"),
    "wacky": ("<s>\n", "{form} {lemma} {tag} {i} {head} {rel}", "</s>\n"),
    "sketch-engine": ("<s>\n", "{i} {form} {lemma}-n {tag} {head} {rel}", "</s>\n"),
    "parlamint": ("<s>\n", "{form} {form} {lemma} {tag} - {i} {rel} x X - {head}", "</s>\n"),
    "korp": ("<sentence>\n", "{form} {lemma} {tag} _ {head} {rel} {i} x |x|", "</sentence>\n"),
}  # fmt: skip


def in_layout(before, line, after, times=2):
    fields = (dict(zip(("form", "lemma", "tag", "head", "rel"), word, strict=True)) for word in WORDS)
    lines = "".join(line.format(i=i, **each).replace(" ", "\t") + "\n" for i, each in enumerate(fields, 1))
    return (before + lines + after) * times


@pytest.fixture
def tiny_blocks(monkeypatch):
    def tiny_blocks(size):
        monkeypatch.setattr(stream, "HEAD_BYTES", 2_000)
        monkeypatch.setattr(stream, "BLOCK_BYTES", size)
        monkeypatch.setattr(writer, "FLUSH_WORDS", 150)

    return tiny_blocks


@pytest.mark.slow
@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_is_recognised(write, new_index, name):
    index = new_index(write("corpus.txt", in_layout(*LAYOUTS[name])))
    assert rows(index, "SELECT format, sentences, tokens FROM sources") == [(name, 2, 6)]
    assert rows(index, EDGES) == [("eat", "nsubj", "goose", "NOUN"), ("eat", "obj", "#grass", "NOUN")] * 2


def test_an_unusual_layout_asks_for_columns(write, new_index):
    path = write("odd.vert", in_layout("<seg>\n", "{rel} {head} {form} {lemma} {tag}", "</seg>\n"))
    with pytest.raises(DvindexError, match="columns="):
        new_index(path)
    index = new_index(path, columns="deprel,head,word,lemma,pos", sentence_tag="seg")
    assert len(rows(index, EDGES)) == 4


CLEAN = conllu("# text = A lorry", LORRY, "Café/café/NOUN/0/root")
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "lone returns": CLEAN.replace("\n", "\r").encode(),
    "byte order marks": ("\ufeff" + CLEAN.replace("\n\n1", "\n\n\ufeff1")).encode(),
    "no final line feed": CLEAN.strip().encode(),
    "no blank lines": CLEAN.replace("\n\n", "\n").encode(),
    "blank lines of tabs": ("\n \n" + CLEAN.replace("\n\n", "\n\t\t\n\n")).encode(),
    "trailing tabs": CLEAN.replace("\n", "\t\n").encode(),
    "spaces": CLEAN.replace("\t", "   ").encode(),
    "ranges and empty nodes": CLEAN.replace("\n2\t", "\n1.1" + "\t_" * 9 + "\n2-3" + "\t_" * 9 + "\n2\t").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstandard": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(write, new_index, way):
    queries = (
        EDGES,
        "SELECT form, lemma FROM tokens ORDER BY sentence_id, position",
        "SELECT text FROM sentences ORDER BY ordinal",
    )
    clean, saved = new_index(write("clean", CLEAN)), new_index(write("saved", SAVED[way]))
    assert [rows(saved, each) for each in queries] == [rows(clean, each) for each in queries]


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused_until_named(write, new_index, encoding):
    path = write("a.conllu", CLEAN.encode(encoding))
    with pytest.raises(DvindexError, match=rf"a.conllu, line \d: wrong encoding.*encoding='{encoding}'"):
        new_index(path)
    assert ("café",) in rows(new_index(path, encoding=encoding), "SELECT lemma FROM tokens")


@pytest.mark.parametrize("way", ["gzip", "bzip2", "xz", "zstandard"])
def test_a_truncated_file_is_refused(write, new_index, way):
    with pytest.raises(DvindexError, match="cut.conllu: the file is truncated"):
        new_index(write("cut.conllu", SAVED[way][:-9]))


FAULTS = {
    "cycle": (conllu("a/X/0/root b/X/3/dep c/X/2/dep"), 2),
    "out of range": (conllu("a/X/0/root b/X/7/dep"), 2),
    "bad HEAD": (conllu("a/X/0/root b/X/one/dep"), 2),
    "out of sequence": (conllu("a/X/0/root b/X/1/dep").replace("2\tb", "3\tb"), 2),
    "bad ID": (conllu("a/X/0/root b/X/1/dep").replace("2\tb", "two\tb"), 2),
    "column count": (conllu("a/X/2/dep b/X/0/root").replace("b\tb", "b"), 2),
    "empty FORM": (conllu("a/X/0/root b/X/1/dep").replace("\tb\tb", "\t\tb"), 2),
    "limit of 10,000 words": (conllu(" ".join(["a/X/0/root"] * 10_001)), 1),
    "limit of 1,048,576 bytes": (conllu("a" * 600_000 + "/X/0/root"), 1),
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_refuses_its_file_or_with_skipping_its_sentence(write, new_index, cause):
    text, line = FAULTS[cause]
    bad, good = write("bad.conllu", conllu(LORRY) + text + conllu(LORRY)), write("good.conllu", CLEAN)
    index = new_index()
    with pytest.raises(DvindexError, match=rf"bad.conllu, line {line + 7}: .*{cause}"):
        index.ingest(bad, good)
    assert rows(index, "SELECT path FROM sources") == [(str(good),)]
    index.ingest(bad, skip_invalid=True)
    assert rows(index, "SELECT source, line FROM rejects") == [(str(bad), line + 7)]
    assert rows(index, "SELECT sentences, tokens FROM sources WHERE path = ?", str(bad)) == [(2, 12)]


def test_half_a_sentence_is_never_kept(write, new_index):
    split = conllu("a/X/0/root b/X/1/dep c/X/1/dep").replace("\n3", "\n\n3")
    damaged = conllu("a/X/0/root b/X/1/dep").replace("\n2", "\n<2")
    index = new_index(write("a.conllu", split + damaged + conllu(LORRY)), skip_invalid=True)
    assert rows(index, "SELECT sentences, tokens FROM sources") == [(1, 6)]


def test_what_would_be_misread_is_refused_even_when_skipping(write, new_index):
    header, line, end = LAYOUTS["conllu-plus"]
    swapped = in_layout(header, line, end) + in_layout(header.replace("LEMMA XPOS", "XPOS LEMMA"), line, end)
    with pytest.raises(DvindexError, match="line 11: global.columns"):
        new_index(write("a.conllup", swapped), skip_invalid=True)
    with pytest.raises(DvindexError, match="sentence_tag="):
        new_index(write("a.vert", in_layout("<seg>\n", LAYOUTS["malt-tab"][1], "</seg>\n")))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("", "no sentences"),
        (conllu("a/IZE/2/nsubj b/ADI/0/root"), "no known part of speech"),
        (conllu(LORRY, "a/NOUN/_/_ b/VERB/_/_"), "1 sentences have no parse"),
        (conllu(*[LORRY] * 400, *["go/VERB/0/ROOT to/ADP/1/prep it/PRON/2/pobj"] * 200), "mixed two schemes"),
    ],
    ids=range(4),
)
def test_a_file_that_was_not_understood_gets_a_remark(write, new_index, text, remark):
    assert remark in new_index().ingest(write("a.conllu", text))[0]["note"]


def test_a_file_without_heads_is_refused(write, new_index):
    with pytest.raises(DvindexError, match="line 1: not parsed"):
        new_index(write("tagged.conllu", conllu("a/X/_/_ b/X/_/_")))


@pytest.mark.slow
def test_a_late_fault_rolls_a_large_file_back(write, new_index, tiny_blocks):
    good = write("a.conllu", random_corpus(1))
    expected = snapshot(new_index(good))
    tiny_blocks(500)
    text = random_corpus(2, sentences=200)
    index = new_index()
    with pytest.raises(DvindexError, match=rf"line {text.count(chr(10)) + 2}: .*cycle"):
        index.ingest(good, write("b.conllu", text + FAULTS["cycle"][0]))
    assert snapshot(index) == expected


def vertical(seed):
    rng, lines = random.Random(seed), []
    for document in range(6):
        lines.append(f'<text id="t{document}" url="a?b=1&c=2" genre="{rng.choice("xy")}">\n')
        for paragraph in range(3):
            body = in_layout(f'<s id="s{paragraph}">\n', "{form} {lemma} {tag} {i} {head} {rel}", "<g/>\n</s>\n", 4)
            lines.append(f'<p speaker="{rng.choice("AB")}">\n{body}</p>\n')
        lines.append("</text>\n")
    return "".join(lines)


@pytest.mark.slow
@pytest.mark.parametrize("size", [90, 700])
@pytest.mark.parametrize("kind", ["conllu", "glued", "vertical"])
def test_the_result_does_not_depend_on_block_boundaries(write, new_index, tiny_blocks, kind, size):
    text = "".join(
        random_corpus(seed, 15) + "# newdoc id = x\n" + FAULTS["cycle"][0] + conllu(LORRY) for seed in range(3)
    )
    text = {"conllu": text, "glued": text.replace("\n\n", "\r\n"), "vertical": vertical(1)}[kind]
    path = write("a.txt", text)
    expected = snapshot(new_index(path, skip_invalid=True))
    tiny_blocks(size)
    assert snapshot(new_index(path, skip_invalid=True)) == expected


def test_tag_attributes_become_metadata(write, new_index):
    index = new_index(write("a.vert", vertical(1)))
    name, meta = rows(index, "SELECT name, meta FROM documents ORDER BY name")[0]
    assert (name, dict(meta)["url"]) == ("t0", "a?b=1&c=2")
    assert dict(rows(index, "SELECT meta FROM sentences WHERE ordinal = 1")[0][0]).keys() == {
        "sent_id",
        "p_speaker",
    }


def naive_words(text):
    """The forms and heads of a ten-column file that our reader has accepted."""
    lines = [line.removeprefix("\ufeff").split("\t") for line in text.replace("\r\n", "\n").split("\n")]
    return [(cells[1].strip(" ") or cells[1], cells[6]) for cells in lines if cells[0].strip().isdigit()]


def mutated(rng, text):
    data = list(text)
    for _ in range(rng.randint(1, 4)):
        place = rng.randrange(len(data))
        data[place : place + rng.choice([0, 1, 1, 9])] = rng.choice(
            ["", "\t", "\n", "\r\n", " ", "#", "<", "1", "0", "-", "é", "\n\n", "_", "\1"]
        )
    return "".join(data)


@pytest.mark.slow
@settings(max_examples=500)
@given(st.integers(0, 10**6))
def test_a_damaged_file_is_refused_or_read_as_written(seed):
    import numpy as np

    from dvindex.grammar import language
    from dvindex.grammar.canonical import canonical_batch
    from dvindex.grammar.scheme import load

    text = mutated(random.Random(seed), random_corpus(seed, sentences=4)) + "\n"
    parse = recognise(text.encode(), ReadOptions(format="conllu")).read(text.encode(), np.ones(1))
    assert len(canonical_batch(parse, load("ud2"), language.load("en"))) == len(parse.type)
    assert all(1 <= fault.line <= text.count("\n") for fault in parse.faults)
    if not parse.faults:
        first = np.repeat(parse.starts[:-1], np.diff(parse.starts))
        heads = np.where(parse.head == np.arange(len(first)), 0, parse.head - first + 1).tolist()
        found = list(zip(parse.types["form"].take(parse.type).to_pylist(), heads, strict=True))
        assert found == [(form, int(head) if head.strip().isdigit() else 0) for form, head in naive_words(text)]


def test_a_treebank_folder_goes_in_as_it_is(write, new_index, tmp_path):
    write("bank/xx-ud-dev.conllu", CLEAN)
    others = {
        "out.rows.tsv": "word\tpos\ttokens\ndog\tNOUN\t3\ncat\tNOUN\t2\n",
        "README.md": "# Treebank", "LICENSE.txt": "Free", "stats.xml": "<a/>", "eval.log": "ok",
        ".hidden": CLEAN + "\n",
        "xx-ud-dev.txt": "A lorry might carry sweet apples.\nCafé\n", "not-to-release/copy.conllu": conllu(LORRY),
    }  # fmt: skip
    for name, content in others.items():
        write(f"bank/{name}", content)
    index = dvindex.open(tmp_path / "bank" / "index", write=True)
    for expected in ("added", "unchanged"):
        statuses = [row["status"] for row in index.ingest(tmp_path / "bank")]
        assert [each for each in statuses if each != "passed over"] == [expected] and len(statuses) > len(others)


def test_words_are_found_as_people_type_them(write, new_index):
    spellings = ["İstanbul", "ışık", "οδος", "purée", "jäsen#valtio", "كَتَبَ", "and/or"]
    text = "".join(
        conllu(f"WORD/NOUN/2/nsubj v{i}/VERB/0/root").replace("WORD", word) for i, word in enumerate(spellings)
    )
    space = new_index(write("a.conllu", text + conllu(LORRY))).space()
    typed = {
        "İSTANBUL": "istanbul", "Istanbul": "istanbul", "IŞIK": "ışık", "ΟΔΟΣ": "οδος", "jäsenvaltio": "jäsen#valtio",
        unicodedata.normalize("NFD", "Purée"): "purée", "كتب": "كَتَبَ", "and/or": "and/or", "APPLES/noun": "apple",
    }  # fmt: skip
    assert {word: space.lookup(word)[0] for word in typed} == typed


def test_a_stray_lemma_without_its_marks_gives_way(write, new_index):
    marked, stray = (f"كتب/{lemma}/VERB/0/root x/NOUN/1/obj" for lemma in ("كَتَبَ", "كتب"))
    space = new_index(write("a.conllu", conllu(stray, *[marked] * 25))).space()
    assert space.lookup("كتب") == ["كَتَبَ"] and space.lookup("كتب/VERB") == ["كتب"]


def outcome_of(path):
    with tempfile.TemporaryDirectory() as folder:
        index = dvindex.open(Path(folder, "index.duckdb"), write=True)
        try:
            (row,) = index.ingest(path)
        except DvindexError as error:
            return str(error), []
        return (row["sentences"], row["tokens"]), index.sql("SELECT lemma FROM tokens")[0].to_pylist()


def expectations(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize("folder", ["messy", "ud-validator"])
def test_conformance_files(shared, folder):
    for row in expectations(shared / "formats" / folder / "expected.tsv"):
        found, lemmas = outcome_of(shared / "formats" / folder / row["file"])
        if row["outcome"] == "read":
            assert found == (int(row["sentences"]), int(row["words"])), row
            assert not row.get("lemma") or json.loads(f'"{row["lemma"]}"') in lemmas, row
        elif row["file"].endswith("duplicate-id.conllu"):  # its note allows two sentences
            assert found == (2, 2)
        else:
            assert Path(row["file"]).name + (f", line {row['line']}:" if row["line"] else ":") in found, row


def test_real_samples(shared):
    for row in expectations(shared / "formats/samples/counts.tsv"):
        found, _ = outcome_of(shared / "formats/samples" / row["file"])
        assert (
            "not parsed" in found if "unparsed" in row["file"] else found == (int(row["sentences"]), int(row["words"]))
        )


def test_treebanks_against_the_conllu_library(shared, new_index):
    index = new_index(shared / "corpora/ud")
    query = """
        SELECT source, any_value(sources.tokens), count(*) FROM edges JOIN sentences USING (sentence_id)
        JOIN documents USING (document_id) JOIN sources ON path = source GROUP BY source"""
    found = rows(index, query)
    assert len(found) == 9
    for path, tokens, edges in found:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            words = [word for each in conllu_library.parse_incr(file) for word in each if isinstance(word["id"], int)]
        assert (tokens, edges) == (len(words), sum(bool(word["head"]) for word in words))
