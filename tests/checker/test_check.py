import enum
import pickle
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, Literal, NotRequired

import pydantic
import pytest
from typing_extensions import TypedDict

from exprlang import Environment, EvaluationError, FieldSet, InvalidFormula, Limits, Summary
from exprlang._core.function import Function


class Status(enum.Enum):
    OPEN = "open"
    PAID = "paid"


class Line(TypedDict):
    price: float
    qty: int
    note: NotRequired[str]


@dataclass
class Customer:
    name: str
    country: Literal["DE", "FR"]
    parent: "Customer | None"


class Order(pydantic.BaseModel):
    price: float
    qty: int
    name: str
    fee: Decimal
    due: date
    paid: bool
    discount: float | None = None
    status: Status
    tags: list[str]
    lines: list[Line]
    customer: Customer
    stock: dict[str, int]
    extra: Any


def vat(net: float) -> float:
    return net * 0.19


ENV = Environment(fields=Order, functions={"vat": vat, "opaque": lambda: 1})


def found(source, env=ENV, **options):
    """Each diagnostic as `severity code: the text that it points at`."""
    diagnostics = env.check(source, **options).diagnostics
    return [f"{each.severity} {each.code}: {source[each.span.start : each.span.end]}" for each in diagnostics]


@pytest.mark.parametrize(
    ("source", "written"),
    [
        ("price * qty", "float"),
        ("qty * 2", "int"),
        ("qty / 2", "float"),
        ("qty ** 2", "int"),
        ("fee * qty", "Decimal"),
        ("round(qty / 2)", "int"),
        ("abs(qty)", "int"),
        ("round(qty / 3, 1)", "float"),
        ("qty > 1 and paid", "bool"),
        ('f"{name}: {price:.2f}"', "str"),
        ("split(name)", "list[str]"),
        ("[upper(tag) for tag in tags]", "list[str]"),
        ("sum(line['price'] * line['qty'] for line in lines)", "float"),
        ("sum(line['qty'] for line in lines)", "int"),
        ("max(lines, key=lambda line: line['price'])", "Line"),
        ("{key: n / 2 for key, n in items(stock)}", "dict[str, float]"),
        ("[pair for pair in enumerate(tags)]", "list[tuple[int, str]]"),
        ("discount", "float | None"),
        ("coalesce(discount, 0)", "float"),
        ("discount or 0", "float"),
        ("name if paid else None", "str | None"),
        ("get(customer, 'parent.name')", "str | None"),
        ("due + timedelta(days=1)", "date"),
        ("due - today()", "timedelta"),
        ("add_months(due, 1)", "date"),
        ("tags + ['x']", "list[str]"),
        ("status", "str"),
        ("vat(price)", "float"),
        ("opaque()", "Any"),
        ("extra + 1", "Any"),
        ("len(extra)", "int"),
        ("=price*qty", "float"),
        ('=name&"!"', "str"),
        ("=AND(qty>1, paid)", "bool"),
        ('=IF(paid, "yes", "no")', "str"),
        ("=IFERROR(price/qty, 0)", "float"),
        ("=due+30", "date"),
        ("=fee*2", "Decimal"),
        ("=SUM({lines.price}*{lines.qty})", "float"),
        ("={lines.qty}", "list[int]"),
        ("=UPPER(tags)", "list[str]"),
        ("={customer.country}", "str"),
        ("=LET(n, LEN(name), n)", "int"),
        ("=EOMONTH(due, 0)", "date"),
        ('=XLOOKUP("a", {lines.note}, {lines.price}, 0)', "float"),
    ],
)
def test_the_type_of_a_sound_formula(source, written):
    analysis = ENV.check(source)
    assert (analysis.ok, analysis.tier, analysis.diagnostics, str(analysis.type)) == (True, "fast", (), written)
    assert analysis.fields == ENV.compile(source).fields


def test_floats_are_decimals_under_decimal():
    env = Environment(fields=Order, decimal=True)
    for source in ("price * fee", "qty / 3", "sqrt(qty) + fee", "lines[0]['price'] * 1.19", "=price*qty"):
        assert (found(source, env), str(env.check(source).type)) == ([], "Decimal")


