"""What a spreadsheet function's annotations mean. Its body gets arguments that are already coerced and charged.

A parameter for one value takes a list item by item, and a fault in it is the call's result unless it is a `Cell`.
Where Excel treats a reference differently from a value typed in, a field arrives as a range of one cell.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import VALUE, Fault
from exprlang._core.parameters import NO_ROLE, Reading, Role
from exprlang._library.sheet.coercion import (
    MOMENTS,
    NUMERIC,
    each_number,
    parse_logical,
    to_amount,
    to_logical,
    to_number,
    to_text,
    unusable,
)
from exprlang._library.sheet.constant_ranges import range_of
from exprlang._library.sheet.grids import ARRAYS, Grid, array_of, grid_of, weigh

NOT_GIVEN: Any = object()
"""The default where a blank is an argument like any other."""

PARSING_STEPS = 8
"""For reading text as a number or a date."""
_WRITING_STEPS = 5
_AGGREGATED = Role.ITEMS | Role.AGGREGATED


@dataclass(frozen=True, slots=True)
class Coercion(Reading):
    single: Callable[[Any], Any] | None = None
    """For a parameter of one value: the coercion of its cell."""
    exact: bool = False
    """If any number of any such parameter is a `Decimal`, they all become one."""
    holds_amounts: bool = False
    """For a range: whether the body computes with its cells, and exactly so only if one is a `Decimal`."""
    stands_in: bool = False
    """For a range: whether it is `AGGREGATED` only where the call leaves out its last argument, the numbers."""
    needs_argument: bool = False
    """Whether leaving it empty gives #N/A, unless it has a default."""
    counts_text: bool = False
    """For numbers: whether text in a range counts as 0, and is not skipped."""
    spreads: bool = False
    """Whether `*name` gets the items of all its arguments, one after the other."""
    as_typed: frozenset[type] | None = None
    """If fields differ from typed values here: the types that count the same either way."""
    cycle: "tuple[Coercion, ...]" = ()
    """For `*name`: coercions that its arguments take in turn."""

    @property
    def takes_faults(self) -> bool:
        return self.single is _as_it_is


def one(coerce: Callable[[Any], Any], *, exact: bool = False) -> Coercion:
    def prepare(cell: Any, budget: Budget) -> Any:
        weigh(cell, budget)
        if type(cell) is str and coerce is not to_text:
            budget.spend(PARSING_STEPS)
        return coerce(cell)

    return Coercion(prepare, role=NO_ROLE, single=coerce, exact=exact)


def charge_parsing(cells: Sequence[Any], budget: Budget) -> None:
    """Charge for reading the texts among the cells as numbers or dates."""
    budget.spend(PARSING_STEPS * sum(type(cell) is str for cell in cells))


def texts_of(cells: Sequence[Any], budget: Budget) -> list[str]:
    """The cells as text. Writing a number out takes longer than the light work that a range is charged for."""
    budget.spend(_WRITING_STEPS * sum(type(cell) in NUMERIC for cell in cells))
    return list(map(to_text, cells))


def repeating(*annotations: Any) -> Coercion:
    cycle = tuple(each.__metadata__[0] for each in annotations)
    return Coercion(cycle[0].prepare, cycle=cycle)


def _as_it_is(cell: Any) -> Any:
    return cell


def _no_fault(cell: Any) -> Any:
    if type(cell) is Fault:
        raise cell
    return cell


def strict(coerce: Callable[[Any], Any], *, exact: bool = False) -> Coercion:
    """For the functions that came from the Analysis ToolPak, which refuse TRUE, FALSE and an empty argument."""

    def coerce_strictly(cell: Any) -> Any:
        if type(cell) is bool:
            raise Fault.wrong_type(f"{to_text(cell)} cannot be used as a number here")
        return coerce(cell)

    return replace(one(coerce_strictly, exact=exact), needs_argument=True)


def without_logicals(coerce: Callable[[Any], Any], wanted: str) -> Callable[[Any], Any]:
    def coerce_others(cell: Any) -> Any:
        if type(cell) is bool:
            raise unusable(cell, wanted)
        return coerce(cell)

    return coerce_others


def _whole(cell: Any) -> int:
    return math.trunc(to_number(cell))


def _flag(cell: Any) -> bool:
    if (number := _whole(cell)) not in (0, 1):
        raise Fault(VALUE, f"this option must be 0 for no or 1 for yes, not {number:.15g}")
    return bool(number)


def _numeric_cells(value: Any, budget: Budget) -> list[Any]:
    if type(value) not in ARRAYS:
        weigh(value, budget)
        charge_parsing([value], budget)
        return [value if type(value) in NUMERIC else to_number(value)]
    if {int, float}.issuperset(map(type, cells := grid_of(value, budget).cells)):
        return list(cells)
    budget.spend(sum(map(MOMENTS.__contains__, map(type, cells))))  # For finding their serial numbers.
    return [_no_fault(cell) for cell in cells if type(cell) in NUMERIC or type(cell) is Fault]


