"""Upper bounds on cost, found by running the real operation on the costliest operands that the guards let through.

So there is one table of costs, the library's. This holds only for operations whose cost grows with their operands'
sizes and depends on nothing else, which is for each caller to know.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from exprlang._backends.codegen.profile import MODEST_EXPONENT
from exprlang._core.budget import Budget
from exprlang._core.errors import LimitExceeded
from exprlang._core.limits import Limits

_WORST_CASES: dict[type, Any] = {
    bool: True,
    float: 1e308,
    Decimal: Decimal(f"1e{MODEST_EXPONENT}"),
    date: date(2000, 1, 1),
    datetime: datetime(2000, 1, 1, tzinfo=UTC),
    time: time(tzinfo=UTC),
    timedelta: timedelta(1),
    list: [],
    tuple: (),
    dict: {},
}


class Unfit(Exception):
    """This way of compiling an operation does not apply here; the checked call always does."""


class Price(NamedTuple):
    steps: int = 0
    memory: int = 0

    def plus(self, other: "Price") -> "Price":
        return Price(self.steps + other.steps, self.memory + other.memory)


def worst_case(kind: type, size: int) -> Any:
    return "é" * size if kind is str else (1 << size) - 1 if kind is int else _WORST_CASES.get(kind)


def measure(run: Callable[[Budget, Sequence[Any]], Any], trials: Iterable[Sequence[Any]], limits: Limits) -> Price:
    """The most that `run` charges in any trial."""
    steps = memory = 0
    for values in trials:
        budget = Budget(limits)
        try:
            # A sample need not make sense, as work is charged before it is done.
            with suppress(ArithmeticError, LookupError, TypeError, ValueError):
                run(budget, values)
        except LimitExceeded:
            raise Unfit from None
        steps, memory = max(steps, limits.steps - budget.steps), max(memory, limits.memory_bytes - budget.memory)
    return Price(steps, memory)