@pytest.mark.parametrize(
    ("source", "diagnostic", "hint"),
    [
        ("prise * 2", "error unknown-field: prise", "`price`"),
        ("customer['contry']", "error unknown-key: 'contry'", '"country"'),
        ("[line['qyt'] for line in lines]", "error unknown-key: 'qyt'", '"qty"'),
        ("={customer.parent.nme}", "error unknown-key: {customer.parent.nme}", '"name"'),
        ("={lines.zzz}", "error unknown-key: {lines.zzz}", '"price", "qty", "note"'),
        ("get(customer, 'nme')", "warning unknown-key: 'nme'", '"name"'),
        ("uper(name)", "error unknown-function: uper", "`upper`"),
        ("upper(name, 1)", "error wrong-arguments: upper(name, 1)", "upper(text"),
        ("vat()", "error wrong-arguments: vat()", "vat(net"),
        ("name + qty", "error type-mismatch: name + qty", "str(x)"),
        ("fee * price", "error type-mismatch: fee * price", "decimal"),
        ("due > '2026-01-01'", "error type-mismatch: due > '2026-01-01'", "parse_date"),
        ("due + 30", "error type-mismatch: due + 30", "timedelta"),
        ("upper(qty)", "error type-mismatch: upper(qty)", "str(x)"),
        ("lines['price']", "error type-mismatch: lines['price']", "for x in"),
        ("[n for n in qty]", "error type-mismatch: qty", "range"),
        ("price ^ 2", "error type-mismatch: price ^ 2", "**"),
        ("[line['note'] for line in lines]", "warning may-be-none: line['note']", 'get(line, "note", default)'),
        ("max([discount], default=0)", "warning may-be-none: max([discount], default=0)", "is not None"),
        ("coalesce(discount, 1) > 0 and discount * 2", "warning may-be-none: discount", "coalesce"),
        ("discount not in (0, 1) and discount * 2", "warning may-be-none: discount", "coalesce"),
        ("'parent' in customer and len(customer['parent'])", "warning may-be-none: customer['parent']", "coalesce"),
        ("clamp(qty, 0, discount)", "warning may-be-none: discount", "coalesce"),
        ("datetime(2026, 1, 1, qty if paid else None)", "warning may-be-none: qty if paid else None", "coalesce"),
        ("[n for key, n in stock]", "warning type-mismatch: key, n", "items(x)"),
        ("[a for a, b, c in items(stock)]", "warning type-mismatch: a, b, c", "one name"),
        ("(name, qty)[2]", "warning type-mismatch: 2", "0 to 1"),
        ("stock[0]", "warning type-mismatch: 0", "quotes"),
        ('=status="opne"', 'warning always-false: status="opne"', '"open"'),
        ('=discount="5"', 'warning always-false: discount="5"', "quotes"),
        ("sum(tags)", "warning type-mismatch: sum(tags)", ""),
        ("price * discount", "warning may-be-none: discount", "coalesce(discount, 0)"),
        ("customer['parent']['name']", "warning may-be-none: customer['parent']", "coalesce"),
        ("sum([discount, price])", "warning may-be-none: sum([discount, price])", "is not None"),
        ("discount * 2 if discount is None else 0", "warning may-be-none: discount", "coalesce"),
        ("qty ^ 2", "warning bitwise-operator: qty ^ 2", "**"),
        ("(qty > 1) & paid", "warning bitwise-operator: (qty > 1) & paid", "`and`"),
        ("round(fee, 2)", "warning rounding-money: round(fee, 2)", "round_half_up"),
        ("round(price * qty, 2)", "warning rounding-money: round(price * qty, 2)", "round_half_up"),
        ("qty == '5'", "warning always-false: qty == '5'", "convert"),
        ("due == '2026-01-01'", "warning always-false: due == '2026-01-01'", "parse_date"),
        ("status == 'opne'", "warning always-false: status == 'opne'", '"open"'),
        ("status != 'PAID'", "warning always-true: status != 'PAID'", '"paid"'),
        ("qty in ['1', '2']", "warning always-false: qty in ['1', '2']", "convert"),
        ("price is None", "warning always-false: price is None", "optional"),
        ("10 < qty < 5", "warning always-false: 10 < qty < 5", "`or`"),
        ("name == 'a' and name == 'b'", "warning always-false: name == 'a' and name == 'b'", "`or`"),
        ("name == 'a' or 'b'", "warning always-true: name == 'a' or 'b'", "name in ('a', 'b')"),
        ("=name*2", "warning type-mismatch: name*2", "number"),
        ('=qty+" items"', 'warning type-mismatch: qty+" items"', "&"),
        ("=SUM(tags)", "warning type-mismatch: tags", "VALUE"),
        ('=customer&""', "warning type-mismatch: customer", "{customer.name}"),
        ('=qty="5"', 'warning always-false: qty="5"', "quotes"),
    ],
)
def test_one_mistake(source, diagnostic, hint):
    assert found(source) == [diagnostic]
    analysis = ENV.check(source)
    assert all(hint in (each.hint or "") for each in analysis.diagnostics)
    if analysis.ok:
        assert ENV.compile(source).source == source
    else:
        with pytest.raises(InvalidFormula) as caught:
            ENV.compile(source)
        assert str(caught.value) == str(analysis.diagnostics[0])


