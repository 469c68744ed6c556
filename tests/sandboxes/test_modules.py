"""A worker can read no code, so all that the modules and the encodings need is loaded before it."""

import codecs
import encodings
import pkgutil
from datetime import timedelta

import pytest

import escalate
import exprlang
from escalate._sandboxes.kinds.process import spawning
from tests.guardrail.module_programs import PROGRAMS, cpythons_value


@pytest.mark.parametrize("dots", [False, True])
def test_programs_give_what_cpython_gives(sandbox, dots):
    with escalate.Engine(exprlang.Environment(dots=dots), sandbox=sandbox, cpu_seconds=10) as engine:
        for source in PROGRAMS:
            assert engine.evaluate(source) == cpythons_value(source), source


def _text_encodings():
    for module in pkgutil.iter_modules(encodings.__path__):
        try:
            "a".encode(module.name)
        except (LookupError, UnicodeError):
            continue
        yield codecs.lookup(module.name).name


def test_every_text_encoding_works(sandbox):
    names = sorted(set(_text_encodings()) - {"idna", "mbcs", "oem"})
    assert {"shift_jis", "gb18030", "koi8-r"} < set(names)
    source = "data = 'aéя日'.encode(name, 'replace')\ndata.hex()"
    with escalate.Engine(sandbox=sandbox) as engine:
        given = list(engine.compile(source).evaluate_many({"name": name} for name in names))
        assert engine.evaluate("'é.example'.encode('idna').decode()") == "xn--9ca.example"
        with pytest.raises(exprlang.FormulaError, match="unknown encoding: klingon"):
            engine.evaluate(source, {"name": "klingon"})
    assert given == ["aéя日".encode(name, "replace").hex() for name in names]


ZONE = "import datetime, zoneinfo\nzoneinfo.ZoneInfo(name).utcoffset(datetime.datetime(2020, 1, 1))"


def test_a_zone_that_only_tzdata_has(monkeypatch):
    monkeypatch.setattr(spawning, "_BOOTSTRAP", f"import zoneinfo; zoneinfo.reset_tzpath([])\n{spawning._BOOTSTRAP}")
    with escalate.Engine(sandbox="process") as engine:
        assert engine.evaluate(ZONE, {"name": "America/Argentina/Salta"}) == timedelta(hours=-3)


@pytest.mark.parametrize("name", ["America", "Mars/Olympus", "a" * 300])
def test_a_wrong_zone_shows_no_path(sandbox, name):
    with escalate.Engine(sandbox=sandbox) as engine, pytest.raises(exprlang.EvaluationError) as caught:
        engine.evaluate(ZONE, {"name": name})
    assert "time zone" in caught.value.message
    assert "zoneinfo" not in caught.value.message
