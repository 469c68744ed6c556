"""`|` marks the cursor."""

import random
import subprocess
import sys
from dataclasses import dataclass
from enum import Enum
from typing import Literal

import pytest

from escalate import Engine
from exprlang import Environment, Limits
from exprlang._library.python import FUNCTIONS
from tests.properties import sheet_strategies, strategies


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


@dataclass
class Line:
    qty: int
    size: Size
    parts: "list[Line]"


def vat(amount, rate=0.19, *, key="secret"):
    """The tax on an amount.

    Not for the author.
    """


AWKWARD = ["Unit Price", "2024", "class", "a.b", 'say "hi"', "it's", "TRUE", "Q1", "x}", " pad", "a\\b", "ﬁn", "a\nb"]
FIELDS = {
    "price": float,
    "status": Literal["open", "on hold", "closed"],
    "order": {"total": float, "customer": {"country": str, "Full Name": str}},
    "lines": list[Line],
} | dict.fromkeys(AWKWARD, int)
ENV = Environment(fields=FIELDS, functions={"vat": vat})


def suggest(marked, env=ENV):
    return env.complete(marked.replace("|", ""), marked.index("|"))


def labels(marked, env=ENV):
    return [each.label for each in suggest(marked, env)]


def accepted(marked, label):
    source, chosen = marked.replace("|", ""), next(each for each in suggest(marked) if each.label == label)
    return source[: chosen.span.start] + chosen.insert + source[chosen.span.end :]


@pytest.mark.parametrize(
    ("marked", "label", "result"),
    [
        ("1 + PRI|", "price", "1 + price"),
        ("pr|ize * 2", "price", "price * 2"),
        ("pri|", "Unit Price", 'field("Unit Price")'),
        ("2 * Unit P|", "Unit Price", '2 * field("Unit Price")'),
        ("field('Un|", "Unit Price", "field('Unit Price')"),
        ('field("Unit |") * 2', "Unit Price", 'field("Unit Price") * 2'),
        ("upp|", "upper", "upper("),
        ("upp|(status)", "upper", "upper(status)"),
        ("tod|", "today", "today()"),
        ("sorted(lines, key=le|", "len", "sorted(lines, key=len"),
        ("sorted(lines, rev|", "reverse", "sorted(lines, reverse="),
        ("vat(1, ra|)", "rate", "vat(1, rate=)"),
        ("price an|", "and", "price and"),
        ("price is No|", "None", "price is None"),
        ("price if or|", "order", "price if order"),
        ('order["cu|', "customer", 'order["customer"]'),
        ("order[|]", "total", 'order["total"]'),
        ('order["customer"]["|"] + "x"', "country", 'order["customer"]["country"] + "x"'),
        ('order["t| + order["total"]', "total", 'order["total"] + order["total"]'),
        ('field("order")["|', "total", 'field("order")["total"]'),
        ('lines[0]["parts"][-1]["|', "qty", 'lines[0]["parts"][-1]["qty"]'),
        ('get(order, "customer.|', "country", 'get(order, "customer.country"'),
        ('get(lines, "0.q|", 1)', "qty", 'get(lines, "0.qty", 1)'),
        ('order.get("t|")', "total", 'order.get("total")'),
        ('get(\n  order,  # whose\n  "t|', "total", 'get(\n  order,  # whose\n  "total"'),
        ("sorted(lines,\r\n  rev|", "reverse", "sorted(lines,\r\n  reverse="),
        ('=(status)="c|', "closed", '=(status)="closed"'),
        ("order.|", "total", 'order["total"]'),
        ("order.customer.f| + 1", "Full Name", 'order["customer"]["Full Name"] + 1'),
        ('sum(line["| for line in lines)', "qty", 'sum(line["qty"] for line in lines)'),
        ("[p.| for x in lines for p in x['parts']]", "qty", "[p[\"qty\"] for x in lines for p in x['parts']]"),
        ('[1 for i, x in enumerate(lines) if x["|', "qty", '[1 for i, x in enumerate(lines) if x["qty"]'),
        ('max(lines, key=lambda x: x["|', "qty", 'max(lines, key=lambda x: x["qty"]'),
        ('c = order["customer"]\nc["|', "country", 'c = order["customer"]\nc["country"]'),
        ("for x in lines:\n  t = x.q|", "qty", 'for x in lines:\n  t = x["qty"]'),
        ("[it| for item in lines]", "item", "[item for item in lines]"),
        ('status == "o|', "on hold", 'status == "on hold"'),
        ("status != |", "open", 'status != "open"'),
        ("status not in ['open', '|']", "closed", "status not in ['open', 'closed']"),
        ('lines[0]["size"] == "|"', "small", 'lines[0]["size"] == "small"'),
        ('f"a {pri|"', "price", 'f"a {price"'),
        ('f"{price:{Uni|}}"', "Unit Price", "f\"{price:{field('Unit Price')}}\""),
        ('f"{price:.2f} {order[\'t|}"', "total", "f\"{price:.2f} {order['total']}\""),
        ('f"{order.|}"', "total", "f\"{order['total']}\""),
        ("=uni|", "Unit Price", "={Unit Price}"),
        ("=1+Unit Pr|", "Unit Price", "=1+{Unit Price}"),
        ("={Unit |*{price}", "Unit Price", "={Unit Price}*{price}"),
        ("={|}", "2024", '=FIELD("2024")'),
        ('=FIELD("20|', "2024", '=FIELD("2024")'),
        ("=su|", "SUM", "=SUM("),
        ("=STDEV.|", "STDEV.S", "=STDEV.S("),
        ("=VA|", "vat", "=vat("),
        ("={order.cu|", "customer", "={order.customer}"),
        ("={order.c|.country}", "customer", "={order.customer.country}"),
        ("=order.customer.|", "Full Name", "={order.customer.Full Name}"),
        ("=SUM({lines.parts.|})", "qty", "=SUM({lines.parts.qty})"),
        ('=GET(order, "cu|', "customer", '=GET(order, "customer"'),
        ("={lines.0.|", "qty", "={lines.0.qty}"),
        ("=LET(Net, 1, ne|", "Net", "=LET(Net, 1, Net"),
        ("=LET(PRICE, 1, pri|", "price", "=LET(PRICE, 1, {price}"),
        ("=LET(c, order.customer, d, C, {D.|", "country", "=LET(c, order.customer, d, C, {D.country}"),
        ('=IF(status="c|, 1, "x")', "closed", '=IF(status="closed", 1, "x")'),
        ('=SWITCH(status, "open", 1, "|', "closed", '=SWITCH(status, "open", 1, "closed"'),
        ('={lines.size}<>"|', "large", '={lines.size}<>"large"'),
    ],
)
def test_accepting_a_suggestion(marked, label, result):
    assert accepted(marked, label) == result


