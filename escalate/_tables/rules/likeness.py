"""Whether two outputs are the same, to someone who compares policies or tests one."""

import math
from decimal import Decimal
from typing import Any

_CLOSE = 1e-12  # Nobody writes 0.30000000000000004 for 0.1 * 3.


def are_alike(one: Any, other: Any) -> bool:
    kinds = {type(one), type(other)}
    if kinds <= {list, tuple}:
        return len(one) == len(other) and all(map(are_alike, one, other))
    if kinds == {dict}:
        return one.keys() == other.keys() and all(are_alike(one[key], other[key]) for key in one)
    if float in kinds and kinds <= {int, float, Decimal}:
        try:
            return math.isclose(one, other, rel_tol=_CLOSE) or (math.isnan(one) and math.isnan(other))
        except (OverflowError, ValueError):
            return False
    return (bool in kinds) == (kinds == {bool}) and bool(one == other)
