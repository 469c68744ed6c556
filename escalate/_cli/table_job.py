"""The steps that `run`, `rules` and `report` share, from opening the table to counting the failures."""

import gc
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from escalate._cli.options.reading import Reading
from escalate._cli.options.tables import Computing, Writing
from escalate._cli.output.messages import ExitCode, UsageError, tell, tell_under
from escalate._cli.output.progress import Progress
from escalate._tables.computing.blocks import RowErrors
from escalate._tables.computing.failures import Failures
from escalate._tables.computing.passes import blocks_or_columns
from escalate._tables.computing.rows import Computation
from escalate._tables.computing.sorting import limit_blocks, sort_blocks
from escalate._tables.definitions import Formulas, Named, Source, in_written_order
from escalate._tables.errors import quoted
from escalate._tables.formulas.aggregates import AggregateWatch
from escalate._tables.formulas.constants import require_own_names, with_constants
from escalate._tables.formulas.inputs import fields_read, match_names
from escalate._tables.formulas.levels import require_used, split_report
from escalate._tables.formulas.names import require_known
from escalate._tables.lookups.loading import Lookups
from escalate._tables.reading import Block, Table, open_table, rows_only
from escalate._tables.reading.origin import status_of
from escalate._tables.writing import Layout, in_place, needs_values, takes_columns, write_table
from escalate._tables.writing.files import require_writable
from exprlang import Environment, Formula
from exprlang._bridge.analysis import find_uses

if TYPE_CHECKING:
    from escalate._tables.columnar.computing import Columns, Task
    from escalate._tables.rules.policy import Policy

# A block is tens of thousands of containers with no cycles, which the collector would search again and again.
_ALLOCATIONS_PER_COLLECTION = 200_000
_SANDBOX_TRIAL = '"".title()'


