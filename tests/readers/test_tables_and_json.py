"""Token tables and parsers' JSON give the index that the same sentences give as CoNLL-U."""

import csv
import gzip
import io
import json
import os
import random

import pandas as pd
import pyarrow as pa
import pytest
from corpora import random_sentence, rows, snapshot
from hypothesis import given
from hypothesis import strategies as st

from dvindex.core.errors import DvindexError
from dvindex.readers import stream, token_tables
from dvindex.readers.json_values import values_at

pytestmark = pytest.mark.slow

ODD_FORMS = ["NA", '"', ",", ";", "a]b{", "\\x", "été", "#", "<", "null"]
PLAIN = "doc_id,sentence_id,token_id,token,lemma,upos,head_token_id,dep_rel\n"


def corpus(contractions=True):
    """Documents of sentences of rows, as dictionaries with Stanza's keys."""
    rng, documents = random.Random(5), []
    for _ in range(12):
        documents.append([])
        place = 0
        for _ in range(rng.randint(1, 9)):
            words, sentence = random_sentence(rng), []
            joined = contractions and len(words) > 3 and rng.random() < 0.4
            for number, (lemma, tag, head, label) in enumerate(words, 1):
                form = rng.choice(ODD_FORMS) if rng.random() < 0.2 else lemma.upper()
                word = {"id": number, "text": form, "lemma": form if form == "NA" else lemma}
                word |= {"upos": tag, "xpos": tag.title(), "head": head, "deprel": label}
                token = {"id": [2, 3], "text": "del"} if joined and number == 2 else word
                sentence += [word] if token is word else [token, word]
                if not (joined and number == 3):
                    token |= {"start_char": place, "end_char": place + len(token["text"])}
                    is_glued = rng.random() < 0.2 and number < len(words)
                    place = token["end_char"] + (not is_glued)
                    token |= {"glued": True} if is_glued else {}
            documents[-1].append(sentence)
    return documents


def flat_rows(documents):
    for d, document in enumerate(documents):
        for s, sentence in enumerate(document, 1):
            for word in sentence:
                yield {
                    "doc_id": f"d{d}", "sentence_id": s,
                    "token_id": "2-3" if word["id"] == [2, 3] else str(word["id"]), "token": word["text"],
                    "lemma": word.get("lemma"), "upos": word.get("upos"), "xpos": word.get("xpos"),
                    "head_token_id": word.get("head"), "dep_rel": word.get("deprel"),
                    "misc": "SpaceAfter=No" if "glued" in word else None,
                    "Party": f"p{d % 3}", "turn": f"t{s % 2}", "noise": word["text"],
                }  # fmt: skip


def as_conllu(documents, names=True, metadata=True, tags=True):
    text, last = "", (None, None)
    for row in flat_rows(documents):
        if (row["doc_id"], row["sentence_id"]) != last:
            text += "\n"
            if row["doc_id"] != last[0]:
                text += f"# newdoc id = {row['doc_id']}\n" if names else "# newdoc\n"
                text += f"# meta::party = {row['Party']}\n" * metadata
            text += f"# sent_id = {row['sentence_id']}\n# turn = {row['turn']}\n" * metadata
        last = row["doc_id"], row["sentence_id"]
        row["upos"] = row["upos"] if tags else None
        keys = ("token_id", "token", "lemma", "upos", "xpos", "feats", "head_token_id", "dep_rel", "deps", "misc")
        text += "\t".join("_" if row.get(key) is None else str(row[key]) for key in keys) + "\n"
    return text


def contents(index):
    """The views, without the sources' names."""
    ((path,),) = rows(index, "SELECT path FROM sources")
    views, own = snapshot(index), (path, os.path.basename(path))
    del views["sources"]
    return {name: sorted(repr([cell for cell in row if cell not in own]) for row in views[name]) for name in views}


