"""Writes CSV and TSV a column at a time: one search of a whole column shows that most need no quote or apostrophe."""

import re
from collections.abc import Callable, Container, Iterable
from datetime import date
from decimal import Decimal
from types import NoneType
from typing import IO, TYPE_CHECKING, Any

from escalate._tables.reading import Block
from escalate._tables.writing.layout import Layout
from escalate._tables.writing.text import TRIGGERS, cell_text, decimal_text
from exprlang._bridge.values import Failed

if TYPE_CHECKING:
    from escalate._tables.columnar.computing import Columns

_SIGN = "[$¢£¥₠-₿]"
_AMOUNT = (  # With no bracket, operator or cell reference, a spreadsheet has nothing to run.
    rf"[-+] ?(?:{_SIGN}\s?|[A-Z]{{1,3}}\$?\s|[A-Z]{{1,2}}\$(?=\d+[.,]))?"
    r"(?:\d++(?:[.,'’]\d++|[ \xa0\u202f]\d{3})*+\.?|[.,]\d++)(?:[eE][-+]?\d++)?"
    rf"(?:\s?(?:%|{_SIGN}|[^\W\d_]{{1,3}}\.?))?"
)
_RUNS = rf"[\t\r]|\s*+(?=[-=+@＝＋－＠])(?!(?:{_AMOUNT}|-++|\+)\s*+END)"
_CELL_RUNS = re.compile(_RUNS.replace("END", r"\Z"))
_COLUMN_RUNS = re.compile(r"\0(?:" + _RUNS.replace("END", r"\0") + ")")

_BLANKS = frozenset({NoneType, Failed})
_FRACTIONS = frozenset({float, Decimal})
_HARMLESS: dict[type, Callable[[Any], str]] = {
    int: repr,
    float: repr,
    bool: repr,
    Decimal: decimal_text,
    date: date.isoformat,
}


def write_delimited(
    stream: IO[str],
    layout: Layout,
    blocks: "Iterable[Block | Columns]",
    *,
    delimiter: str,
    decimal_mark: str,
    raw: bool,
) -> None:
    dialect = _Dialect(delimiter, decimal_mark, range(len(layout.names)) if raw else layout.kept)
    stream.write(dialect.lines([[name] for name in layout.header]))
    for block in blocks:
        if isinstance(block, Block):
            stream.write(dialect.lines(layout.as_came(block, at) for at in range(len(layout.names))))
        else:
            from escalate._tables.columnar.lines import lines_of

            stream.writelines(lines_of(block, layout, dialect))


class _Dialect:
    def __init__(self, delimiter: str, decimal_mark: str, raw: Container[int]) -> None:
        """`raw` has the positions of the columns that get no apostrophe."""
        self.delimiter, self.decimal_mark, self._raw = delimiter, decimal_mark, raw
        self._needs_quotes = re.compile(rf'["\r\n{re.escape(delimiter)}]').search

    def lines(self, columns: Iterable[list[Any]]) -> str:
        texts = [self.column(column, at) for at, column in enumerate(columns)]
        if len(texts) == 1:  # An empty line would be no row at all.
            return "".join([(text or '""') + "\n" for text in texts[0]])
        return "\n".join(map(self.delimiter.join, zip(*texts, strict=True))) + "\n"

    def column(self, column: list[Any], at: int) -> list[str]:
        try:
            joined = "\0".join(column)
        except TypeError:
            column, may_run = self._texts(column)
            joined = "\0".join(column)
            may_run = may_run or any(letter in joined for letter in "iN")  # -inf, -Infinity and -NaN
        else:
            may_run = True
        if may_run and at not in self._raw and _any_runs(joined, len(column)):
            column = [f"'{text}" if _CELL_RUNS.match(text) else text for text in column]
        if any(mark in joined for mark in (self.delimiter, '"', "\n", "\r")):
            needs_quotes = self._needs_quotes
            column = ['"' + text.replace('"', '""') + '"' if needs_quotes(text) else text for text in column]
        return column

    def _texts(self, values: list[Any]) -> tuple[list[str], bool]:
        """The values as text, and whether any of it could look like a formula."""
        types = set(map(type, values))
        filled = types - _BLANKS
        is_harmless = filled <= _HARMLESS.keys()
        if not is_harmless:
            texts = list(map(cell_text, values))
        elif len(types) == 1 and filled:
            texts = list(map(_HARMLESS[type(values[0])], values))
        else:
            texts = ["" if type(value) in _BLANKS else _HARMLESS[type(value)](value) for value in values]

        mark = self.decimal_mark
        if mark != "." and filled & _FRACTIONS:
            if is_harmless:
                texts = "\0".join(texts).replace(".", mark).split("\0")
            else:
                pairs = zip(texts, values, strict=True)
                texts = [text.replace(".", mark) if type(value) in _FRACTIONS else text for text, value in pairs]
        return texts, not is_harmless


def _any_runs(joined: str, cells: int) -> bool:
    if not any(trigger in joined for trigger in TRIGGERS):
        return False
    # A cell that holds the separator could hide its end.
    return _COLUMN_RUNS.search(f"\0{joined}\0") is not None or joined.count("\0") >= cells
