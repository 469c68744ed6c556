"""Keeps the containers of constants inside the formula."""

from typing import Any

from exprlang._core.budget import ENTRY_BYTES, OBJECT_BYTES, SLOT_BYTES, Budget
from exprlang._core.function import Shape, operator
from exprlang._core.limits import exceeded
from exprlang._core.parameters import Returned, Value
from exprlang._core.values import CONTAINERS


@operator("core", gives=lambda value: value, implicit=True, shape=Shape.SCALAR)
def detach(budget: Budget, value: Returned[Value]) -> Any:
    """A copy that the host may change."""
    return _copied(budget, value, 0) if type(value) in CONTAINERS else value


def _copied(budget: Budget, value: Any, depth: int) -> Any:
    if depth >= budget.limits.depth:
        raise exceeded(budget.limits, "depth")
    is_dict = type(value) is dict
    budget.spend(2 + (len(value) >> 3))
    budget.allocate(OBJECT_BYTES + (ENTRY_BYTES if is_dict else SLOT_BYTES) * len(value))
    items = value.values() if is_dict else value
    if CONTAINERS.isdisjoint(map(type, items)):
        return type(value)(value)
    budget.spend(len(value))
    copies = [_copied(budget, each, depth + 1) if type(each) in CONTAINERS else each for each in items]
    return dict(zip(value, copies, strict=True)) if is_dict else type(value)(copies)
