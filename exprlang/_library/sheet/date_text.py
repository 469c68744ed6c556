"""Dates and times typed as text, as Excel reads them in the en-US locale."""

import re

from exprlang._library.sheet.calendar import MONTH_NAMES, YEARS, month_length, serial_for
from exprlang._library.sheet.serials import LAST_SERIAL, SECONDS_A_DAY

_LONGEST = 64
_FIRST_SHORT_YEAR = 1930
_MONTHS = {
    name[:length].lower(): number for number, name in enumerate(MONTH_NAMES, 1) for length in range(3, len(name) + 1)
}

# Turns most other text away at its first word.
_VOCABULARY = re.compile(
    rf"(?:[0-9 ,./:-]++|(?:{'|'.join(name[:3] for name in MONTH_NAMES)})[a-z]*+|[ap]m?\b|t(?=[0-9]))++",
    re.IGNORECASE | re.ASCII,
)
_CLOCK = re.compile(
    r"""(?:^|\ |(?<=\d\d-\d\d)t)
    (?P<clock>\d{1,4} (?=\ ?:|\ [ap]m?\b) (?:\ ?:\ ?\d{1,4}){0,2} (?:\ ?:(?!\d))?)
    (?P<fraction>\.\d+)? (?:\ (?P<half>[ap])m?)? (?:\ |$)""",
    re.VERBOSE,
)
_PARTS = {
    "Y": r"(?P<year>\d{4})",
    "y": r"(?P<year>\d{4}|\d\d?)",
    "m": r"(?P<month>\d\d?)",
    "M": r"(?P<month>[a-z]{3,9})",
    "d": r"(?P<day>\d\d?)",
    "/": r" ?[-/] ?",
    "_": r" ?(?:[-/] ?)?",
    ",": r" ?, ",
}
# The first layout that gives a real day wins: "Mar 26" is a day of this year, and "Mar 45" a month of 1945.
_LAYOUTS = [
    re.compile("".join(_PARTS[part] for part in layout))
    for layout in "Y/m/d m/d/y d_M_y M_d,y d_M,y Y/M/d m/d M_d d_M m/y M_y M,Y Y/m Y_M".split()
]


def parse_moment(text: str, this_year: int | None = None) -> float | None:
    """The serial number of a date, a time or both; None if the text is none of them.

    A date without a year, such as `3/1`, is read only if `this_year` is given.
    """
    if len(text) > _LONGEST or not _VOCABULARY.fullmatch(text) or text.isspace():
        return None
    text = " ".join(text.lower().split())
    seconds: float | None = 0.0
    if (":" in text or text[-1] in "apm") and (clock := _CLOCK.search(text)):
        before, after = text[: clock.start()], text[clock.end() :]
        if before and after:
            return None
        text, seconds = before or after, _seconds(clock)
    days = _days(text, this_year) if text else 0
    if days is None or seconds is None:
        return None
    serial = days + seconds / SECONDS_A_DAY
    return serial if serial < LAST_SERIAL + 1 else None


def _seconds(clock: re.Match[str]) -> float | None:
    parts = [int(part) for part in clock["clock"].split(":") if part]
    if clock["fraction"]:
        if len(parts) == 1:
            return None
        parts = [0, *parts][-3:]  # "1:30.5" is minutes and seconds.
    hours, minutes, seconds = [*parts, 0, 0][:3]
    # One part may run over, as in "25:00" or "0:90", but not on a 12-hour clock.
    overruns = (hours > 23) + (minutes > 59) + (seconds > 59)
    if overruns > 1 or (clock["half"] and (overruns or hours > 12)):
        return None
    if clock["half"]:
        hours = hours % 12 + 12 * (clock["half"] == "p")
    return hours * 3600 + minutes * 60 + seconds + round(float(clock["fraction"] or 0), 3)


def _days(text: str, this_year: int | None) -> int | None:
    for layout in _LAYOUTS:
        if not (found := layout.fullmatch(text)):
            continue
        parts = found.groupdict()
        month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.get(parts["month"], 0)
        year = _full_year(parts["year"]) if "year" in parts else this_year or YEARS.start
        day = int(parts.get("day", 1))
        if year in YEARS and 1 <= month <= 12 and 1 <= day <= month_length(year, month):
            return serial_for(year, month, day) if "year" in parts or this_year else None
    return None


def _full_year(digits: str) -> int:
    return int(digits) if len(digits) > 2 else _FIRST_SHORT_YEAR + (int(digits) - _FIRST_SHORT_YEAR) % 100
