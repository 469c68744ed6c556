"""The conversions that the pass adds, and the Python syntax's operations that it swaps."""

from decimal import Decimal
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.function import Function
from exprlang._core.parameters import Value
from exprlang._core.values import CONTAINERS, DECIMALS
from exprlang._library.decimal.numbers import Convert, from_float, special_operation, without_floats
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.arithmetic import BINARY, charge_decimal
from exprlang._library.python.comparison import in_, not_in
from exprlang._library.python.containers import subscript
from exprlang._library.python.parameters import Iterated

MAY_EQUAL_FLOATS = CONTAINERS | {Decimal}
"""The keys that could be missed among floats that are not yet converted."""

_DURATION_STEPS = 3


class Conversion(Function):
    """Converts a float. A `deep` one also converts those within a container."""

    def __init__(self, convert: Convert, *, deep: bool) -> None:
        self.convert, self.deep = convert, deep

        def exactly(budget: Budget, value: Value) -> Any:
            return without_floats(value, budget, convert) if deep or type(value) is float else value

        super().__init__(exactly)


DATA = Conversion(from_float, deep=True)
NUMBER = Conversion(from_float, deep=False)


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

    return Function(apply, symbol)


def _lookup(usual: Function) -> Function:
    def apply(budget: Budget, container: Value, key: Value, *default: Value) -> Any:
        if type(key) in MAY_EQUAL_FLOATS:
            container = without_floats(container, budget)
        return usual.call(budget, (container, key, *default))

    return Function(apply, usual.name)


def _search(usual: Function) -> Function:
    def apply(budget: Budget, item: Value, container: Iterated) -> Any:
        if type(item) in MAY_EQUAL_FLOATS:
            container = without_floats(container, budget)
        return usual.call(budget, (item, container))

    return Function(apply, usual.name)


ARITHMETIC = {BINARY[symbol]: _arithmetic(BINARY[symbol]) for symbol in ("*", "/", "//", "%", "**")}
# These take the host's container as it is, so that finding one name in it does not convert it all.
LOOKUPS = {usual: _lookup(usual) for usual in (subscript, FUNCTIONS["get"])}
SEARCHES = {usual: _search(usual) for usual in (in_, not_in)}
