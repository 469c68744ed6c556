"""No cell and no error differs from the row evaluator's, and most rows never reach it."""

import random
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import polars as pl
import pytest

from exprlang import Environment, EvaluationError, FormulaError, Limits
from exprlang._backends.columns import calls, rules
from exprlang._backends.columns.conversion import from_series
from exprlang._backends.columns.parts import of
from exprlang._backends.columns.rules.texts import recased
from exprlang._core.errors.faults import Fault
from exprlang._core.interpreter import Interpreter
from tests.compiler.running import Failure, clock, interpreted, typed
from tests.frames import awkward
from tests.frames.comparing import check_formula, over_columns
from tests.properties import checks, sheet_strategies, strategies

SYNTAXES = ["python", "sheet"]


def chance(name):
    return random.Random(None if checks.LONG else name)


def check_exactly(program, rows, tally, columns=None):
    """Stricter than the promise, as a later field may read the value: an int is no float, and 1.0 is not 1.00."""
    found, has_rules = over_columns(program, rows, columns)
    for place, got in found.items():
        wanted, got = interpreted(program, rows[place]), typed(got)
        if isinstance(wanted, Failure) and isinstance(got, Failure):
            got, wanted = (_as_a_sheet_sees(each.code) for each in (got, wanted))
        assert got == wanted, (program.source, program.decimal, got, wanted, _read_by(program, rows[place]))
    tally["rows"] += len(rows)
    tally["sure"] += len(found)
    tally["by rules"] += len(found) * has_rules


def _read_by(program, row):
    return {name: value for name, value in row.items() if re.search(rf"\b{name}\b", program.source)}


def _as_a_sheet_sees(code):
    return code if code.startswith("limit") else Fault.passing_on(EvaluationError("", code=code)).code


def formulas(generator, syntax, count, **options):
    env = Environment(**awkward.OPTIONS, dots=True, **options)
    for _ in range(checks.scaled(count)):
        with suppress(FormulaError):  # The checker sees that some can never work.
            formula = env.compile(awkward.source(generator, syntax))
            yield formula


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize("syntax", SYNTAXES)
def test_the_rules_on_awkward_frames(syntax, decimal):
    generator, tallies = chance(f"{syntax} {decimal}"), {0: Counter(), 0.05: Counter(), 0.5: Counter()}
    frames = {oddness: awkward.frame(generator, 120 if oddness else 40, oddness) for oddness in tallies}
    given = {
        key: (each.to_dicts(), {name: from_series(each[name]) for name in each.columns}) for key, each in frames.items()
    }
    for formula in formulas(generator, syntax, 500, decimal=decimal):
        for oddness, (rows, columns) in given.items():
            check_exactly(formula._program, rows, tallies[oddness], columns)
    assert tallies[0]["by rules"] > 0.8 * tallies[0]["rows"]
    assert tallies[0.5]["by rules"] > 0.7 * tallies[0.5]["rows"]


