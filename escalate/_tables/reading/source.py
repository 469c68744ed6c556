"""What every format's reader gives: a header, and rows of cells as wide as it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from escalate._tables.errors import TableError
from escalate._tables.options import Format
from escalate._tables.reading.forms import Kind

if TYPE_CHECKING:
    from polars import Series

BATCH_ROWS = 10_000  # One job of the sandbox.
BATCH_BYTES = 4 * 1024 * 1024  # Of the file. In memory, and while it is written, a batch takes several times that.
SLAB_ROWS = 100_000
SAMPLE_ROWS = 200
CELL_CHARACTERS = 1024 * 1024
_BATCH_CELLS = 300_000

Batch = tuple[list[int], list[list[Any]]]
"""Row numbers, and the rows."""


class Sheet(NamedTuple):
    """What a workbook keeps when its table is written back."""

    title: str
    properties: Any
    widths: dict[int, float]  # By the column's place in the table.
    pane: str | None


class Chunk(NamedTuple):
    numbers: list[int]
    rows: list[Any]
    size: int  # Roughly in bytes.


class Slab(ABC):
    """Data rows that follow each other in a file, which Polars can give as columns."""

    def __init__(self, numbers: range) -> None:
        self.numbers = numbers

    @abstractmethod
    def part(self, start: int, stop: int) -> "Slab": ...

    @abstractmethod
    def batch(self, places: Collection[int] | None = None) -> Batch:
        """The rows at these places, or all."""

    @abstractmethod
    def columns(self, places: Collection[int]) -> "dict[int, Series]": ...

    def pieces(self, size: int) -> "Iterator[Slab]":
        rest = self
        while (count := len(rest.numbers)) > size:
            yield rest.part(0, size)
            rest = rest.part(size, count)
        yield rest

    def batches(self, size: int) -> Iterator[Batch]:
        return (piece.batch() for piece in self.pieces(size) if piece.numbers)


def gathered(rows: Iterable[tuple[int, Any, int]], most_rows: int, most_bytes: int) -> Iterator[Chunk]:
    """Rows, each with its number before and its size after it, in chunks that end on reaching either limit."""
    numbers, held, total = [], [], 0
    for number, row, size in rows:
        numbers.append(number)
        held.append(row)
        total += size
        if len(held) == most_rows or total >= most_bytes:
            yield Chunk(numbers, held, total)
            numbers, held, total = [], [], 0
    if held:
        yield Chunk(numbers, held, total)


class RowSource(ABC):
    header: list[str]
    header_row = 1
    format: Format
    delimiter: str | None = None
    encoding = "utf-8"
    all_text = False
    has_exact_text = False
    """Whether text is deliberate, so that neither its spaces nor `NA` are tidied away."""
    kinds: Sequence[Kind] | None = None
    """Each column's, if the file declares them. Then it knows its `count` of rows too."""
    count = 0

    def __init__(self, name: str) -> None:
        self.name = name
        self.notes: dict[str, str] = {}
        """By topic, so that a second pass repeats none."""

    @abstractmethod
    def batches(self, size: int) -> Iterator[Batch]:
        """The data rows from the top, at most `size` at a time, and fewer if they are long."""

    @property
    def has_slabs(self) -> bool:
        return False

    def parts(self, size: int, *, is_aligned: bool = False) -> Iterator[Batch | Slab]:
        """The same rows, as slabs where that pays. If aligned, each slab is so many whole batches."""
        return self.batches(size)

    @abstractmethod
    def sample(self) -> Batch:
        """The first data rows."""

    @abstractmethod
    def extra(self) -> str | None:
        """After a whole pass: something that the file holds besides the table, and that writing it back would lose."""

    @property
    def batch_rows(self) -> int:
        return max(1, min(BATCH_ROWS, _BATCH_CELLS // max(1, len(self.header))))

    def as_sheet(self) -> Sheet | None:
        return None

    def repeated_name_hint(self) -> str:
        return "give each its own name, or if this is not the header, give --header-row"

    def error(self, row: int, problem: str, hint: str) -> TableError:
        return TableError(f"{self.name}, row {row}: {problem}", hint)
