"""Field sets, summaries, decision tables and flows give over columns what they give by rows."""

import random
from contextlib import suppress

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from exprlang import DecisionTable, Environment, EvaluationError, FieldSet, Flow, FormulaError, Rule, RuleSet, Summary
from exprlang._frames import running, scope
from exprlang._sets.decisions.definition import POLICIES
from exprlang._sets.frames import groups
from tests.frames import awkward
from tests.frames.comparing import cells_of, differences, rows_of, same
from tests.properties import checks

ENV = Environment(**awkward.OPTIONS, dots=True)


@pytest.fixture
def redone(native, monkeypatch):
    """How many rows have been made for the row evaluator."""
    counts, records = [], scope.View._records
    monkeypatch.setattr(running, "SLICE_ROWS", 50)
    monkeypatch.setattr(
        scope.View, "_records", lambda view, places: counts.append(len(places)) or records(view, places)
    )
    return counts


def chance(name):
    return random.Random(None if checks.LONG else name)


def check(subject, frame, expected, first_errors, redone):
    """`expected` has each row's outputs, in which a failed one is its error. Gives how many rows were redone."""
    redone.clear()
    result, errors = subject.evaluate_frame(frame, return_errors=True)
    count, rows = sum(redone), rows_of(frame)
    assert {at: str(error) for at, error in errors.items()} == {at: str(error) for at, error in first_errors.items()}
    for name in expected[0]:
        wanted = [None if isinstance(each[name], FormulaError) else each[name] for each in expected]
        assert not differences(result[name], {}, wanted, rows), (subject, name)
    assert result.columns == list(dict.fromkeys([*frame.columns, *expected[0]]))
    if first_errors:
        with pytest.raises(FormulaError) as raised:
            subject.evaluate_frame(frame)
        assert str(raised.value) == str(first_errors[min(first_errors)])
    return count


def failure_of(evaluate, row):
    try:
        evaluate(row)
    except FormulaError as error:
        return error


def some_fields(generator, names="xisd"):
    """Each takes the name of a column, so the others read it."""
    while True:
        sources = {name: awkward.source(generator, generator.choice(["python", "sheet"])) for name in names}
        with suppress(FormulaError):
            return FieldSet(sources, evaluator=generator.choice([ENV, ENV._replace(decimal=True)]))


def test_fields_that_read_each_other(redone):
    generator, count = chance("fields"), 0
    for _ in range(turns := checks.scaled(120)):
        fields, frame = some_fields(generator), awkward.frame(generator, 60, generator.choice([0, 0.2]))
        rows = frame.to_dicts()
        errors = {at: error for at, row in enumerate(rows) if (error := failure_of(fields.evaluate, row))}
        count += check(fields, frame, list(fields.evaluate_many(rows, return_errors=True)), errors, redone)
    assert count < 0.3 * turns * 60 * 4


def test_a_whole_number_stays_one_for_the_next_field(native):
    fields = FieldSet({"net": "=price*2", "shown": "f'{net}'", "safe": '=IFERROR(each,"-")', "each": "1 / price"})
    result, errors = fields.evaluate_frame(pd.DataFrame({"price": [1.25, 6.0, 0.0]}, [7, 8, 9]), return_errors=True)
    assert result["shown"].to_dict() == {7: "2.5", 8: "12", 9: "0"}
    assert result["safe"].tolist() == [0.8, 1 / 6, "-"]
    assert errors[2].message == "field `each`: division by zero"


CELLS = {
    "x": ["-", "> 100", "[0..100)", "<= 2.675", "null", "not(0.125, 1)", "> y"],
    "i * 2": ["-", "0, 2, 4", ">= 20", "< 9007199254740993", "(0..10]"],
    "s": ["-", "Ada", '"MOW", "gold"', 'not("ada")', '> "b"'],
    "d": ["-", ">= 2024-01-01", "2024-02-29", "null"],
    "p": ["-", "true", "false"],
    "m": ["-", "> 100.5", "0.05"],
}


def some_table(generator):
    inputs = generator.sample(sorted(CELLS), generator.randint(0, 3))
    outputs = generator.choice([["1", "2", "2.5", ""], ["1", "=j", "=y / i", "=round(y, 1)"], ["a", "b", "=upper(t)"]])
    rows = [
        [*(generator.choice(CELLS[each]) for each in inputs), *generator.choices(outputs, k=2)]
        for _ in range(generator.randint(0, 6))
    ]
    policy = generator.choice(["first", "first", *POLICIES])
    options = {"priorities": {"a": [2.5, 2, 1, "a", "b"]}} if POLICIES[policy].is_ranking else {}
    options["defaults"] = generator.choice([None, {"a": 1}])
    options["evaluator"] = generator.choice([ENV, ENV, ENV._replace(decimal=True)])
    return DecisionTable(inputs, ["a", "b"], rows, policy=policy, **options)


def some_rules(generator):
    def source(kind):
        return awkward.formula(generator, awkward.PYTHON, 1, kind)

    outputs = (lambda: {name: source("F") for name in generator.sample("acy", generator.randint(0, 2))},) * 3
    return RuleSet([Rule(f"rule {at}", source("B"), then()) for at, then in enumerate(outputs)], evaluator=ENV)


