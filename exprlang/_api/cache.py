"""The one bounded cache of compiled formulas. Equal environments share a shelf of it.

Reading takes no lock and keeps no order, as it is on the path of every `evaluate(source, row)`. So the oldest formula
goes first, even if it is in use; compiling it again is cheap beside the thousands that pushed it out.

A shelf belongs to its environments, and goes with the last of them. Only the latest few are kept for longer, for hosts
that make an environment for each request.
"""

import os
import threading
import weakref
from collections import Counter, OrderedDict
from collections.abc import Hashable
from typing import Any

import cachetools

from exprlang._schema.outline import Outline, own_objects

CAPACITY = 1_000_000
"""In characters of source, for each of which a formula holds up to about 100 bytes."""
KEPT_WEIGHT = 200_000
"""For the declarations of shelves that outlive their environments, in the same unit."""
KEPT_OBJECTS = 16
"""For their closures and classes, whose size cannot be known: how many different sets of them."""

_OVERHEAD = 100


class Shelf(dict[Hashable, Any]):
    """What was prepared for one kind of environment, by source."""

    __slots__ = ("__weakref__", "_fields", "_functions", "weight")

    def __init__(self, fields: Outline | None, functions: tuple[object, ...], weight: int) -> None:
        self.weight = _OVERHEAD + weight + len(functions) + (fields.weight if fields else 0)
        self._fields = fields
        self._functions = functions  # Their ids are in the shelf's key, and must not be given to others.

    def own_objects(self) -> frozenset[int]:
        """The host's objects that perhaps nothing else keeps alive."""
        classes = [self._fields.own] if self._fields and self._fields.own else []
        return frozenset(map(id, [*classes, *own_objects(self._functions)]))


class _Ledger(cachetools.FIFOCache[int, tuple[int, weakref.ref[Shelf], Hashable]]):
    """Every formula on every shelf, oldest first."""

    count = 0

    def add(self, shelf: Shelf, key: Hashable, size: int) -> None:
        self.count += 1
        self[self.count] = size, weakref.ref(shelf), key

    def popitem(self) -> tuple[int, tuple[int, weakref.ref[Shelf], Hashable]]:
        _, (_, reference, key) = oldest = super().popitem()
        if (shelf := reference()) is not None:
            _evicted.append(shelf)
            del shelf[key]
        return oldest


class _Latest:
    """Keeps alive the shelves that were last added to."""

    def __init__(self) -> None:
        self._shelves: OrderedDict[int, tuple[Shelf, frozenset[int]]] = OrderedDict()
        self._objects: Counter[frozenset[int]] = Counter()
        self._weight = 0

    def add(self, shelf: Shelf) -> None:
        if id(shelf) in self._shelves:
            self._shelves.move_to_end(id(shelf))
            return
        self._shelves[id(shelf)] = _, objects = shelf, shelf.own_objects()
        self._objects[objects] += 1
        self._weight += shelf.weight
        while len(self._shelves) > 1 and (self._weight > KEPT_WEIGHT or len(self._objects) > KEPT_OBJECTS):
            _, (oldest, objects) = self._shelves.popitem(last=False)
            self._objects -= Counter([objects])
            self._weight -= oldest.weight
            _evicted.append(oldest)


_shelves: weakref.WeakValueDictionary[Hashable, Shelf] = weakref.WeakValueDictionary()
_ledger = _Ledger(CAPACITY, getsizeof=lambda entry: entry[0])
_latest = _Latest()
_evicted: list[Shelf] = []
"""Let go only outside the lock, as a host's object may run code when it goes."""
_lock = threading.Lock()


def shelf_for(options: Hashable, fields: Outline | None, functions: tuple[object, ...], weight: int = 0) -> Shelf:
    """The host's functions count as equal only to themselves. `weight` is that of the `options`."""
    return _shelves.setdefault((options, fields, tuple(map(id, functions))), Shelf(fields, functions, weight))


def keep(shelf: Shelf, key: Hashable, prepared: object, length: int) -> None:
    if _OVERHEAD + length <= CAPACITY:
        with _lock:
            if key not in shelf:
                _ledger.add(shelf, key, _OVERHEAD + length)
                shelf[key] = prepared
                _latest.add(shelf)
        _evicted.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
