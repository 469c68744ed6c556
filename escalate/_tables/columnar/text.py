"""Slabs of delimited text: lines that Polars is sure to split as the `csv` module does, and that hold only data."""

import csv
import io
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import polars as pl

from escalate._tables.errors import TableError
from escalate._tables.reading.source import Batch, Slab
from escalate._tables.writing.text import TRIGGERS

# A cell's shape does not tell these digits apart, so far fewer cells differ without them.
_ALIKE = bytes.maketrans(b"23456789", b"11111111")
_NOT_IN_A_SLAB = r'"\r\n\x00\x01\ufeff'
SPACE = r"\s\x1c-\x1f"


def escaped(text: str) -> str:
    return "".join(rf"\x{{{ord(char):x}}}" for char in text)


class TextSlab(Slab):
    def __init__(self, data: bytes, numbers: range, layout: "Cutter", is_bare: bool) -> None:
        super().__init__(numbers)
        self._data, self._layout, self.delimiter = data, layout, layout.delimiter
        self.is_bare = is_bare
        """Whether no cell has quotes or could need an apostrophe."""
        self._columns: dict[int, pl.Series] = {}

    def part(self, start: int, stop: int) -> "TextSlab":
        begin, end = self._offset(start), self._offset(stop)
        return TextSlab(self._data[begin:end], self.numbers[start:stop], self._layout, self.is_bare)

    def _offset(self, line: int) -> int:
        """Counted from the nearer end."""
        data, after = self._data, len(self.numbers) - line
        offset = 0 if line < after else len(data)
        for _ in range(min(line, after)):
            offset = 1 + (data.index(b"\n", offset) if line < after else data.rfind(b"\n", 0, offset - 1))
        return offset

    def batch(self, places: Collection[int] | None = None) -> Batch:
        if places is None:
            lines: Any = io.StringIO(self._data.decode(), newline="")
        else:
            lines = self.lines.gather(list(places)).to_list()
        rows = list(csv.reader(lines, delimiter=self.delimiter))
        return list(self.numbers) if places is None else [self.numbers[at] for at in places], rows

    def columns(self, places: Collection[int]) -> dict[int, pl.Series]:
        self._columns |= self._parsed(self._data, [at for at in places if at not in self._columns])
        return {at: self._columns[at] for at in places}

    def likenesses(self, places: Collection[int]) -> dict[int, pl.Series]:
        """The columns with most digits made alike. Each cell keeps its shape."""
        return self._parsed(self._data.translate(_ALIKE), places)

    @cached_property
    def lines(self) -> pl.Series:
        return self._read(self._data, 1, [0], separator="\x01", quote_char=None)[0]

    def _parsed(self, data: bytes, places: Collection[int]) -> dict[int, pl.Series]:
        places, quote = sorted(places), None if self.is_bare else '"'
        found = self._read(data, self._layout.width, places, separator=self.delimiter, quote_char=quote)
        return dict(zip(places, found, strict=True))

    def _read(self, data: bytes, width: int, places: list[int], **dialect: Any) -> list[pl.Series]:
        if not places:
            return []
        schema = dict.fromkeys(map(str, range(width)), pl.String)
        try:
            scan = pl.scan_csv(b"\n" + data, has_header=False, skip_lines=1, schema=schema, **dialect)
            frame = scan.select(*map(str, places)).collect(engine="in-memory")
        except pl.exceptions.PolarsError:
            frame = pl.DataFrame()
        if frame.height != len(self.numbers):
            raise TableError(f"{self._layout.name} changed while it was being read", "run the command again")
        return [each.fill_null("") if each.null_count() else each for each in frame.rechunk().get_columns()]


class Cutter:
    """Makes a slab of some lines if it can. It remembers its answers for the next pass."""

    def __init__(self, name: str, delimiter: str, header: list[str], is_data: Callable[[list[str]], bool]) -> None:
        self.name, self.delimiter, self.width, self._is_data = name, delimiter, len(header), is_data
        self._known: dict[tuple[int, int], tuple[int, bool | None]] = {}
        mark, others = escaped(delimiter), self.width - 1
        plain, start = f"[^{mark}{_NOT_IN_A_SLAB}]", f"{mark}{_NOT_IN_A_SLAB}{SPACE}{escaped(TRIGGERS)}"
        negative = "" if delimiter in "-." else r"|-[0-9]+(?:\.[0-9]+)?"
        first, bare = f"(?:[^#{start}]{plain}*{negative})", f"(?:[^{start}]{plain}*{negative})?"
        quoted = rf'(?:{plain}*|"(?:[^{_NOT_IN_A_SLAB}]|"")*")'
        self._bare = rf"\A(?:{first}(?:{mark}{bare}){{{others}}}\r?\n)+\z"
        self._clean = rf"\A(?:{quoted}(?:{mark}{quoted}){{{others}}}\r?\n)+\z"
        self._marks = delimiter.encode() * others
        # A minus is in every date, so only its place in a cell can tell.
        self._ordinary = bytes(set(range(0x20, 0x7F)).difference(f'"#{delimiter}{TRIGGERS.replace("-", "")}'.encode()))
        own = escaped(header[0].strip('\ufeff" '))
        self._suspect = rf'^#|(?i:total|summe)|^[{SPACE}]*$|^[" ]*{own}[" ]*$'
        self._suspects_if_bare = ["(?i-u:total|summe)", *[own] * bool(own)]

    def __call__(self, text: str, number: int) -> Slab | None:
        data, key = text.encode(errors="replace"), (number, len(text))
        if key not in self._known:
            marks = data.translate(None, self._ordinary)
            count = marks.count(b"\n")
            is_even = marks in ((self._marks + end) * count for end in (b"\n", b"\r\n")) and data.endswith(b"\n")
            self._known[key] = count, self._judge(text, data, range(number, number + count), is_even)
        count, is_bare = self._known[key]
        return None if is_bare is None else TextSlab(data, range(number, number + count), self, is_bare)

    def _has_odd_start(self, data: bytes, whole: pl.Series) -> bool:
        mark = escaped(self.delimiter)
        is_torn = b"\r" in data and data.count(b"\r\n") != data.count(b"\r")
        return (
            is_torn or chr(data[0]) in f" -{self.delimiter}" or bool(whole.str.contains(rf"[{mark}\n][ -]|\n{mark}")[0])
        )

    def _judge(self, text: str, data: bytes, numbers: range, is_even: bool) -> bool | None:
        """Whether it is bare, or None if it is no slab. Even lines have only ordinary bytes in their cells."""
        if not text.isascii() and data.decode() != text:  # Half of a character.
            return None
        whole = pl.Series([data]).cast(pl.String)
        # The pattern says it all, but takes thrice as long as these two looks.
        is_bare = (is_even and not self._has_odd_start(data, whole)) or whole.str.contains(self._bare)[0]
        if is_bare and not any(whole.str.contains(each)[0] for each in self._suspects_if_bare):
            return True
        if not is_bare and not whole.str.contains(self._clean)[0]:
            return None
        slab = TextSlab(data, numbers, self, is_bare)
        suspects = slab.columns([0])[0].str.contains(self._suspect).arg_true().to_list()
        return bool(is_bare) if not suspects or all(map(self._is_data, slab.batch(suspects)[1])) else None
