"""A spreadsheet's choices, logic and tests."""

import math
import operator as op
from dataclasses import replace
from decimal import Decimal
from functools import partial, reduce

from exprlang._backends.sql.choices import VALUELESS, alike, choose, first_case, one_of
from exprlang._backends.sql.expressions import (
    FALSE,
    TRUE,
    Expr,
    all_of,
    any_of,
    both,
    branch,
    doubting,
    either,
    first_of,
    holds,
    is_present,
    negated,
    only,
    sql,
)
from exprlang._backends.sql.numbers import finite, infix, is_finite
from exprlang._backends.sql.rules import Site, cells, rule
from exprlang._backends.sql.values import Unfit, Value, failure, given, require, truth


@rule("sheet", "IF IFS SWITCH CHOOSE IFERROR IFNA LET")
def _lowered(site: Site, *values: Value) -> Value:
    """The syntax lowers these to choices and names, so that none is called."""
    raise Unfit


@rule("sheet", "pick_branch", takes_faults=True)
def _if(site: Site, test: Value, then: Value, otherwise: Value) -> Value:
    if test.kind in VALUELESS:
        return given(otherwise, test)
    chosen = choose(cells.logical(test).sql, *cells.as_amounts([then, otherwise]))
    return replace(chosen, not_available=either(test.not_available, chosen.not_available))


@rule("sheet", "pick_numbered", takes_faults=True)
def _choose(site: Site, index: Value, *options: Value) -> Value:
    if index.kind in VALUELESS:
        return given(failure(), index)
    place = replace(cells.truncated(index), not_available=index.not_available)
    cases = [(sql(f"({{0}} = {at})", place.sql), each) for at, each in enumerate(cells.as_amounts(options), 1)]
    return given(first_case(cases, failure()), place)


def _is_fault(value: Value) -> Expr:
    """NULL where it is out of range, as that may be a fault or not."""
    if value.failed is FALSE or (is_unsure := value.out_of_range) is FALSE:
        return value.failed
    return doubting(only(negated(both(value.failed, is_unsure)), value.failed), is_unsure)


@rule("sheet", "pick_on_error pick_on_na", takes_faults=True)
def _fall_back(site: Site, value: Value, fallback: Value) -> Value:
    if value.failed is FALSE or (site.word == "pick_on_na" and value.not_available is FALSE):
        return value
    value, fallback = values = alike(cells.as_amounts([value, fallback]))
    if site.word == "pick_on_na":
        return choose(value.not_available, fallback, replace(value, not_available=FALSE))
    # This is only reached where the value is NULL.
    is_caught = both(negated(value.blank), negated(is_unsure := value.out_of_range))
    expression = first_of(value.sql, only(is_caught, fallback.sql))
    is_taken = both(value.failed, negated(is_unsure))
    blank = either(value.blank, both(is_taken, fallback.blank))
    result = one_of(values, expression, blank, both(is_taken, fallback.not_available))
    return result if is_unsure is FALSE else replace(result, sql=doubting(expression, is_unsure))


@rule("sheet", "ISBLANK ISNUMBER ISTEXT ISNONTEXT ISLOGICAL ISERROR ISERR ISNA", takes_faults=True)
def _is_of_kind(site: Site, value: Value) -> Value:
    require(value.kind in (*cells.SAMPLES, *VALUELESS) or site.word == "ISBLANK")
    if_blank, if_present = site.fold(None).sql, site.fold(cells.SAMPLES.get(value.kind, 0)).sql
    if site.word == "ISNUMBER" and value.kind in (float, Decimal) and value.high == math.inf:
        if_present = holds(is_finite(value.sql)) if value.kind is float else only(is_present(finite(value).sql), TRUE)
    if_fault = {"ISERROR": TRUE, "ISNONTEXT": TRUE, "ISNA": value.not_available, "ISERR": negated(value.not_available)}
    return truth(branch(_is_fault(value), if_fault.get(site.word, FALSE), branch(value.blank, if_blank, if_present)))


@rule("sheet", "NOT", reads=[cells.logical])
def _not(site: Site, test: Value) -> Value:
    return truth(negated(test.sql))


@rule("sheet", "AND OR XOR", takes_blanks=True)
def _logic(site: Site, *arguments: Value) -> Value:
    values = cells.counted(arguments)
    tests, skipped = [cells.logical(each).sql for each in values], list(map(cells.is_skipped, values))
    if site.word == "AND":
        result = all_of(*map(either, skipped, tests))
    else:
        result = any_of(*tests) if site.word == "OR" else reduce(partial(infix, op.ne), tests)
    return truth(only(negated(both(*skipped)), result))
