"""In a real browser: a page says which corpus and word it is about, and shows what it marks."""

import re
from urllib.parse import urlencode

import pytest
from axe_playwright_python.sync_playwright import Axe
from corpora import conllu
from explored import PAGES, build_index, clause
from playwright.sync_api import expect

import dvindex
from dvindex.store.locks import WANTS_TO_WRITE

pytestmark = pytest.mark.slow
PHONE = {"width": 360, "height": 700}
ENDLESS = "SELECT max(hash(range)) FROM range(1e15::BIGINT)"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return build_index(tmp_path_factory.mktemp("meaning"))


def look_up(page, word):
    page.locator("#search").fill(word)
    page.get_by_role("button", name="Look up").click()


def is_within(inner, outer):
    inner, outer = inner.bounding_box(), outer.bounding_box()
    return outer["x"] - 1 <= inner["x"] and inner["x"] + inner["width"] <= outer["x"] + outer["width"] + 1


# Which corpus is this?


@pytest.mark.parametrize("choice", ["where=genre=Fiction", "space=novels"])
def test_a_subcorpus_and_its_space_go_together(page, url, choice):
    page.goto(f"{url}word?word=carriage&{choice}")
    for part in ("#sketch", "#similar"):
        expect(page.locator(part)).to_contain_text("draw")
        expect(page.locator(part)).not_to_contain_text("measure")
        expect(page.locator(f"{part} .scope")).to_contain_text("genre=fiction", ignore_case=True)


def test_a_part_from_other_sentences_says_so_and_offers_the_right_space(page, url):
    page.goto(f"{url}word?word=carriage&where=genre=fiction&space=default")
    expect(page.locator("#similar .mismatch")).to_contain_text("from the whole corpus")
    page.get_by_role("link", name="Use the space novels").click()
    expect(page.locator("#contexts .word")).to_have_text(["draw"])


def test_a_printed_table_says_what_it_was_counted_on(page, url):
    page.emulate_media(media="print")
    for view in ("?", "word?", "sketch?", "vector?", "compare?versus=cart&", "examples?", "frequency?"):
        page.goto(f"{url}{view}word=carriage&where=genre=fiction")
        expect(page.locator("h2 .scope").first).to_contain_text("genre=fiction")
        expect(page.locator("h2 .scope").first).to_be_visible()


@pytest.mark.parametrize(
    ("view", "box", "typed", "shown"),
    [
        ("word?word=carriage", "[name=where]", "genre=fiction", ""),
        ("sql?query=SELECT+1", "textarea", "SELECT 2", "SELECT 1"),
        ("shift", "[name=n]", "3", "25"),
    ],
)
def test_going_back_shows_the_form_of_that_page(page, url, view, box, typed, shown):
    page.goto(url + view)
    page.evaluate("addEventListener('pageshow', (event) => (window.wasCached = event.persisted))")
    page.locator(box).fill(typed)
    with page.expect_navigation():
        page.locator("form", has=page.locator(box)).get_by_role("button").click()
    page.evaluate("history.back()")
    page.wait_for_url(url + view, wait_until="commit")
    assert page.evaluate("[window.wasCached, document.getElementById('working').hidden]") == [True, True]
    assert page.evaluate("(box) => document.querySelector(box).value", box) == shown


def test_a_subcorpus_that_was_only_typed_is_used(page):
    page.locator("#picker [name=where]").fill("genre=science")
    look_up(page, "carriage")
    expect(page.locator(".frequency")).to_contain_text("9 tokens in genre=science")
    for name in ("SQL", "Shift"):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("h1")).to_have_text(name)
        expect(page.locator(".unused")).to_contain_text("genre=science is not used here")


def test_the_overview_gives_sizes_and_leads_to_every_value(page):
    expect(page.locator("#metadata")).to_contain_text("science 54")
    page.locator("#metadata tr", has_text="document").locator(".n a").click()
    expect(page.locator("tbody tr")).to_have_count(11)
    page.get_by_role("link", name="fiction1902").click()
    expect(page.locator("#size")).to_contain_text("12 tokens")


