"""A database's outcomes against the row evaluator's."""

from datetime import date
from decimal import Decimal

from exprlang import FormulaError
from exprlang._core.interpreter import Interpreter
from exprlang._core.rows import Failed
from exprlang._core.tree import Call
from exprlang._databases.sqlite import held
from tests.sql.databases import kind_of

_MAKE_DAYS = ("DATE", "EDATE", "EOMONTH")


def is_same(got, wanted, database):
    """An int may arrive as the equal float or `Decimal`."""
    if database.name == "sqlite":
        return got == held(wanted)
    if type(got) is not type(wanted) and not (type(wanted) is int and type(got) in (float, Decimal)):
        return False
    return got == wanted or (got != got and wanted != wanted)


def _is_in_range(value, kinds):
    """Within what docs/databases.md promises, and far enough for the next step. `kinds` are those of all values."""
    if type(value) in (int, float) and date in kinds and not abs(value) < 10**4:
        return False
    if type(value) is float and Decimal in kinds and not value == round(value, 12) == float(f"{value:.15g}"):
        return False
    if type(value) is float:
        return not value or 1e-40 <= abs(value) < 1e11
    if type(value) is Decimal:
        return abs(value) < 10**13 and value == round(value, 12)
    if isinstance(value, date):
        return 1930 <= value.year <= 9970
    return abs(value) < 10**11 if type(value) is int else type(value) is not str or len(value) < 25_000


def stays_in_range(fields, row, columns):
    """Whether all that the set reads and computes does."""
    seen, row = [row[name] for name in fields.fields], dict(row)

    def observe(node, value):
        is_no_day = isinstance(node, Call) and node.function.name in _MAKE_DAYS and type(value) is not date
        seen.append(date.min if is_no_day else value)

    for name, formula in fields.formulas.items():
        try:
            row[name] = Interpreter(formula._program, row, formula._now(), observe).run()
        except FormulaError as error:
            row[name] = Failed(error)
    kinds = {*map(type, seen), *(kind_of(columns[name]) for name in fields.fields)}
    return all(_is_in_range(value, kinds) for value in seen)
