"""A spreadsheet's text functions."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any

from exprlang._backends.columns.masks import both
from exprlang._backends.columns.parts import Column, Part, constant, fault, of
from exprlang._backends.columns.rules import ByValue, Site, cells, fixed, require, rule
from exprlang._backends.columns.rules.calendar import as_days, layout_is
from exprlang._backends.columns.rules.texts import ascii_rows, joined, length, position, recased, replaced
from exprlang._core.errors.faults import VALUE
from exprlang._library.sheet.coercion import LONGEST_TEXT

_TEXTS = [cells.text]
_SHORT = 64


@rule("sheet", "concatenate CONCATENATE CONCAT", reads=_TEXTS)
def _concatenate(site: Site, *texts: Part) -> Part:
    require(sum(each.longest for each in texts) <= LONGEST_TEXT)
    return joined(site, texts)


@rule("sheet", "UPPER LOWER", reads=_TEXTS)
def _recase(site: Site, text: Part) -> Part:
    return recased(text, upper=site.function.name == "UPPER")


@rule("sheet", "LEN", reads=_TEXTS)
def _len(site: Site, text: Part) -> Part:
    return length(text)


@rule("sheet", "TRIM", reads=_TEXTS)
def _trim(site: Site, text: Part) -> Part:
    series = text.raw.str.strip_chars(" ")
    return of(str, series.str.replace_all("  +", " ") if series.str.contains("  ", literal=True).any() else series)


@rule("sheet", "EXACT", reads=_TEXTS)
def _exact(site: Site, first: Part, second: Part) -> Part:
    return of(bool, first.raw == second.raw)


@rule("sheet", "LEFT RIGHT MID", reads=[cells.text, cells.number])
def _piece(site: Site, text: Part, *numbers: Part) -> Part:
    name, series = site.function.name, text.series(site.rows)
    least = [1, 0] if name == "MID" else [0]
    where, counts = None, list[Any]()
    for number, low in zip(numbers or [constant(1.0)], least, strict=True):
        if number.is_constant:
            require(number.value >= low)
            counts.append(cells.count(number))
        else:
            where = both(where, number.raw >= low)
            counts.append(number.raw.clip(low, 2**30).cast(int, strict=False))
    if name == "MID":
        return of(str, series.str.slice(counts[0] - 1, counts[1]), where)
    return of(str, (series.str.head if name == "LEFT" else series.str.tail)(counts[0]), where)


@rule("sheet", "SUBSTITUTE", reads=_TEXTS)
def _substitute(site: Site, text: Part, old: Part, new: Part) -> Part:
    require(len(fixed(old, str)) <= _SHORT)
    return replaced(site, text, old.value, fixed(new, str))


@rule("sheet", "FIND SEARCH", reads=_TEXTS)
def _find(site: Site, sought: Part, text: Part) -> Iterable[Part]:
    wanted, where = fixed(sought, str), None
    require(len(wanted) <= _SHORT)
    if site.function.name == "SEARCH":
        require(wanted.isascii() and not {*"*?~"} & {*wanted})
        text, wanted, where = of(str, text.raw.str.to_lowercase()), wanted.lower(), ascii_rows(text)
    at = position(text, wanted)
    return [of(int, at + 1, both(where, at >= 0)), fault(VALUE, both(where, at < 0))]


def _by_day(site: Site, arguments: Sequence[Column]) -> Sequence[Column]:
    value, layout = arguments
    return [as_days(value) if layout_is(layout, "[ymd][-/., ymd]*") else value, layout]


@rule("sheet", "TEXT", takes_faults=True, simplify=_by_day)
def _text(site: Site, value: Part, layout: Part) -> Part:
    require(value.kind is date or value.kind is datetime)
    raise ByValue
