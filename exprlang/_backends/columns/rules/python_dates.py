"""Python's dates and durations."""

import operator as op
from datetime import date, timedelta

from exprlang._backends.columns.parts import DAY, Part, constant, of
from exprlang._backends.columns.rules import ByValue, Site, by_value, require, rule
from exprlang._backends.columns.rules.calendar import SECOND, days_of, part_of
from exprlang._backends.columns.rules.numbers import as_float, below, divided, whole
from exprlang._backends.columns.rules.printing import printed
from exprlang._backends.facts import MOST_EXACT

_UNITS = {"days": DAY, "seconds": SECOND, "microseconds": 1, "milliseconds": 1000}
_UNITS |= {"minutes": 60 * SECOND, "hours": 3600 * SECOND, "weeks": 7 * DAY}

rule("python", "add_months parse_date", takes_keywords=True)(by_value)


@rule("python", "year quarter month day weekday isoweek hour minute second")
def _part(site: Site, moment: Part) -> Part:
    return part_of(moment, site.function.name)


@rule("python", "date date_method")
def _date(site: Site, first: Part, *others: Part) -> Part:
    if others:
        raise ByValue
    return of(date, days_of(first))


@rule("python", "isoformat")
def _as_text(site: Site, moment: Part) -> Part:
    require(moment.kind is date)
    return printed(moment)


@rule("python", "days")
def _days(site: Site, duration: Part) -> Part:
    require(duration.kind is timedelta)
    return of(int, duration.raw // DAY)


@rule("python", "total_seconds")
def _total_seconds(site: Site, duration: Part) -> Part:
    require(duration.kind is timedelta)
    return of(float, divided(as_float(duration).raw, float(SECOND)), below(duration, MOST_EXACT))


@rule("python", "timedelta", takes_keywords=True)
def _timedelta(site: Site, *amounts: Part) -> Part:
    if len(amounts) > 1 or amounts[0].kind is not int:
        raise ByValue
    return whole(op.mul, amounts[0], constant(_UNITS[site.keywords[0] if site.keywords else "days"]), timedelta)