@pytest.mark.parametrize(
    "source",
    [
        "discount * 2 if discount is not None else 0",
        "0 if discount is None else discount * 2",
        "discount and discount * 2",
        "discount is None or discount > 0.5",
        "not discount or discount > 0.5",
        "paid and discount != None and discount > 0",
        "customer['parent'] and customer['parent']['name']",
        "[upper(line['note']) for line in lines if get(line, 'note')]",
        "[upper(line['note']) for line in lines if 'note' in line]",
        "['' if 'note' not in line else line['note'] for line in lines]",
        "[upper(get(line, 'note', '')) for line in lines]",
        "[line['note'] for line in lines if get(line, 'note', '') != '']",
        "get(stock, 'a') is not None and get(stock, 'a') > 0",
        "get(customer, 'parent.name') and customer['parent']['name']",
        "discount in (0.1, 0.2) and discount * 2",
        "discount not in (None, 0) and 1 / discount",
        "coalesce(discount, 0) > 0 and discount * 2",
        "1 / discount if (discount or 0) != 0 else 0",
        "None not in (discount, price) and discount * price",
        "all([discount, price]) and discount * price",
        "bool(discount) and discount * 2",
        '=IF(discount="", 0, discount*2)',
        '=IF(discount<>"", discount*2, 0)',
        '=status="OPEN"',
        "=VALUE(name) + --name + name*1 + (name+0) + LEFT(name, 2)/2",
        "=ISBLANK({customer.parent})",
        "price is not None",
        "[x + 1 for x in tags for x in [1]]",
        "qty & 0xff",
        "round(len(name) / 3, 2)",
        "round(fee / (fee + 1), 2)",
        "5 <= qty <= 5",
        "status in ('open', 'void')",
        "=discount*2",
        '="5"*qty',
        '=due>"2026-01-01"',
        "=TEXT(due, name)",
    ],
)
def test_no_false_alarm(source):
    assert found(source) == []


def test_money_is_told_by_whole_words():
    money = ["subtotal", "unitPrice", "netAmount", "salesTax", "fees", "taxes", "TAX_DUE", "payment", "price2"]
    env = Environment(fields=dict.fromkeys([*money, "feet", "payload_kg", "taxi_km", "coffee", "costume"], float))
    assert [name for name in env._schema.types if found(f"round({name}, 2)", env)] == money


def test_the_work_on_a_call_grows_with_its_arguments_and_not_their_square(monkeypatch):
    asked, parameter = [], Function.parameter
    monkeypatch.setattr(Function, "parameter", lambda self, place: asked.append(place) or parameter(self, place))
    assert found("[" + "discount, " * 300 + "]") == []
    assert 0 < len(asked) < 3000


