"""Airtable's dates. A date may also be ISO text or a serial number; a blank one is an error, as it is there."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import NUM, VALUE, Fault
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._core.types import Type, of_kinds
from exprlang._library.costs import charge_pieces
from exprlang._library.sheet.coercion import to_text
from exprlang._library.sheet.date_arguments import holidays_in, whole_day
from exprlang._library.sheet.date_text import parse_moment
from exprlang._library.sheet.day_counts import networkdays
from exprlang._library.sheet.grids import grid_of
from exprlang._library.sheet.other_tools import moments
from exprlang._library.sheet.other_tools.layouts import write_date
from exprlang._library.sheet.other_tools.moments import is_blank, to_date, unit_named, with_time
from exprlang._library.sheet.other_tools.reading import read_date
from exprlang._library.sheet.parameters import PARSING_STEPS, Coercion, DateLayout, Number, Text, one
from exprlang._library.sheet.registry import sheet_function

_ISO_LAYOUT = "YYYY-MM-DDTHH:mm:ssZ"


def _listed_holidays(value: Any, budget: Budget) -> list[int]:
    days = []
    for cell in grid_of(value, budget).cells:
        count = 1 + cell.count(",") if type(cell) is str else 0
        budget.spend(2 + 2 * PARSING_STEPS * count)
        charge_pieces(budget, count, len(cell) if count else 0)
        # One date may have a comma of its own, as in "March 1, 2026".
        pieces = cell.split(",") if count > 1 and parse_moment(cell) is None else [cell]
        days += [to_date(piece) for piece in pieces if not is_blank(piece)]
    return holidays_in(days, budget)


Moment = Annotated[date, one(to_date)]
MomentOrBlank = Annotated[date | None, one(lambda cell: None if is_blank(cell) else to_date(cell))]
Written = Annotated[date | str, one(lambda cell: cell if isinstance(cell, date) else to_text(cell))]
ListedHolidays = Annotated[Sequence[int], Coercion(_listed_holidays)]


def _a_shifted_date(start: Type, count: Type, unit: Type) -> Type:
    known = moments.find_unit(unit.constant) if isinstance(unit.constant, str) else None
    kinds = start.without_none().kinds
    may_be_day = bool(kinds - {datetime}) and not (known and known.milliseconds)
    may_have_time = bool(kinds - {date, int}) or not known or bool(known.milliseconds)
    return of_kinds(*[date] * may_be_day, *[datetime] * may_have_time)


@sheet_function(steps=8, gives=_a_shifted_date)
def dateadd(date: Moment, count: Number, unit: Text) -> date | datetime:
    """The date so many units later: "years", "quarters", "months", "weeks", "days", "hours", "minutes", "seconds" or
    "milliseconds". Each has a singular and a short form: "y", "Q", "M", "w", "d", "h", "m", "s", "ms". Months and days
    are rounded to whole ones, and leave a date a date. A blank date is #VALUE!.

    > =DATEADD("2026-01-31", 1, "month")
    date(2026, 2, 28)
    > =DATEADD("2026-01-31", 1.5, "hours")
    datetime(2026, 1, 31, 1, 30)

    Keywords: add days, add months, subtract days, due date
    """
    try:
        return moments.shifted(date, count, unit_named(unit))
    except OverflowError:
        raise Fault(NUM, "the result would lie outside the years 1 to 9999") from None


@sheet_function("DATETIME_DIFF", steps=14, omitted_is_default=True)
def datetime_diff(end: Moment, start: Moment, unit: Text = "seconds") -> int:
    """The whole units from `start` to `end`, in seconds or a unit of DATEADD's. The end comes first. A blank date is
    #VALUE!.

    > =DATETIME_DIFF("2026-03-04 12:00", "2026-03-01", "days")
    3

    Keywords: date difference, days between, hours between, age
    """
    return moments.difference(end, start, unit_named(unit))


@sheet_function("DATETIME_FORMAT", steps=4)
def datetime_format(budget: Budget, date: Moment, format: DateLayout = "") -> str:
    """The date as text, by the tokens of moment.js, or else in ISO form. Text in square brackets is kept as it is.
    The time is as the date's own clock reads; one without a zone counts as UTC. A blank date is #VALUE!.

    > =DATETIME_FORMAT("2026-03-01 14:30", "ddd, MMMM Do YYYY [at] h:mm a")
    "Sun, March 1st 2026 at 2:30 pm"
    > =DATETIME_FORMAT("2026-03-01", "L, [Q]Q, [week] W")
    "03/01/2026, Q1, week 9"

    Keywords: format date, date to text
    """
    return write_date(budget, date, format or _ISO_LAYOUT)


@sheet_function("DATETIME_PARSE", steps=16)
def datetime_parse(
    budget: Budget, now: datetime, text: Written, format: DateLayout = "", locale: Text = ""
) -> date | datetime:
    """The date in a text, by a format of DATETIME_FORMAT's; a datetime if the format has a time. Separators need not
    match, and the year defaults to this one. The locale can only be "en". Blank text is #VALUE!.

    > =DATETIME_PARSE("4 Mar 2026 23:00", "D MMM YYYY HH:mm")
    datetime(2026, 3, 4, 23, 0)
    > =DATETIME_PARSE("01.03.26", "DD.MM.YY")
    date(2026, 3, 1)

    Keywords: text to date, timestamp, convert
    """
    if locale[:6].lower() not in ("", "en", "en-us"):
        raise Fault(
            VALUE,
            f'dates are read only in US English ("en"), not in {quoted(shorten(locale))}',
            'leave the locale out, and spell out the format in numbers: "DD.MM.YYYY"',
        )
    if isinstance(text, date) or not format or is_blank(text):
        return to_date(text)
    return read_date(budget, text, format, now.date())


@sheet_function(steps=4)
def datestr(date: Moment) -> str:
    """The date as YYYY-MM-DD. A blank date is #VALUE!.

    > =DATESTR("2026-03-01T14:30:00Z")
    "2026-03-01"

    Keywords: format date, date to text
    """
    return with_time(date).date().isoformat()


@sheet_function(steps=4)
def timestr(date: Moment) -> str:
    """A date's time of day as HH:mm:ss. A blank date is #VALUE!.

    > =TIMESTR("2026-03-01T14:30:00Z")
    "14:30:00"

    Keywords: format time, time to text
    """
    return with_time(date).time().isoformat("seconds")


@sheet_function("IS_BEFORE", steps=10)
def is_before(date: MomentOrBlank, other: MomentOrBlank) -> bool:
    """Whether the date is earlier than the other. FALSE if either is blank.

    > =IS_BEFORE("2026-03-01", "2026-03-01 09:00")
    True

    Keywords: compare dates
    """
    return date is not None and other is not None and moments.elapsed(date, other) < timedelta()


@sheet_function("IS_AFTER", steps=10)
def is_after(date: MomentOrBlank, other: MomentOrBlank) -> bool:
    """Whether the date is later than the other. FALSE if either is blank.

    > =IS_AFTER("2026-03-01", BLANK())
    False

    Keywords: compare dates
    """
    return is_before(other, date)


@sheet_function("IS_SAME", steps=14, omitted_is_default=True)
def is_same(date: MomentOrBlank, other: MomentOrBlank, unit: Text = "milliseconds") -> bool:
    """Whether two dates are the same, or lie in the same day, month or other unit of DATEADD's. Weeks start on Sunday.
    FALSE if either is blank.

    > =IS_SAME("2026-03-01", "2026-03-31", "month")
    True

    Keywords: compare dates
    """
    period = unit_named(unit)
    return date is not None and other is not None and moments.in_same_period(date, other, period)


@sheet_function("WORKDAY_DIFF", steps=10)
def workday_diff(start: Moment, end: Moment, holidays: ListedHolidays = ()) -> int:
    """The working days from `start` to `end`, both included, as NETWORKDAYS counts them. The holidays are a list, or
    ISO dates in one text with commas between them. A blank start or end is #VALUE!.

    > =WORKDAY_DIFF("2026-01-01", "2026-01-31", "2026-01-01, 2026-01-19")
    20

    Keywords: business days, working days between, weekdays
    """
    return networkdays(whole_day(start), whole_day(end), holidays)
