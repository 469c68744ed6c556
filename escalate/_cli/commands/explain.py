"""`exprlang explain`: the value of each part of one formula on one row."""

import json

import typer

from escalate._cli.options.row import FormulaArgument, RowOption, SetOption, read_fields
from escalate._cli.options.shared import (
    DEFAULT_SANDBOX,
    DecimalOption,
    DotsOption,
    JsonOption,
    ModulesOption,
    SandboxOption,
    open_engine,
)
from escalate._cli.output.messages import ExitCode, reported
from escalate._json.documents import explanation_document
from exprlang import Environment


def explain(
    formula: FormulaArgument,
    assignments: SetOption = None,
    row: RowOption = None,
    decimal: DecimalOption = False,
    dots: DotsOption = False,
    sandbox: SandboxOption = DEFAULT_SANDBOX,
    modules: ModulesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how a formula comes to its value, part by part. Starts no sandbox.

    Example: exprlang explain 'price * qty if qty else 0' --set price=2.5 --set qty=4
    """
    with reported():
        fields = read_fields(row, assignments, decimal=decimal)
        # Fields are not declared, so a branch that is skipped may read some that were not given.
        with open_engine(Environment(decimal=decimal, dots=dots), sandbox, modules) as engine:
            explanation = engine.compile(formula).explain(fields)
        print(json.dumps(explanation_document(explanation)) if as_json else explanation)
    if explanation.error:
        raise typer.Exit(ExitCode.FORMULA)
