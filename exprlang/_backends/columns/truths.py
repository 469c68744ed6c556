"""Python's truth of a value."""

from datetime import date, datetime

import polars as pl

from exprlang._backends.columns.parts import Part


def truths(part: Part) -> pl.Series | bool:
    if part.is_constant:
        return bool(part.value)
    if part.kind is object:
        return pl.Series(list(map(bool, part.value)), dtype=pl.Boolean).gather(part.raw)
    if part.kind is dict:
        return bool(part.raw.dtype.fields)
    if part.kind is date or part.kind is datetime:
        return True
    series: pl.Series = part.raw
    return series if part.kind is bool else series != ("" if part.kind is str else 0)
