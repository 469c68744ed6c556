"""`|` marks the cursor."""

import dataclasses
import functools
import random

import pytest

from escalate import Engine
from escalate._json.documents import signature_document
from exprlang import Environment, Limits, Signature
from exprlang._library.sheet import SHEET_FUNCTIONS
from tests.authoring.test_complete import SCRAPS, vat


def tagged(first, /, *others, flag=False, **labels):
    pass


ENV = Environment(
    functions={"vat": vat, "tagged": tagged, "payslip.rate": lambda code: 1, "biggest": max, "len": lambda things: 1},
    formulas={"gross(net, rate)": "=net*(1+rate)"},
    dots=True,
)


def at(marked, env=ENV):
    return env.signature(marked.replace("|", ""), marked.index("|"))


@pytest.mark.parametrize(
    ("marked", "name", "parameter"),
    [
        ("round(|", "round", "number"),
        ("round(1|2", "round", "number"),
        ("round(x|, 2)", "round", "number"),
        ("round (x,| 2)", "round", "ndigits=None"),
        ("round(x, 2, |", "round", None),
        ("round(abs(|x), 2)", "abs", "number"),
        ("round(abs|(x), 2)", "round", "number"),
        ("round(abs(x)|", "round", "number"),
        ("round((1, 2|", "round", "number"),
        ("round([1, 2][0], {1: 2, |", "round", "ndigits=None"),
        ('replace("a, (b", ",|', "replace", "old"),
        ('replace("a,| b", "c")', "replace", "text"),
        ('replace(f"{a}, {b:,}, |", ', "replace", "text"),
        ('f"{round(x, |)}"', "round", "ndigits=None"),
        ("round(x  # a, b|\n, 2)", "round", "number"),
        ("y = 1\nround(\n  x,\n  |", "round", "ndigits=None"),
        ("sum(a for a, b in pairs|", "sum", "items"),
        ("sum((a for a, b in pairs), |", "sum", "start=0"),
        ("sorted(x, key=lambda a, |", "sorted", "key=None"),
        ("sorted(x, rev|erse=True)", "sorted", "reverse=False"),
        ("sorted(x, | reverse=True)", "sorted", "reverse=False"),
        ("sorted(x, reverse |= True)", "sorted", "reverse=False"),
        ("sorted(x, key=len, |", "sorted", "reverse=False"),
        ("sorted(x, wrong=|", "sorted", None),
        ("round(x == |", "round", "number"),
        ("timedelta(days=1, ho|", "timedelta", "hours=0"),
        ("max(1, 2, 3, |", "max", "*others"),
        ("today(|)", "today", None),
        ('field("|', "field", "name"),
        ("vat(1, 2, key=|", "vat", "key=…"),
        ("tagged(1, 2, flag=|", "tagged", "flag=False"),
        ("tagged(1, first=|", "tagged", "**labels"),
        ("biggest(|", "biggest", None),
        ("len(|", "len", "things"),
        ("gross(1, |", "gross", "rate"),
        ("payslip.rate(|", "payslip.rate", "code"),
        ('a["b"].strip().replace("a", |', "replace", "new"),
        ('", ".join(|', "join", "items"),
        ("math.log(2, |", "log", "base=None"),
        ("=round(x; |", "ROUND", "[digits]"),
        ("=_xlfn.Stdev.s(1, 2, |", "STDEV.S", "numbers"),
        ('=IF(a="x,"",(", {b, c}, |', "IF", "[otherwise]"),
        ("=INDEX({1,2;3,|", "INDEX", "table"),
        ("=IF([@[a, b]], (1+|", "IF", "then"),
        ("=IF(a,,|)", "IF", "[otherwise]"),
        ("=SUMIFS(a, b, c, |", "SUMIFS", "tested"),
        ("=SUMIFS(a, b, c, d, |", "SUMIFS", "criterion"),
        ("=IFS(a, b, c, |", "IFS", "result"),
        ("=LET(|", "LET", "name"),
        ("=LET(a, 1, b|, 2, b)", "LET", "name"),
        ("=LET(a, 1, b, 2, b|)", "LET", "result"),
        ("=LET(sum, SUM(|), sum)", "SUM", "numbers"),
        ("=SWITCH(a, 1, 2, 3|)", "SWITCH", "[default]"),
        ("=MAP(a, LAMBDA(x, x)|)", "MAP", "lambda"),
        ("=NOW(|", "NOW", None),
        ('=field("|', "FIELD", "name"),
        ("=VAT(1, |", "vat", "[rate]"),
        ("=VAT(1, 2, |", "vat", None),
        ("=LEN(|", "len", "things"),
        ("=Payslip.Rate(|", "payslip.rate", "code"),
        ("=GROSS(1, |", "gross", "rate"),
    ],
)
def test_the_call_and_its_parameter(marked, name, parameter):
    found = at(marked)
    assert (found.name, None if found.active is None else found.parameters[found.active]) == (name, parameter)


