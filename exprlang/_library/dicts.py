"""Dicts under a budget.

CPython salts the hash of text, but not of numbers or tuples. Keys of those types can be chosen to share one hash, or
to lie along one probe sequence, and then each use of the dict takes time in proportion to its size.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from exprlang._core.budget import ENTRY_BYTES, OBJECT_BYTES, Budget
from exprlang._core.errors import LimitExceeded
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.values import ABSENT, describe, plain
from exprlang._library.shared import shared

SMALL_DICT = 32
"""No choice of keys makes a dict of this size slow."""

_LOOKUPS_BEFORE_AUDIT = 64
_COLLISION_STEPS = 12
_COSTLY_KEYS = frozenset({int, float, Decimal, tuple})


class _Probe:
    """Stands for a key in a lookup, and charges for each other key that has its hash.

    Even a few of those are slow where a `Decimal` meets a float or a wide int, which is first written out in full.
    """

    __slots__ = ("_budget", "_key")

    def __init__(self, key: Any, budget: Budget) -> None:
        self._key, self._budget = key, budget

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        key, budget = self._key, self._budget
        if other is key:
            return True
        before = budget.steps
        if type(other) in _COSTLY_KEYS:
            plain(other, budget)
        if other == key:
            return True
        plain(key, budget)
        budget.spend(_COLLISION_STEPS * (1 + before - budget.steps))
        return False


def _probing(key: Any, budget: Budget) -> Any:
    kind = type(key)
    is_costly = key.bit_length() > 255 if kind is int else kind in _COSTLY_KEYS
    return _Probe(key, budget) if is_costly else key


def _hashable(key: Any, size: int, budget: Budget) -> Any:
    """The plain key, charged for one use in a dict of `size` entries."""
    if type(key) is str:
        budget.spend(len(key) >> 9)
        return key
    before = budget.steps
    key = plain(key, budget)
    try:
        hash(key)
    except TypeError:
        raise Mismatch(f"{describe(key)} cannot be a key or a member of a set", "use text or a number") from None
    budget.spend(1 + 3 * (before - budget.steps) + (size >> 10))
    return key


def _collisions() -> LimitExceeded:
    message = f"more than {SMALL_DICT} keys of one dict have the same hash (part of the `steps` limit)"
    return LimitExceeded(message, code="limit-steps", hint="use text as keys: str(key)")


def build_dict(pairs: Iterable[tuple[Any, Any]], budget: Budget) -> dict[Any, Any]:
    budget.allocate(OBJECT_BYTES)
    built: dict[Any, Any] = {}
    sharing: dict[int, int] = {}
    for key, value in pairs:
        budget.spend(1)
        key = _hashable(key, len(built), budget)
        # Text is salted. Any other key meets a rival only where its hash has been seen.
        if (_probing(key, budget) if sharing and hash(key) in sharing else key) not in built:
            budget.allocate(ENTRY_BYTES)
            if type(key) is not str:
                budget.allocate(ENTRY_BYTES)
                sharing[hash(key)] = count = sharing.get(hash(key), 0) + 1
                if count > SMALL_DICT:
                    raise _collisions()
        built[key] = value
    return built


def lookup(mapping: dict[Any, Any], key: Any, budget: Budget) -> Any:
    """The value for `key`, not yet admitted, or `ABSENT`."""
    key = _hashable(key, len(mapping), budget)
    if type(key) is not str and len(mapping) > SMALL_DICT and not shared(mapping):
        # A dict from the row is audited only when it is used often, so that one lookup stays cheap.
        count = budget.memo[lookup] = budget.memo.get(lookup, 0) + 1
        if count > _LOOKUPS_BEFORE_AUDIT:
            audit(mapping, budget)
    return mapping.get(key if type(key) is str else _probing(key, budget), ABSENT)


def audit(mapping: Mapping[Any, Any], budget: Budget) -> None:
    """Refuse a dict whose keys collide. Once an evaluation is enough for each dict, and once in all for a constant."""
    if len(mapping) > SMALL_DICT and (audit, id(mapping)) not in budget.memo and not shared(mapping):
        budget.memo[audit, id(mapping)] = mapping
        budget.spend(len(mapping))
        unsalted = plain([key for key in mapping if type(key) is not str], budget)
        if max(Counter(map(hash, unsalted)).values(), default=0) > SMALL_DICT:
            raise _collisions()
