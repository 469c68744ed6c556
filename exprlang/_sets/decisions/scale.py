"""How a table compares values. `Scale.holds` defines what a cell means, and the index must agree with it."""

from collections.abc import Callable, Collection, Iterable
from datetime import date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from types import NoneType
from typing import Any

from exprlang._core.errors import EvaluationError, FormulaError
from exprlang._core.values import describe
from exprlang._syntax.cells.literals import read_timed
from exprlang._syntax.cells.reading import EQUALITIES, Computed, Condition

Key = tuple[type, Any]
"""A kind, and what orders values of that kind. Every number's kind is `float`, and every date's is `datetime`."""
Truth = bool | FormulaError

NAN: Key = (complex, None)
_DAY = timedelta(days=1)
_SIDES = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


class Scale:
    def __init__(self, *, decimal: bool, zone: tzinfo) -> None:
        self.fraction, self.zone = Decimal if decimal else float, zone

    def key(self, value: Any, expected: Collection[type] = ()) -> Key:
        """ISO text counts as a date or a time where one is `expected`."""
        kind = type(value)
        if kind is str:
            if (datetime in expected or time in expected) and (timed := read_timed(value)) is not None:
                return found if (found := self.key(timed))[0] in expected else (str, value)
            return str, value
        if kind is int:
            return float, value
        if kind is float or kind is Decimal:
            if value.is_nan() if kind is Decimal else value != value:
                return NAN
            return float, value if kind is self.fraction else _other_fraction(value)
        if kind is date or kind is datetime:
            return datetime, self._instant(value if kind is datetime else datetime.combine(value, time()))
        return object if kind in (list, tuple, dict) or (kind is time and value.tzinfo) else kind, value

    def end_of(self, day: date) -> timedelta:
        """The key of the midnight after it. A date in a cell stands for its whole day."""
        return self.key(day + _DAY)[1] if day < date.max else self.key(day)[1] + _DAY  # type: ignore[no-any-return]

    def _instant(self, moment: datetime) -> timedelta:
        offset = (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).utcoffset()
        return moment.replace(tzinfo=None) - datetime.min - (offset or timedelta())

    def holds(
        self, condition: Condition, value: Any, kinds: Collection[type], computed: Callable[[Computed], Any]
    ) -> Truth:
        """`kinds` are those of the column's literals. The value, and what `computed` gives, may be errors."""

        def meets(symbol: str, operand: Any) -> Truth:
            if isinstance(value, FormulaError):
                return value
            if type(operand) is Computed:
                if isinstance(operand := computed(operand), FormulaError):
                    return operand
                if operand is None:
                    return symbol == "!="
                if type(operand) is str and type(value) in (date, datetime, time):
                    operand = read_timed(operand) or operand
            return self._compare(symbol, value, operand, kinds)

        truth = settled((settled((meets(*each) for each in option), False) for option in condition.options), True)
        return truth is not condition.is_negated if type(truth) is bool else truth

    def _compare(self, symbol: str, value: Any, operand: Any, kinds: Collection[type]) -> Truth:
        kind, key = self.key(value, kinds)
        other, low = self.key(operand)
        if kind is str and other in (datetime, time):
            kind, key = self.key(value, (other,))
        if kind is not other or kind in (object, bool, NoneType, NAN[0]):
            if symbol in EQUALITIES:
                return (kind is other and kind is not NAN[0] and key == low) is (symbol == "=")
            if kind in (NoneType, NAN[0]) or other is NAN[0] or kind in kinds:
                return False
            message = f"cannot compare {describe(value)} with {describe(operand)}"
            return EvaluationError(message, code="type-mismatch", hint="give the input the type that its column tests")
        side = -1 if key < low else int(key >= self.end_of(operand) if type(operand) is date else key > low)
        return (side == 0) is (symbol == "=") if symbol in EQUALITIES else side in _SIDES[symbol]


def settled(truths: Iterable[Truth], by: bool) -> Truth:
    """`or` if one True settles it, and `and` if one False does. A failure counts only where nothing else settles it."""
    result: Truth = not by
    for truth in truths:
        if truth is by:
            return by
        if type(result) is bool:
            result = truth
    return result


def _other_fraction(number: float | Decimal) -> float | int | Decimal:
    """So that `0.1` in a cell equals both 0.1 and Decimal("0.1")."""
    if isinstance(number, float):
        return Decimal(repr(number))
    return int(number) if number.is_finite() and number == number.to_integral_value() else float(number)
