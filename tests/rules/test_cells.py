import enum
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest

import exprlang
from exprlang import DecisionTable, Environment
from tests.rules.cells import BAD_CELLS, CELLS, NAN

OTHERS = {"limit": 10, "nothing": None, "due": "2026-03-01"}


class Tier(enum.Enum):
    ODD = '> "5"'


def takes(cell, value, **options):
    table = DecisionTable(["x"], ["y"], [[cell, 1]], evaluator=Environment(**options))
    row = OTHERS | {"x": value}
    (verdict,) = table.explain(row)
    assert verdict.matched is bool(table.evaluate(row)), "the index and the definition differ"
    return verdict.matched


def result(cell, **options):
    return DecisionTable([], ["y"], [[cell]], evaluator=Environment(**options)).evaluate(OTHERS)[0].outputs["y"]


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize("cell", CELLS)
def test_a_cell_takes_some_values_and_not_others(cell, decimal):
    taken, refused = CELLS[cell]
    assert [takes(cell, each, decimal=decimal) for each in taken + refused] == [True] * len(taken) + [False] * len(
        refused
    )


@pytest.mark.parametrize(
    ("cell", "taken", "refused"),
    [
        (5, 5.0, "5"),
        (0.1, Decimal("0.1"), 0.2),
        (True, True, 1),
        (date(2026, 1, 1), datetime(2026, 1, 1, 9), date(2026, 1, 2)),
        (["> 5", 2, None], "> 5", 6),
        ({"a", "b"}, "a", None),
        ((None,), None, 0),
        (Tier.ODD, Tier.ODD, "6"),
    ],
)
def test_a_cell_may_be_a_python_value(cell, taken, refused):
    assert (takes(cell, taken), takes(cell, refused)) == (True, False)


@pytest.mark.parametrize("cell", [None, NAN])
def test_none_and_nan_are_empty_cells(cell):
    assert takes(cell, 7)
    assert result(cell) is None


def test_a_day_is_that_of_the_environments_zone():
    late = datetime(2026, 3, 1, 23, 30, tzinfo=UTC)
    assert [takes("2026-03-02", late, timezone=zone) for zone in ("UTC", "Europe/Berlin")] == [False, True]


@pytest.mark.parametrize("cell", BAD_CELLS, ids=lambda cell: ascii(cell[:20]))
def test_a_bad_cell_names_its_row_and_column(cell):
    with pytest.raises(exprlang.InvalidFormula) as caught:
        DecisionTable(["a", "age"], ["y"], [["-", "1", 1], ["-", cell, 2]])
    assert caught.value.message.startswith("row 2, column `age`: ")
    assert BAD_CELLS[cell] in str(caught.value)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("0.2", 0.2),
        ("12", 12),
        ("12.5 %", 0.125),
        ("007", "007"),
        ("'12'", "12"),
        ('"=a"', "=a"),
        ("True", True),
        ("null", None),
        ("-", None),
        ("attach a receipt, please (it's late)", "attach a receipt, please (it's late)"),
        ("2026-03-01", date(2026, 3, 1)),
        ("09:30", time(9, 30)),
        ("=limit*2", 20),
        ("=2^3", 8),
        ('=IF(limit>5, "big", "small")', "big"),
        ('=f"{limit} items"', "10 items"),
        ("= 1 if limit > 5 else 2", 1),
        ([1, {"a": 2}], [1, {"a": 2}]),
    ],
)
def test_an_output_is_a_literal_or_a_formula(cell, value):
    assert (result(cell), type(result(cell))) == (value, type(value))


@pytest.mark.parametrize(("cell", "text"), [("0.10", "0.10"), ("7%", "0.07"), (0.1, "0.1"), ("=0.1*3", "0.3")])
def test_under_decimal_a_fraction_is_exact(cell, text):
    assert repr(result(cell, decimal=True)) == f"Decimal('{text}')"


@pytest.mark.parametrize("cell", ['"open', "0,5", "2026-13-01", "=", "=1+", "=NOSUCH(1)", "#NAME?", object()])
def test_a_bad_output_names_its_row_and_column(cell):
    with pytest.raises(exprlang.InvalidFormula, match="table `t`, row 1 \\(`n`\\), column `y`: "):
        DecisionTable(["x"], ["y"], [["-", cell]], names=["n"], name="t")


def test_no_formula_is_compiled_for_a_literal_cell(monkeypatch):
    compiled, prepare = [], Environment._prepare
    monkeypatch.setattr(
        Environment, "_prepare", lambda env, source, *rest: compiled.append(source) or prepare(env, source, *rest)
    )
    rows = [[f"[{n}..{n + 1})", f'not("a{n}", b)', f"text {n}"] for n in range(50)] + [["> z", "-", "=z"]] * 2
    DecisionTable(["x", "y"], ["out"], rows)
    assert compiled == ["x", "y", "z", "=z"]
