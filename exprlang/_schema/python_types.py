"""Types as Python's annotations. Each says what the type's text does."""

from functools import reduce
from operator import or_
from types import GenericAlias
from typing import Any, Never

from exprlang._core.types import SEQUENCES, EitherRecord, Record, Type
from exprlang._schema.classes import has_members


def annotation_of(given: Type) -> Any:
    if given.is_vague:
        return Any
    members = [_of_kind(given, kind) for kind in given._named_kinds()]
    return reduce(or_, members) if members else Never


def _of_kind(given: Type, kind: type) -> Any:
    item = given.item if given.item and given.item.kinds else None
    if kind is dict and given.record:
        return _of_record(given.record)
    if kind is tuple and given.parts:
        return GenericAlias(tuple, tuple(map(annotation_of, given.parts)))
    if kind is dict and given.key and item:
        return GenericAlias(dict, (annotation_of(given.key), annotation_of(item)))
    if kind in SEQUENCES and item and not item.is_vague:
        return GenericAlias(kind, (annotation_of(item),) if kind is list else (annotation_of(item), ...))
    return kind


def _of_record(record: Record) -> Any:
    """The class that declared it. A `{name: type}` is no annotation."""
    if isinstance(record, EitherRecord):
        return reduce(or_, map(_of_record, sorted(record.alternatives, key=lambda each: each.name)))
    if inexact := getattr(record, "record", None):
        return _of_record(inexact)
    declaration = getattr(record, "declaration", None)
    return declaration if has_members(declaration) else dict
