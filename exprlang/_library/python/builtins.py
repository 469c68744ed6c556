"""Python's own builtins."""

import math
from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal, localcontext
from itertools import chain
from typing import Any

from exprlang._core.budget import ITEM_BYTES, OBJECT_BYTES, SLOT_BYTES, Budget
from exprlang._core.errors.exceptions import BadValue, Mismatch
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._core.function import Shape
from exprlang._core.parameters import Returned, Tested, Value
from exprlang._core.values import ABSENT, DECIMALS, NUMBERS, TYPE_NAMES, describe, gather, iterate, unpack
from exprlang._library.costs import ByLength
from exprlang._library.dicts import build_dict
from exprlang._library.python import results
from exprlang._library.python.arithmetic import BINARY
from exprlang._library.python.comparison import comparable
from exprlang._library.python.formatting import to_text
from exprlang._library.python.parameters import (
    Items,
    Iterated,
    Key,
    Number,
    Printed,
    Stream,
    Unread,
    skip_blanks_hint,
    weigh_numbers,
)
from exprlang._library.python.registry import builtin


@builtin()
def abs_(number: Number | timedelta, /) -> Number | timedelta:
    """The size of a number or a duration, without its sign.

    > abs(-2.5)
    2.5

    Keywords: absolute value, magnitude, positive
    """
    return DECIMALS.abs(number) if isinstance(number, Decimal) else number.__abs__()


@builtin(stops_at=False)
def all_(items: Tested[Stream], /) -> bool:
    """Whether every item is true. It stops at the first that is not.

    > all(n > 0 for n in [3, 1])
    True

    Keywords: every, both, all true, conjunction
    """
    return all(items)


@builtin(stops_at=True)
def any_(items: Tested[Stream], /) -> bool:
    """Whether some item is true. It stops at the first that is.

    > any(n > 5 for n in [3, 1])
    False

    Keywords: some, either, at least one, exists
    """
    return any(items)


@builtin(inline=bool)
def bool_(value: Tested[Value] = False, /) -> bool:
    """False for None, zero and anything empty; otherwise True.

    > bool("")
    False

    Keywords: boolean, truthy, true or false, convert
    """
    return bool(value)


@builtin(gives=results.a_dict)
def dict_(budget: Budget, pairs: Iterated = (), /, **named: Value) -> dict[Any, Any]:
    """A dict from another dict, from (key, value) pairs, or from named values.

    > dict(zip(["a", "b"], [1, 2]), c=3)
    {"a": 1, "b": 2, "c": 3}

    Keywords: dictionary, mapping, record, object
    """
    entries = pairs.items() if type(pairs) is dict else (_pair(each, budget) for each in iterate(pairs, budget))
    return build_dict(chain(entries, named.items()), budget)


def _pair(item: Any, budget: Budget) -> Any:
    return item if type(item) is tuple and len(item) == 2 else unpack(item, 2, None, budget)


@builtin(cost=ByLength(characters_per_step=16), inline=float)
def float_(value: Number | str = 0, /) -> float:
    """A number or its text as a float.

    > float("2.5")
    2.5

    Keywords: convert, text to number, parse number, cast
    """
    try:
        return float(value)
    except ValueError:
        raise BadValue(f"{quoted(shorten(str(value)))} is not a number") from None


@builtin()
def int_(budget: Budget, value: Number | str = 0, /, base: int = ABSENT) -> int:
    """A number without its fraction, or the whole number that a text spells.

    > int(-7.9)
    -7
    > int("ff", 16)
    255

    Keywords: integer, convert, text to number, parse number, cast
    """
    if not isinstance(value, str):
        if base is not ABSENT:
            raise Mismatch("`int` takes a `base` only for text")
        number = int(value)
    else:
        budget.spend((len(value) >> 5) + (len(value) >> 9) ** 2)
        try:
            number = int(value, 10 if base is ABSENT else base)
        except ValueError:
            hint = "for text with a fraction: int(float(x))" if "." in value else None
            raise BadValue(f"{quoted(shorten(value))} cannot be read as a whole number", hint) from None
    budget.allow_bits(number.bit_length())
    return number


