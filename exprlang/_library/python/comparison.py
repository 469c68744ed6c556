"""Python's comparisons and membership tests."""

import operator as op
from collections.abc import Callable
from decimal import Decimal
from itertools import chain
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.function import Function, operator
from exprlang._core.parameters import Compared, Role, Value
from exprlang._core.values import ABSENT, CONTAINERS, describe, iterate, plain
from exprlang._library.costs import charge_search
from exprlang._library.dicts import audit, lookup
from exprlang._library.python.arithmetic import mismatch
from exprlang._library.python.parameters import Iterated
from exprlang._library.shared import Shared, shared

_SHALLOW_STEPS = 32  # Anything that weighs less has under eight levels.
_MIXED_PRECISION_STEPS = 8  # A float is written out in full to be compared with a Decimal.


def comparable(values: Any, budget: Budget, rounds: int = 1) -> Any:
    """A plain list or tuple, charged for comparing each of its items `rounds` times."""
    before = budget.steps
    seen: set[type] = set()
    values = plain(values, budget, seen, depth=-1)
    weight = before - budget.steps
    if weight > _SHALLOW_STEPS and not CONTAINERS.isdisjoint(map(type, values)):
        # To order two lists, Python finds the items that differ and then compares those again, at every level.
        rounds *= max(1, _depth(values) >> 2)
    budget.spend(weight * (rounds >> 2))
    if Decimal in seen and (float in seen or int in seen):
        budget.spend(weight * rounds * (_MIXED_PRECISION_STEPS if float in seen else 1))
    if dict in seen:
        _audit_within(values, budget)
    return values


def _depth(values: Any) -> int:
    depth = 0
    while containers := [each for each in values if type(each) in CONTAINERS]:
        values = chain.from_iterable(each.values() if type(each) is dict else each for each in containers)
        depth += 1
    return depth


def _audit_within(value: Any, budget: Budget) -> None:
    if type(value) is dict:
        audit(value, budget)
    budget.spend(len(value) >> 2)
    for item in value.values() if type(value) is dict else value:
        if type(item) in CONTAINERS:
            _audit_within(item, budget)


def _prepared(budget: Budget, left: Any, right: Any) -> Any:
    """Two admitted values, charged and safe to compare."""
    kind, other = type(left), type(right)
    if kind is other:
        if kind is str:
            budget.spend(min(len(left), len(right)) >> 9)
        elif kind is int:
            budget.spend(min(left.bit_length(), right.bit_length()) >> 12)
        elif kind in CONTAINERS and left and right:
            return comparable((left, right), budget)
    if kind is Decimal or other is Decimal:
        budget.spend(_MIXED_PRECISION_STEPS if float in (kind, other) else 0)
        budget.weigh_operand(left)
        budget.weigh_operand(right)
    return left, right


def _comparison(symbol: str, operation: Callable[[Any, Any], bool]) -> Function:
    def apply(budget: Budget, left: Value, right: Value) -> bool:
        left, right = _prepared(budget, left, right)
        try:
            return operation(left, right)
        except TypeError:
            raise mismatch(symbol, left, right) from None

    role = Role.COMPARED if operation in (op.eq, op.ne) else Role.COMPARED | Role.ORDERED
    return Function(apply, symbol, id=f"python.{operation.__name__}", role=role)


def same(budget: Budget, left: Any, right: Any) -> bool:
    """Equality as Python's containers judge it, where even NaN is itself."""
    return left is right or op.eq(*_prepared(budget, left, right))


@operator()
def in_(budget: Budget, item: Compared[Value], container: Compared[Iterated]) -> bool:
    kind = type(container)
    if kind is str:
        if type(item) is not str:
            raise Mismatch(f"only text can be `in` text, not {describe(item)}", "make it text first: str(x)")
        charge_search(budget, container, item)
        return item in container
    if kind is dict:
        return lookup(container, item, budget) is not ABSENT
    if kind is range and type(item) is int:
        budget.weigh_number(item)
        return item in container
    if members := shared(container):
        container = _may_equal(plain(item, budget) if type(item) is tuple else item, members, budget)
    return any(same(budget, each, item) for each in iterate(container, budget))


def _may_equal(item: Any, members: Shared, budget: Budget) -> Any:
    """Those of a constant's members that have the item's hash."""
    budget.spend(1 + (len(item) >> 9 if type(item) is str else 0))
    budget.weigh_operand(item)
    label = _label(item)
    return members.value if label is None else members.note(_by_hash).get(label, ())


def rivals(members: Shared) -> int:
    """The most members of a constant that one `in` compares a single value with."""
    return max(map(len, members.note(_by_hash).values()), default=0)


def _label(value: Any) -> str | None:
    """The hash as text, which is salted: no choice of numbers makes the index itself slow."""
    try:
        return str(hash(value))
    except TypeError:
        return None


def _by_hash(members: Shared) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for each in members.value:
        if (label := _label(each)) is not None:
            alike = found.setdefault(label, [])
            if not (alike and type(each) is type(alike[-1]) and each == alike[-1]):
                alike.append(each)
    return found


@operator()
def not_in(budget: Budget, item: Compared[Value], container: Compared[Iterated]) -> bool:
    return not in_.body(budget, item, container)


@operator(role=Role.BLANK)
def is_(left: Value, right: Value) -> bool:
    return left is right


@operator(role=Role.BLANK)
def is_not(left: Value, right: Value) -> bool:
    return left is not right


COMPARISONS = {
    "==": _comparison("==", op.eq),
    "!=": _comparison("!=", op.ne),
    "<": _comparison("<", op.lt),
    "<=": _comparison("<=", op.le),
    ">": _comparison(">", op.gt),
    ">=": _comparison(">=", op.ge),
    "in": in_,
    "not in": not_in,
    "is": is_,
    "is not": is_not,
}
