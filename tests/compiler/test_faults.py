"""A formula that IFERROR saves stays compiled, in the rows that fail and in those that do not."""

import math
from decimal import Decimal

import pytest

from exprlang._library.sheet.registry import SheetFunction
from tests.compiler.running import Compiled, interpreted, program_of, served_alike

ROWS = [{"price": 2.5, "qty": qty} for qty in (4, 0, 3, None, 0.0)]


@pytest.mark.parametrize(
    "source",
    [
        "=IFERROR(price/qty,0)",
        '=IFERROR(ROUND(price/qty,2)*1.19+1,"")',
        "=IF(ISERROR(price/qty),0,price/qty)",
        "=IFERROR(IFNA(1-price/qty,1),2)",
    ],
)
def test_a_division_by_zero_takes_no_checked_call(source, monkeypatch):
    program, calls, call = program_of(source), [], SheetFunction.call
    expected = [(interpreted(program, row), True) for row in ROWS]
    monkeypatch.setattr(SheetFunction, "call", lambda *arguments: calls.append(1) or call(*arguments))
    compiled = Compiled(program, ROWS)
    calls.clear()
    assert list(map(compiled.serve, ROWS)) == expected
    assert calls == []


def test_any_other_fault_takes_one_only_in_its_own_row(monkeypatch):
    calls, call = [], SheetFunction.call
    monkeypatch.setattr(SheetFunction, "call", lambda *arguments: calls.append(arguments[2]) or call(*arguments))
    compiled = Compiled(program_of("=IFERROR(SQRT(x)*2,0)"), [{"x": 4.0}, {"x": -1.0}])
    calls.clear()
    assert [compiled.evaluate({"x": x}) for x in (9.0, -4.0, 16.0)] == [6, 0, 8]
    assert (calls, compiled.misses) == ([(-4.0,)], 0)


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize(
    "form", ["a/b", "a+1/b", "(1/b)*a", "ROUND(a,1/b)", "a&1/b", "a>1/b", "LEFT(a,1/b)", "SQRT(a)/b"]
)
def test_which_fault_wins(form, decimal):
    values = [1, 0, None, -2.5, math.inf, math.nan, 10**400, Decimal(0), Decimal("NaN"), "x", "0", True]
    program = program_of(f"=IFERROR(ERROR.TYPE({form}),{form})", decimal=decimal)
    for known in values[:4], values[:6], values[:9], values:
        rows = [{"a": a, "b": b} for a in values for b in values]
        seen = [{"a": a, "b": b} for a in known for b in known]
        assert served_alike(program, rows, [interpreted(program, row) for row in rows], known=seen)
