import copy
import pickle
import pickletools
import traceback
from types import SimpleNamespace
from typing import NotRequired, TypedDict

import pytest

import exprlang
from exprlang import Environment, Limits


class Order(TypedDict):
    price: float
    note: NotRequired[str]


ENV = Environment(fields=Order, limits=Limits(steps=500), decimal=True)
ANALYSIS = ENV.check("price + prise")
FORMULA = ENV.compile("[price, note]", returns=list)
(ERROR,) = FORMULA.evaluate_many([{}], return_errors=True)
SHOWN = [
    (ENV, {"compile", "evaluate", "check", "complete", "signature", "functions", "rename", "template"}),
    (
        FORMULA,
        {"source", "fields", "paths", "uses_clock", "tier", "explain", "plan"}
        | {"evaluate", "evaluate_many", "evaluate_frame", "aevaluate"},
    ),
    (ANALYSIS, {"ok", "tier", "fields", "paths", "uses_clock", "type", "python_type", "diagnostics"}),
    (ANALYSIS.diagnostics[0], {"severity", "code", "message", "hint", "span"}),
    (ERROR.span, {"start", "end", "line", "column"}),
    (Limits(), {"source_bytes", "depth", "steps", "memory_bytes", "int_bits"}),
    (ENV.complete("pri", 3)[0], {"label", "kind", "insert", "span", "detail", "doc"}),
    (
        FORMULA.explain({"price": 1}),
        {"text", "span", "value", "has_value", "error", "skipped", "children", "omitted", "note"},
    ),
]


@pytest.mark.parametrize(("thing", "names"), SHOWN, ids=[type(thing).__name__ for thing, _ in SHOWN])
def test_it_shows_only_what_is_promised_and_none_of_that_can_change(thing, names):
    assert {name for name in dir(thing) if not name.startswith("_")} == names
    assert " at 0x" not in repr(thing)
    for name in names:
        with pytest.raises(AttributeError):
            setattr(thing, name, None)
        with pytest.raises(AttributeError):
            delattr(thing, name)


def test_an_environment_prints_the_options_that_were_chosen():
    assert repr(Environment()) == "Environment()"
    chosen = Environment(fields=Order, functions={"size": len}, missing="none")
    assert repr(chosen) == "Environment(fields=['price', 'note'], functions=['size'], missing='none')"
    assert repr(Environment(fields=[])) == "Environment(fields=[])"


def test_the_type_of_an_analysis_is_text():
    assert ENV.check("[note]").type == "list[str | None]"


def test_a_traceback_names_the_public_class():
    assert traceback.format_exception_only(ERROR)[0].startswith("exprlang.EvaluationError: error[missing-field]")


def test_a_pickle_names_no_private_module():
    row = exprlang.as_row(SimpleNamespace(price=2, secret=3), ["price"])
    # Once Dask has run in this process, an error's traceback is pickled too.
    stored = pickle.dumps([ENV, FORMULA, ERROR.with_traceback(None), row])
    words = [word for _, word, _ in pickletools.genops(stored) if isinstance(word, str)]
    assert {word for word in words if word.startswith("exprlang")} == {"exprlang"}
    env, formula, error, row = pickle.loads(stored)
    assert (repr(env), formula.evaluate(row), str(error), dict(row)) == (repr(ENV), [2, None], str(ERROR), {"price": 2})


def test_a_copy_of_an_environment_shares_its_formulas():
    assert copy.deepcopy(ENV).compile("price * 2") is ENV.compile("price * 2")