@pytest.mark.parametrize(
    ("view", "offer", "result"),
    [
        ("?space=nope", "novels", "The subcorpus genre=fiction has"),
        ("?where=genre=fictoin", "fiction", "The subcorpus genre=fiction has"),
        ("?where=gnre=fiction", "genre", "The subcorpus genre=fiction has"),
        ("sketch?word=draw&relation=things", "subjects", "horse"),
        ("sketch?word=draw&association=dyce", "pmi", "horse"),
        ("shift?first=nope&second=papers", "novels", "most changed"),
        ("compare?word=cart&versus=cariage", "carriage", "Sketch difference"),
    ],
)
def test_an_error_links_to_valid_values(page, url, view, offer, result):
    assert page.goto(url + view).status in (400, 404)
    link = page.get_by_role("alert").get_by_role("link", name=offer, exact=True)
    expect(link).to_have_css("text-decoration-line", "underline")
    link.click()
    expect(page.locator("main")).to_contain_text(result)


# Which word is this?


def test_other_readings_are_offered_both_ways(page):
    look_up(page, "saw")
    expect(page.locator("h1")).to_have_text("see VERB")
    page.locator(".reading", has_text="saw NOUN").click()
    expect(page.locator("h1")).to_have_text("saw NOUN")
    expect(page.locator(".reading")).to_have_text("see VERB")


@pytest.mark.parametrize(("typed", "first"), [("went", "go"), ("wen", "go"), ("cafe", "café"), ("كان", "كَان")])
def test_completion_offers_what_enter_would_find(page, typed, first):
    page.locator("#search").fill(typed)
    expect(page.get_by_role("listbox").locator(".word").first).to_have_text(first)


def test_a_comparison_takes_no_stray_reading_and_can_be_changed(page, url):
    page.goto(f"{url}compare?word=bank&versus=invest")
    expect(page.locator("h1 .second")).to_have_text("invest VERB")
    page.get_by_label("First word").fill("buy")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("h1 .first")).to_have_text("buy VERB")
    assert set(page.locator("#difference td:first-child", has_text="café").all_inner_texts()) == {
        "café NOUN", "café PROPN",
    }  # fmt: skip


@pytest.mark.parametrize(("word", "form"), [("bank/VERB", "banked"), ("carry out/VERB", "carried")])
def test_a_tree_leads_to_the_word_that_was_counted(page, url, word, form):
    page.goto(f"{url}examples?word={word}")
    page.locator(".concordance a").first.click()
    page.locator("tr", has_text=form).get_by_role("link").click()
    expect(page.locator("h1")).to_have_text(word.replace("/", " "))


# Counts and sentences


def test_a_long_list_says_how_long_it_is_and_grows_in_place(page, url):
    page.set_viewport_size(PHONE)
    page.goto(f"{url}sketch?word=draw&relation=objects")
    expect(page.locator(".shown")).to_have_text("The first 100 of 132.")
    expect(page.locator("tr", has_text="carriage").locator(".count")).to_have_text(["36", "8"])  # hits, documents
    page.get_by_role("link", name="More rows").click()
    expect(page.locator("#row-101")).to_be_in_viewport()


@pytest.mark.parametrize(("word", "collocate"), [("bring", "luck"), ("luck", "bring")])
def test_a_distant_collocate_stays_in_view(page, url, word, collocate):
    page.goto(f"{url}examples?word={word}&collocate={collocate}")
    assert is_within(page.locator("mark"), page.locator(".concordance a"))
    page.locator(".concordance b").click()
    expect(page.locator("h1 b")).to_have_text(word)
    expect(page.locator("h1 mark")).to_have_text(collocate)
    expect(page.locator("#edges .own .form")).to_have_text(word)
    page.wait_for_load_state()
    assert is_within(page.locator("#edges .own"), page.locator("#edges"))


def test_a_particle_looks_like_its_verb(page, url):
    page.goto(f"{url}examples?word=carry+out&collocate=plan")
    expect(page.locator(".concordance b")).to_have_text(["carried", "out"])
    expect(page.locator(".concordance mark")).to_have_text(["plans"])


def test_arabic_words_stay_whole_and_headings_read_from_the_right(page, url):
    page.goto(f"{url}examples?word=كان")
    expect(page.locator(".after .near")).to_have_text("سيكون")
    expect(page.locator(".concordance b")).to_have_text("يكون")
    page.goto(f"{url}word?word=كان")
    expect(page.locator("h3 bdi", has_text="في …")).to_have_css("direction", "rtl")


