"""An error that is kept holds no frame, row or cycle."""

import copy
import gc
import pickle
import tracemalloc
import weakref
from types import FrameType

import pytest

import exprlang
from exprlang import Environment, EvaluationError, FieldSet, FormulaError, Rule, RuleSet, Summary
from exprlang._core import syntax
from exprlang._core.interpreter import Interpreter
from tests.language.cases import read_cases

pytestmark = pytest.mark.usefixtures("no_collector")

SIZE, ROWS = 200_000, 40


def refuse(text):
    try:
        return int(text[:1])
    except ValueError as cause:
        raise EvaluationError("refused") from cause


ENV = Environment(functions={"refuse": refuse})
FAILING = [
    "[1 / z for t in ['x' * n]]",
    "[len(t) / z for t in (u + 'y' for u in ['x' * n])]",
    "len('x' * n) / z",
    "{'x' * n: 1}['key']",
    "{'key': 1}['x' * n]",
    "float('x' * n)",
    "refuse('x' * n)",
    "['x' * n, absent]",
    "[t * 10 ** 4 for t in ['x' * n]]",
    '=LET(t, text & "y", LEN(t) / z)',
    '=LET(t, text & "y", f, 1 / z, IF(f, t, t))',
    '=LET(t, text & "y", IFERROR(t + 1, t * 2))',
    '=LET(t, text & "y", refuse(t))',
]


class Row(dict):
    """A dict that a weak reference can watch."""


def rows():
    return ({"z": 0, "n": SIZE, "text": "x" * (SIZE + count)} for count in range(ROWS))


def caught(function, *arguments):
    try:
        function(*arguments)
    except FormulaError as error:
        del arguments  # The caller's own frame is the caller's business.
        return error


def each_caught(function):
    return [caught(function, row) for row in rows()]


WAYS = {
    "batch": lambda source: list(ENV.compile(source).evaluate_many(rows(), return_errors=True)),
    "raised": lambda source: each_caught(ENV.compile(source).evaluate),
    "fields": lambda source: [
        each["a"] for each in FieldSet({"a": source}, evaluator=ENV).evaluate_many(rows(), return_errors=True)
    ],
    "fields raised": lambda source: each_caught(FieldSet({"b": "'x' * n", "a": source}, evaluator=ENV).evaluate),
    "rules": lambda source: [
        each for (each,) in RuleSet([Rule("a", source)], evaluator=ENV).evaluate_many(rows(), return_errors=True)
    ],
    "verdicts": lambda source: [RuleSet([Rule("a", source)], evaluator=ENV).explain(row)[0].error for row in rows()],
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("source", FAILING)
def test_kept_errors_hold_nothing_of_their_evaluations(source, way):
    WAYS[way](source)  # Loads modules.
    tracemalloc.start()
    errors = WAYS[way](source)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [isinstance(each, FormulaError) for each in errors] == [True] * ROWS
    assert held < SIZE * ROWS / 8


def test_compiled_code_forgets_what_it_computed():
    formula = exprlang.compile("len(text + 'y') / z + len(text + 'y')")
    for _ in range(100):
        formula.evaluate({"text": "x", "z": 1})
    frame = caught(formula.evaluate, {"text": "x", "z": 0}).__traceback__.tb_next.tb_frame
    assert len(frame.f_locals) > 1
    assert set(frame.f_locals.values()) == {None}


@pytest.mark.parametrize("source", ["1 / z", "=1 / z", "absent", "z.conjugate() / z"])
def test_no_error_holds_its_row(engine, source):
    for evaluate in engine.compile(source).evaluate, FieldSet({"a": source}, evaluator=engine).evaluate:
        row = Row(z=0)
        watched, error = weakref.ref(row), caught(evaluate, row)
        del row
        assert isinstance(error, FormulaError)
        assert watched() is None
    row = Row(z=0)
    watched, error = weakref.ref(row), caught(engine.evaluate, source, row)
    del row
    assert isinstance(error, FormulaError)
    assert watched() is None


def test_a_summarys_errors_hold_no_column():
    (group,) = Summary({"a": "len(text) / sum(z)"}).evaluate(rows(), return_errors=True)
    assert (group["a"].code, group["a"].__traceback__, group["a"].__context__) == ("division-by-zero", None, None)


def test_a_hosts_cause_stays():
    error = caught(ENV.evaluate, "refuse('x')")
    assert isinstance(error.__cause__, ValueError)


def test_no_case_of_the_language_leaves_a_cycle():
    formulas = []
    for case in read_cases():
        try:
            formulas.append((Environment(**case.options).compile(case.source), case.row))
        except FormulaError:
            continue
    for formula, row in formulas:  # Loads modules.
        caught(formula.evaluate, row)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        for formula, row in formulas:
            caught(formula.evaluate, row)
        gc.collect()
        left = [
            each.f_code if type(each) is FrameType else each._program.source
            for each in gc.garbage
            if type(each) in (FrameType, Interpreter)
        ]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert len(formulas) > 500
    assert left == []


def test_a_hint_is_made_when_read_and_once_for_rows_alike(monkeypatch):
    searches, closest = [], syntax.closest
    monkeypatch.setattr(syntax, "closest", lambda *arguments: searches.append(arguments) or closest(*arguments))
    row = {f"column_{at}": at for at in range(1000)} | {"weight": 1}
    errors = list(exprlang.compile("wieght").evaluate_many([dict(row) for _ in range(20)], return_errors=True))
    assert searches == []
    assert {error.hint for error in errors} == {"did you mean `weight`?"}
    assert len(searches) == 1


@pytest.mark.parametrize("source", ["totl", "order['totl']", "={order.totl}"])
def test_a_late_hint_is_of_the_row_as_it_was_and_survives_copying(source):
    row = {"total": 1, "order": {"total": 1}}
    error = caught(exprlang.evaluate, source, row)
    row["order"].clear()
    row.clear()
    # Once dask is imported, a pickle of the error itself holds its traceback too.
    assert b"exprlang._" not in pickle.dumps(error.__reduce__())
    for each in pickle.loads(pickle.dumps(error)), copy.copy(error), copy.deepcopy(error), error:
        assert "total" in each.hint
