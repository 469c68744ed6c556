"""What Python does, for the back ends whose engine may do otherwise."""

import operator as op
from collections.abc import Callable
from typing import Any

Operation = Callable[[Any, Any], Any]

ARITHMETIC: dict[str, Operation] = {"add": op.add, "subtract": op.sub, "multiply": op.mul}
COMPARISONS: dict[str, Operation] = {"eq": op.eq, "ne": op.ne, "lt": op.lt, "le": op.le, "gt": op.gt, "ge": op.ge}
"""Both by the last word of a function's id."""
MIRRORED: dict[Operation, Operation] = {op.lt: op.gt, op.gt: op.lt, op.le: op.ge, op.ge: op.le}

LARGEST_INT = 2**63 - 1
MOST_EXACT = 2**53
"""Up to here, a float holds every int."""
NO_FRACTION = 1.5 * 2**52
"""Adding this and taking it away again leaves the nearest whole number, and the even one in a tie. Only below 2**51."""
SPLITTER = 2.0**27 + 1
"""Dekker's: it splits a float into halves, whose products with a short number are exact."""
MOST_ROUNDED_PLACES = 11
"""Up to here, a power of ten is such a short number."""

SPACES = "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
"""What `strip` takes off."""
