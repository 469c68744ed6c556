"""`constants=`."""

import copy
import gc
import pickle
from collections import OrderedDict
from datetime import date
from decimal import Decimal
from enum import Enum

import pytest

from exprlang import Environment, EvaluationError, InvalidFormula, Limits
from exprlang._library import shared


def given():
    return {
        "VAT": 0.19,
        "Unit Rate": 2,
        "Rates": [{"zip": "10115", "rate": 0.07, "tags": ["a"]}, {"zip": "80331", "rate": 0.19, "tags": []}],
        "ByCountry": {"DE": [19, 7], "AT": [20]},
    }


@pytest.fixture
def env():
    return Environment(constants=given())


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("VAT", 0.19),
        ('field("Unit Rate") * n', 6),
        ("={Unit Rate}*n", 6),
        ("=Rates.1.zip", "80331"),
        ("={Rates.zip}", ["10115", "80331"]),
        ('=INDEX(GET(ByCountry, "D"&"E"), 2)', 7),
        ("[VAT for VAT in [1]]", [1]),
        ("=LET(VAT, 1, VAT)", 1),
    ],
)
def test_a_row_cannot_override_a_constant(env, source, value):
    row = dict.fromkeys([*given(), "Rates.zip", "Rates.1.zip"], "from the row") | {"n": 3}
    formula = env.compile(source)
    assert [formula.evaluate(row) for _ in range(30)] == [value] * 30
    assert formula.fields == env.check(source).fields == ({"n"} if source.endswith("n") else set())


def test_they_are_copied_as_plain_values():
    class Tier(Enum):
        GOLD = "gold"

    tiers = OrderedDict(a=[Tier.GOLD])
    env = Environment(constants={"Tiers": tiers})
    tiers["a"].append("later")
    assert (result := env.evaluate("Tiers")) == {"a": ["gold"]}
    assert type(result) is dict


def spoil(value):
    for each in list(value.values() if type(value) is dict else value) if type(value) in (list, dict, tuple) else ():
        spoil(each)
    if type(value) in (list, dict):
        value.clear()


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        *("Rates", "(Rates[0], ByCountry)", "values(ByCountry)", "=Rates", "={Rates.tags}", "=INDEX(Rates, 1)"),
        *("whole()", "spoil(Rates)", "=spoil(ByCountry)", "[spoil(each) for each in Rates]", "spoilt()"),
    ],
)
def test_no_result_argument_or_explanation_lets_the_host_change_one(source, decimal):
    formulas = {"whole()": "ByCountry", "spoilt()": "=spoil(Rates)"}
    env = Environment(constants=given(), functions={"spoil": spoil}, formulas=formulas, decimal=decimal)
    before, formula = env.evaluate("[Rates, ByCountry]"), env.compile(source)
    first = copy.deepcopy(formula.evaluate())
    for result in [*formula.evaluate_many([{}] * 30), *(formula.evaluate() for _ in range(30))]:
        assert result == first
        spoil(result)
    parts = [formula.explain()]
    for part in parts:
        spoil(part.value)
        parts += part.children
    assert env.evaluate("[Rates, ByCountry]") == before


def test_the_checker_knows_their_types(env):
    assert env.check("VAT * 2").type == "float"
    assert env.check("=XLOOKUP(zip, {Rates.zip}, {Rates.zip})").type == "str"
    assert env.check("ByCountry[country]").type == "list[int]"
    assert Environment(constants=given(), missing="none").check("VAT").type == "float"
    assert Environment(constants=given(), decimal=True).check("Rates[0]['rate']").type == "Decimal"
    for source in "=SUM({Rates.rat})", "Rates[0]['rat']":
        (mistake,) = env.check(source).diagnostics
        assert (mistake.code, mistake.hint) == ("unknown-key", 'did you mean "rate"?')
        with pytest.raises(InvalidFormula, match="unknown-key"):
            env.compile(source)


def test_beside_declared_fields_they_are_checked_and_suggested():
    env = Environment(fields={"name": str}, constants=given())
    assert [each.code for each in env.check("name + VAT").diagnostics] == ["type-mismatch"]
    assert env.check("VATT").diagnostics[0].hint == "did you mean `VAT`?"
    assert env.evaluate("=SUM({Rates.rate})") == 0.26


def test_a_key_that_only_some_records_have_is_blank_in_a_path():
    env = Environment(constants={"T": [{"a": 1, "b": 2}, {"a": 3}]})
    assert env.evaluate("={T.b}") == [2, None]


