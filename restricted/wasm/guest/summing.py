"""`sum` as each version of CPython has it. They round a sum of floats differently."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any

_LONG = range(-(2**63), 2**63)
_own_sum = sum


def sum_of(version: tuple[int, int]) -> Callable[..., Any]:
    if version >= (3, 14):
        return _own_sum

    def sum(iterable: Iterable[Any], /, start: Any = 0) -> Any:
        items = iter(iterable)
        total = _own_sum((), start)  # It refuses text.
        if version >= (3, 12):
            total = _floats(items, _ints(items, total))
        return reduce(operator.add, items, total)

    sum.__qualname__ = "sum"
    return sum


def _ints(items: Iterator[Any], total: Any) -> Any:
    """Up to and with the first item that is no machine integer."""
    if type(total) is int and total in _LONG:
        for item in items:
            total = total + item
            if type(item) not in (int, bool) or item not in _LONG or total not in _LONG:
                break
    return total


def _floats(items: Iterator[Any], total: Any) -> Any:
    """Neumaier's compensation, which leaves out the ints among the floats."""
    if type(total) is not float:
        return total
    lost, others = 0.0, []
    for item in items:
        if type(item) is float:
            before, total = total, total + item
            lost += (before - total) + item if abs(before) >= abs(item) else (item - total) + before
        elif isinstance(item, int) and int(item) in _LONG:
            total += int(item)
        else:
            others.append(item)
            break
    return reduce(operator.add, others, total + lost if lost and math.isfinite(lost) else total)
