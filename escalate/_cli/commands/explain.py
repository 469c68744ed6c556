"""`exprlang explain`: the value of each part of one formula on one row."""

import json

import typer

from escalate._cli.options.language import Language
from escalate._cli.options.row import FormulaArgument, RowOption, SetOption, read_fields
from escalate._cli.options.shared import JsonOption
from escalate._cli.output.messages import ExitCode, reported
from escalate._json.documents import explanation_document


def explain(
    formula: FormulaArgument,
    assignments: SetOption = None,
    row: RowOption = None,
    *,
    language: Language,
    as_json: JsonOption = False,
) -> None:
    """Show how a formula comes to its value, part by part. Starts no sandbox.

    Example: exprlang explain 'price * qty if qty else 0' --set price=2.5 --set qty=4
    """
    with reported():
        fields = read_fields(row, assignments, decimal=language.decimal)
        # Fields are not declared, so a branch that is skipped may read some that were not given.
        with language.for_one_row(formula, fields, declared=False) as evaluator:
            explanation = evaluator.compile(formula).explain(fields)
        print(json.dumps(explanation_document(explanation)) if as_json else explanation)
    if explanation.error:
        raise typer.Exit(ExitCode.FORMULA)
