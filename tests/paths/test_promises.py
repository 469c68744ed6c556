"""Data outside `paths` never matters, and a renamed key never changes a value."""

import itertools
import random
from collections import Counter

import pytest

from escalate import Engine
from exprlang import Environment, FormulaError, InvalidFormula
from exprlang._library.python import FUNCTIONS
from exprlang._library.sheet import SHEET_FUNCTIONS
from tests.compiler.running import clock, typed
from tests.paths import linked
from tests.properties import checks, sheet_strategies, strategies

ENV = Environment(dots=True, clock=clock, **linked.BEYOND)
DECLARED = Environment(
    dots=True,
    fields={"Order": dict, "Customer": dict, "Lines": list, "Sales": dict, "n": int, "key": str},
    **linked.BEYOND,
)
OWNERS = [("Lines",), ("Customer",), ("Order",), ("Order", "Lines"), ("Order", "Customer"), ("Sales", "2024")]


def outcomes(formula, rows):
    found = formula.evaluate_many(rows, return_errors=True)
    return [each.code if isinstance(each, FormulaError) else typed(each) for each in found]


def check_promises(evaluator, source, chance, tally):
    formula, rows = evaluator.compile(source), [linked.row(chance) for _ in range(3)]
    assert evaluator.check(source).paths == formula.paths, source
    found = outcomes(formula, [*rows, *(linked.disturbed(chance, row, formula.paths) for row in rows)])
    assert found[:3] == found[3:], (source, formula.paths)
    tally["values"] += type(found[0]) is not str
    tally["deep"] += any(path[1:] for path in formula.paths)

    owner = chance.choice([each for each in OWNERS if each[0] in formula.fields] or OWNERS)
    path, new = (*owner, chance.choice(["Net", "Net", "Qty", "Parts"])), chance.choice(["Amount", "a b", "items"])
    if (deep := sorted(each for each in formula.paths if each[1:])) and chance.random() < 0.6:
        read = chance.choice(deep)
        path = read[: chance.randint(2, len(read))]
    try:
        text = evaluator.rename(source, path, new)
    except InvalidFormula as error:
        if error.code != "cannot-rename":
            raise
        return
    moved = [linked.renamed(row, path, new) for row in rows]
    assert outcomes(evaluator.compile(text), moved) == found[:3], (source, path, text)
    tally["renamed"] += text != source


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize(("sign", "forms"), [("", linked.PYTHON), ("=", linked.SHEET)], ids=["python", "sheet"])
def test_in_the_fast_tier(sign, forms, decimal):
    chance, tally, count = random.Random(15 + decimal), Counter(), checks.scaled(150)
    for _ in range(count):
        source = sign + linked.write(chance, forms, chance.choice(["<V>"] * 8 + ["<L>", "<R>"]), depth=4)
        check_promises(Environment(dots=True, decimal=decimal, **linked.BEYOND), source, chance, tally)
        assert DECLARED.check(source).paths == ENV.compile(source).paths, source
    assert min(tally["values"], tally["deep"]) > count / 3
    assert tally["renamed"] > count / 10


@pytest.mark.parametrize(("sign", "forms"), [("", linked.PYTHON), ("=", linked.SHEET)], ids=["python", "sheet"])
def test_a_path_that_is_left_out_shows(sign, forms):
    chance, shown = random.Random(15), 0
    for _ in range(40):
        formula = ENV.compile(sign + linked.write(chance, forms, "<V>"))
        rows, fewer = [linked.row(chance) for _ in range(3)], sorted(formula.paths)[:-1]
        shown += outcomes(formula, [linked.disturbed(chance, row, fewer) for row in rows]) != outcomes(formula, rows)
    assert shown > 20


def test_in_a_real_guest():
    chance, tally = random.Random(15), Counter()
    with Engine(ENV, sandbox="process") as engine:
        for template in linked.STATEMENTS * checks.scaled(3):
            check_promises(engine, linked.write(chance, linked.PYTHON, template, depth=2), chance, tally)
    assert min(tally["values"], tally["deep"]) > 15
    assert tally["renamed"]


@pytest.mark.parametrize("generator", [strategies, sheet_strategies])
def test_with_the_whole_library(generator):
    chance = random.Random(15)
    for _ in range(checks.scaled(200)):
        example = generator.example(chance)
        formula = ENV.compile(example.source)
        assert {path[0] for path in formula.paths} == formula.fields, example.source
        rows = example.rows[:3]
        changed = [linked.disturbed(chance, row, formula.paths) for row in rows]
        assert outcomes(formula, changed) == outcomes(formula, rows), example.source


def test_no_function_looks_into_a_record_that_it_is_taken_to_pass_on_or_to_count():
    """What a function does with records is read off its declaration, which must therefore be true."""
    chance, tried = random.Random(15), 0
    row = {"L": [{"a": 1, "b": b} for b in (2, 1, 2)], "R": {"a": 1, "b": {"a": 2}}, "k": "b"}
    calls = [(name, "[x['a'] for x in {}]", "get({}, 'a')", "{}") for name in FUNCTIONS]
    calls += [(name, "=LET(x, {}, x.a)", "={}") for name in SHEET_FUNCTIONS]
    shapes = [", ".join(each) for count in (1, 2) for each in itertools.product(["L", "R", "1", "k"], repeat=count)]
    for name, *uses in calls:
        for use, given in itertools.product(uses, [*shapes, "1, L, L", "k, R, R", "L, L, L", "L, 1, 1"]):
            try:
                formula = ENV.compile(source := use.format(f"{name}({given})"))
            except FormulaError:
                continue
            wanted = outcomes(formula, [row])
            if type(wanted[0]) is str:
                continue
            if any(path[1:] for path in formula.paths):
                tried += 1
                changed = [linked.disturbed(chance, row, formula.paths) for _ in range(4)]
                assert outcomes(formula, changed) == wanted * 4, source
            for field in formula.fields - {"k"}:
                try:
                    text = ENV.rename(source, (field, "b"), "other")
                except InvalidFormula:
                    continue
                assert outcomes(ENV.compile(text), [linked.renamed(row, (field, "b"), "other")]) == wanted, source
    assert tried > 100
