import contextlib

import pytest
from playwright.sync_api import expect

from tests.playground.browsing import CHROMIUM, SAMPLE_RESULTS, Playground, chromium
from tests.sandboxes.kinds import lacking
from tests.service.servers import serving


@pytest.fixture(scope="session")
def server():
    with serving("--cpu-seconds", 60) as server:  # So that only Stop ends an endless loop.
        yield server


@pytest.fixture(scope="module")
def context():
    if CHROMIUM is None:
        lacking("Chromium on PATH; on Debian, run: sudo apt-get install chromium")
    with chromium() as browser:
        permissions = ["clipboard-read", "clipboard-write"]
        yield browser.new_context(viewport={"width": 1280, "height": 800}, permissions=permissions)


@pytest.fixture
def visit(context):
    """Opens an address in a new tab, which must end with a clean console, having asked no other site."""

    @contextlib.contextmanager
    def visit(server, url=None):
        with context.new_page() as page:
            ground = Playground(page, url or server.url)
            yield ground
            assert ground.complaints == []
            assert all(url.startswith(server.url) for url in ground.requests)

    return visit


@pytest.fixture
def ground(visit, server):
    with visit(server) as ground:
        expect(ground.results).to_have_text(SAMPLE_RESULTS)
        yield ground
