from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest

from escalate import Engine
from exprlang import Environment, EvaluationError
from restricted.guardrail.program import Program
from tests.compiler.running import NOW
from tests.language.cases import read_cases

CASES = [case for case in read_cases() if case.options.get("decimal") and not case.source.startswith("=")]


def run(source, **row):
    return Program(source, now=NOW, decimal=True).run(row)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.place)
def test_case(case):
    replace(case, expected=case.expected.partition(" at ")[0]).check(lambda _, source, row: run(source, **row))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x = 1\nx /= 4\nx += 0.10\nx", Decimal("0.35")),
        ("x = -7.5\nx //= 2\ny = 2\ny **= -1\n[x, y]", [Decimal(-4), Decimal("0.5")]),
        ("d, keys = {'a': 1}, ['a']\nd[keys.pop()] /= 8\nd", {"a": Decimal("0.125")}),
        ("a = b = [1]\na += [2]\na[:1] *= 2\nb", [1, 1, 2]),
        ("class A:\n  n = 1\n  n /= 2\na = A()\na.n /= 2\na.n", Decimal("0.25")),
        (
            "class A:\n  def f(self): return 1\nclass B(A):\n  def f(self): return super().f() / 2\nB().f()",
            Decimal("0.5"),
        ),
        ("[divmod(-7.5, 2), pow(2, -1), pow(2, 5, 7)]", [(Decimal(-4), Decimal("0.5")), Decimal("0.5"), 4]),
        ("try:\n  x = 0 / 0\nexcept ZeroDivisionError:\n  x = 'none'\nx", "none"),
        ("sum(map(float, '0.1 0.2'.split()))", Decimal("0.3")),
        ("[isinstance(price, float), isinstance(price, int | float), isinstance(1, float)]", [True, True, False]),
        ("math.sqrt(6.25) * math.e", Decimal("6.7957045711476125")),
        ("from math import pi\npi == 3.141592653589793", True),
        ("json.loads('{\"a\": [0.1]}')['a'] == [0.1]", True),
        ("span.total_seconds() * 0.5", Decimal("45.00")),
        ("statistics.mean([price, 0.9])", Decimal(1)),
        ("json.dumps({'a': [float(price)]})", '{"a": [1.1]}'),
        ("import random\nlow = float(price)\nrandom.uniform(low, low)", Decimal("1.1")),
        ("import datetime\ndatetime.timedelta(hours=float(1.5))", timedelta(minutes=90)),
        ("é = 'é'; x = 1.50\nf'é{x} {2.50}'", "é1.50 2.50"),
        ("x = 1" + " / 1" * 300 + " / 8\nx", Decimal("0.125")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_statements_and_modules(source, expected):
    assert repr(run(source, price=1.1, span=timedelta(seconds=90))) == repr(expected)


@pytest.mark.parametrize(
    "source",
    [
        "json.dumps([price])",
        "import random\nrandom.uniform(1, price)",
        "import datetime\ndatetime.timedelta(hours=price)",
        "statistics.NormalDist(0, 1).cdf(price)",
    ],
)
def test_a_module_that_needs_floats_says_so(source):
    with pytest.raises(EvaluationError) as caught:
        run(source, price=1.1)
    assert "float(x)" in caught.value.hint


def test_without_the_option_a_mix_hints_at_it():
    with pytest.raises(EvaluationError) as caught:
        Program("price.real * 1.19", now=NOW).run({"price": Decimal(1)})
    assert "decimal=True" in caught.value.hint


def test_the_option_reaches_a_real_guest():
    source, row = "x = price * 3\n[x, 1 / 4, float(x), list(map(math.sqrt, [4]))]", {"price": 1.1}
    with Engine(Environment(decimal=True), sandbox="process") as engine:
        exact = [Decimal("3.3"), Decimal("0.25"), Decimal("3.3"), [Decimal("2.0")]]
        assert repr(engine.evaluate(source, row)) == repr(exact)
        assert repr(engine.evaluate("float(price.real)", row)) == "Decimal('1.1')"
        assert engine.using(Environment()).evaluate(source, row)[0] == 1.1 * 3
