"""Turns a column's cells into values: a batch at once where its forms allow, and otherwise cell by cell."""

import math
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from operator import itemgetter
from typing import Any, NamedTuple

from escalate._tables.errors import quoted
from escalate._tables.reading.dates import read_date
from escalate._tables.reading.forms import (
    LONGEST_VALUE,
    MISSING,
    SHEET_ERRORS,
    TRUTHS,
    Form,
    Kind,
    Uncomputed,
    kind_of_date,
    unguarded,
)
from escalate._tables.reading.numbers import UNDRESS, read_number
from escalate._tables.reading.tally import DATES, NUMBERS, Stretch
from escalate._tables.reading.times import read_duration, time_of_day
from escalate._tables.reading.verdicts import Verdict, text_option
from exprlang import EvaluationError
from exprlang._bridge.values import Failed

RECALCULATE = "open the workbook in a spreadsheet program and save it, which computes its formulas"
TIDY_TEXT = r"\A[!-\"$-<>-~\xa1-\u024f](?:[ -~\xa1-\u024f]*[!-~\xa1-\u024f])?$"
"""In a column of text, such a cell is its own value unless it is one of the column's blanks."""
_GAPS = (Kind.BLANK, Kind.MISSING)
_STRAY = object()


class Shortcut(NamedTuple):
    parse: Callable[[str], object]
    has_gaps: bool
    is_dressed: bool = False


@dataclass(frozen=True, slots=True)
class Converter:
    name: str
    verdict: Verdict
    stretches: Sequence[Stretch]
    decimal: bool = False
    is_verbatim: bool = False  # Text stays exactly as it is.
    keeps_strays: bool = False  # No formula reads the column, so an odd cell is passed on, not lost.
    is_typed: bool = False  # The file declares the column's type, so its cells are values.

    def convert(self, numbers: Sequence[int], cells: Sequence[Any]) -> Sequence[object]:
        if self.is_typed:
            return cells
        if shortcut := self.shortcut(numbers):
            with suppress(ValueError, ArithmeticError):  # The shape of a date does not tell 30 February.
                return self._at_once(shortcut, cells)
        forms = self._forms(numbers)
        types = set(map(type, cells)) if not forms or Form(Kind.OTHER) in forms else {str}
        if types <= {str, type(None)}:
            distinct = {cell: self._value(cell) for cell in set(cells)}
            return list(map(distinct.__getitem__, cells))
        if self.verdict.kind is Kind.INTEGER and types <= {int, type(None)}:
            return cells
        return list(map(self._value, cells))

    def _forms(self, numbers: Sequence[int]) -> set[Form]:
        start, end = (bisect_right(self.stretches, numbers[at], key=itemgetter(0)) for at in (0, -1))
        return {form for stretch in self.stretches[max(0, start - 1) : end] for form in stretch.forms}

    def shortcut(self, numbers: Sequence[int]) -> Shortcut | None:
        """How one parser reads all the cells from the first of these rows to the last, if one does."""
        kind, mark, forms = self.verdict.kind, self.verdict.mark, self._forms(numbers)
        if not forms or (self.verdict.kept and any(form.kind is Kind.MISSING for form in forms)):
            return None
        filled = [form for form in forms if not (form.kind in _GAPS and form.is_plain)]
        if kind in NUMBERS and all(mark in form.undressable for form in filled):
            parse = int if kind is Kind.INTEGER else Decimal if self.decimal else float
            return Shortcut(parse, len(filled) < len(forms), mark != "." or not all(form.is_plain for form in filled))
        if kind in DATES and all(form.is_plain and form.kind is kind for form in filled):
            return Shortcut((date if kind is Kind.DATE else datetime).fromisoformat, len(filled) < len(forms))
        return None

    def _at_once(self, shortcut: Shortcut, cells: Sequence[str]) -> Sequence[object]:
        parse, has_gaps, is_dressed = shortcut
        plain = "\0".join(cells).translate(UNDRESS[self.verdict.mark]).split("\0") if is_dressed else cells
        if not has_gaps:
            return list(map(parse, plain))
        return [None if cell in MISSING else parse(text) for cell, text in zip(cells, plain, strict=True)]

    def _value(self, cell: Any) -> object:
        if cell is None:
            return None
        value = self._from_text(cell) if type(cell) is str else self._from_native(cell)
        if value is not _STRAY:
            return value
        if self.keeps_strays:
            return str(cell) if isinstance(cell, str) else cell
        return Failed(self._error(cell))

    def _from_text(self, cell: str) -> object:
        kind, text = self.verdict.kind, cell.strip()
        if kind is Kind.OTHER:
            return cell
        if kind is Kind.TEXT:
            if self.is_verbatim:
                return cell or None
            if text in SHEET_ERRORS:
                return _STRAY
            if not text or text in self.verdict.blanks:
                return None
            return unguarded(text) if text[0] == "=" else unicodedata.normalize("NFC", _tidied(text))
        if self.verdict.kept and text.lower() in self.verdict.kept:
            return text
        if text in MISSING:
            return None
        if len(text) > LONGEST_VALUE:
            return _STRAY
        if kind is Kind.BOOLEAN:
            return TRUTHS.get(text.lower(), {"1": True, "0": False}.get(text, _STRAY))
        if kind in DATES:
            return self._from_native(read_date(text, self.verdict.order))
        if kind in (Kind.TIME, Kind.DURATION):
            span = read_duration(text)
            moment = time_of_day(span) if kind is Kind.TIME else span
            return _STRAY if moment is None else moment
        number = read_number(text, self.verdict.mark)
        if number is None or (kind is Kind.INTEGER and not number.is_whole):
            return _STRAY
        return (int if kind is Kind.INTEGER else Decimal if self.decimal else float)(number.plain)

    def _from_native(self, cell: Any) -> object:
        kind = self.verdict.kind
        if type(cell) is Uncomputed:
            return _STRAY
        if kind is Kind.OTHER or (kind is Kind.BOOLEAN and type(cell) is bool):
            return cell
        if kind is Kind.TEXT:
            return cell.isoformat() if isinstance(cell, date | time) else str(cell)
        if kind in DATES and isinstance(cell, date):
            if kind is Kind.DATETIME and type(cell) is date:
                return datetime.combine(cell, time())
            return cell if kind_of_date(cell) is kind else _STRAY
        if kind in NUMBERS and type(cell) in (int, float, Decimal):
            with suppress(OverflowError):
                if kind is Kind.INTEGER or type(cell) is Decimal:
                    return cell
                if math.isfinite(cell):
                    return Decimal(repr(cell)) if self.decimal else float(cell)
        return _STRAY

    def _error(self, cell: object) -> EvaluationError:
        where, kind = f"{quoted(str(cell))} in column {quoted(self.name)}", self.verdict.kind
        if type(cell) is Uncomputed:
            return EvaluationError(f"{where} is a formula with no saved value", code="bad-cell", hint=RECALCULATE)
        expected = "a number" if kind in NUMBERS else kind.value
        problem = "a spreadsheet's error" if str(cell).strip() in SHEET_ERRORS else f"not {expected} like the others"
        hint = f"correct the cell, catch it with IFERROR, or read the column as text with {text_option(self.name)}"
        return EvaluationError(f"{where} is {problem}", code="bad-cell", hint=hint)


def _tidied(text: str) -> str:
    return text.rstrip("\0").replace("\u00a0", " ")