def from_r(table, separator=",", escape='""', corner=True):
    def cell(value):
        return "NA" if value is None else '"' + value.replace('"', escape) + '"' if isinstance(value, str) else value

    lines = [[""] * corner + list(table[0]), *([str(i), *row.values()] for i, row in enumerate(table, 1))]
    return "".join(separator.join(str(cell(value)) for value in line) + "\n" for line in lines)


def from_excel(table):
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows([["My words"], [], table[0], *(row.values() for row in table), [""] * 13])
    return "\ufeff" + text.getvalue()


def feather(table):
    file = io.BytesIO()
    pd.DataFrame(table).to_feather(file)
    return file.getvalue()


TABLES = {
    "r.csv": from_r,
    "r2.csv": lambda table: from_r(table, ";"),
    "write-table.txt": lambda table: from_r(table, "\t", '\\"', corner=False),
    "pandas.csv": lambda table: pd.DataFrame(table).to_csv(),
    "pandas.tsv": lambda table: pd.DataFrame(table).to_csv(sep="\t"),
    "bare.tsv": lambda table: pd.DataFrame(table).to_csv(sep="\t", quoting=csv.QUOTE_NONE, quotechar="\1"),
    "excel.csv": from_excel,
    "a.parquet": lambda table: pd.DataFrame(table).to_parquet(row_group_size=50),
    "a.parquet.gz": lambda table: gzip.compress(pd.DataFrame(table).to_parquet()),
    "a.feather": feather,
}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(stream, "HEAD_BYTES", 5000)
    monkeypatch.setattr(stream, "BLOCK_BYTES", 12_000)
    monkeypatch.setattr(token_tables, "BATCH_ROWS", 400)


@pytest.fixture(scope="module")
def references():
    return {}


@pytest.fixture
def reference(write, new_index, references):
    def reference(contractions=True, **shape):
        text = as_conllu(corpus(contractions), **shape)
        if text not in references:
            references[text] = contents(new_index(write("reference.conllu", text), scheme="ud2"))
        return references[text]

    return reference


@pytest.mark.parametrize("name", TABLES)
def test_tables(write, new_index, reference, small_blocks, name):
    path = write(name, TABLES[name](list(flat_rows(corpus()))))
    assert contents(new_index(path, scheme="ud2")) == reference()


@pytest.mark.parametrize("make", [pd.DataFrame, pa.Table.from_pylist])
def test_a_table_in_memory_counts_once(new_index, reference, make):
    index = new_index(make(list(flat_rows(corpus()))), scheme="ud2")
    assert contents(index) == reference()
    assert index.ingest(make(list(flat_rows(corpus()))))[0]["status"] == "unchanged"


def test_ids_that_run_on_from_zero_with_roots_that_head_themselves(new_index, reference):
    table, place = list(flat_rows(corpus(contractions=False))), 0
    for row, previous in zip(table, [None, *table], strict=False):
        place = place + 1 if previous and previous["doc_id"] == row["doc_id"] else 0
        head = row["head_token_id"]
        row |= {"head_token_id": place + head - int(row["token_id"]) if head else place, "token_id": place}
    assert contents(new_index(pa.Table.from_pylist(table), scheme="ud2")) == reference(contractions=False)


def trankit(document):
    sentences = []
    for sentence in document:
        tokens = [word | {"span": [word.pop("start_char", 0), word.pop("end_char", 0)]} for word in sentence]
        if tokens[1:] and tokens[1]["id"] == [2, 3]:
            tokens[1]["expanded"], tokens[2:4] = tokens[2:4], []
        sentences.append({"id": len(sentences) + 1, "tokens": tokens})
    return {"text": 'He said "[{ \\' * 500, "sentences": sentences, "lang": "english"}


