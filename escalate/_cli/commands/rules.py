"""`exprlang rules`: the rules that each row of a table matches."""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from escalate._cli.options.reading import Reading, TableArgument
from escalate._cli.options.tables import Computing, Writing
from escalate._cli.output.messages import UsageError, reported, tell
from escalate._cli.table_job import CommandJob, open_job
from escalate._tables.computing.comparing import Comparing
from escalate._tables.computing.matching import Matching
from escalate._tables.rules.files import load_rules
from escalate._tables.rules.policy import Policy


def rules(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A TOML file of rules, or a decision table.")],
    path: TableArgument,
    *,
    first: Annotated[bool, typer.Option("--first", help="Stop at the first rule that a row matches.")] = False,
    matched: Annotated[bool, typer.Option("--matched", help="Leave out the rows that match no rule.")] = False,
    old: Annotated[
        Path | None, typer.Option("--compare", metavar="OLD", help="Write the rows that these rules decide otherwise.")
    ] = None,
    computing: Computing,
    writing: Writing,
    reading: Reading,
) -> None:
    """Apply rules to a table, and write each row once for each rule that it matches.

    Example: exprlang rules approvals.toml expenses.csv --first
    """
    with reported(), ExitStack() as stack:
        if old and matched:
            raise UsageError("--compare writes the rows that change, so --matched does not apply", "leave it out")
        policy, old_policy = _load(file, reading, writing), old and _load(old, reading, writing)
        if old and not path.is_file() and (str(path) == "-" or path.is_fifo()):
            path = _kept(path, stack)
        formulas = policy.rules.formulas.overlaid(computing.formulas())
        with open_job(path, formulas, computing, reading, writing, policy) as job:
            matching = Matching(job.rows, policy, first=first)
            names, then = matching.names, partial(matching.match, keeps_unmatched=not matched)
            comparing = _comparing(job, matching, old_policy, computing, first) if old_policy else None
            if comparing:
                names, then = comparing.names, partial(comparing.changed)
            sort_columns = job.sort_columns([*job.rows.row_names, *names])
            job.prepare([*matching.reads, *sort_columns], matching.later, writes_cells=True)
            most = None if writing.sort or matched or comparing else writing.limit
            blocks = job.computed(sort_columns, most=most, then=then, formulas=matching.row_formulas)
            job.write(job.row_layout(names), blocks)
            if comparing:
                for _ in blocks:  # The counts include the rows past --limit.
                    pass
                sys.stdout.flush()
                tell(*comparing.counts())


def _load(file: Path, reading: Reading, writing: Writing) -> Policy:
    writing.require_other_than(file)
    loaded = load_rules(file, reading.options(decimal=False), on_table=writing.require_other_than)
    tell(*(f"note: {line}" for line in loaded.notes))
    return Policy(loaded)


def _comparing(job: CommandJob, new: Matching, policy: Policy, computing: Computing, first: bool) -> Comparing:
    """The old rules read the table for themselves, just as in a run of their own."""
    if job.is_in_place:
        raise UsageError("-o names the input, and --compare writes only some of its rows", "give -o another name")
    formulas = policy.rules.formulas.overlaid(computing.formulas())
    # The new rules choose the rows, by conditions that may use their own fields.
    aside = job.beside(formulas if formulas.windows else replace(formulas, where=()), policy)
    old = Matching(aside.rows, policy, first=first)
    aside.prepare(old.reads, old.later, writes_cells=False)
    return Comparing(new, old, aside.computed({}, formulas=old.row_formulas), job.rows.row_names)


def _kept(pipe: Path, stack: ExitStack) -> Path:
    """A pipe can be read only once."""
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "input")
    with copy.open("wb") as file:
        shutil.copyfileobj(sys.stdin.buffer if str(pipe) == "-" else stack.enter_context(pipe.open("rb")), file)
    return copy
