"""A spreadsheet's comparisons: numbers to 15 digits, and text without regard to case."""

import math
import operator as op
from datetime import date, datetime
from decimal import Decimal
from types import NoneType

from exprlang._backends.facts import COMPARISONS, MIRRORED, Operation
from exprlang._backends.sql.comparisons import compared
from exprlang._backends.sql.expressions import (
    FALSE,
    NULL,
    TRUE,
    Expr,
    branch,
    holds,
    holds_or_is_null,
    is_present,
    negated,
    only,
    sql,
    within,
)
from exprlang._backends.sql.numbers import LARGEST_AMOUNT, as_decimal, confined, infix, is_finite
from exprlang._backends.sql.rounding import ALL_DIGITS, compared_as_shown
from exprlang._backends.sql.rules import Site, cells, rule
from exprlang._backends.sql.texts import equals_folded
from exprlang._backends.sql.values import Unfit, Value, constant, filled, given, literal, require, truth
from exprlang._library.sheet.coercion import significant, to_decimal
from exprlang._library.sheet.ordering import NUMBER, beside, rank, same_to_15_digits

_NUMBERS = {int, float, Decimal, date, datetime}


@rule("sheet", "eq ne lt le gt ge", takes_blanks=True)
def _compare(site: Site, left: Value, right: Value) -> Value:
    operation = COMPARISONS[site.word]
    if not left.is_constant and not right.is_constant:
        return truth(_compare_cells(operation, left, right))
    if_blank = site.fold(*(each.constant if each.is_constant else None for each in (left, right)))
    if left.is_constant:
        operation, left, right = MIRRORED.get(operation, operation), right, left
    require(right.kind is not object and left.kind is not object)
    if left.kind is NoneType:
        return given(if_blank, left)
    other = constant(beside(right.constant, cells.SAMPLES.get(left.kind)))
    present = left.computed(left.sql)
    test = _unless_blank(left, if_blank.sql, _compare_with(operation, present, other))
    if left.kind is float and left.high == math.inf and _rank(other) == NUMBER:
        return truth(within(_unless_blank(left, TRUE, is_finite(left.sql)), "{0}", test))
    return truth(test)


def _unless_blank(cell: Value, if_blank: Expr, test: Expr) -> Expr:
    if cell.failed is not FALSE or test.doubts != cell.sql.doubts or if_blank is NULL:
        return branch(cell.blank, if_blank, test)
    return holds(test) if if_blank is FALSE else holds_or_is_null(test)


def _rank(cell: Value) -> int:
    require(cell.kind in cells.SAMPLES)
    return rank(cells.SAMPLES[cell.kind])


def _compare_with(operation: Operation, cell: Value, other: Value) -> Expr:
    """With a constant."""
    if cell.kind is str and other.kind in (date, datetime):
        raise Unfit("the databases read text as a date in other ways than a spreadsheet")
    if _rank(cell) != _rank(other):
        return only(is_present(cell.sql), TRUE if operation(_rank(cell), _rank(other)) else FALSE)
    if cell.kind is str:
        require(operation in (op.eq, op.ne), "the databases put text in another order than a spreadsheet")
        same = equals_folded(cell, other.constant)
        return same if operation is op.eq else negated(same)
    if cell.kind is Decimal and other.kind is not Decimal:
        other = constant(to_decimal(significant(cells.number(other).constant)))
        require(other.kind is Decimal)
    if Decimal in (cell.kind, other.kind) or (cell.kind is other.kind and cell.kind in (bool, int, date)):
        return _compare_cells(operation, cell, other)
    cell, other = _as_shown(cell, other)
    require(abs(other.constant) <= 1e300)
    low, high = same_to_15_digits(other.constant)
    if operation in (op.eq, op.ne):
        form, bounds = "({0} >= {1} AND {0} <= {2})", (low, high)
        test = sql(form, cell.sql, *map(literal, bounds))
        return test if operation is op.eq else negated(test)
    return infix(operation, cell.sql, literal(low if operation in (op.lt, op.ge) else high))


def _as_shown(left: Value, right: Value) -> tuple[Value, Value]:
    """As floats. Two ints are compared by all their digits, so a row that may have two must have short ones."""
    if min(left.ints or 0, right.ints or 0) > ALL_DIGITS:
        left, right = confined(left, ALL_DIGITS), confined(right, ALL_DIGITS)
    return cells.number(left), cells.number(right)


def _compare_cells(operation: Operation, left: Value, right: Value) -> Expr:
    kinds = {left.kind, right.kind}
    if len(kinds) == 1 and (zero := {bool: False, int: 0, date: cells.DAY_ZERO}.get(left.kind)) is not None:
        return infix(operation, filled(left, zero).sql, filled(right, zero).sql)
    problem = "the databases compare two texts in other ways than a spreadsheet"
    require(kinds != {str}, problem, "EXACT tells whether they are the same, but it minds case")
    require(kinds <= _NUMBERS)
    if Decimal in kinds:
        amounts = (confined(each, LARGEST_AMOUNT) if each.kind is int else each for each in (left, right))
        return compared(operation, *(as_decimal(cells.amount(each)) for each in amounts))
    left, right = map(confined, _as_shown(left, right))
    if not left.places and not right.places and max(left.high, right.high) <= ALL_DIGITS:
        return infix(operation, left.sql, right.sql)
    return compared_as_shown(operation, left.sql, right.sql)
