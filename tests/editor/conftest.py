from urllib.parse import urlencode

import pytest

from tests.editor.hosting import APP, EDITOR, Form
from tests.playground.browsing import CHROMIUM, chromium
from tests.sandboxes.kinds import lacking
from tests.service.hosts import hosting


@pytest.fixture(scope="module")
def browser():
    """For one module only, as Playwright keeps an event loop running in this thread."""
    if CHROMIUM is None:
        lacking("Chromium on PATH; on Debian, run: sudo apt-get install chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def host():
    with hosting(APP) as url:
        yield url


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def page(tab):
    """Chromium reports each breach of a page's policy on the console."""
    complaints = []
    listeners = {
        "console": lambda line: line.type == "error" and complaints.append(line.text),
        "pageerror": lambda error: complaints.append(str(error)),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1000, "height": 700})
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.unroute_all()
    assert [each for each in complaints if not each.startswith("Failed to load resource")] == []


@pytest.fixture
def visit(page, host):
    """Opens a page under a strict policy. `around` places the editor."""

    def visit(attributes="", around="<form>{}<button>Save</button></form>", **query):
        page.goto(f"{host}/page?{urlencode({'body': around.format(EDITOR.format(attributes)), **query})}")
        form = Form(page)
        form.record()
        return form

    return visit
