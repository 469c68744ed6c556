"""Excel's ways of finding a value among cells. Each gives a position from 0, or None."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from typing import Any

from exprlang._core.budget import Budget
from exprlang._library.regex import compile_pattern
from exprlang._library.sheet.coercion import unusable
from exprlang._library.sheet.lines import BLANK, FAULT, OTHER, Key, key_of
from exprlang._library.sheet.wildcards import Wildcard

WILDCARD_MARKS = "*?~"

_ISO_LENGTHS = range(len("2026-01-31"), 42)


def iso_date(cell: Any) -> Any:
    if type(cell) is str and len(cell) in _ISO_LENGTHS and cell[4] == cell[7] == "-":
        try:
            return datetime.fromisoformat(cell)
        except ValueError:
            return cell
    return cell


class Search:
    def __init__(self, budget: Budget, value: Any, cells: Sequence[Any]) -> None:
        self._budget, self._cells = budget, cells
        if (moment := iso_date(value)) is not value and self._has_dates():
            value = moment
        self._value = value
        self._wanted = key_of(value, budget)
        if self._wanted[0] in (FAULT, OTHER):
            raise unusable(value, "a value to look up")

    def _has_dates(self) -> bool:
        return any(isinstance(cell, date) for cell in self._cells)

    def _key(self, place: int) -> Key:
        cell = self._cells[place]
        return key_of(iso_date(cell) if isinstance(self._value, date) else cell, self._budget)

    def _places(self, backwards: bool) -> range:
        return range(len(self._cells))[:: -1 if backwards else 1]

    def _first_text(self, accepts: Callable[[str], object], backwards: bool) -> int | None:
        cells = self._cells
        return next((at for at in self._places(backwards) if type(cells[at]) is str and accepts(cells[at])), None)

    def exact(self, *, backwards: bool = False) -> int | None:
        if type(self._value) is str:
            folded = self._value.casefold()
            return self._first_text(lambda text: text.casefold() == folded, backwards)
        return next((at for at in self._places(backwards) if self._key(at) == self._wanted), None)

    def wildcard(self, *, backwards: bool = False) -> int | None:
        if type(self._value) is not str or not any(mark in self._value for mark in WILDCARD_MARKS):
            return self.exact(backwards=backwards)
        self._budget.spend(len(self._value))
        pattern = Wildcard(self._value)
        return self._first_text(lambda text: pattern.matches(text, self._budget), backwards)

    def regex(self, *, backwards: bool = False) -> int | None:
        if type(self._value) is not str:
            return self.exact(backwards=backwards)
        pattern = compile_pattern(self._budget, self._value)
        return self._first_text(lambda text: pattern.search(self._budget, text), backwards)

    def nearest(self, *, larger: bool, backwards: bool = False) -> int | None:
        """The value, or else the next larger or smaller one of any kind, among cells in any order."""
        found, best = None, None
        for place in self._places(backwards):
            key = self._key(place)
            if key == self._wanted:
                return place
            if key[0] in (FAULT, OTHER) or (key > self._wanted) != larger:
                continue
            if best is None or (key < best if larger else key > best):
                found, best = place, key
        return found

    def _boundary(self, descending: bool) -> int:
        """Where a binary search for the value ends."""
        low, high = 0, len(self._cells) - 1
        while low <= high:
            middle = (low + high) // 2
            if (self._key(middle) < self._wanted) != descending:
                low = middle + 1
            else:
                high = middle - 1
        return low

    def bisect(self, side: int, *, descending: bool) -> int | None:
        """XMATCH's binary search over all kinds. Failing the value, its smaller (-1) or larger (1) neighbour."""
        after = self._boundary(descending)
        smaller, larger = (after, after - 1) if descending else (after - 1, after)
        places = range(len(self._cells))
        if larger in places and (side > 0 or self._key(larger) == self._wanted):
            return larger
        return smaller if side < 0 and smaller in places and self._key(smaller)[0] != BLANK else None

    def last_not_above(self) -> int | None:
        """The older functions' binary search. Its probes are Excel's, so that unsorted cells give Excel's answer."""
        found, low, high = None, 0, len(self._cells) - 1
        while low <= high:
            middle = (low + high) // 2
            alike = self._alike(range(middle, high + 1))
            place, key = next(alike, (middle, None))
            if key is None or key > self._wanted:
                high = middle - 1
            elif key < self._wanted:
                found, low = place, place + 1
            else:
                for later, later_key in alike:
                    if later_key != key:
                        break
                    place = later
                return place
        return found

    def last_not_below(self) -> int | None:
        """For descending cells Excel does not bisect: it reads on until it meets the value or passes it."""
        found = None
        for place, key in self._alike(range(len(self._cells))):
            if key <= self._wanted:
                return place if key == self._wanted else found
            found = place
        return found

    def _alike(self, places: range) -> Iterator[tuple[int, Key]]:
        """The older functions pass over blanks, faults and all that is not of the value's kind."""
        return ((place, key) for place in places if (key := self._key(place))[0] == self._wanted[0])