@builtin()
def len_(value: str | list[Any] | tuple[Any, ...] | dict[Any, Any], /) -> int:
    """How many characters or items there are.

    > len("Łódź")
    4

    Keywords: length, size, count
    """
    return len(value)


@builtin(gives=results.the_items)
def list_(budget: Budget, items: Returned[Iterated] = (), /) -> list[Any]:
    """The items as a list.

    > list(range(3))
    [0, 1, 2]

    Keywords: array, convert
    """
    gathered = gather(items, budget)
    budget.allocate(OBJECT_BYTES + SLOT_BYTES * len(gathered))
    return list(gathered)


@builtin(gives=results.an_extreme, shape=Shape.AGGREGATE)
def max_(
    budget: Budget,
    first: Returned[Iterated],
    /,
    *others: Returned[Value],
    key: Key = None,
    default: Returned[Value] = ABSENT,
) -> Any:
    """The largest of the items, or of several values. `default` is the result for no items.

    > max(3, 8)
    8
    > max(["pear", "fig"], key=len)
    "pear"

    Keywords: maximum, highest, biggest, greatest, latest, at least
    """
    return _extreme(max, budget, first, others, key, default)


@builtin(gives=results.an_extreme, shape=Shape.AGGREGATE)
def min_(
    budget: Budget,
    first: Returned[Iterated],
    /,
    *others: Returned[Value],
    key: Key = None,
    default: Returned[Value] = ABSENT,
) -> Any:
    """The smallest of the items, or of several values. `default` is the result for no items.

    > min([], default=0)
    0

    Keywords: minimum, lowest, least, earliest, at most
    """
    return _extreme(min, budget, first, others, key, default)


def _extreme(pick: Any, budget: Budget, first: Any, others: tuple[Any, ...], key: Key, default: Any) -> Any:
    if others and default is not ABSENT:
        raise Mismatch(f"`{pick.__name__}` takes a `default` only with a single list")
    if others and type(first) not in TYPE_NAMES:
        raise Mismatch(f"`{pick.__name__}` takes either one list or several single values")
    items = (first, *others) if others else gather(first, budget)
    if not items:
        if default is ABSENT:
            raise BadValue(f"`{pick.__name__}` got no items", f"give a default: {pick.__name__}(items, default=0)")
        return default
    keys = _sort_keys(items, key, budget, rounds=1)
    try:
        return items[pick(range(len(items)), key=keys.__getitem__)]
    except TypeError:
        raise _unordered(keys) from None


def _sort_keys(items: Sequence[Any], key: Key, budget: Budget, rounds: int) -> Sequence[Any]:
    if key is not None:
        budget.allocate(ITEM_BYTES * len(items))
        items = list(map(key, items))
    keys: Sequence[Any] = comparable(items, budget, rounds)
    return keys


def _unordered(keys: Sequence[Any]) -> Mismatch:
    kinds = " and ".join(list(dict.fromkeys(map(describe, keys)))[:3])
    return Mismatch(f"these items cannot be put in order: they include {kinds}", skip_blanks_hint(*keys))


