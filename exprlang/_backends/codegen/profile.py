"""The types and sizes that the interpreter has met at each place in a formula."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from exprlang._core.budget import coefficient_bits
from exprlang._core.errors.faults import Fault
from exprlang._core.types import KINDS, Type
from exprlang._library.dicts import SMALL_DICT

Sizes = Mapping[type, int | None]
"""The exact types that a value may have, each with a bound on its size, or None for no bound.

Text is measured in characters, an int in bits and a dict in entries. A `Decimal` is `MODEST` or `FEW_DIGITS`. Every
other type has size 0.
"""

MODEST, FEW_DIGITS = 0, 1
MODEST_EXPONENT = 76

# Bounds come in a few grades, so that a profile soon stops changing. CPython compares 30-bit ints fastest.
_GRADES: dict[type, tuple[int, ...]] = {
    str: (64, 256, 1024, 4096, 16384),
    int: (30, 62, 126),
    dict: (SMALL_DICT,),
    Decimal: (MODEST, FEW_DIGITS),
}
_MOST_DECLARED_KINDS = 2  # A wider declaration would only slow the guards down.
_HUGE = 1 << 62
_MOST_ITEMS_SURVEYED = 200_000


def size_of(value: Any) -> int:
    kind = type(value)
    if kind is str or kind is dict:
        return len(value)
    if kind is Decimal:
        return _HUGE if coefficient_bits(value) else MODEST if abs(value.adjusted()) <= MODEST_EXPONENT else FEW_DIGITS
    return value.bit_length() if kind is int else 0


def merge(*alternatives: Sizes) -> Sizes:
    merged: dict[type, int | None] = {}
    for sizes in alternatives:
        for kind, size in sizes.items():
            other = merged.get(kind, 0)
            merged[kind] = None if size is None or other is None else max(size, other)
    return merged


@dataclass(frozen=True, slots=True)
class Faultless:
    """The place that stands for the values at another that are no faults."""

    place: Hashable


class Profile:
    """Only ever widens. Generated code checks all that it takes from here, so a race can cost only speed."""

    def __init__(self, searched: frozenset[Hashable]) -> None:
        self.changed = False
        self.converts = False
        """Whether data has needed converting, such as an enum or a NumPy scalar."""
        self.declared: Mapping[Hashable, Type] = {}
        """What is expected where nothing has been seen yet."""
        self._searched = searched
        self._seen: dict[Hashable, dict[type, int]] = {}
        self._allowance = 0

    def start_run(self) -> None:
        self._allowance = _MOST_ITEMS_SURVEYED

    def observe(self, place: Hashable, value: Any) -> None:
        kind, seen = type(value), self._seen.get(place)
        if seen is None or kind not in seen or (kind in _GRADES and size_of(value) > seen[kind]):
            size = size_of(value)
            grade = next((each for each in _GRADES.get(kind, (0,)) if size <= each), _HUGE)
            self._seen.setdefault(place, {})[kind] = grade
            self.changed = True
        if (kind is list or kind is tuple) and place in self._searched and self._allowance > 0:
            items, inside = value[: self._allowance], self.items_of(place)
            self._allowance -= len(items)
            for item in items:
                self.observe(inside, item)

    def at(self, place: Hashable) -> Sizes:
        if type(place) is Faultless:
            return {kind: size for kind, size in self.at(place.place).items() if kind is not Fault}
        if (
            place not in self._seen
            and (declared := self.declared.get(place))
            and len(declared.kinds) <= _MOST_DECLARED_KINDS
        ):
            # So a branch that no row has taken yet is compiled with the rest.
            return {kind: _GRADES.get(kind, (0,))[0] for kind in KINDS if kind in declared.kinds}
        return {kind: None if size == _HUGE else size for kind, size in self._seen.get(place, {}).copy().items()}

    @staticmethod
    def items_of(place: Hashable) -> Hashable:
        """The place that stands for the items of the list at `place`."""
        return (place,)
