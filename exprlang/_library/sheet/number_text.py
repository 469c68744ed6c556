"""Numbers as text."""

from dataclasses import replace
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
from exprlang._library.sheet.parameters import (
    Amount,
    ArrayWithFaults,
    Cell,
    Flag,
    Logical,
    StrictAmount,
    Text,
    Whole,
    one,
    texts_of,
)
from exprlang._library.sheet.registry import sheet_function

_MOST_DECIMALS = 127
_CELL_CHARACTERS = 40  # The room for one cell as an object, and for its separator.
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
ShownArray = Annotated[ArrayWithFaults, Role.TEXT]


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

    Keywords: format number, format date, currency, percent, leading zeros, month name, day name
    """
    code = read_format(format_, budget)
    return code.show_text(value, budget) if type(value) is str else code.show_number(value, budget)


@sheet_function(steps=16, omitted_is_default=True)
def fixed(budget: Budget, number: Amount, decimals: Whole = 2, no_commas: Logical = False) -> str:
    """The number rounded and written out, with commas between thousands. Negative `decimals` round to tens and up.

    > =FIXED(1234.567, 1)
    "1,234.6"

    Keywords: format number, thousands separator, decimal places
    """
    return _figures(budget, "FIXED", number, decimals, no_commas)


@sheet_function(steps=16, omitted_is_default=True)
def dollar(budget: Budget, number: Amount, decimals: Whole = 2) -> str:
    """The number as FIXED writes it, after a dollar sign. A negative amount is in brackets.

    > =DOLLAR(-1234.567)
    "($1,234.57)"

    Keywords: currency, money, format price
    """
    figures = _figures(budget, "DOLLAR", number, decimals, no_commas=False)
    return f"(${figures[1:]})" if figures.startswith("-") else f"${figures}"


def _figures(budget: Budget, name: str, number: float | Decimal, decimals: int, no_commas: bool) -> str:
    if decimals > _MOST_DECIMALS:
        raise Fault(VALUE, f"{name} can show at most {_MOST_DECIMALS} decimals")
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

    Keywords: text to number, parse number, convert
    """
    return text


@sheet_function(steps=12, omitted_is_default=True, gives=results.a_number)
def numbervalue(
    text: Annotated[Text, Role.PARSED], decimal_separator: Separator = None, group_separator: Separator = None
) -> float:
    """The number in a text with these separators, which are `.` and `,` unless given. Spaces are ignored.

    > =NUMBERVALUE("2.500,27", ",", ".")
    2500.27

    Keywords: text to number, decimal comma, locale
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


def _literal(cell: Any, strict: bool) -> Any:
    """An error as its code, and text as it is or as a formula would have it. Any other cell stays."""
    if type(cell) is Fault:
        return cell.code
    return '"' + cell.replace('"', '""') + '"' if strict and type(cell) is str else cell


@sheet_function(steps=8)
def valuetotext(value: Annotated[Cell, Role.TEXT], format_: Flag = False) -> str:
    """Any value as text, even an error. Format 1 puts text in quotes, as in a formula.

    > =VALUETOTEXT(1/0)
    "#DIV/0!"
    > =VALUETOTEXT("a", 1)
    '"a"'

    Keywords: string, number to text, convert
    """
    return to_text(_literal(value, format_))


@sheet_function(steps=10)
def arraytotext(budget: Budget, array: ShownArray, format_: Flag = False) -> str:
    """The items as VALUETOTEXT writes them, row by row, with commas between them. Format 1 writes an array as in a
    formula.

    > =ARRAYTOTEXT({1,"a";TRUE,#N/A})
    "1, a, TRUE, #N/A"
    > =ARRAYTOTEXT({1,"a";TRUE,#N/A}, 1)
    '{1,"a";TRUE,#N/A}'

    Keywords: list to text, string, convert
    """
    budget.spend(len(array.cells) + array.height)
    characters = sum(len(cell) for cell in array.cells if type(cell) is str)
    budget.allocate_text((1 + 2 * format_) * characters + _CELL_CHARACTERS * len(array.cells))
    texts = texts_of([_literal(cell, format_) for cell in array.cells], budget)
    budget.allocate_text(sum(map(len, texts)))  # A `Decimal` may have many digits.
    if not format_:
        return ", ".join(texts)
    return "{" + ";".join(map(",".join, map(replace(array, cells=texts).row, range(array.height)))) + "}"