class Job:
    """In a report, the fields and some windows are `of_groups`. A job that runs `beside` another says nothing."""

    def __init__(
        self,
        stack: ExitStack,
        path: Path,
        formulas: Formulas,
        computing: Computing,
        reading: Reading,
        writing: Writing,
        policy: "Policy | None",
        is_report: bool,
        beside: "Job | None" = None,
    ) -> None:
        self._arguments = stack, path, computing, reading, writing
        self._tell: Callable[..., None] = (lambda *_: None) if beside else tell
        self._writing, self._format = writing, writing.checked_format()
        for key in () if formulas.windows else (*formulas.order, *formulas.partition):
            hint = "add a --window; to sort the output use --sort, and to group it, `exprlang report --by`"
            raise UsageError(f"{key.place} applies only to windows, and there is none", hint)
        self._is_on_screen = writing.path is None and sys.stdout.isatty()
        if writing.path:
            require_writable(writing.path)
        self._progress = Progress()
        stack.callback(self._progress.stop)
        if beside:
            self._progress.stop()
        options = reading.options(decimal=formulas.setting.decimal)
        self.table = stack.enter_context(open_table(path, options))
        self.is_in_place = writing.path is not None and self.table.origin.is_at(writing.path)
        require_own_names(formulas, self.table.columns)
        lookups = Lookups(stack, self.table, options)
        self._require_safe_output(lookups.open(formulas))
        # Every row has the same `today()`, though the run may pass midnight.
        self._started: datetime = beside._started if beside else datetime.now(UTC)
        started = self._started
        environment = Environment(**formulas.setting.options, clock=lambda: started)
        engine = with_constants(stack.enter_context(computing.open_engine(environment)), formulas.setting)
        names = [*formulas.names(self.table.columns), *(each.text for each in writing.sort_names)]
        later, given = (policy.sources(engine), policy.given) if policy else ([], [])
        match_names(self.table, [*formulas.sources, *(("", each) for each in later)], names, engine, given)
        engine = lookups.load(engine, formulas, later)
        self._tell(*(f"note: {line}" for line in lookups.notes))
        reads = partial(fields_read, evaluator=engine)
        self._formulas, self.of_groups = split_report(formulas, reads) if is_report else (formulas, Formulas())
        self.rows = Computation(engine, self.table.names, self._formulas)
        if is_report:
            require_used(self._formulas, self.of_groups, reads)
        self.failures = [self.rows.failures]
        self._watch = AggregateWatch()

    def beside(self, formulas: Formulas, policy: "Policy") -> "Job":
        """Another over the same table."""
        stack, path, computing, reading, writing = self._arguments
        return Job(stack, path, formulas, computing, reading, writing, policy, False, self)

    def sort_columns(self, known: Collection[str]) -> dict[str, str]:
        """Checks the names after --sort, and gives those that are columns of the table, each with a label."""
        require_known(self._writing.sort_names, known)
        return {name.text: name.label for name in self._writing.sort_names if name.text in self.rows.columns}

    def prepare(self, also_read: Iterable[str], later: Iterable[Named] = (), *, writes_cells: bool) -> None:
        """Check the whole table, type the columns that will be read, and find the totals.

        `later` has the formulas that follow those of the rows.
        """
        self._progress.show("checking the table")
        wanted = self.rows.columns if writes_cells and needs_values(self._format) and not self.is_in_place else ()
        uses = find_uses(self.rows.named_formulas, [*self.rows.conditions, *later])
        self._survey = self.table.survey(needed=self.rows.inputs(also_read), wanted=wanted, uses=uses)
        self._progress.clear()
        if self.is_in_place:
            in_place.require_only_table(self.table)
        self._tell(*(f"note: {caution}" for caution in self._survey.cautions))
        self.rows.look_ahead(self._read, has_slabs=self.table.source.has_slabs)
        if count := len(self.rows.left_out):
            self._progress.clear()
            self._tell(f"note: the totals leave out {count:,} row{'s' * (count > 1)} with a stray cell")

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
        self.warn_of_aggregates()

    def computed_fast(self, required: Mapping[str, str]) -> "Iterator[Block | Columns]":
        """All the rows that pass the conditions, as columns where the table allows that."""
        if not self.table.source.has_slabs or not (task := self.rows.task(required)):
            yield from self.computed(required)
            return
        self._watch = AggregateWatch(self.rows.row_formulas)
        parts = blocks_or_columns(self.table, self._survey, task, lambda _: self._watch.is_watching)
        for given in self.rows.sliced(self._progress.track("computing", parts, self._survey.rows)):
            if isinstance(given, Block):
                yield self._compute(given, required)[0]
            elif len(given.troubled):
                troubled = self.table.block(self._survey, given.slab.batch(given.troubled.to_list()))
                yield replace(given, failed=self._compute(troubled, required)[0])
            else:
                yield given
        self.warn_of_aggregates()

    @property
    def writes_columns(self) -> bool:
        """Whether `write` takes what `computed_fast` gives."""
        writing, format = self._writing, self.table.format if self.is_in_place else self._format
        return takes_columns(format) and not (writing.sort or writing.limit is not None or self._shows_table)

    @property
    def _shows_table(self) -> bool:
        return self._is_on_screen and not (self._writing.to or self._writing.as_json)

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
            self.warn_of_aggregates()
        result = then(block, errors) if then else block
        self.rows.count(errors, given.numbers)
        return block, result

    def warn_of_aggregates(self) -> None:
        for line in self._watch.warnings():
            self._progress.clear()
            self._tell(line)

    def row_layout(self, added: Sequence[str] = ()) -> Layout:
        """A derived value is not written, unless it has taken the place of a column."""
        replaced = [name for name in self._formulas.derive if name in {*self.table.columns, *self.table.aliases}]
        table, fields = self.table, [*replaced, *in_written_order(self._formulas, self.rows.windowed), *added]
        return Layout(table.header, table.columns, fields, table.aliases, in_place=self.is_in_place)

    def write(self, layout: Layout, blocks: "Iterator[Block | Columns]") -> None:
        writing = self._writing
        if self.is_in_place:
            blocks = map(partial(self._losing_no_cell, layout), blocks)
        if writing.sort:
            names = [name.text for name in writing.sort_names]
            blocks = sort_blocks(rows_only(blocks), names, writing.descending, writing.limit)
        elif writing.limit is not None:
            blocks = limit_blocks(rows_only(blocks), writing.limit)
        # The first rows are computed now, so that a sandbox that cannot start fails before anything is written.
        blocks = chain(list(islice(blocks, 1)), blocks)
        if self._shows_table:
            from escalate._cli.output.terminal import show_table  # Importing rich would slow every other use.

            show_table(sys.stdout, layout, self._then_clear(rows_only(blocks)))
            return
        if self._is_on_screen:
            self._progress.stop()
        notes = write_table(writing.path, self._format, layout, blocks, raw=writing.raw, table=self.table)
        self._tell(*(f"note: {line}" for line in notes))

    def _losing_no_cell(self, layout: Layout, block: "Block | Columns") -> "Block | Columns":
        if rows := block if isinstance(block, Block) else block.failed:
            in_place.require_cells(self.table, layout, rows)
        return block

    def _require_safe_output(self, lookups: Mapping[str, Table]) -> None:
        for name, table in () if self.is_in_place else lookups.items():  # A table may be joined to itself.
            if self._writing.path and table.origin.is_at(self._writing.path):
                raise UsageError(
                    f"-o names {self._writing.path}, which is the lookup {quoted(name)}", "give another name"
                )
            if self._writing.path is None and table.origin.is_file(status_of(sys.stdout)):
                raise UsageError(
                    f"standard output is the lookup {quoted(name)}, {table.name}", "name the output with -o"
                )
        if self._writing.path is None and self.table.origin.is_file(status_of(sys.stdout)):
            raise UsageError(f"standard output is the input, {self.table.name}", "name the output with -o")
        if self.is_in_place:
            in_place.require_same_format(self.table, self._format)
            if self._writing.limit is not None:
                raise in_place.loss(self.table, "the rows past --limit")

    def _read(self, activity: str, task: "Task | None" = None) -> "Iterator[Block | Columns]":
        parts: Iterable[Block | Columns] = self.table.blocks(self._survey)
        if task:
            parts = blocks_or_columns(self.table, self._survey, task, lambda columns: len(columns.troubled) > 0)
        return self._progress.track(activity, parts, self._survey.rows)

    def _then_clear(self, blocks: Iterator[Block]) -> Iterator[Block]:
        yield from blocks
        self._progress.clear()


