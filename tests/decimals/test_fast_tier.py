import decimal
import re
from datetime import date
from decimal import Decimal

import pytest

from exprlang import Environment, EvaluationError, LimitExceeded, Limits
from exprlang._library.python import FUNCTIONS
from exprlang._library.reference import catalogue
from tests.compiler.running import Compiled, clock, program_of
from tests.language.cases import read_cases

MONEY = Environment(decimal=True, clock=clock)
CASES = [case for case in read_cases() if case.options.get("decimal")]
EXAMPLES = [source for each in catalogue() for source, result in each.examples if not result.startswith("error")]


def near(exact, usual):
    if isinstance(usual, list | tuple):
        return len(exact) == len(usual) and all(map(near, exact, usual))
    if isinstance(usual, float):
        return not isinstance(exact, float) and float(exact) == pytest.approx(usual, abs=1e-9, nan_ok=True)
    return exact == usual


def test_the_example_of_every_function_keeps_its_value():
    usual = Environment(clock=clock)
    differing = [source for source in EXAMPLES if not near(MONEY.evaluate(source), usual.evaluate(source))]
    assert differing == ["str(2.50)"]


def test_spreadsheet_functions_take_decimals_for_whole_numbers_too():
    token = re.compile(r'("[^"]*")|(?<![\w.#/])(\d+)(?![\w.])')
    for source in (each for each in EXAMPLES if each.startswith("=")):
        fractional = token.sub(lambda found: found[1] or f"{found[2]}.0", source)
        assert MONEY.evaluate(fractional) == MONEY.evaluate(source), fractional


def test_whatever_takes_a_float_takes_a_decimal():
    accepted = {(name, each.name): each.types or () for name in FUNCTIONS for each in FUNCTIONS[name].parameters}
    numeric = [place for place, types in accepted.items() if float in types]
    assert len(numeric) > 30
    assert [place for place in numeric if Decimal not in accepted[place]] == []


@pytest.mark.parametrize("traps", [[], list(decimal.getcontext().traps)], ids=["no traps", "all traps"])
def test_the_hosts_context_changes_nothing(traps):
    env = Environment(decimal=True, clock=lambda: clock())  # So that it shares no parsed formula.
    with decimal.localcontext(decimal.Context(prec=2, rounding=decimal.ROUND_UP, Emax=5, traps=traps)):
        for case in CASES:
            for _ in range(20):
                case.check(lambda _, source, row: env.evaluate(source, row))


def test_host_functions_get_and_give_decimals():
    got = []
    env = Environment(decimal=True, functions={"rates": lambda x: got.append(x) or {"vat": [0.19]}, "fee": lambda: 0.1})
    assert repr(env.evaluate('rates([x])["vat"][0] * 3 + fee()', {"x": 1.1})) == "Decimal('0.67')"
    assert got == [[Decimal("1.1")]]
    assert repr(env.evaluate("=FEE()*3")) == "Decimal('0.3')"


def test_a_row_is_left_as_it_was():
    row = {"order": {"prices": [0.1]}}
    assert MONEY.evaluate("order", row) == {"prices": [Decimal("0.1")]}
    assert repr(row) == "{'order': {'prices': [0.1]}}"


def test_a_lookup_does_not_convert_the_whole_table():
    env, row = Environment(decimal=True, limits=Limits(steps=100)), {"rates": {f"k{n}": n / 10 for n in range(1000)}}
    assert env.evaluate('rates["k3"] * len(rates) if "k3" in rates else 0', row) == 300
    assert env.evaluate("={rates.k3}*3", row) == Decimal("0.9")
    with pytest.raises(LimitExceeded):
        env.evaluate("rates", row)


def test_data_that_contains_itself_is_refused():
    loop = [0.1]
    loop.append(loop)
    with pytest.raises(LimitExceeded, match="depth"):
        MONEY.evaluate("loop", {"loop": loop})


def test_a_formula_may_nest_as_deeply_as_without_the_option():
    assert MONEY.evaluate("abs(1 + " * 95 + "x" + ")" * 95, {"x": 0.1}) == Decimal("95.1")
    assert MONEY.evaluate("=" + "MAX(1+" * 95 + "x" + ")" * 95, {"x": 0.1}) == Decimal("95.1")


def test_without_the_option_a_mix_hints_at_it():
    with pytest.raises(EvaluationError) as caught:
        Environment().evaluate("price * 1.19", {"price": Decimal(1)})
    assert "decimal=True" in caught.value.hint


@pytest.mark.parametrize(
    "source",
    [
        "round(price * qty * (1 - off / 100), 2)",
        "mixed * qty + price // 2 - price % 0.05 if price > 1.5 else 0",
        'sum(line["price"] * line["qty"] for line in lines)',
        "=ROUND(price*qty*(1+19%)/3,2)",
        "=IF(price>1.5,mixed*qty-off,0)+(due-DATE(2026,1,1))",
    ],
)
def test_everyday_formulas_are_compiled(source):
    row = {"price": 19.99, "qty": 3, "off": Decimal(5), "lines": [{"price": 1.1, "qty": 2}], "due": date(2026, 2, 1)}
    rows = [row | {"mixed": mixed} for mixed in (10, 10.5)]
    compiled = Compiled(program_of(source, decimal=True), rows)
    assert [compiled.serve(each)[1] for each in rows] == [True, True]
