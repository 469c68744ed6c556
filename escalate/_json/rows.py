"""Reads a row that came as JSON by its declared types: ISO text as a date, a number or its text as a `Decimal`."""

import re
from collections.abc import Callable, Mapping, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from pydantic import TypeAdapter

from exprlang import EvaluationError, FormulaError, Limits
from exprlang._bridge.errors import from_exception
from exprlang._bridge.json import codec
from exprlang._bridge.quoting import quoted, shorten
from exprlang._bridge.types import Type
from exprlang._bridge.values import Failed

_LONGEST_ISO = 64
_NUMBER = re.compile(r"[+-]?(\d++\.?\d*+|\.\d++)([eE][+-]?\d{1,9})?", re.ASCII)
_DURATION = TypeAdapter(timedelta)

_Path = tuple[object, ...]


def _duration(text: str) -> timedelta:
    if not text.lstrip("+-").startswith("P"):
        raise ValueError(text)
    return _DURATION.validate_python(text)


_FROM_TEXT: dict[type, tuple[Callable[[str], object], str]] = {
    date: (date.fromisoformat, "2026-01-05"),
    datetime: (lambda text: datetime.fromisoformat(text.upper()), "2026-01-05T09:30:00Z"),
    time: (lambda text: time.fromisoformat(text.upper()), "09:30:00"),
    timedelta: (_duration, "P1DT2H"),
}


def read_as_declared(
    row: dict[str, Any], declaration: Mapping[str, Any] | None, names: Set[str], limits: Limits
) -> dict[str, Any]:
    """The row with the named fields read by what `declaration_of` gave. One that cannot be fails when it is used.

    This is no validation: a value of another type than the declared one is left as it is.
    """
    if declaration is None:
        return row
    read = dict(row)
    for name in names if len(names) < len(row) else row:
        if name in row and name in names and isinstance(declared := declaration.get(name), Type):
            try:
                read[name] = _read(row[name], declared, (name,), limits)
            except (FormulaError, RecursionError) as error:
                read[name] = Failed(from_exception(error)._detached())
    return read


def _read(value: Any, declared: Type | None, path: _Path, limits: Limits) -> Any:
    if declared is None:
        return value
    kind, kinds = type(value), declared.kinds
    if kind is dict:
        members = declared.record.members if declared.record else {}
        others = None if declared.record else declared.item
        return {key: _read(each, members.get(key, others), (*path, key), limits) for key, each in value.items()}
    if kind is list and list not in kinds and declared.parts and len(declared.parts) == len(value):
        return tuple(_read(each, declared.parts[at], (*path, at), limits) for at, each in enumerate(value))
    if kind is list:
        return [_read(each, declared.item, (*path, at), limits) for at, each in enumerate(value)]
    if kind in kinds:
        return value
    if kind is str:
        return _from_text(value, declared, path, limits)
    if kind in (int, float) and Decimal in kinds:
        return codec.checked_decimal(Decimal(repr(value) if kind is float else value), limits)
    return int(value) if kind is float and int in kinds and value.is_integer() else value


def _from_text(text: str, declared: Type, path: _Path, limits: Limits) -> object:
    examples = []
    if Decimal in declared.kinds:
        if _NUMBER.fullmatch(text):
            return codec.checked_decimal(Decimal(text), limits)
        examples.append("1234.50")
    for kind, (parse, example) in _FROM_TEXT.items():
        if kind in declared.kinds:
            try:
                return parse(text if len(text) <= _LONGEST_ISO else "")
            except (ValueError, OverflowError):
                examples.append(example)
    if not examples:
        return text
    steps = "".join(f"[{quoted(shorten(step)) if isinstance(step, str) else repr(step)}]" for step in path[1:])
    place, wanted = shorten(f"{path[0]}{steps}"), declared.without_none().described
    message = f"`{place}` is declared as {wanted}, but holds the text {quoted(shorten(text))}"
    raise EvaluationError(message, code="bad-value", hint=f'send it as in "{examples[0]}"')
