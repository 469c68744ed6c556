"""The language's values, and how the host's data becomes them.

Data is checked as it is read. An *admitted* value has one of the exact types below, though what it contains may
still be foreign; a *plain* value is admitted all the way down. Only admitted values are ever operated on, so no
formula runs a method of the host's objects.
"""

import decimal
import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from itertools import islice
from operator import is_
from types import NoneType
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from exprlang._core.budget import ENTRY_BYTES, ITEM_BYTES, OBJECT_BYTES, SLOT_BYTES, Budget
from exprlang._core.errors.exceptions import BadValue, HostFailure, Mismatch, UnsupportedValue
from exprlang._core.limits import exceeded

DECIMALS = decimal.Context(
    prec=28,
    rounding=decimal.ROUND_HALF_EVEN,
    Emin=-999_999,
    Emax=999_999,
    capitals=1,
    clamp=0,
    traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow],
)
"""CPython's default context, but ours: no setting of the host's changes a result."""

ABSENT: Any = object()
"""What a lookup gives for a key that is not there."""

NUMBERS = frozenset({bool, int, float, Decimal})
CONTAINERS = frozenset({list, tuple, dict})
ZONES = frozenset({NoneType, timezone, ZoneInfo})
WEIGHTLESS = frozenset({NoneType, bool, float, date, timedelta})
"""Types whose every value is plain and small."""
ADMITTED = WEIGHTLESS | CONTAINERS | {int, str, Decimal}
"""Types whose every value is admitted. A datetime or a time also needs one of `ZONES`."""

TYPE_NAMES: Mapping[type, str] = {
    NoneType: "a blank",
    bool: "True or False",
    int: "a whole number",
    float: "a float",
    Decimal: "a decimal",
    str: "text",
    date: "a date",
    datetime: "a datetime",
    time: "a time",
    timedelta: "a duration",
    list: "a list",
    tuple: "a tuple",
    dict: "a dict",
}

_Moment = TypeVar("_Moment", datetime, time)


def lets_nan_be_ordered() -> bool:
    """Of the thread's decimal context, only this could reach a formula: `<` cannot be given a context of ours."""
    return not decimal.getcontext().traps[decimal.InvalidOperation]


def loaded(module: str, name: str) -> Any:
    """A class of a library that the host has imported, or else no class."""
    return getattr(sys.modules.get(module), name, ())


def describe(value: object) -> str:
    """A value's type in the author's words."""
    return str(value) if type(value) is bool else TYPE_NAMES.get(type(value)) or f"a `{type(value).__name__}`"


def blank_hint(*values: object) -> str | None:
    return "give a blank a value first: coalesce(x, 0)" if any(value is None for value in values) else None


def admit(value: Any, budget: Budget) -> Any:
    """The value of the language that `value` stands for."""
    kind = type(value)
    if kind in ADMITTED or ((kind is datetime or kind is time) and type(value.tzinfo) in ZONES):
        return value
    budget.spend(4)
    budget.memo[admit] = True  # Tells the compiler to expect such data.
    if not issubclass(kind, Mapping | list | tuple):
        return _admit_scalar(value, budget)
    # Copied once, however often it is read. Keeping the original keeps its id from being used again.
    if id(value) not in budget.memo:
        budget.memo[id(value)] = _copy_container(value, budget), value
    return budget.memo[id(value)][0]


def _copy_container(value: Any, budget: Budget) -> Any:
    for base in list, tuple:
        if issubclass(type(value), base):
            budget.allocate(OBJECT_BYTES + ENTRY_BYTES + SLOT_BYTES * base.__len__(value))
            return base(base.__iter__(value))
    copy = {}
    budget.allocate(OBJECT_BYTES + ENTRY_BYTES)
    for key, item in _entries(value):
        budget.spend(1)
        budget.allocate(ENTRY_BYTES)
        copy[key] = item
    return copy


def _entries(mapping: Mapping[Any, Any]) -> Iterator[tuple[Any, Any]]:
    try:
        yield from mapping.items()
    except Exception as error:
        raise HostFailure(error) from None


def _admit_scalar(value: Any, budget: Budget) -> Any:
    # Each conversion goes through the base class, so that no override takes part.
    kind = type(value)
    if issubclass(kind, Enum):
        return admit(value._value_, budget)
    if issubclass(kind, str):
        budget.allocate_text(str.__len__(value))
        return str.__str__(value)
    if issubclass(kind, int):
        budget.weigh_bits(int.bit_length(value))
        return int.__int__(value)
    if issubclass(kind, float):
        return float.__float__(value)
    if issubclass(kind, Decimal):
        budget.allocate(Decimal.__sizeof__(value))
        return Decimal(value)
    if issubclass(kind, datetime):
        # pandas' missing moment is a datetime that differs from itself.
        return None if value != value else _rezone(datetime.combine(datetime.date(value), datetime.timetz(value)))
    if issubclass(kind, date):
        return date.fromordinal(date.toordinal(value))
    if issubclass(kind, time):
        return _rezone(datetime.combine(date.min, value).timetz())
    if issubclass(kind, timedelta):
        return timedelta.__pos__(value)
    if issubclass(kind, uuid := loaded("uuid", "UUID")):
        return uuid.__str__(value)
    if issubclass(kind, loaded("numpy", "generic")):
        return _from_numpy(value)
    if value is loaded("pandas", "NA"):
        return None
    raise UnsupportedValue(value)


