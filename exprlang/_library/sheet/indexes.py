"""Searches in a constant's cells, with the answers of `searching` and without reading them all.

The indexes are notes on the cells. Their keys are text, whose hash is salted, so no choice of numbers makes one slow.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from exprlang._core.budget import UNLIMITED, Budget
from exprlang._library.shared import Shared, shared
from exprlang._library.sheet.grids import weigh
from exprlang._library.sheet.lines import FAULT, OTHER, Key, key_of
from exprlang._library.sheet.ordering import NUMBER, TEXT
from exprlang._library.sheet.searching import Search, iso_date


def search_in(budget: Budget, value: Any, cells: Sequence[Any]) -> Search:
    table = shared(cells)
    return IndexedSearch(budget, value, table) if table else Search(budget, value, cells)


class Ordered(NamedTuple):
    """Keys in ascending order, and the place that each stands for."""

    keys: Sequence[Key]
    places: Sequence[int]


def has_dates(cells: Shared) -> bool:
    return any(isinstance(cell, date) for cell in cells.value)


def number_label(number: float) -> str:
    """The same for numbers that are equal."""
    return number.hex() if type(number) is float and not number.is_integer() else hex(int(number))


def _label(key: Key) -> str:
    return number_label(key[1]) if key[0] == NUMBER else repr(key)


def _placed(cells: Sequence[Any], backwards: bool) -> Iterator[tuple[int, Any]]:
    """What a search would meet first comes last, and so stays in a dict."""
    return enumerate(cells) if backwards else zip(range(len(cells))[::-1], reversed(cells), strict=True)


def text_places(cells: Shared, backwards: bool) -> dict[str, int]:
    return {cell.casefold(): place for place, cell in _placed(cells.value, backwards) if type(cell) is str}


def other_places(cells: Shared, as_dates: bool, backwards: bool) -> dict[str, int]:
    budget = Budget(UNLIMITED)
    read = _placed(list(map(iso_date, cells.value)) if as_dates else cells.value, backwards)
    return {_label(key_of(cell, budget)): place for place, cell in read if type(cell) is not str}


def _keys(cells: Shared, as_dates: bool) -> list[Key]:
    budget = Budget(UNLIMITED)
    return [key_of(iso_date(cell) if as_dates else cell, budget) for cell in cells.value]


def distinct(cells: Shared, as_dates: bool, backwards: bool) -> Ordered:
    """Each key that can be ordered, at the place where a search meets it first."""
    keys = cells.note(_keys, as_dates)
    usable = [place for place in range(len(keys))[:: -1 if backwards else 1] if keys[place][0] not in (FAULT, OTHER)]
    usable.sort(key=keys.__getitem__)
    places = usable[:1] + [place for before, place in pairwise(usable) if keys[before] != keys[place]]
    return Ordered([keys[place] for place in places], places)


def _of_kind(cells: Shared, as_dates: bool, kind: int) -> list[int]:
    return [place for place, key in enumerate(cells.note(_keys, as_dates)) if key[0] == kind]


def ascending(cells: Shared, as_dates: bool, kind: int | None) -> Ordered | None:
    """The keys of one kind, or of all, if they stand in that order."""
    keys = cells.note(_keys, as_dates)
    places: Sequence[int] = range(len(keys)) if kind is None else cells.note(_of_kind, as_dates, kind)
    keys = keys if kind is None else [keys[place] for place in places]
    return Ordered(keys, places) if all(a <= b for a, b in pairwise(keys)) else None


def _turned(cells: Shared, as_dates: bool) -> list[Key] | None:
    """The keys from last to first, if they descend."""
    keys = cells.note(_keys, as_dates)[::-1]
    return keys if all(a <= b for a, b in pairwise(keys)) else None


def _least_so_far(cells: Shared, as_dates: bool, kind: int) -> Ordered:
    """For each cell of one kind, from the last to the first: the least key up to it."""
    keys, places = cells.note(_keys, as_dates), cells.note(_of_kind, as_dates, kind)
    return Ordered(list(accumulate((keys[place] for place in places), min))[::-1], places[::-1])


class IndexedSearch(Search):
    def __init__(self, budget: Budget, value: Any, cells: Shared) -> None:
        self._table = cells
        super().__init__(budget, value, cells.value)
        self._as_dates = isinstance(self._value, date)

    def _has_dates(self) -> bool:
        return self._table.note(has_dates)

    def _probe(self) -> None:
        """Charge for a binary search, whose comparisons each read at most all of the value."""
        probes = len(self._cells).bit_length()
        self._budget.spend(probes * (1 + (len(self._value) >> 8 if self._wanted[0] == TEXT else 0)))

    def _key(self, place: int) -> Key:
        self._budget.spend(1)
        weigh(self._value, self._budget)
        return self._table.note(_keys, self._as_dates)[place]

    def _first_text(self, accepts: Callable[[str], object], backwards: bool) -> int | None:
        self._budget.spend(len(self._cells))
        return super()._first_text(accepts, backwards)

    def exact(self, *, backwards: bool = False) -> int | None:
        if type(self._value) is str:
            return self._table.note(text_places, backwards).get(self._value.casefold())
        return self._table.note(other_places, self._as_dates, backwards).get(_label(self._wanted))

    def nearest(self, *, larger: bool, backwards: bool = False) -> int | None:
        self._probe()
        keys, places = self._table.note(distinct, self._as_dates, backwards)
        at = bisect_left(keys, self._wanted) if larger else bisect_right(keys, self._wanted) - 1
        return places[at] if 0 <= at < len(places) else None

    def _boundary(self, descending: bool) -> int:
        self._probe()
        if descending and (turned := self._table.note(_turned, self._as_dates)):
            return len(turned) - bisect_left(turned, self._wanted)
        if not descending and (ordered := self._table.note(ascending, self._as_dates, None)):
            return bisect_left(ordered.keys, self._wanted)
        return super()._boundary(descending)  # Out of order, the answer depends on the probes.

    def last_not_above(self) -> int | None:
        self._probe()
        if (ordered := self._table.note(ascending, self._as_dates, self._wanted[0])) is None:
            return super().last_not_above()
        at = bisect_right(ordered.keys, self._wanted)
        return ordered.places[at - 1] if at else None

    def last_not_below(self) -> int | None:
        self._probe()
        least, places = self._table.note(_least_so_far, self._as_dates, self._wanted[0])
        after = bisect_right(least, self._wanted)
        if after and least[after - 1] == self._wanted:
            return places[after - 1]
        return places[after] if after < len(places) else None

    def _alike(self, places: range) -> Iterator[tuple[int, Key]]:
        self._budget.spend(2)
        alike = self._table.note(_of_kind, self._as_dates, self._wanted[0])
        within = range(bisect_left(alike, places.start), bisect_left(alike, places.stop))
        return ((alike[at], self._key(alike[at])) for at in within)
