"""A real server on loopback, and Chromium tabs that fail a test on any script error or outside request."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.browser import PATIENCE, Server, Tab, chromium

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for the tests that need no empty store and do not kill it."""
    with Server(tmp_path_factory.mktemp("home"), through_cli=True) as running:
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
        assert {urlsplit(url).hostname for url in tab.requests if url.startswith(("http", "ws"))} == {
            "127.0.0.1"
        }
