"""Python's annotations as types. Whatever is not understood allows any value."""

from collections import abc
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from functools import cached_property
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from exprlang._core.types import (
    ANY,
    INT,
    NONE,
    SEQUENCES,
    STR,
    Type,
    dict_of,
    list_of,
    of_constant,
    of_kinds,
    tuple_of,
    union,
)
from exprlang._core.values import loaded
from exprlang._schema.fields import DEEPEST, Schema, is_declaration, schema_of, unwrapped

_SCALARS = (bool, int, float, Decimal, str, datetime, date, time, timedelta)
_ANY_SEQUENCE = (abc.Sequence, abc.Collection, abc.Iterable, abc.Iterator)
# To a running program these are classes with no base.
_PYDANTIC_SCALARS: dict[str, type] = {
    **dict.fromkeys(("AwareDatetime", "NaiveDatetime", "PastDatetime", "FutureDatetime"), datetime),
    **dict.fromkeys(("PastDate", "FutureDate"), date),
    "EmailStr": str,
}


@dataclass(frozen=True, eq=False)
class DeclaredRecord:
    """Looks into its declaration only when asked, as a model may contain itself."""

    declaration: Any

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeclaredRecord) and other.declaration is self.declaration

    def __hash__(self) -> int:
        return id(self.declaration)

    @property
    def name(self) -> str:
        return getattr(self.declaration, "__name__", "dict")

    @cached_property
    def members(self) -> abc.Mapping[str, Type]:
        return {name: type_of(each) for name, each in self._schema.types.items()}

    @cached_property
    def values(self) -> Type:
        return union(self.members.values())

    @property
    def optional(self) -> frozenset[str]:
        return self._schema.optional

    @property
    def is_open(self) -> bool:
        return not self._schema.names or getattr(self.declaration, "model_config", {}).get("extra") == "allow"

    @cached_property
    def _schema(self) -> Schema:
        return schema_of(self.declaration)


def field_type(schema: Schema, name: str) -> Type:
    declared = type_of(schema.types[name])
    return union([declared, NONE]) if name in schema.optional else declared


def optional_steps(declared: Type, keys: abc.Iterable[str]) -> list[bool]:
    """For each key of a spreadsheet's path, whether the declared types let it be absent."""
    steps = []
    for key in keys:
        while not declared.record and declared.item and declared.kinds & SEQUENCES:
            declared = declared.item
        record = declared.record
        steps.append(record is not None and key in record.optional)
        if record and key in record.members:
            declared = record.members[key]
        elif not key.isdecimal():
            declared = ANY if record else declared.item or ANY
    return steps


def type_of(annotation: Any, depth: int = 0) -> Type:
    annotation = unwrapped(annotation)
    if annotation is None or annotation is type(None):
        return NONE
    if isinstance(annotation, Type):
        return annotation
    if depth > DEEPEST:
        return ANY
    if isinstance(annotation, abc.Mapping) and not all(isinstance(key, str) for key in annotation):
        return of_kinds(dict)
    if is_declaration(annotation):
        return Type(frozenset({dict}), record=DeclaredRecord(annotation))
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return union(of_constant(each.value if isinstance(each, Enum) else each) for each in arguments)
    inner = [type_of(each, depth + 1) for each in arguments if each is not ...]
    if origin in (Union, UnionType):
        return union(inner)
    kind = origin or annotation
    return _of_class(kind, inner, is_fixed=bool(arguments) and ... not in arguments) if isinstance(kind, type) else ANY


def _of_class(kind: type, inner: list[Type], *, is_fixed: bool) -> Type:
    if issubclass(kind, Flag) or kind is range:
        return list_of(INT) if kind is range else INT
    if issubclass(kind, Enum):
        return union(of_constant(member.value) for member in kind) if len(kind) else ANY
    if kind.__module__.startswith("pydantic.") and kind.__name__ in _PYDANTIC_SCALARS:
        return of_kinds(_PYDANTIC_SCALARS[kind.__name__])
    if issubclass(kind, loaded("uuid", "UUID")):
        return STR
    if scalar := next((each for each in _SCALARS if issubclass(kind, each)), None):
        return of_kinds(scalar)
    if issubclass(kind, abc.Mapping):
        return dict_of(*inner) if len(inner) == 2 else of_kinds(dict)
    item = inner[0] if len(inner) == 1 else ANY
    if issubclass(kind, tuple):
        return tuple_of(inner) if is_fixed and kind is tuple else replace(list_of(item), kinds=frozenset({tuple}))
    if issubclass(kind, list):
        return list_of(item)
    return replace(list_of(item), kinds=frozenset({list, tuple})) if kind in _ANY_SEQUENCE else ANY
