"""Lists, dicts and blanks."""

from typing import Any

from exprlang._core.budget import ITEM_BYTES, OBJECT_BYTES, SLOT_BYTES, Budget
from exprlang._core.parameters import Returned, Value
from exprlang._core.values import ABSENT, CONTAINERS, admit, gather
from exprlang._library.dicts import build_dict, lookup
from exprlang._library.python import results
from exprlang._library.python.comparison import same
from exprlang._library.python.parameters import Items, Keyed
from exprlang._library.python.registry import builtin


@builtin(gives=results.the_first_present)
def coalesce(first: Returned[Value], /, *others: Returned[Value]) -> Any:
    """The first value that is not None. Unlike `or`, it keeps 0, False and empty text.

    > coalesce(None, 0, 5)
    0

    Keywords: default, fallback, if blank, null, missing, empty
    """
    return first if first is not None else next((value for value in others if value is not None), None)


@builtin(gives=results.a_member_or_default)
def get(budget: Budget, value: Returned[Value], path: Keyed, default: Returned[Value] = None) -> Any:
    """What lies at a key, a position or a dotted path of them, or `default` if nothing does. An exact key wins.

    > get({"a": {"b": [7]}}, "a.b.0")
    7
    > get(None, "a.b", "unknown")
    "unknown"

    Keywords: lookup, nested, property, json, default
    """
    found = _step(budget, value, path)
    if found is ABSENT and type(path) is str and "." in path:
        budget.spend(1 + (len(path) >> 4))
        found = value
        for key in path.split("."):
            if (found := _step(budget, found, key)) is ABSENT:
                break
    return default if found is ABSENT else found


def _step(budget: Budget, container: Any, key: Any) -> Any:
    budget.spend(1)
    found = lookup(container, key, budget) if type(container) is dict else ABSENT
    if found is ABSENT and type(key) is str and len(key) < 20 and key.removeprefix("-").isdecimal():
        return _step(budget, container, int(key))
    if type(container) in (list, tuple) and type(key) is int and -len(container) <= key < len(container):
        found = container[key]
    return found if found is ABSENT else admit(found, budget)


@builtin(gives=results.the_items)
def unique(budget: Budget, items: Returned[Items]) -> list[Any]:
    """The items without repeats, in the order in which they first occur.

    > unique([3, 1, 3, 2])
    [3, 1, 2]

    Keywords: distinct, remove duplicates, deduplicate
    """
    if CONTAINERS.isdisjoint(map(type, items)):
        return list(build_dict(((item, None) for item in items), budget))
    kept: list[Any] = []
    for item in items:
        budget.spend(len(kept))
        if not any(same(budget, each, item) for each in kept):
            kept.append(item)
    budget.allocate(OBJECT_BYTES + SLOT_BYTES * len(kept))
    return kept


@builtin(gives=results.flattened)
def flatten(budget: Budget, items: Returned[Items]) -> list[Any]:
    """The items, with each list or tuple among them replaced by its own items. It opens one level only.

    > flatten([[1, 2], 3, [[4]]])
    [1, 2, 3, [4]]

    Keywords: nested lists, merge lists, unnest
    """
    flat: list[Any] = []
    for item in items:
        inner = gather(item, budget) if type(item) in (list, tuple) else (item,)
        budget.allocate(2 * SLOT_BYTES * len(inner))
        flat += inner
    return flat


def _listing(budget: Budget, mapping: dict[Any, Any]) -> None:
    budget.spend(len(mapping) >> 3)
    budget.allocate(OBJECT_BYTES + (OBJECT_BYTES + ITEM_BYTES) * len(mapping))


@builtin(cost=_listing, gives=results.the_keys, method=dict.keys)
def keys(mapping: Returned[dict[Any, Any]]) -> list[Any]:
    """A dict's keys.

    > keys({"a": 1, "b": 2})
    ["a", "b"]

    Keywords: dictionary, names, properties
    """
    return list(mapping)


@builtin(cost=_listing, gives=results.the_values, method=dict.values)
def values(mapping: Returned[dict[Any, Any]]) -> list[Any]:
    """A dict's values.

    > values({"a": 1, "b": 2})
    [1, 2]

    Keywords: dictionary, contents
    """
    return list(mapping.values())


@builtin(cost=_listing, gives=results.the_pairs, method=dict.items)
def items(mapping: Returned[dict[Any, Any]]) -> list[tuple[Any, Any]]:
    """A dict's (key, value) pairs.

    > items({"a": 1})
    [("a", 1)]

    Keywords: dictionary, entries
    """
    return list(mapping.items())
