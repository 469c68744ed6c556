"""Dates, times, durations and time zones."""

import calendar
import datetime as dt
from decimal import Decimal
from functools import cache
from zoneinfo import ZoneInfo

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import BadValue, Mismatch
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._library.costs import ByLength
from exprlang._library.python.parameters import Number
from exprlang._library.python.registry import builtin

_LOADING_A_ZONE_STEPS = 500
_LONGEST_ZONE_NAME = 64


@cache  # Only zones that exist are kept, and there are about 600.
def zone_named(name: str) -> dt.tzinfo:
    if name == "UTC":
        return dt.UTC
    try:
        if len(name) <= _LONGEST_ZONE_NAME and name[:1].isupper() and "." not in name:
            return ZoneInfo(name)
    except (KeyError, ValueError, OSError, ImportError):
        pass
    raise BadValue(f"there is no time zone {quoted(shorten(name))}", 'use a name such as "Europe/Berlin" or "UTC"')


def _zone(budget: Budget, name: str) -> dt.tzinfo:
    if (zone_named, name) not in budget.memo:
        budget.spend(_LOADING_A_ZONE_STEPS)
        budget.memo[zone_named, name] = zone_named(name)
    return zone_named(name)


@builtin(inline="now.date()")
def today(now: dt.datetime) -> dt.date:
    """Today's date, in the environment's time zone.

    > today() == date(now())
    True

    Keywords: current date
    """
    return now.date()


@builtin()
def now_(now: dt.datetime) -> dt.datetime:
    """The present moment, in the environment's time zone. It is the same throughout a call or a batch.

    > now() - now()
    timedelta(0)

    Keywords: current time, timestamp
    """
    return now


@builtin()
def date(year: int | dt.date, month: int | None = None, day: int | None = None) -> dt.date:
    """The date with this year, month and day; or, given only a datetime, its date.

    > date(2026, 3, 1) - timedelta(days=1)
    date(2026, 2, 28)
    > date(datetime(2026, 3, 1, 9, 30))
    date(2026, 3, 1)

    Keywords: make date, build date, start of month
    """
    if isinstance(year, dt.date) and month is None and day is None:
        return dt.date(year.year, year.month, year.day)
    if isinstance(year, dt.date) or month is None or day is None:
        raise Mismatch("`date` needs a year, a month and a day, or one datetime", "date(2026, 3, 1)")
    return dt.date(year, month, day)


@builtin(inline=dt.datetime)
def datetime(
    year: int, month: int, day: int, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0
) -> dt.datetime:
    """A date with a time of day, and no time zone.

    > datetime(2026, 3, 1, 9, 30)
    datetime(2026, 3, 1, 9, 30)

    Keywords: timestamp, make date
    """
    return dt.datetime(year, month, day, hour, minute, second, microsecond)


@builtin()
def time(hour: int | dt.datetime = 0, minute: int = 0, second: int = 0, microsecond: int = 0) -> dt.time:
    """A time of day; or, given only a datetime, its time.

    > time(datetime(2026, 3, 1, 9, 30)) < time(12)
    True

    Keywords: clock, make time
    """
    if not isinstance(hour, dt.datetime):
        return dt.time(hour, minute, second, microsecond)
    if minute or second or microsecond:
        raise Mismatch("`time` takes either numbers or one datetime")
    return hour.time()


@builtin(steps=3, inline=dt.timedelta)
def timedelta(
    days: Number = 0,
    seconds: Number = 0,
    microseconds: Number = 0,
    milliseconds: Number = 0,
    minutes: Number = 0,
    hours: Number = 0,
    weeks: Number = 0,
) -> dt.timedelta:
    """A duration, to add to a date or to compare with the difference of two.

    > timedelta(hours=36) > timedelta(days=1)
    True

    Keywords: add days, subtract days, add hours, interval, period
    """
    parts = days, seconds, microseconds, milliseconds, minutes, hours, weeks
    return dt.timedelta(*[float(each) if isinstance(each, Decimal) else each for each in parts])


@builtin(inline="date.year")
def year(date: dt.date) -> int:
    """The year.

    > year(date(2026, 3, 1))
    2026

    Keywords: date part
    """
    return date.year


@builtin()
def quarter(date: dt.date) -> int:
    """The quarter of the year, from 1 to 4.

    > quarter(date(2026, 4, 1))
    2

    Keywords: date part, fiscal, q1
    """
    return (date.month + 2) // 3


@builtin(inline="date.month")
def month(date: dt.date) -> int:
    """The month, from 1 to 12.

    > month(date(2026, 3, 1))
    3

    Keywords: date part
    """
    return date.month


@builtin(inline="date.day")
def day(date: dt.date) -> int:
    """The day of the month.

    > day(date(2026, 3, 1))
    1

    Keywords: date part
    """
    return date.day


@builtin(inline="date.weekday()", method=dt.date.weekday)
def weekday(date: dt.date) -> int:
    """The day of the week, from 0 for Monday to 6 for Sunday.

    > weekday(date(2026, 3, 1))
    6

    Keywords: day of week, weekend
    """
    return date.weekday()


