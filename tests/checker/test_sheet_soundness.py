"""In spreadsheet syntax too, every value has the type that was inferred for it."""

import random
from collections import Counter
from datetime import date, datetime
from decimal import Decimal
from types import NoneType
from typing import TypedDict

import pytest

from exprlang import Environment, FormulaError
from exprlang._core.types import NEVER, Type, dict_of, of_kinds, union
from exprlang._library.sheet import SHEET_FUNCTIONS, results
from tests.checker.fitting import fits, judge_program
from tests.compiler.running import NOW, Compiled, interpreted
from tests.properties import sheet_strategies
from tests.properties.checks import scaled


def narrowest(value):
    """The narrowest declaration that a value keeps to, and so the one that leaves a rule the least room."""
    if type(value) is dict:
        return dict_of(of_kinds(str), union(map(narrowest, value.values())))
    if type(value) in (list, tuple):
        return Type(frozenset({type(value)}), union(map(narrowest, value)))
    return of_kinds(type(value))


def declared(value):
    return {key: declared(each) for key, each in value.items()} if type(value) is dict else narrowest(value)


def cells_of(value):
    return [cell for each in value for cell in cells_of(each)] if isinstance(value, list | tuple) else [value]


def observed(program, row):
    seen, types = [], program.types()
    judge_program(program, [row], Counter(), types=types, observe=lambda *each: seen.append(each))
    return seen, types


def has_unforeseen_list(program, row):
    """Whether a part of no known type is a list, which `Analysis.type` takes to be one cell."""
    seen, types = observed(program, row)
    return any(isinstance(value, list | tuple) and types[place].is_vague for place, value in seen)


def leaves_the_calendar(program, row):
    """Whether some part gives a number for a day, which `Analysis.type` takes not to happen."""
    seen, types = observed(program, row)
    return any(
        {*map(type, cells_of(value))} & {int, float, Decimal}
        and results.innermost(types[place]).kinds & {date, datetime}
        for place, value in seen
        if hasattr(place, "function") and place.function.gives in (results.a_day, results.a_sum, results.a_difference)
    )


def judge(example, decimal, tally):
    for row in example.rows:
        env = Environment(fields=declared(row) | {"unread": int}, decimal=decimal, clock=lambda: NOW)
        try:
            formula = env.compile(example.source)
        except FormulaError:
            continue
        program = formula._accelerator.program
        judge_program(program, [row], tally)
        found, served = Compiled(program, many=False).serve(row)
        assert found == interpreted(program, row), (example.source, row)
        tally["served"] += served
        (value,) = formula.evaluate_many([row], return_errors=True)
        result = env.check(example.source)._type
        if not isinstance(value, FormulaError) and not fits(value, result):
            assert leaves_the_calendar(program, row) or has_unforeseen_list(program, row), (
                example.source,
                row,
                value,
                result,
            )
    with_no_types = Environment(decimal=decimal, clock=lambda: NOW).compile(example.source)
    judge_program(with_no_types._accelerator.program, example.rows, Counter())


@pytest.mark.parametrize("decimal", [False, True])
def test_whole_formulas(decimal):
    chance, tally = random.Random(decimal), Counter()
    for _ in range(scaled(150)):
        judge(sheet_strategies.example(chance), decimal, tally)
    assert tally["known"] > 4000
    assert tally["served"] > 200, "with no row seen, only declared types can have served these"


@pytest.mark.parametrize("decimal", [False, True])
def test_every_function(decimal):
    chance, tally = random.Random(decimal), Counter()
    for function in SHEET_FUNCTIONS.values():
        for _ in range(scaled(2)):
            judge(sheet_strategies.example(chance, function=function), decimal, tally)
    assert tally["known"] > 8000


class Line(TypedDict):
    d: date
    n: float
    fee: Decimal


FIELDS = {"x": float, "k": int, "xs": list[float], "ys": list[str], "d": date, "L": list[Line], "o": Line | None}
ROW = {"x": 1.5, "k": 0, "xs": [1.5], "ys": ["a", "b"], "d": date(2026, 1, 2), "L": [], "o": None}


@pytest.mark.parametrize(
    ("source", "written"),
    [
        ('=XLOOKUP(x,xs,xs,"none")', "float | str"),
        ("=XLOOKUP(x,xs,ys)", "str | list[str]"),
        ("=XLOOKUP(d,{L.d},{L.fee},0)", "Decimal"),
        ("=VLOOKUP(x,xs,1)", "float"),
        ("=INDEX(xs,1)", "float"),
        ("=INDEX(ys,k)", "str | list[str]"),
        ("=d+x", "float | date | datetime"),
        ("=d+k", "date"),
        ("=MAX({L.d})", "int | date"),
        ("=MAX(d,d+1)", "date"),
        ("=SUM({L.fee})", "Decimal"),
        ("={o.n}", "float | None"),
        ("=IF(xs>1,ys,0)", "list[int | str]"),
        ('=TEXTSPLIT("a,b",",")', "list[str]"),
        ("=SORT(ys)", "list[str]"),
    ],
)
def test_the_type_holds_the_value(source, written):
    env = Environment(fields=FIELDS)
    analysis = env.check(source)
    assert (analysis.type, analysis.diagnostics) == (written, ())
    assert fits(env.evaluate(source, ROW), analysis._type)


def test_a_back_end_can_take_nothing_for_granted():
    program = Environment().compile("=d+30")._accelerator.program
    assert Environment().evaluate("=d+30", {"d": date.max}) == 2958495
    assert program.types({"d": of_kinds(date)})[program.root].kinds == {date, int}
    assert list in program.types()[program.root].kinds
    assert program.types({"d": of_kinds(NoneType)})[program.expression].kinds == {float}
    failing = Environment().compile("=NA()")._accelerator.program
    assert failing.types()[failing.root] == NEVER


def test_a_record_that_is_wanted_has_decimals_under_decimal():
    formula = Environment(decimal=True).compile("o", returns=Line)
    assert formula.evaluate({"o": {"d": date.min, "n": 0.1, "fee": 1}})["n"] == Decimal("0.1")


@pytest.mark.parametrize("source", ["x * 2", "=x*2"])
def test_the_root_has_the_type_that_is_wanted(source):
    program = Environment(decimal=True).compile(source, returns=float)._accelerator.program
    assert program.types()[program.root].kinds == {Decimal}
    judge_program(program, [{"x": 2}, {"x": 0.1}], Counter())


@pytest.mark.parametrize(
    ("source", "warns"),
    [("={r.s}*2", True), ("=CONCAT(s,s)*2", True), ("=ABS(s)", True), ("=RIGHT(s)*2", False), ("=VALUE(s)", False)],
)
def test_text_in_arithmetic_is_warned_of_unless_it_is_cut_or_read(source, warns):
    assert bool(Environment(fields={"r": {"s": str}, "s": str}).check(source).diagnostics) is warns


def test_a_blank_read_as_a_number_has_its_type():
    judge_program(Environment().compile("=NUMBERVALUE(x)")._accelerator.program, [{"x": None}], Counter())
