"""`exprlang report`: fields over groups of a table's rows."""

from typing import Annotated

from escalate._cli.options.reading import Reading, TableArgument
from escalate._cli.options.tables import Computing, FormulasFileOption, Writing, name_option, pair_option
from escalate._cli.output.messages import UsageError, reported, tell
from escalate._cli.table_job import CommandJob, open_job
from escalate._tables.computing.grouping import Grouping
from escalate._tables.computing.pivoting import Pivot
from escalate._tables.definitions import BadFormula, Formulas
from escalate._tables.errors import quoted
from escalate._tables.formulas.files import load_formulas
from escalate._tables.writing import Layout, in_place
from exprlang import FormulaError


def report(
    path: TableArgument,
    *,
    by: Annotated[list[str] | None, name_option("--by", "Group the rows by this column or derived value.")] = None,
    pivot: Annotated[
        list[str] | None, name_option("--pivot", "Group by this too, and give each of its values a column.")
    ] = None,
    fields: Annotated[
        list[str] | None, pair_option("--field", "A value for each group, in which each column is a list.")
    ] = None,
    file: FormulasFileOption = None,
    computing: Computing,
    writing: Writing,
    reading: Reading,
) -> None:
    """Summarise a table, with one row for each group.

    Example: exprlang report orders.csv --by region --field revenue '=SUM(Amount)' --sort revenue --desc
    """
    with reported():
        formulas = computing.formulas(fields, by, pivot)
        if file:
            writing.require_other_than(file)
            formulas = load_formulas(file).overlaid(formulas)
        if formulas.pivot and not formulas.fields:
            hint = "write it as --by month --pivot region --field revenue '=SUM(Amount)'"
            raise UsageError(f"{formulas.pivot[0].place} needs a --field to fill its columns", hint)
        if not formulas.fields and not formulas.by:
            raise UsageError("a report needs --field or --by", "write it as --by region --field revenue '=SUM(Amount)'")
        try:
            with open_job(path, formulas, computing, reading, writing, is_report=True) as job:
                _write_groups(job, job.of_groups)
        except BadFormula as bad:
            _explain_early_use(bad.error, formulas)
            raise


def _write_groups(job: CommandJob, formulas: Formulas) -> None:
    if job.is_in_place:
        raise in_place.loss(job.table, "its rows, as a report has only their groups")
    grouping = Grouping(job.rows, formulas)
    job.failures.append(grouping.failures)
    pivot = Pivot(grouping.by, formulas.pivot, grouping.outputs) if formulas.pivot else None
    if not pivot:
        job.sort_columns(grouping.names)
    job.prepare(grouping.reads, grouping.formulas, writes_cells=False)
    rows = job.computed_fast(grouping.required)
    groups = grouping.summarise(pivot.watch(rows) if pivot else rows, job.spellings())
    tell(*(f"note: {line}" for line in grouping.near_twins(groups)))
    names, blocks = pivot.spread(groups.values) if pivot else (grouping.names, iter([groups]))
    if pivot:
        job.sort_columns(names)  # Only now are they known.
    job.write(Layout([], [], names), blocks)


def _explain_early_use(error: FormulaError, formulas: Formulas) -> None:
    if error.code == "unknown-field" and error.span:
        name = error._source[error.span.start : error.span.end].strip("{}")
        if name in formulas.fields or name in formulas.windows:
            error.hint = (
                f"{quoted(name)} exists only once the rows are grouped: use --derive for a value of each row, "
                "or pipe the report into `exprlang run -` to filter its groups"
            )
