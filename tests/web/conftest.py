"""A real browser, and `dvindex serve` as a process."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@contextmanager
def _serving(path, *options):
    command = [sys.executable, "-m", "dvindex", "serve", path, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def serving():
    return _serving


@pytest.fixture(scope="module")
def url(path):
    """The address of the module's index."""
    with _serving(path) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    """With the back/forward cache on, as users have it."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            args=["--disable-gpu", "--disable-quic"],
            ignore_default_args=["--disable-back-forward-cache"],
        )


@pytest.fixture
def page(browser, url):
    """No script may fail or open a dialog, and nothing may break the content security policy."""
    faults = []

    def note_error(message):
        if message.type == "error" and "responded with a status" not in message.text:
            faults.append(message.text)

    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", note_error)
        page.goto(url)
        yield page
    assert not faults
