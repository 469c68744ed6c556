"""`exprlang test`: the tests in files of rules or formulas."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from escalate._cli.options.language import Language
from escalate._cli.output.messages import ExitCode, UsageError, reported, tell
from escalate._tables.definitions import Formulas
from escalate._tables.errors import quoted
from escalate._tables.rules.files import load_rules
from escalate._tables.rules.loading import flow_of
from escalate._tables.rules.testing import Results, run_tests
from exprlang._bridge.quoting import printable

_MOST_LISTED = 50


def try_out(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="TOML files of rules or formulas, with tests.")
    ],
    *,
    strict: Annotated[bool, typer.Option("--strict", help="Fail too if no test reaches some rule or row.")] = False,
    language: Language,
) -> None:
    """Run the tests in files of rules or formulas, and name the rules and table rows that no test reaches.

    Example: exprlang test approvals.toml
    """
    passes = True
    with reported(), language.open_engine() as engine:
        for file in files:
            rules = load_rules(file, or_formulas=True)
            if not rules.cases(False):
                hint = "in a TOML file, start each with a line [[tests]], followed by row = {…} and expect = {…}"
                raise UsageError(f"{file} has no tests", hint)
            rules = replace(rules, formulas=rules.formulas.overlaid(Formulas(setting=language.setting())))
            results = run_tests(rules, flow_of(rules, engine, lambda note: tell(f"note: {note}")))
            print(*map(printable, _lines(file, results)), sep="\n")
            passes &= not results.failures and not (strict and results.unreached)
    if not passes:
        raise typer.Exit(ExitCode.FORMULA)


def _lines(file: Path, results: Results) -> Iterator[str]:
    for failure in results.failures:
        yield f"{failure.case.locate()}: {quoted(failure.case.name)} failed"
        yield from (f"  {line}" for line in (str(failure.error).splitlines() if failure.error else failure.problems))
    yield from (f"no test reaches {label}" for label in results.unreached[:_MOST_LISTED])
    if (more := len(results.unreached) - _MOST_LISTED) > 0:
        yield f"no test reaches {more:,} more"
    reached = f", and reach {results.rules - len(results.unreached):,} of {results.rules:,} rules" * bool(results.rules)
    yield f"{file}: {results.count - len(results.failures):,} of {results.count:,} tests pass{reached}"
