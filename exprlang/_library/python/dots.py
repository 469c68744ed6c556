"""What a dot means under `dots=True`, in both tiers. Every name that it can read is listed here or is a dict's key."""

import builtins
import math
from collections.abc import Callable, Container, Sequence
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, auto
from types import ClassMethodDescriptorType, NoneType
from typing import Any, NamedTuple

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import Explained, Mismatch
from exprlang._core.errors.quoting import shorten
from exprlang._core.function import Function, Shape
from exprlang._core.parameters import NO_ROLE, Role, Value
from exprlang._core.types import INT, NEVER, NONE, NUMBER, SEQUENCES, Type, of_kinds, union
from exprlang._core.values import ABSENT, NUMBERS, admit, describe
from exprlang._library.dicts import lookup
from exprlang._library.python.containers import missing_key
from exprlang._library.python.guest import BUILTINS
from exprlang._library.python.modules import PRELOADED_MODULES, module_members
from exprlang._library.python.registry import METHODS
from exprlang._library.python.results import member_named

_DAYS, _CLOCKS, _SPANS = frozenset({date, datetime}), frozenset({datetime, time}), frozenset({timedelta})
_MOMENTS = _DAYS | _CLOCKS | _SPANS
_DATE_TYPES: dict[str, type] = {kind.__name__: kind for kind in _MOMENTS}
_TYPES = {name: kind for name, kind in vars(builtins).items() if name in BUILTINS and isinstance(kind, type)}
_TYPES |= _DATE_TYPES | {"decimal": Decimal}
_LONGEST_LABEL = 16


class Part(NamedTuple):
    holders: frozenset[type]
    read: Callable[[Any], Any]
    type: Type = INT
    role: Role = NO_ROLE
    """What reading it shows the value to be taken for."""


PARTS = {
    "year": Part(_DAYS, lambda value: value.year),
    "month": Part(_DAYS, lambda value: value.month),
    "day": Part(_DAYS, lambda value: value.day),
    "hour": Part(_CLOCKS, lambda value: value.hour, role=Role.TIME),
    "minute": Part(_CLOCKS, lambda value: value.minute, role=Role.TIME),
    "second": Part(_CLOCKS, lambda value: value.second, role=Role.TIME),
    "microsecond": Part(_CLOCKS, lambda value: value.microsecond, role=Role.TIME),
    "fold": Part(_CLOCKS, lambda value: value.fold),
    "tzinfo": Part(_CLOCKS, lambda value: _no_zone(value.tzinfo), NONE),
    "days": Part(_SPANS, lambda value: value.days, role=Role.DURATION),
    "seconds": Part(_SPANS, lambda value: value.seconds, role=Role.DURATION),
    "microseconds": Part(_SPANS, lambda value: value.microseconds, role=Role.DURATION),
    "min": Part(_MOMENTS, lambda value: value.min, of_kinds(*_MOMENTS)),
    "max": Part(_MOMENTS, lambda value: value.max, of_kinds(*_MOMENTS)),
    "resolution": Part(_MOMENTS, lambda value: value.resolution, of_kinds(timedelta)),
    "real": Part(NUMBERS, lambda value: value.real, NUMBER),
    "imag": Part(NUMBERS, lambda value: value.imag, NUMBER),
    "numerator": Part(frozenset({bool, int}), lambda value: value.numerator),
    "denominator": Part(frozenset({bool, int}), lambda value: value.denominator),
}
"""All that Python has on the language's values, other than methods."""


def _no_zone(zone: object) -> None:
    if zone is not None:
        raise Mismatch("a time zone is not a value of the language", 'for its name, write f"{x:%Z}"')


class Dot(Function):
    """`value.name`. With `past_blank` a blank gives a blank, and with `optional` so does a key that is not there."""

    def __init__(self, word: str, *, past_blank: bool = False, optional: bool = False) -> None:
        self.past_blank, self.optional = past_blank, optional

        def dot(budget: Budget, value: Value, name: Value) -> Any:
            if type(value) is dict:
                if (item := lookup(value, name, budget)) is ABSENT and not optional:
                    raise missing_key(value, name)
                return None if item is ABSENT else admit(item, budget)
            if value is None and past_blank:
                return None
            if name not in PARTS or type(value) not in PARTS[name].holders:
                raise _no_part(value, name)
            return PARTS[name].read(value)

        super().__init__(dot, id=f"python.{word}", gives=self._type, shape=Shape.SCALAR)

    def _type(self, value: Type, name: Type) -> Type:
        key, has_keys = str(name.constant), dict in value.kinds
        is_blank = (has_keys and self.optional) or (self.past_blank and NoneType in value.kinds)
        part = PARTS[key].type if key in PARTS and value.kinds & PARTS[key].holders else NEVER
        return union([member_named(value, key) if has_keys else NEVER, part, NONE if is_blank else NEVER])


