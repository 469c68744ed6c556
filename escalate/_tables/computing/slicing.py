"""Hands rows over a few at a time while what is computed for them is large."""

from collections.abc import Collection, Iterable, Iterator
from itertools import repeat
from operator import length_hint
from typing import TypeVar

from escalate._tables.reading import Block
from escalate._tables.reading.source import BATCH_BYTES

_Rows = TypeVar("_Rows")
_FEWEST_ROWS, _MOST_ROWS = 4, 2000
_GROWTH = 4


def sliced(blocks: Iterable[_Rows], fields: Collection[str]) -> Iterator[_Rows | Block]:
    """The caller adds `fields` to each slice's rows before it asks for the next. The blocks are emptied."""
    count = _FEWEST_ROWS
    for block in blocks:
        if not isinstance(block, Block):
            yield block
            continue
        (numbers, cells, values), start = block, 0
        while values:
            rows, end = values[:count], start + count
            del values[:count]
            yield Block(numbers[start:end], cells[start:end], rows)
            length = sum(sum(map(length_hint, map(dict.get, rows, repeat(name)))) for name in fields)
            fitting = len(rows) * (BATCH_BYTES // 4) // max(1, length)
            start, count = end, max(_FEWEST_ROWS, min(fitting, count * _GROWTH, _MOST_ROWS))
