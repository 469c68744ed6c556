"""Numbers the stretches of an input's values that no cell tells apart, so that a cell becomes ranges of integers."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from itertools import groupby
from types import NoneType
from typing import Any

from exprlang._sets.decisions.scale import NAN, Scale
from exprlang._syntax.cells.reading import EQUALITIES, Computed, Condition

Edges = Sequence[int]
"""A set of positions: the starts and the stops of its ranges, in turn and ascending."""

BLANK, NOT_A_NUMBER, FOREIGN = range(3)
"""The first positions. `FOREIGN` is that of every kind of value that no cell names."""


class Axis:
    """After the first three, each kind has a position for each of its literals, and one before, between and after."""

    def __init__(self, conditions: Iterable[Condition], scale: Scale) -> None:
        self.scale = scale
        self.literals: list[Any] = []
        self.ordered: set[type] = set()
        """The kinds that some cell orders."""
        keys = defaultdict[type, list[Any]](list)
        for condition in conditions:
            for option in condition.options:
                for symbol, value in option:
                    if type(value) is not Computed:
                        self.literals.append(value)
                        kind, key = scale.key(value)
                        keys[kind] += (key, scale.end_of(value)) if type(value) is date else (key,)
                        if symbol not in EQUALITIES:
                            self.ordered.add(kind)
        self.names_blank = keys.pop(NoneType, None) is not None
        self.points: dict[type, tuple[int, list[Any]]] = {}
        """For each kind, its first position and its keys in order. Unlike a set, no numbers make this slow."""
        self.size = FOREIGN + 1
        for kind, found in keys.items():
            self.points[kind] = self.size, (points := [key for key, _ in groupby(sorted(found))])
            self.size += 2 * len(points) + 1

    def position(self, value: Any) -> int:
        kind, key = self.scale.key(value, self.points)
        if kind not in self.points:
            return BLANK if value is None else NOT_A_NUMBER if kind is NAN[0] else FOREIGN
        return self._place(kind, key)

    def _place(self, kind: type, key: Any) -> int:
        first, points = self.points[kind]
        at = bisect_left(points, key)
        return first + 2 * at + (at < len(points) and points[at] == key)

    def edges(self, condition: Condition) -> Edges | None:
        """Where it holds, or None if it has a formula. At `FOREIGN` an ordering fails instead, which this ignores."""
        options = []
        for option in condition.options:
            edges: Edges | None = None
            for symbol, value in option:
                if type(value) is Computed:
                    return None
                bound = self._bound(symbol, value)
                edges = bound if edges is None else intersection(edges, bound)
            options.append((0, self.size) if edges is None else edges)
        found = options[0] if len(options) == 1 else union(options)
        return complement(found, self.size) if condition.is_negated else found

    def _bound(self, symbol: str, value: Any) -> Edges:
        if value is None:
            return (BLANK, BLANK + 1) if symbol == "=" else (BLANK + 1, self.size)
        kind, key = self.scale.key(value)
        start = self._place(kind, key)
        stop = self._place(datetime, self.scale.end_of(value)) if type(value) is date else start + 1
        if symbol in EQUALITIES:
            same = (start, stop) if start < stop else ()  # A zone may have skipped a whole day.
            return same if symbol == "=" else complement(same, self.size)
        first, points = self.points[kind]
        if symbol[0] == "<":
            return first, start if symbol == "<" else stop
        return stop if symbol == ">" else start, first + 2 * len(points) + 1


def ranges(edges: Edges) -> Iterable[tuple[int, int]]:
    return zip(edges[::2], edges[1::2], strict=True)


def complement(edges: Edges, size: int) -> Edges:
    flipped = list(edges[1:]) if edges and edges[0] == 0 else [0, *edges]
    return tuple(flipped[:-1] if flipped and flipped[-1] == size else [*flipped, size])


def union(sets: Iterable[Edges]) -> Edges:
    merged: list[int] = []
    for start, stop in sorted(pair for edges in sets for pair in ranges(edges)):
        if merged and start <= merged[-1]:
            merged[-1] = max(merged[-1], stop)
        else:
            merged += start, stop
    return tuple(merged)


def intersection(one: Edges, other: Edges) -> Edges:
    """Quick if either is short."""
    if len(one) > len(other):
        one, other = other, one
    if len(one) == len(other) == 2:
        start, stop = max(one[0], other[0]), min(one[1], other[1])
        return (start, stop) if start < stop else ()
    found: list[int] = []
    for start, stop in ranges(one):
        low, high = bisect_left(other, start + 1), bisect_left(other, stop)
        found += (*[start] * (low % 2), *other[low:high], *[stop] * (high % 2))
    return tuple(found)
