"""A spreadsheet's coercions, as readers. None makes a fault: a cell that would is left to the function itself."""

from collections.abc import Callable, Iterable
from datetime import date, datetime
from decimal import Decimal
from types import NoneType
from typing import Any

import polars as pl

from exprlang._backends.columns.masks import Mask, both
from exprlang._backends.columns.parts import DAY, Part, constant, of, physical
from exprlang._backends.columns.rules import Unfit, require
from exprlang._backends.columns.rules.numbers import REAL, as_float, as_int, below, chosen, divided, finite, nearest
from exprlang._backends.columns.rules.printing import printed
from exprlang._core.errors.faults import Fault
from exprlang._library.sheet.coercion import to_logical, to_number, to_text

FIRST_TRUE_DAY = physical(date(1900, 3, 1))
"""Before it, serial numbers are one off."""
SERIAL_OF_EPOCH = 25_569
_WHOLE_AMOUNTS = 2**52


def _fixed(coerce: Callable[[Any], Any], cell: Part) -> list[Part]:
    require(cell.kind is not object)
    try:
        return [constant(coerce(cell.value))]
    except Fault:
        raise Unfit from None


def true_days(day: Part) -> Mask:
    first = FIRST_TRUE_DAY * (DAY if day.kind is datetime else 1)
    if day.bounds[0] >= first:
        return None
    require(not day.is_constant)
    mask: pl.Series = day.raw >= first
    return mask


def number(cell: Part) -> Iterable[Part]:
    if cell.is_constant:
        return _fixed(to_number, cell)
    if cell.kind is date:
        return [of(float, (cell.raw + SERIAL_OF_EPOCH).cast(pl.Float64), true_days(cell))]
    if cell.kind is datetime:
        rest = cell.raw % DAY
        seconds = (rest // 1_000_000).cast(pl.Float64) + divided((rest % 1_000_000).cast(pl.Float64), 1e6)
        days = (cell.raw // DAY + SERIAL_OF_EPOCH).cast(pl.Float64)
        return [of(float, days + divided(seconds, 86_400.0), true_days(cell))]
    require(cell.kind in REAL)
    return [as_float(cell).at(None).only(finite(cell))]


def amount(cell: Part) -> Iterable[Part]:
    return [cell] if cell.kind is Decimal else number(cell)


def exact_amount(cell: Part) -> Iterable[Part]:
    """Under `decimal=True`, where ints stay ints."""
    if cell.kind is NoneType:
        return [constant(0)]
    require(cell.kind in (int, bool, Decimal))
    return [cell if cell.kind is Decimal else as_int(cell).only(below(as_int(cell), _WHOLE_AMOUNTS))]


def as_it_is(cell: Part) -> Iterable[Part]:
    return [cell]


def logical(cell: Part) -> Iterable[Part]:
    if cell.is_constant:
        return _fixed(to_logical, cell)
    require(cell.kind in (*REAL, Decimal))
    return [cell if cell.kind is bool else of(bool, cell.raw != 0)]


def text(cell: Part) -> Iterable[Part]:
    if cell.is_constant:
        return _fixed(to_text, cell)
    if cell.kind is str or cell.kind is int:
        return [printed(cell)]
    if cell.kind is bool:
        return [constant("TRUE", cell.raw), constant("FALSE", ~cell.raw)]
    if cell.kind is Decimal:
        written = printed(cell)
        return [_without_last_zeros(written) if cell.scale else written]
    require(cell.kind is float or cell.kind is date)
    (real,) = number(cell)
    # To 15 digits, a float is the number of few places that it lies this near to.
    size = real.raw.abs()
    units = nearest(real.raw * 1e6)
    shown = chosen(units == 0, 0.0, divided(units, 1e6))
    is_near = (size < 1e9) & ((shown - real.raw).abs() <= size * 3e-16)
    is_whole = (size < 1e15) & (size.floor() == size) & (size > 0)
    written = printed(of(float, chosen(is_whole, real.raw, shown)))
    return [of(str, written.raw.str.strip_suffix(".0"), both(both(real.where, written.where), is_near | is_whole))]


def _without_last_zeros(written: Part) -> Part:
    return of(str, written.raw.str.strip_chars_end("0").str.strip_suffix("."), written.where)


def count(cell: Part) -> int:
    """A constant argument that counts characters or digits, after `number`."""
    require(cell.is_constant and abs(cell.value) < 2**30 and (cell.value >= 0 or cell.value == int(cell.value)))
    return int(cell.value)
