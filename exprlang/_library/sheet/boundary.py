"""Where data enters and leaves a spreadsheet formula: paths, fields as cells, and results."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any

from exprlang._core.budget import ITEM_BYTES, OBJECT_BYTES, UNLIMITED, Budget
from exprlang._core.errors import EvaluationError
from exprlang._core.errors.faults import Fault, Unhandled
from exprlang._core.errors.quoting import did_you_mean, keys_to_compare, shorten, when_read
from exprlang._core.function import Function, Shape, operator
from exprlang._core.limits import exceeded
from exprlang._core.parameters import Role, Value
from exprlang._core.values import ABSENT, admit, describe, gather
from exprlang._library.dicts import lookup
from exprlang._library.shared import Shared, shared
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import is_whole, out_of_range
from exprlang._library.sheet.constant_ranges import key_counts, member_of_each
from exprlang._library.sheet.grids import ARRAYS, DIRECTED


@dataclass(frozen=True, slots=True)
class Step:
    """One key of a path, and those after it."""

    key: str
    rest: str
    """This key and the following ones as one dotted key, which wins if a dict has it."""
    optional: bool
    following: "Step | None"

    @property
    def is_position(self) -> bool:
        return self.key.isdecimal() and len(self.key) < 10


@operator("sheet")
def follow(budget: Budget, value: Value, step: Value) -> Any:
    return _follow(budget, value, step, depth=0)


def _follow(budget: Budget, value: Any, step: Step | None, depth: int) -> Any:
    if step is None or value is None:
        return value
    budget.spend(2)
    if depth > budget.limits.depth:
        raise exceeded(budget.limits, "depth")
    if type(value) in ARRAYS:
        if not step.is_position:
            return _through(budget, value, step, depth)
        found = value[int(step.key)] if int(step.key) < len(value) else ABSENT
    elif type(value) is dict:
        if step.following and (found := lookup(value, step.rest, budget)) is not ABSENT:
            return admit(found, budget)
        found = lookup(value, step.key, budget)
    else:
        found = ABSENT
    if found is ABSENT and not step.optional:
        raise _missing_step(value, step.key)
    return None if found is ABSENT else _follow(budget, admit(found, budget), step.following, depth + 1)


def _through(budget: Budget, items: Any, step: Step, depth: int) -> list[Any]:
    if (records := shared(items)) and (column := _column(records, step)):
        return _through(budget, column, step.following, depth + 2) if step.following else column
    found: list[Any] = []
    for item in gather(items, budget):
        value = _follow(budget, item, step, depth + 1)
        values = value if type(value) in ARRAYS else (value,)
        budget.allocate(ITEM_BYTES * len(values))
        found += values
    return found


def _column(records: Shared, step: Step) -> list[Any] | None:
    """What this one key gives, if it is kept and the rest of the path can be followed from there."""
    if step.following and (step.following.is_position or step.rest in records.note(key_counts)):
        return None
    return member_of_each(records, step.key, optional=step.optional)


def _missing_step(value: Any, key: str) -> EvaluationError:
    hint = when_read(did_you_mean, key, keys_to_compare(value) if type(value) is dict else ())
    holder = describe([] if type(value) in DIRECTED else value)
    return EvaluationError(f"{holder} on this path has no `{shorten(key)}`", code="missing-field", hint=hint)


class AsCell(Function):
    """Marks a field's value as a cell, by making it a range, unless its type counts the same either way."""

    def __init__(self, unchanged: frozenset[type]) -> None:
        self.unchanged = unchanged | ARRAYS

        def as_cell(value: Annotated[Value, Role.ITEMS]) -> Any:
            return value if type(value) in self.unchanged else [value]

        super().__init__(
            as_cell,
            id="sheet.as_cell",
            gives=partial(results.a_range, self.unchanged),
            shape=Shape.SCALAR,
            implicit=True,
        )


as_cell = cache(AsCell)


@operator("sheet", gives=results.nothing)
def make_fault(code: Value) -> Fault:
    return Fault(code, f"the formula gives {code}")


@operator("sheet", gives=results.exported, implicit=True)
def export(budget: Budget, value: Value) -> Any:
    """A value as Python code should see it, or the first fault in it."""
    if type(value) in ARRAYS and (table := shared(value)) and (kept := table.note(_exported_constant)):
        return kept.value
    try:
        return _exported(budget, value, depth=0)
    except Unhandled as unhandled:
        return unhandled.fault


def _exported_constant(table: Shared) -> Shared | None:
    """So that a named formula in Python syntax still gets a list with an index."""
    try:
        return table.derive(_exported(Budget(UNLIMITED), table.value, depth=0))
    except Unhandled:
        return None


@operator("sheet", gives=results.exported, implicit=True)
def finish(budget: Budget, value: Value) -> Any:
    """The formula's result."""
    return _exported(budget, value, depth=0)


def _exported(budget: Budget, value: Any, depth: int) -> Any:
    kind = type(value)
    if kind is Fault:
        raise Unhandled(value)
    if kind is float:
        if not math.isfinite(value):
            raise Unhandled(out_of_range())
        return int(value) if is_whole(value) else value
    if kind not in ARRAYS:
        return value
    if depth >= budget.limits.depth:
        raise exceeded(budget.limits, "depth")
    budget.spend(2 + len(value))
    budget.allocate(OBJECT_BYTES + ITEM_BYTES * len(value))
    return [_exported(budget, item if type(item) is Fault else admit(item, budget), depth + 1) for item in value]
