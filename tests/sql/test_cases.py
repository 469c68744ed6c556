"""The language's cases, where their fields fit columns."""

from datetime import date, datetime
from decimal import Decimal

from exprlang import Environment, FieldSet, FormulaError, sql
from tests.language.cases import read_cases
from tests.sql.comparing import is_same, stays_in_range


def _fits(value):
    if type(value) is Decimal:
        return value.is_finite() and abs(value) < 10**20 and value == round(value, 8)
    if type(value) is str:
        return not any(each == "\0" or "\ud800" <= each <= "\udfff" for each in value)
    if type(value) is int:
        return abs(value) < 2**63
    return type(value) in (bool, float, date) or (type(value) is datetime and not value.tzinfo) or value is None


def test_a_case_that_translates_gives_its_value(translating):
    served = 0
    for case in read_cases():
        try:
            fields = FieldSet({"the result": case.source}, evaluator=Environment(**case.options))
            row = {name: case.row[name] for name in case.row.keys() & fields._reads if _fits(case.row[name])}
            columns = {name: float | None if value is None else type(value) for name, value in row.items()}
            sql.translate("the result", columns, dialect=translating.name, fields=fields)
        except FormulaError:
            continue
        if not row or fields.uses_clock:
            continue
        translating.load(columns, [row])
        ((got, failed),) = translating.outcomes("the result", fields=fields)
        wanted = fields.evaluate(row, return_errors=True)["the result"]
        if failed:
            assert isinstance(wanted, FormulaError) or not stays_in_range(fields, row, columns), case
        else:
            assert is_same(got, wanted, translating), case
        served += not failed
    assert served >= 50
