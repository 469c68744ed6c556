import inspect
from itertools import islice

import pytest

from exprlang._core.function import Function
from exprlang._core.parameters import Value
from exprlang._library import python
from exprlang._library.costs import ByLength
from exprlang._library.python import FUNCTIONS, dots
from tests.costs import capped, walk
from tests.costs.arguments import hostile
from tests.costs.meter import Scale

SCALE = Scale(100)


@pytest.fixture(scope="module", autouse=True)
def _made_once_for_all_children():
    capped.load_lazy_parts(SCALE.environment)
    for copy in 0, 1:
        hostile(SCALE.size, copy)


def first_faults(target, count):
    return capped.call(lambda: list(islice(walk.faults(target, SCALE), count)))


@pytest.mark.parametrize("name", walk.TARGETS)
def test_work_is_charged_for(name):
    assert first_faults(walk.TARGETS[name], 5) == []


def test_no_function_or_operator_of_the_python_syntax_is_left_out():
    modules = [module for module in vars(python).values() if inspect.ismodule(module)]
    modules = [module for module in modules if module.__package__ == python.__name__]
    values = [value for module in modules for value in vars(module).values()]
    values += [item for value in values if type(value) is dict for item in value.values()]
    declared = {value for value in values if isinstance(value, Function)}
    declared -= {dots.DOT_PAST_BLANK, dots.OPTIONAL_DOT}  # They have the body of `DOT`.
    assert declared == {target.function for target in walk.TARGETS.values()}


# Each is wrong by ten times the allowance or more, so that no machine's speed or noise hides it.
def scans(text: str) -> bool:
    return (text * 50).isalpha()


def compares_all(text: str, other: str) -> int:
    return sum(map(other.count, text[:2000] * 10))


def copies(items: Value) -> Value:
    return items * 20 if type(items) is list else None


@pytest.mark.parametrize(
    ("function", "fault"),
    [
        (Function(scans, steps=2), "time"),
        (Function(compares_all, steps=2, cost=ByLength()), "time"),
        (Function(copies, steps=100), "memory"),
    ],
    ids=["no cost", "linear for quadratic", "steps for memory"],
)
def test_a_wrong_cost_is_found(function, fault, monkeypatch):
    monkeypatch.setitem(FUNCTIONS, function.name, function)
    faults = walk.faults(walk.Target(function, walk.PYTHON), SCALE)
    assert capped.call(lambda: any(each.startswith(fault) for each in faults))


def test_an_allocation_that_only_the_cap_stops_is_found(monkeypatch):
    def pads(width: int) -> str:
        return " " * width

    monkeypatch.setitem(FUNCTIONS, "pads", Function(pads, steps=2))
    with pytest.raises(capped.Died):
        first_faults(walk.Target(FUNCTIONS["pads"], walk.PYTHON), 5)
