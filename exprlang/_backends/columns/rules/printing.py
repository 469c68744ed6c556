"""Values as Python's `str` writes them."""

from datetime import date
from decimal import Decimal

import polars as pl

from exprlang._backends.columns.parts import Part, of
from exprlang._backends.columns.rules import Unfit, require
from exprlang._backends.columns.rules.calendar import as_dates
from exprlang._backends.columns.rules.numbers import chosen
from exprlang._backends.columns.rules.texts import fixed_point, with_minus

_MOST_PLAIN_PLACES = 6  # With more, a small `Decimal` has an exponent.


def printed(part: Part) -> Part:
    require(not part.is_constant)
    if part.kind is str:
        return part.at(None)
    series: pl.Series = part.raw
    if part.kind is int:
        return of(str, series.cast(pl.String))
    if part.kind is bool:
        return of(str, chosen(series, "True", pl.Series(["False"]).new_from_index(0, len(series))))
    if part.kind is float:
        if part.is_finite and part.bounds[0] >= 1e-4 and part.bounds[1] < 1e15:
            return of(str, series.cast(pl.String))
        size = series.abs()  # Polars writes an exponent in another way.
        return of(str, series.cast(pl.String), (size < 1e15) & ((size >= 1e-4) | (size == 0)))
    if part.kind is Decimal:
        least = 10 ** max(0, part.scale - _MOST_PLAIN_PLACES)
        where = series.abs() >= least if part.scale > _MOST_PLAIN_PLACES else None
        return of(str, with_minus(fixed_point(series.abs(), part.scale), series < 0), where)
    if part.kind is date:
        return of(str, as_dates(part).cast(pl.String))
    raise Unfit