def _rezone(moment: _Moment) -> _Moment:
    """The same moment in a zone of the standard library's, by name where the foreign zone has one."""
    zone = moment.tzinfo
    if type(zone) in ZONES:
        return moment
    offset = moment.utcoffset()
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    if type(name) is str:
        try:
            candidates = [moment.replace(tzinfo=ZoneInfo(name), fold=fold) for fold in (moment.fold, 1)]
        except (KeyError, ValueError, OSError):
            candidates = []
        for candidate in candidates:
            if candidate.utcoffset() == offset:
                return candidate
    return moment.replace(tzinfo=None if offset is None else timezone(offset))


def _from_numpy(scalar: Any) -> Any:
    kind = scalar.dtype.kind
    if kind == "f":
        return float(scalar)
    if kind not in "biumM":
        raise UnsupportedValue(scalar)
    # For a time finer than Python's microseconds, NumPy would hand over a bare integer.
    too_fine = kind in "mM" and type(scalar.item()) is int
    return (scalar.astype(f"{kind}8[us]") if too_fine else scalar).item()


def plain(value: Any, budget: Budget, seen: set[type] | None = None, depth: int = 0) -> Any:
    """`value`, admitted all the way down, copied only where it must be. The types met are added to `seen`.

    Every part is charged each time that it occurs, as it would cost to compare, hash, print or store.
    """
    value = admit(value, budget)
    kind = type(value)
    if seen is not None:
        seen.add(kind)
    if kind is str:
        budget.spend(len(value) >> 6)
    elif kind in CONTAINERS:
        if depth >= budget.limits.depth:
            raise exceeded(budget.limits, "depth")
        if kind is not dict:
            return _plain_sequence(value, budget, seen, depth + 1)
        keys, items = list(value), list(value.values())
        plain_keys = _plain_sequence(keys, budget, seen, depth + 1)
        plain_items = _plain_sequence(items, budget, seen, depth + 1)
        if plain_keys is not keys or plain_items is not items:
            budget.allocate(ENTRY_BYTES * len(value))
            return dict(zip(plain_keys, plain_items, strict=True))
    elif kind not in WEIGHTLESS:
        budget.weigh_number(value)
    return value


def _plain_sequence(values: Any, budget: Budget, seen: set[type] | None, depth: int) -> Any:
    budget.spend(3 + len(values))
    kinds = set(map(type, values))
    if kinds <= WEIGHTLESS or _are_small(values, kinds, budget):
        if seen is not None:
            seen |= kinds
        return values
    checked = [plain(item, budget, seen, depth) for item in values]
    if all(map(is_, checked, values)):
        return values
    budget.allocate(OBJECT_BYTES + ITEM_BYTES * len(values))
    return type(values)(checked)


def _are_small(values: Sequence[Any], kinds: set[type], budget: Budget) -> bool:
    """A shortcut for the commonest columns: whether no item needs a charge of its own."""
    if kinds == {str}:
        return max(map(len, values)) < 64
    return kinds == {int} and max(map(int.bit_length, values)) <= min(255, budget.limits.int_bits)


def iterate(values: Any, budget: Budget, *, admitting: bool = True) -> Iterator[Any]:
    """The items of an admitted value, each charged and admitted as it is taken."""
    try:
        iterator = iter(values)
    except TypeError:
        hint = (
            "give a blank a value first: coalesce(items, [])"
            if values is None
            else "put several values in a list: [a, b]"
        )
        raise Mismatch(f"cannot go through the items of {describe(values)}", hint) from None
    if type(values) is range:
        return _count(values, budget)
    return _take(iterator, budget, OBJECT_BYTES if type(values) is str else 0, admitting)


def _take(iterator: Iterator[Any], budget: Budget, item_bytes: int, admitting: bool) -> Iterator[Any]:
    for item in iterator:
        budget.spend(1)
        if item_bytes:
            budget.allocate(item_bytes)
        yield item if type(item) in ADMITTED or not admitting else admit(item, budget)


def _count(numbers: range, budget: Budget) -> Iterator[int]:
    steps = 1 + (max(numbers.start.bit_length(), numbers.stop.bit_length()) >> 7)
    for number in numbers:
        budget.spend(steps)
        yield number


def gather(values: Any, budget: Budget) -> Sequence[Any]:
    """All the admitted items at once. The result may be `values` itself, so it must not be changed."""
    if type(values) is list or type(values) is tuple:
        budget.spend(1 + len(values))
        if ADMITTED.issuperset(map(type, values)):
            return values
        budget.allocate(OBJECT_BYTES + ITEM_BYTES * len(values))
        return [admit(item, budget) for item in values]
    gathered = []
    for item in iterate(values, budget):
        budget.allocate(ITEM_BYTES)
        gathered.append(item)
    return gathered


def unpack(value: Any, count: int, star: int | None, budget: Budget) -> Sequence[Any]:
    """`count` admitted parts of a value; the one at `star` is a list of what the others leave."""
    budget.spend(2)
    if star is None:
        parts = list(islice(iterate(value, budget), count + 1))
        if len(parts) != count:
            found = "more" if len(parts) > count else len(parts)
            raise BadValue(f"each item must have {count} values, but one has {found}")
        return parts
    parts = list(gather(value, budget))
    if len(parts) < count - 1:
        raise BadValue(f"each item must have at least {count - 1} values, but one has {len(parts)}")
    budget.allocate(OBJECT_BYTES + SLOT_BYTES * len(parts))
    after = len(parts) - (count - 1 - star)
    return [*parts[:star], parts[star:after], *parts[after:]]
