"""Sorts rows into groups, and turns each group's rows into columns."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import accumulate, pairwise, repeat
from types import NoneType
from typing import Any, NamedTuple

from exprlang._api.environment import Environment
from exprlang._core.errors import EvaluationError, FormulaError
from exprlang._core.errors.quoting import shorten
from exprlang._core.rows import Failed, Row, require_row
from exprlang._core.values import ABSENT, CONTAINERS, describe
from exprlang._schema.fields import optional_among
from exprlang._schema.rows import pick
from exprlang._sets.members import Scope
from exprlang._syntax.hints.wording import PYTHON

_READY_KEYS = frozenset({str, int, NoneType, date})
"""Types whose values can name a group as they are."""


@dataclass(slots=True)
class Group:
    size: int
    scope: Scope
    columns: dict[str, list[Any]]

    def blank_columns(self) -> list[str]:
        return [name for name, column in self.columns.items() if NoneType in map(type, column)]


class Bundle(NamedTuple):
    """Stands for many rows, whose columns are in `lists`. `names` are those of all their fields."""

    keys: Mapping[str, list[Any]]
    sizes: Sequence[int] | None
    """How many rows in turn have each of the keys. None for one each."""
    lists: Mapping[str, list[Any]]
    rows: int
    names: Sequence[str]


def gather_groups(
    rows: Iterable[Row | Bundle],
    by: Sequence[str],
    columns: Collection[str],
    required: Collection[str],
    env: Environment,
) -> list[Group]:
    """Of each row only `columns` are kept. Those that are not `required` may be missing from a whole group."""
    if isinstance(rows, Mapping):
        raise TypeError("a summary takes a list of rows, not one row")
    optional = optional_among(frozenset({*by, *required}), env._schema, missing_is_none=env._missing == "none")
    groups: dict[object, Group] = {} if by else {(): Group(0, {}, {name: [] for name in columns})}
    known: list[str] = []

    def group_of(row: Row) -> Group:
        key = values = tuple([row.get(name, ABSENT) for name in by])
        if not _READY_KEYS.issuperset(map(type, values)):
            values = tuple(_key_value(row, name, name in optional, known, env) for name in by)
            key = tuple(map(_identity, values))
        if (group := groups.get(key)) is None:
            group = groups[key] = Group(0, dict(zip(by, values, strict=True)), {name: [] for name in columns})
        return group

    for row in rows:
        if type(row) is not dict:
            if isinstance(row, Bundle):
                known = known or list(row.names)
                _add_bundle(row, _groups_in(row, by, groups, group_of), columns)
                continue
            require_row(row)
            known = known or list(row)
            row = {name: row[name] for name in (*by, *columns) if name in row}
        elif not known:
            known = list(row)
        group = group_of(row)
        group.size += 1
        for name, column in group.columns.items():
            column.append(row.get(name, ABSENT))

    for group in groups.values():
        for name, column in group.columns.items():
            if name in required or any(value is not ABSENT for value in column):
                group.scope[name] = _settled(name, column, name in optional, known)
    return list(groups.values())


def _groups_in(
    bundle: Bundle, by: Sequence[str], groups: Mapping[object, Group], group_of: Callable[[Row], Group]
) -> list[Group]:
    keys = list(zip(*(bundle.keys[name] for name in by), strict=True)) or [()]
    are_ready = all(_READY_KEYS.issuperset(map(type, each)) for each in bundle.keys.values())
    found = map(groups.get, keys) if are_ready else repeat(None)
    return [group or group_of(dict(zip(by, key, strict=True))) for key, group in zip(keys, found, strict=False)]


def _add_bundle(bundle: Bundle, groups: Sequence[Group], columns: Collection[str]) -> None:
    for group, size in zip(groups, bundle.sizes or repeat(1), strict=False):
        group.size += size
    for name in columns:
        cells = bundle.lists[name] if name in bundle.lists else [ABSENT] * bundle.rows
        own = [group.columns[name] for group in groups]
        if bundle.sizes is None:
            deque(map(list.append, own, cells), 0)
        else:
            for column, (start, stop) in zip(own, pairwise(accumulate(bundle.sizes, initial=0)), strict=True):
                column += cells[start:stop]


def _key_value(row: Row, name: str, is_optional: bool, known: Iterable[str], env: Environment) -> Any:
    if name not in row:
        return None if is_optional else Failed(PYTHON.missing_field(name, known)._within("by"))
    try:
        value = pick(row, [name], env._schema, env._limits)[name]
    except FormulaError as error:
        return Failed(error._detached()._within("by"))
    if type(value) in CONTAINERS:
        message = f"rows cannot be grouped by `{shorten(name)}`, which holds {describe(value)}"
        hint = "compute a text, number or date from it first"
        return Failed(EvaluationError(message, code="type-mismatch", hint=hint)._within("by"))
    return value


def _identity(value: Any) -> object:
    """What tells groups apart. True is not 1 here, and every NaN is the same."""
    kind = type(value)
    if kind is Failed:
        return Failed, value.error.message
    if (kind is float and value != value) or (kind is Decimal and value.is_nan()):
        return float, "nan"
    return (bool, value) if kind is bool else value


def _settled(name: str, column: list[Any], is_optional: bool, known: Iterable[str]) -> list[Any] | Failed:
    """A cell that has no value must not pass for a blank, so it fails whatever reads its column."""
    kinds = set(map(type, column))
    if Failed in kinds:
        return next(value for value in column if type(value) is Failed)
    if type(ABSENT) in kinds and any(value is ABSENT for value in column):
        if not is_optional:
            return Failed(PYTHON.missing_field(name, known))
        column[:] = [None if value is ABSENT else value for value in column]
    return column
