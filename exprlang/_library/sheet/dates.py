"""Dates and times. A date counts as its serial number, in which day 1 is 1 January 1900."""

import math
from calendar import monthrange
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any

from exprlang._core.errors.faults import NUM, VALUE, Fault
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._library.sheet import results
from exprlang._library.sheet.calendar import YEARS, Day, days_into_week, serial_for, shift_month
from exprlang._library.sheet.coercion import to_number, unusable
from exprlang._library.sheet.date_arguments import (
    A_LEAP_YEAR,
    DayOfAnyYear,
    NearestDay,
    SecondOfDay,
    StrictDay,
    checked_date,
    outside_calendar,
)
from exprlang._library.sheet.date_text import parse_moment
from exprlang._library.sheet.parameters import StrictWhole, Whole, one
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.serials import SECONDS_A_DAY

LARGEST_PART = 32_767
_ISO_WEEKS = 21
_THURSDAY = 3
_FIRST_WEEKDAYS = {1: 6, 2: 0} | {11 + weekday: weekday for weekday in range(7)}


def _only_text(cell: Any) -> str:
    if type(cell) is not str:
        raise unusable(cell, "the text of a date or a time")
    return cell


Floored = Annotated[int, one(lambda cell: math.floor(to_number(cell)))]
OnlyText = Annotated[str, one(_only_text)]


@sheet_function()
def today(now: datetime) -> date:
    """Today's date, by the environment's clock and time zone.

    > =TODAY()=INT(NOW())
    True

    Keywords: current date
    """
    return now.date()


@sheet_function()
def now_(now: datetime) -> datetime:
    """The date and time, by the environment's clock and time zone. It stands still during a call or a batch.

    > =NOW()-NOW()
    0

    Keywords: current time, timestamp
    """
    return now


@sheet_function(steps=5, gives=results.a_day)
def date_(year: Floored, month: Floored, day: Floored) -> date | int:
    """The date with these parts. Months and days (up to 32,767) carry over; a year below 1900 has 1900 added to it.

    > =DATE(2026, 14, 1)
    date(2027, 2, 1)
    > =DATE(2026, 3, 0)
    date(2026, 2, 28)

    Keywords: make date, build date, start of month
    """
    if not 0 <= year < YEARS.stop:
        raise outside_calendar()
    year, month = shift_month(year if year in YEARS else year + YEARS.start, month, 0)
    if year not in YEARS:
        raise outside_calendar()
    return checked_date(serial_for(year, month, min(day, LARGEST_PART)))


@sheet_function(steps=4)
def time_(hour: Whole, minute: Whole, second: Whole) -> time:
    """The time of day with these parts. They carry over, and whole days are dropped.

    > =TIME(25, 90, 0)
    time(2, 30)

    Keywords: clock, make time
    """
    if max(hour, minute, second) > LARGEST_PART:
        raise Fault(NUM, f"a part of a time can be at most {LARGEST_PART:,}", "divide seconds by 86400 instead")
    if (seconds := hour * 3600 + minute * 60 + second) < 0:
        raise Fault(NUM, "a time cannot be negative")
    return _time_of_day(seconds)


def _time_of_day(seconds: float) -> time:
    return (datetime.min + timedelta(seconds=seconds % SECONDS_A_DAY)).time()


@sheet_function(steps=15, gives=results.a_day)
def datevalue(now: datetime, text: OnlyText) -> date | int:
    """The date in a text such as `3/1/2026` (month first) or `2026-03-01`. The year defaults to this one.

    > =DATEVALUE("March 1, 2026 2:30 PM")
    date(2026, 3, 1)

    Keywords: text to date, convert, parse date
    """
    return checked_date(int(_read(text, now.year, "a date", "2026-03-01")))


@sheet_function(steps=15)
def timevalue(text: OnlyText) -> time:
    """The time of day in a text such as `14:30` or `2:30:15 PM`. A date in it is ignored.

    > =TIMEVALUE("2:30 PM")
    time(14, 30)

    Keywords: text to time, convert, parse time
    """
    return _time_of_day(round(_read(text, A_LEAP_YEAR, "a time", "14:30") % 1 * SECONDS_A_DAY, 3))


def _read(text: str, this_year: int, wanted: str, example: str) -> float:
    if (serial := parse_moment(text, this_year)) is None:
        raise Fault(VALUE, f"the text {quoted(shorten(text))} is not {wanted}", f'write it like "{example}"')
    return serial


