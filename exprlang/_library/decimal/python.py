"""The conversions that the pass adds, and the variants of Python syntax's functions."""

import re
from collections.abc import Sequence, Set
from decimal import Decimal
from functools import partial
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.function import Function, Shape, Variant
from exprlang._core.parameters import Value
from exprlang._core.values import CONTAINERS, DECIMALS
from exprlang._library.decimal.numbers import (
    DECIMAL_BYTES,
    Convert,
    from_float,
    items_without_floats,
    special_operation,
    without_floats,
)
from exprlang._library.python import FUNCTIONS, methods
from exprlang._library.python.arithmetic import BINARY, charge_decimal
from exprlang._library.python.comparison import in_, not_in
from exprlang._library.python.containers import subscript
from exprlang._library.python.formatting import format_
from exprlang._library.python.parameters import Iterated, weigh_numbers
from exprlang._schema.decimal import exact

MAY_EQUAL_FLOATS = CONTAINERS | {Decimal}
"""The keys that could be missed among floats that are not yet converted."""

_DURATION_STEPS = 3
_GROUPED_BY_UNDERSCORE = re.compile(r"(?:.?[<>=^])?[-+ ]?z?\d*_(?:\.\d+)?[eEfFgG%]?", re.DOTALL)
SWAP_SEPARATORS = str.maketrans(",_", "_,")


class Conversion(Function):
    """Converts a float. A `deep` one also converts those within a container.

    `arrays` are subclasses of list and tuple that are not the host's, and keep their type.
    """

    def __init__(
        self,
        word: str,
        convert: Convert,
        *,
        deep: bool = True,
        may_give: Set[type] = frozenset(),
        arrays: Set[type] = frozenset(),
    ) -> None:
        self.convert, self.deep = convert, deep

        def exactly(budget: Budget, value: Value) -> Any:
            if type(value) in arrays:
                return items_without_floats(value, budget, convert, depth=1)
            return without_floats(value, budget, convert) if deep or type(value) is float else value

        super().__init__(exactly, id=f"decimal.{word}", gives=partial(exact, deep=deep, also=may_give), implicit=True)


DATA = Conversion("data", from_float)
NUMBER = Conversion("number", from_float, deep=False)


def _arithmetic(usual: Function) -> Function:
    symbol = usual.name

    def apply(budget: Budget, left: Value, right: Value) -> Any:
        if (operation := special_operation(symbol, left, right)) is None:
            return usual.body(budget, left, right)
        budget.spend(_DURATION_STEPS)
        budget.weigh_operand(left)
        budget.weigh_operand(right)
        charge_decimal(budget, symbol, left, right)
        return operation(DECIMALS, left, right)

    return usual.vary(Variant.DECIMAL, body=apply)


def _lookup(usual: Function) -> Function:
    def apply(budget: Budget, container: Value, key: Value, *default: Value) -> Any:
        if type(key) in MAY_EQUAL_FLOATS:
            container = without_floats(container, budget)
        return usual.body(budget, container, key, *default)

    return usual.vary(Variant.RAW, body=apply)


def _search(usual: Function) -> Function:
    def apply(budget: Budget, item: Value, container: Iterated) -> Any:
        if type(item) in MAY_EQUAL_FLOATS:
            container = without_floats(container, budget)
        return usual.body(budget, item, container)

    return usual.vary(Variant.RAW, body=apply)


def groups_by_underscore(value: object, spec: str) -> bool:
    """A `Decimal` groups only by commas, so the two are swapped in the spec, and back in the result."""
    return isinstance(value, Decimal) and _GROUPED_BY_UNDERSCORE.fullmatch(spec) is not None


def _format(budget: Budget, value: Value, spec: Value) -> str:
    budget.spend(len(spec) >> 3)
    if not groups_by_underscore(value, spec):
        return format_.call(budget, (value, spec))  # type: ignore[no-any-return]
    text: str = format_.call(budget, (value, spec.translate(SWAP_SEPARATORS)))
    budget.allocate_text(len(text))
    return text.translate(SWAP_SEPARATORS)


def _average(usual: Function) -> Function:
    def body(budget: Budget, items: Sequence[Any], *rest: Any, **named: Any) -> Any:
        result = usual.body(budget, items, *rest, **named)
        if type(result) is not float:
            return result
        budget.spend(len(items))
        budget.allocate(DECIMAL_BYTES * len(items))
        return usual.body(budget, list(map(Decimal, items)), *rest, **named)

    return usual.vary(Variant.DECIMAL, body=body)


def _averages(usual: Function) -> Function:
    """The same, for a function that gives a list of them."""

    def body(budget: Budget, items: Sequence[Any], *rest: Any, **named: Any) -> Any:
        budget.spend(len(items))
        budget.allocate(DECIMAL_BYTES * len(items))
        weigh_numbers(items, budget)
        exact_items = [Decimal(item) if type(item) in (int, bool) else item for item in items]
        return items_without_floats(usual.body(budget, exact_items, *rest, **named), budget, from_float, depth=1)

    return usual.vary(Variant.DECIMAL, body=body)


VARIANTS = (
    *(_arithmetic(BINARY[symbol]) for symbol in ("*", "/", "//", "%", "**")),
    *((_averages if each.shape is Shape.LIST else _average)(each) for each in FUNCTIONS.values() if each.averages),
    format_.vary(Variant.DECIMAL, body=_format),
    # These take the host's container as it is, so that finding one name in it does not convert it all.
    *map(_lookup, (subscript, FUNCTIONS["get"], methods.get)),
    *map(_search, (in_, not_in)),
)