def corenlp(number, document):
    sentences = [
        {
            "basicDependencies": [{"dep": w["deprel"], "governor": w["head"], "dependent": w["id"]} for w in s[::-1]],
            "tokens": [
                {"index": w["id"], "word": w["text"], "lemma": w["lemma"], "pos": w["xpos"]}
                | {"characterOffsetBegin": w["start_char"], "characterOffsetEnd": w["end_char"]}
                for w in s
            ],
        }
        for s in document
    ]
    return {"docId": f"d{number}", "sentences": sentences, "corefs": {"1": [{"id": 1}]}, "quotes": [{"id": 0}]}


@pytest.mark.parametrize("name", ["stanza", "trankit", "corenlp-json"])
@pytest.mark.parametrize("as_lines", [False, True])
def test_json(write, new_index, reference, small_blocks, name, as_lines):
    if name == "corenlp-json":
        documents = [corenlp(*document) for document in enumerate(corpus(contractions=False))]
        expected = reference(contractions=False, metadata=False, tags=False)
    else:
        documents = corpus() if name == "stanza" else list(map(trankit, corpus()))
        expected = reference(names=False, metadata=False)
    text = "\n".join(map(json.dumps, documents)) if as_lines else json.dumps(documents, indent=1, ensure_ascii=False)
    index = new_index()
    assert index.ingest(write("a.json", text), scheme="ud2")[0]["format"] == name
    assert contents(index) == expected


_JSON = st.recursive(st.text('"\\[]{}a\né'), lambda inner: st.lists(inner) | st.dictionaries(st.text('"\\]'), inner))


@given(st.lists(st.lists(_JSON, max_size=3), max_size=4), _JSON, st.integers(1, 40))
def test_values_are_found_wherever_the_text_is_cut(wanted, other, size):
    text = json.dumps({"before": other, "sentences": wanted, "after": other}).encode()
    chunks = (text[start : start + size] for start in range(0, len(text), size))
    assert [json.loads(value.text) for found in values_at(chunks, 3, "sentences") for value in found] == wanted


BAD_TABLE = PLAIN + 'a,1,1,"two\nlines",x,NOUN,0,root\n\na,2,1,b,b,NOUN,0,root\n%s\na,3,1,c,c,NOUN,0,root\n'
WORD = '{"id": 1, "text": "a", "head": %s, "deprel": "root"}'


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", BAD_TABLE % "a,2,2,b,b,NOUN,7,obj", "a.csv, line 6: HEAD 7"),
        ("a.csv", BAD_TABLE % "a,2,2,b,b,NOUN,2,obj", "line 6: the heads form a cycle"),
        ("a.csv", BAD_TABLE % "a,2,2,b,NOUN,1,obj", "line 6: wrong column count: 7 cells"),
        ("a.csv", BAD_TABLE % 'a,2,2,"b,b,NOUN,1,obj', "line 6: a quotation mark is never closed"),
        ("a.csv", (BAD_TABLE % "a,2,2,é,b,NOUN,1,obj").encode("latin-1"), "line 6: wrong encoding"),
        ("a.csv", "token_id,token,lemma\n1,a,a\n", "not parsed.*token_id, token, lemma"),
        ("a.parquet", pd.DataFrame({"id": [1, 2], "form": ["a", None], "head": [0, 1]}).to_parquet(), "row 2: empty"),
        ("a.parquet", pd.DataFrame({"id": [1]}).to_parquet()[:-9], "cannot be read"),
        ("a.json", f"[[{WORD % 0}], [{WORD % 4}]]", "sentence 2: HEAD 4"),
        ("a.json", f"[[{WORD % 0}],\n[{WORD % 'x'}]]", "line 2: sentence 2 is not valid JSON"),
        ("a.json", f"[[{WORD % 0}],\n[{WORD % 0}", "line 2: .*truncated"),
        ("a.json", '{"name": "settings"}', "not parsed"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "bytes",
)
def test_bad_input_names_its_place(write, new_index, name, text, message):
    with pytest.raises(DvindexError, match=message):
        new_index(write(name, text))


