"""A spreadsheet's coercions. Text is never read as a number, a date or a truth value, unless it is a constant."""

import operator as op
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from types import NoneType
from typing import Any

from exprlang._backends.sql import dates
from exprlang._backends.sql.arithmetic import arithmetic, floored, on_floats
from exprlang._backends.sql.choices import choose, is_true
from exprlang._backends.sql.expressions import FALSE, Expr, negated, only, sql, within
from exprlang._backends.sql.numbers import LARGEST_AMOUNT, aligned, as_float, as_int, as_whole, confined, zero_like
from exprlang._backends.sql.rounding import ALL_DIGITS
from exprlang._backends.sql.texts import digits, spelled
from exprlang._backends.sql.values import Unfit, Value, constant, filled, given, require, truth, whole
from exprlang._core.errors.faults import Fault
from exprlang._library.sheet.coercion import to_logical, to_number, to_text
from exprlang._library.sheet.serials import SECONDS_A_DAY

FIRST_TRUE_DAY = date(1900, 3, 1)
"""Before it, serial numbers are one off."""
DAY_ZERO = date(1899, 12, 31)
EPOCH = FIRST_TRUE_DAY.toordinal() - 61
SAMPLES = {int: 0, bool: False, str: "", date: date.min, datetime: datetime.min, float: 0.0, Decimal: Decimal(0)}
"""A cell of each type, for asking the functions themselves."""


def _fixed(coerce: Callable[[Any], Any], cell: Value) -> Value:
    """For a constant, or a value that is blank unless it fails."""
    try:
        return given(constant(coerce(cell.constant if cell.is_constant else None)), cell)
    except Fault as fault:
        raise Unfit(fault.message) from None


def _is_fixed(cell: Value) -> bool:
    return cell.is_constant or cell.kind is NoneType


def serial(day: Value) -> Value:
    days = arithmetic(op.sub, dates.ordinal(day), constant(EPOCH))
    if day.high == 0 and day.low >= FIRST_TRUE_DAY.toordinal():
        return days
    return whole(sql("({0} - ({0} < 61)::int)", days.sql), days.high)


def _with_time(moment: Value) -> Value:
    """In the steps that Python takes, so that it rounds alike."""
    hours, minutes, micro = (dates.part_of(moment, name) for name in ("hour", "minute", "microseconds"))
    seconds, rest = (floored(micro, constant(10**6), is_remainder=each) for each in (False, True))
    seconds = whole(sql("({0} * 3600 + {1} * 60 + {2})", hours.sql, minutes.sql, seconds.sql), SECONDS_A_DAY)
    total = on_floats(op.add, as_float(seconds), on_floats(op.truediv, as_float(rest), constant(1e6)))
    return on_floats(op.add, as_float(serial(moment)), on_floats(op.truediv, total, constant(float(SECONDS_A_DAY))))


def number(cell: Value) -> Value:
    """As a float."""
    if _is_fixed(cell):
        require((made := _fixed(to_number, cell)).kind is float)
        return made
    if cell.kind in dates.DAYS:
        days = as_float(serial(cell)) if cell.kind is date else _with_time(cell)
        return replace(choose(cell.blank, constant(0.0), days), ints=None)
    require(cell.kind is not str, "the databases read text as a number in other ways than a spreadsheet")
    return replace(filled(as_float(cell), 0.0), ints=None)


def sure_date(cell: Value) -> Value:
    """For where a blank would make a number of the result."""
    problem = "a blank date counts as the number 0, so that the result is a date in some rows and a number in others"
    require(not cell.may_be_blank, problem, "test for it first, as in IF(ISBLANK(due), BLANK(), due+30)")
    return _as_declared(cell)


def _as_declared(cell: Value) -> Value:
    """A blank that its type rules out is out of range."""
    return cell if cell.blank is FALSE else cell.computed(within(negated(cell.blank), "{0}", cell.sql))


def amount(cell: Value) -> Value:
    """A float or a `Decimal`. For the latter, `ints` also stands for whole floats."""
    if cell.kind is not Decimal:
        return number(cell)
    return _or_zero(cell) if cell.may_be_blank else _as_declared(cell)


def _or_zero(cell: Value) -> Value:
    if cell.blank is FALSE:
        return cell
    (cell,) = aligned([cell])
    return replace(filled(cell, zero_like(cell)), ints=cell.ints or 0)


def as_amounts(values: Sequence[Value]) -> list[Value]:
    """Beside a `Decimal`, a whole float serves as an int would."""
    if all(each.kind is not Decimal for each in values):
        return list(values)
    return [as_whole(each, LARGEST_AMOUNT) if each.kind is float and not each.places else each for each in values]


def counted(values: Sequence[Value]) -> list[Value]:
    """The arguments of SUM, AND and their like, without a constant's blank."""
    kept = [each for each in values if each.constant != [None]]
    require(kept and all(each.kind not in (object, NoneType, str) for each in kept))
    return kept


def is_skipped(value: Value) -> Expr:
    return value.blank if value.is_cell else FALSE


def exact_amount(cell: Value) -> Value:
    """Under `decimal=True`, where ints stay ints."""
    if cell.kind is NoneType:
        return given(constant(0), cell)
    if cell.kind is Decimal:
        return _or_zero(cell)
    require((cell := as_int(cell)).kind is int)
    return confined(filled(cell, 0), LARGEST_AMOUNT)


def as_it_is(cell: Value) -> Value:
    return cell


def truncated(cell: Value) -> Value:
    """As an int."""
    if cell.kind is int and not cell.is_constant:
        return confined(filled(cell, 0))
    if (real := number(cell)).is_constant:
        require((made := constant(int(real.constant))).kind is int)
        return made
    return as_whole(real.computed(sql("trunc({0})", real.sql), low=1, places=0))


def at_least(least: int) -> Callable[[Value], Value]:
    """As an int, for a count or a position. It fails below the least."""

    def read(cell: Value) -> Value:
        real, count = number(cell), truncated(cell)
        if real.is_constant and real.constant >= least:
            return count
        return count.computed(only(sql(f"({{0}} >= {least})", real.sql), count.sql))

    return read


def logical(cell: Value) -> Value:
    if _is_fixed(cell):
        return _fixed(to_logical, cell)
    require(cell.kind is not str, "SQL cannot read text as TRUE or FALSE", 'compare it: Name<>""')
    require(cell.kind in (bool, int, float, Decimal, date, datetime))
    return truth(is_true(number(cell) if cell.kind in dates.DAYS else cell))


def text(cell: Value) -> Value:
    if _is_fixed(cell):
        require((made := _fixed(to_text, cell)).kind is str)
        return made
    if cell.kind is str:
        return filled(cell, "")
    if cell.kind is bool:
        written = spelled(cell, "TRUE", "FALSE")
    elif cell.kind is int or cell.kind is date:
        written = digits(serial(cell) if cell.kind is date else cell)
    else:
        problem = f"the databases write {cell.described} in other ways than a spreadsheet"
        require(cell.kind in (float, Decimal) and not cell.places, problem)
        written = digits(as_whole(cell, ALL_DIGITS))
    return written if cell.blank is FALSE else choose(cell.blank, constant(""), written)
