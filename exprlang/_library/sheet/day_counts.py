"""Counting days."""

from calendar import isleap
from collections.abc import Callable
from datetime import date

from exprlang._core.errors.faults import NUM, VALUE, Fault
from exprlang._library.sheet import results
from exprlang._library.sheet.calendar import Day, serial_for, shift_month
from exprlang._library.sheet.date_arguments import Holidays, NearestDay, StrictDay, WholeDay, checked_date
from exprlang._library.sheet.parameters import Logical, StrictWhole, Text
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.weeks import MONDAY_TO_FRIDAY, Weekend


@sheet_function()
def days(end: WholeDay, start: WholeDay) -> int:
    """The number of days from `start` to `end`. The end comes first.

    > =DAYS("2026-03-01", "2026-01-01")
    59

    Keywords: days between, date difference, age, elapsed, overdue
    """
    return end - start


@sheet_function(steps=8)
def days360(start: NearestDay, end: NearestDay, european: Logical = False) -> int:
    """The days between two dates in a year of twelve 30-day months, by the US method or the European one.

    > =DAYS360("2026-01-01", "2026-03-31")
    90
    > =DAYS360("2026-01-01", "2026-03-31", TRUE)
    89

    Keywords: 30/360, days between, interest days
    """
    first, last = Day.of(start), Day.of(end)
    first_day = 30 if first.ends_february and not european else min(first.day, 30)
    last_day = min(last.day, 30) if european or first_day == 30 else last.day
    return 30 * _months_apart(first, last) + last_day - first_day


def _months_apart(first: Day, last: Day) -> int:
    return 12 * (last.year - first.year) + last.month - first.month


@sheet_function(steps=12)
def yearfrac(start: StrictDay, end: StrictDay, basis: StrictWhole = 0) -> float:
    """The years between two dates, in either order. The basis counts days as 0: US 30/360, 1: actual/actual,
    2: actual/360, 3: actual/365 or 4: European 30/360.

    > =YEARFRAC("2026-01-01", "2027-07-01")
    1.5

    Keywords: age, tenure, fraction of a year
    """
    start, end = sorted((start, end))
    match basis:
        case 0:
            return _us_bond_days(Day.of(start), Day.of(end)) / 360
        case 1:
            return (end - start) / _year_length(Day.of(start), Day.of(end))
        case 2:
            return (end - start) / 360
        case 3:
            return (end - start) / 365
        case 4:
            return days360(start, end, european=True) / 360
    raise Fault(NUM, "the basis must be 0, 1, 2, 3 or 4")


def _us_bond_days(first: Day, last: Day) -> int:
    """Unlike DAYS360 when it starts at the end of February."""
    first_day = 30 if first.ends_february else min(first.day, 30)
    ends_on_30th = (first.ends_february and last.ends_february) or (first.day >= 30 and last.day == 31)
    return 30 * _months_apart(first, last) + (30 if ends_on_30th else last.day) - first_day


def _year_length(first: Day, last: Day) -> float:
    if first.year == last.year:
        return 365 + isleap(first.year)
    if last <= first._replace(year=first.year + 1):
        return 365 + any(isleap(year) and first <= (year, 2, 29) <= last for year in (first.year, last.year))
    return (serial_for(last.year, 12, 32) - serial_for(first.year, 1, 1)) / (last.year - first.year + 1)


def _whole_months(start: int, end: int) -> int:
    first, last = Day.of(start), Day.of(end)
    return _months_apart(first, last) - (last.day < first.day)


def _days_beyond_months(start: int, end: int) -> int:
    first, last = Day.of(start), Day.of(end)
    return end - serial_for(*shift_month(last.year, last.month, -(last.day < first.day)), first.day)


def _days_beyond_years(start: int, end: int) -> int:
    """Counted from the first of a month, as if the days followed `start` directly: its year decides on a leap day."""
    first = Day.of(start)
    last = Day.of(end - first.day + 1)
    year, month = shift_month(first.year, first.month, _months_apart(first, last) % 12)
    return serial_for(year, month, last.day) - serial_for(first.year, first.month, 1)


_UNITS: dict[str, Callable[[int, int], int]] = {
    "Y": lambda start, end: _whole_months(start, end) // 12,
    "M": _whole_months,
    "D": lambda start, end: end - start,
    "YM": lambda start, end: _whole_months(start, end) % 12,
    "YD": _days_beyond_years,
    "MD": _days_beyond_months,
}


@sheet_function(steps=10)
def datedif(start: WholeDay, end: WholeDay, unit: Text) -> int:
    """The whole years ("Y"), months ("M") or days ("D") between two dates. "YM" and "YD" give the months or days beyond
    whole years, and "MD" the days beyond whole months, which as in Excel can be negative after a short month.

    > =DATEDIF("1990-06-15", "2026-03-01", "Y")
    35

    Keywords: age, date difference, months between, years between, tenure
    """
    if start > end:
        raise Fault(NUM, "the start is after the end", "put the earlier date first")
    if not (count := _UNITS.get(unit[:3].upper())):
        raise Fault(NUM, 'the unit must be "Y", "M", "D", "YM", "YD" or "MD"')
    return count(start, end)


@sheet_function(steps=4)
def networkdays(start: StrictDay, end: StrictDay, holidays: Holidays = ()) -> int:
    """The number of days from `start` to `end`, both included, that are Monday to Friday and no holiday.
    It is negative if the end comes first.

    > =NETWORKDAYS("2026-01-01", "2026-01-31", {"2026-01-01", "2026-01-19"})
    20

    Keywords: business days, working days between, weekdays
    """
    return MONDAY_TO_FRIDAY.count(start, end, holidays)


@sheet_function(steps=6, omitted_is_default=True)
def networkdays_intl(
    start: StrictDay, end: StrictDay, weekend: Weekend = MONDAY_TO_FRIDAY, holidays: Holidays = ()
) -> int:
    """NETWORKDAYS with any weekend. 1 is Saturday and Sunday, 2 is Sunday and Monday, and so on to 7; 11 is Sunday
    alone, and so on to 17. Or give seven digits as text, from Monday on, with a 1 for each day off.

    > =NETWORKDAYS.INTL("2026-01-01", "2026-01-31", 11)
    27
    > =NETWORKDAYS.INTL("2026-01-01", "2026-01-31", "0000111", "2026-01-01")
    16

    Keywords: business days, working days between, weekdays
    """
    return weekend.count(start, end, holidays)


@sheet_function(steps=5, gives=results.a_day)
def workday(start: StrictDay, days: StrictWhole, holidays: Holidays = ()) -> date | int:
    """The date so many working days after `start`, or before it. Weekends and holidays are skipped.

    > =WORKDAY("2026-01-16", 1, "2026-01-19")
    date(2026, 1, 20)

    Keywords: add business days, deadline, due date
    """
    return checked_date(MONDAY_TO_FRIDAY.shift(start, days, holidays))


@sheet_function(steps=7, omitted_is_default=True, gives=results.a_day)
def workday_intl(
    start: StrictDay, days: StrictWhole, weekend: Weekend = MONDAY_TO_FRIDAY, holidays: Holidays = ()
) -> date | int:
    """WORKDAY with any weekend, which is given as for NETWORKDAYS.INTL.

    > =WORKDAY.INTL("2026-01-15", 1, 7)
    date(2026, 1, 18)

    Keywords: add business days, deadline, due date
    """
    if not weekend.working:
        raise Fault(VALUE, "this weekend leaves no working day", "a 1 is a day off, and a 0 a working day")
    return checked_date(weekend.shift(start, days, holidays))
