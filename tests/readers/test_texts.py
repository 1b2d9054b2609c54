"""Raw text with metadata: tables, JSON records, TEI and Docs."""

import json

import pandas as pd
import pytest
from corpora import rows

from dvindex.core.errors import DvindexError
from dvindex.readers.documents import Document
from dvindex.readers.tei import tei_passages

pytestmark = pytest.mark.slow

spacy = pytest.importorskip("spacy")
POSTS = [
    {"ID": "p1", "Year": 2019, "Body": 'The farmer sold "red" apples, pears and plums.'},
    {"ID": "p2", "Year": 2020, "Body": None},
    {"ID": "p3", "Year": 2021, "Body": "The baker sold bread.\nShe closed early."},
]
TEI = """<?xml version="1.0" encoding="ISO-8859-1"?>
<teiCorpus><teiHeader><titleStmt><title>All</title></titleStmt></teiHeader>
<TEI xml:id="mill"><teiHeader><titleStmt><title>The <hi>Mill</hi></title><title>Second</title>
<author><forename>A.</forename><surname>Nöm</surname></author></titleStmt><p>Licensed.</p>
<sourceDesc><bibl><date when="1860">long ago</date></bibl></sourceDesc></teiHeader>
<text><front><p>Title page</p></front><body><head>One</head>
<p>The mil-
<lb break="no"/>ler<lb/>sold <choice> <sic>wite</sic> <corr>white</corr> </choice> fl<hi>our</hi><note><p>No.</p></note>
&mdash; &amp; bran.</p><lg><l>Roses are</l><l>red.</l></lg></body></text></TEI>
<TEI><teiHeader/><text><body><p>Dogs bark.</p></body></text></TEI></teiCorpus>""".encode("latin-1")
needs_model = pytest.mark.skipif(not spacy.util.is_package("en_core_web_sm"), reason="needs en_core_web_sm")


@pytest.mark.parametrize("size", [7, 10_000])
def test_tei_gives_the_running_text_and_the_header(size):
    found = tei_passages((TEI[start : start + size] for start in range(0, len(TEI), size)), is_decoded=False)
    assert [passage[1:] for passage in found] == [
        ("One", Document("mill", {"title": "The Mill", "author": "A. Nöm", "date": "1860"})),
        ("The miller sold white flour — & bran.", None),
        ("Roses are red.", None),
        ("Dogs bark.", Document(None, {})),
    ]


@needs_model
def test_every_kind_of_table_gives_the_same_documents(write, new_index, tmp_path):
    frame = pd.DataFrame(POSTS)
    write("in/a.csv", frame.to_csv())
    write("in/a.tsv", frame.to_csv(sep="\t"))
    write("in/a.parquet", frame.to_parquet())
    write("in/a.json", json.dumps(POSTS, indent=2))
    write("in/a.jsonl", "\n".join(map(json.dumps, POSTS)))
    write("in/other.csv", "file,genre\na,news\n")
    index = new_index(tmp_path / "in", parser="en_core_web_sm", text_column="body")
    index.ingest(frame, parser="en_core_web_sm", text_column="body")
    query = "SELECT name, d.meta, text, count(*) FROM documents d JOIN sentences USING (document_id) GROUP BY ALL"
    assert sorted(rows(index, query)) == [
        ("p1", [("year", "2019")], POSTS[0]["Body"], 6),
        ("p3", [("year", "2021")], "She closed early.", 6),
        ("p3", [("year", "2021")], "The baker sold bread.", 6),
    ]


@needs_model
def test_faults_name_their_line(write, new_index):
    files = {
        "a.jsonl": ('{"text": "Fine."}\n{"text": "Not" "fine."}\n', "a.jsonl, line 2: record 2 is not valid JSON"),
        "b.csv": ("id,body\n1,Hello.\n", "b.csv: there is no column or key 'text'. Name one of id, body"),
        "c.xml": ("<TEI><text>\n<p>Open</text></TEI>", "c.xml, line 2: not well-formed XML"),
        "d.txt": ('<doc id="1">\nSome prose.\n</doc>\n', "d.txt: this is XML or HTML"),
    }
    with pytest.raises(DvindexError) as refusal:
        new_index([write(name, text) for name, (text, _) in files.items()], parser="en_core_web_sm")
    assert [message for _, message in files.values() if message not in str(refusal.value)] == []


@pytest.mark.parametrize(("name", "content"), [("a.xml", TEI), ("a.jsonl", '{"text": "Hi"}'), ("a.csv", "text\nHi\n")])
def test_without_a_parser_one_is_asked_for(write, new_index, name, content):
    with pytest.raises(DvindexError, match="parser="):
        new_index(write(name, content))


def test_user_data_and_pairs(write, new_index):
    def doc(**user_data):
        made = spacy.tokens.Doc(spacy.Vocab(), ["Dogs", "bark"], heads=[1, 1], deps=["nsubj", "ROOT"])
        made.user_data.update(user_data)
        return made

    query = "SELECT name, meta FROM documents ORDER BY document_id"
    extended = doc(id="a", Year=1999, vector=object())
    extended.user_data |= {("._.", "genre", None, None): "news", ("._.", "of_a_token", 0, None): "x"}
    index = new_index([extended, (doc(year=1), {"doc_id": "b", "year": 2}), (doc(), "c")], name="notes")
    assert rows(index, query) == [("a", [("year", "1999"), ("genre", "news")]), ("b", [("year", "2")]), ("c", [])]
    index.ingest([(doc(), {"year": 3})], name="notes")
    assert index.ingest([(doc(), {"year": 4})], name="notes")[0]["status"] == "replaced"
    stored = spacy.tokens.DocBin(docs=[doc(id="d", year=5)], store_user_data=True).to_bytes()
    assert rows(new_index(write("a.spacy", stored)), query) == [("d", [("year", "5")])]
