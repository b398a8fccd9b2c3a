"""A real server on loopback, and Chromium tabs that fail a test on any script error or outside request."""

import shutil
from urllib.parse import urlsplit

import pytest

from benchmarks.browser import Server, Tab


@pytest.fixture(scope="session")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for the tests that need no empty store and do not kill it."""
    with Server(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture
def new_tab(browser):
    """`new_tab(server, "data")` opens that page in a session of its own."""
    tabs = []

    def open_tab(server, path="", **options):
        tabs.append(Tab(browser, server, **options))
        return tabs[-1].visit(path)

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    for tab in tabs:
        assert tab.faults == []
        assert {urlsplit(url).hostname for url in tab.requests if url.startswith(("http", "ws"))} == {"127.0.0.1"}
