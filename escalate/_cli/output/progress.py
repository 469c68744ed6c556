"""A job's notes on standard error, and one line on a terminal that says how far it has come."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from escalate._cli.output.messages import tell
from escalate._tables.formulas.aggregates import LoneCall
from escalate._tables.job import Listener
from escalate._tables.reading import Block

if TYPE_CHECKING:
    from escalate._tables.columnar.computing import Columns

_Rows = TypeVar("_Rows", bound="Block | Columns")


class Progress(Listener):
    """The line is shown only if standard error is a terminal."""

    def __init__(self) -> None:
        self._is_on = sys.stderr.isatty()
        self._width = 0

    def note(self, *lines: str) -> None:
        self._tell(*(f"note: {line}" for line in lines))

    def warn(self, warning: LoneCall) -> None:
        self._tell(f"warning: in {warning.source.place}: {warning.problem}", f"  hint: {warning.hint}")

    def _tell(self, *lines: str) -> None:
        if lines:
            self.clear()
            tell(*lines)

    def show(self, text: str) -> None:
        if self._is_on:
            text = text[: shutil.get_terminal_size().columns - 1]  # A line that wraps cannot be overwritten.
            print(f"\r{text:<{self._width}}", end="\r", file=sys.stderr, flush=True)
            self._width = len(text)

    def clear(self) -> None:
        if self._width:
            self.show("")

    def stop(self) -> None:
        self.clear()
        self._is_on = False

    def track(self, activity: str, blocks: Iterable[_Rows], total: int) -> Iterator[_Rows]:
        done = 0
        for block in blocks:
            self.show(f"{activity}: {done / max(total, 1):.0%}, {done:,} of {total:,} rows")
            done += len(block.values if isinstance(block, Block) else block.slab.numbers)
            yield block
        self.clear()