DOT = Dot("dot")
DOT_PAST_BLANK = Dot("dot_past_blank", past_blank=True)
OPTIONAL_DOT = Dot("optional_dot", past_blank=True, optional=True)


def _no_part(value: object, name: str) -> Explained:
    shown, hint = shorten(name), None
    if value is None:
        hint = f"test it first: x.{shown} if x else None"
    elif name in METHODS and name in dir(type(value)):
        hint = f"call it: x.{shown}()"
    elif name == "length" and type(value) in (str, *SEQUENCES):
        hint = "write len(x)"
    elif type(value) in SEQUENCES:
        hint = f"to read it from each item: [item.{shown} for item in items]"
    elif type(value) is str and name in PARTS and PARTS[name].holders <= _DAYS | _CLOCKS:
        hint = f"read the text as a date first: parse_datetime(x).{shown}"
    return Mismatch(f"{describe(value)} has no `.{shown}`", hint)


def labels_of(field: str | None, keys: Sequence[str]) -> list[str]:
    """Names each dot of a chain: by its path if that starts at a field, as `order.note`, and else as `.note`."""
    return [
        ".".join([field, *keys[:count]] if field is not None and count <= _LONGEST_LABEL else ["", key])
        for count, key in enumerate(keys, 1)
    ]


def dots_along(field: str | None, keys: Sequence[str], optional: Container[str], *, lenient: bool) -> list[Dot]:
    """For a chain of dots. `optional` has the labels, and the fields, that may be absent. What follows one is blank."""
    dots, may_be_blank = [], field in optional
    for label in labels_of(field, keys):
        dots.append(OPTIONAL_DOT if lenient or label in optional else DOT_PAST_BLANK if may_be_blank else DOT)
        may_be_blank = dots[-1].past_blank
    return dots


class Owner(Enum):
    """What the free name at the start of a chain of dots stands for."""

    FIELD = auto()
    MODULE = auto()
    TYPE = auto()
    EITHER = auto()  # A field if the row has it, and else the module or the type: `date.max`, `str.upper`.


def owner_of(path: Sequence[str], arguments: int | None) -> Owner:
    """For a name and at least one more. `arguments` counts those of a call of the last; None if that is not called."""
    root, member, *rest = path
    is_called = arguments is not None and not rest
    if root in PRELOADED_MODULES and member in module_members(root):
        is_constant = root == math.__name__ and not callable(vars(math)[member])
        return Owner.MODULE if is_called or is_constant else Owner.EITHER
    if (kind := _TYPES.get(root)) is None:
        return Owner.FIELD
    if kind is datetime and _is_in_datetime_module(member, rest, arguments):
        return Owner.MODULE
    if is_called and kind in _MOMENTS and _is_constructor(kind, member):
        return Owner.TYPE
    is_of_a_value = member in PARTS and PARTS[member].holders != _MOMENTS
    return Owner.EITHER if member in dir(kind) and not is_of_a_value else Owner.FIELD


def _is_in_datetime_module(member: str, rest: Sequence[str], arguments: int | None) -> bool:
    """`datetime.date` may also be a method of the type or of a field, or a field's key."""
    if member in ("datetime", "timedelta", "UTC"):
        return True
    if (kind := (_DATE_TYPES | {"timezone": timezone}).get(member)) is None:
        return False
    if rest:  # What is of the type itself, as `date.today` and `date.max` are, and `date.year` is not.
        return _is_constructor(kind, rest[0]) or isinstance(vars(kind).get(rest[0]), kind)
    return (arguments or 0) > (kind is date)


def _is_constructor(kind: type, name: str) -> bool:
    found = next((vars(each)[name] for each in kind.__mro__ if name in vars(each)), None)
    return not name.startswith("_") and isinstance(found, ClassMethodDescriptorType)
