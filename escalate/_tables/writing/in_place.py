"""The input is replaced by the output only if it loses nothing but what the formulas change or filter out."""

from collections.abc import Collection, Mapping

from escalate._tables.definitions import unlabelled
from escalate._tables.errors import TableError, quoted
from escalate._tables.options import Format
from escalate._tables.reading import Block, Table
from escalate._tables.reading.margins import is_blank
from escalate._tables.writing.layout import Layout
from exprlang import FormulaError
from exprlang._bridge.values import Failed

_ALIKE = {Format.TSV: Format.CSV, Format.JSONL: Format.JSON}


def loss(table: Table, what: str, fix: str | None = None) -> TableError:
    problem = f"-o names the input, {table.name}, and replacing it would lose {what}"
    return TableError(problem, f"nothing is changed; give -o another name{f', or {fix}' if fix else ''}")


def require_same_format(table: Table, format: Format) -> None:
    if _ALIKE.get(format, format) is not _ALIKE.get(table.format, table.format):
        raise loss(table, f"its cells' spellings or types, as it is not {format}", f"give --to {table.format}")


def require_only_table(table: Table) -> None:
    if extra := table.extra():
        raise loss(table, extra)


def require_rows(table: Table, errors: Mapping[int, Mapping[str, FormulaError]], kept: Collection[int]) -> None:
    """A row that has an error and is not kept was dropped because a condition failed."""
    for number in sorted(errors.keys() - kept) if errors else ():
        for label, error in errors[number].items():
            raise loss(table, f"row {number}, in which {label} failed: {unlabelled(error).message}", "correct that")


def require_cells(table: Table, layout: Layout, block: Block) -> None:
    for at, name in layout.computed.items():
        if at < len(table.columns) and Failed in map(type, values := layout.as_came(block, at)):
            for number, cells, value in zip(block.numbers, block.cells, values, strict=True):
                if type(value) is Failed and not is_blank(cells[at]):
                    cell = f"{quoted(str(cells[at]))} in row {number}"
                    what = f"{cell}, for which field {quoted(name)} failed: {unlabelled(value.error).message}"
                    raise loss(table, what, "correct that")