def test_every_rule_is_tried_by_those_formulas(monkeypatch):
    generator, used, apply = random.Random(1), set(), calls._apply

    def watched(site, rule, parts):
        try:
            made = apply(site, rule, parts)
        except rules.ByValue:
            used.add(rule.make)
            raise
        used.add(rule.make)
        return made

    monkeypatch.setattr(calls, "_apply", watched)
    frame = awkward.frame(generator, 5, 0)
    columns = {name: from_series(frame[name]) for name in frame.columns}
    for syntax in SYNTAXES:
        for decimal in False, True:
            for formula in formulas(generator, syntax, 900, decimal=decimal):
                over_columns(formula._program, frame.to_dicts(), columns)
    assert {id for (id, _), rule in rules._TABLE._rules.items() if rule.make not in used} == {"core.conform"}


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize("syntax", SYNTAXES)
def test_the_whole_grammar_on_columns_of_mixed_types(syntax, decimal):
    generator, tally = chance(f"whole {syntax} {decimal}"), Counter()
    env = Environment(clock=clock, decimal=decimal)
    for _ in range(checks.scaled(500)):
        case = (strategies if syntax == "python" else sheet_strategies).example(generator)
        values = {name: [row[name] for row in case.rows if name in row] for row in case.rows for name in row}
        rows = [{name: generator.choice(each) for name, each in values.items()} for _ in range(16)]
        with suppress(FormulaError):
            check_exactly(env.compile(case.source)._program, rows, tally)
    assert tally["sure"] > 0.35 * tally["rows"]


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_no_row_that_would_pass_a_limit_is_given_a_value(syntax):
    generator, tally = chance(f"limits {syntax}"), Counter()
    frame = awkward.frame(generator, 30, 0.5)
    long = pl.Series([generator.choice(["a ", "ë-", " ", "Σ"]) * generator.randrange(2000) for _ in range(30)])
    frame = frame.with_columns(t=long)
    rows, columns = frame.to_dicts(), {name: from_series(frame[name]) for name in frame.columns}
    for formula in formulas(generator, syntax, 400):
        program, usages = formula._program, []
        for row in rows:
            interpreter = Interpreter(program, row, clock())
            with suppress(FormulaError):
                interpreter.run()
            usages.append(
                (Limits().steps - interpreter.budget.steps, Limits().memory_bytes - interpreter.budget.memory)
            )
        steps, memory = (max(2, *each) for each in zip(*usages, strict=True))
        for limits in Limits(steps=steps - 1), Limits(memory_bytes=memory - 1), Limits(int_bits=40):
            check_exactly(replace(program, limits=limits), rows, tally, columns)
    assert tally["rows"]


@pytest.mark.parametrize("library", ["polars", "pandas", "arrow"])
@pytest.mark.parametrize("syntax", SYNTAXES)
def test_frames_of_each_library(native, syntax, library):
    generator = chance(f"{syntax} {library}")
    frame = awkward.frame(generator, 60, 0.2)
    if library != "polars":
        frame = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
        frame = frame.set_column(frame.schema.get_field_index("tier"), "tier", frame["tier"].cast("string"))
    if library == "pandas":
        frame = frame.to_pandas(timestamp_as_object=generator.random() < 0.5)
    refused = 0
    for formula in formulas(generator, syntax, 250):
        try:
            check_formula(formula, frame)
        except FormulaError as error:
            if library != "arrow" or "no Arrow type holds" not in str(error):
                raise
            refused += 1
    assert refused < checks.scaled(80)


@pytest.mark.parametrize(
    "source",
    [
        *("round(x, 2)", "round(x)", "round_half_up(x, 2)", "f'{x:.2f}'", "f'{x:.1%}'", "str(x)", "x / 100", "x / 3"),
        *("=ROUND(x,2)", "=ROUND(x*100,0)", "=ROUND(x*1000,-1)", "=ROUNDUP(x,3)", "=ROUNDDOWN(x,3)", "=INT(x*1000)"),
        *("=CEILING(x,0.005)", "=FLOOR(x,0.001)", '=x&""', "=x>=100", "=x=0.005", "=x+0.005", "decimal(x)"),
        *("=MATCH(x,{-1,0.005,100})", "=XLOOKUP(x,{100,0.005},{1,2},0,1)"),
    ],
)
def test_numbers_next_to_a_tie(source):
    generator, tally = chance(source), Counter()
    numbers = [
        generator.choice([5, 100_000, generator.randint(-(10**digits), 10**digits)])
        / 1000
        * (1 + generator.choice([0, 0, 1, 8]) * generator.randint(-8, 8) * 2.0**-53)
        for digits in range(1, 15)
        for _ in range(checks.scaled(400))
    ]
    check_exactly(Environment().compile(source)._program, [{"x": each} for each in numbers], tally)
    assert tally["by rules"] > 0.4 * tally["rows"]


def test_the_case_of_every_character():
    texts = [f"a{chr(code)}a {chr(code)}" for code in range(0x11000) if not 0xD800 <= code < 0xE000]
    for options, change in ({"upper": True}, str.upper), ({}, str.lower), ({"folded": True}, str.casefold):
        made = recased(of(str, pl.Series(texts)), **options)
        sure = [(text, got) for text, got, is_sure in zip(texts, made.raw, made.where, strict=True) if is_sure]
        assert len(sure) > 20_000
        assert [text for text, got in sure if got != change(text) or len(got) != len(text)] == []
