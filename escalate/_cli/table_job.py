"""What `run`, `rules` and `report` add to a job: its files, the terminal and the exit code."""

import gc
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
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
from escalate._tables.computing.failures import Failures
from escalate._tables.computing.sorting import limit_blocks, sort_blocks
from escalate._tables.definitions import Formulas
from escalate._tables.errors import quoted
from escalate._tables.formulas.constants import require_own_names
from escalate._tables.formulas.names import require_known
from escalate._tables.job import Job, Listener
from escalate._tables.lookups.loading import Lookups
from escalate._tables.options import Format
from escalate._tables.reading import Block, Table, open_table, rows_only
from escalate._tables.reading.origin import status_of
from escalate._tables.writing import Layout, in_place, takes_columns, write_table
from escalate._tables.writing.files import require_writable

if TYPE_CHECKING:
    from escalate._tables.columnar.computing import Columns
    from escalate._tables.rules.policy import Policy

# A block is tens of thousands of containers with no cycles, which the collector would search again and again.
_ALLOCATIONS_PER_COLLECTION = 200_000


class CommandJob(Job):
    """One that runs `beside` another says nothing."""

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
        beside: "CommandJob | None" = None,
    ) -> None:
        self._arguments = stack, path, computing, reading, writing
        self._writing, format = writing, writing.checked_format()
        for key in () if formulas.windows else (*formulas.order, *formulas.partition):
            hint = "add a --window; to sort the output use --sort, and to group it, `exprlang report --by`"
            raise UsageError(f"{key.place} applies only to windows, and there is none", hint)
        self._is_on_screen = writing.path is None and sys.stdout.isatty()
        if writing.path:
            require_writable(writing.path)
        self._progress = Progress()
        stack.callback(self._progress.stop)
        options = reading.options(decimal=formulas.setting.decimal)
        table = stack.enter_context(open_table(path, options))
        is_in_place = writing.path is not None and table.origin.is_at(writing.path)
        require_own_names(formulas, table.columns)
        lookups = Lookups(stack, table, options)
        _require_safe_output(writing, format, table, lookups.open(formulas), is_in_place)
        super().__init__(
            table,
            lookups,
            formulas,
            lambda environment: stack.enter_context(computing.open_engine(environment)),
            Listener() if beside else self._progress,
            format,
            names=[each.text for each in writing.sort_names],
            policy=policy,
            is_report=is_report,
            is_in_place=is_in_place,
            started=beside._started if beside else None,
        )

    def beside(self, formulas: Formulas, policy: "Policy") -> "CommandJob":
        """Another over the same table."""
        stack, path, computing, reading, writing = self._arguments
        return CommandJob(stack, path, formulas, computing, reading, writing, policy, False, self)

    def sort_columns(self, known: Collection[str]) -> dict[str, str]:
        """Checks the names after --sort, and gives those that are columns of the table, each with a label."""
        require_known(self._writing.sort_names, known)
        return {name.text: name.label for name in self._writing.sort_names if name.text in self.rows.columns}

    @property
    def writes_columns(self) -> bool:
        """Whether `write` takes what `computed_fast` gives."""
        writing, format = self._writing, self.table.format if self.is_in_place else self._format
        return takes_columns(format) and not (writing.sort or writing.limit is not None or self._shows_table)

    @property
    def _shows_table(self) -> bool:
        return self._is_on_screen and not (self._writing.to or self._writing.as_json)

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
        self._listener.note(*notes)

    def _losing_no_cell(self, layout: Layout, block: "Block | Columns") -> "Block | Columns":
        if rows := block if isinstance(block, Block) else block.failed:
            in_place.require_cells(self.table, layout, rows)
        return block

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
) -> Iterator[CommandJob]:
    """Ends with the count of what failed, and then the exit code is 1."""
    with ExitStack() as stack:
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        job = CommandJob(stack, path, formulas, computing, reading, writing, policy, is_report)
        yield job
        job.finish()
    sys.stdout.flush()
    if any(failures.count for failures in job.failures):
        _report(job.failures)
        raise typer.Exit(ExitCode.FORMULA)


def _require_safe_output(
    writing: Writing, format: Format, table: Table, lookups: Mapping[str, Table], is_in_place: bool
) -> None:
    for name, lookup in () if is_in_place else lookups.items():  # A table may be joined to itself.
        if writing.path and lookup.origin.is_at(writing.path):
            raise UsageError(f"-o names {writing.path}, which is the lookup {quoted(name)}", "give another name")
        if writing.path is None and lookup.origin.is_file(status_of(sys.stdout)):
            raise UsageError(f"standard output is the lookup {quoted(name)}, {lookup.name}", "name the output with -o")
    if writing.path is None and table.origin.is_file(status_of(sys.stdout)):
        raise UsageError(f"standard output is the input, {table.name}", "name the output with -o")
    if is_in_place:
        in_place.require_same_format(table, format)
        if writing.limit is not None:
            raise in_place.loss(table, "the rows past --limit")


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
