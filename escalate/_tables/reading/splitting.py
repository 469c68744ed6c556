"""Splits lines of delimited text into rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Any

from escalate._tables.options import Quotes, ReadOptions

_DIALECTS: dict[Quotes | None, dict[str, Any]] = {
    Quotes.BACKSLASH: {"escapechar": "\\"},
    Quotes.NONE: {"quoting": csv.QUOTE_NONE},
}


class Rows:
    """A comment that is skipped gives an empty row, so that rows keep their numbers."""

    def __init__(
        self,
        lines: Iterable[str],
        delimiter: str,
        options: ReadOptions,
        *,
        strict: bool = False,
        is_spaced: bool = False,
    ) -> None:
        self.comments = 0
        self._is_between_rows = True
        if options.quotes is Quotes.BACKSLASH:
            lines = _with_lone_backslashes_doubled(lines, delimiter)
        if options.skip_comments:
            lines = self._uncommented(lines, delimiter)
        dialect = _DIALECTS.get(options.quotes, {})
        self._reader = csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=is_spaced, **dialect)
        self.rows = self._marking_ends() if options.skip_comments else self._reader

    @property
    def line(self) -> int:
        return self._reader.line_num

    def _uncommented(self, lines: Iterable[str], delimiter: str) -> Iterator[str]:
        """A line within a quoted cell is no comment, nor is a header whose first column is named `#`."""
        has_table_begun = False
        for line in lines:
            is_header = line.startswith(f"#{delimiter}") and not has_table_begun
            if self._is_between_rows and line.startswith("#") and not is_header:
                self.comments += 1
                line = "\n"
            self._is_between_rows, has_table_begun = False, has_table_begun or delimiter in line
            yield line

    def _marking_ends(self) -> Iterator[list[str]]:
        for row in self._reader:
            self._is_between_rows = True
            yield row


def _with_lone_backslashes_doubled(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    r"""The csv module would drop the backslash of `C:\temp` or `\N`."""
    pattern = re.compile(rf'\\(?:[\\"\r\n{re.escape(delimiter)}]|())')
    for line in lines:
        yield pattern.sub(lambda found: found[0] if found[1] is None else "\\\\", line)
