"""Python's displays, subscripts and slices."""

from typing import Annotated, Any

from exprlang._core.budget import ITEM_BYTES, OBJECT_BYTES, Budget
from exprlang._core.errors.exceptions import Mismatch, MissingKey, OutOfRange
from exprlang._core.errors.quoting import closest, keys_to_compare, quoted, shorten, when_read
from exprlang._core.function import Shape, operator
from exprlang._core.parameters import Returned, Role, Value
from exprlang._core.values import ABSENT, admit, describe
from exprlang._library.dicts import build_dict, lookup
from exprlang._library.python import results
from exprlang._library.python.arithmetic import allocate_like
from exprlang._library.python.parameters import Keyed

_INDEXED = (list, str, tuple)
Sequential = Annotated[Value, Role.TEXT | Role.ITEMS]


@operator(gives=results.a_list_display)
def make_list(budget: Budget, *items: Returned[Value]) -> list[Any]:
    budget.allocate(OBJECT_BYTES + ITEM_BYTES * len(items))
    return list(items)


@operator(gives=results.a_tuple_display)
def make_tuple(budget: Budget, *items: Returned[Value]) -> tuple[Any, ...]:
    budget.allocate(OBJECT_BYTES + ITEM_BYTES * len(items))
    return items


@operator(gives=results.a_dict_display)
def make_dict(budget: Budget, *keys_and_values: Value) -> dict[Any, Any]:
    budget.spend(2)
    return build_dict(zip(keys_and_values[::2], keys_and_values[1::2], strict=True), budget)


@operator(gives=results.a_set_display)
def make_set(budget: Budget, *members: Returned[Value]) -> dict[Any, Any]:
    """A set only ever follows `in`, where a dict's keys serve as well."""
    budget.spend(2)
    return build_dict(((member, None) for member in members), budget)


@operator(gives=results.a_member, shape=Shape.SCALAR)
def subscript(budget: Budget, container: Sequential, key: Keyed) -> Any:
    if type(container) is dict:
        if (item := lookup(container, key, budget)) is ABSENT:
            raise missing_key(container, key)
        return admit(item, budget)
    if type(container) not in _INDEXED:
        hint = 'get(x, "key", default) reads through a blank' if container is None else None
        raise Mismatch(f"cannot use [ ] on {describe(container)}", hint)
    if type(key) not in (int, bool):
        each = type(key) is str and type(container) is not str
        hint = f"to read it from each item: [x[{quoted(shorten(key))}] for x in items]" if each else None
        raise Mismatch(f"a position in {describe(container)} must be a whole number, not {describe(key)}", hint)
    if not -len(container) <= key < len(container):
        message = f"the position is outside {describe(container)} of length {len(container)}"
        raise OutOfRange(message, "the first position is 0, and the last is -1" if container else None)
    return admit(container[key], budget)


def missing_key(container: dict[Any, Any], key: object) -> MissingKey:
    if type(key) is not str:
        shown = key if type(key) is int and key.bit_length() < 64 else f"for {describe(key)}"
        return MissingKey(f"there is no key {shown}")
    hint = when_read(_suggest_key, key, keys_to_compare(container))
    return MissingKey(f"there is no key {quoted(shorten(key))}", hint)


def _suggest_key(key: str, known: list[str]) -> str:
    match = closest(key, known)
    return f"did you mean {quoted(shorten(match))}?" if match else "get(x, key, default) gives a default instead"


@operator(gives=results.a_slice, shape=Shape.SCALAR)
def slice_(budget: Budget, sequence: Sequential, bounds: Value) -> Any:
    start, stop, step = bounds
    if type(sequence) not in _INDEXED:
        raise Mismatch(f"cannot slice {describe(sequence)}")
    for bound in bounds:
        if bound is not None and type(bound) not in (int, bool):
            raise Mismatch(f"the bounds of a slice must be whole numbers, not {describe(bound)}")
        budget.weigh_operand(bound)
    budget.spend(1)
    allocate_like(budget, sequence, len(range(len(sequence))[start:stop:step]))
    return sequence[start:stop:step]
