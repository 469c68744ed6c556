"""The positions that an input's value can have, each with an example."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal, localcontext
from itertools import count, pairwise
from typing import Any

from exprlang._api.formula import Formula
from exprlang._core.tree import Call, Chain, Constant, Field, Node
from exprlang._core.types import Type
from exprlang._core.values import DECIMALS
from exprlang._library.python.containers import subscript
from exprlang._library.python.dots import Dot
from exprlang._sets.decisions.axes import BLANK, FOREIGN, Axis, Edges, union

_TICK = timedelta(microseconds=1)
_OF_EACH_KIND: tuple[Any, ...] = (
    0,
    "other",
    True,
    date(2000, 1, 1),
    datetime(2000, 1, 1),
    time(),
    timedelta(),
    [],
    (),
    {},
)


class Domain:
    """`possible` has every position that a value of the declared type can have. Gaps count only among the `usual`."""

    def __init__(self, axis: Axis, declared: Type) -> None:
        self.examples: dict[int, Any] = {}
        for value in _candidates(axis, declared):
            if _fits(value, declared):
                self.examples.setdefault(axis.position(value), value)
        if axis.ordered:
            self.examples.pop(FOREIGN, None)  # The table fails on such a value.
        unusual = set() if axis.names_blank or not declared.is_vague else {BLANK}
        if axis.points and declared.is_vague:
            unusual.add(FOREIGN)
        if bool in axis.points and str in axis.points:  # Then the texts are other spellings, such as "yes".
            unusual.add(axis.position(_other_text(axis)))
        self.possible, self.usual = _edges(self.examples), _edges(self.examples.keys() - unusual)


def _edges(positions: Iterable[int]) -> Edges:
    return union((each, each + 1) for each in positions)


def _fits(value: Any, declared: Type) -> bool:
    kind, kinds = type(value), declared.kinds
    if declared.choices is not None and kind in (str, int) and (kind is str or kinds.isdisjoint({float, Decimal})):
        return value in declared.choices
    return kind in kinds or (kind in (int, float, Decimal) and not kinds.isdisjoint({float, Decimal}))


def _candidates(axis: Axis, declared: Type) -> Iterator[Any]:
    """At least one for each position that has any, the plainest first."""
    yield from sorted(declared.choices or (), key=repr)
    for kind, (_, points) in axis.points.items():
        if kind is str:
            yield from (*points, _other_text(axis))
            if str in axis.ordered:
                yield from (text + more for more in ("a", " ", "\0") for text in points)
                yield ""
        elif kind is float:
            yield from _numbers(points, axis.scale.fraction)
        elif kind is bool:
            yield from (True, False)
        elif kind is datetime:
            yield from _moments(points, axis)
        elif kind is time:
            yield from (*points, time(), time.max)
            for step in (timedelta(minutes=1), _TICK):
                yield from ((datetime.combine(date.min, each) + step).time() for each in points)
        else:
            yield from points
            yield from (_shifted(each, step) for step in (timedelta(1), -timedelta(1), _TICK) for each in points)
    yield from (None, *_OF_EACH_KIND)


def _other_text(axis: Axis) -> str:
    taken = set(axis.points[str][1])
    return next(text for number in count() if (text := f"other {number}" if number else "other") not in taken)


def _numbers(points: Sequence[Any], fraction: type) -> Iterator[Any]:
    finite = [each for each in points if -math.inf < each < math.inf] if fraction is float else points
    yield from (whole for each in finite if (whole := _whole(each, math.floor)) == each)
    yield from points
    yield from (whole + 1 for each in finite if (whole := _whole(each, math.floor)) is not None)
    yield from (whole - 1 for each in finite[:1] if (whole := _whole(each, math.ceil)) is not None)
    yield from (_between(low, high, fraction) for low, high in pairwise(finite))


def _between(low: Any, high: Any, fraction: type) -> Any:
    with suppress(ArithmeticError), localcontext(DECIMALS, prec=1000):
        return fraction(low) / 2 + fraction(high) / 2
    return low


def _whole(number: Any, rounding: Any) -> Any:
    with suppress(OverflowError):
        return rounding(number)
    return None


def _moments(keys: Sequence[timedelta], axis: Axis) -> Iterator[Any]:
    moments = []
    for key in keys:
        with suppress(OverflowError):
            moments.append((datetime.min + key).replace(tzinfo=UTC).astimezone(axis.scale.zone))
    for step in (timedelta(), timedelta(1), -timedelta(1)):
        yield from (_shifted(each.date(), step) for each in moments)
    local = [each.replace(tzinfo=None) for each in moments]
    for step in (timedelta(), timedelta(hours=1), -timedelta(hours=1), _TICK):
        yield from (_shifted(each, step) for each in local)
    yield from (_shifted(each.astimezone(UTC), step) for step in (timedelta(), _TICK) for each in moments)


def _shifted(value: Any, step: timedelta) -> Any:
    with suppress(OverflowError):
        return value + step
    return value


def keys_read_by(formula: Formula) -> list[str] | None:
    """The field and the keys after it, if the formula does nothing but read those."""
    node: Node = formula._tree
    while isinstance(node, Call) and node.function.implicit:
        node = node.arguments[0]
    if formula.tier != "fast":
        return None
    if isinstance(node, Field):
        return node.name.split(".") if node.otherwise else [node.name]
    if isinstance(node, Chain) and isinstance(node.first, Field):
        reading = [each.operand for each in node.links if each.function is subscript or isinstance(each.function, Dot)]
        keys = [each.value for each in reading if isinstance(each, Constant) and type(each.value) is str]
        return [node.first.name, *keys] if len(keys) == len(node.links) else None
    return None
