"""The SQL console's answers and limits."""

import html

import pytest
from corpora import LORRY, conllu
from web.test_pages import client_of, table

import dvindex
from dvindex.web import console

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    (folder / "a.conllu").write_text(conllu(LORRY))
    index = dvindex.open(folder / "index.duckdb", write=True)
    index.ingest(folder / "a.conllu")
    return index


def ask(index, query, path="/sql"):
    return client_of(index).get(path, params={"query": query})


@pytest.mark.parametrize("title", console.SAMPLES)
def test_a_sample_query_has_rows(index, title):
    assert index.sql(console.SAMPLES[title]).num_rows


def test_an_answer_is_escaped_and_downloads_inert(index):
    query = "SELECT '=<b>' || lemma AS a, -1.5 AS b, MAP {DATE '2000-01-01': 1} AS c FROM words ORDER BY a DESC"
    assert "=&lt;b&gt;sweet" in ask(index, query).text
    assert table(ask(index, query, "/csv/sql"))[0] == {"a": "'=<b>sweet", "b": "-1.5", "c": "{2000-01-01=1}"}


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("DELETE FROM dv_all_sentences", "read-only"),
        ("SET enable_external_access = true", "locked"),
        ("FROM read_text('{folder}/a.conllu')", "cannot read or write files"),
        ("FROM read_blob('{path}')", "cannot read or write files"),
        ("COPY (SELECT 1) TO '{folder}/out.csv'", "cannot read or write files"),
        ("COPY (SELECT 1) TO '{path}' (FORMAT csv, USE_TMP_FILE false)", "cannot read or write files"),
        ("COPY (SELECT 1) TO '{path}.wal' (FORMAT csv)", "cannot read or write files"),
        ("COPY (SELECT 1 a, 2 b) TO '{path}.tmp/x' (PARTITION_BY a)", "cannot read or write files"),
        ("ATTACH '{folder}/other.duckdb'", "cannot read or write files"),
    ],
)
def test_nothing_is_written_and_no_file_is_read(index, query, reason):
    def files():
        return {path.name: path.is_file() and path.read_bytes() for path in index.path.parent.iterdir()}

    before = files()
    response = ask(index, query.format(path=index.path, folder=index.path.parent))
    assert response.status_code == 400
    assert reason in html.unescape(response.text)
    assert files() == before


def test_rows_are_limited(index):
    page = ask(index, "FROM range(1_000_000_000_000)").text
    assert page.count('<td class="n">') == console.SHOWN_ROWS
    assert "the rest is not shown" in page
    assert "too large to download" in ask(index, "FROM range(100_001)", "/csv/sql").text


def test_an_endless_query_is_stopped(index, monkeypatch):
    monkeypatch.setattr(console, "SECONDS", 1.0)
    assert "stopped after 1 seconds" in ask(index, "SELECT max(hash(range)) FROM range(1e15::BIGINT)").text
