"""Dates. A database has years beyond 9999, and infinite ones, which are out of range."""

import math
import operator as op
from datetime import date, datetime

from exprlang._backends.sql.arithmetic import arithmetic
from exprlang._backends.sql.expressions import Expr, Form, only, sql, within
from exprlang._backends.sql.numbers import confined
from exprlang._backends.sql.values import CASTS, Value, constant, require, whole

DAYS = (date, datetime)
LAST_ORDINAL = date.max.toordinal()
_FIRST = "DATE '0001-01-01'"
_FROM_ORDINAL = f"({_FIRST} + CAST({{0}} - 1 AS int))"
_MONTHS = 12 * date.max.year
_PARTS = {
    "year": date.max.year,
    "quarter": 4,
    "month": 12,
    "day": 31,
    "week": 53,
    "isodow": 7,
    "hour": 23,
    "minute": 59,
}


def dated(moment: Value, first: date = date.min) -> Value:
    """Out of range before this day."""
    require(moment.kind in DAYS)
    if moment.high < math.inf and moment.low >= first.toordinal():
        return moment
    # A date beyond a timestamp's range would abort a comparison with one.
    last = f"DATE '{date.max}'" if moment.kind is date else f"TIMESTAMP '{datetime.max}'"
    test = sql(f"({{0}} >= DATE '{first}' AND {{0}} <= {last})", moment.sql)
    return moment.changed(within(test, "{0}", moment.sql), high=0, low=first.toordinal())


def day_of(moment: Value) -> Value:
    moment = dated(moment)
    return moment if moment.kind is date else moment.changed(sql(CASTS[date], moment.sql), kind=date)


def ordinal(day: Value) -> Value:
    if day.is_constant:
        return constant(day.constant.toordinal())
    return whole(sql(f"CAST({{0}} - {_FIRST} + 1 AS bigint)", day_of(day).sql), LAST_ORDINAL)


def _is_day(number: Value, first: date) -> Expr:
    return sql(f"({{0}} >= {first.toordinal()} AND {{0}} <= {LAST_ORDINAL})", number.sql)


def of_ordinal(number: Value) -> Value:
    """It fails where the calendar has no such day."""
    return Value(date, sql(_FROM_ORDINAL, only(_is_day(number, date.min), number.sql)), high=0, low=1)


def part_of(moment: Value, name: str) -> Value:
    """By its name in SQL. `microseconds` includes the seconds."""
    form = f"CAST(EXTRACT({name.upper()} FROM {{0}}) AS bigint)"
    return whole(sql(form, dated(moment).sql), 60_000_000 if name == "microseconds" else _PARTS[name])


def weekday(day: Value) -> Value:
    """From 0 for Monday."""
    return arithmetic(op.sub, part_of(day, "isodow"), constant(1))


def months_later(day: Value, months: Value) -> Value:
    """The same day, or the last of a shorter month. It fails outside the calendar."""
    day, months = dated(day), confined(months)
    form = f"({{0}} * 12 + {{1}} + {{2}} > 12 AND {{0}} * 12 + {{1}} + {{2}} <= {_MONTHS + 12})"
    fits = sql(form, part_of(day, "year").sql, part_of(day, "month").sql, months.sql)
    shift = Form(
        "CAST({0} + make_interval(0, CAST({1} AS int)) AS date)", "CAST({0} + to_months(CAST({1} AS int)) AS date)"
    )
    return Value(date, sql(shift, day.sql, only(fits, months.sql)), high=0, low=1)


def first_of_month(year: Value, month: Value) -> Value:
    """Months carry over."""
    months = arithmetic(op.add, arithmetic(op.mul, confined(year), constant(12)), confined(month))
    return months_later(constant(date.min), arithmetic(op.sub, months, constant(13)))


def as_text(day: Value) -> Expr:
    return sql(Form("(to_char(CAST({0} AS timestamp), 'YYYY-MM-DD') COLLATE \"C\")", CASTS[str]), dated(day).sql)


def within_calendar(number: Value, first: date) -> Value:
    """The day of this ordinal. Before the first, and after the calendar, it is out of range."""
    kept = within(_is_day(number, first), "{0}", number.sql)
    return Value(date, sql(_FROM_ORDINAL, kept), high=0, low=first.toordinal())
