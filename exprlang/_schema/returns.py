"""`returns=`: the type that a formula's value must have."""

from decimal import Decimal
from types import NoneType
from typing import Any

from exprlang._core.budget import ENTRY_BYTES, ITEM_BYTES, Budget
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.errors.quoting import did_you_mean, quoted, shorten, when_read
from exprlang._core.function import operator
from exprlang._core.parameters import Value
from exprlang._core.syntax import Syntax
from exprlang._core.types import ANY, SEQUENCES, Type
from exprlang._core.values import CONTAINERS, describe, plain
from exprlang._schema.annotations import type_of
from exprlang._schema.decimal import exact


def wanted_type(returns: Any, *, decimal: bool) -> Type | None:
    """None if any value will do."""
    if returns is None or returns is Any or returns is object:
        return None
    if (wanted := type_of(returns)) == ANY:
        raise TypeError(f"returns must be a type that a formula can give, such as bool or list[str], not {returns!r}")
    return exact(wanted) if decimal else wanted


def fitting_kinds(wanted: Type) -> frozenset[type]:
    """A whole number also does for a float or a `Decimal`, and becomes one."""
    return wanted.kinds | {int} if wanted.kinds & {float, Decimal} else wanted.kinds


def result_hint(wanted: Type, given: frozenset[type], syntax: Syntax) -> str | None:
    if given == {NoneType}:
        return syntax.remedies[NoneType]
    if bool in wanted.kinds:
        return "compare it with something, as in `total > 0`"
    if str in wanted.kinds:
        return syntax.remedies[str]
    if int in wanted.kinds and given & {float, Decimal}:
        return syntax.remedies[int]
    if wanted.kinds & {float, Decimal} and given & {str, bool, float, Decimal}:
        return syntax.remedies.get(float if float in wanted.kinds else Decimal)
    return None


@operator("core", implicit=True)
def conform(budget: Budget, value: Value, wanted: Value, syntax: Value) -> Any:
    return _Conforming(budget, syntax).value(plain(value, budget) if type(value) in CONTAINERS else value, wanted, "")


class _Conforming:
    def __init__(self, budget: Budget, syntax: Syntax) -> None:
        self._budget, self._syntax = budget, syntax

    def value(self, value: Any, wanted: Type, path: str) -> Any:
        kind = type(value)
        if kind not in wanted.kinds:
            if kind not in fitting_kinds(wanted):
                remedy = result_hint(wanted, frozenset({kind}), self._syntax)
                raise Mismatch(f"{_named(path)} must be {wanted.described}, but is {describe(value)}", remedy)
            return float(value) if float in wanted.kinds else Decimal(value)
        if wanted.choices is not None and kind in (str, int) and value not in wanted.choices:
            listed = shorten(", ".join(sorted(map(repr, wanted.choices))))
            hint = when_read(did_you_mean, value, map(str, wanted.choices)) if kind is str else None
            raise Mismatch(f"{_named(path)} must be one of {listed}", hint)
        if kind in SEQUENCES:
            return self._sequence(value, wanted, path)
        return self._dict(value, wanted, path) if kind is dict else value

    def _sequence(self, items: Any, wanted: Type, path: str) -> Any:
        parts = wanted.parts
        if parts is not None and len(parts) != len(items):
            raise Mismatch(f"{_named(path)} must have {len(parts)} items, but has {len(items):,}")
        if parts is None and wanted.item in (None, ANY):
            return items
        self._budget.spend(len(items))
        self._budget.allocate(ITEM_BYTES * len(items))
        types = parts or [wanted.item or ANY] * len(items)
        return type(items)([self.value(item, types[at], f"{path}[{at}]") for at, item in enumerate(items)])

    def _dict(self, entries: dict[Any, Any], wanted: Type, path: str) -> Any:
        record = wanted.record
        if record is None and wanted.item is None and wanted.key is None:
            return entries
        members = record.members if record else {}
        for name in members:
            if name not in entries and record and name not in record.optional:
                raise Mismatch(f"{_named(path)} must have the key {quoted(name)}")
        self._budget.spend(2 * len(entries))
        self._budget.allocate(ENTRY_BYTES * len(entries))
        conformed = {}
        for key, item in entries.items():
            step = f"{path}[{quoted(shorten(key)) if type(key) is str else '…'}]"
            if record and key not in members and not record.is_open:
                hint = when_read(did_you_mean, key, members) if type(key) is str else None
                raise Mismatch(f"{_named(step)} is not expected", hint)
            self.value(key, wanted.key or ANY, f"{path}'s key")
            conformed[key] = self.value(item, members.get(key, ANY) if record else wanted.item or ANY, step)
        return conformed


def _named(path: str) -> str:
    return f"the result{shorten(path)}"