@builtin()
def round_(budget: Budget, number: Number, ndigits: int | None = None) -> Number:
    """The nearest number with `ndigits` decimals. As in Python, a tie goes to the even digit: see `round_half_up`.

    > round(2.5)
    2
    > round(3.14159, 2)
    3.14

    Keywords: decimal places, precision, nearest, cents
    """
    if ndigits is None:
        whole = round(number)
        budget.allow_bits(whole.bit_length())
        return whole
    if isinstance(number, Decimal):
        with localcontext(DECIMALS):
            return round(number, ndigits)
    if isinstance(number, int):
        budget.weigh_bits(max(0, -ndigits) * 10 // 3)
    else:
        # Every digit before the point is written out too.
        budget.spend((min(abs(ndigits), 400) >> 4) + (max(0, math.frexp(number)[1]) >> 6))
    return round(number, ndigits)


@builtin(gives=results.the_items)
def sorted_(budget: Budget, items: Returned[Items], /, *, key: Key = None, reverse: int = False) -> list[Any]:
    """The items in rising order, or falling with `reverse=True`. Equal items keep their order.

    > sorted([{"n": 2}, {"n": 1}], key=lambda item: item["n"])
    [{"n": 1}, {"n": 2}]

    Keywords: sort, order by, ascending, descending, alphabetical
    """
    keys = _sort_keys(items, key, budget, rounds=len(items).bit_length())
    budget.allocate(OBJECT_BYTES + 2 * ITEM_BYTES * len(items))
    try:
        return [items[place] for place in sorted(range(len(items)), key=keys.__getitem__, reverse=bool(reverse))]
    except TypeError:
        raise _unordered(keys) from None


@builtin()
def str_(budget: Budget, object: Printed = "") -> str:
    """Any value as text.

    > str(2.50)
    "2.5"

    Keywords: string, convert, number to text, cast
    """
    return to_text(budget, object)


@builtin(gives=results.a_total, shape=Shape.AGGREGATE)
def sum_(budget: Budget, items: Items, /, start: Value = 0) -> Any:
    """The items added up, beginning with `start`.

    > sum(n * 2 for n in [1, 2, 3])
    12

    Keywords: total, add up, plus
    """
    if type(start) is str:
        raise Mismatch("`sum` cannot add up text", 'join text with join("", items)')
    kinds = weigh_numbers(items, budget) | weigh_numbers([start], budget)
    if not kinds <= NUMBERS or {float, Decimal} <= kinds:
        return _add_one_by_one(budget, items, start)
    if Decimal in kinds:
        with localcontext(DECIMALS):
            return sum(items, start)
    total = sum(items, start)
    budget.weigh_operand(total)
    return total


def _add_one_by_one(budget: Budget, items: Sequence[Any], total: Any) -> Any:
    for item in items:
        budget.spend(1)
        try:
            total = BINARY["+"].body(budget, total, item)
        except Mismatch as error:
            message = f"`sum` cannot add {describe(item)} to {describe(total)}"
            start = "start from a duration: sum(items, timedelta(0))" if type(item) is timedelta else None
            raise Mismatch(message, skip_blanks_hint(item) or start or error.hint) from None
    return total


@builtin(lazy=True)
def range_(first: int, second: int = ABSENT, step: int = 1, /) -> range:
    """Whole numbers from 0 up to `first`, or from `first` up to `second`. The end is left out.

    > list(range(2, 10, 3))
    [2, 5, 8]

    Keywords: series, count up, consecutive numbers
    """
    return range(first) if second is ABSENT else range(first, second, step)


@builtin(lazy=True, gives=results.zipped)
def zip_(budget: Budget, *lists: Unread, strict: Value = False) -> Iterator[tuple[Any, ...]]:
    """A tuple of the first items, then one of the second items, and so on until the shortest list ends.

    > [n * k for n, k in zip([1, 2], [10, 20])]
    [10, 40]

    Keywords: pair up, combine lists, side by side
    """
    return _charged(zip(*lists, strict=strict), budget)


@builtin(lazy=True, gives=results.numbered)
def enumerate_(budget: Budget, iterable: Unread, start: int = 0) -> Iterator[tuple[Any, ...]]:
    """Each item with its position.

    > list(enumerate("ab", 1))
    [(1, "a"), (2, "b")]

    Keywords: index, numbered, row number
    """
    return _charged(enumerate(iterable, start), budget, extra_bytes=start.bit_length() >> 3)


def _charged(tuples: Iterator[tuple[Any, ...]], budget: Budget, extra_bytes: int = 0) -> Iterator[tuple[Any, ...]]:
    for each in tuples:
        budget.allocate(OBJECT_BYTES + SLOT_BYTES * len(each) + extra_bytes)
        yield each


@builtin(lazy=True, gives=results.the_items)
def reversed_(items: Returned[Iterated], /) -> Any:
    """The items from last to first.

    > list(reversed([1, 2, 3]))
    [3, 2, 1]

    Keywords: backwards, flip, reverse order
    """
    if type(items) is range:
        return items[::-1]
    if type(items) not in (list, tuple, str, dict):
        raise Mismatch(f"cannot reverse {describe(items)}")
    return reversed(items)
