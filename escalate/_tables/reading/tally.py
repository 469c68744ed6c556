"""What a column's cells show about its type, gathered in nearly constant memory."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, NamedTuple

from escalate._tables.options import DateOrder
from escalate._tables.reading.dates import UNORDERED, read_day
from escalate._tables.reading.forms import (
    CLOCK,
    LONGEST_VALUE,
    TEXT,
    TRUTHS,
    Form,
    Kind,
    form_of,
    form_of_text,
    shapes_of,
)
from escalate._tables.reading.times import read_duration, time_of_day

NUMBERS = (Kind.INTEGER, Kind.FLOAT)
DATES = (Kind.DATE, Kind.DATETIME, Kind.ZONED_DATETIME)
_WORDS_KEPT = 200
_DATES_PROBED = 50


class Example(NamedTuple):
    row: int
    cell: str


class Stretch(NamedTuple):
    """The forms from this row on, which say what shortcut can convert the cells."""

    row: int
    forms: frozenset[Form]


class Tally:
    def __init__(self) -> None:
        self.forms: Counter[Form] = Counter()
        self.examples: dict[Form, Example] = {}
        self.stretches: list[Stretch] = []
        self.words: set[str] = set()
        """Some of the short cells that are no numbers or dates."""
        self.seen: set[str] = set()
        """Some of the shapes that are counted, for whoever wants to keep them."""
        self.truths: set[str] = set()
        self.spellings: dict[bool, str] = {}
        self.has_native_cells = False
        self.orders: Counter[DateOrder] = Counter()
        """How many dates fit each order, with `order_examples` of those that fit no other."""
        self.order_examples: dict[DateOrder, Example] = {}
        self.unordered = 0
        self.has_real_dates: bool | None = None
        self.ambiguous_date: Example | None = None
        self.has_durations = False
        """Whether a cell such as 26:15 is no time of day."""

    def add(self, numbers: Sequence[int], cells: Sequence[Any], *, all_text: bool) -> None:
        if all_text or set(map(type, cells)) == {str}:
            self._begin(numbers[0], self._add_text(numbers, cells))
            return
        self._begin(numbers[0], {Form(Kind.OTHER)})
        # Dates have two kinds within one type, so they are judged one by one.
        keys = [form_of(cell) if hasattr(cell, "tzinfo") else type(cell) for cell in cells]
        for key, count in Counter(keys).items():
            at = keys.index(key)
            if key is str:
                places = [at for at, other in enumerate(keys) if other is str]
                self._add_text([numbers[at] for at in places], [cells[at] for at in places])
                continue
            form = form_of(cells[at])
            self.forms[form] += count
            self.examples.setdefault(form, Example(numbers[at], str(cells[at])))
            self.has_native_cells |= form.kind is not Kind.BLANK

    def count(self, test: Callable[[Form], object]) -> int:
        return sum(count for form, count in self.forms.items() if test(form))

    def of_kind(self, *kinds: Kind) -> int:
        return self.count(lambda form: form.kind in kinds)

    @property
    def filled(self) -> int:
        return self.forms.total() - self.of_kind(Kind.BLANK, Kind.MISSING)

    def first(self, test: Callable[[Form], object]) -> Example:
        return min(example for form, example in self.examples.items() if test(form))

    def _begin(self, row: int, forms: set[Form]) -> None:
        if not self.stretches or self.stretches[-1].forms != forms:
            self.stretches.append(Stretch(row, frozenset(forms)))

    def _probe_dates(self, cells: Sequence[str]) -> None:
        """Part numbers such as 12-34-56 have the shape of dates."""
        shaped = [cell for cell, shape in zip(cells, shapes_of(cells), strict=True) if form_of(shape).kind in DATES]
        real = sum(form_of(cell).kind in DATES for cell in shaped)
        self.has_real_dates = len(shaped) < 3 or 2 * real >= len(shaped)

    def _add_text(self, numbers: Sequence[int], cells: Sequence[str]) -> set[Form]:
        def example_of(shape: str) -> Example:
            at = shapes.index(shape)
            return Example(numbers[at], cells[at].strip())

        forms = self._count(Counter(shapes := shapes_of(cells)), example_of)
        self.add_cells(numbers, cells, forms)
        return forms

    def add_shapes(self, row: int, counts: Mapping[str, int], example_of: Callable[[str], Example]) -> set[Form]:
        """For text from this row on, with the shapes in the order first seen. Gives their forms."""
        self._begin(row, forms := self._count(counts, example_of))
        return forms

    def _count(self, counts: Mapping[str, int], example_of: Callable[[str], Example]) -> set[Form]:
        forms, texts = set(), 0
        for shape, count in counts.items():
            form = form_of_text(shape)
            if form is TEXT:
                texts += count
                if len(shape) <= 5 and len(self.words) < _WORDS_KEPT:
                    self.words.add(shape.strip())
                if texts > count:
                    continue
            else:
                self.forms[form] += count
            forms.add(form)
            if form not in self.examples:
                self.examples[form] = example_of(shape)
            if form.kind is Kind.BOOLEAN:
                self.truths.add(shape.strip().lower())
                self.spellings.setdefault(TRUTHS[shape.strip().lower()], shape.strip())
            elif form.kind is Kind.MISSING:
                self.words.add(shape.strip())
        if texts:
            self.forms[TEXT] += texts
        return forms

    def needs_cells(self, forms: Set[Form]) -> bool:
        """Whether cells of these forms have more to show than their shapes."""
        dates = (form.is_ambiguous or self.has_real_dates is None for form in forms if form.kind in DATES)
        return any(dates) or (CLOCK in forms and not self.has_durations)

    def add_cells(self, numbers: Sequence[int], cells: Sequence[str], forms: Set[Form] | None) -> None:
        """For a batch whose shapes are counted already."""
        forms = set(map(form_of_text, set(shapes_of(cells)))) if forms is None else forms
        if self.has_real_dates is None and any(form.kind in DATES for form in forms):
            self._probe_dates(cells[:_DATES_PROBED])
        if any(form.is_ambiguous and form.kind in DATES for form in forms):
            self._add_orders(numbers, cells)
        if CLOCK in forms and not self.has_durations:
            spans = (read_duration(cell.strip()) for cell in set(cells) if len(cell) <= LONGEST_VALUE)
            self.has_durations = any(span and time_of_day(span) is None for span in spans)

    def _add_orders(self, numbers: Sequence[int], cells: Sequence[str]) -> None:
        def example(text: str) -> Example:
            found = (Example(row, text) for row, cell in zip(numbers, cells, strict=True) if text in cell)
            return next(found)

        days: Counter[str] = Counter()
        for cell, count in Counter(cells).items():
            if match := UNORDERED.search(cell):
                days[match[0]] += count
        for text, count in days.items():
            readings = {order: day for order in DateOrder if (day := read_day(text, order))}
            self.unordered += count if readings else 0
            for order in readings:
                self.orders[order] += count
            if len(set(readings.values())) > 1 and self.ambiguous_date is None:
                self.ambiguous_date = example(text)
            usual = readings.keys() - {DateOrder.YMD}
            if len(usual) == 1 and (order := usual.pop()) not in self.order_examples:
                self.order_examples[order] = example(text)
