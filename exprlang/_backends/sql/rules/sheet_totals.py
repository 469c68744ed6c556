"""SUM and its like, over single values. They skip a blank in a field, but count any other as 0."""

import operator as op
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import partial, reduce

from exprlang._backends.sql.arithmetic import arithmetic
from exprlang._backends.sql.choices import VALUELESS, alike, choose, one_of
from exprlang._backends.sql.expressions import FALSE, Expr, first_of, listed, negated, only, sql
from exprlang._backends.sql.numbers import NUMBERS, as_float, as_int, finite, zero_like
from exprlang._backends.sql.rules import Site, cells, rule
from exprlang._backends.sql.rules.sheet_numbers import denoised, on_amounts, on_reals, reader
from exprlang._backends.sql.values import Value, constant, given, literal, require, truth
from exprlang._core.function import Variant
from exprlang._library.sheet.boundary import AsCell


@rule("sheet", "as_cell", takes_faults=True)
def _as_cell(site: Site, value: Value) -> Value:
    assert isinstance(site.function, AsCell)
    if value.kind in (*site.function.unchanged, *VALUELESS):
        return replace(value, is_cell=True)
    return replace(value, kind=object, label=f"{value.described} in a field")


@rule("sheet", "SUM AVERAGE", Variant.USUAL, Variant.DECIMAL, takes_blanks=True)
def _total(site: Site, *arguments: Value) -> Value:
    values = cells.counted(arguments)
    amounts = list(map(reader(site), values))
    if any(each.kind is not float for each in amounts):
        require(site.word == "SUM")
        # A decimal first, since one makes decimals of all.
        amounts.sort(key=lambda each: (each.kind is not Decimal, each.ints is not None))
        return reduce(partial(on_amounts, site, op.add), amounts)
    skipped = list(map(cells.is_skipped, values))
    total = reduce(partial(on_reals, site, op.add), amounts[1:], finite(amounts[0]))
    if amounts[1:]:
        terms = [only(negated(test), each.sql) for test, each in zip(skipped, amounts, strict=True)]
        last = one_of(amounts, first_of(*reversed(terms), literal(0.0)))
        total = denoised(site, total, last, last)
    return total if site.word == "SUM" else on_reals(site, op.truediv, total, as_float(_count(skipped)))


def _count(skipped: list[Expr]) -> Value:
    tests = [as_int(truth(each)) for each in skipped if each is not FALSE]
    return reduce(partial(arithmetic, op.sub), tests, constant(len(skipped)))


@rule("sheet", "MIN MAX", takes_blanks=True)
def _extreme(site: Site, *arguments: Value) -> Value:
    values = cells.counted(arguments)
    if all(each.kind is date for each in values):
        sure = min(values, key=lambda each: each.may_be_blank)  # Without any date, the result is the number 0.
        values = [each if each.is_cell and each is not sure else cells.sure_date(each) for each in values]
    else:
        require(all(each.kind in NUMBERS for each in values))
        values = [finite(each if each.is_cell else _or_zero(each)) for each in values]
    values = alike(cells.as_amounts([replace(each, is_cell=False) for each in values]))
    name = "greatest" if site.word == "MAX" else "least"  # Both databases skip NULL in these.
    result = one_of(values, sql(f"{name}({listed(len(values))})", *(each.sql for each in values)))
    if all(each.blank is not FALSE for each in values):
        result = result.computed(first_of(result.sql, literal(zero_like(result))), ints=result.ints or 0)
    return given(result, *values)


def _or_zero(number: Value) -> Value:
    return choose(number.blank, constant(0), number.computed(number.sql))