@pytest.mark.parametrize("bad", ["a,2,2,b,b,NOUN,7,obj", "a,2,2,b,NOUN,1,obj"])
def test_skipping_leaves_out_the_sentence(write, new_index, bad):
    index = new_index(write("a.csv", BAD_TABLE % bad), skip_invalid=True)
    assert rows(index, "SELECT text FROM sentences ORDER BY sentence_id") == [("two lines",), ("c",)]
    assert rows(index, "SELECT line FROM rejects") == [(6,)]


def test_unknown_titles_can_be_named_and_other_tables_are_passed_over(write, new_index, tmp_path):
    write("in/a.csv", "Nr;Wort;Kopf;Jahr\n1;Hunde;2;1990\n2;bellen;0;1990\n")
    index = new_index(tmp_path / "in/a.csv", columns="id,form,head")
    assert rows(index, "SELECT meta['jahr'] FROM documents") == [("1990",)]
    write("in/meta.csv", "file,genre\na,news\n")
    write("in/settings.json", '{"a": [1]}')
    assert [row["status"] for row in index.ingest(tmp_path / "in")] == ["unchanged", "passed over", "passed over"]


def test_parlamint_with_names_and_contractions(write, new_index):
    documents, text = corpus(), ""
    for number, document in enumerate(documents):
        text += f'<speech id="d{number}">\n'
        for sentence in document:
            text += "<s>\n"
            tokens = [word for word in sentence if "start_char" in word]
            for token in tokens:
                words = sentence[2:4] if token["id"] == [2, 3] else [token]
                cells = [
                    [w["text"], w["lemma"], w["upos"], "_", f"w{w['id']}x1", w["deprel"], "-", "-", "-"]
                    + [f"w{w['head']}x1" if w["head"] else "-"]
                    for w in words
                ]
                joined = ["|".join(parts) if len(set(parts)) > 1 else parts[0] for parts in zip(*cells, strict=True)]
                text += "\t".join([token["text"], *joined]) + "\n" + "<g/>\n" * ("glued" in token)
            text += "</s>\n"
        text += "</speech>\n"
    for word in (word for document in documents for sentence in document for word in sentence):
        word.pop("xpos", None)
    expected = contents(new_index(write("a.conllu", as_conllu(documents, metadata=False)), scheme="ud2"))
    assert contents(new_index(write("a.vert", text), scheme="ud2")) == expected
    lines = text.split("\n")
    lines[-4] = lines[-4].rpartition("\t")[0] + "\tw99"
    with pytest.raises(DvindexError, match=f"line {len(lines) - 3}: bad HEAD 'w99'"):
        new_index(write("b.vert", "\n".join(lines)))


def test_references_are_resolved_once_and_only_the_real_spacing_counts(write, new_index):
    vertical = '<text url="a?b&copy=1&#38;c">\n<s>\nCaf&#xE9;\t&amp;#233;\tNN\t1\t0\tROOT\n</s>\n</text>\n'
    index = new_index(write("a.vert", vertical))
    assert rows(index, "SELECT form, lemma FROM tokens") == [("Café", "&#233;")]
    assert rows(index, "SELECT meta['url'] FROM documents") == [("a?b&copy=1&c",)]
    misc = ["CorrectSpaceAfter=No", "A=b|SpaceAfter=No", "_"]
    text = "".join(f"{i + 1}\t{'abc'[i]}\t_\tX\t_\t_\t{i}\tdep\t_\t{misc[i]}\n" for i in range(3))
    assert rows(new_index(write("a.conllu", text)), "SELECT text FROM sentences") == [("a bc",)]


def test_stray_spaces_and_decimal_points_do_not_split_a_value(write, new_index):
    text = "doc,sent_id,id,form,head,year\na,1,1,Dogs,2, 2019\na ,1.0,2,bark,0,2019.0\n"
    assert rows(new_index(write("a.csv", text)), "SELECT name, meta FROM documents") == [("a", [("year", "2019")])]
