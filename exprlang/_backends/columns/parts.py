"""A value for each row. Rows may differ in type, so a column is made of parts, each with one exact type.

A row that is in no part is unsure. Within its rows a part is exact: an int is never a float, and a `Decimal` has its
own exponent. Outside them its data may be anything, so an operation on it must not be able to raise.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from types import NoneType
from typing import Any, NamedTuple

import polars as pl

from exprlang._backends.columns.masks import Mask, both, either, is_empty
from exprlang._backends.facts import LARGEST_INT
from exprlang._core.errors import EvaluationError, FormulaError
from exprlang._core.errors.faults import Fault
from exprlang._core.values import DECIMALS

DTYPES: dict[type, pl.DataType] = {bool: pl.Boolean(), float: pl.Float64(), str: pl.String()}
DTYPES |= dict.fromkeys((int, Decimal, date, datetime, timedelta), pl.Int64())
"""A `Decimal` is held in units of its last digit, a date in days, and the other two in microseconds."""

MOST_PLACES = 18
DAY = 86_400_000_000
EPOCH = datetime(1970, 1, 1)
FIRST_DAY, LAST_DAY = ((each - EPOCH.date()).days for each in (date.min, date.max))
_MICROSECOND = timedelta(microseconds=1)


class Vector:
    """A series, and what has been found out about all of it."""

    def __init__(self, series: pl.Series) -> None:
        self.series = series

    @cached_property
    def is_finite(self) -> bool:
        return math.isfinite(self.series.sum())

    @cached_property
    def bounds(self) -> tuple[Any, Any]:
        """NaN is ignored."""
        return self.series.min() or 0, self.series.max() or 0

    @cached_property
    def longest(self) -> int:
        """In bytes."""
        length: Any = self.series.str.len_bytes().max()
        return length or 0

    @cached_property
    def is_ascii(self) -> bool:
        lengths = self.series.str.len_bytes() == self.series.str.len_chars()
        return bool(lengths.all())

    @cached_property
    def distinct(self) -> pl.Series:
        return self.series.unique().drop_nulls()


class Joined(Vector):
    """Texts that are joined only when they are needed, so that `a + b + c` copies each once."""

    def __init__(self, pieces: Sequence[pl.Series | str], longest: int) -> None:
        self.pieces, self.longest = pieces, longest

    @cached_property
    def series(self) -> pl.Series:  # type: ignore[override]
        return pl.select(pl.concat_str(map(pl.lit, self.pieces))).to_series()


class Part(NamedTuple):
    kind: type
    """One of `DTYPES`; `NoneType`; `dict` for a struct; `Fault`; `FormulaError` for rows that are sure to fail; or
    `object` for any other value."""
    vector: Vector | None
    """None if all its rows have one `value`. For `object`, it has positions in the list that `value` is."""
    where: Mask = None
    value: Any = None
    scale: int = 0

    @property
    def is_constant(self) -> bool:
        return self.vector is None

    @property
    def raw(self) -> Any:
        """The series, or the one value as a series would hold it."""
        return self.vector.series if self.vector else physical(self.value)

    @property
    def is_finite(self) -> bool:
        return self.kind is not float or (self.vector.is_finite if self.vector else math.isfinite(self.value))

    @property
    def bounds(self) -> tuple[Any, Any]:
        return self.vector.bounds if self.vector else (self.raw, self.raw)

    @property
    def reach(self) -> Any:
        """The largest size of a number."""
        return max(map(abs, self.bounds))

    @property
    def longest(self) -> int:
        return self.vector.longest if self.vector else len(self.value.encode())

    def series(self, rows: int) -> pl.Series:
        return self.vector.series if self.vector else repeated(self.raw, DTYPES[self.kind], rows)

    def only(self, mask: Mask) -> "Part":
        return self if mask is None else Part(self.kind, self.vector, both(self.where, mask), self.value, self.scale)

    def at(self, mask: Mask) -> "Part":
        return Part(self.kind, self.vector, mask, self.value, self.scale)


Column = Sequence[Part]


def of(kind: type, series: pl.Series, where: Mask = None, scale: int = 0) -> Part:
    return Part(kind, Vector(series), both(None, where), None, scale)


def constant(value: Any, where: Mask = None) -> Part:
    kind = kind_of(value)
    return Part(kind, None, both(None, where), value, scale_of(value) if kind is Decimal else 0)


def fault(code: str, where: Mask = None) -> Part:
    made = Fault(code, code)
    made.stretch, made.is_settled = (0, 0), True
    return constant(made, where)


def failure(code: str, where: Mask = None) -> Part:
    """Only its code counts. The row evaluator makes the real error, if anyone asks for it."""
    return constant(EvaluationError(code, code=code), where)


def repeated(value: Any, dtype: pl.DataType, rows: int) -> pl.Series:
    return pl.Series([value], dtype=dtype).new_from_index(0, rows)


def kind_of(value: Any) -> type:
    kind = type(value)
    if kind is float or kind is bool or kind is NoneType or kind is date or kind is Fault:
        return kind
    if kind is int or kind is timedelta:
        return kind if abs(physical(value)) <= LARGEST_INT else object
    if kind is str:
        return str if value.isascii() or value.encode(errors="ignore").decode() == value else object
    if kind is datetime:
        return object if value.tzinfo or value.fold else datetime
    if kind is Decimal:
        fits = value.is_finite() and 0 <= (scale := scale_of(value)) <= MOST_PLACES and value.adjusted() + scale < 18
        return Decimal if fits and (value or not value.is_signed()) else object
    return FormulaError if isinstance(value, FormulaError) else object


def scale_of(number: Decimal) -> int:
    return -int(number.as_tuple().exponent)


def physical(value: Any) -> Any:
    kind = type(value)
    if kind is Decimal:
        return int(value.scaleb(scale_of(value), DECIMALS))
    if kind is date:
        return (value - EPOCH.date()).days
    if kind is datetime:
        return (value - EPOCH) // _MICROSECOND
    return value // _MICROSECOND if kind is timedelta else value


def restricted(column: Iterable[Part], mask: Mask) -> list[Part]:
    return [part for each in column if not is_empty((part := each.only(mask)).where)]


def covered(column: Column, rows: int) -> Mask:
    """The rows that are sure."""
    return either((part.where for part in column), rows)


def merged(column: Iterable[Part], rows: int) -> list[Part]:
    """With one part for each type."""
    alike: dict[Hashable, list[Part]] = {}
    for part in column:
        if not is_empty(part.where):
            alike.setdefault(_key(part), []).append(part)
    return [parts[0] if len(parts) == 1 else _merged(parts, rows) for parts in alike.values()]


def _key(part: Part) -> Hashable:
    if part.kind is Fault or part.kind is FormulaError:
        return isinstance(part.value, EvaluationError), part.kind, part.value.code
    if part.kind is object or part.kind is dict:
        return id(part.vector), id(part.value)
    return part.kind, part.scale


def _merged(parts: list[Part], rows: int) -> Part:
    where, first = either((part.where for part in parts), rows), parts[0]
    if first.kind not in DTYPES or all(part.vector is first.vector and part.value is first.value for part in parts):
        return first.at(where)
    first, *others = sorted(parts, key=lambda part: part.is_constant)
    series = first.series(rows)
    for part in others:
        # One value stands for a whole series here.
        own = part.series(1 if rows else 0)
        series = own if part.where is None else series.zip_with(~part.where, own)
    return of(first.kind, series, where, first.scale)


def taken(column: Column, places: pl.Series) -> list[Part]:
    """The rows at these places."""
    parts = []
    for part in column:
        if not is_empty(where := None if part.where is None else part.where.gather(places)):
            vector = part.vector and Vector(part.vector.series.gather(places))
            parts.append(Part(part.kind, vector, where, part.value, part.scale))
    return parts


def placed(column: Column, codes: pl.Series | None, mask: Mask) -> list[Part]:
    """The column's rows, or those that `codes` name, put into the rows of the mask in turn."""
    if mask is None:
        return list(column) if codes is None else taken(column, codes)
    places = mask.arg_true()
    if codes is None:
        codes = pl.int_range(len(places), dtype=pl.UInt32, eager=True)
    if all(part.is_constant and part.where is None for part in column) or not len(places):
        return restricted(column, mask) if len(places) else []
    return restricted(taken(column, repeated(0, pl.UInt32(), len(mask)).scatter(places, codes)), mask)
