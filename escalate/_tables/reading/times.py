"""Times of day and durations, as people and this program write them."""

import re
from datetime import datetime, time, timedelta
from functools import lru_cache

DAY = timedelta(days=1)

_CLOCK = re.compile(
    r"(?P<sign>-)?(?:(?P<days>\d{1,6}) days?, )?(?P<hours>\d{1,6}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE | re.ASCII,
)
_ISO = re.compile(
    r"(?P<sign>-)?P(?:(?P<days>\d{1,6})D)?T(?=\d)(?:(?P<hours>\d{1,6})H)?(?:(?P<minutes>\d{1,6})M)?"
    r"(?:(?P<seconds>\d{1,9}(?:\.\d+)?)S)?(?P<half>)",
    re.ASCII,
)


@lru_cache(maxsize=16_384)
def read_duration(text: str) -> timedelta | None:
    """A time of day gives the time since midnight. Two parts are hours and minutes, as in a spreadsheet."""
    if not (found := _CLOCK.fullmatch(text) or _ISO.fullmatch(text)):
        return None
    days, hours, minutes = (int(found[part] or 0) for part in ("days", "hours", "minutes"))
    if found["half"]:
        if hours > 12 or found["sign"] or days:
            return None
        hours = hours % 12 + 12 * (found["half"] in "pP")
    rest = timedelta(hours=hours, minutes=minutes, seconds=float((found["seconds"] or "0").replace(",", ".")))
    if found["sign"] and days and found.re is _CLOCK:
        return None  # Python means an hour ago by `-1 day, 23:00:00`, and others mean 47.
    return (days * DAY + rest) * (-1 if found["sign"] else 1)


def time_of_day(span: timedelta | None) -> time | None:
    return (datetime.min + span).time() if span is not None and timedelta(0) <= span < DAY else None
