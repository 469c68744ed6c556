"""Computes formulas over a table, from typing its columns to counting the failures. The commands and the playground
share it, so that they cannot differ.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from escalate._tables.computing.blocks import RowErrors
from escalate._tables.computing.passes import blocks_or_columns
from escalate._tables.computing.rows import Computation
from escalate._tables.definitions import Formulas, Named, Source, in_written_order
from escalate._tables.formulas.aggregates import AggregateWatch, LoneCall
from escalate._tables.formulas.constants import with_constants
from escalate._tables.formulas.inputs import fields_read, match_names
from escalate._tables.formulas.levels import require_used, split_report
from escalate._tables.lookups.loading import Lookups
from escalate._tables.options import Format
from escalate._tables.reading import Block, Table, rows_only
from escalate._tables.writing import Layout, in_place, needs_values
from exprlang import Environment, Formula
from exprlang._bridge.analysis import find_uses
from exprlang._bridge.formulas import Evaluator

if TYPE_CHECKING:
    from escalate._tables.columnar.computing import Columns, Task
    from escalate._tables.rules.policy import Policy

_Rows = TypeVar("_Rows", bound="Block | Columns")
_SANDBOX_TRIAL = '"".title()'


class Listener:
    """Hears what a job has to say. This one ignores it all."""

    def note(self, *lines: str) -> None:
        """What the user should know of how the table was read."""

    def warn(self, warning: LoneCall) -> None:
        """A formula is probably not what its author meant."""

    def show(self, text: str) -> None:
        """What the job is doing, until `clear`."""

    def clear(self) -> None:
        """What was shown is done."""

    def track(self, activity: str, blocks: Iterable[_Rows], total: int) -> Iterator[_Rows]:
        """Passes on the blocks of one pass over `total` rows."""
        return iter(blocks)


class Job:
    """`format` is the output's. In a report, the fields and some windows are `of_groups`."""

    def __init__(
        self,
        table: Table,
        lookups: Lookups,
        formulas: Formulas,
        open_engine: Callable[[Environment], Evaluator],
        listener: Listener,
        format: Format,
        *,
        names: Iterable[str] = (),
        policy: "Policy | None" = None,
        is_report: bool = False,
        is_in_place: bool = False,
        started: datetime | None = None,
    ) -> None:
        """`names` are the columns and fields that options name."""
        self.table, self._listener, self._format, self.is_in_place = table, listener, format, is_in_place
        # Every row has the same `today()`, though the run may pass midnight.
        self._started = now = started or datetime.now(UTC)
        environment = Environment(**formulas.setting.options, clock=lambda: now)
        engine = with_constants(open_engine(environment), formulas.setting)
        names = [*formulas.names(table.columns), *names]
        later, given = (policy.sources(engine), policy.given) if policy else ([], [])
        match_names(table, [*formulas.sources, *(("", each) for each in later)], names, engine, given)
        engine = lookups.load(engine, formulas, later)
        listener.note(*lookups.notes)
        reads = partial(fields_read, evaluator=engine)
        self._formulas, self.of_groups = split_report(formulas, reads) if is_report else (formulas, Formulas())
        self.rows = Computation(engine, table.names, self._formulas)
        if is_report:
            require_used(self._formulas, self.of_groups, reads)
        self.failures = [self.rows.failures]
        self._watch = AggregateWatch()

    def prepare(self, also_read: Iterable[str], later: Iterable[Named] = (), *, writes_cells: bool) -> int:
        """Check the whole table, type the columns that will be read, and find the totals. Gives its count of rows.

        `later` has the formulas that follow those of the rows.
        """
        self._listener.show("checking the table")
        wanted = self.rows.columns if writes_cells and needs_values(self._format) and not self.is_in_place else ()
        uses = find_uses(self.rows.named_formulas, [*self.rows.conditions, *later])
        self._survey = self.table.survey(needed=self.rows.inputs(also_read), wanted=wanted, uses=uses)
        self._listener.clear()
        if self.is_in_place:
            in_place.require_only_table(self.table)
        self._listener.note(*self._survey.cautions)
        self.rows.look_ahead(self._read, has_slabs=self.table.source.has_slabs)
        if count := len(self.rows.left_out):
            self._listener.note(f"the totals leave out {count:,} row{'s' * (count > 1)} with a stray cell")
        return self._survey.rows

    def spellings(self) -> dict[str, Mapping[bool, str]]:
        """How each column writes true and false. A format with types has its own way for those two words."""
        is_typed = needs_values(self._format)
        spellings = {
            each.name: each.verdict.spellings
            for each in self._survey.converters.values()
            if each.name not in (*self._formulas.derive, *self._formulas.windows)
            and not (is_typed and {word.lower() for word in each.verdict.spellings.values()} <= {"true", "false"})
        }
        return spellings | {alias: spellings[own] for alias, own in self.table.aliases.items() if own in spellings}

    def computed(
        self,
        required: Mapping[str, str],
        *,
        most: int | None = None,
        then: Callable[[Block, RowErrors], Block] | None = None,
        formulas: Sequence[tuple[Source, Formula]] = (),
    ) -> Iterator[Block]:
        """The first `most` rows that pass the conditions, after `then`, which evaluates `formulas` on them."""
        if self._survey.rows and any(formula.tier != "fast" for _, formula in formulas):
            # No row may reach such a formula until output has begun.
            self.rows.evaluator.compile(_SANDBOX_TRIAL).evaluate()
        self._watch = AggregateWatch([*self.rows.row_formulas, *formulas])
        for given in self.rows.sliced(rows_only(self._read("computing")), formulas):
            block, result = self._compute(given, required, most, then)
            if result.values:
                yield result
            if most is not None and (most := most - len(block.values)) <= 0:
                break
        self._warn_of_aggregates()

    def computed_fast(self, required: Mapping[str, str]) -> "Iterator[Block | Columns]":
        """All the rows that pass the conditions, as columns where the table allows that."""
        if not self.table.source.has_slabs or not (task := self.rows.task(required)):
            yield from self.computed(required)
            return
        self._watch = AggregateWatch(self.rows.row_formulas)
        parts = blocks_or_columns(self.table, self._survey, task, lambda _: self._watch.is_watching)
        for given in self.rows.sliced(self._listener.track("computing", parts, self._survey.rows)):
            if isinstance(given, Block):
                yield self._compute(given, required)[0]
            elif len(given.troubled):
                troubled = self.table.block(self._survey, given.slab.batch(given.troubled.to_list()))
                yield replace(given, failed=self._compute(troubled, required)[0])
            else:
                yield given
        self._warn_of_aggregates()

    def _compute(
        self,
        given: Block,
        required: Mapping[str, str],
        most: int | None = None,
        then: Callable[[Block, RowErrors], Block] | None = None,
    ) -> tuple[Block, Block]:
        """The rows that pass, and what `then` makes of them."""
        errors: RowErrors = defaultdict(dict)
        block = self.rows.compute(given, errors, required, most)
        if self.is_in_place:
            in_place.require_rows(self.table, errors, block.numbers)
        if self._watch.add(given.values) and block.values:
            self._warn_of_aggregates()
        result = then(block, errors) if then else block
        self.rows.count(errors, given.numbers)
        return block, result

    def _warn_of_aggregates(self) -> None:
        for warning in self._watch.warnings():
            self._listener.warn(warning)

    def finish(self) -> None:
        """After the last row that is wanted. Only then are the warnings and the failures complete."""
        self._warn_of_aggregates()
        self.rows.count(defaultdict(dict), list(self.rows.left_out))  # Those past --limit.

    def inputs_of(self, block: Block) -> list[dict[str, object]]:
        """The values that the rows' formulas were given, which a field may have replaced since."""
        return self.table.block(self._survey, (list(block.numbers), block.cells)).values

    def row_layout(self, added: Sequence[str] = ()) -> Layout:
        """A derived value is not written, unless it has taken the place of a column."""
        replaced = [name for name in self._formulas.derive if name in {*self.table.columns, *self.table.aliases}]
        table, fields = self.table, [*replaced, *in_written_order(self._formulas, self.rows.windowed), *added]
        return Layout(table.header, table.columns, fields, table.aliases, in_place=self.is_in_place)

    def _read(self, activity: str, task: "Task | None" = None) -> "Iterator[Block | Columns]":
        parts: Iterable[Block | Columns] = self.table.blocks(self._survey)
        if task:
            parts = blocks_or_columns(self.table, self._survey, task, lambda columns: len(columns.troubled) > 0)
        return self._listener.track(activity, parts, self._survey.rows)
