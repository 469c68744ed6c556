"""Where a field's values come from. Each source gives them as parts, and as the row evaluator should see them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from exprlang._backends.columns.conversion import from_cells, from_series, kind_for, to_cells
from exprlang._backends.columns.masks import either
from exprlang._backends.columns.parts import Column, Part, merged, taken
from exprlang._core.errors import EvaluationError, FormulaError
from exprlang._core.rows import Failed


class Source(ABC):
    @property
    @abstractmethod
    def parts(self) -> Column: ...

    @abstractmethod
    def cells(self, places: pl.Series) -> list[Any]: ...

    @property
    def obstacle(self) -> str | None:
        """What it holds, if only the row evaluator reads that."""
        return None


class Held(Source):
    def __init__(self, series: pl.Series) -> None:
        self.series = series.alias("")  # Polars would read some names as patterns.

    @cached_property
    def parts(self) -> Column:
        return from_series(self.series)

    def cells(self, places: pl.Series) -> list[Any]:
        return _cells_of(self.series.gather(places))

    @property
    def obstacle(self) -> str | None:
        return None if kind_for(self.series.dtype) else str(self.series.dtype)


def _cells_of(series: pl.Series) -> list[Any]:
    try:
        return series.to_list()
    except (ValueError, OverflowError, pl.exceptions.PanicException):
        if half := len(series) // 2:
            return _cells_of(series.head(half)) + _cells_of(series.slice(half))
    message = f"a cell of type {series.dtype} is beyond what Python can hold"
    return [Failed(EvaluationError(message, code="unsupported-value", hint="dates end with the year 9999"))]


class Listed(Source):
    """The host's own objects."""

    def __init__(self, objects: Sequence[Any]) -> None:
        self._objects = objects

    @cached_property
    def parts(self) -> Column:
        return from_cells(self._objects, is_plain=False)

    def cells(self, places: pl.Series) -> list[Any]:
        return list(map(self._objects.__getitem__, places.to_list()))

    @property
    def obstacle(self) -> str | None:
        covered = either((part.where for part in self.parts), len(self._objects))
        return None if covered is None or covered.all() else "Python objects"


class Computed(Source):
    """`errors` are those that are made already, by row. `find_error` makes that of any other row that fails."""

    def __init__(
        self,
        parts: Column,
        rows: int,
        errors: Mapping[int, FormulaError] | None = None,
        find_error: Callable[[int], FormulaError] | None = None,
    ) -> None:
        self._parts, self.rows, self._errors, self._find_error = parts, rows, errors or {}, find_error

    @property
    def parts(self) -> Column:
        return self._parts

    @cached_property
    def failed(self) -> pl.Series | None:
        """None if no row fails."""
        if not (masks := [part.where for part in self._parts if part.kind is FormulaError]):
            return None
        mask = either(masks, self.rows)
        return pl.repeat(True, self.rows, eager=True) if mask is None else mask if mask.any() else None

    def beside(self, part: Part) -> "Computed":
        """With values for other rows."""
        return Computed(merged([*self._parts, part], self.rows), self.rows, self._errors, self._find_error)

    def error(self, place: int) -> FormulaError:
        return self._errors[place] if place in self._errors or not self._find_error else self._find_error(place)

    def cells(self, places: pl.Series) -> list[Any]:
        cells = to_cells(taken(self._parts, places), len(places))
        if self.failed is not None:
            for at in self.failed.gather(places).arg_true().to_list():
                cells[at] = Failed(self.error(places[at]))
        return cells
