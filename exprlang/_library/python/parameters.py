"""The annotations of Python syntax's functions that say more than a type."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.parameters import Reading, Role, Value
from exprlang._core.values import NUMBERS, describe, gather, iterate

Number = int | float | Decimal


def weigh_numbers(values: Sequence[Any], budget: Budget) -> set[type]:
    """Charge for the exact numbers among admitted values, and give the types of them all."""
    kinds = set(map(type, values))
    if kinds == {int} and (bits := max(map(int.bit_length, values))) < 256:
        budget.allow_bits(bits)
    elif int in kinds or Decimal in kinds:
        for value in values:
            budget.weigh_number(value)
    return kinds


def _numbers(values: Any, budget: Budget) -> Sequence[Any]:
    numbers = gather(values, budget)
    if not weigh_numbers(numbers, budget) <= NUMBERS:
        stray = next(value for value in numbers if type(value) not in NUMBERS)
        raise Mismatch(f"every item must be a number, but one is {describe(stray)}", skip_blanks_hint(stray))
    return numbers


def skip_blanks_hint(*items: object) -> str | None:
    return "leave the blanks out: [x for x in items if x is not None]" if any(item is None for item in items) else None


Iterated = Annotated[Any, Reading(consumes=True)]
"""Any admitted value or lazy iterable, which the body must take through `gather` or `iterate`."""
Items = Annotated[Sequence[Any], Reading(gather, consumes=True)]
Numbers = Annotated[Sequence[Any], Reading(_numbers, consumes=True)]
Stream = Annotated[Iterator[Any], Reading(iterate, consumes=True)]
Unread = Annotated[Iterator[Any], Reading(partial(iterate, admitting=False), consumes=True), Role.RETURNED]
"""Items that the body only puts into containers, so that they need not be admitted."""
Printed = Annotated[Value, Role.TEXT]
"""Any value, which the body makes text of."""
Keyed = Annotated[Value, Role.KEY]
Key = Annotated[Callable[[Any], Any] | None, Reading(role=Role.FUNCTION)]
"""The one place where a lambda or a function's name may stand."""
