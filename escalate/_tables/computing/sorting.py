"""Puts rows in order, and keeps the first few."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from operator import eq
from types import NoneType
from typing import Any

from escalate._tables.reading import Block
from escalate._tables.reading.times import read_duration
from exprlang._bridge.values import Failed

_ROWS_AT_ONCE = 100  # Writing copies them several times, and their size is not known.
_LAST = (9,)
_FIRST = (-1,)
_OWN_IDENTITY = frozenset({str, int, date, NoneType})

_Row = tuple[int, list[Any], dict[str, Any]]


def sort_blocks(blocks: Iterable[Block], names: Sequence[str], descending: bool, limit: int | None) -> Iterator[Block]:
    """Ties keep their order, and blanks come last in both directions. With a limit, only that many rows are held."""
    blank = _FIRST if descending else _LAST

    def key(row: _Row) -> list[tuple[Any, ...]]:
        return [_rank(row[2][name]) or blank for name in names]

    rows = chain.from_iterable(zip(block.numbers, block.cells, block.values, strict=True) for block in blocks)
    if limit is None:
        ordered = iter(sorted(rows, key=key, reverse=descending))
    else:
        ordered = iter((heapq.nlargest if descending else heapq.nsmallest)(limit, rows, key=key))
    while batch := list(islice(ordered, _ROWS_AT_ONCE)):
        yield Block([row[0] for row in batch], [row[1] for row in batch], [row[2] for row in batch])


def limit_blocks(blocks: Iterable[Block], limit: int) -> Iterator[Block]:
    for block in blocks:
        yield Block(block.numbers[:limit], block.cells[:limit], block.values[:limit])
        if (limit := limit - len(block.values)) <= 0:
            return


def sort_keys(column: Sequence[Any], descending: bool) -> Sequence[Any]:
    """For each value, a key under which it sorts as in `sort_blocks`."""
    kinds = set(map(type, column))
    if kinds <= {int} or kinds <= {date} or (kinds <= {int, float} and all(map(eq, column, column))):
        return column
    blank = _FIRST if descending else _LAST
    if kinds <= _OWN_IDENTITY:
        return list(map({each: _rank(each) or blank for each in set(column)}.__getitem__, column))
    return [_rank(each) or blank for each in column]


def identities(column: Sequence[Any]) -> Sequence[object]:
    """For each value, what tells its group from others, as in a summary: True is not 1, and all NaNs are one."""
    return column if _OWN_IDENTITY.issuperset(map(type, column)) else list(map(_identity, column))


def _identity(value: Any) -> object:
    match value:
        case bool():
            return bool, value
        case float() | Decimal() if _rank(value) is None:
            return float, "nan"
        case list() | tuple():
            return list, *map(_identity, value)
        case dict():
            return dict, frozenset(map(_identity, value.items()))
    return Failed if type(value) is Failed else value


def _rank(value: object) -> tuple[Any, ...] | None:
    """A key under which values of any types compare, or None for a blank, a NaN or a failure."""
    match value:
        case int() | float():
            return (0, value) if value == value else None
        case str() if ":" in value and len(value) < 20 and (span := read_duration(value)) is not None:
            return 3, span
        case str():
            return (4, value.casefold(), value) if value else None
        case Decimal():
            return None if value.is_nan() else (0, value)
        case datetime():
            # Counted from an epoch, since moving to UTC could leave the range of dates.
            return 1, value - datetime.min.replace(tzinfo=value.tzinfo and UTC)
        case date():
            return 1, value - date.min
        case time():
            return 2, value.replace(tzinfo=None)
        case timedelta():
            return 3, value
        case list() | tuple():
            return 5, [_rank(item) or _LAST for item in value]
        case dict():
            return 6, _rank(list(value.items()))
    return None
