"""Learns what a function does with some types by calling it on samples of them, so that no table has to say."""

import math
from collections.abc import Collection, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import product
from types import NoneType
from typing import Any, NamedTuple

from exprlang._core.budget import Budget
from exprlang._core.errors import FormulaError
from exprlang._core.errors.exceptions import from_exception
from exprlang._core.function import Function
from exprlang._core.limits import Limits
from exprlang._core.types import KINDS, Type

# If any value of a type is accepted, one of its samples must be; and together they must show every type of result.
SAMPLES: dict[type, tuple[Any, ...]] = {
    NoneType: (None,),
    bool: (True, False),
    int: (2, -1, 0),
    float: (2.5, -1.5, 0.5),
    Decimal: (Decimal("2.5"), Decimal(-1), Decimal("0.5")),
    str: ("1", "", "%s"),
    date: (date(2026, 1, 2),),
    datetime: (datetime(2026, 1, 2, 3), datetime(2026, 1, 2, 3, tzinfo=UTC)),
    time: (time(3), time(3, tzinfo=UTC)),
    timedelta: (timedelta(2),),
    list: ([],),
    tuple: ((),),
    dict: ({},),
}
LIMITS = Limits(steps=2000, memory_bytes=200_000)

MOST_ARGUMENTS = 3
_MOST_COMBINATIONS = 64


class Probed(NamedTuple):
    results: frozenset[type] | None
    """None if that could not be learnt."""
    mismatch: FormulaError | None
    """Set if every sample was refused for its type."""


UNKNOWN = Probed(None, None)


def probe(function: Function, kinds: Sequence[Collection[type]], keywords: tuple[str, ...] = ()) -> Probed:
    """Over every combination of the arguments' exact types."""
    if len(kinds) > MOST_ARGUMENTS or not 0 < math.prod(map(len, kinds)) <= _MOST_COMBINATIONS:
        return UNKNOWN
    ordered = [[kind for kind in KINDS if kind in each] for each in kinds]
    outcomes = [_probe_exactly(function, combination, keywords) for combination in product(*ordered)]
    accepted = [each.results for each in outcomes if not each.mismatch]
    if not accepted:
        return outcomes[0]
    return UNKNOWN if None in accepted else Probed(frozenset[type]().union(*filter(None, accepted)), None)


@lru_cache(maxsize=4096)
def _probe_exactly(function: Function, kinds: tuple[type, ...], keywords: tuple[str, ...]) -> Probed:
    outcomes = [attempt(function, values, keywords) for values in product(*map(SAMPLES.__getitem__, kinds))]
    errors = [each for each in outcomes if isinstance(each, FormulaError)]
    if len(errors) < len(outcomes):
        return Probed(frozenset(type(each) for each in outcomes if not isinstance(each, FormulaError)), None)
    return Probed(None, errors[0]) if all(map(is_mismatch, errors)) else UNKNOWN


def is_mismatch(outcome: object) -> bool:
    return isinstance(outcome, FormulaError) and outcome.code == "type-mismatch"


def samples_of(given: Type) -> list[Any]:
    """One value of each of its kinds, in a fixed order."""
    return [SAMPLES[kind][0] for kind in KINDS if kind in given.kinds]


def attempt(function: Function, values: Sequence[Any], keywords: Sequence[str] = ()) -> Any:
    """The result, or the error."""
    try:
        return function.call(Budget(LIMITS), values, keywords)
    except Exception as problem:
        return from_exception(problem)._detached()
