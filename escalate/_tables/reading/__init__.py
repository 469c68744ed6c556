"""Reads a table twice: once to check it and type its columns, then in batches to compute over.

`blocks` can be called again for another pass.
A cell is text as the file has it, or from JSON and xlsx the value itself (None, a number, a date, a list).
`Survey.cautions` are notes for the user: show them all.
"""

from escalate._tables.reading.opening import open_table
from escalate._tables.reading.source import BATCH_ROWS
from escalate._tables.reading.table import Block, Survey, Table, rows_only

__all__ = ["BATCH_ROWS", "Block", "Survey", "Table", "open_table", "rows_only"]
