"""The host on a guest's modules, whose names are also those of fields."""

from datetime import time

import pytest

import escalate
import exprlang
from tests.triage.oracle import outcome


@pytest.mark.parametrize(
    ("source", "fields"),
    [
        ("import urllib.parse\nurllib.parse.quote(url)", ["url"]),
        ("import urllib.parse as up\nup.quote(urllib)", ["urllib"]),
        ("from urllib import parse\nparse.quote(url)", ["url"]),
        ("import time\ntime.time() - start", ["start"]),
        ("string.upper() + html.strip() + uuid.lower() + operator.title()", ["string", "html", "uuid", "operator"]),
        ("text = html\nimport html\nhtml.escape(text)", ["html"]),
        ("import heapq\nclass A: n = 1\nheapq.heappush(xs, A())\nxs[0].n", ["xs"]),
    ],
)
def test_fields(source, fields):
    assert list(outcome(source).fields) == fields


@pytest.mark.parametrize(
    ("source", "code", "hint"),
    [
        ("import time\ntime.sleep(1)", "not-allowed", "gmtime"),
        ("from operator import attrgetter\n1", "not-allowed", "itemgetter"),
        ("import urllib.request\n1", "not-allowed", "urllib.parse"),
        ("from urllib import request\n1", "not-allowed", "parse"),
        ("import urllib.parse\nurllib.parse.urlprase(a)", "unknown-function", "urlparse"),
        ("import urllib.parse\nurllib.parse.qoute", "unknown-function", "quote"),
        ("from urllib import parse\nparse.qoute(a)", "unknown-function", "quote"),
        ("import math\nmath.integer.gcd(4, 6)", "unknown-function", ""),
        ("hashlib.sha256(a)", "dot-on-field", "import hashlib"),
        ("string.digits", "dot-on-field", "import string"),
        ("urllib.parse.quote(a)", "dot-on-field", "import urllib.parse"),
        ("urlparse(a)", "unknown-function", "from urllib.parse import urlparse"),
        ("itemgetter(1)", "unknown-function", "from operator import itemgetter"),
        ("class A(dict, metaclass=None): pass\n1", "not-allowed", "base classes"),
    ],
)
def test_mistake(source, code, hint):
    error = outcome(source)
    assert error.code == code
    assert hint in (error.hint or "")


@pytest.mark.parametrize("source", ["sleep(1)", "attrgetter('a')", "merge(a, b)", "List(a)", "operator.attrgetter(1)"])
def test_no_hint_leads_to_an_import_that_would_not_help(source):
    assert "import" not in (outcome(source).hint or "")


@pytest.mark.parametrize("dots", [False, True])
def test_a_name_without_its_import_is_the_field_or_the_function(dots):
    row = {"time": time(9, 5), "string": "a", "html": "<b>", "uuid": "U", "operator": "x y", "calendar": {"k": 1}}
    source = "x = time.strftime('%H'), time(1, 2) < time, string.upper(), html, uuid.lower(), calendar['k']\nx"
    with escalate.Engine(exprlang.Environment(dots=dots), sandbox="process") as engine:
        assert engine.evaluate(source, row) == ("09", True, "A", "<b>", "u", 1)


def test_under_dots_a_members_name_is_a_key_of_the_field():
    row = {"calendar": {"weekday": 1}, "string": {"digits": 2}, "urllib": {"parse": 3}}
    assert exprlang.Environment(dots=True).evaluate("calendar.weekday + string.digits + urllib.parse", row) == 6


def test_rename_tells_the_field_from_the_module():
    env = exprlang.Environment()
    assert env.rename("text = html\nimport html\nhtml.escape(text)", "html", "page").startswith(
        "text = page\nimport html\nhtml."
    )
    assert env.rename("import urllib.parse\nurllib.parse.quote(a)", "a", "urllib").endswith('quote(field("urllib"))')
