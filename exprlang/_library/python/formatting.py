"""Values as text: `str`, f-strings and `%`. The size of the output is bounded before any of it is made."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time
from decimal import Decimal, localcontext
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import BadValue, Mismatch
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._core.function import operator
from exprlang._core.parameters import Value
from exprlang._core.values import CONTAINERS, DECIMALS, blank_hint, describe, plain
from exprlang._library.python.parameters import Printed

_NUMBER = re.compile(r"\d+")
_PERCENT_SIZES = re.compile(r"%[-+ #0]*+(\d*+\.?\d*+)")
_PERCENT_SIZES_AFTER_KEYS = re.compile(r"[%)][-+ #0]*+(\d*+\.?\d*+)")

_LONGEST_ESCAPE = len(r"\U0010ffff")
_LONGEST_FLOAT = 420  # 1e308 in fixed notation, with separators.
_CONVERSIONS: dict[str, Callable[[Any], str]] = {"s": str, "r": repr, "a": ascii}


def _length(value: Any, budget: Budget, *, escaped: bool) -> int:
    """The most characters that `str` or `repr` can make of a plain value."""
    kind = type(value)
    if kind is str:
        if not escaped:
            return len(value)
        return 2 + len(value) * (2 if value.isascii() and value.isprintable() else _LONGEST_ESCAPE)
    if kind in CONTAINERS:
        parts = [*value, *value.values()] if kind is dict else value
        budget.spend(2 * len(parts))
        return 3 + sum(2 + _length(part, budget, escaped=True) for part in parts)
    if kind is int:
        return 2 + int(value.bit_length()) // 3
    if kind is Decimal:
        return 3 * int(value.__sizeof__())
    return 160 if kind is datetime or kind is time else 80 if escaped and kind is not float else 32


def _fixed_length(value: Any) -> int:
    """What a number can gain by being written out in full, in any base, with separators."""
    if type(value) is Decimal:
        return 2 * abs(value.adjusted()) + int(value.__sizeof__())
    if type(value) is float:
        return 0 if abs(value) < 1e15 else _LONGEST_FLOAT
    return 2 * value.bit_length() + 16 if isinstance(value, int) else 0


def _requested_length(specs: Iterable[str]) -> int:
    """The widths and precisions in these specs, added up."""
    # `format` reads the digits of any script after any number of zeros, and so does `float`, in linear time.
    return sum(int(min(float(digits), 1e20)) for spec in specs for digits in _NUMBER.findall(spec))


def to_text(budget: Budget, value: Any, conversion: str = "s") -> str:
    if type(value) is str and conversion == "s":
        return value
    value = plain(value, budget)
    budget.spend(2)
    budget.allocate_text(_length(value, budget, escaped=conversion != "s"))
    if type(value) is not Decimal and type(value) not in CONTAINERS:
        return _CONVERSIONS[conversion](value)
    with localcontext(DECIMALS):
        return _CONVERSIONS[conversion](value)


@operator()
def convert(budget: Budget, value: Printed, conversion: Value) -> str:
    """An f-string's `!s`, `!r` or `!a`."""
    return to_text(budget, value, conversion)


@operator()
def format_(budget: Budget, value: Printed, spec: Value) -> str:
    if not spec:
        return to_text(budget, value)
    budget.weigh_number(value)
    budget.spend(4 + (len(spec) >> 1))
    requested = _requested_length([spec])
    if isinstance(value, date | time):
        # strftime gives up on a buffer of 256 times the format, whatever widths that asks for.
        budget.allocate_text(16 * len(spec) + min(requested, 512 * len(spec)))
    elif type(value) not in CONTAINERS:
        size = _length(value, budget, escaped=False) + _fixed_length(value) + 2 * requested
        budget.allocate_text(size)
        budget.spend(0 if type(value) is str else (min(size, 2000) >> 6) + (size >> 8))
    try:
        if type(value) is not Decimal:
            return format(value, spec)
        with localcontext(DECIMALS):
            return format(value, spec)
    except (TypeError, ValueError) as error:
        kind = Mismatch if isinstance(error, TypeError) else BadValue
        raise kind(f"{quoted(shorten(spec))} is not a format for {describe(value)}", blank_hint(value)) from None


@operator()
def concatenate(budget: Budget, *parts: Printed) -> str:
    """The pieces of an f-string, which are all text."""
    budget.allocate_text(sum(map(len, parts)))
    return "".join(parts)


def percent(budget: Budget, template: str, values: Any) -> str:
    """`template % values`."""
    values = plain(values, budget)
    keyed = type(values) is dict and "%(" in template
    places = template.count("%")
    budget.spend(6 + 6 * places + (len(template) >> 5) + 2 * keyed * template.count(")"))
    arguments = values if type(values) is tuple else (*values.values(), values) if keyed else (values,)
    budget.spend(2 * len(arguments))
    escaped = "r" in template or "a" in template
    lengths = [_length(each, budget, escaped=escaped) + _fixed_length(each) for each in arguments]
    size = places * max(lengths) if keyed else sum(lengths)
    if keyed:
        budget.spend(size >> 5)
    requested = _requested_length((_PERCENT_SIZES_AFTER_KEYS if keyed else _PERCENT_SIZES).findall(template))
    if "*" in template:
        requested += sum(abs(each) for each in arguments if type(each) is int)
    budget.allocate_text(len(template) + size + 2 * requested)
    budget.spend(min(requested, 2000 * places) >> 5)
    with localcontext(DECIMALS):
        return str(template % values)
