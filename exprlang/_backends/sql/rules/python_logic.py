"""Python's comparisons, and the functions that choose among values."""

import operator as op
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import reduce
from types import NoneType
from typing import Any

from exprlang._backends.facts import COMPARISONS, Operation
from exprlang._backends.sql.choices import alike, choose, is_among, is_true, one_of
from exprlang._backends.sql.comparisons import compared
from exprlang._backends.sql.expressions import (
    FALSE,
    TRUE,
    Expr,
    all_of,
    any_of,
    both,
    branch,
    either,
    first_of,
    holds,
    is_null,
    negated,
    only,
    sql,
)
from exprlang._backends.sql.numbers import infix
from exprlang._backends.sql.rules import Site, rule
from exprlang._backends.sql.texts import position
from exprlang._backends.sql.values import Value, constant, failure, fixed, given, literal, require, truth
from exprlang._core.function import Variant

_BOTH = Variant.USUAL, Variant.RAW
_NUMBERS = {bool, int, float, Decimal}
_ORDERED = {str, date, datetime, timedelta}


def _have_order(left: Value, right: Value) -> bool:
    return {left.kind, right.kind} <= _NUMBERS or (left.kind is right.kind and left.kind in _ORDERED)


def _in_order(operation: Operation, left: Value, right: Value) -> Expr:
    require(_have_order(left, right))
    return compared(operation, left, right) if left.kind in _NUMBERS else infix(operation, left.sql, right.sql)


def _is_blank(value: Value) -> Expr:
    return only(negated(value.failed), value.blank)


def _are_equal(left: Value, right: Value) -> Expr:
    if left.kind is NoneType or right.kind is NoneType:
        return all_of(_is_blank(left), _is_blank(right))
    require(object not in (left.kind, right.kind))
    are_blank = both(left.blank, right.blank)
    if not _have_order(left, right):
        return given(truth(are_blank), left, right).sql
    same, any_blank = _in_order(op.eq, left, right), either(left.blank, right.blank)
    if left.failed is FALSE and right.failed is FALSE and not same.doubts:
        return holds(same) if are_blank is FALSE else first_of(same, are_blank)
    return same if any_blank is FALSE else branch(any_blank, given(truth(are_blank), left, right).sql, same)


@rule("python", "eq ne", takes_blanks=True)
def _equality(site: Site, left: Value, right: Value) -> Value:
    same = _are_equal(left, right)
    return truth(same if site.word == "eq" else negated(same))


@rule("python", "lt le gt ge")
def _order(site: Site, left: Value, right: Value) -> Value:
    return truth(_in_order(COMPARISONS[site.word], left, right))


@rule("python", "is is_not", takes_blanks=True)
def _identity(site: Site, left: Value, right: Value) -> Value:
    require(NoneType in (left.kind, right.kind) or left.kind is right.kind is bool)
    same = _are_equal(left, right)
    return truth(same if site.word == "is" else negated(same))


def _is_member(item: Value, members: Sequence[Any]) -> Expr:
    require(item.kind is not object)
    if item.kind not in (int, str, date) or any(type(each) not in (item.kind, NoneType) for each in members):
        tests = [_are_equal(item, constant(each)) for each in members]
        return any_of(*tests) if tests else given(truth(FALSE), item).sql
    found = is_among(item.sql, [literal(each) for each in dict.fromkeys(members) if each is not None])
    if item.failed is FALSE and None not in members:
        return holds(found)
    return branch(item.blank, TRUE if None in members else FALSE, found)


@rule("python", "in not_in", *_BOTH, takes_blanks=True)
def _membership(site: Site, item: Value, container: Value) -> Value:
    if container.kind is str:
        found = sql("({0} > 0)", position(container, item).sql)
    else:
        found = _is_member(item, list(fixed(container, list, tuple, dict)))
    return truth(found if site.word == "in" else negated(found))


@rule("python", "not bool", takes_blanks=True)
def _truth(site: Site, value: Value) -> Value:
    return truth(negated(is_true(value)) if site.word == "not" else is_true(value))


@rule("python", "coalesce", takes_blanks=True)
def _coalesce(site: Site, *values: Value) -> Value:
    values = tuple(alike(values))
    expression = first_of(*(each.sql for each in values))
    # All are evaluated, so it fails where any does. In the other rows, NULL is a blank.
    found = replace(one_of(values, expression, is_null(expression)), is_required=False)
    return given(found, *values)


@rule("python", "min max")
def _extreme(site: Site, first: Value, second: Value, *others: Value) -> Value:
    operation = op.gt if site.word == "max" else op.lt
    return reduce(lambda a, b: choose(_in_order(operation, b, a), b, a), (second, *others), first)


@rule("python", "clamp")
def _clamp(site: Site, number: Value, low: Value, high: Value) -> Value:
    require({number.kind, low.kind, high.kind} <= _NUMBERS)
    inner = choose(compared(op.lt, number, low), low, choose(compared(op.gt, number, high), high, number))
    return choose(compared(op.gt, low, high), failure(), inner)