@pytest.mark.parametrize(
    "marked",
    [
        *['"pri|', '"pri|ce"', "'''a\npri|", "1 # pri|", "12|", "1.|", "1e|", 'upper("|")', '"a"|', "lines[0]|"],
        *['f"pri|"', 'f"|{price}"', 'f"{{pri|', 'f"{price:p|}"', 'f"{price!r|}"', 'f"{price}|"', 'price == "|'],
        *["[1 for pri|", "[1 for a, pri|", "price.|", 'unknown["|', 'lines["|', '["|', 'get(order, "total", "|'],
        *['="pri|', '="a""pri|"', "=12|", "=#N|", "={1,|", "|=price", "=LET(pri|", "=price |", "={price}|"],
        *['=GET("|', '=GET(, "|', '=GET(order, "a", "|', '=LEFT(order, "|'],
    ],
)
def test_nothing_is_offered(marked):
    assert labels(marked) == []


def test_order():
    env = Environment(fields=["Rounded", "last_round", "ground"])
    assert labels("rou|", env) == ["Rounded", "round", "round_half_up", "last_round"]
    assert labels("status == |")[:3] == ["closed", "on hold", "open"]


@pytest.mark.parametrize("typed", ["prise", "pirce", "prce", "pricce", "PRYC"])
def test_a_near_miss_is_offered(typed):
    assert accepted(f"{typed}| * 2", "price") == "price * 2"
    assert accepted(f"={{{typed}|}}", "Unit Price") == "={Unit Price}"


