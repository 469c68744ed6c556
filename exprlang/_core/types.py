"""What is known of a value before any row is read. A type may allow more than can occur, but never less."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from types import NoneType
from typing import Any, Protocol

from exprlang._core.values import NUMBERS, TYPE_NAMES

KINDS: tuple[type, ...] = (bool, int, float, Decimal, str, date, datetime, time, timedelta, list, tuple, dict, NoneType)
SEQUENCES = frozenset({list, tuple})

_MOST_PARTS = 64  # Types that share parts could otherwise double with each level of a formula.
_MOST_CHOICES = 200
_MOST_RECORDS = 16
_MOST_KINDS_NAMED = 6


class Record(Hashable, Protocol):
    """The declared keys of a dict."""

    @property
    def name(self) -> str: ...

    @property
    def members(self) -> Mapping[str, "Type"]: ...

    @property
    def values(self) -> "Type":
        """Of any of its members."""

    @property
    def optional(self) -> frozenset[str]:
        """The keys that may be absent."""

    @property
    def is_open(self) -> bool:
        """Whether it may have other keys too."""


@dataclass(frozen=True, slots=True, repr=False)
class Type:
    """Prints as Python would write it: `float`, `list[str]`, `date | None`. As there, `float` includes `int`."""

    kinds: frozenset[type]
    """The exact types that the value may have. A lazy iterable counts as a list."""
    item: "Type | None" = None
    """Of a list's or a tuple's items and a dict's values. None stands for anything, here and below."""
    key: "Type | None" = None
    parts: "tuple[Type, ...] | None" = None
    """For a tuple or a list of a fixed length."""
    record: Record | None = None
    choices: frozenset[str | int] | None = None
    """All the texts and whole numbers that it may be."""
    size: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        inner = (self.item, self.key, *(self.parts or ()))
        size = 1 + sum(each.size for each in inner if each is not None)
        if size > _MOST_PARTS:
            size = 1
            for name in ("item", "key", "parts"):
                object.__setattr__(self, name, None)
        object.__setattr__(self, "size", size)

    def __repr__(self) -> str:
        if self.is_vague:
            return "Any"
        return " | ".join(map(self._written, self._named_kinds())) or "Never"

    def _written(self, kind: type) -> str:
        if kind is dict and self.record:
            return self.record.name
        if kind is tuple and self.parts:
            return f"tuple[{', '.join(map(str, self.parts))}]"
        if kind is dict and self.key and self.item and self.item.kinds:
            return f"dict[{self.key}, {self.item}]"
        if kind in SEQUENCES and self.item and self.item.kinds and not self.item.is_vague:
            return f"list[{self.item}]" if kind is list else f"tuple[{self.item}, ...]"
        return "None" if kind is NoneType else kind.__name__

    def _named_kinds(self) -> list[type]:
        return [kind for kind in KINDS if kind in self.kinds and not (kind is int and self.kinds & {float, Decimal})]

    @property
    def described(self) -> str:
        """In the author's words."""
        names = [TYPE_NAMES[kind] for kind in self._named_kinds()]
        if len(self.kinds) == 1 and self.kinds <= SEQUENCES and self.item and 0 < len(self.item._named_kinds()) < 3:
            return f"{names[0]} in which each item is {self.item.described}"
        return "any value" if self.is_vague else " or ".join(names)

    @property
    def is_vague(self) -> bool:
        return len(self.kinds) > _MOST_KINDS_NAMED

    @property
    def constant(self) -> str | int | None:
        """The one text or whole number that it is sure to be."""
        is_sure = self.choices is not None and len(self.choices) == 1 and len(self.kinds) == 1
        return next(iter(self.choices)) if is_sure and self.choices else None

    @property
    def values(self) -> "Type":
        """Of a dict."""
        if self.record and not self.record.is_open:
            return self.record.values
        return self.item or ANY

    @property
    def keys(self) -> "Type":
        return STR if self.record and not self.record.is_open else self.key or ANY

    @property
    def iterated(self) -> "Type":
        """What a loop over it gives."""
        given = [STR] * (str in self.kinds) + [self.keys] * (dict in self.kinds)
        given += [self.item or ANY] * bool(self.kinds & SEQUENCES)
        return union(given) if given or not self.kinds else ANY

    def only(self, kinds: Iterable[type]) -> "Type":
        kept = self.kinds.intersection(kinds)
        return self if kept == self.kinds else replace(self, kinds=kept)

    def without_none(self) -> "Type":
        return self.only(self.kinds - {NoneType})


