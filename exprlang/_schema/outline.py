"""Tells declarations apart once, so that the cache can then compare them by identity."""

import sys
import weakref
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from types import NoneType
from typing import Any, get_args, get_origin

_CONSTANTS = frozenset({str, int, bool, bytes, NoneType})
_PART_WEIGHT = 3


@dataclass(frozen=True, eq=False)
class Outline:
    """Equal declarations have the same one."""

    weight: int
    """What keeping the declaration alive costs, in the unit of the cache."""
    leaves: tuple[object, ...] = ()
    """Its classes and the like. Holding them keeps their ids, which its key has, from being given to others."""
    own: tuple[object, ...] = ()
    """Those that perhaps nothing else keeps alive, such as a class made for one tenant."""


_known: weakref.WeakValueDictionary[Hashable, Outline] = weakref.WeakValueDictionary()


def outline_named(key: Hashable, weight: int, own: tuple[object, ...] = ()) -> Outline:
    """For a declaration that `key` says all about."""
    return _known.setdefault(key, Outline(weight, own=own))


def outline_of(annotations: Iterable[Any], label: Hashable = None, weight: int = 0) -> Outline:
    """Goes through each part once, as a declaration may share its parts or contain itself."""
    pending = list(annotations)
    parts: list[Any] = []
    places: dict[int, int] = {}
    leaves = []
    for each in pending:
        if (place := places.get(id(each))) is not None:
            parts.append(place)
        elif type(each) in _CONSTANTS:
            parts.append((type(each), each))
            weight += len(each) // 50 if type(each) is str else 0
        else:
            places[id(each)] = len(parts)
            if type(each) is not type and isinstance(each, Mapping):
                parts.append((Mapping, len(each), getattr(each, "__optional_keys__", None)))
                pending += [*each, *each.values()]
            elif type(each) is not type and (origin := get_origin(each)):
                parts.append((get_origin, len(arguments := get_args(each))))
                pending += [origin, *arguments]
            else:
                parts.append((id, id(each)))
                leaves.append(each)
    key = label, tuple(parts)
    weight += _PART_WEIGHT * len(parts)
    return _known.get(key) or _known.setdefault(key, Outline(weight, tuple(leaves), own_objects(leaves)))


def own_objects(objects: Iterable[object]) -> tuple[object, ...]:
    """Those that no module holds under their names."""
    return tuple(each for each in objects if not _is_global(each))


def _is_global(thing: object) -> bool:
    if thing is None or thing is NoneType or thing is ...:
        return True
    module = sys.modules.get(str(getattr(thing, "__module__", "")))
    return getattr(module, "__dict__", {}).get(str(getattr(thing, "__name__", ""))) is thing
