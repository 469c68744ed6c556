"""Rewrites a decision table's cells from the way people save them, such as `> 1.234,50 €`, to the way they are read."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from escalate._tables.errors import TableError, quoted
from escalate._tables.options import DateOrder, ReadOptions
from escalate._tables.reading.dates import read_date
from escalate._tables.reading.forms import TRUTHS, Form, Kind, form_of_text
from escalate._tables.reading.numbers import MARKS, read_number
from escalate._tables.reading.tally import DATES
from exprlang._bridge.decisions import tokenize

_INNER_COMMA = re.compile(r"(?<=\d),(?=\d)|(?:(?<=[A-Za-z]{3} \d)|(?<=[A-Za-z]{3} \d\d)),(?= \d{4})")
_GUARD = re.compile(r"'(?=[-+=@<>].*[^']$)", re.DOTALL)  # How a spreadsheet is kept from computing a cell.
_CODE = re.compile(r"0\d+")
_MAY_BE_A_LIST = re.compile(r"-?[\d.]+(?:,[\d.]+)+")
_VALUES = (Kind.FLOAT, *DATES)
_SAVED_TRUTHS = ("WAHR", "FALSCH", "VRAI", "FAUX", "VERDADERO", "FALSO")
_OPTIONS = 'name the table in a rules file, as in table = {{ file = "…", {} }}, or give {}'


class _Piece(NamedTuple):
    """A value within a cell."""

    start: int
    text: str
    is_alone: bool
    """In an input cell, and after no comparison."""
    form: Form

    @property
    def may_be_a_list(self) -> bool:
        return self.is_alone and bool(_MAY_BE_A_LIST.fullmatch(self.text))


class _Doubt(Exception):
    """Its arguments are the problem and the hint."""


class Spelling:
    """One decimal mark and one order of dates hold for the whole table. `columns` starts with its `inputs`."""

    def __init__(
        self, columns: Sequence[Sequence[Any]], inputs: int, options: ReadOptions, delimiter: str | None
    ) -> None:
        self._columns, self._inputs, self._delimiter = columns, inputs, delimiter
        self._tidied = [{cell: _tidied(cell) for cell in column if isinstance(cell, str)} for column in columns]
        self._pieces = [
            {text: _pieces(text, at < inputs) for text in tidied.values()} for at, tidied in enumerate(self._tidied)
        ]
        pieces = [piece for column in self._pieces for found in column.values() for piece in found]
        shown = {each.form.shows for each in pieces if each.form.shows and not each.may_be_a_list}
        self._marks = {options.decimal_mark} if options.decimal_mark else shown
        days = [each.text for each in pieces if each.form.kind in DATES and each.form.is_ambiguous]
        orders = [options.dates] if options.dates else [DateOrder.DMY, DateOrder.MDY]
        self._orders = [order for order in orders if all(read_date(day, order) for day in days)] or orders
        self.notes: dict[str, str] = {}

    def rewritten(self, place: Callable[[int, int], str]) -> Iterator[list[Any]]:
        """Each column. `place` names a row and a column."""
        for at, column in enumerate(self._columns):
            pieces = [piece for found in self._pieces[at].values() for piece in found]
            is_tested_by_value = all(each.is_alone for each in pieces) or at >= self._inputs
            has_codes = is_tested_by_value and any(_CODE.fullmatch(each.text) for each in pieces)
            words = [each.lower() for each in self._tidied[at].values() if each not in ("", "-", "null")]
            has_truths = at < self._inputs and all(each in TRUTHS for each in words) and {*words} - {"f", "n", "t"}
            written = {}
            if (stray := self._stray(at)) is not None:
                where = place(column.index(stray), at)
                self.notes[f"stray {at}"] = (
                    f"{where}: {quoted(stray)} is text among numbers or dates; if that is meant, put it in quotes"
                )
            for cell, text in self._tidied[at].items():
                try:
                    written[cell] = _truth(text, bool(has_truths)) or self._cell(
                        text, self._pieces[at][text], has_codes
                    )
                except _Doubt as doubt:
                    raise TableError(f"{place(column.index(cell), at)}: {doubt.args[0]}", doubt.args[1]) from None
            yield [
                written[cell] if isinstance(cell, str) else f'"{cell}"' if has_codes and type(cell) is int else cell
                for cell in column
            ]

    def _stray(self, at: int) -> str | None:
        """A cell of bare text, such as `over 100` or a unit, in a column that is mostly values."""
        words = {
            cell
            for cell, text in self._tidied[at].items()
            if text[:1] not in "=<>!'\"“‘-–—[]"
            and text.lower() != "null"
            and not text.lower().startswith("not(")
            and not any(
                each.form.kind is not Kind.TEXT or (not each.is_alone and at < self._inputs)
                for each in self._pieces[at][text]
            )
        }
        values = {
            cell
            for cell, text in self._tidied[at].items()
            if any(each.form.kind in _VALUES for each in self._pieces[at][text])
        }
        column = self._columns[at]
        count = sum(
            cell in values if isinstance(cell, str) else type(cell) not in (bool, type(None)) for cell in column
        )
        strays = [cell for cell in column if isinstance(cell, str) and cell in words]
        return strays[0] if 0 < 2 * len(strays) <= count else None

    def _cell(self, text: str, pieces: Sequence[_Piece], has_codes: bool) -> str:
        parts, at = list[str](), 0
        for piece in pieces:
            parts += (
                text[at : piece.start],
                f'"{piece.text}"' if has_codes and piece.text.isdigit() else self._value(piece),
            )
            at = piece.start + len(piece.text)
        return "".join([*parts, text[at:]])

    def _value(self, piece: _Piece) -> str:
        text, form = piece.text, piece.form
        if form.kind in DATES and not form.is_plain:
            return self._day(text)
        is_phone_number = text.startswith("+") and " " in text
        if form.kind is not Kind.FLOAT or is_phone_number or re.fullmatch(r"-?\d+", text):
            return text
        mark = self._mark_for(piece)
        if (number := read_number(text, mark)) is None:
            if piece.may_be_a_list and not self._marks:
                self.notes.setdefault("list", f"{quoted(text)} is read as a list; for a number, write it with a point")
            return text
        if piece.may_be_a_list and mark == "." and not re.search(r",0", text):
            hint = f"write {number.plain}, or put a space after each comma of a list"
            raise _Doubt(f"{quoted(text)} could be one number, or a list", hint)
        return number.plain.replace("e-2", "%") if number.unit == "%" else number.plain.rstrip(".")

    def _mark_for(self, piece: _Piece) -> str:
        text, form = piece.text, piece.form
        if len(self._marks) == 1:
            return next(iter(self._marks))
        usual = "," if self._delimiter == ";" else "."
        if not form.is_ambiguous:
            return usual if piece.may_be_a_list else form.marks[0]
        readings = [f"{float(number.plain):.10g}" for each in MARKS if (number := read_number(text, each))]
        if self._marks or (usual == "," and "." in text):
            fix = _OPTIONS.format('decimal_mark = ","', "--decimal-mark")
            raise _Doubt(
                f"{quoted(text)} could be {' or '.join(readings)}", f"write it so that it cannot be both; or {fix}"
            )
        if "," in text:
            self.notes.setdefault("mark", f"{quoted(text)} is read as {readings[MARKS.index(usual)]}")
        return usual

    def _day(self, text: str) -> str:
        days = list(dict.fromkeys(filter(None, (read_date(text, order) for order in self._orders))))
        if len(days) > 1 and "." not in text:  # No country writes the month first with dots.
            fix = _OPTIONS.format('dates = "dmy"', "--dates")
            raise _Doubt(f"{quoted(text)} could be {days[0]} or {days[1]}", f"write it as one of those; or {fix}")
        return days[0].isoformat() if days else text


def _tidied(cell: str) -> str:
    text = unicodedata.normalize("NFC", cell.replace("\u00a0", " ").replace("\u200b", "")).strip()
    return text[1:] if _GUARD.match(text) else text


def _truth(text: str, is_among_truths: bool) -> str | None:
    """An input's `yes` takes the word and the value, as a row may come with either."""
    if text in _SAVED_TRUTHS:
        return str(TRUTHS[text.lower()]).lower()
    if is_among_truths and text.lower() in TRUTHS.keys() - {"true", "false"}:
        return f"{text}, {str(TRUTHS[text.lower()]).lower()}"
    return None


def _pieces(text: str, is_input: bool) -> list[_Piece]:
    if not any(map(str.isdigit, text)):
        return []
    if not is_input:
        return [] if text[0] in "=\"'" else [_Piece(0, text, False, form_of_text(text))]
    tokens = (each for each in tokenize(_INNER_COMMA.sub("_", text)) if each.kind in ("VALUE", "OPERAND"))
    found = ((each.start, text[each.start : each.end], each.kind == "VALUE") for each in tokens)
    return [
        _Piece(start, part, is_alone, form_of_text(part)) for start, part, is_alone in found if part[0] not in "\"'"
    ]
