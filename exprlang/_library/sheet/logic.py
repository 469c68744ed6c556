"""Logic. IF, IFS, SWITCH, CHOOSE, IFERROR and IFNA evaluate only the arguments that they need."""

import math
from collections.abc import Callable
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import NA, VALUE, Fault
from exprlang._core.function import Function, operator
from exprlang._core.parameters import Returned, Value
from exprlang._core.tree import EVERY_OPTION, SELECTOR
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import to_logical, to_number
from exprlang._library.sheet.grids import ARRAYS, grid_of
from exprlang._library.sheet.parameters import Cell, Logical, Logicals, Scalar, Whole
from exprlang._library.sheet.registry import sheet_function

# Each lazy function has a picker, which says from the first argument what else to evaluate. Its body is what it does
# item by item, when the first argument is a list and all the others are needed.


@operator("sheet")
def pick_branch(budget: Budget, test: Value, count: Value) -> Any:
    """False, which is 0, for `then`; True for `otherwise`."""
    return EVERY_OPTION if type(test) in ARRAYS else _or_fault(budget, lambda cell: not to_logical(cell), test)


@operator("sheet")
def pick_numbered(budget: Budget, index: Value, count: Value) -> Any:
    if type(index) in ARRAYS:
        return EVERY_OPTION
    return _or_fault(budget, lambda cell: _position(math.trunc(to_number(cell)), count), index)


def _or_fault(budget: Budget, pick: Callable[[Any], int], value: Any) -> Any:
    budget.spend(1 if type(value) is not str else 10)
    try:
        return pick(value)
    except Fault as fault:
        fault.as_value()
        budget.spend(4)
        return fault


def _fallback_picker(id: str, caught: Callable[[Any], bool]) -> Function:
    def pick_fallback(budget: Budget, value: Value, count: Value) -> int:
        if type(value) in ARRAYS:
            return EVERY_OPTION if any(map(caught, grid_of(value, budget).cells)) else SELECTOR
        return 0 if caught(value) else SELECTOR

    return Function(pick_fallback, id=id)


def _is_fault(cell: Any) -> bool:
    return type(cell) is Fault


def _is_na(cell: Any) -> bool:
    return type(cell) is Fault and cell.code == NA


PICKERS = {
    "CHOOSE": pick_numbered,
    "IFERROR": _fallback_picker("sheet.pick_on_error", _is_fault),
    "IFNA": _fallback_picker("sheet.pick_on_na", _is_na),
}


@sheet_function()
def if_(test: Logical, then: Returned[Cell], otherwise: Returned[Cell] = False) -> Any:
    """`then` if the test is true, else `otherwise`.

    > =IF(3>2, "yes", 1/0)
    "yes"

    Keywords: condition, else, when, ternary
    """
    return then if test else otherwise


@operator("sheet", gives=results.nothing)
def no_case() -> Fault:
    return Fault(NA, "no case applies", "add a last case for everything else")


@operator("sheet", gives=results.nothing)
def wrong_count(message: Value, *unused: Value) -> Fault:
    """What Excel gives for a LAMBDA that does not fit its use."""
    return Fault(VALUE, message, "give it one name for each value; a name in brackets, as [tax], may be left out")


# The syntax lowers these three to IFs and names. They are declared for their signatures and their documentation.


@sheet_function(in_turn=(("test", "result"),))
def ifs(test: Logical, *results_and_tests: Cell) -> None:
    """The result after the first test that is true.

    > =IFS(5>9, "high", 5>3, "middle", TRUE, "low")
    "middle"

    Keywords: conditions, else if, nested if, case when, bands
    """


@sheet_function(in_turn=("value", ("case", "result"), "[default]"))
def switch(value: Scalar, case: Scalar, *results_and_cases: Cell) -> None:
    """The result after the first case that equals the value. A last argument on its own is the default.

    > =SWITCH("de", "AT", 20, "DE", 19, 0)
    19

    Keywords: case when, map values, translate
    """


@sheet_function(in_turn=(("name", "value"), "result"))
def let(name: Cell, value: Cell, *names_values_and_result: Cell) -> None:
    """Gives names to values, for the last argument to use. A name is known only after its own value.

    > =LET(net, 100, tax, net*0.25, net+tax)
    125

    Keywords: variable, define, assign
    """


def _position(index: int, count: int) -> int:
    if not 1 <= index <= count:
        raise Fault(VALUE, f"CHOOSE needs a number from 1 to {count}")
    return index - 1


@sheet_function()
def choose(index: Whole, *values: Returned[Cell]) -> Any:
    """The value at this position, counting from 1.

    > =CHOOSE(2, "a", "b", 1/0)
    "b"

    Keywords: pick, select, nth
    """
    return values[_position(index, len(values))]


@sheet_function()
def iferror(value: Returned[Cell], fallback: Returned[Cell]) -> Any:
    """The value, or `fallback` if that is an error. A passed limit or a missing field is not caught.

    > =IFERROR(1/0, "none")
    "none"

    Keywords: catch, try, default, divide by zero
    """
    return fallback if _is_fault(value) else value


@sheet_function()
def ifna(value: Returned[Cell], fallback: Returned[Cell]) -> Any:
    """The value, or `fallback` if that is #N/A.

    > =IFNA(#N/A, 0)
    0

    Keywords: not found, default, catch
    """
    return fallback if _is_na(value) else value


def _some(tests: tuple[bool, ...]) -> tuple[bool, ...]:
    if not tests:
        raise Fault(VALUE, "there is no TRUE, FALSE or number to test")
    return tests


@sheet_function(stops_at=False)
def and_(*tests: Logicals) -> bool:
    """Whether every test is true. All of them are evaluated.

    > =AND(1<2, 2<3)
    True

    Keywords: every, both, all true, conjunction
    """
    return all(_some(tests))


@sheet_function(stops_at=True)
def or_(*tests: Logicals) -> bool:
    """Whether any test is true. All of them are evaluated.

    > =OR(1>2, 2>3)
    False

    Keywords: some, either, at least one, exists
    """
    return any(_some(tests))


@sheet_function()
def xor(*tests: Logicals) -> bool:
    """Whether an odd number of the tests are true.

    > =XOR(TRUE, TRUE)
    False

    Keywords: exclusive or, exactly one
    """
    return sum(_some(tests)) % 2 == 1


@sheet_function()
def not_(test: Logical) -> bool:
    """The opposite.

    > =NOT(0)
    True

    Keywords: negate, invert
    """
    return not test


@sheet_function()
def true() -> bool:
    """The same as TRUE.

    > =TRUE()
    True

    Keywords: yes, boolean
    """
    return True


@sheet_function()
def false() -> bool:
    """The same as FALSE.

    > =FALSE()
    False

    Keywords: no, boolean
    """
    return False
