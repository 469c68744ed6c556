import math
import pickle
import pickletools
import subprocess
import sys

import pytest

import escalate
from exprlang import Environment, EvaluationError, FieldSet, Limits, Rule, RuleSet, Summary

ENV = Environment(
    fields={"n": float, "name": str, "note": str | None},
    functions={"root": math.sqrt},
    limits=Limits(steps=5000),
    timezone="Asia/Tokyo",
)
ROW = {"n": 4.0, "name": "ada"}


def everything(evaluator, title):
    return [
        evaluator.compile("[root(n), note]"),
        evaluator.compile(title),
        FieldSet({"a": "=b*2", "b": "root(n)", "c": title}, evaluator=evaluator),
        RuleSet([Rule("r", when="n > 1", then={"c": title})], evaluator=evaluator),
    ]


def test_they_work_in_another_process(engine):
    things = everything(ENV, "upper(name)") + everything(engine.using(ENV), "name.title()")
    expected = [thing.evaluate(ROW) for thing in things]
    program = "import pickle, sys; t, r = pickle.load(sys.stdin.buffer); print([each.evaluate(r) for each in t])"
    done = subprocess.run([sys.executable, "-c", program], input=pickle.dumps((things, ROW)), capture_output=True)
    assert done.stdout.decode().strip() == repr(expected), done.stderr


def test_a_hot_formula_pickles_as_its_source_and_options():
    things = [*everything(ENV, "upper(name)"), Summary({"total": "sum(n)"}, by=["name"], evaluator=ENV)]
    cold = pickle.dumps(things)
    for thing in things[:-1] * 100:
        thing.evaluate(ROW)
    assert pickle.dumps(things) == cold
    arguments = [argument for _, argument, _ in pickletools.genops(cold)]
    assert "[root(n), note]" in arguments
    assert not any(isinstance(argument, bytes) for argument in arguments)
    *_, summary = loaded = pickle.loads(cold)
    assert summary.evaluate([ROW]) == [{"name": "ada", "total": 4.0}]
    assert loaded[0]._evaluator()._options() == ENV._options()


def test_an_engine_leaves_its_token_behind_and_its_copies_share_guests():
    with escalate.Engine(sandbox="http://127.0.0.1:1", token="secret-token") as remote:
        assert b"secret-token" not in pickle.dumps(remote.compile("name.title()"))
    with escalate.Engine(sandbox="process") as local:
        first, second = (pickle.loads(pickle.dumps(local)) for _ in range(2))
    assert first._sandbox is second._sandbox


def test_errors_pickle_whole():
    with pytest.raises(EvaluationError) as caught:
        FieldSet({"a": "1 / 0"}).evaluate()
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
