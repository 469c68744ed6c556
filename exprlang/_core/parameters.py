"""What a built-in's annotations mean: each says how an argument is checked, and charged, before the body sees it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from types import NoneType
from typing import Annotated, Any, Self, get_args, get_origin

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.values import NUMBERS, TYPE_NAMES, blank_hint, describe


@dataclass(frozen=True, slots=True)
class Reading:
    """How to prepare an argument that is more than one value of a listed type."""

    prepare: Callable[[Any, Budget], Any] | None = None
    consumes: bool = False
    """Whether a generator, `range` or the like may stand here."""


Value = Annotated[Any, Reading()]
"""Any admitted value."""

_ALSO_ACCEPTED: dict[type, tuple[type, ...]] = {int: (bool,), float: (int, bool), date: (datetime,)}


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    declared: inspect.Parameter
    types: frozenset[type] | None
    """The exact types that it accepts; None if it has a `reading` instead."""
    reading: Reading

    @classmethod
    def of(cls, declared: inspect.Parameter) -> Self:
        if get_origin(declared.annotation) is Annotated:
            return cls(declared.name, declared, None, declared.annotation.__metadata__[0])
        listed = listed_types(declared.annotation)
        accepted = frozenset(listed).union(*(_ALSO_ACCEPTED.get(kind, ()) for kind in listed))
        return cls(declared.name, declared, accepted, Reading())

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
        listed = [kind for kind in listed_types(self.declared.annotation) if kind is not NoneType]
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
