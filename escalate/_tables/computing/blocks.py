"""Finds the failed values in a block of rows, and leaves rows out of it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import compress
from operator import itemgetter

from escalate._tables.errors import quoted
from escalate._tables.reading import Block
from exprlang import FormulaError
from exprlang._bridge.values import Failed

RowErrors = defaultdict[int, dict[str, FormulaError]]
"""By row number, and then by the label of what failed."""


def failed_indices(block: Block, name: str) -> Iterator[int]:
    if Failed in map(type, map(itemgetter(name), block.values)):
        yield from (index for index, scope in enumerate(block.values) if type(scope[name]) is Failed)


def stray_indices(block: Block, name: str) -> Iterator[int]:
    """Where the column has a stray cell, or the field has failed on one. A total's own name is in no row yet."""
    if block.values and name in block.values[0]:
        yield from (at for at in failed_indices(block, name) if is_stray(error_at(block, at, name)))


def is_stray(error: FormulaError) -> bool:
    return error.code == "bad-cell"


def error_at(block: Block, index: int, name: str) -> FormulaError:
    failed = block.values[index][name]
    assert isinstance(failed, Failed)
    return failed.error


def reading_label(column: str) -> str:
    return f"reading column {quoted(column)}"


def without(block: Block, indices: Collection[int]) -> Block:
    return select(block, [index not in indices for index in range(len(block.values))]) if indices else block


def select(block: Block, wanted: Sequence[object]) -> Block:
    numbers, cells, values = block
    return Block(list(compress(numbers, wanted)), list(compress(cells, wanted)), list(compress(values, wanted)))
