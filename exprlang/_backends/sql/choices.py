"""A value that comes from one of several, row by row. A column has one type, so they must agree on that."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import NoneType

from exprlang._backends.facts import MOST_EXACT
from exprlang._backends.sql.expressions import (
    FALSE,
    TRUE,
    Expr,
    both,
    branch,
    either,
    holds,
    is_null,
    is_present,
    listed,
    negated,
    only,
    sql,
)
from exprlang._backends.sql.numbers import MIXED_HINT, NUMBERS, aligned, as_decimal, as_float, confined
from exprlang._backends.sql.values import Value, require
from exprlang._core.errors.faults import Fault

VALUELESS = (NoneType, Fault)
_ONE_TYPE_HINT = "give every branch the same type, or a blank: None or BLANK()"


def alike(values: Sequence[Value]) -> list[Value]:
    """With one type. An int may stand as a float or a `Decimal`."""
    present = [each for each in values if each.kind not in VALUELESS]
    kinds = {each.kind for each in present}
    names = " or ".join(dict.fromkeys(each.described for each in present))
    require(object not in kinds and not any(each.is_cell for each in present), f"SQL cannot choose {names}")
    hint = MIXED_HINT if kinds <= {*NUMBERS} else _ONE_TYPE_HINT
    require(
        len(kinds) < 2 or kinds in ({int, float}, {int, Decimal}), f"it gives {names}, and a column has one type", hint
    )
    if float in kinds:
        present = [as_float(confined(each, MOST_EXACT) if each.kind is int else each) for each in present]
    elif Decimal in kinds:
        present = aligned(list(map(as_decimal, present)))
    changed = iter(present)
    return [each if each.kind in VALUELESS else next(changed) for each in values]


def one_of(values: Sequence[Value], expression: Expr, blank: Expr = FALSE, not_available: Expr = FALSE) -> Value:
    """For an expression that gives one of these `alike` values."""
    present = [each for each in values if each.kind not in VALUELESS]
    if not present:
        return Value(Fault if blank is FALSE else NoneType, expression, blank, not_available)
    return Value(
        present[0].kind,
        expression,
        blank,
        not_available,
        high=max(each.high for each in present),
        low=min(each.low for each in present),
        places=max(each.places for each in present),
        ints=max((each.ints for each in present if each.ints is not None), default=None),
        is_required=not any(each.may_be_blank for each in values),
    )


def choose(test: Expr, then: Value, otherwise: Value) -> Value:
    """It fails where the test is NULL."""
    if test is TRUE or test is FALSE:
        return then if test is TRUE else otherwise
    then, otherwise = values = alike([then, otherwise])
    expression = branch(test, then.sql, otherwise.sql)

    def where(first: Expr, second: Expr) -> Expr:
        return either(both(holds(test), first), both(holds(negated(test)), second))

    is_sure = not test.is_nullable and then.failed is FALSE and otherwise.failed is FALSE
    blank = is_null(expression) if is_sure else where(then.blank, otherwise.blank)
    return one_of(values, expression, blank, where(then.not_available, otherwise.not_available))


def first_case(cases: Sequence[tuple[Expr, Value]], otherwise: Value) -> Value:
    """For tests that are NULL only where the caller fails anyway. It stays flat, however many there are."""
    values = alike([*(value for _, value in cases), otherwise])
    tests = [test for test, _ in cases]

    def flat(results: Sequence[Expr]) -> Expr:
        if not tests or all(each is results[-1] for each in results):
            return results[-1]
        arms = " ".join(f"WHEN {{{at}}} THEN {{{len(tests) + at}}}" for at in range(len(tests)))
        is_nullable = any(each.is_nullable for each in results)
        return sql(f"CASE {arms} ELSE {{{2 * len(tests)}}} END", *tests, *results, is_nullable=is_nullable)

    parts = [(each.sql, each.blank, each.not_available) for each in values]
    return one_of(values, *map(flat, zip(*parts, strict=True)))


def is_among(value: Expr, members: Sequence[Expr]) -> Expr:
    if not members:
        return only(is_present(value), FALSE)
    return sql(f"({{0}} IN ({listed(len(members), start=1)}))", value, *members)


def is_true(value: Value) -> Expr:
    """Python's truth. It is NULL where the value fails."""
    if value.is_constant:
        return TRUE if value.constant else FALSE
    require(value.kind is not object, f"SQL cannot tell whether {value.described} is true")
    if value.kind in VALUELESS:
        return only(value.blank, FALSE)
    if value.kind in (date, datetime):
        test = only(is_present(value.sql), TRUE)
    elif value.kind in (*NUMBERS, timedelta):
        test = sql("(sign({0}) <> 0)" if value.kind is Decimal else "({0} <> 0)", value.sql)
    else:
        test = sql("({0} <> '')", value.sql) if value.kind is str else value.sql
    return holds(test) if value.failed is FALSE else branch(value.blank, FALSE, test)
