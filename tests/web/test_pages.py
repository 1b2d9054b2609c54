"""The explorer's pages, downloads and guards, through Starlette's test client."""

import csv
import html
import io
import re

import pytest
from corpora import LORRY, conllu, random_corpus
from starlette.testclient import TestClient

import dvindex
from dvindex.web import downloads
from dvindex.web.app import create_app
from dvindex.web.arcs import draw

pytestmark = pytest.mark.slow


def client_of(index):
    return TestClient(create_app(index), base_url="http://127.0.0.1:8377")


def links(page, pattern):
    """The URL and the text of each link that matches."""
    found = re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>([^<]*)', page.text)
    return [(html.unescape(url), text) for url, text in found if re.search(pattern, html.unescape(url))]


def table(response):
    assert response.status_code == 200, response.text
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    (folder / "a.conllu").write_text(random_corpus(1, 150) + conllu("=1+1/NOUN/2/nsubj w0/VERB/0/root"))
    index = dvindex.open(folder / "index.duckdb", write=True)
    index.ingest(folder / "a.conllu")
    index.add_space("counts", association="frequency")
    for genre in ("news", "fiction"):
        index.add_space(genre, where=f"genre={genre}")
    index.add_space("dense", association="log", svd=3, targets="form", similarity="euclidean")
    return index


@pytest.fixture(scope="module")
def client(index):
    return client_of(index)


