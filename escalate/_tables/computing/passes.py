"""A pass over a table: over columns where a slab allows that, and else by rows."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from escalate._tables.reading import Block, Survey, Table

if TYPE_CHECKING:
    from escalate._tables.columnar.computing import Columns, Task


def blocks_or_columns(
    table: Table, survey: Survey, task: "Task", needs_rows: "Callable[[Columns], bool]"
) -> "Iterator[Block | Columns]":
    """Blocks are still to be computed."""
    from escalate._tables.columnar.computing import compute

    for part in table.parts(survey):
        if isinstance(part, Block):
            yield part
        elif (columns := compute(part, table, survey, task)) is not None and not needs_rows(columns):
            yield columns
        else:
            yield from table.blocks_of(survey, part)