def test_a_concordance_takes_an_order_columns_and_context(page, url):
    page.goto(f"{url}examples?word=carriage")
    page.get_by_label("Sort by").select_option("left")
    page.get_by_label("Columns", exact=True).fill("genre,year")
    page.get_by_label("Sentences around").fill("1")
    page.get_by_role("button", name="Show").click()
    first = page.locator(".concordance li").first
    expect(first.locator(".meta")).to_have_text(["other", "1910"])  # *buy* sorts before *draw*
    expect(first.locator(".around").first).to_have_text("child draw shape129")


def test_an_entry_leads_to_sentences_and_to_a_collocation_s_own_sketch(page, url):
    page.goto(f"{url}word?word=draw")
    page.get_by_role("link", name="Entry").click()
    line = page.locator(".illustrated li", has=page.locator(".word", has_text="carriage"))
    expect(line.locator("mark")).to_have_text(["draw", "carriage"])
    tree = line.locator(".example").get_attribute("href")
    line.locator(".count").click()
    expect(page.locator("#range")).to_contain_text("of 36")
    page.get_by_role("link", name="What else goes with these two").click()
    page.locator("tr", has_text="horse").locator(".count").click()
    expect(page.locator("#range")).to_contain_text("of 36")  # of the 72 times that a horse draws
    page.goto(url + tree.lstrip("/"))
    expect(page.locator("#edges .lit .form")).to_have_text(["draw", "carriage"])


def test_one_word_in_two_subcorpora(page, url):
    page.goto(f"{url}word?word=carriage&where=genre=fiction")
    page.get_by_role("link", name="In two subcorpora").click()
    page.get_by_label("Against").fill("genre=science")
    page.get_by_role("button", name="Show").click()
    page.locator(".of-second", has_text="measure").locator(".count").first.click()
    expect(page.locator("#range")).to_contain_text("1–9 of 9 in genre=science")


# Search


def test_from_an_example_to_a_table_to_its_sentences(page, url):
    page.goto(f"{url}search")
    page.get_by_role("link", name="A verb with a subject and an object").click()
    page.get_by_role("link", name="Frequency table").click()
    page.locator("#result tr", has_text="measure").locator(".count").first.click()
    expect(page.locator("#range")).to_contain_text("1–18 of 18")
    expect(page.locator(".concordance b").first).to_have_text("measure")


def test_a_chart_has_years_in_order_and_bars_to_scale(page, url):
    page.goto(f"{url}frequency?pattern=carriage&by=year&chart=1")
    expect(page.locator("#result .word")).to_have_text([str(year) for year in range(1901, 1911)])
    widths = [bar.get_attribute("width") for bar in page.locator("#result rect").all()]
    assert widths[1:10] == ["100.0%"] * 9  # every sixth token, however large the year; the first has no year


def test_a_mistake_is_shown_at_its_place(page, url):
    page.goto(f"{url}search")
    page.get_by_label("Pattern").fill("pattern {\n  V -[obj]-> O;\n  O ! V }")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".place mark")).to_have_text("!")
    expect(page.get_by_role("alert")).to_contain_text("Line 3, column 5")
    expect(page.get_by_label("Pattern")).to_have_value(re.compile("O ! V"))


def test_keywords_lead_to_the_sentences_of_either_side(page, url):
    page.goto(f"{url}keywords")
    page.get_by_role("link", name="science", exact=True).click()
    expect(page.locator("h2 .scope")).to_have_text("in genre=science, against the rest of the corpus")
    page.locator("#result tr", has_text="carriage").get_by_role("link", name="37").click()
    expect(page.locator("#range")).to_contain_text("1–37 of 37")


def test_a_trend_leads_to_the_sentences_of_a_period(page, url):
    page.goto(f"{url}trends")
    page.get_by_label("Only the word").fill("horse")
    page.get_by_role("button", name="Show").click()
    page.locator(".periods tr", has_text="1903").locator(".count").first.click()
    expect(page.locator("#range")).to_contain_text("1–6 of 6")


# The console


def test_a_long_query_runs(page, url):
    page.goto(f"{url}sql")
    page.get_by_label("Query").fill(f"SELECT len([{"'é', " * 10_000}]) AS items")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#result td")).to_have_text("10000")


def test_a_refused_download_keeps_the_query(page, url):
    page.goto(f"{url}sql?query=FROM+range(100_001)")
    page.locator(".csv").click()
    expect(page.get_by_role("alert")).to_contain_text("too large")
    expect(page.get_by_label("Query")).to_have_value("FROM range(100_001)")


