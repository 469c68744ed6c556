"""Compiled code agrees with the interpreter under declared types, `returns=`, and a set's failed fields."""

import random
from collections import Counter
from decimal import Decimal

import pytest

from exprlang import Environment, EvaluationError, InvalidFormula
from exprlang._core.rows import Failed
from tests.compiler.running import Compiled, clock, interpreted, program_of, served_alike, typed
from tests.properties import checks, sheet_strategies, strategies

RETURNS = [bool, int, float, Decimal, str, float | None, int | str, list[float]]
DECLARABLE = [bool, int, float, Decimal, str, list, dict]


def test_rows_may_break_their_declaration():
    chance, tally = random.Random(0), Counter()
    for _ in range(checks.scaled(150)):
        example = strategies.example(chance)
        fields = {name: type(value) if type(value) in DECLARABLE else object for name, value in example.rows[0].items()}
        try:
            program = program_of(example.source, fields=fields)
        except InvalidFormula:
            continue
        rows = example.host_rows
        expected = [interpreted(program, row) for row in rows]
        for known in [], rows[-2:]:  # With no row known, the declaration is all that the compiler has.
            tally["served"] += served_alike(program, rows, expected, known=known)
        tally["rows"] += 2 * len(example.rows)
    assert tally["served"] > 0.2 * tally["rows"] > 0


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize("syntax", [strategies, sheet_strategies], ids=["python", "sheet"])
def test_failed_fields_and_a_wanted_type(syntax, decimal):
    chance, served = random.Random(1), 0
    failed = Failed(EvaluationError("it failed", code="#DIV/0!"))
    for _ in range(checks.scaled(40)):
        example = syntax.example(chance)
        rows = example.rows + [row | {chance.choice(list(row)): failed} for row in example.rows[:3] if row]
        for returns in None, chance.choice(RETURNS):
            formula = Environment(clock=clock, decimal=decimal).compile(example.source, returns=returns)
            program = formula._accelerator.program
            served += served_alike(program, rows, [interpreted(program, row) for row in rows], known=rows)
    assert served > 100


@pytest.mark.parametrize("function", ["matches", "fullmatch"])
def test_a_bad_pattern_fails_only_the_rows_that_reach_it(function):
    program = program_of(f'{function}(name, "(") if qty > 9 else False', fields={"name": str, "qty": int})
    compiled = Compiled(program, [{"name": "a", "qty": 1}])
    assert compiled.serve({"name": "a", "qty": 2}) == (typed(False), True)
    assert "is not a pattern" in compiled.serve({"name": "a", "qty": 10})[0].message


def test_a_name_that_is_read_both_whole_and_as_a_path():
    program = program_of('={a.b}&"|"&FIELD("a.b")', missing="none")
    assert Compiled(program, [{"a.b": None}]).evaluate({"a": {"b": 1}}) == "1|"
