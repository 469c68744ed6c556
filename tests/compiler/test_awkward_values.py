"""Functions and operators on every awkward value, where a shortcut in compiled code is likeliest to differ."""

from decimal import Decimal
from itertools import product

import pytest

from exprlang._library.python import FUNCTIONS
from exprlang._library.python.arithmetic import BINARY
from tests.compiler.running import Compiled, interpreted, program_of
from tests.properties.vocabulary import VALUES

ODD = [None, Decimal("sNaN"), Decimal("-Infinity"), Decimal("-1e-400"), float("-inf"), -(10**400), "nan", "2024-02-30"]
ROWS = [{"x": value} for value in ODD + [value for groups in VALUES.values() for group in groups for value in group]]


def takes_one_value(function):
    parameters = function.signature.parameters.values()
    required = [each for each in parameters if each.default is each.empty and each.kind != each.VAR_POSITIONAL]
    return parameters and len(required) <= 1 and not function.lazy and function.parameter(0).types


@pytest.mark.parametrize("name", [name for name, function in FUNCTIONS.items() if takes_one_value(function)])
def test_functions_of_one_value(name):
    program = program_of(f"{name}(x)")
    expected = [interpreted(program, row) for row in ROWS]
    # Once a place has seen a huge value it takes the checked path, so the shortcuts must be learnt without any.
    everyday = [{"x": value} for values, _ in VALUES.values() for value in values]
    for known in everyday, [{"x": Decimal(1)}], [{"x": 0.5}], [{"x": 1}]:
        compiled = Compiled(program, known, many=False)
        compiled.compile = lambda: False
        assert [(row, compiled.serve(row)[0]) for row in ROWS] == list(zip(ROWS, expected, strict=True))


REALS = [0, 1, -1, 3, True, False, 2**53 + 1, 0.0, -0.0, 1.0, -0.5, 2.0**53, float("inf"), float("nan")]
DECIMALS = [Decimal(text) for text in ("0", "-0", "1", "1.00", "-2.5", "Infinity", "NaN", "sNaN")]
PAIRINGS = [f"a {symbol} b" for symbol in (*BINARY, "<", ">=", "==", "or", "and")]
PAIRINGS += ["min(a, b)", "max(a, b)", "max([a, b])", "sorted([a, b])", "sum([a, b])", "a in [b]", "a in (0, 1.0)"]
PAIRINGS += ["(a * 0, 0 - b)", "(a ** 2, b // 1)", "a == 9007199254740993 or b > 1"]


@pytest.mark.parametrize("source", PAIRINGS)
def test_ties_zeros_and_nan(source):
    program = program_of(source)
    rows = [{"a": a, "b": b} for a, b in product(REALS + DECIMALS, repeat=2)]
    floats = [each for each in REALS if type(each) is float]
    for sides in (REALS, REALS), (floats, REALS), (REALS, floats), (DECIMALS, DECIMALS), (DECIMALS, [1, True]):
        compiled = Compiled(program, [{"a": a, "b": b} for a, b in product(*sides)], many=False)
        compiled.compile = lambda: False
        for row in rows:
            found, served = compiled.serve(row)
            assert not served or found == interpreted(program, row), row