@pytest.mark.parametrize("is_flow", [False, True])
def test_tables_and_flows(redone, is_flow):
    generator, count, total = chance(f"tables {is_flow}"), 0, 0
    for _ in range(checks.scaled(150)):
        try:
            table = some_table(generator)
            flow = Flow([some_fields(generator, "t"), table, some_rules(generator)] if is_flow else [table])
        except FormulaError:
            continue
        frame = awkward.frame(generator, 60, generator.choice([0, 0.2]))
        outcomes = list(flow.evaluate_many(frame.to_dicts(), return_errors=True))
        errors = {at: each for at, each in enumerate(outcomes) if isinstance(each, FormulaError)}
        expected = [dict.fromkeys(flow._outputs) if at in errors else each for at, each in enumerate(outcomes)]
        count += check(flow if is_flow else table, frame, expected, errors, redone)
        total += 60 * len(flow.steps)
    assert count < 0.3 * total


def test_no_step_runs_after_one_that_failed(native):
    calls = []
    env = Environment(functions={"seen": lambda x: calls.append(x) or x})
    table = DecisionTable(["seen(each)"], ["size"], [["> 1", "big"], ["-", "small"]], evaluator=env)
    result, errors = Flow([FieldSet({"each": "2 / n"}), table]).evaluate_frame(
        pa.table({"n": [1, 0, 2]}), return_errors=True
    )
    assert result.to_pydict() == {"n": [1, 0, 2], "each": [2.0, None, 1.0], "size": ["big", None, "small"]}
    assert (calls, list(errors)) == ([2.0, 1.0], [1])


def test_rows_share_no_list(native):
    table = DecisionTable(["n"], ["tag"], [["> 0", "a"], ["-", "b"]], policy="all")
    first, second = table.evaluate_frame(pd.DataFrame({"n": [1, 2]}))["tag"]
    assert first == second == ["a", "b"]
    assert first is not second


FIGURES = {"sum": "=SUM(x)", "total": "sum(y)", "count": "len(i)", "all": "=TEXTJOIN(1,0,j)", "cost": "=SUM(m)/count"}
FIGURES |= {"nested": "=SUM({order.total})", "loop": "sum(a * 2 for a in x if a)", "first": "min(d, default=None)"}


@pytest.mark.parametrize("few", [1, 10**9])
def test_summaries(redone, monkeypatch, few):
    monkeypatch.setattr(groups, "_ROWS_A_GROUP", few)
    generator = chance("summaries")
    for _ in range(checks.scaled(40)):
        by = generator.sample(["s", "p", "single", "tier", "huge", "n", "at", "order", "e"], generator.randint(0, 2))
        summary = Summary(FIGURES, by=by)
        frame = awkward.frame(generator, generator.choice([1, 130]), generator.choice([0, 0.1, 0.9]))
        frame = frame.head(generator.choice([0, 200, 200, 200]))
        expected = summary.evaluate(frame.to_dicts(), return_errors=True)
        redone.clear()
        result, errors = summary.evaluate_frame(frame, return_errors=True)
        assert not redone or {"order", "huge", "n"} & {*by}
        assert result.columns == [*by, *FIGURES]
        for name in result.columns:
            wanted = [None if isinstance(each[name], FormulaError) else each[name] for each in expected]
            assert all(same(*pair) for pair in zip(cells_of(result[name]), wanted, strict=True)), (by, name)
        assert list(errors) == [at for at, each in enumerate(expected) if FormulaError in map(_kind, each.values())]


def _kind(value):
    return FormulaError if isinstance(value, FormulaError) else None


def test_a_summary_adds_in_the_order_of_the_rows():
    frame = pd.DataFrame({"key": [1, 1.0, True, None] * 500, "x": [1e16, 1.0, 0.1, 0.3] * 500}, dtype=object)
    summary = Summary({"sum": "=SUM(x)", "total": "sum(x)"}, by=["key"])
    assert summary.evaluate_frame(frame).to_dict("records") == summary.evaluate(frame.to_dict("records"))
    with pytest.raises(EvaluationError, match="group `1`: field `each`"):
        Summary({"each": "1 / (len(x) - 2)"}, by=["key"]).evaluate_frame(pl.DataFrame({"key": [1, 1], "x": [1, 2]}))


def test_a_sandboxed_step_takes_one_guest(engine, monkeypatch):
    table = DecisionTable(["name.swapcase()"], ["n"], [["A", 1], ["-", "=len(label)"]], evaluator=engine)
    flow, jobs = Flow([FieldSet({"label": "name.title()", "next": "label + '!'"}, evaluator=engine), table]), []
    sandbox = engine.compile("name.title()")._sandbox
    run = sandbox.run
    monkeypatch.setattr(sandbox, "run", lambda job, *rest: jobs.append(len(job.rows)) or run(job, *rest))
    result = flow.evaluate_frame(pl.DataFrame({"name": ["a", "bc"] * 400}))
    assert result.head(2).rows() == [("a", "A", "A!", 1), ("bc", "Bc", "Bc!", 2)]
    assert jobs == [800, 800]
