"""Paths into structs, fields as cells, and lookups in constants."""

from collections.abc import Iterable
from types import NoneType

from exprlang._backends.columns.parts import Part, constant, restricted
from exprlang._backends.columns.rules import ByValue, Site, fixed, require, rule
from exprlang._backends.columns.rules.python_data import member
from exprlang._core.function import Variant
from exprlang._library.sheet.boundary import AsCell, Step

_MOST_STEPS = 16
_LOOKUPS = "XLOOKUP VLOOKUP HLOOKUP LOOKUP MATCH XMATCH INDEX GET"
_TOTALS = "COUNTIF COUNTIFS SUMIF SUMIFS AVERAGEIF AVERAGEIFS MINIFS MAXIFS"


@rule("sheet", f"{_LOOKUPS} {_TOTALS}", Variant.USUAL, Variant.DECIMAL, takes_faults=True)
def _look_up(site: Site, *arguments: Part) -> Part:
    require(all(each.kind is not dict for each in arguments))
    raise ByValue


@rule("sheet", "as_cell", takes_faults=True, is_light=True)
def _as_cell(site: Site, value: Part) -> Part:
    require(isinstance(site.function, AsCell) and value.kind in site.function.unchanged)
    return value.at(None)


@rule("sheet", "follow", takes_faults=True)
def _follow(site: Site, value: Part, step: Part) -> Iterable[Part]:
    require(fixed(step, object).rest.count(".") < _MOST_STEPS)
    return _followed(value.at(None), step.value)


def _followed(value: Part, step: Step | None) -> list[Part]:
    if step is None or value.kind is NoneType:
        return [value]
    require(value.kind is dict)
    if step.following and (found := member(value, step.rest)) is not None:
        return restricted(found, value.where)
    if (found := member(value, step.key)) is None:
        require(step.optional)
        return [constant(None, value.where)]
    return [each for part in restricted(found, value.where) for each in _followed(part, step.following)]
