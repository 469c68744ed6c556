import pkgutil
from pathlib import Path

import pytest

import escalate
import exprlang
from exprlang import sql
from tests.compatibility.surface import surface


def test_the_public_surface_is_as_pinned():
    pinned, found = Path(__file__).with_name("surface.txt").read_text("utf-8").splitlines(), surface()
    assert [line for line in pinned if line not in found] == [], "released programs rely on these"
    added = [line for line in found if line not in pinned and not line.startswith("> ")]
    assert added == [], "these would stay for good: make them private, or pin them as surface.py says"


@pytest.mark.parametrize(("package", "modules"), [(exprlang, {"sql"}), (sql, set()), (escalate, set())])
def test_all_else_is_private(package, modules):
    assert {name for name in vars(package) if not name.startswith("_")} == {*package.__all__, *modules}
    found = pkgutil.iter_modules(getattr(package, "__path__", []))
    assert {each.name for each in found if not each.name.startswith("_")} == modules
