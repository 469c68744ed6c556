"""An open table: its columns, their types, and its rows as values."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from escalate._tables.errors import TableError, quoted
from escalate._tables.options import DateOrder, ReadOptions
from escalate._tables.reading import verdicts
from escalate._tables.reading.converting import Converter
from escalate._tables.reading.expectations import fitted
from escalate._tables.reading.forms import Kind
from escalate._tables.reading.origin import Origin
from escalate._tables.reading.source import SLAB_ROWS, Batch, RowSource, Slab
from escalate._tables.reading.tally import DATES, Tally
from escalate._tables.reading.time_columns import judge_times
from escalate._tables.reading.verdicts import Doubt, Verdict, text_option
from exprlang._bridge.analysis import Use
from exprlang._bridge.quoting import did_you_mean

_T = TypeVar("_T")
_Part = TypeVar("_Part", bound=Batch | Slab)
_SURVEY_ROWS = 1000  # Few enough to stay in the processor's cache.
_GUESSES_LISTED = 10


class Block(NamedTuple):
    """A batch of rows, with no object for each."""

    numbers: Sequence[int]  # As a spreadsheet counts: the file's first row is 1.
    cells: list[list[Any]]
    values: list[dict[str, object]]


def rows_only(blocks: Iterable[object]) -> Iterator[Block]:
    """For what has not asked for columns."""
    for block in blocks:
        assert isinstance(block, Block)
        yield block


@dataclass(frozen=True, slots=True)
class Survey:
    kinds: Mapping[str, Kind]
    cautions: list[str]
    rows: int
    converters: Mapping[int, Converter]


class Table:
    """`header` is the row of names as written; `columns` has the names that formulas use."""

    def __init__(self, source: RowSource, options: ReadOptions, origin: Origin) -> None:
        self._source, self._options = source, options
        self.name, self.format, self.encoding, self.origin = source.name, source.format, source.encoding, origin
        self.as_sheet = source.as_sheet
        self.header = source.header
        self.columns = [column_name(cell) for cell in self.header]
        self.delimiter = source.delimiter
        for name, count in Counter(filter(None, self.columns)).items():
            if count > 1:
                problem = f"{count} columns are named {quoted(name)}"
                raise source.error(source.header_row, problem, source.repeated_name_hint())
        self.aliases: dict[str, str] = {}
        """Other names for columns, each with its column's own."""
        self.absent: list[str] = []
        """Names that are no columns, and that are blank in every row."""
        self.as_text: dict[str, str] = {}
        """Columns that are text whatever their cells, each with a note that says why."""
        self._taken = self._in_other_case(options.text or ())
        self._verbatim = {self._taken.get(name, name) for name in options.text or ()}
        for name in sorted(self._verbatim.difference(self.columns)):
            raise TableError(f"--text names {quoted(name)}, which is not a column", did_you_mean(name, self.columns))
        self._surveyed: list[Tally] = []

    @property
    def names(self) -> list[str]:
        return [*self.columns, *self.aliases, *self.absent]

    def know_as(self, names: Iterable[str], *, or_blank: Iterable[str] = ()) -> None:
        """Let each name that is no column stand for the one column that differs from it only in case, if any."""
        self.aliases = self._in_other_case(names)
        known = {*self.columns, *self.aliases}
        self.absent = [name for name in dict.fromkeys(or_blank) if name not in known]

    @property
    def decimal_mark(self) -> str | None:
        if self.delimiter is None:
            return None
        return self._options.decimal_mark or _only(verdicts.shown_marks([*self._sampled, *self._surveyed])) or "."

    @property
    def source(self) -> RowSource:
        return self._source

    def is_text(self, at: int) -> bool:
        """Whether an option makes the column text."""
        return self.columns[at] in self._verbatim

    def notes_on_names(self) -> list[str]:
        taken = self._taken | self.aliases
        notes = [
            f"{quoted(name)} is taken for the column {quoted(own)}, which differs only in case"
            for name, own in taken.items()
        ]
        for name in self.absent:
            blank = f"there is no column {quoted(name)}, so it is blank in every row"
            notes.append("; ".join(filter(None, (blank, did_you_mean(name, self.columns)))))
        return notes

    def extra(self) -> str | None:
        """After a survey: something that the file holds besides the table, and that writing it back would lose."""
        return self._source.extra()

    def judge(self, names: Collection[str]) -> dict[str, tuple[Kind, Tally]]:
        """What these columns hold, going by their cells alone. It takes a pass, and leaves out the ambiguous."""
        places = [at for at, name in enumerate(self.columns) if name in names]
        found = {}
        for at, tally in self._tally_all(places)[0].items():
            name = self.columns[at]
            verdict = Verdict(Kind.TEXT) if name in self._verbatim else self._judge(name, tally, is_needed=True)
            if isinstance(verdict, Verdict):
                is_text = verdict.kind is Kind.OTHER and not tally.has_native_cells
                found[name] = Kind.TEXT if is_text else verdict.kind, tally
        return found

    def survey(
        self, *, needed: Collection[str], wanted: Collection[str] = (), uses: Mapping[str, Sequence[Use]] | None = None
    ) -> Survey:
        """Check every row and type the columns. An ambiguous column is an error if `needed`, and text if `wanted`."""
        verbatim, asked = self._verbatim, {*needed, *wanted}
        aliases = {alias: column for alias, column in self.aliases.items() if alias in asked}
        needed, uses = {self.aliases.get(name, name) for name in needed}, self._by_column(uses or {})
        places = [at for at, name in enumerate(self.columns) if name in needed or name in wanted]
        tallies, rows = self._tally_all([at for at in places if self.columns[at] not in verbatim])
        self._surveyed = list(tallies.values())

        read = {self.columns[at]: tallies.get(at) for at in places if self.columns[at] in needed}
        times = {} if self._source.kinds else judge_times(read, uses)
        converters, cautions, guesses = {}, list(self._source.notes.values()), []
        cautions += self.notes_on_names()
        for at in places:
            name = self.columns[at]
            if name in verbatim:
                converters[at] = Converter(name, Verdict(Kind.TEXT), [], is_verbatim=True)
                continue
            verdict = times.get(name) or self._judge(name, tallies[at], is_needed=name in needed)
            if name in self.as_text:
                verdict = replace(verdicts.judge_text(name, tallies[at]), caution=self.as_text[name])
            if isinstance(verdict, Doubt):
                if name in needed:
                    hint = f"{verdict.fix}, or read the column as text with {text_option(name)}"
                    raise self._source.error(verdict.row, verdict.problem, hint)
                verdict = Verdict(Kind.TEXT)
            if name not in needed:
                verdict = replace(verdict, blanks=frozenset())  # `NA` among text is passed on.
            else:
                verdict = fitted(name, verdict, tallies[at], uses.get(name, ()))
            if verdict.caution and (name in needed or verdict.kind in DATES):  # Dates are written as they were read.
                cautions.append(verdict.caution)
            is_typed = bool(self._source.kinds) and name not in self.as_text
            converters[at] = Converter(
                name, verdict, tallies[at].stretches, self._options.decimal, False, name not in needed, is_typed
            )
            is_noted = verdict.caution and verdict.kind in DATES
            if name not in needed and not is_noted and (guess := verdicts.guessed_cell(tallies[at], verdict)):
                value = converters[at].convert([guess.row], [guess.cell])[0]
                guesses.append(f"{quoted(guess.cell)} in column {quoted(name)} as {value}")
        if guesses:
            listed = ", ".join(guesses[:_GUESSES_LISTED]) + ", and more" * (len(guesses) > _GUESSES_LISTED)
            cautions.append(f"the output has values, such as {listed}; to keep a column as it is, name it with --text")
        kinds = {each.name: each.verdict.kind for each in converters.values()}
        return Survey(kinds | {alias: kinds[own] for alias, own in aliases.items()}, cautions, rows, converters)

    def blocks(self, survey: Survey) -> Iterator[Block]:
        """The rows, each with the values of the surveyed columns."""
        for batch in self._counted(survey, self._source.batches(self._source.batch_rows)):
            yield self.block(survey, batch)

    def parts(self, survey: Survey) -> Iterator[Block | Slab]:
        """The same, but with slabs where the file has them."""
        for part in self._counted(survey, self._source.parts(self._source.batch_rows)):
            yield from part.pieces(SLAB_ROWS) if isinstance(part, Slab) else [self.block(survey, part)]

    def blocks_of(self, survey: Survey, slab: Slab) -> Iterator[Block]:
        return (self.block(survey, batch) for batch in slab.batches(self._source.batch_rows))

    def block(self, survey: Survey, batch: Batch) -> Block:
        blank_row: dict[str, object] = dict.fromkeys([*survey.kinds, *self.absent])
        numbers, rows = batch
        values = [blank_row.copy() for _ in rows]
        for at, converter in survey.converters.items():
            name, cells = converter.name, list(map(itemgetter(at), rows))
            for scope, value in zip(values, converter.convert(numbers, cells), strict=True):
                scope[name] = value
        for alias in survey.kinds.keys() & self.aliases:
            for scope in values:
                scope[alias] = scope[self.aliases[alias]]
        return Block(numbers, rows, values)

    def _counted(self, survey: Survey, parts: Iterable[_Part]) -> Iterator[_Part]:
        count = 0
        for part in parts:
            count += len(part.numbers if isinstance(part, Slab) else part[1])
            if count > survey.rows:
                break
            yield part
        if count != survey.rows:
            raise TableError(f"{self._source.name} changed while it was being read", "run the command again")

    def _by_column(self, uses: Mapping[str, Sequence[Use]]) -> Mapping[str, Sequence[Use]]:
        merged: dict[str, list[Use]] = defaultdict(list)
        for name, each in uses.items():
            own = self.aliases.get(name, name)
            merged[own] += (
                use._replace(other=self.aliases[use.other]) if use.other in self.aliases else use for use in each
            )
        return merged

    def _in_other_case(self, names: Iterable[str]) -> dict[str, str]:
        spellings = defaultdict(list)
        for column in self.columns:
            spellings[column.casefold()].append(column)
        return {name: found[0] for name in names if len(found := spellings[name.casefold()]) == 1 and found != [name]}

    def _tally_all(self, places: Collection[int]) -> tuple[dict[int, Tally], int]:
        source = self._source
        if source.kinds:
            return self._tally([source.sample()], places)[0], source.count
        try:
            return self._tally(source.parts(_SURVEY_ROWS, is_aligned=True), places)
        except TableError:
            if source.has_slabs:  # A slab is read far ahead, so this may not be the file's first fault.
                self._tally(source.batches(_SURVEY_ROWS), ())
            raise

    def _tally(self, parts: Iterable[Batch | Slab], places: Iterable[int]) -> tuple[dict[int, Tally], int]:
        tallies, count = {at: Tally() for at in places}, 0
        for part in parts:
            if isinstance(part, Slab):
                from escalate._tables.columnar.survey import add_slab

                count += len(part.numbers)
                add_slab(part, tallies, min(_SURVEY_ROWS, self._source.batch_rows))
                continue
            numbers, rows = part
            count += len(rows)
            for at, tally in tallies.items() if rows else ():
                tally.add(numbers, list(map(itemgetter(at), rows)), all_text=self._source.all_text)
        return tallies, count

    def _judge(self, name: str, tally: Tally, *, is_needed: bool) -> Verdict | Doubt:
        if self._source.kinds:
            return Verdict(self._source.kinds[self.columns.index(name)])
        family, is_json = verdicts.family_of(tally), self._source.has_exact_text
        if family is Kind.OTHER or (not is_needed and not self._source.all_text):
            return Verdict(Kind.OTHER)  # The file's own types are passed on.
        if family is Kind.DATE:
            return verdicts.judge_dates(name, tally, self._options.dates, self._files_order)
        if family is Kind.BOOLEAN:
            return verdicts.judge_booleans(name, tally)
        if family is Kind.TEXT:
            verdict = verdicts.judge_text(name, tally)
            return replace(verdict, kind=Kind.OTHER) if is_json and not tally.has_native_cells else verdict
        is_quoted = is_json and not tally.has_native_cells and not tally.count(lambda f: f.marks and f.whole != ".,")
        if is_quoted and any(other.has_native_cells and other.of_kind(Kind.FLOAT) for other in self._sampled):
            return Verdict(Kind.OTHER, caution=f"column {quoted(name)} is text, because its digits are in quotes")
        if not is_needed and verdicts.is_more_than_numbers(tally):
            return Verdict(Kind.TEXT)
        return verdicts.judge_numbers(name, tally, self._options.decimal_mark, self._files_mark)

    def _files_mark(self, has_points: bool) -> str | None:
        shown = verdicts.shown_marks([*self._sampled, *self._surveyed])
        if has_points and self.delimiter != ";":  # 1.234 needs no evidence, unless the file speaks against it.
            return _only(shown) or "."
        return _only(shown or verdicts.shown_marks(self._everything))

    def _files_order(self) -> DateOrder | None:
        return _only(verdicts.shown_orders(self._everything))

    @cached_property
    def _sampled(self) -> list[Tally]:
        return list(self._tally([self._source.sample()], self._witnesses())[0].values())

    @cached_property
    def _everything(self) -> list[Tally]:
        """It costs another pass, so it is only for a column that cannot settle itself."""
        return list(self._tally_all(self._witnesses())[0].values())

    def _witnesses(self) -> list[int]:
        return [at for at, name in enumerate(self.columns) if name not in self._verbatim]


def column_name(cell: str) -> str:
    name = re.sub(r"\s*[\r\n\u00a0]\s*", " ", cell.replace("\ufeff", "").replace("\u200b", "").strip()[:10_000])
    return unicodedata.normalize("NFC", name)


def _only(found: set[_T]) -> _T | None:
    return next(iter(found)) if len(found) == 1 else None