def of_kinds(*kinds: type) -> Type:
    return Type(frozenset(kinds))


ANY, NEVER = of_kinds(*KINDS), of_kinds()
BOOL, INT, STR, NONE = of_kinds(bool), of_kinds(int), of_kinds(str), of_kinds(NoneType)
NUMBER = of_kinds(*NUMBERS - {bool})


def list_of(item: Type) -> Type:
    return Type(frozenset({list}), item)


def tuple_of(parts: Iterable[Type]) -> Type:
    fixed = tuple(parts)
    return Type(frozenset({tuple}), union(fixed), parts=fixed)


def dict_of(key: Type, value: Type) -> Type:
    return Type(frozenset({dict}), value, key)


def of_constant(value: Any) -> Type:
    kind = type(value)
    if kind in SEQUENCES:
        return Type(frozenset({kind}), union(map(of_constant, value)))
    if kind is dict:
        return dict_of(union(map(of_constant, value)), union(map(of_constant, value.values())))
    if kind is str or kind is int:
        return Type(frozenset({kind}), choices=frozenset({value}))
    return of_kinds(kind) if kind in KINDS else ANY


def union(alternatives: Iterable[Type]) -> Type:
    types = [each for each in alternatives if each.kinds]
    if len(types) < 2:
        return types[0] if types else NEVER
    kinds = frozenset[type]().union(*(each.kinds for each in types))
    dicts = [each for each in types if dict in each.kinds]
    shapes = [each.parts for each in types if each.kinds & SEQUENCES]
    records = {each.record for each in dicts}
    record = _either({each for each in records if each}) if records and None not in records else None
    # A record's keys and values are not gone into, as it may contain itself.
    holders = [each for each in types if each.kinds & SEQUENCES or (dict in each.kinds and not record)]
    return Type(
        kinds,
        _union_if_known([None if each.record and not record else each.item for each in holders]),
        _union_if_known([each.key for each in dicts]),
        _common_parts(shapes),
        record,
        _all_choices([each.choices for each in types if each.kinds & {str, int}]),
    )


@dataclass(frozen=True)
class EitherRecord:
    """One of several records. It has the keys that any of them has."""

    alternatives: frozenset[Record]

    @property
    def name(self) -> str:
        return " | ".join(sorted({each.name for each in self.alternatives}))

    @cached_property
    def members(self) -> Mapping[str, Type]:
        found: dict[str, list[Type]] = {}
        for record in sorted(self.alternatives, key=lambda each: each.name):
            for name, member in record.members.items():
                found.setdefault(name, []).append(member)
        loose = [each.members for each in self.alternatives if each.is_open]
        return {name: union(types) if all(name in each for each in loose) else ANY for name, types in found.items()}

    @cached_property
    def values(self) -> Type:
        return union(self.members.values())

    @cached_property
    def optional(self) -> frozenset[str]:
        required = (frozenset(each.members) - each.optional for each in self.alternatives)
        return frozenset(self.members) - frozenset.intersection(*required)

    @property
    def is_open(self) -> bool:
        return any(each.is_open for each in self.alternatives)


def _either(records: set[Record]) -> Record | None:
    flat = {part for each in records for part in (each.alternatives if isinstance(each, EitherRecord) else [each])}
    return flat.pop() if len(flat) == 1 else EitherRecord(frozenset(flat)) if len(flat) <= _MOST_RECORDS else None


def _union_if_known(types: list[Type | None]) -> Type | None:
    return union(each for each in types if each) if types and all(types) else None


def _common_parts(shapes: list[tuple[Type, ...] | None]) -> tuple[Type, ...] | None:
    fixed = [shape for shape in shapes if shape is not None]
    if not fixed or len(fixed) < len(shapes) or len(set(map(len, fixed))) > 1:
        return None
    return tuple(map(union, zip(*fixed, strict=True)))


def _all_choices(choices: list[frozenset[str | int] | None]) -> frozenset[str | int] | None:
    if not choices or None in choices:
        return None
    merged = frozenset[str | int]().union(*filter(None, choices))
    return merged if len(merged) <= _MOST_CHOICES else None
