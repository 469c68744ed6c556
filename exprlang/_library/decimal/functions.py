"""Python syntax's functions that would make floats of ints, or that ask of a `Decimal` what only a float can do."""

import re
from collections.abc import Sequence
from copy import copy
from decimal import Decimal
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.function import Function
from exprlang._core.parameters import Value
from exprlang._library.decimal.numbers import DECIMAL_BYTES
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.formatting import format_

_GROUPED_BY_UNDERSCORE = re.compile(r"(?:.?[<>=^])?[-+ ]?z?\d*_(?:\.\d+)?[eEfFgG%]?", re.DOTALL)
SWAP_SEPARATORS = str.maketrans(",_", "_,")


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

    exact = copy(usual)
    exact.body = body
    return exact


FORMAT = Function(_format, format_.name)
AVERAGES = {usual: _average(usual) for usual in FUNCTIONS.values() if usual.averages}