def test_every_mistake_at_once():
    assert found("uper(nme) + lowr(name) + uper(name) + len(1, 2) + str(name - qty) + str(qty ^ 2)") == [
        "error unknown-function: uper",
        "error unknown-field: nme",
        "error unknown-function: lowr",
        "error unknown-function: uper",
        "error wrong-arguments: len(1, 2)",
        "error type-mismatch: name - qty",
        "warning bitwise-operator: qty ^ 2",
    ]
    assert found("=SUMM(prise)+ROUND()+name*2") == [
        "error unknown-function: SUMM",
        "error unknown-field: prise",
        "error wrong-arguments: ROUND()",
        "warning type-mismatch: name*2",
    ]


@pytest.mark.parametrize("fields", [None, ["a"]])
def test_without_declared_types_a_type_problem_is_a_warning(fields):
    env = Environment(fields=fields)
    assert found("a if a else 'x' + 1", env) == ["warning type-mismatch: 'x' + 1"]
    assert env.evaluate("a if a else 'x' + 1", {"a": 1}) == 1
    assert found("len(a, a)", env) == ["error wrong-arguments: len(a, a)"]


def test_another_languages_literal_is_noticed_without_declared_fields():
    (diagnostic,) = Environment().check("a == null").diagnostics
    assert (diagnostic.severity, diagnostic.hint) == ("warning", "write `None`")


def test_a_union_of_records_has_the_keys_of_each():
    card, bank = {"kind": Literal["card"], "digits": int}, {"kind": Literal["bank"], "iban": str}
    env = Environment(fields={"pay": TypedDict("Card", card) | TypedDict("Bank", bank)})
    source = "pay['iban'] if pay['kind'] == 'bank' else str(pay['digits'])"
    assert (found(source, env), env.check(source).type, env.check("pay").type) == ([], "str", "Bank | Card")
    assert found("pay['ibn']", env) == ["error unknown-key: 'ibn'"]
    assert found("pay['kind'] == 'cash'", env) == ["warning always-false: pay['kind'] == 'cash'"]


@pytest.mark.parametrize(
    ("source", "errors"),
    [
        ("customer['nme'].title()", ["error unknown-key: 'nme'"]),
        ("[line['qyt'].hex() for line in lines]", ["error unknown-key: 'qyt'"]),
        ("customer['name'].title(), stock['any']", []),
        ("customer['nick'] = 'a'\ncustomer['nick']", []),
        ("customer.setdefault('nick', 'a')\ncustomer['nick']", []),
        ("alias = customer\nalias.update(nick='a')\ncustomer['nick']", []),
        ("customer |= {'nick': 'a'}\ncustomer['nick']", []),
        ("alias = customer\nalias |= {'nick': 'a'}\ncustomer['nick']", []),
        ("dict.update(customer, nick='a')\ncustomer['nick']", []),
    ],
)
def test_keys_in_sandboxed_python(engine, source, errors):
    assert found(source, engine.using(ENV))[1:] == errors


def test_other_python(engine, caplog):
    caplog.set_level("INFO", "escalate.audit")
    source = "prise + name.upper()"
    assert found(source) == ["error needs-sandbox: name.upper()", "error unknown-field: prise"]
    assert found(source, engine.using(ENV)) == ["info needs-sandbox: name.upper()", "error unknown-field: prise"]
    assert found("vat(price).hex()", engine.using(ENV))[1:] == ["error host-function: vat"]
    analysis = engine.check("name.upper()")
    assert (analysis.ok, analysis.tier, analysis.fields) == (True, "sandbox", {"name"})
    assert "upper(name)" in analysis.diagnostics[0].hint
    assert not caplog.records


@pytest.mark.parametrize(
    "source", ["", "=", "1 +", "(" * 500, "x" * 70_000, "\0", "\ud800", "=" + "-" * 5000 + "1", "f(g(h(" * 30, None, 5]
)
def test_check_never_raises(source):
    analysis = ENV.check(source)
    assert (analysis.ok, analysis.tier) == (False, None)
    assert analysis.diagnostics[0].span.line == 1


def test_types_that_share_parts_stay_small():
    source = "tags"
    for _ in range(25):
        source = f"[(x, x, x) for x in {source}]"
    assert len(str(Environment(fields=Order, limits=Limits(depth=200)).check(source).type)) < 1000