def test_a_running_query_shows_and_an_abandoned_one_makes_way(page, url):
    page.goto(f"{url}sql")
    page.get_by_label("Query").fill(ENDLESS)
    # Playwright would wait for each navigation, so the page itself runs the query and stops it.
    script = """async () => {
        const sign = document.getElementById("working"), shown = [];
        for (let times = 0; times < 3; times++) {
            document.querySelector(".console button").click();
            await new Promise((resume) => setTimeout(resume, 700));
            shown.push(!sign.hidden);
            sign.querySelector("button").click();
            shown.push(!sign.hidden);
        }
        return shown;
    }"""
    assert page.evaluate(script) == [True, False] * 3
    page.goto(f"{url}sql?query=SELECT+42")
    assert page.locator("#result td").all_inner_texts() == ["42"]


def test_a_download_that_had_to_wait_says_that_it_has_started(page, path, serving):
    with serving(path, "--wait", "0") as address:
        with dvindex.open(path).database.flags.flag(WANTS_TO_WRITE) as writer:
            assert writer.hold()
            page.goto(f"{address}csv/sketch?word=carriage&where=genre=fiction")
            expect(page.locator("h1")).to_have_text("The index is busy")
        assert page.wait_for_event("download").suggested_filename == "sketch-carriage-genre-fiction.csv"
        assert page.title().startswith("The download has started")


# Every page


def test_on_a_phone_nothing_is_cut_off_or_far_down(page, url):
    page.set_viewport_size(PHONE)
    is_clipped = "(box) => box.scrollWidth > box.clientWidth"
    for view in PAGES:
        page.goto(url + view)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], view
        assert not any(alert.evaluate(is_clipped) for alert in page.get_by_role("alert").all()), view
    page.goto(f"{url}compare?word=carriage&versus=cart&where=genre=fiction,science,other")
    assert not page.locator("#picker [name=where]").first.evaluate(is_clipped)
    expect(page.locator("#why h2")).to_be_in_viewport()
    page.goto(f"{url}sql?{urlencode({'query': "FROM sentences WHERE text LIKE 'bring%'"})}")
    assert page.locator("#result td", has_text="luck").bounding_box()["width"] > 250


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_barrier(page, url, scheme):
    page.emulate_media(color_scheme=scheme)
    found = {}
    for view in PAGES:
        page.goto(url + view)
        for violation in Axe().run(page).response["violations"]:
            found[view, violation["id"]] = violation["nodes"][0]["html"]
    assert not found


def test_shift_labels_its_score_and_gives_true_reasons(page, url):
    page.goto(f"{url}shift?first=novels&min_count=1")
    expect(page.locator("main")).to_contain_text(re.compile(r"from\s+genre=fiction\s+to\s+genre=science"))
    expect(page.locator(".shifts li").first).to_contain_text(re.compile(r"change \d\.\d\d"))
    page.goto(f"{url}shift?n=0")
    expect(page.locator("main")).to_contain_text("from 1 to 500")


def test_a_large_cell_has_a_total_and_a_common_word_no_chance_contexts(page, serving, new_index, write):
    sentences = [clause("man", "eat", "apple")] * 1_100 + [clause("man", "juggle", "apple")]
    with serving(new_index(write("a.conllu", conllu(*sentences))).path) as address:
        page.goto(f"{address}examples?word=apple&context=eat")
        expect(page.locator("main")).to_contain_text("1–40 of 1,100")
        page.goto(f"{address}vector?word=apple")
        expect(page.locator('a[href*="context=eat"]').first).to_be_visible()
        expect(page.locator('a[href*="context=juggle"]')).to_have_count(0)


def test_a_number_of_documents_opens_one_line_for_each(page, url):
    page.goto(f"{url}sketch?word=draw&relation=objects")
    page.locator("tr", has_text="carriage").get_by_role("link", name="8", exact=True).click()
    expect(page.locator(".concordance cite")).to_have_text([f"fiction{year}" for year in range(1901, 1909)])
    page.get_by_role("link", name="all hits").click()
    expect(page.locator("#range")).to_contain_text("1–36 of 36")


def test_a_download_shows_work_until_it_starts(page, url):
    page.goto(f"{url}examples?word=carriage")
    page.evaluate("addEventListener('click', () => (window.wasShown = !document.getElementById('working').hidden))")
    with page.expect_download():
        page.locator(".csv").click()
    assert page.evaluate("window.wasShown")
    expect(page.locator("#working")).to_be_hidden()
