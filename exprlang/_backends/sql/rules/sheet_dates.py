"""A spreadsheet's dates, from 1 March 1900 on."""

import operator as op
from collections.abc import Callable
from datetime import date, datetime

from exprlang._backends.sql import dates
from exprlang._backends.sql.arithmetic import arithmetic, floored, on_floats
from exprlang._backends.sql.choices import choose
from exprlang._backends.sql.comparisons import compared
from exprlang._backends.sql.expressions import only, sql
from exprlang._backends.sql.numbers import as_whole
from exprlang._backends.sql.rules import Site, cells, rule
from exprlang._backends.sql.values import Value, constant, fixed, require, today, whole
from exprlang._library.sheet.calendar import YEARS
from exprlang._library.sheet.dates import LARGEST_PART
from exprlang._library.sheet.serials import SECONDS_A_DAY


@rule("sheet", "TODAY")
def _today(site: Site, now: Value) -> Value:
    return today()


def _true_day(cell: Value) -> Value:
    return dates.dated(cell, cells.FIRST_TRUE_DAY)


def _nearest_day(cell: Value) -> Value:
    """The last half of a day's last second belongs to the next."""
    if cell.kind is not datetime:
        return _true_day(cell)
    seconds = on_floats(op.mul, cells.number(_true_day(cell)), constant(float(SECONDS_A_DAY)))
    days = floored(
        cells.truncated(on_floats(op.add, seconds, constant(0.5))), constant(SECONDS_A_DAY), is_remainder=False
    )
    return dates.within_calendar(arithmetic(op.add, days, constant(cells.EPOCH)), cells.FIRST_TRUE_DAY)


def _of_day(site: Site, cell: Value, make: Callable[[Value], Value], *options: Value) -> Value:
    """A blank is day 0, which only the function itself knows."""
    if_blank = site.fold(None, *(each.constant for each in options))
    return choose(cell.blank, if_blank, make(_nearest_day(cell.computed(cell.sql))))


@rule("sheet", "YEAR MONTH DAY ISOWEEKNUM", takes_blanks=True)
def _part(site: Site, cell: Value) -> Value:
    return _of_day(
        site, cell, lambda day: dates.part_of(day, "week" if site.word == "ISOWEEKNUM" else site.word.lower())
    )


@rule("sheet", "WEEKDAY", reads=[cells.as_it_is, cells.truncated])
def _weekday(site: Site, cell: Value, *numbering: Value) -> Value:
    require(len(numbering) < 2 and (kind := fixed(numbering[0], int) if numbering else 1) in (1, 2, 3))
    form = {1: "(mod({0} + 1, 7) + 1)", 2: "({0} + 1)", 3: "{0}"}[kind]
    return _of_day(site, cell, lambda day: whole(sql(form, dates.weekday(day).sql), 7), *numbering)


@rule("sheet", "DAYS", takes_blanks=True)
def _days(site: Site, end: Value, start: Value) -> Value:
    require(end.kind in dates.DAYS and start.kind in dates.DAYS)
    return arithmetic(op.sub, *(cells.truncated(_true_day(each)) for each in (end, start)))


@rule("sheet", "EDATE EOMONTH", takes_blanks=True)
def _in_month(site: Site, start: Value, months: Value) -> Value:
    require(start.kind is date and months.kind in (int, float))
    day = dates.months_later(_true_day(cells.sure_date(start)), cells.truncated(months))
    if site.word == "EOMONTH":
        form = "CAST(date_trunc('month', CAST({0} AS timestamp)) + INTERVAL '1 month' - INTERVAL '1 day' AS date)"
        day = day.computed(sql(form, day.sql))
    return _true_day(day)


def _floored(cell: Value) -> Value:
    if (number := cells.number(cell)).is_constant or not number.places:
        require(not number.places)
        return cells.truncated(cell)
    return as_whole(number.computed(sql("floor({0})", number.sql), high=number.high + 1, low=1, places=0))


@rule("sheet", "DATE", reads=[_floored])
def _date(site: Site, year: Value, month: Value, day: Value) -> Value:
    """A year below 1900 has 1900 added. Months and days carry over."""
    year = year.computed(only(sql(f"({{0}} >= 0 AND {{0}} <= {date.max.year})", year.sql), year.sql))
    full_year = whole(sql(f"({{0}} + ({{0}} < {YEARS.start})::int * {YEARS.start})", year.sql), date.max.year)
    start = dates.ordinal(_true_day(dates.first_of_month(full_year, month)))
    most = constant(LARGEST_PART)
    days = arithmetic(op.sub, choose(compared(op.gt, day, most), most, day), constant(1))
    return dates.within_calendar(arithmetic(op.add, start, days), cells.FIRST_TRUE_DAY)
