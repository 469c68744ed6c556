"""What a built-in's annotations mean: each says how an argument is checked, and charged, before the body sees it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Flag, auto
from functools import reduce
from operator import or_
from types import NoneType
from typing import Annotated, Any, Self, TypeVar, get_args, get_origin

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.values import CONTAINERS, NUMBERS, TYPE_NAMES, blank_hint, describe


class Role(Flag):
    """What a function does with an argument. The first six follow from the types in its annotation."""

    NUMBER = auto()
    TEXT = auto()
    DATE = auto()
    TIME = auto()
    DURATION = auto()
    ITEMS = auto()  # It goes through a list.
    VALUE = auto()  # It takes any value as it is.
    TEST = auto()  # It asks whether it is true.
    BLANK = auto()  # It tells a blank from every number.
    PARSED = auto()  # It is there to make a number of text.
    AGGREGATED = auto()  # It wants the numbers in a list, and passes over text.
    COMPARED = auto()  # With the other arguments of this role, or their items.
    ORDERED = auto()  # The same, for which is the greater.
    CRITERION = auto()  # It says which items of the argument before it count.
    KEY = auto()  # It names a part of the first argument.
    RETURNED = auto()  # The result may be this value, or be made of its parts.
    FUNCTION = auto()  # A lambda, or a function's name.


@dataclass(frozen=True, slots=True)
class Reading:
    """How to prepare an argument that is more than one value of a listed type."""

    prepare: Callable[[Any, Budget], Any] | None = None
    consumes: bool = False
    """Whether a generator, `range` or the like may stand here."""
    role: Role = Role.ITEMS


NO_ROLE = Role(0)
_T = TypeVar("_T")
Value = Annotated[Any, Reading(role=Role.VALUE)]
Returned = Annotated[_T, Role.RETURNED]
Compared = Annotated[_T, Role.COMPARED]
Tested = Annotated[_T, Role.TEST]

_ROLES = {bool: Role.TEST, str: Role.TEXT, date: Role.DATE, datetime: Role.DATE, time: Role.TIME}
_ROLES |= {timedelta: Role.DURATION} | dict.fromkeys(NUMBERS - {bool}, Role.NUMBER)
_ROLES |= dict.fromkeys(CONTAINERS, Role.ITEMS)
_ALSO_ACCEPTED: dict[type, tuple[type, ...]] = {int: (bool,), float: (int, bool), date: (datetime,)}


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    declared: inspect.Parameter
    types: frozenset[type] | None
    """The exact types that it accepts; None if it has a `reading` instead."""
    reading: Reading
    listed: tuple[type, ...]
    role: Role

    @classmethod
    def of(cls, declared: inspect.Parameter) -> Self:
        annotation = declared.annotation
        bare, *notes = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
        listed, reading = listed_types(bare), next((each for each in notes if isinstance(each, Reading)), None)
        roles = [
            each for each in (*notes, reading and reading.role, *map(_ROLES.get, listed)) if isinstance(each, Role)
        ]
        accepted = None if reading else frozenset(listed).union(*(_ALSO_ACCEPTED.get(kind, ()) for kind in listed))
        return cls(
            declared.name, declared, accepted, reading or Reading(role=NO_ROLE), listed, reduce(or_, roles, NO_ROLE)
        )

    def accept(self, value: Any, budget: Budget, function: str) -> Any:
        if self.types is None:
            return self.reading.prepare(value, budget) if self.reading.prepare else value
        kind = type(value)
        if kind not in self.types:
            raise self.refusal(value, function)
        if kind is int or kind is Decimal:
            budget.weigh_number(value)
        return value

    def refusal(self, value: object, function: str) -> Mismatch:
        message = f"`{function}` needs {self.wanted} for `{self.name}`, but got {describe(value)}"
        return Mismatch(message, self._hint(value))

    @property
    def wanted(self) -> str:
        listed = [kind for kind in self.listed if kind is not NoneType]
        names = ("a number" if float in listed and kind in NUMBERS else TYPE_NAMES[kind] for kind in listed)
        *others, last = dict.fromkeys(names)
        return f"{', '.join(others)} or {last}" if others else last

    def _hint(self, value: object) -> str | None:
        types = self.types or ()
        if str in types:
            return 'give a blank a value first: coalesce(x, "")' if value is None else "make it text first: str(x)"
        if type(value) is str and date in types:
            return "read the text as a date first: parse_date(x)"
        if type(value) in (str, float, Decimal) and int in types:
            return f"convert it first: {'float' if float in types else 'int'}(x)"
        return blank_hint(value) if int in types else None


def listed_types(annotation: Any) -> tuple[type, ...]:
    """The classes in `int | list[str] | None`."""
    members = get_args(annotation) if get_origin(annotation) not in (None, list, tuple, dict) else (annotation,)
    return tuple(NoneType if member is None else get_origin(member) or member for member in members)