@sheet_function(steps=4)
def year(date: NearestDay) -> int:
    """The year of a date.

    > =YEAR("2026-03-01")
    2026

    Keywords: date part
    """
    return Day.of(date).year


@sheet_function(steps=4)
def month(date: DayOfAnyYear) -> int:
    """The month of a date, from 1 to 12.

    > =MONTH("2026-03-01")
    3

    Keywords: date part
    """
    return Day.of(date).month


@sheet_function(steps=4)
def day(date: DayOfAnyYear) -> int:
    """The day of the month, from 1 to 31.

    > =DAY("2026-03-01")
    1

    Keywords: date part
    """
    return Day.of(date).day


@sheet_function()
def hour(time: SecondOfDay) -> int:
    """The hour of a time, from 0 to 23.

    > =HOUR(0.75)
    18

    Keywords: time part
    """
    return time // 3600


@sheet_function()
def minute(time: SecondOfDay) -> int:
    """The minute of a time, from 0 to 59.

    > =MINUTE("2:30 PM")
    30

    Keywords: time part
    """
    return time // 60 % 60


@sheet_function()
def second(time: SecondOfDay) -> int:
    """The nearest second of a time, from 0 to 59.

    > =SECOND("14:30:15")
    15

    Keywords: time part
    """
    return time % 60


@sheet_function()
def weekday(date: NearestDay, numbering: Whole = 1) -> int:
    """The day of the week. Numbering 1 counts from Sunday as 1, 2 from Monday as 1, and 3 from Monday as 0.
    11 to 17 count from Monday to Sunday as 1.

    > =WEEKDAY("2026-03-01", 2)
    7

    Keywords: day of week, weekend
    """
    if numbering == 3:
        return days_into_week(date)
    return days_into_week(date, _first_weekday(numbering, "1, 2, 3 or 11 to 17")) + 1


@sheet_function(steps=6, omitted_is_default=True)
def weeknum(date: StrictDay, numbering: StrictWhole = 1) -> int:
    """The week of the year, where week 1 holds 1 January. Weeks start on Sunday for numbering 1, on Monday for 2,
    and on Monday to Sunday for 11 to 17. Numbering 21 gives ISO weeks.

    > =WEEKNUM("2026-03-01")
    10

    Keywords: week number, calendar week
    """
    if numbering == _ISO_WEEKS:
        return isoweeknum(date)
    new_year = serial_for(Day.of(date).year, 1, 1)
    return (date - new_year + days_into_week(new_year, _first_weekday(numbering, "1, 2, 11 to 17 or 21"))) // 7 + 1


def _first_weekday(numbering: int, choices: str) -> int:
    if numbering not in _FIRST_WEEKDAYS:
        raise Fault(NUM, f"the numbering must be {choices}")
    return _FIRST_WEEKDAYS[numbering]


@sheet_function(steps=6)
def isoweeknum(date: NearestDay) -> int:
    """The ISO week of the year: weeks start on Monday, and week 1 holds the year's first Thursday.

    > =ISOWEEKNUM("2027-01-01")
    53

    Keywords: week number, calendar week
    """
    thursday = date - days_into_week(date) + _THURSDAY
    return (thursday - serial_for(Day.of(thursday).year, 1, 1)) // 7 + 1


@sheet_function(steps=8, gives=results.a_day)
def edate(start: StrictDay, months: StrictWhole) -> date | int:
    """The same day so many months later or earlier, or the last day of a month that is too short.

    > =EDATE("2026-01-31", 1)
    date(2026, 2, 28)

    Keywords: add months, next month, add years, anniversary, due date
    """
    return _in_month(Day.of(start), months)


@sheet_function(steps=8, gives=results.a_day)
def eomonth(start: StrictDay, months: StrictWhole) -> date | int:
    """The last day of the month so many months later or earlier.

    > =EOMONTH("2026-03-15", -1)
    date(2026, 2, 28)

    Keywords: end of month, month end, start of month, days in month
    """
    return _in_month(Day.of(start)._replace(day=31), months)


def _in_month(start: Day, months: int) -> date | int:
    year, month = shift_month(start.year, start.month, months)
    if year not in YEARS:
        raise outside_calendar()
    return checked_date(serial_for(year, month, min(start.day, monthrange(year, month)[1])))
