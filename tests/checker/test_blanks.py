"""Spreadsheet syntax: the warning for a blank that counts as 0, and what a test for one shows."""

import random
from collections import Counter
from datetime import date
from itertools import product

import pytest

from exprlang import Environment
from tests.checker.fitting import fits, judge_program
from tests.compiler.running import Compiled, interpreted
from tests.properties.checks import scaled

ENV = Environment(
    fields={
        "Due": date | None,
        "Paid": date | None,
        "Start": date,
        "Qty": float | None,
        "Name": str | None,
        "Order": {"due": date | None},
        "Dates": list[date | None],
        "Table": list[list[float]],
    }
)


def warned(source):
    found = ENV.check(source).diagnostics
    assert {(each.severity, each.code) for each in found} <= {("warning", "may-be-none")}
    return [source[each.span.start : each.span.end] for each in found]


@pytest.mark.parametrize(
    ("source", "blanks"),
    [
        ("=Due<TODAY()", ["Due"]),
        ("=Start>=Due", ["Due"]),
        ("=Paid-Due", ["Paid", "Due"]),
        ("=1+2+Due+Due", ["Due"]),
        ("=Start+Qty", ["Qty"]),
        ("=Qty<5", ["Qty"]),
        ("=Qty>=0", ["Qty"]),
        ("=YEAR(Due)", ["Due"]),
        ('=DATEDIF(Start,Due,"d")', ["Due"]),
        ("=EDATE({Order.due},1)", ["{Order.due}"]),
        ("=FILTER(Dates,Dates<Start)", ["Dates"]),
        ("=IF(ISBLANK(Paid),BLANK(),Due+30)", ["Due"]),
        ("=IF(ISBLANK(Due),Due+30,0)", ["Due"]),
        ("=IF(AND(ISBLANK(Due),ISBLANK(Paid)),0,Due+1)", ["Due"]),
        ("=OR(NOT(ISBLANK(Due)),Due<Start)", ["Due"]),
        ('=OR(Qty<5,Name="a")', ["Qty"]),
        ("=IF(AND(Due,TRUE),Due+1,0)", ["Due"]),
        ('=IFERROR(Due+30,"")', ["Due"]),
        ("=IF(ISBLANK(Due),0,1)+(Due<Start)", ["Due"]),
    ],
)
def test_a_blank_that_would_count_as_zero_is_warned_of(source, blanks):
    assert warned(source) == blanks


@pytest.mark.parametrize(
    "source",
    [
        "=Qty*2+1",
        "=Qty>0",
        '=Name<"m"',
        "=Due=Start",
        "=MAX(Due,Start)",
        "=VLOOKUP(1,Table,2)<5",
        "=AND(NOT(ISBLANK(Due)),Due<TODAY())",
        '=AND(Due<TODAY(),Due<>"")',
        "=OR(ISBLANK(Due),Due>Start)",
        "=AND(Qty>0,Qty<5)",
        '=FILTER(Dates,(Dates<>"")*(Dates<Start))',
        '=IF(ISBLANK(Dates),"",Dates+1)',
    ],
)
def test_other_uses_and_guarded_ones_are_not(source):
    assert warned(source) == []


@pytest.mark.parametrize(
    "source",
    [
        "=IF(ISBLANK(Due),BLANK(),Due+30)",
        "=IF(NOT(ISBLANK(Due)),Due+30,BLANK())",
        '=IF(Due="",BLANK(),Due+30)',
        '=IF(""<>Due,Due+30,BLANK())',
        "=IF(Due=BLANK(),BLANK(),Due+30)",
        "=IF(Due,Due+30,BLANK())",
        "=IF(ISNUMBER(Due),Due+30,BLANK())",
        "=IF(LEN(Due)=0,BLANK(),Due+30)",
        "=IF(COUNT(Due)=1,Due+30,BLANK())",
        "=IFS(ISBLANK(Due),BLANK(),ISBLANK(Paid),Due+1,Paid>Due,Paid+1,TRUE,Due+2)",
        "=IF(OR(ISBLANK(Due),ISBLANK(Paid)),BLANK(),IF(Due<Paid,Due+1,Paid+1))",
        '=IF(AND(Due<>"",Name="a"),Due+30,BLANK())',
        "=SWITCH(TRUE,ISBLANK(Due),BLANK(),Due+30)",
        "=LET(d,Due,IF(ISBLANK(Due),BLANK(),d+30))",
        "=LET(none,OR(ISBLANK(Due),Qty=1),IF(none,BLANK(),Due+30))",
        "=IF(ISBLANK({Order.due}),BLANK(),{Order.due}+30)",
        "=INDEX(MAP(Dates,LAMBDA(d,IF(ISBLANK(d),BLANK(),d+1))),1)",
    ],
)
def test_a_test_narrows_the_type(source):
    assert (ENV.check(source).type, warned(source)) == ("date | None", [])


