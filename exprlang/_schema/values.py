"""The type of the host's data, read from the data itself."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from exprlang._core.types import SEQUENCES, Type, dict_of, of_kinds, union
from exprlang._core.values import CONTAINERS

_MOST_KEYS = 200
"""A dict with more is a table to look keys up in, and no record."""


@dataclass(frozen=True, eq=False)
class ObservedRecord:
    members: Mapping[str, Type]
    optional: frozenset[str]
    is_open: bool = False

    @property
    def name(self) -> str:
        return "dict" if self.values.is_vague else f"dict[str, {self.values}]"

    @cached_property
    def values(self) -> Type:
        return union(self.members.values())


def type_among(values: Collection[Any]) -> Type:
    """One that each of these plain values has."""
    kinds = set(map(type, values))
    found = [of_kinds(*kinds - CONTAINERS)]
    if sequences := kinds & SEQUENCES:
        items = list(chain.from_iterable(each for each in values if type(each) in SEQUENCES))
        found.append(Type(frozenset(sequences), type_among(items) if items else None))
    if dict in kinds:
        found.append(_of_dicts([each for each in values if type(each) is dict]))
    return union(found)


def _of_dicts(dicts: list[dict[Any, Any]]) -> Type:
    keys = list(chain.from_iterable(dicts))
    if not keys:
        return of_kinds(dict)
    if set(map(type, keys)) != {str} or len(names := dict.fromkeys(keys)) > _MOST_KEYS:
        return dict_of(type_among(keys), type_among(list(chain.from_iterable(map(dict.values, dicts)))))
    columns: dict[str, list[Any]] = {name: [] for name in names}
    for each in dicts:
        for name, value in each.items():
            columns[name].append(value)
    optional = frozenset(name for name, column in columns.items() if len(column) < len(dicts))
    return Type(frozenset({dict}), record=ObservedRecord({name: type_among(columns[name]) for name in names}, optional))
