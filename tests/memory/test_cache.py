"""The cache tells tenants apart in constant time, and lets go of those that are dropped."""

import dataclasses
import gc
import weakref
from datetime import date
from typing import Annotated, Literal

import pytest

from exprlang import Environment, FieldSet, InvalidFormula
from exprlang._api import cache as cache


def twice(value):
    return 2 * value


def tree():
    node = {"value": int}
    node["next"] = node
    return node


@pytest.mark.parametrize(
    "fields",
    [
        lambda: ["x"],
        lambda: {"x": int, "kind": Literal["a", "b"], "due": date | None},
        lambda: {"x": int, "order": {"lines": list[tree()]}},
        lambda: {"x": int, "tags": list[Annotated[str, "a tag"]]},
        lambda: {"x": int, "chain": tree()},
    ],
)
def test_an_environment_for_each_request_finds_its_formulas(fields):
    compiled = Environment(fields=fields(), functions={"twice": twice}).compile("twice(x)")
    assert Environment(fields=fields(), functions={"twice": twice}).compile("twice(x)") is compiled


def test_many_tenants_may_share_their_functions_and_make_an_environment_for_each_request():
    functions = {"half": lambda value: value / 2}

    def compiled():
        return [Environment(fields=["x", f"y{at}"], functions=functions).compile("half(x)") for at in range(200)]

    assert compiled() == compiled()


def test_declarations_that_differ_share_nothing():
    kinds = [int, int | None, Literal[1], Literal[True], Literal["1"], list[int], list[str], {"a": int}, {"b": int}]
    kinds += [{"a": {"b": int}}, {"a": {"b": str}}, tuple[int, tuple[int]], tuple[tuple[int], int], dict[str, int]]
    environments = [Environment(fields={"x": kind}) for kind in kinds]
    assert len({id(each.compile("x")) for each in environments}) == len(kinds)


def test_a_cached_call_compares_no_declaration():
    compared = []

    class Watched(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            compared.append(other)
            return str.__eq__(self, other)

    tenants = [Environment(fields={Watched("x"): int, "kind": Literal[f"k{at // 2}"]}) for at in range(200)]
    formulas = [each.compile("1 + 1") for each in tenants]
    compared.clear()
    assert [each.compile("1 + 1") for each in tenants] == formulas
    assert compared == []
    assert len(set(formulas)) == 100


class Data:
    def rate(self, value):
        return value


OPTIONS = {
    "closure": lambda data: {"functions": {"rate": lambda value: data.rate(value)}},
    "method": lambda data: {"functions": {"rate": data.rate}},
    "clock": lambda data: {"functions": {"rate": twice}, "clock": lambda: data},
}


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("at_once", [False, True])
def test_dropped_environments_let_go_of_the_hosts_objects(options, at_once, no_collector):
    watched, tenants = [], []
    for _ in range(100):
        watched.append(weakref.ref(data := Data()))
        tenants.append(Environment(**OPTIONS[options](data)))
        assert tenants[-1].evaluate("rate(x)", {"x": 0}) == 0
        assert list(tenants[-1].compile("=rate(x)").evaluate_many([{"x": 0}] * 3)) == [0] * 3
        if not at_once:
            tenants.clear()
    tenants.clear()
    assert sum(each() is not None for each in watched) <= cache.KEPT_OBJECTS


def test_dropped_environments_let_go_of_their_classes():
    watched = []
    for _ in range(100):
        watched.append(weakref.ref(order := dataclasses.make_dataclass("Order", [("total", int)])))
        assert Environment(fields={"order": order}).evaluate("order['total']", {"order": {"total": 1}}) == 1
    gc.collect()
    assert sum(each() is not None for each in watched) <= cache.KEPT_OBJECTS


def test_dropped_environments_let_go_of_their_fields(no_collector):
    watched = []
    for at in range(200):
        environment = Environment(fields={f"t{at}_{place}": int for place in range(1000)})
        environment.compile(f"t{at}_0 + 1")
        watched.append(weakref.ref(environment._schema))
    assert sum(each() is not None for each in watched) < 70


def test_a_formula_outlives_its_environment():
    evaluate = Environment(functions={"half": lambda value: value / 2}).compile("half(x)").evaluate
    for _ in range(2 * cache.KEPT_OBJECTS):
        Environment(functions={"other": lambda: 1}).compile("other()")
    cold = evaluate.__code__
    assert [evaluate({"x": 4}) for _ in range(100)] == [2] * 100
    assert evaluate.__code__ is not cold


def test_the_fields_of_a_set_share_their_declaration():
    env = Environment(fields={"a": int, "b": str})
    fields = FieldSet({"a": "str(a * 2)", "b": "b + a"}, evaluator=env)
    assert fields.evaluate({"a": 1, "b": "x"}) == {"a": "2", "b": "x2"}
    one, other = (formula._evaluator()._schema for formula in fields.formulas.values())
    assert one.names is other.names
    with pytest.raises(InvalidFormula, match="field `b`"):
        FieldSet({"a": "a + 1", "b": "b + 1"}, evaluator=env)