def test_near_misses_come_only_where_nothing_fits():
    env = Environment(fields=["price", "prize"])
    assert [labels(each, env) for each in ("pric|", "prise|", "prx|", "prsie|")] == [
        ["price"],
        ["price", "prize"],
        [],
        [],
    ]
    assert "VLOOKUP" in labels("=vlokup|")
    assert labels('order["totl|') == ["total"]


def test_a_variable_is_offered_only_in_its_scope():
    for marked in ("[1 for item in ite|]", "[1 for item in lines] + ite|", "f(lambda item: 1, ite|)", "item = ite|"):
        assert "item" not in labels(marked), marked
    assert "net" not in labels("=LET(net, ne|, 1)") + labels("=LET(net, 1, 2)+ne|")
    hidden = {each.kind: each.insert for each in suggest("[pric| for price in lines]") if each.label == "price"}
    assert hidden == {"variable": "price", "field": 'field("price")'}


def test_details():
    assert [(each.kind, each.detail) for each in suggest("line|")] == [("field", "list[Line]")]
    assert (suggest("upper|")[0].detail, suggest("upper|")[0].doc) == (
        FUNCTIONS["upper"].usage,
        FUNCTIONS["upper"].description,
    )
    assert [(each.detail, each.doc) for each in suggest("vat|")] == [
        ("vat(amount, rate=0.19, key=…)", "The tax on an amount.")
    ]
    assert (suggest("(1 +\n pri|")[0].span.line, suggest("(1 +\n pri|")[0].span.column) == (2, 2)
    assert "amount" not in labels("vat(1, |")
    assert "rate" not in labels("vat(1, |, rate=2)")


def test_host_functions_shadow_the_library():
    env = Environment(functions={"upper": vat})
    assert [each.doc for each in suggest("upper|", env) + suggest("=upper|", env)] == ["The tax on an amount."] * 2


@pytest.mark.parametrize("marked", ["|", 'field("|', "field('|')", "=|", "={|", '=FIELD("|'])
@pytest.mark.parametrize("name", AWKWARD)
def test_an_inserted_field_reads_that_field(marked, name):
    assert ENV.evaluate(accepted(marked, name), {name: 7}) == 7


def test_other_entries():
    assert labels("pri|", Environment(fields=["price"], syntax="sheet"))[0] == "price"
    with Engine(ENV) as engine:
        assert engine.complete("pri", 3) == ENV.complete("pri", 3)
    assert labels("1 + 1 + 1 + ab|", Environment(limits=Limits(source_bytes=8))) == []


@pytest.mark.parametrize(("offset", "error"), [(-1, ValueError), (4, ValueError), ("1", TypeError), (None, TypeError)])
def test_a_bad_offset(offset, error):
    with pytest.raises(error, match="offset"):
        ENV.complete("pri", offset)


SCRAPS = [
    *"()[]{}\"'.,:=#\\\n!“\0\ud800 ",
    *'f" f\'{ """ lambda for in if order lines status == get( LET( field( x 1'.split(),
]


def test_any_text_gives_suggestions_that_touch_the_cursor():
    chance, offered = random.Random(7), 0
    for turn in range(1500):
        if turn % 3:
            scraps = chance.choices(SCRAPS, k=chance.randrange(12))
            source = chance.choice(["", "="]) + chance.choice(["", " "]).join(scraps)
        else:
            source = sheet_strategies.damaged(
                chance, chance.choice([strategies, sheet_strategies]).example(chance).source
            )
        offset = chance.randint(0, len(source))
        found = ENV.complete(source, offset)
        assert all(each.span.start <= offset <= each.span.end for each in found), (source, offset)
        offered += bool(found)
    assert offered > 300


@pytest.mark.parametrize("part", ["(", "[x for x in ", 'f"{', "x = x\n", "order.", "lines[0]", "LET(a,a,", "{", "\\"])
def test_long_hostile_text(part):
    for sign in ("", "="):
        source = sign + part * (16_000 // len(part))
        assert all(each.span.end == len(source) for each in ENV.complete(source, len(source)))


def test_it_is_loaded_on_first_use():
    code = "import exprlang, sys; print([name for name in sys.modules if 'completion' in name or 'renaming' in name])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