def test_returns_is_checked():
    assert found("qty", returns=float) == found("=price*2", returns=int) == found("extra", returns=bool) == []
    assert found("qty", returns=bool) == ["error type-mismatch: qty"]
    assert found("=qty", returns=bool) == ["warning type-mismatch: qty"]
    assert found("discount", returns=float) == ["warning may-be-none: discount"]
    assert found("tags", returns=list[int]) == ["warning type-mismatch: tags"]
    with pytest.raises(InvalidFormula, match="the result must be text, but is a float"):
        ENV.compile("price", returns=str)
    with pytest.raises(TypeError, match="returns must be a type"):
        ENV.compile("price", returns="float")


RESULTS = [
    (bool, True, True),
    (bool, 1, None),
    (int, True, None),
    (int, 1.5, None),
    (float, 2, 2.0),
    (float, None, None),
    (Decimal, 2, Decimal(2)),
    (float | None, 1.5, 1.5),
    (list[float], [1, 2.5], [1.0, 2.5]),
    (list[str], ["a", 1], None),
    (Literal["a", "b"], "a", "a"),
    (Literal["a", "b"], "c", None),
    (dict[str, int], {"a": "1"}, None),
    (Line, {"price": 1, "qty": 2}, {"price": 1.0, "qty": 2}),
    (Line, {"price": 1}, None),
]


@pytest.mark.parametrize("source", ["x", "=x", "y = x\ny"])
def test_returns_is_enforced_in_every_tier_and_after_pickling(engine, source):
    for returns, value, result in RESULTS:
        formula = pickle.loads(pickle.dumps(engine.compile(source, returns=returns)))
        for outcome in formula.evaluate_many([{"x": value}] * 20, return_errors=True):
            if result is None:
                assert (type(outcome), outcome.code) == (EvaluationError, "type-mismatch")
            else:
                assert repr(outcome) == repr(result)
    assert engine.evaluate(source, {"x": "free"}) == "free"


def test_compiled_code_enforces_returns():
    formula = Environment().compile("a or b", returns=bool)
    assert [formula.evaluate({"a": False, "b": True}) for _ in range(50)] == [True] * 50
    with pytest.raises(EvaluationError, match="the result must be True or False, but is a whole number"):
        formula.evaluate({"a": False, "b": 1})


def test_a_set_is_checked_with_the_types_of_its_fields():
    sources = {
        "label": "name + net",
        "net": "price * qty",
        "gross": "net * 1.19",
        "guess": "=net*2",
        "shown": "name + guess",
        "a": "b",
        "b": "=a",
        "broken": "1 +",
        "after": "broken * 2",
        "own": "own + 1",
        "qty": "qty * 2",
        "odd": None,
    }
    analyses = FieldSet.check(sources, evaluator=ENV)
    assert list(analyses) == list(sources)
    assert {name: [f"{d.severity} {d.code}" for d in each.diagnostics] for name, each in analyses.items()} == {
        **{name: [] for name in sources},
        "label": ["error type-mismatch"],
        "shown": ["warning type-mismatch"],
        "a": ["error cycle"],
        "b": ["error cycle"],
        "broken": ["error syntax"],
        "own": ["error unknown-field"],
        "odd": ["error syntax"],
    }
    assert "b → a → b" in analyses["b"].diagnostics[0].message
    assert [str(analyses[name].type) for name in ("gross", "qty")] == ["float", "int"]
    with pytest.raises(InvalidFormula, match=r"field `label`: cannot use `\+`"):
        FieldSet({name: sources[name] for name in ("label", "net")}, evaluator=ENV)
    assert str(FieldSet.check({"b": "a + '!'", "a": "upper(x)"})["b"].type) == "str"


def test_a_summary_sees_declared_fields_as_columns():
    summary = Summary({"units": "sum(qty)", "who": "upper(name)"}, by=["name"], evaluator=ENV)
    assert summary.evaluate([{"qty": 2, "name": "a"}]) == [{"name": "a", "units": 2, "who": "A"}]
    with pytest.raises(InvalidFormula, match="`upper` needs text"):
        Summary({"who": "upper(name)"}, evaluator=ENV)
    with pytest.raises(InvalidFormula) as caught:
        Summary({"x": "sum(price - qty)"}, evaluator=ENV)
    assert caught.value.code == "column-arithmetic"
