"""The promise: each cell is the row evaluator's value, and the same rows fail with the same errors."""

import struct
from decimal import Decimal

import polars as pl

from exprlang import FormulaError
from exprlang._backends.columns.conversion import from_cells, to_cells
from exprlang._backends.columns.evaluation import Evaluation
from exprlang._backends.columns.masks import positions
from exprlang._backends.columns.parts import covered


def same(got, wanted):
    if isinstance(wanted, FormulaError):
        return type(got) is type(wanted) and str(got) == str(wanted)
    if type(got) is float and type(wanted) in (int, float):
        return (got != got and wanted != wanted) or (
            got == wanted and struct.pack("d", got) == struct.pack("d", wanted)
        )
    if type(got) is not type(wanted):
        return False
    if type(got) in (list, tuple):
        return len(got) == len(wanted) and all(map(same, got, wanted))
    if type(got) is dict:
        return list(got) == list(wanted) and all(map(same, got.values(), wanted.values()))
    return repr(got) == repr(wanted) or ((type(got) is not Decimal or got.is_finite()) and got == wanted)


def cells_of(column):
    """Of any library, with None for what it takes for a blank."""
    if hasattr(column, "to_pylist"):
        return column.to_pylist()
    if isinstance(column, pl.Series):
        return column.to_list()
    cells = [None if blank else cell for cell, blank in zip(column.tolist(), column.isna().tolist(), strict=True)]
    return [getattr(cell, "to_pydatetime", getattr(cell, "to_pytimedelta", lambda cell=cell: cell))() for cell in cells]


def rows_of(frame):
    names = frame.schema.names if hasattr(frame, "to_pylist") else list(frame.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*(cells_of(frame[name]) for name in names), strict=True)]


def differences(column, errors, expected, rows):
    got = cells_of(column)
    assert all(got[place] is None for place in errors)
    is_pandas = hasattr(column, "isna")
    return [
        (row, errors.get(place, cell), wanted)
        for place, (row, cell, wanted) in enumerate(zip(rows, got, expected, strict=True))
        if not same(errors.get(place, cell), wanted) and not (is_pandas and cell is None and _is_nan(wanted))
    ]


def _is_nan(value):
    return (type(value) is float and value != value) or (type(value) is Decimal and value.is_nan())


def check_formula(formula, frame, rows=None):
    rows = rows_of(frame) if rows is None else rows
    column, errors = formula.evaluate_frame(frame, return_errors=True)
    wrong = differences(column, errors, list(formula.evaluate_many(rows, return_errors=True)), rows)
    assert not wrong, (formula.source, [({k: row.get(k) for k in formula.fields}, *rest) for row, *rest in wrong[:3]])
    return column


def over_columns(program, rows, columns=None):
    """By position, the outcome in each row that the back end is sure of. Also gives whether all had a rule."""
    if columns is None:
        shared = [name for name in rows[0] if all(name in row for row in rows)]
        columns = {name: from_cells([row[name] for row in rows], is_plain=False) for name in shared}
        columns |= {name: [] for row in rows for name in row if name not in columns}
    evaluation = Evaluation(program, columns.get, len(rows), program.clock and program.clock(), is_last=False)
    parts = evaluation.run(None)
    assert sum(len(positions(part.where, len(rows))) for part in parts) <= len(rows)
    cells = to_cells(parts, len(rows))
    return {
        place: cells[place] for place in positions(covered(parts, len(rows)), len(rows))
    }, not evaluation.tab.obstacles
