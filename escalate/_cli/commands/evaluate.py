"""`exprlang eval`: one formula on one row."""

import sys

from escalate._cli.options.language import Language
from escalate._cli.options.row import FormulaArgument, RowOption, SetOption, read_fields
from escalate._cli.options.shared import JsonOption
from escalate._cli.output.messages import reported
from escalate._json.tagged import to_json
from escalate._tables.definitions import Missing
from escalate._tables.writing import cell_text
from exprlang._bridge.quoting import printable


def evaluate(
    formula: FormulaArgument,
    assignments: SetOption = None,
    row: RowOption = None,
    *,
    language: Language,
    as_json: JsonOption = False,
) -> None:
    """Evaluate one formula and print its value.

    Example: exprlang eval 'price * qty' --set price=2.5 --set qty=4
    """
    with reported():
        fields = read_fields(row, assignments, decimal=language.decimal)
        with language.for_one_row(formula, fields, declared=language.missing is not Missing.NONE) as evaluator:
            value = evaluator.compile(formula).evaluate(fields)
        text = to_json(value).decode() if as_json else _show(value)
        print("\n".join(map(printable, text.split("\n"))) if sys.stdout.isatty() else text)


def _show(value: object) -> str:
    return repr(value) if isinstance(value, list | tuple | dict | None) else cell_text(value)
