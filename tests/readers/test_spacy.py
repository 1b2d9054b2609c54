"""Raw text, DocBin files and Docs."""

import gzip
import os
import random
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.util import find_spec

import pytest
from corpora import LORRY, cells, conllu, notation, random_sentence, rows, snapshot
from hypothesis import given
from hypothesis import strategies as st

from dvindex import DvindexError
from dvindex.ingest import workers
from dvindex.readers import prose, spacy_docs, stream
from dvindex.readers.archives import OpenArchive
from dvindex.readers.discover import SourceFile

pytestmark = pytest.mark.slow

spacy = pytest.importorskip("spacy")
psutil = pytest.importorskip("psutil")

MODEL = "en_core_web_sm"
needs_model = pytest.mark.skipif(not find_spec(MODEL), reason=f"needs the spaCy model {MODEL}")
TEXTS = "SELECT text FROM sentences ORDER BY sentence_id"


def paragraphs(seed, count):
    rng = random.Random(seed)
    nouns = ["farmer", "lorry", "teacher", "café", "river", "garden", "letter", "doctor"]
    verbs = ["carried", "found", "didn't see", "painted", "followed"]

    def sentence():
        first, second, third = rng.sample(nouns, 3)
        return f"The old {first} {rng.choice(verbs)} a small {second} near the {third}."

    return [" ".join(sentence() for _ in range(rng.randint(2, 6))) for _ in range(count)]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def doc_of(*sentences):
    """From sentences of (form, tag, head, relation), with heads as in CoNLL-U."""
    words = [
        (form, tag, sum(map(len, sentences[:i])) + (head or place) - 1, relation)
        for i, sentence in enumerate(sentences)
        for place, (form, tag, head, relation) in enumerate(sentence, 1)
    ]
    forms, tags, heads, relations = map(list, zip(*words, strict=True))
    return spacy.tokens.Doc(spacy.Vocab(), forms, pos=tags, heads=heads, deps=relations)


def trees(seed, count):
    sentences = (random_sentence(random.Random(f"{seed} {i}")) for i in range(count))
    return [each for each in sentences if sum(not head for _, _, head, _ in each) == 1]


def contents(index):
    """The views that name no file, and the words in order."""
    views = snapshot(index)
    ordered = "SELECT * EXCLUDE (sentence_id) FROM tokens ORDER BY sentence_id, position"
    return rows(index, TEXTS), rows(index, ordered), views["words"], views["association"]


BARKS = [("Dogs", "NOUN", 2, "nsubj"), ("bark", "VERB", 0, "ROOT")]


def test_docs_give_what_their_conllu_gives(new_index, write, monkeypatch):
    monkeypatch.setattr(spacy_docs, "CHUNK_WORDS", 50)
    sentences = trees(1, 60)
    index = new_index(map(doc_of, sentences), scheme="ud2")
    documents = conllu(*(part for each in sentences for part in ("# newdoc", notation(each))))
    expected = new_index(write("same.conllu", documents), scheme="ud2")
    assert contents(index) == contents(expected)
    assert cells(index)
    assert index.info()["documents"] == len(sentences)


def test_docs_are_named_by_content_unless_given_a_name(new_index, monkeypatch):
    index, docs = new_index(), [doc_of(each) for each in trees(2, 20)]
    [first] = index.ingest(docs, scheme="ud2")
    monkeypatch.setattr(spacy_docs, "CHUNK_WORDS", 7)
    [again] = index.ingest(iter(docs), scheme="ud2")
    assert first["path"].startswith("docs:")
    assert (again["path"], again["status"]) == (first["path"], "unchanged")
    statuses = [index.ingest(some, name="mine")[0]["status"] for some in (docs[:3], docs[:4])]
    assert statuses == ["added", "replaced"]


def test_whitespace_tokens_are_dropped_and_their_dependents_kept(new_index):
    words = [("\n", "SPACE", 2, "dep"), ("Big", "ADJ", 3, "amod"), (" \n", "SPACE", 4, "dep")]
    words += [("dogs", "NOUN", 5, "nsubj"), ("bark", "VERB", 0, "ROOT"), (".", "PUNCT", 5, "punct")]
    doc = doc_of(words, [("\n\n", "SPACE", 0, "ROOT")])
    glued = spacy.tokens.Doc(doc.vocab, [word.text for word in doc], [i == 3 for i in range(7)])
    glued.from_array(["POS", "HEAD", "DEP"], doc.to_array(["POS", "HEAD", "DEP"]))
    index = new_index([spacy.tokens.Doc(doc.vocab), glued])
    assert rows(index, TEXTS) == [("Big dogs bark.",)]
    edges = rows(index, "SELECT dependent, head, relation FROM edges ORDER BY 1")
    assert edges == [(1, 2, "amod"), (2, 3, "nsubj"), (4, 3, "punct")]
    assert index.info()["documents"] == 1


