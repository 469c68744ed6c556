"""The conversions that passes add: of a result, and of floats under `decimal=True`."""

from collections.abc import Iterable
from decimal import Decimal

import polars as pl

from exprlang._backends.columns.masks import both
from exprlang._backends.columns.parts import Part, failure, of
from exprlang._backends.columns.rules import Site, fixed, require, rule
from exprlang._backends.columns.rules.numbers import as_float, chosen, decimals_of, finite, rescaled
from exprlang._backends.facts import MOST_EXACT
from exprlang._schema.returns import fitting_kinds


def single(part: Part) -> Part:
    require(part.kind is not object and part.kind is not dict)
    return part.at(None)


@rule("core", "detach", is_light=True)
def _detach(site: Site, value: Part) -> Part:
    return single(value)


@rule("core", "conform", is_light=True)
def _conform(site: Site, value: Part, wanted: Part, syntax: Part) -> Part:
    value, kinds = single(value), fixed(wanted, object).kinds
    if value.kind in kinds:
        require(wanted.value.choices is None or value.kind not in (str, int))
        return value
    if value.kind not in fitting_kinds(wanted.value):
        return failure("type-mismatch")
    return as_float(value) if float in kinds else rescaled(value, 0)


def _wholes(number: Part) -> pl.Series:
    series: pl.Series = number.raw
    is_whole = series.floor() == series
    return is_whole if number.is_finite and number.reach <= MOST_EXACT else is_whole & (series.abs() <= MOST_EXACT)


@rule("sheet", "finish export", is_light=True, takes_faults=True)
def _finish(site: Site, value: Part) -> Iterable[Part]:
    if value.kind is not float:
        return [single(value)]
    where = finite(value)
    if site.is_last:
        return [of(float, chosen(value.raw == 0, 0.0, value.raw) if value.bounds[0] <= 0 else value.raw, where)]
    is_whole = _wholes(value)
    return [of(int, value.raw.cast(pl.Int64, strict=False), is_whole), value.at(both(where, ~is_whole))]


@rule("decimal", "data number cells", is_light=True)
def _exactly(site: Site, value: Part) -> Iterable[Part]:
    return decimals_of(value) if value.kind is float else [single(value)]


@rule("decimal", "result real_result", is_light=True)
def _exact_result(site: Site, value: Part) -> Iterable[Part]:
    if value.kind is not float:
        return [single(value)]
    return exact_amounts(value, int if site.function.id == "decimal.result" else Decimal)


def exact_amounts(number: Part, whole_kind: type) -> list[Part]:
    """Floats by the digits that they show, where a whole one has no places."""
    is_whole = _wholes(number)
    wholes = of(whole_kind, number.raw.cast(pl.Int64, strict=False), is_whole)
    return [wholes] if is_whole.all() else [wholes, *decimals_of(number.only(~is_whole))]
