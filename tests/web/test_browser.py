"""`dvindex serve` as a process, and its pages in real Chromium."""

import socket
from urllib.parse import urlencode

import pytest
from corpora import conllu
from playwright.sync_api import expect

import dvindex

pytestmark = pytest.mark.slow

ODD_WORDS = ["<script>alert(1)</script>", '"it\'s"', "and/or", "=1+1", "a&b#c?%41"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    pattern = conllu("# genre = <i>odd", "dogs/dog/NOUN/2/nsubj chase/VERB/0/root WORD/NOUN/2/obj")
    others = conllu(
        "# newdoc id = others",
        "# genre = plain",
        "قرأ/VERB/0/root الولد/NOUN/1/nsubj الكتاب/NOUN/1/obj",
        "学生/NOUN/2/nsubj 喜欢/VERB/0/root 音乐/NOUN/2/obj",
    )
    text = "".join(pattern.replace("WORD", word) for word in ODD_WORDS) + others
    (folder / "odd.conllu").write_text(text, encoding="utf-8")
    dvindex.open(folder / "index.duckdb", write=True).ingest(folder / "odd.conllu")
    return folder / "index.duckdb"


def test_a_taken_port_is_explained(cli, path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = cli("serve", path, "--port", taken.getsockname()[1])
    assert outcome.status == 1
    assert "another program is using it" in outcome.err


@pytest.mark.parametrize("word", ODD_WORDS)
def test_from_search_to_sketch_to_sentences_to_tree(page, word):
    page.locator("#search").fill(word[:3])
    page.get_by_role("listbox").get_by_text(word).click()
    expect(page.locator("h1 bdi")).to_have_text(word)
    expect(page.locator(".map .own")).to_have_text(word)
    page.locator("#sketch tr", has_text="chase").locator(".count").click()
    expect(page.locator(".concordance b")).to_have_text(word)
    expect(page.locator(".concordance mark")).to_have_text("chase")
    page.locator(".concordance b").click()
    for graph in ("canonical_edges", "edges"):
        expect(page.locator(f"#{graph} .arc.lit")).to_have_text(["obj"])
        expect(page.locator(f"#{graph} .token.lit .form")).to_have_text(["chase", word])


def test_by_keyboard_in_chinese(page):
    page.keyboard.press("/")
    page.keyboard.insert_text("音")
    expect(page.get_by_role("listbox")).to_contain_text("音乐")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.locator("#contexts .count").press("Enter")
    page.locator(".concordance a").press("Enter")
    expect(page.locator("#edges .token.lit .form")).to_have_text(["喜欢", "音乐"])


def test_arabic_runs_from_the_right(page, url):
    def lefts(selector):
        return [part.bounding_box()["x"] for part in page.locator(selector).all()]

    page.goto(f"{url}examples?word=الولد")
    before, word, after = lefts(".before, .concordance b, .after .far")
    assert before > word > after
    page.locator(".concordance b").click()
    expect(page.locator("#edges .form")).to_have_count(3)
    first, second, third = lefts("#edges .form")
    assert first > second > third


def test_the_picker_narrows_the_page(page):
    page.get_by_label("Subcorpus", exact=True).fill("genre=plain")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".cards")).not_to_contain_text("chase")
    page.get_by_role("link", name="音乐").click()
    expect(page.locator(".picker [name=where]").first).to_have_value("genre=plain")


def test_the_console_runs_its_own_form(page, url):
    page.goto(f"{url}sql")
    page.get_by_label("Query").fill("SELECT lemma FROM words WHERE lemma LIKE '<%'")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#result td")).to_have_text(ODD_WORDS[0], timeout=15_000)


def test_no_page_is_wider_than_a_phone(page, url):
    page.set_viewport_size({"width": 360, "height": 700})
    query = urlencode({"word": ODD_WORDS[0], "versus": "=1+1", "id": 1})
    for view in ("", "word", "sketch", "vector", "compare", "examples", "sentence", "shift", "sql"):
        page.goto(f"{url}{view}?{query}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
