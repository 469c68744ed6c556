"""The errors of a frame's rows."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import index
from typing import Any

import polars as pl

from exprlang._backends.columns.masks import either, positions
from exprlang._core.errors import FormulaError
from exprlang._frames.sources import Computed


class Errors(Mapping[int, FormulaError]):
    """By a row's position, from 0 and in order. An error is made only when it is read, as that is slow."""

    def __init__(self) -> None:
        self._slices: list[tuple[int, Sequence[Computed]]] = []
        self._places: list[pl.Series] = []

    def _add(self, start: int, columns: Sequence[Computed]) -> None:
        """A row's error is that of the first of the columns in which it fails."""
        if failing := [column for column in columns if column.failed is not None]:
            rows = failing[0].rows
            self._slices.append((start, failing))
            self._places.append(positions(either((each.failed for each in failing), rows), rows).cast(pl.Int64) + start)

    @cached_property
    def _all(self) -> list[int]:
        return [place for places in self._places for place in places.to_list()]

    def __len__(self) -> int:
        return sum(map(len, self._places))

    def __iter__(self) -> Iterator[int]:
        return iter(self._all)

    def __contains__(self, key: Any) -> bool:
        try:
            at = bisect_left(self._all, place := index(key))
        except TypeError:
            return False
        return self._all[at : at + 1] == [place]

    def __getitem__(self, key: int) -> FormulaError:
        if key not in self:
            raise KeyError(key)
        start, columns = next(each for each in reversed(self._slices) if each[0] <= key)
        place = index(key) - start
        return next(each for each in columns if each.failed is not None and each.failed[place]).error(place)

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return dict, (list(self.items()),)

    def __repr__(self) -> str:
        return f"<the errors of {len(self):,} row{'s' * (len(self) != 1)}>"
