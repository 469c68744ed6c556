"""The examples that stand in tables and in prose. Those of functions.md run with the language's cases."""

import json
import re
from datetime import date
from decimal import Decimal

import pytest

import exprlang
from tests.cli.command import in_process
from tests.docs import reference
from tests.docs.pages import PAGES, ROOT, prose, spans, table

LINES = [{"price": 2, "qty": 3}]
ORDER = {"customer": {"country": "DE"}}
PYTHON_ROW = {
    **dict.fromkeys(["net", "qty", "total", "width"], 8),
    **dict.fromkeys(["code", "country", "name", "note"], "DE"),
    **dict.fromkeys(["counts", "prices", "tags"], (1, 2)),
    "due": date(2026, 1, 5),
    "paid": True,
    "late": False,
    "order": ORDER,
    "lines": LINES,
    "rates": {"DE": 0.19},
}
SHEET_ROW = {
    **dict.fromkeys(["Net", "Price", "Unit Price", "2024", "Sku"], 8),
    "Skus": [8],
    "Prices": [2],
    "order": ORDER,
    "items": LINES,
}
RESULTS = [
    pytest.param(section.startswith("Money"), source, result, id=f"{page.name}: {source}")
    for page in PAGES
    if page.name != "functions.md"
    for section in prose(page).split("\n## ")
    for source, result in re.findall(r"`([^`]+)` → `([^`]+)`", section)
]


def examples(page):
    rows = table(page, "Construct", "Examples")
    return [source for _, cell in rows if "→" not in cell for source in spans(cell)]


@pytest.mark.parametrize("source", examples("language.md"))
def test_an_example_of_python_syntax_evaluates(source):
    (result,) = exprlang.compile(source).evaluate_many([PYTHON_ROW], return_errors=True)
    assert not isinstance(result, exprlang.FormulaError), str(result)


@pytest.mark.parametrize("source", examples("spreadsheet.md"))
def test_an_example_of_spreadsheet_syntax_evaluates(source):
    (result,) = exprlang.compile("=" + source).evaluate_many([SHEET_ROW], return_errors=True)
    assert not isinstance(result, exprlang.FormulaError) or result.code == source, str(result)


@pytest.mark.parametrize(("decimal", "source", "result"), RESULTS)
def test_a_formula_gives_what_its_arrow_points_at(decimal, source, result):
    value = exprlang.Environment(decimal=decimal).evaluate(source)
    assert repr(value) == repr(eval(result, {"Decimal": Decimal}))


@pytest.mark.parametrize(("kind", "test"), [("Number", "abs(x) > 0"), ("Date", "x == date(2026, 1, 31)")])
def test_the_spellings_of_cells_are_read(kind, test):
    (cell,) = [cell for name, cell in table("tables.md", "Type", "Spellings") if name == kind]
    spellings = [each for each in spans(cell) if re.search(r"\d", each)]
    assert len(spellings) > 5
    for spelling in spellings:
        done = in_process("run", "-", "--field", "read", test, "--json", stdin=f"id\tx\n1\t{spelling}\n")
        assert json.loads(done.stdout)[0]["read"] is True, spelling


def test_the_function_reference_is_current():
    assert (ROOT / "docs/functions.md").read_text("utf-8") == reference.page(), "run `make docs`"
