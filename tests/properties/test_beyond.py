"""A constant means what a field of that value does, and a named formula what its text does in place."""

import random
from collections import Counter

import pytest
from hypothesis import given

from exprlang import Environment, InvalidFormula
from tests.compiler.running import Failure, clock, interpreted, program_of, served_alike
from tests.properties import checks, sheet_strategies, strategies


def code_or_value(result):
    return result.code if isinstance(result, Failure) else result


def check_constants(example, tally, **options):
    names = sorted(example.rows[0])[::2]
    constants = {name: example.rows[-1][name] for name in names if name in example.rows[-1] and "." not in name}
    try:
        program = program_of(example.source, constants=constants, **options)
    except (InvalidFormula, ValueError):
        return  # The types show a key that is not there, or a number passes a limit.
    rows, usual = example.rows, program_of(example.source, **options)
    found = [interpreted(program, row) for row in rows]
    for row, result in zip(rows, found, strict=True):
        wanted = interpreted(usual, row | constants)
        if not checks.beyond_python(wanted):
            assert code_or_value(result) == code_or_value(wanted), (example.source, row, constants)
    tally["served"] += served_alike(program, rows, found, known=rows)
    tally["values"] += sum(not isinstance(each, Failure) for each in found)


def check_named(example, tally, **options):
    names = sorted(Environment(**options).compile(example.source).fields)
    if not all(name.isidentifier() for name in names):
        return
    heading = f"named({', '.join(names)})"
    rows = [row for row in example.rows if row.keys() >= {*names}]
    expected = [interpreted(program_of(example.source, **options), row) for row in rows]
    for call in heading, f"={heading}" if example.source.startswith("=") else f"[{heading} for _ in 'ab'][1]":
        try:
            env = Environment(formulas={heading: example.source}, clock=clock, **options)
            program = env.compile(call)._accelerator.program
        except InvalidFormula as error:
            if error.code != "unknown-key":  # Only a call has its types checked where no field is declared.
                raise
            return
        found = [interpreted(program, row) for row in rows]
        for result, wanted in zip(found, expected, strict=True):
            if not checks.beyond_python(wanted):
                assert code_or_value(result) == code_or_value(wanted), (example.source, call)
        tally["served"] += served_alike(program, rows, found, known=rows)
        tally["values"] += sum(not isinstance(each, Failure) for each in found)


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize("check", [check_constants, check_named])
def test_in_python_syntax(check, decimal):
    tally = Counter()

    @checks.runs(80)
    @given(strategies.examples())
    def run(example):
        check(example, tally, decimal=decimal)

    run()
    assert tally["served"] > 0.7 * tally["values"] > 100


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize("check", [check_constants, check_named])
def test_in_spreadsheet_syntax(check, decimal):
    chance, tally = random.Random(None if checks.LONG else check.__name__), Counter()
    for _ in range(checks.scaled(100)):
        check(sheet_strategies.example(chance), tally, decimal=decimal)
    assert tally["served"] > 0.6 * tally["values"] > 100
