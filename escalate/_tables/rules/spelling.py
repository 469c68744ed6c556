"""Rewrites a decision table's cells from the way people save them, such as `> 1.234,50 €`, to the way they are read."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from escalate._tables.errors import TableError, quoted
from escalate._tables.options import DateOrder, ReadOptions
from escalate._tables.reading.dates import read_date
from escalate._tables.reading.forms import TRUTHS, Form, Kind, form_of_text
from escalate._tables.reading.numbers import MARKS, read_number
from escalate._tables.reading.tally import DATES
from exprlang._bridge.decisions import EMPTY, tokenize

_INNER_COMMA = re.compile(r"(?<=\d),(?=\d)|(?:(?<=[A-Za-z]{3} \d)|(?<=[A-Za-z]{3} \d\d)),(?= \d{4})")
_GUARD = re.compile(r"'(?=[-+=@<>].*[^']$)", re.DOTALL)  # How a spreadsheet is kept from computing a cell.
_CODE = re.compile(r"0\d+")
_MAY_BE_A_LIST = re.compile(r"-?[\d.]+(?:,[\d.]+)+")
_LIKE_THOUSANDS = re.compile(r"\.\d\d0|€")
_COMMA_IN_A_FORMULA = re.compile(r"""(?:"[^"]*+"|'[^']*+'|\d(?!,\d)|[^"'\d])*+\d,\d""")
_VALUES = (Kind.FLOAT, *DATES)
_SAVED_TRUTHS = ("WAHR", "FALSCH", "VRAI", "FAUX", "VERDADERO", "FALSO")
_OPTIONS = 'name the table in a rules file, as in table = {{ file = "…", {} }}, or give {}'


class _Piece(NamedTuple):
    """What stands without quotes in a cell: a value, text or a formula."""

    start: int
    text: str
    form: Form
    after: str | None = None
    """In an input cell, the comparison or the bracket before it, or else nothing."""

    @property
    def may_be_a_list(self) -> bool:
        return self.after == "" and bool(_MAY_BE_A_LIST.fullmatch(self.text))

    @property
    def is_formula(self) -> bool:
        return self.form.kind is Kind.TEXT and (bool(self.after) or self.text[0] == "=")

    @property
    def is_word(self) -> bool:
        is_other = self.form.kind in (Kind.TEXT, Kind.MISSING) and not self.form.unit
        return is_other and not self.after and not self.is_formula and self.text.lower() != "null"


class _Doubt(Exception):
    """Its arguments are the problem and the hint."""


class _Column:
    """One column's distinct texts, and what they show of how it is meant."""

    def __init__(self, cells: Sequence[Any], *, is_input: bool) -> None:
        self.cells = cells
        self.texts = {cell: _tidied(cell) for cell in cells if isinstance(cell, str)}
        self.pieces = {cell: _pieces(text, is_input) for cell, text in self.texts.items()}
        self.all = [piece for found in self.pieces.values() for piece in found]
        ordered = {len(each.text) for each in self.all if each.after not in (None, "", "=", "!=")}
        codes = {len(each.text) for each in self.all if _CODE.fullmatch(each.text)}
        self._has_codes = bool(codes) and len(ordered) < 2 and ordered <= codes
        self._has_words = is_input and not ordered and any(each.is_word for each in self.all)
        words = {each.text.lower() for each in self.all} - {"null"}
        self._has_truths = is_input and words <= TRUTHS.keys() and not words <= {"f", "n", "t"}

    def respelt(self, text: str, *, is_alone: bool) -> str | None:
        """For a whole number or a truth. Where a row may come with the text or with the value, it takes both."""
        if text.isascii() and text.isdigit():
            return f'"{text}"' if self._has_codes else f'{text}, "{text}"' if self._has_words and is_alone else text
        if text in _SAVED_TRUTHS:
            return str(TRUTHS[text.lower()]).lower()
        if self._has_truths and is_alone and text.lower() in TRUTHS.keys() - {"true", "false"}:
            return f"{text}, {str(TRUTHS[text.lower()]).lower()}"
        return None

    def native(self, cell: Any) -> Any:
        is_like_a_code = type(cell) is int and cell >= 0 and (self._has_codes or self._has_words)
        return self.respelt(str(cell), is_alone=True) if is_like_a_code else cell

    def stray(self) -> str | None:
        """A cell of text, such as `over 100` or a unit, in a column that is mostly numbers or dates."""
        strays, values = Counter[str](), 0
        for cell in self.cells:
            if not isinstance(cell, str):
                values += cell is not None and type(cell) is not bool
            elif any(each.form.kind in _VALUES for each in self.pieces[cell]):
                values += 1
            elif any(each.is_word for each in self.pieces[cell]):
                strays[cell] += 1
        return next(iter(strays)) if 0 < 2 * strays.total() <= values else None


