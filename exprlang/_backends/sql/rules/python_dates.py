"""Python's dates, and durations of whole days."""

import operator as op
from datetime import date, datetime, timedelta

from exprlang._backends.sql import dates
from exprlang._backends.sql.arithmetic import arithmetic, floored, on_floats
from exprlang._backends.sql.comparisons import compared
from exprlang._backends.sql.expressions import FALSE, only
from exprlang._backends.sql.numbers import as_float, confined
from exprlang._backends.sql.rules import Site, rule
from exprlang._backends.sql.rules.python_numbers import duration, in_days
from exprlang._backends.sql.values import Value, constant, fixed, require, today

_DAYS_IN = {"days": 1, "weeks": 7}
_CLOCK = ("hour", "minute", "second")


@rule("python", "today")
def _today(site: Site, now: Value) -> Value:
    return today()


def _part(moment: Value, name: str) -> Value:
    require(moment.kind is datetime or name not in _CLOCK)
    if name == "second":
        return floored(dates.part_of(moment, "microseconds"), constant(1_000_000), is_remainder=False)
    return dates.weekday(moment) if name == "weekday" else dates.part_of(moment, name.removeprefix("iso"))


@rule("python", "year quarter month day weekday isoweek hour minute second")
def _named_part(site: Site, moment: Value) -> Value:
    return _part(moment, site.word)


@rule("python", "days")
def _days(site: Site, span: Value) -> Value:
    require(span.kind is timedelta)
    return in_days(span)


@rule("python", "total_seconds")
def _total_seconds(site: Site, span: Value) -> Value:
    return on_floats(op.mul, as_float(_days(site, span)), constant(86_400.0))


@rule("python", "dot dot_past_blank optional_dot", takes_blanks=True)
def _dot(site: Site, value: Value, name: Value) -> Value:
    require(
        (key := fixed(name, str)) in ("year", "month", "day", "days", *_CLOCK), "SQL reads only a row's own columns"
    )
    part = _days(site, value) if key == "days" else _part(value, key)
    return part.computed(part.sql, blank=FALSE if site.word == "dot" else value.blank)


@rule("python", "date date_method")
def _date(site: Site, first: Value, *others: Value) -> Value:
    if not others:
        require(first.kind is datetime or site.word == "date")
        return dates.day_of(first)
    require(len(others) == 2 and all(each.kind is int for each in (first, *others)) and site.word == "date")
    month, day = others
    start = dates.ordinal(dates.first_of_month(first, month))
    made = dates.of_ordinal(arithmetic(op.add, start, arithmetic(op.sub, confined(day), constant(1))))
    # A part that is too large or too small has been carried over.
    for name, part in ("month", month), ("day", day):
        made = made.computed(only(compared(op.eq, dates.part_of(made, name), part), made.sql))
    return made


@rule("python", "timedelta", takes_keywords=True)
def _timedelta(site: Site, amount: Value) -> Value:
    unit = site.keywords[0] if site.keywords else "days"
    require(amount.kind is int and unit in _DAYS_IN, "in SQL, a duration has whole days")
    return duration(amount if unit == "days" else arithmetic(op.mul, amount, constant(_DAYS_IN[unit])))


@rule("python", "add_months")
def _add_months(site: Site, day: Value, months: Value) -> Value:
    require(day.kind is date and months.kind is int)
    return dates.months_later(day, months)
