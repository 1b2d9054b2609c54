"""What depends on the browser, in Firefox: the script, going back, text direction and narrow pages.

Playwright drives only its own build of Firefox, so these tests use Mozilla's Marionette.
"""

import shutil

import pytest
from explored import PAGES, build_index
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return build_index(tmp_path_factory.mktemp("firefox"))


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("needs firefox on PATH")
    folder = tmp_path_factory.mktemp("profile")
    browser = Marionette(bin=program, headless=True, gecko_log=str(folder / "log"), workspace=str(folder))
    browser.start_session()
    browser.timeout.implicit = 20
    yield browser
    browser.cleanup()


def find(firefox, selector):
    return firefox.find_element(By.CSS_SELECTOR, selector)


def test_from_a_completion_to_a_tree_within_a_typed_subcorpus(firefox, url):
    firefox.navigate(url)
    find(firefox, "#picker [name=where]").send_keys("genre=science")
    find(firefox, "#search").send_keys("carr")
    find(firefox, "[role=option]").click()
    assert "9 tokens in genre=science" in find(firefox, ".headword:has(form) .frequency").text
    find(firefox, "#sketch td .count").click()
    assert find(firefox, ".concordance mark").text == "measure"
    find(firefox, ".concordance b").click()
    assert find(firefox, "#edges .arc.lit").get_property("textContent").strip() == "obj"


def test_going_back_shows_the_form_of_that_page(firefox, url):
    firefox.navigate(f"{url}word?word=carriage")
    find(firefox, "#picker [name=where]").send_keys("genre=fiction")
    find(firefox, "#picker button").click()
    Wait(firefox, 20).until(lambda _: "fiction" in firefox.get_url())
    firefox.go_back()
    Wait(firefox, 20).until(lambda _: find(firefox, "#picker [name=where]").get_property("value") == "")
    assert not find(firefox, "#working").is_displayed()


def test_an_arabic_word_stays_whole_and_runs_from_the_right(firefox, url):
    firefox.navigate(f"{url}examples?word=كان")
    assert find(firefox, ".after .near").text == "سيكون"
    assert find(firefox, ".before").rect["x"] > find(firefox, ".after").rect["x"]


def test_no_page_is_wider_than_a_narrow_window(firefox, url):
    firefox.set_window_rect(width=500, height=800)  # Firefox allows no less
    for view in PAGES:
        firefox.navigate(url + view)
        assert firefox.execute_script("return document.documentElement.scrollWidth <= window.innerWidth"), view
