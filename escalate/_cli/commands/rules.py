"""`exprlang rules`: the rules that each row of a table matches."""

from pathlib import Path
from typing import Annotated

import typer

from escalate._cli.options.reading import Reading, TableArgument
from escalate._cli.options.tables import Computing, Writing
from escalate._cli.output.messages import reported
from escalate._cli.table_job import open_job
from escalate._tables.computing.matching import Matching
from escalate._tables.formulas.files import load_rules


def rules(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A TOML file of rules.")],
    path: TableArgument,
    *,
    first: Annotated[bool, typer.Option("--first", help="Stop at the first rule that a row matches.")] = False,
    matched: Annotated[bool, typer.Option("--matched", help="Leave out the rows that match no rule.")] = False,
    computing: Computing,
    writing: Writing,
    reading: Reading,
) -> None:
    """Apply rules to a table, and write each row once for each rule that it matches.

    Example: exprlang rules approvals.toml expenses.csv --first
    """
    with reported():
        writing.require_other_than(file)
        loaded = load_rules(file)
        formulas = loaded.formulas.overlaid(computing.formulas())
        of_rules = [source for rule in loaded.rules for source in rule.sources]
        with open_job(path, formulas, computing, reading, writing, of_rules) as job:
            matching = Matching(job.rows, loaded.rules, first=first, matched=matched)
            sort_columns = job.sort_columns([*job.rows.row_names, *matching.names])
            job.prepare(
                [*matching.reads, *sort_columns], [("", *each) for each in matching.row_formulas], writes_cells=True
            )
            most = None if writing.sort or matched else writing.limit
            blocks = job.computed(sort_columns, most=most, then=matching.match, formulas=matching.row_formulas)
            job.write(job.row_layout(matching.names), blocks)