class Spelling:
    """One decimal mark and one order of dates hold for the whole table. `columns` starts with its `inputs`."""

    def __init__(
        self, columns: Sequence[Sequence[Any]], inputs: int, options: ReadOptions, delimiter: str | None
    ) -> None:
        self._columns = [_Column(cells, is_input=at < inputs) for at, cells in enumerate(columns)]
        self._delimiter = delimiter
        pieces = [piece for column in self._columns for piece in column.all]
        shown = {each.form.shows for each in pieces if each.form.shows and not each.may_be_a_list}
        self._marks = {options.decimal_mark} if options.decimal_mark else shown
        self._usual_mark = next(iter(self._marks)) if len(self._marks) == 1 else "," if delimiter == ";" else "."
        days = [each.text for each in pieces if each.form.kind in DATES and each.form.is_ambiguous]
        orders = [options.dates] if options.dates else [DateOrder.DMY, DateOrder.MDY]
        self._orders = [order for order in orders if all(read_date(day, order) for day in days)] or orders
        self.notes: dict[object, Callable[[], str]] = {}
        """By topic. Each names its cell."""

    def rewritten(self, place: Callable[[int, int], str]) -> Iterator[list[Any]]:
        """Each column. `place` names a row and a column."""
        for at, column in enumerate(self._columns):

            def told(cell: str, problem: str, at: int = at) -> str:
                return f"{place(self._columns[at].cells.index(cell), at)}: {problem}"

            if (stray := column.stray()) is not None:
                problem = f"{quoted(stray)} is text among numbers or dates; if that is meant, put it in quotes"
                self.notes[at] = partial(told, stray, problem)
            written = {}
            for cell, text in column.texts.items():
                self._told, parts, end = partial(told, cell), list[str](), 0
                for piece in column.pieces[cell]:
                    try:
                        value = column.respelt(piece.text, is_alone=piece.after == "") or self._value(piece)
                    except _Doubt as doubt:
                        raise TableError(told(cell, doubt.args[0]), doubt.args[1]) from None
                    parts += text[end : piece.start], value
                    end = piece.start + len(piece.text)
                written[cell] = "".join([*parts, text[end:]])
            yield [written[cell] if isinstance(cell, str) else column.native(cell) for cell in column.cells]

    def _note(self, topic: str, problem: str) -> None:
        self.notes.setdefault(topic, partial(self._told, problem))

    def _value(self, piece: _Piece) -> str:
        text, form = piece.text, piece.form
        if form.kind in DATES and not form.is_plain:
            return self._day(text)
        if piece.is_formula and self._usual_mark == "," and _COMMA_IN_A_FORMULA.match(text):
            hint = "in a formula write 0.5, and put a space after a comma between arguments"
            raise _Doubt(f"a comma in {quoted(text)} could be a decimal mark", hint)
        is_phone_number = text.startswith("+") and " " in text
        if form.kind is not Kind.FLOAT or is_phone_number or re.fullmatch(r"-?\d+", text):
            return text
        mark = self._mark_for(piece)
        if (number := read_number(text, mark)) is None:
            if piece.may_be_a_list and not self._marks:
                self._note("list", f"{quoted(text)} is read as a list; for a number, write it with a point")
            return text
        if piece.may_be_a_list and mark == "." and ",0" not in text:
            hint = f"write {number.plain}, or put a space after each comma of a list"
            raise _Doubt(f"{quoted(text)} could be one number, or a list", hint)
        return number.plain.replace("e-2", "%") if number.unit == "%" else number.plain.rstrip(".")

    def _mark_for(self, piece: _Piece) -> str:
        text, form, usual = piece.text, piece.form, self._usual_mark
        if len(self._marks) == 1 or (piece.may_be_a_list and not form.is_ambiguous):
            return usual
        if not form.is_ambiguous:
            return form.marks[0]
        readings = [f"{float(number.plain):.10g}" for each in MARKS if (number := read_number(text, each))]
        # Only commas between the cells speak for a decimal point.
        is_doubted = "." in text and (usual == "," or (self._delimiter != "," and _LIKE_THOUSANDS.search(text)))
        if self._marks or is_doubted:
            hint = "write it so that it cannot be both; or " + _OPTIONS.format('decimal_mark = ","', "--decimal-mark")
            raise _Doubt(f"{quoted(text)} could be {' or '.join(readings)}", hint)
        if "," in text or self._delimiter != "," or _LIKE_THOUSANDS.search(text):
            self._note("mark", f"{quoted(text)} is read as {readings[MARKS.index(usual)]}")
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


def _pieces(text: str, is_input: bool) -> list[_Piece]:
    if text in EMPTY:
        return []
    if not is_input:
        return [] if text[0] in "\"'“„‘" else [_Piece(0, text, form_of_text(text))]
    pieces, before = [], ""
    for kind, _, start, end in tokenize(_INNER_COMMA.sub("_", text)):
        if kind in ("VALUE", "OPERAND") and text[start] not in "\"'“„‘":
            pieces.append(_Piece(start, text[start:end], form_of_text(text[start:end]), before * (kind == "OPERAND")))
        before = kind
    return pieces
