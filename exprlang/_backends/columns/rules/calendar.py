"""The parts of dates and datetimes."""

import re
from datetime import date, datetime

import polars as pl

from exprlang._backends.columns.parts import DAY, FIRST_DAY, LAST_DAY, Column, Part, of, restricted
from exprlang._backends.columns.rules import require

DAYS = (date, datetime)
SECOND = 1_000_000
_THURSDAY = 3
_CLOCK = {"hour": (3600 * SECOND, 24), "minute": (60 * SECOND, 60), "second": (SECOND, 60), "microsecond": (1, SECOND)}


def days_of(moment: Part) -> pl.Series:
    require(moment.kind in DAYS and not moment.is_constant)
    days: pl.Series = moment.raw if moment.kind is date else moment.raw // DAY
    return days


def as_dates(moment: Part) -> pl.Series:
    return days_of(moment).clip(FIRST_DAY, LAST_DAY).cast(pl.Date)


def as_days(column: Column) -> list[Part]:
    """For what reads only the day of a datetime. The last second of a day may be rounded into the next, so it stays."""
    parts = []
    for part in column:
        if part.kind is datetime and part.vector:
            is_late = part.raw % DAY >= DAY - SECOND
            parts += restricted([of(date, days_of(part), ~is_late), part.at(None).only(is_late)], part.where)
        else:
            parts.append(part)
    return parts


def layout_is(layout: Column, pattern: str) -> bool:
    return all(part.is_constant and part.kind is str and re.fullmatch(pattern, part.value) for part in layout)


def part_of(moment: Part, name: str) -> Part:
    """By its name in Python."""
    if name in _CLOCK:
        require(moment.kind is datetime)
        unit, count = _CLOCK[name]
        return of(int, moment.raw // unit % count)
    if name == "weekday":
        return of(int, (days_of(moment) + _THURSDAY) % 7)
    calendar = as_dates(moment).dt
    read = {"year": calendar.year, "month": calendar.month, "day": calendar.day}
    read |= {"quarter": calendar.quarter, "isoweek": calendar.week}
    require(name in read)
    return of(int, read[name]().cast(pl.Int64))