@builtin()
def isoweek(date: dt.date) -> int:
    """The number of the week, by ISO 8601.

    > isoweek(date(2027, 1, 1))
    53

    Keywords: week number, calendar week
    """
    return date.isocalendar().week


@builtin(inline="moment.hour")
def hour(moment: dt.datetime | dt.time) -> int:
    """The hour, from 0 to 23.

    > hour(time(17, 45))
    17

    Keywords: time part
    """
    return moment.hour


@builtin(inline="moment.minute")
def minute(moment: dt.datetime | dt.time) -> int:
    """The minute, from 0 to 59.

    > minute(time(17, 45))
    45

    Keywords: time part
    """
    return moment.minute


@builtin(inline="moment.second")
def second(moment: dt.datetime | dt.time) -> int:
    """The second, from 0 to 59.

    > second(time(17, 45, 30))
    30

    Keywords: time part
    """
    return moment.second


@builtin(inline="duration.days")
def days(duration: dt.timedelta) -> int:
    """The whole days in a duration, rounded down.

    > days(date(2026, 3, 1) - date(2026, 2, 1))
    28

    Keywords: days between, date difference, age, elapsed, overdue
    """
    return duration.days


@builtin(inline="duration.total_seconds()", method=dt.timedelta.total_seconds)
def total_seconds(duration: dt.timedelta) -> float:
    """A duration in seconds.

    > total_seconds(timedelta(minutes=2))
    120.0

    Keywords: time difference, hours between, elapsed
    """
    return duration.total_seconds()


@builtin(steps=3)
def add_months(date: dt.date, months: int) -> dt.date:
    """The same day some months later, or the last day of that month if it is shorter.

    > add_months(date(2026, 1, 31), 1)
    date(2026, 2, 28)

    Keywords: end of month, next month, add years, anniversary, due date
    """
    year, month = divmod(date.year * 12 + date.month - 1 + months, 12)
    if not dt.MINYEAR <= year <= dt.MAXYEAR:
        raise OverflowError
    return date.replace(year, month + 1, min(date.day, calendar.monthrange(year, month + 1)[1]))


def _unreadable(text: str, example: str) -> BadValue:
    return BadValue(f"{quoted(shorten(text))} is not in ISO 8601 form, or does not exist", f'write it as "{example}"')


@builtin(cost=ByLength(), inline=dt.date.fromisoformat)
def parse_date(text: str) -> dt.date:
    """The date that an ISO 8601 text spells.

    > parse_date("2026-03-01")
    date(2026, 3, 1)

    Keywords: text to date, convert, parse date
    """
    try:
        return dt.date.fromisoformat(text)
    except ValueError:
        raise _unreadable(text, "2026-03-01") from None


@builtin(cost=ByLength(), inline=dt.datetime.fromisoformat)
def parse_datetime(text: str) -> dt.datetime:
    """The datetime that an ISO 8601 text spells, with its offset if it has one.

    > parse_datetime("2026-03-01T09:30")
    datetime(2026, 3, 1, 9, 30)

    Keywords: text to date, timestamp, convert
    """
    try:
        return dt.datetime.fromisoformat(text)
    except ValueError:
        raise _unreadable(text, "2026-03-01T09:30:00") from None


@builtin(cost=ByLength())
def parse_time(text: str) -> dt.time:
    """The time of day that an ISO 8601 text spells.

    > parse_time("09:30")
    time(9, 30)

    Keywords: text to time, convert, parse time
    """
    try:
        return dt.time.fromisoformat(text)
    except ValueError:
        raise _unreadable(text, "09:30:00") from None


@builtin(steps=3, inline="moment.isoformat()", method=dt.date.isoformat)
def isoformat(moment: dt.date | dt.time) -> str:
    """A date or a time as ISO 8601 text. For other layouts use an f-string: `f"{due:%d.%m.%Y}"`.

    > isoformat(date(2026, 3, 1))
    "2026-03-01"

    Keywords: format date, date to text
    """
    return moment.isoformat()


@builtin(steps=3)
def with_timezone(budget: Budget, moment: dt.datetime, zone: str | None) -> dt.datetime:
    """The same reading of the clock, taken to be in `zone`; with None, in no zone.

    > isoformat(with_timezone(datetime(2026, 7, 1, 9), "Europe/Berlin"))
    "2026-07-01T09:00:00+02:00"

    Keywords: time zone, localize, utc
    """
    return moment.replace(tzinfo=None if zone is None else _zone(budget, zone))


@builtin(steps=3)
def to_timezone(budget: Budget, moment: dt.datetime, zone: str) -> dt.datetime:
    """The same instant, as the clocks in `zone` show it.

    > hour(to_timezone(parse_datetime("2026-07-01T09:00Z"), "Asia/Tokyo"))
    18

    Keywords: convert time zone, local time, utc
    """
    if moment.tzinfo is None:
        raise BadValue("this datetime has no time zone to convert from", 'give it one: with_timezone(x, "UTC")')
    return moment.astimezone(_zone(budget, zone))
