"""Shows a table on a terminal, where a cell's text is never markup or an escape sequence."""

from collections.abc import Collection, Iterable, Sequence
from typing import TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from escalate._cli.output.messages import tell
from escalate._tables.reading import Block
from escalate._tables.reading.forms import Kind, form_of_text
from escalate._tables.writing import Layout, cell_text
from exprlang._bridge.quoting import printable, shorten

_ROWS_SHOWN = 100
_GAP = 3
_ALIGNED_RIGHT = {Kind.FLOAT, Kind.BLANK, Kind.MISSING}


def show_table(stream: TextIO, layout: Layout, blocks: Iterable[Block]) -> None:
    """Show what fits, and say what does not. Every row is still computed, so that every failure is counted."""
    lines: list[Sequence[str]] = [layout.names]
    all_rows = 0
    for block in blocks:
        if block.values and (room := _ROWS_SHOWN - all_rows) > 0:
            texts = [map(cell_text, layout.as_came(block, at)[:room]) for at in range(len(layout.names))]
            lines += zip(*texts, strict=True)
        all_rows += len(block.values)
    shown_rows = len(lines) - 1
    columns = [[printable(shorten(cell)) for cell in column] for column in zip(*lines, strict=True)]
    console = Console(file=stream)
    shown = _fitting(columns, layout.computed, console.width)

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index in shown:
        name, *cells = columns[index]
        table.add_column(
            Text(name),
            justify="right" if all(form_of_text(cell).kind in _ALIGNED_RIGHT for cell in cells) else "left",
            style="cyan" if index in layout.computed else None,
            overflow="fold",
        )
    for line in range(1, len(lines)):
        table.add_row(*(Text(columns[index][line]) for index in shown))
    console.print(table)

    parts = [(shown_rows, all_rows, "rows"), (len(shown), len(columns), "columns")]
    if cuts := [f"{part:,} of {whole:,} {noun}" for part, whole, noun in parts if part < whole]:
        tell(f"showing {' and '.join(cuts)}; -o FILE or a pipe gets them all")


def _fitting(columns: Sequence[Sequence[str]], computed: Collection[int], width: int) -> list[int]:
    """The computed columns, and as many of the others, from the left, as there is room for."""
    widths = [max(map(cell_len, column)) + _GAP for column in columns]
    shown = set(computed) or {0}
    room = width + _GAP - sum(widths[index] for index in shown)
    for index, needed in enumerate(widths):
        if index not in shown and needed <= room:
            shown.add(index)
            room -= needed
    return sorted(shown)
