"""Information. The tests of a value's kind coerce nothing, and an error in their argument is not passed on."""

import math
from decimal import Decimal
from types import NoneType
from typing import Annotated, Any

from exprlang._core.errors.faults import CALC, DIV0, NA, NAME, NULL, NUM, REF, VALUE, Fault
from exprlang._core.parameters import Returned, Role
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import NUMERIC, to_amount
from exprlang._library.sheet.grids import ARRAYS
from exprlang._library.sheet.parameters import Cell, Entire, Scalar, StrictAmount
from exprlang._library.sheet.registry import sheet_function

_ERROR_NUMBERS = {NULL: 1, DIV0: 2, VALUE: 3, REF: 4, NAME: 5, NUM: 6, NA: 7, CALC: 14}
_TYPE_NUMBERS = {NoneType: 1, str: 2, bool: 4, dict: 128} | dict.fromkeys(ARRAYS, 64)


@sheet_function()
def isblank(value: Annotated[Cell, Role.BLANK]) -> bool:
    """Whether the value is a blank, which is a field that holds `None`. Empty text is not.

    > =ISBLANK("")
    False

    Keywords: empty, missing, null
    """
    return value is None


@sheet_function()
def isnumber(value: Annotated[Cell, Role.BLANK]) -> bool:
    """Whether the value is a number, a date or a time. Text that looks like one is not, nor is NaN or infinity.

    > =ISNUMBER("19")
    False

    Keywords: numeric
    """
    if type(value) is float:
        return math.isfinite(value)
    return value.is_finite() if type(value) is Decimal else type(value) in NUMERIC


@sheet_function()
def istext(value: Cell) -> bool:
    """Whether the value is text.

    > =ISTEXT("19")
    True

    Keywords: string
    """
    return type(value) is str


@sheet_function()
def isnontext(value: Cell) -> bool:
    """Whether the value is anything but text, even a blank or an error.

    > =ISNONTEXT(19)
    True

    Keywords: string
    """
    return type(value) is not str


@sheet_function()
def islogical(value: Cell) -> bool:
    """Whether the value is TRUE or FALSE.

    > =ISLOGICAL(1>2)
    True

    Keywords: boolean
    """
    return type(value) is bool


@sheet_function()
def iserror(value: Cell) -> bool:
    """Whether the value is any error.

    > =ISERROR(1/0)
    True

    Keywords: failed, invalid
    """
    return type(value) is Fault


@sheet_function()
def iserr(value: Cell) -> bool:
    """Whether the value is an error other than #N/A.

    > =ISERR(#N/A)
    False

    Keywords: failed, invalid
    """
    return type(value) is Fault and value.code != NA


@sheet_function()
def isna(value: Cell) -> bool:
    """Whether the value is #N/A.

    > =ISNA(NA())
    True

    Keywords: not found, not available
    """
    return type(value) is Fault and value.code == NA


@sheet_function()
def iseven(number: StrictAmount) -> bool:
    """Whether the number is even, without its fraction.

    > =ISEVEN(2.5)
    True

    Keywords: parity, divisible by two
    """
    return int(number) % 2 == 0


@sheet_function()
def isodd(number: StrictAmount) -> bool:
    """Whether the number is odd, without its fraction.

    > =ISODD(-3)
    True

    Keywords: parity, divisible by two
    """
    return int(number) % 2 == 1


@sheet_function(gives=results.a_number_or_zero)
def n(value: Scalar) -> Any:
    """A number as it is, a date's serial number, 1 for TRUE, and 0 for anything else.

    > =N("7")
    0

    Keywords: convert, to number
    """
    return to_amount(value) if type(value) in NUMERIC or value is True else 0.0


@sheet_function(gives=results.nothing)
def na() -> Any:
    """The error #N/A, which says that no value is available.

    > =NA()
    error #N/A

    Keywords: missing, not found
    """
    raise Fault(NA, "the formula gives #N/A")


@sheet_function(gives=results.text)
def t(value: Returned[Scalar]) -> Any:
    """Text as it is, and empty text for anything else.

    > =T(19)
    ""

    Keywords: string, only text
    """
    return value if type(value) is str else ""


@sheet_function()
def error_type(value: Cell) -> int:
    """The number of an error: 1 for #NULL!, 2 #DIV/0!, 3 #VALUE!, 4 #REF!, 5 #NAME?, 6 #NUM!, 7 #N/A and 14 #CALC!.
    For any other value it gives #N/A.

    > =ERROR.TYPE(1/0)
    2

    Keywords: error code, which error
    """
    if type(value) is Fault:
        return _ERROR_NUMBERS.get(value.code, _ERROR_NUMBERS[VALUE])  # A host function may name a code of its own.
    if type(value) in NUMERIC and not isnumber(value):
        return _ERROR_NUMBERS[NUM]
    raise Fault(NA, "the value is not an error", "test it first: IF(ISERROR(x), ERROR.TYPE(x), 0)")


@sheet_function()
def type_(value: Entire) -> int:
    """1 for a number, a date or a blank, 2 for text, 4 for TRUE or FALSE, 16 for an error, 64 for a list and 128 for
    a dict.

    > =TYPE("19")
    2

    Keywords: data type, kind of value
    """
    return 1 if isnumber(value) else _TYPE_NUMBERS.get(type(value), 16)
