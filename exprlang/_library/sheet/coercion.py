"""Excel's coercions of one cell: to a number, to text and to TRUE or FALSE."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from exprlang._core.errors.faults import NUM, Fault
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._core.values import describe
from exprlang._library.sheet.date_text import parse_moment
from exprlang._library.sheet.serials import serial_of

MOMENTS = frozenset({date, datetime, time, timedelta})
NUMERIC = MOMENTS | {int, float, Decimal}
"""What Excel would hold as a number. A bool is not."""

LONGEST_TEXT = 32_767
MOST_WHOLE = 2**53
"""Beyond it a float's last digits are noise."""

_LONGEST_NUMBER = 255
_MANY = 16
_WIDEST_PLAIN_NUMBER = 20
_NUMBER = re.compile(
    r"""(?P<open>\()?\ *+(?P<sign>[-+])?\ *+(?P<currency>[$€])?\ *+(?P<late_sign>[-+])?\ *+
    (?: (?P<whole>\d+)\ +(?P<over>\d+)/(?P<under>\d+)
      | (?P<digits>(?:\d+(?:,\d{3,})*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?) )
    \ *+(?P<unit>[%€])?\ *+(?(open)\))""",
    re.VERBOSE | re.ASCII,
)


def parse_number(text: str) -> float | None:
    """What typing the text into a cell would give: `1,234.5`, `15%`, `$3`, `(4)`, `1 1/2`, a date or a time."""
    if len(text) > _LONGEST_NUMBER:
        return None
    if not (found := _NUMBER.fullmatch(text.strip(" "))):
        return None if text.startswith(" ") else parse_moment(text)  # Excel allows a space only before a number.
    signs = [mark for mark in found.group("open", "sign", "late_sign") if mark]
    if len(signs) > 1 or (found["currency"] and found["unit"]) or (found["under"] and not int(found["under"])):
        return None
    if found["digits"]:
        number = float(found["digits"].replace(",", ""))
    else:
        number = int(found["whole"]) + int(found["over"]) / int(found["under"])
    number /= 100 if found["unit"] == "%" else 1
    return None if math.isinf(number) else -number if signs and signs != ["+"] else number


def parse_amount(text: str) -> Decimal | None:
    """The same with every digit kept, for text that is a number in figures."""
    found = _NUMBER.fullmatch(text.strip(" ")) if len(text) <= _LONGEST_NUMBER else None
    if not (found and found["digits"]) or (number := parse_number(text)) is None:
        return None
    if not number:
        return Decimal(0)  # Its exponent may be beyond any `Decimal`'s.
    _, digits, exponent = Decimal(found["digits"].replace(",", "")).as_tuple()
    return Decimal((number < 0, digits, int(exponent) - 2 * (found["unit"] == "%")))


def to_number(cell: Any) -> float:
    """A blank is 0 and TRUE is 1."""
    kind = type(cell)
    if kind is str:
        if (parsed := parse_number(cell)) is None:
            raise Fault.wrong_type(f"the text {quoted(shorten(cell))} is not a number")
        return parsed
    if kind in MOMENTS:
        return serial_of(cell)
    if cell is None:
        return 0.0
    if kind not in NUMERIC and kind is not bool:
        raise unusable(cell, "a number")
    try:
        return finite(float(cell))
    except (OverflowError, ValueError):
        raise out_of_range() from None


def each_number(coerce: Callable[[Any], Any], cells: Sequence[Any]) -> list[Any]:
    """For a coercion that makes a float of a finite int or float. A long column of those takes one pass."""
    if len(cells) > _MANY and {int, float}.issuperset(map(type, cells)):
        with suppress(OverflowError):
            if math.isfinite(sum(numbers := list(map(float, cells)))):
                return numbers
    return list(map(coerce, cells))


def to_amount(cell: Any) -> float | Decimal:
    """A number that stays exact if it is a `Decimal`."""
    return cell if type(cell) is Decimal and cell.is_finite() else to_number(cell)


def to_decimal(amount: float | Decimal) -> Decimal:
    """A float gives the digits that it shows."""
    return amount if isinstance(amount, Decimal) else Decimal(int(amount) if is_whole(amount) else repr(amount))


def is_whole(number: float) -> bool:
    return number % 1 == 0 and -MOST_WHOLE <= number <= MOST_WHOLE


def to_text(cell: Any) -> str:
    """A blank is empty, and a date is its serial number."""
    kind = type(cell)
    if kind is str:
        return str(cell)
    if cell is None or kind is bool:
        return "" if cell is None else str(cell).upper()
    if kind not in NUMERIC:
        raise unusable(cell, "text")
    if kind is int and abs(cell) < 10**_WIDEST_PLAIN_NUMBER:
        return str(cell)
    number = to_amount(cell)
    return _general(number if isinstance(number, Decimal) else Decimal(f"{number:.15g}"))


def _general(number: Decimal) -> str:
    if not number:
        return "0"
    sign, exponent = "-" * (number < 0), number.adjusted()
    digits = f"{number.copy_abs():e}".partition("e")[0].replace(".", "").rstrip("0")
    if exponent >= _WIDEST_PLAIN_NUMBER or (exponent < -1 and 1 - exponent + len(digits) > _WIDEST_PLAIN_NUMBER):
        return f"{sign}{digits[0]}.{digits[1:]}".removesuffix(".") + f"E{exponent:+03}"
    if exponent < 0:
        return f"{sign}0.{'0' * (-exponent - 1)}{digits}"
    return f"{sign}{digits[: exponent + 1].ljust(exponent + 1, '0')}.{digits[exponent + 1 :]}".removesuffix(".")


def parse_logical(text: str) -> bool | None:
    return {"TRUE": True, "FALSE": False}.get(text.upper()) if len(text) <= len("FALSE") and text.isascii() else None


def to_logical(cell: Any) -> bool:
    """A blank and 0 are FALSE. Of texts, only "TRUE" and "FALSE" will do."""
    kind = type(cell)
    if kind is str:
        if (parsed := parse_logical(cell)) is None:
            raise Fault.wrong_type(f"the text {quoted(shorten(cell))} is not TRUE or FALSE", 'compare it: Name<>""')
        return parsed
    if cell is not None and kind is not bool and kind not in NUMERIC:
        raise unusable(cell, "TRUE or FALSE")
    return bool(serial_of(cell) if kind in MOMENTS else cell)


def significant(number: float) -> float:
    """To the 15 digits that Excel compares and rounds by."""
    return float(f"{number:.15g}")


def finite(number: float) -> float:
    if not math.isfinite(number):
        raise out_of_range()
    return number


def out_of_range() -> Fault:
    return Fault(NUM, "the number is out of range")


def unusable(cell: Any, wanted: str) -> Fault:
    """The fault in the cell, or one for a cell that is not what is wanted."""
    if isinstance(cell, Fault):
        return cell
    hint = "read one of its keys with a path: {order.total}" if type(cell) is dict else None
    return Fault.wrong_type(f"{describe(cell)} cannot be used as {wanted}", hint)