def test_interleaved_trees_stay_in_one_sentence(new_index):
    words = [("a", "NOUN", 3, "nsubj"), ("b", "NOUN", 4, "nsubj"), ("c", "VERB", 0, "ROOT")]
    index = new_index([doc_of([*words, ("d", "VERB", 0, "ROOT")], BARKS)])
    assert rows(index, TEXTS) == [("a b c d",), ("Dogs bark",)]


def test_an_unparsed_doc_is_refused_or_skipped(new_index, monkeypatch):
    monkeypatch.setattr(spacy_docs, "CHUNK_WORDS", 3)
    docs = [doc_of(BARKS), doc_of(BARKS), spacy.blank("en")("Only tokens"), doc_of(BARKS)]
    index = new_index()
    with pytest.raises(DvindexError, match="Doc 3 is not parsed"):
        index.ingest(docs)
    with pytest.raises(DvindexError, match="item 2 is a Span"):
        index.ingest([docs[0], docs[0][:1]])
    assert not index.path.exists()
    index.ingest(docs, skip_invalid=True)
    assert (index.info()["tokens"], rows(index, "SELECT line FROM rejects")) == (6, [(3,)])


def test_docbins_are_recognised_by_suffix_or_content(new_index, write, monkeypatch):
    monkeypatch.setattr(stream, "HEAD_BYTES", 1024)
    docs = [doc_of(each) for each in trees(3, 80)]
    data = spacy.tokens.DocBin(docs=docs).to_bytes()
    expected = contents(new_index(docs))
    for name in ("train.spacy", "nameless"):
        index = new_index(write(name, data))
        assert contents(index) == expected
        assert rows(index, "SELECT format FROM sources") == [("docbin",)]
    with pytest.raises(DvindexError, match="cut.spacy: .*truncated"):
        new_index(write("cut.spacy", data[:-20]))


@given(
    st.lists(st.sampled_from(["word ", "A", "long. ", "\n", "\r\n", "\n\n", " " * 9, "é" * 9, "。"]), max_size=150),
    st.booleans(),
    st.integers(5, 200),
)
def test_passages_do_not_depend_on_blocks(tmp_path_factory, parts, wrapped, size):
    path = tmp_path_factory.getbasetemp() / "passages.txt"
    path.write_bytes(text := "".join(parts).encode())
    reader = prose.Prose(None, wrapped)

    def passages(block):
        return [block[start:end].decode().split() for start, end in prose._spans(block, wrapped)]

    with pytest.MonkeyPatch.context() as patch, stream.Stream(SourceFile(str(path)), OpenArchive()) as file:
        patch.setattr(prose, "PASSAGE_BYTES", 40)
        patch.setattr(stream, "HEAD_BYTES", 33)
        found = [each for block, _ in file.small_blocks(b"", reader, size) for each in passages(block)]
        assert found == passages(text + b"\n\n")
    assert "".join(map("".join, found)) == "".join(text.decode().split())


@pytest.fixture
def parse(new_index, monkeypatch):
    """Parses on threads of this process, which spares loading the model for each ingest."""
    monkeypatch.setattr(workers, "process_pool", ThreadPoolExecutor)
    return lambda *paths, **options: new_index(*paths, parser=MODEL, **options)


@needs_model
def test_layout_of_the_text_does_not_matter(parse, write):
    text = paragraphs(1, 12)
    layouts = {
        "lines.txt": "\n".join(text),
        "wrapped.txt": "\n\n".join(textwrap.fill(each, 60, initial_indent="\t") for each in text),
        "windows.txt.gz": gzip.compress("\r\n\r\n".join(text).replace(" ", "  ").encode()),
    }
    first, *others = (contents(parse(write(*each))) for each in layouts.items())
    assert others == [first, first]
    assert " ".join(sentence for (sentence,) in first[0]) == " ".join(text)


@needs_model
def test_a_line_is_a_paragraph_unless_the_text_is_wrapped(parse, write):
    lines = ["Apples and pears", "The lorry carried them to town.", "Rivers", "We swam."]
    index = parse(write("notes.txt", "\n".join(lines)))
    assert rows(index, TEXTS) == [(line,) for line in lines]
    assert rows(index, "SELECT format, scheme FROM sources") == [("text", "spacy-en")]
    assert ("lorry",) in rows(index, "SELECT dependent_lemma FROM edges WHERE head_lemma = 'carry'")