@pytest.mark.parametrize(
    "url",
    [
        "/",
        "/word?word=w0",
        "/word?word=w0&where=genre%3Dnews&space=fiction",
        "/compare?word=w0&versus=w1&space=counts",
        "/shift",
        "/word?word=w0&space=news",
        "/metadata?key=genre",
        "/keywords?where=genre%3Dnews&of=terms&min_documents=1",
        "/entry?word=w0",
        "/sketch?word=w0&with=w1",
        "/contrast?word=w0&where=genre%3Dnews&versus_where=genre%3Dfiction",
        "/frequency?where=genre%3Dnews",
        "/keywords?where=genre%3Dnews",
        "/keywords?where=genre%3Dnews&versus=genre%3Dfiction&of=collocations&min_documents=1",
        "/frequency?pattern=pattern{V-[obj]->O}&by=V.lemma,genre",
    ],
)
def test_a_count_opens_so_many_sentences(client, url):
    counts = [link for link in links(client.get(url), "^/(examples|search)") if link[1][:1].isdigit()]
    # The first link of each kind, and a few others.
    kinds = {frozenset(re.findall(r"(\w+)=", target)): (target, count) for target, count in counts[::-1]}
    for target, count in {*kinds.values(), counts[len(counts) // 2], counts[-1]}:
        assert re.search(rf"1–\d+ of {count}\s", client.get(target).text), target


@pytest.mark.parametrize(
    "url",
    [
        "/",
        "/sketch?word=w0&relation=object+of&association=pmi&min_documents=2",
        "/vector?word=w0&space=dense",
        "/compare?word=w0&versus=w1&space=counts",
        "/examples?word=w0&sample=5",
        "/sentence?id=3&path=1,999",
        "/shift?pos=NOUN",
        "/metadata?key=document",
        "/entry?word=w0",
        "/examples?word=w0&sort=genre&meta=genre&around=1",
        "/sketch?word=w0&versus_where=genre%3Dnews",
        "/search?pattern=w0+w1",
        "/keywords?where=genre%3Dnews",
        "/frequency?pattern=w0&by=genre&chart=1",
    ],
)
def test_a_page_offers_its_tables(client, url):
    offered = links(client.get(url), "^/csv/")
    assert offered
    for target, _ in offered:
        assert table(client.get(target)), target


def test_pages_of_examples_run_to_the_end(client, index):
    url, seen = "/examples?word=w0&n=30", []
    while url:
        page = client.get(url)
        seen += [target for target, _ in links(page, "^/sentence")]
        url = next((target for target, text in links(page, "^/examples") if text == "Next"), None)
    hits = index.examples("w0", n=None)
    assert len(hits) > 60
    assert seen == [f"/sentence?id={hit['sentence_id']}&path={hit['positions'][0]}" for hit in hits]


def test_a_long_download_comes_in_blocks(client, index, monkeypatch):
    monkeypatch.setattr(downloads, "_HITS_AT_ONCE", 40)
    texts = [row["text"] for row in table(client.get("/csv/examples?word=w0"))]
    assert texts == [hit["text"] for hit in index.examples("w0", n=None)]


def test_a_download_has_no_formula_and_a_plain_name(client):
    response = client.get("/csv/examples", params={"word": "=1+1", "id": '"\r\n/é'})
    assert table(response)[0]["match"] == "'=1+1"
    assert response.headers["content-disposition"].endswith("UTF-8''examples-1-1-%C3%A9.csv")


def test_a_space_without_shares_still_gives_the_score(client, index):
    page = client.get("/compare?word=w0&versus=w1&space=dense")
    assert f"{index.space('dense').similarity('w0', 'w1'):.3f}" in page.text
    assert "sum over contexts" in page.text


@pytest.mark.parametrize(
    ("url", "status", "message"),
    [
        ("/word", 400, "Type a word"),
        ("/word?word=w1x", 404, 'href="/word?word=w1"'),
        ("/word?word=w0&where=colour%3Dred", 400, "metadata key"),
        ("/word?word=w0&space=absent", 400, 'href="/word?word=w0&amp;space=news"'),
        ("/word?word=w0&where=news", 400, "Cannot read the subcorpus “news”"),
        ("/keywords?where=genre%3Dnews&of=all", 400, "of=terms"),
        ("/trends?by=genre", 400, "neither a number nor a date"),
        ("/examples?word=w0&meta=colour", 400, "meta=genre"),
        ("/entry?word=w1x", 404, 'href="/entry?word=w1"'),
        ("/shift?n=0", 400, "from 1 to 500"),
        ("/shift?first=fiction", 200, "from genre=fiction to genre=news"),
        ("/metadata?key=colour", 400, 'href="/metadata?key=genre"'),
        ("/search?pattern=w0&graph=other", 400, "Unknown graph"),
        ("/frequency?pattern=w0&by=colour", 400, "metadata key"),
        ("/frequency?pattern=w0&by=genre&association=pmi", 400, "two keys in “Count by”"),
        ("/examples?word=w0&offset=-1", 400, "whole number"),
        ("/examples?word=w0&offset=99999", 200, "Past the last"),
        ("/sentence?id=99999", 400, "no sentence"),
        ("/sentence?id=1&path=x", 400, "whole number"),
        ("/shift?first=news&second=news", 400, "two different"),
        ("/csv/why?word=w0", 400, "Type a word"),
        ("/nowhere", 404, "No such page"),
    ],
)
def test_a_bad_request_is_explained(client, url, status, message):
    response = client.get(url)
    assert (response.status_code, message in response.text) == (status, True)
    assert not re.search("--[a-z]|\ufdd0", response.text)


@pytest.mark.parametrize(
    ("url", "headers", "status"),
    [
        ("/", {"host": "localhost:9000"}, 200),
        ("/", {"host": "localhost.example.org"}, 403),
        ("/static/frame.css", {"host": "example.org"}, 403),
        ("/", {"origin": "http://127.0.0.1:8377"}, 200),
        ("/", {"origin": "http://127.0.0.1:9000"}, 403),
        ("/", {"origin": "null"}, 403),
        ("/", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
        ("/", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"}, 403),
        ("/sql", {"sec-fetch-site": "same-origin"}, 200),
        ("/sql", {"sec-fetch-site": "same-site", "sec-fetch-dest": "document"}, 403),
        ("/csv/sql", {"referer": "https://example.org/"}, 403),
    ],
)
def test_other_sites_are_refused(client, url, headers, status):
    response = client.get(url, headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_an_idle_explorer_allows_an_ingest_and_shows_it(new_index, write):
    index = new_index(write("a.conllu", conllu(LORRY)))
    client = client_of(index)
    assert client.get("/word?word=van").status_code == 404
    index.ingest(write("b.conllu", conllu(LORRY.replace("lorry", "van"))))
    assert client.get("/word?word=van").status_code == 200
    assert "b.conllu" in client.get("/").text
    index.remove(index.path.with_name("a.conllu"), index.path.with_name("b.conllu"))
    assert "The index is empty" in client.get("/").text


def test_a_busy_index_gives_a_page_that_tries_again(index):
    client = client_of(dvindex.open(index.path, wait=0))
    response = index.database.write(lambda _: client.get("/word?word=w0"))
    assert (response.status_code, response.headers["refresh"]) == (503, "2")
    assert "The index is busy" in response.text
    assert client.get("/word?word=w0").status_code == 200


def test_the_path_is_lit_through_a_graph_with_a_cycle():
    tokens = [{"position": i, "form": "w", "pos": "X"} for i in range(1, 7)]
    ends = [(1, 2), (2, 3), (3, 1), (3, 4), (4, 5)]
    edges = [{"head": a, "dependent": b, "relation": f"{a}{b}"} for a, b in ends]
    assert {arc.label for arc in draw(tokens, edges, [1, 4], False).arcs if arc.is_lit} == {"31", "34"}
    assert not any(arc.is_lit for arc in draw(tokens, edges, [1, 6], False).arcs)


def test_a_common_word_hides_chance_pairs_until_asked(new_index, write):
    client = client_of(new_index(write("a.conllu", conllu(*[LORRY] * 300, LORRY.replace("sweet", "odd")))))
    page = client.get("/word?word=apple")
    assert not links(page, "collocate=odd|context=odd")
    ((rarer, _),) = links(page, "min_frequency=1")
    assert len(links(client.get(rarer), "collocate=odd|context=odd")) == 2
    assert not links(client.get("/vector?word=apple"), "context=odd")


def test_a_large_cell_gives_its_total_on_its_first_page(new_index, write):
    client = client_of(new_index(write("a.conllu", conllu(*[LORRY] * 1_100))))
    assert "1–40 of 1,100" in client.get("/examples?word=apple&context=sweet").text


def test_the_download_of_metadata_has_every_value_with_its_size(client, index):
    sizes = {row["value"]: int(row["tokens"]) for row in table(client.get("/csv/metadata")) if row["key"] == "document"}
    query = "SELECT name, sum(tokens) AS tokens FROM documents JOIN sentences USING (document_id) GROUP BY name"
    assert len(sizes) > 12
    assert sizes == {row["name"]: row["tokens"] for row in index.sql(query).to_pylist()}


def test_a_pair_without_a_relation_is_not_headed_as_one_word(client):
    heading = re.search(r"(?s)<h1>.*</h1>", client.get("/examples?word=w0/VERB&collocate=w1").text)[0]
    assert re.findall(r"\bw[01]\b|with", re.sub(r"<[^>]*>|/\w+", " ", heading)) == ["w0", "with", "w1"]
