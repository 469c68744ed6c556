"""A spreadsheet's dates."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime

from exprlang._backends.columns.parts import DAY, Column, Part, of
from exprlang._backends.columns.rules import ByValue, Site, by_value, cells, require, rule
from exprlang._backends.columns.rules.calendar import SECOND, as_days, part_of


def _by_day(site: Site, arguments: Sequence[Column]) -> Sequence[Column]:
    return [as_days(arguments[0]), *arguments[1:]]


rule("sheet", "DATE", takes_faults=True)(by_value)
rule("sheet", "EDATE EOMONTH WEEKNUM ISOWEEKNUM", takes_faults=True, simplify=_by_day)(by_value)


def _day(cell: Part) -> Iterable[Part]:
    require(cell.kind is date or cell.kind is datetime)
    part = cell.only(cells.true_days(cell))
    if cell.kind is date:
        return [part]
    require(not cell.is_constant)
    return [part.only(cell.raw % SECOND < 490_000)]  # From half a second on, it counts as the next.


@rule("sheet", "YEAR MONTH DAY HOUR MINUTE SECOND", reads=[_day])
def _part(site: Site, moment: Part) -> Part:
    return part_of(moment, site.function.name.lower())


@rule("sheet", "WEEKDAY", reads=[_day, cells.number])
def _weekday(site: Site, moment: Part, numbering: Part | None = None) -> Part:
    if (kind := 1 if numbering is None else cells.count(numbering)) not in (1, 2, 3):
        raise ByValue
    weekday = part_of(moment, "weekday").raw
    return of(int, (weekday + 1) % 7 + 1 if kind == 1 else weekday + (kind == 2))


@rule("sheet", "DAYS", reads=[_day])
def _days(site: Site, end: Part, start: Part) -> Part:
    last, first = (each.raw if each.kind is date else each.raw // DAY for each in (end, start))
    return of(int, last - first)