@contextmanager
def open_job(
    path: Path,
    formulas: Formulas,
    computing: Computing,
    reading: Reading,
    writing: Writing,
    policy: "Policy | None" = None,
    *,
    is_report: bool = False,
) -> Iterator[Job]:
    """Ends with the count of what failed, and then the exit code is 1."""
    with ExitStack() as stack:
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        job = Job(stack, path, formulas, computing, reading, writing, policy, is_report)
        yield job
        job.warn_of_aggregates()
        job.rows.count(defaultdict(dict), list(job.rows.left_out))  # Those past --limit.
    sys.stdout.flush()
    if any(failures.count for failures in job.failures):
        _report(job.failures)
        raise typer.Exit(ExitCode.FORMULA)


def _report(all_failures: Iterable[Failures]) -> None:
    shown: set[tuple[str | None, str]] = set()
    for failures in filter(attrgetter("count"), all_failures):
        for heading, error in failures.describe():
            if error._origin and (error._origin, str(error)) in shown:  # A failed row has failed its group.
                tell(heading)
            else:
                tell_under(heading, error)
            shown.add((error._origin, str(error)))
        count = f"1 {failures.noun}" if failures.count == 1 else f"{failures.count:,} {failures.noun}s"
        numbering = " (rows are numbered as in a spreadsheet, counting the header)" if failures.noun == "row" else ""
        tell(f"{count} failed{numbering}")