@needs_model
def test_result_does_not_depend_on_blocks_or_processes(new_index, write, tmp_path, monkeypatch):
    line = " ".join(paragraphs(2, 120))
    write("texts/line.txt", line)
    for seed in range(3, 20):
        write(f"texts/{seed}.txt", "\n".join(paragraphs(seed, 2)))
    expected = new_index(tmp_path / "texts", parser=MODEL)
    monkeypatch.setattr(workers, "process_pool", ThreadPoolExecutor)
    monkeypatch.setattr(prose, "BLOCK_BYTES", 1_000)
    index, reports = new_index(), []
    index.database.threads = 1
    index.ingest(tmp_path / "texts", parser=MODEL, progress=lambda *report: reports.append(report))
    assert snapshot(index) == snapshot(expected)
    whole = "SELECT string_agg(text, ' ' ORDER BY ordinal) FROM sentences JOIN documents USING (document_id)"
    assert rows(index, whole + " WHERE source LIKE '%line.txt'") == [(line,)]
    assert reports[-1] == (reports[-1][1], reports[-1][1], index.info()["tokens"])


@needs_model
def test_parsed_files_among_texts_are_not_parsed_again(parse, write, tmp_path):
    write("mixed/a.conllu", conllu(LORRY))
    write("mixed/b.txt", conllu("# text = A lorry might carry sweet apples", LORRY))
    write("mixed/c.txt", "1 The first rule of 2 is to keep calm\n")
    write("mixed/d.txt", "# Only a heading\n")
    write("mixed/e.txt", "")
    found = rows(parse(tmp_path / "mixed"), "SELECT format, tokens FROM sources ORDER BY path")
    assert found == [("conllu", 6), ("conllu", 6), ("text", 10), ("text", 4), ("text", 0)]
    with pytest.raises(DvindexError, match="bad.txt, line 2: HEAD 9"):
        parse(write("bad.txt", conllu("Dogs/NOUN/2/nsubj bark/VERB/9/root")))


@needs_model
def test_a_wrong_byte_in_a_later_block_is_given_its_line(parse, write, monkeypatch):
    monkeypatch.setattr(prose, "BLOCK_BYTES", 9_000)
    path = write("old.txt", "\n".join(paragraphs(4, 60)).replace("é", "e").encode() + b"\nUn caf\xe9.")
    with pytest.raises(DvindexError, match="old.txt, line 61: wrong encoding"):
        parse(path)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("en_absent_sm", " -m spacy download en_absent_sm"),
        ("models/absent", "no spaCy model at"),
        ("blank:en", "no dependency parser"),
    ],
)
def test_an_unusable_model_is_refused_before_an_index_exists(cli, parse, write, tmp_path, model, message):
    outcome = cli("ingest", tmp_path / "new.duckdb", write("a.txt", "Dogs bark."), "--parser", model)
    assert outcome.status == 1
    assert message in outcome.err
    assert not (tmp_path / "new.duckdb").exists()


_UNGUARDED = """
import sys, dvindex
try:
    index = dvindex.open("new.duckdb", write=True, threads=2)
    index.ingest("long.txt", parser=sys.argv[1], progress=lambda *_: print("parsing", flush=True))
except KeyboardInterrupt:
    sys.exit(130)
"""


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@needs_model
@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", ["interrupt", "kill"])
def test_no_worker_outlives_a_script(write, tmp_path, ending):
    write("long.txt", "\n".join(paragraphs(5, 200) * 200))
    command = [sys.executable, write("script.py", _UNGUARDED), MODEL]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as script:
        try:
            assert script.stdout.readline() == "parsing\n"
            children = psutil.Process(script.pid).children()
            assert len(children) >= 2
            if ending == "interrupt":
                os.killpg(script.pid, signal.SIGINT)  # as a terminal does
                assert (script.wait(60), script.stderr.read()) == (130, "")
        finally:
            script.kill()
        wait_until(lambda: all(map(has_ended, children)))


@needs_model
def test_curly_apostrophes_parse_like_straight_ones_and_stay_in_the_text(parse, write):
    text = "It’s late, and we’re sure that they’ll say I don’t know the city’s name."
    curly, straight = (parse(write(f"{n}.txt", own)) for n, own in enumerate([text, text.replace("’", "'")]))
    query = "SELECT lemma, pos FROM tokens ORDER BY sentence_id, position"
    assert rows(curly, query) == rows(straight, query)
    assert rows(curly, query)[1] == ("be", "AUX") and rows(curly, TEXTS) == [(text,)]
