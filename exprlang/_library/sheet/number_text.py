"""Numbers as text."""

from decimal import Decimal
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import VALUE, Fault
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._core.parameters import Role
from exprlang._library.sheet import results
from exprlang._library.sheet.coercion import parse_number, to_amount, to_text
from exprlang._library.sheet.formats.codes import read_format
from exprlang._library.sheet.formats.digits import rounded, shown_digits
from exprlang._library.sheet.parameters import Amount, Logical, StrictAmount, Text, Whole, one
from exprlang._library.sheet.registry import sheet_function

_MOST_DECIMALS = 127
_WHITESPACE = dict.fromkeys(map(ord, " \t\n\r"))


def _number_or_text(cell: Any) -> float | Decimal | str:
    if type(cell) is str:
        return cell if (number := parse_number(cell)) is None else number
    return to_text(cell) if type(cell) is bool else to_amount(cell)


def _format_code(cell: Any) -> str:
    if type(cell) is bool:
        raise Fault(VALUE, f"{to_text(cell)} is not a format")
    return to_text(cell)


def _separator(cell: Any) -> str:
    if not (given := to_text(cell)):
        raise Fault(VALUE, "a separator cannot be empty")
    return given[0]


NumberOrText = Annotated[Any, one(_number_or_text), Role.NUMBER]
FormatCode = Annotated[str, one(_format_code)]
Separator = Annotated[str | None, one(_separator)]


@sheet_function()
def text_(budget: Budget, value: NumberOrText, format_: FormatCode) -> str:
    """The value as one of Excel's en-US format codes shows it. Colours and `*` fills leave no trace in text.

    > =TEXT(-1234.5, "$#,##0.00;($#,##0.00)")
    "($1,234.50)"
    > =TEXT(46053.75, "ddd d mmm yyyy, h:mm AM/PM")
    "Sat 31 Jan 2026, 6:00 PM"
    > =TEXT(1.5, "[h]:mm")
    "36:00"
    > =TEXT(2.75, "# ?/?")
    "2 3/4"
    """
    code = read_format(format_, budget)
    return code.show_text(value, budget) if type(value) is str else code.show_number(value, budget)


@sheet_function(steps=16, omitted_is_default=True)
def fixed(budget: Budget, number: Amount, decimals: Whole = 2, no_commas: Logical = False) -> str:
    """The number rounded and written out, with commas between thousands. Negative `decimals` round to tens and up.

    > =FIXED(1234.567, 1)
    "1,234.6"
    """
    if decimals > _MOST_DECIMALS:
        raise Fault(VALUE, f"FIXED can show at most {_MOST_DECIMALS} decimals")
    digits = shown_digits(number)
    width = max(0, digits.adjusted()) + 2
    budget.spend(width >> 4)
    budget.allocate_text(2 * width + max(0, decimals))
    result = rounded(digits, max(decimals, -width))
    return format(result or result.copy_abs(), "f" if no_commas else ",f")


@sheet_function()
def value(text: Annotated[StrictAmount, Role.PARSED]) -> Amount:
    """The number that the text stands for. It may be a percentage, an amount of money, a date or a time.

    > =VALUE("$1,000")
    1000
    """
    return text


@sheet_function(steps=12, omitted_is_default=True, gives=results.a_number)
def numbervalue(
    text: Annotated[Text, Role.PARSED], decimal_separator: Separator = None, group_separator: Separator = None
) -> float:
    """The number in a text with these separators, which are `.` and `,` unless given. Spaces are ignored.

    > =NUMBERVALUE("2.500,27", ",", ".")
    2500.27
    """
    # A separator that is not given yields to one that is.
    point, group = decimal_separator or ".", group_separator or ","
    if decimal_separator and decimal_separator == group_separator:
        raise Fault(VALUE, "the two separators must differ")
    if not (bare := text.translate(_WHITESPACE)):
        return 0
    figures = bare.rstrip("%")
    whole, found, decimals = (figures, "", "") if point == group_separator else figures.partition(point)
    whole = whole.replace(group, "")
    misplaced = any(mark in whole for mark in ".,") or any(mark in decimals for mark in (point, group, ".", ","))
    if misplaced or (number := parse_number(whole + "." * len(found) + decimals)) is None:
        raise Fault(VALUE, f"the text {quoted(shorten(text))} is not a number with these separators")
    percents = len(bare) - len(figures)
    return float(f"{Decimal(repr(number)):f}e-{2 * percents}") if percents else number