@pytest.mark.parametrize(
    ("source", "written", "warnings"),
    [
        ("later(Due)", "date | None", 0),
        ("=IF(open(Due),BLANK(),Due+30)", "date | None", 0),
        ("=IF(ISBLANK(Due),FALSE,late(Due))", "bool", 0),
        ("=or_else(Due)", "int | date", 0),
        ("late(Due)", "bool", 1),
    ],
)
def test_it_sees_through_named_formulas(source, written, warnings):
    formulas = {
        "later(d)": "=IF(ISBLANK(d),BLANK(),d+30)",
        "open(d)": "=ISBLANK(d)",
        "late(d)": "=d<TODAY()",
        "or_else(d)": "d if d is not None else 0",
    }
    analysis = Environment(fields={"Due": date | None}, formulas=formulas).check(source)
    assert (analysis.type, len(analysis.diagnostics)) == (written, warnings)


def test_a_dear_part_does_not_keep_a_later_test_from_counting():
    assert ENV.check("=LET(big,ROWS(SEQUENCE(500000)),IF(ISBLANK(Due),Start,Due))").type == "date"


def test_a_long_run_of_names_is_checked():
    names = ",".join(f"v_{n + 1},NOT(v_{n})" for n in range(2000))
    assert ENV.check(f"=LET(v_0,ISBLANK(Due),{names},IF(v_2000,Start,Due))").type == "date"


_VALUES = ["a", "b", "{r.k}", "r", "v", "xs"]
_GUARDS = (
    """ISBLANK(@) @="" @<>"" @ @>0 @<1 ISNUMBER(@) LEN(@) @=@ @={0,1} COUNTA(@) @&""="" ISERROR(1/@) TRUE""".split()
)


def _test(chance, depth):
    if depth == 0 or chance.random() < 0.4:
        return "".join(chance.choice(_VALUES) if each == "@" else each for each in chance.choice(_GUARDS))
    left, right = _test(chance, depth - 1), _test(chance, depth - 1)
    return chance.choice([f"NOT({left})", f"AND({left},{right})", f"OR({left},{right})", f"({left})*({right})", "t"])


@pytest.mark.parametrize("decimal", [False, True])
def test_what_is_narrowed_is_never_blank(decimal):
    fields = {"a": date | None, "b": int | None, "r": dict[str, int | None] | None, "xs": list[int | None] | None}
    columns = [None, date(2026, 1, 2)], [None, 0, 2], [None, {"k": None}, {"k": 1}], [None, [None, 1]]
    rows = [dict(zip(fields, values, strict=True)) for values in product(*columns)]
    env, chance, narrowed = Environment(fields=fields, decimal=decimal), random.Random(decimal), 0
    for _ in range(scaled(60)):
        first, second, bound = (chance.choice(_VALUES[:3]) for _ in range(3))
        reads = "IF(COUNTALL(a,b,{r.k},r,v,xs),%s)"
        source = f"=LET(t,TRUE,v,{bound},t,{_test(chance, 1)},IF({_test(chance, 2)},{reads % first},{reads % second}))"
        formula, written = env.compile(source), env.check(source)._type
        program = formula._accelerator.program
        narrowed += any(
            getattr(node, "name", "") == "a" and len(each.kinds) < 2 for node, each in program.types().items()
        )
        judge_program(program, rows, Counter())
        compiled = Compiled(program, many=False)
        for row, value in zip(rows, formula.evaluate_many(rows, return_errors=True), strict=True):
            assert compiled.serve(row)[0] == interpreted(program, row), (source, row)
            assert isinstance(value, Exception) or fits(value, written), (source, row)
    assert narrowed > 5
