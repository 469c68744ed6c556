"""`exprlang run`: fields and a filter over a table."""

from typing import Annotated

from escalate._cli.options.reading import Reading, TableArgument
from escalate._cli.options.tables import Computing, FormulasFileOption, Writing, pair_option
from escalate._cli.output.messages import UsageError, reported
from escalate._cli.table_job import open_job
from escalate._tables.formulas.files import load_formulas


def run(
    path: TableArgument,
    *,
    fields: Annotated[list[str] | None, pair_option("--field", "A column to compute; others can use it.")] = None,
    file: FormulasFileOption = None,
    computing: Computing,
    writing: Writing,
    reading: Reading,
) -> None:
    """Compute fields for every row of a table.

    Example: exprlang run orders.csv --field net 'price * qty' --where 'net > 100'
    """
    with reported():
        formulas = computing.formulas(fields)
        if file:
            writing.require_other_than(file)
            formulas = load_formulas(file).overlaid(formulas)
        if formulas.keys:
            raise UsageError(f"{formulas.keys[0].place}: `run` does not group rows", "use `exprlang report`")
        with open_job(path, formulas, computing, reading, writing) as job:
            sort_columns = job.sort_columns(job.rows.row_names)
            job.prepare(sort_columns, writes_cells=True)
            most = None if writing.sort else writing.limit
            blocks = job.computed_fast({}) if job.writes_columns else job.computed(sort_columns, most=most)
            job.write(job.row_layout(), blocks)