@pytest.mark.parametrize(
    "marked",
    [
        *["|", "round|(", "round(1)|", "(1, |", "round[|", '"round(|"', "# round(|", "round(unknown(|", "ROUND(|"],
        *["def round(|", "round = 1\nround(|", "[abs(|) for abs in x]", "re.split(|", "datetime.date(|", "a.round(|"],
        *["|=SUM(", "=SUM(1)|", '="SUM(|', "={SUM(|", "=UNKNOWN(|", "=LET(sum, LAMBDA(x, x), SUM(|"],
    ],
)
def test_no_known_call(marked):
    assert at(marked) is None


def test_the_whole_answer():
    found = at("=vat(1, |")
    assert found == Signature("vat", "vat(amount, [rate])", ("amount", "[rate]"), 1, "The tax on an amount.")
    assert signature_document(found) == dataclasses.asdict(found) | {"parameters": ["amount", "[rate]"]}
    assert at("=LET(|").usage == "LET(name, value, …, result)"
    with Engine(ENV) as engine:
        assert engine.signature("=vat(1, ", 8) == found


def test_the_environment_decides():
    assert at("a.lower(|", Environment()) is None
    assert at("round(|", Environment(syntax="sheet")).name == "ROUND"
    assert at("round(1 + |", Environment(limits=Limits(source_bytes=8))) is None
    reduced = Environment(functions={"reduced": functools.partial(vat, rate=0.07)})
    assert at("reduced(|", reduced).description == "The tax on an amount."


def test_every_spreadsheet_function_is_shown_as_in_the_reference_unless_it_names_its_turns():
    for name, function in SHEET_FUNCTIONS.items():
        assert (at(f"={name}(|", Environment()).usage == function.usage) != bool(function.in_turn), name
        assert function.in_turn or "_and_" not in function.usage


@pytest.mark.parametrize(("offset", "error"), [(-1, ValueError), (5, ValueError), ("1", TypeError), (True, TypeError)])
def test_a_bad_offset(offset, error):
    with pytest.raises(error, match="offset"):
        ENV.signature("abs(", offset)


def test_any_text_gives_a_parameter_that_exists():
    chance, answered = random.Random(7), 0
    for _ in range(4000):
        source = chance.choice(["", "="]) + "".join(chance.choices([*SCRAPS, *["max(", "vat(", ","] * 3], k=9))
        if found := ENV.signature(source, chance.randint(0, len(source))):
            assert found.active in (None, *range(len(found.parameters))), source
            answered += 1
    assert answered > 400


@pytest.mark.parametrize("part", ["(", "max(", "a=1,", "1,", "[x for x in ", 'f"{', "a.", "LET(a,a,", "lambda a,"])
def test_long_hostile_text(part):
    for start in ("max(", "=max("):
        source = start + part * (16_000 // len(part))
        found = ENV.signature(source, len(source))
        assert found is None or found.name.lower() == "max"