def test_completion_offers_them_and_their_keys(env):
    first = env.complete("1 + VA", 6)[0]
    assert (first.insert, first.kind, first.detail, first.doc) == ("VAT", "constant", "float", "0.19")
    assert env.complete("=Unit", 5)[0].insert == "{Unit Rate}"
    assert [each.label for each in env.complete("=SUM({Rates.r", 13)] == ["rate"]
    assert [each.label for each in env.complete("Rates[0]['z", 11)] == ["zip"]


def test_an_explanation_shows_their_values(env):
    explanation = env.compile("n * VAT + len(ByCountry)").explain({"n": 100})
    assert "VAT → 0.19" in str(explanation)
    assert explanation.children[1].children[0].value == given()["ByCountry"]


def test_with_decimals_they_are_exact_and_the_originals_stay():
    env = Environment(constants=given(), decimal=True)
    assert env.evaluate("VAT * 3") == env.evaluate("=3*MAX({Rates.rate})") == Decimal("0.57")
    assert type(env._replace(decimal=False).evaluate("VAT")) is float


def test_with_dots_a_constant_has_keys():
    assert Environment(constants=given(), dots=True).evaluate("ByCountry.DE[0] + Rates[0].rate") == 19.07


def test_a_pickle_holds_them_as_plain_data(env):
    data = pickle.dumps(env.compile("=XLOOKUP(zip, {Rates.zip}, {Rates.rate})"))
    assert b"exprlang._" not in data
    assert pickle.loads(data).evaluate({"zip": "80331"}) == 0.19
    assert repr(env) == "Environment(constants=['VAT', 'Unit Rate', 'Rates', 'ByCountry'])"


@pytest.mark.parametrize("size", [1, 5_000])
def test_environments_that_differ_in_a_constant_share_no_formula(size):
    values = [1, 1.0, True, Decimal(1), "1", date(2026, 1, 1)]
    results = [Environment(constants={"C": [each] * size}).evaluate("C[0]") for each in values]
    assert list(map(repr, results)) == list(map(repr, values))


def test_equal_small_constants_share_their_formulas():
    assert Environment(constants=given()).compile("VAT + 1") is Environment(constants=given()).compile("VAT + 1")


def test_a_large_table_and_its_indexes_go_with_their_environment():
    Environment(constants={"T": list(range(300_000))}).evaluate("1")
    gc.collect()
    before = len(shared._known)
    for number in range(5):
        env = Environment(constants={"T": [{"k": n + number} for n in range(70_000)]})
        assert env.evaluate("=MATCH(9, {T.k}, 0)") == 10 - number
    gc.collect()
    assert len(shared._known) <= before + 2


def cyclic():
    (items := []).append(items)
    return items


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"constants": [("a", 1)]}, TypeError, "must be a mapping"),
        ({"constants": {1: 1}}, TypeError, "must be text"),
        ({"constants": {"a.b": 1}}, ValueError, "without a dot"),
        ({"constants": {"a": [{"b": {1}}]}}, TypeError, r'`a\[0\]\["b"\]` holds a value of type `set`'),
        ({"constants": {"a": cyclic()}}, ValueError, "`a` passes a limit.*depth"),
        ({"constants": {"a": Decimal("1e999999")}}, ValueError, "int_bits"),
        ({"constants": {"a": 2**70}, "limits": Limits(int_bits=64)}, ValueError, "int_bits"),
        ({"constants": {"a": {n * (2**61 - 1): n for n in range(99)}}}, ValueError, "same hash"),
        ({"constants": {"a": 1}, "fields": ["a"]}, ValueError, "both a field and a constant"),
    ],
)
def test_a_bad_constant_is_refused_when_the_environment_is_made(options, error, message):
    with pytest.raises(error, match=message):
        Environment(**options)


@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        ("=GET(d, k)", 1),
        ('=GET(d, {"a","b"})', [1, 2]),
        ("=GET(d, 1+2)", "three"),
        ('=GET(d, "A", 0)', 0),
        ('=IFNA(GET(d, "A"), 9)', 9),
        ('=GET(d, "A")', "#N/A"),
        ("=GET({1,2}, 1)", "#VALUE!"),
        ("=GET(d, d)", "#VALUE!"),
        ("=GET(1/0, k, 0)", "#DIV/0!"),
    ],
)
def test_get_looks_a_variable_key_up(source, outcome):
    try:
        found = Environment().evaluate(source, {"d": {"a": 1, "b": 2, 3: "three"}, "k": "a"})
    except EvaluationError as error:
        found = error.code
    assert found == outcome


@pytest.mark.parametrize("key", [float("nan"), float("inf"), Decimal("sNaN")], ids=repr)
def test_a_key_that_is_not_a_number_is_a_fault(key):
    assert Environment().evaluate("=ERROR.TYPE(GET(d, k))", {"d": {1: 2}, "k": key}) == 6