def _logicals(value: Any, budget: Budget) -> list[bool]:
    if type(value) is str:
        return [] if (parsed := parse_logical(value)) is None else [parsed]
    if type(value) not in ARRAYS:
        return [to_logical(value)]
    return [to_logical(cell) for cell in grid_of(value, budget).cells if cell is not None and type(cell) is not str]


def _each(coerce: Callable[[Any], Any], cells: Callable[[Any, Budget], Sequence[Any]]) -> Callable[[Any, Budget], Any]:
    return lambda value, budget: each_number(coerce, cells(value, budget))


def _range(value: Any, budget: Budget) -> Grid:
    return grid_of(_no_fault(value), budget)


def _searched(value: Any, budget: Budget) -> Grid:
    return range_of(_no_fault(value), budget)


def _texts(value: Any, budget: Budget) -> list[str]:
    return texts_of(grid_of(value, budget).cells, budget)


Cell = Annotated[Any, one(_as_it_is), Role.VALUE]
"""One value as it is, even a fault."""
Scalar = Annotated[Any, one(_no_fault), Role.VALUE]
"""One value as it is."""
Unweighed = Annotated[Any, Coercion(lambda cell, _: _no_fault(cell), role=Role.VALUE, single=_no_fault)]
"""The same, for a body that charges for its size itself."""
Number = Annotated[float, one(to_number)]
Amount = Annotated[Any, one(to_amount, exact=True), Role.NUMBER]
"""A float, or a `Decimal`. The body runs in our own decimal context, and must not mix in floats of its own.

As a result: a `Decimal` if any of the amounts is one, and otherwise a float."""
Whole = Annotated[int, one(_whole)]
Text = Annotated[str, one(to_text)]
DateLayout = Annotated[str, one(to_text)]
"""Text in the tokens of moment.js, which `check` looks into."""
Logical = Annotated[bool, one(to_logical)]
Flag = Annotated[bool, one(_flag)]
"""0 or 1."""

StrictNumber = Annotated[float, strict(to_number)]
StrictAmount = Annotated[Any, strict(to_amount, exact=True), Role.NUMBER]
StrictWhole = Annotated[int, strict(_whole)]

Range = Annotated[Grid, Coercion(_range)]
"""Every cell, with its shape. Faults within it are the body's to deal with."""
Searched = Annotated[Grid, Coercion(_searched)]
"""The same, for a body that charges for the cells that it reads if they are `shared`."""
Array = Annotated[Grid, Coercion(lambda value, budget: _range(value, budget).settled())]
"""The same, for a body that tells rows from columns. It makes its result with `grids.array`."""
ArrayWithFaults = Annotated[Grid, Coercion(array_of)]
"""The same, where a lone fault is one more cell."""
AmountRange = Annotated[Grid, Coercion(_range, holds_amounts=True, role=_AGGREGATED)]
"""A range whose cells the body adds, multiplies or averages."""
NumberRange = Annotated[Grid, Coercion(_range, role=_AGGREGATED)]
"""A range among whose numbers the body chooses."""
Entire = Annotated[Any, Coercion(lambda value, _: value, role=Role.VALUE)]
"""A value or a fault as it is. A list is not taken item by item."""
Anything = Annotated[Entire, Role.RETURNED]
"""The same, for a body that only passes it on. A list is not yet admitted."""
Argument = Annotated[
    Any, Coercion(lambda v, budget: grid_of(v, budget) if type(v) in ARRAYS else v, as_typed=frozenset())
]
"""A `Grid` for a field or a list, and a value or a fault for anything typed in."""

# In a range these skip blanks, text, TRUE and FALSE; a value that is typed in is coerced.
_NUMBER_TYPES = frozenset(NUMERIC)
_NUMERIC_CELLS = Coercion(_numeric_cells, spreads=True, role=_AGGREGATED, as_typed=_NUMBER_TYPES)
Numbers = Annotated[Any, replace(_NUMERIC_CELLS, prepare=_each(to_number, _numeric_cells))]
Amounts = Annotated[Any, replace(_NUMERIC_CELLS, prepare=_each(to_amount, _numeric_cells), exact=True)]
NumericCells = Annotated[Any, _NUMERIC_CELLS, Role.RETURNED]
"""Like `Numbers`, but ints, dates and `Decimal`s stay what they are."""
Logicals = Annotated[Any, Coercion(_logicals, spreads=True, as_typed=_NUMBER_TYPES | {bool}), Role.TEST]
Texts = Annotated[Any, Coercion(_texts, spreads=True), Role.TEXT]


def has_decimal(prepared: Any) -> bool:
    return Decimal in map(type, prepared) if type(prepared) is list else type(prepared) is Decimal
