"""Types under `decimal=True`, which turns each float into a `Decimal`."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from exprlang._core.types import EitherRecord, Record, Type, union


def exact(given: Type, *, deep: bool = True, also: Set[type] = frozenset()) -> Type:
    """`also` has the other kinds that a float may become."""
    if float in given.kinds:
        given = replace(given, kinds=given.kinds - {float} | {Decimal} | also, choices=None if also else given.choices)
    if not deep or (given.size == 1 and not given.record):
        return given
    parts = given.parts and tuple(exact(part, also=also) for part in given.parts)
    item, key = given.item and exact(given.item, also=also), given.key and exact(given.key)
    return replace(given, item=item, key=key, parts=parts, record=given.record and _exact_record(given.record))


def _exact_record(record: Record) -> Record:
    if isinstance(record, EitherRecord):
        return EitherRecord(frozenset(map(_exact_record, record.alternatives)))
    return record if isinstance(record, _Exact) else _Exact(record, record.name, record.optional, record.is_open)


@dataclass(frozen=True)
class _Exact:
    record: Record
    name: str
    optional: frozenset[str]
    is_open: bool

    @cached_property
    def members(self) -> Mapping[str, Type]:
        return {name: exact(member) for name, member in self.record.members.items()}

    @cached_property
    def values(self) -> Type:
        return union(self.members.values())
