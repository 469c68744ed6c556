"""A spreadsheet's comparisons, logic and tests."""

import operator as op
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import reduce
from types import NoneType

from exprlang._backends.columns.masks import both, nowhere
from exprlang._backends.columns.parts import Part, constant, of
from exprlang._backends.columns.rules import ByValue, Site, by_value, cells, require, rule
from exprlang._backends.columns.rules.numbers import aligned, as_int, below
from exprlang._backends.columns.rules.texts import recased, short_rows
from exprlang._backends.facts import COMPARISONS, MIRRORED, Operation
from exprlang._core.errors.faults import Fault
from exprlang._core.tree import SELECTOR
from exprlang._library.sheet.coercion import significant, to_decimal
from exprlang._library.sheet.ordering import beside, same_to_15_digits

_NUMBERS = (int, float, Decimal, date, datetime)
_BLANKS = {str: "", bool: False}
_FEW_SPELLINGS = 8
_SAMPLES = {int: 0, bool: False, str: "", Decimal: Decimal(0), date: date.min, datetime: datetime.min}
_SAMPLES |= {timedelta: timedelta(0), float: 0.0}

rule("sheet", "pick_numbered", takes_faults=True)(by_value)
# The syntax lowers these to choices and names, which the evaluation follows itself.
rule("sheet", "IF IFS SWITCH CHOOSE IFERROR IFNA LET", takes_faults=True)(by_value)


@rule("sheet", "eq ne", is_light=True)
@rule("sheet", "lt le gt ge")
def _compare(site: Site, left: Part, right: Part) -> Part:
    operation = COMPARISONS[site.function.id.partition(".")[2]]
    if left.is_constant:
        left, right, operation = right, left, MIRRORED.get(operation, operation)
    if right.kind is NoneType and left.kind is str and operation in (op.eq, op.ne):
        return of(bool, operation(left.raw, ""), short_rows(left, left, site.rows))  # The text is weighed whole.
    if right.kind is NoneType:
        right = constant(_BLANKS.get(left.kind, 0))
    elif right.is_constant and right.kind is str and left.kind in (date, datetime):
        require(len(right.value) < 64 and (right := constant(beside(right.value, date.min))).kind is not object)
    kinds = {left.kind, right.kind}
    if kinds == {str}:
        require(operation in (op.eq, op.ne))
        same = _same_text(site, left, right).only(short_rows(left, right, site.rows))
        return same if operation is op.eq else of(bool, ~same.raw, same.where)
    if kinds in ({int}, {date}, {bool}):
        return of(bool, operation(as_int(left).raw, as_int(right).raw))
    if kinds <= set(_NUMBERS):
        return (
            _compare_exactly(operation, left, right) if Decimal in kinds else _compare_numbers(operation, left, right)
        )
    if (
        kinds & {date, datetime} and str in kinds and not (right.is_constant and right.kind is str)
    ):  # The text may be a date.
        raise ByValue
    ranks = [2 if each.kind is bool else 1 if each.kind is str else 0 for each in (left, right)]
    require(kinds <= {*_NUMBERS, str, bool})
    text = left if left.kind is str else right
    return constant(operation(*ranks), short_rows(text, text, site.rows))


def _same_text(site: Site, left: Part, right: Part) -> Part:
    if not right.is_constant:
        a, b = recased(left, folded=True), recased(right, folded=True)
        return of(bool, a.raw == b.raw, both(a.where, b.where))
    if not right.value:
        return of(bool, left.raw == "")
    assert left.vector
    folded, others = right.value.casefold(), left.vector.distinct
    # Polars can rule out the texts in ASCII, and Python judges the rest.
    is_ascii = others.str.len_bytes() == others.str.len_chars()
    others = others.filter(
        (others.str.len_chars() <= len(folded)) & (~is_ascii | (others.str.to_lowercase() == folded))
    )
    spellings = [each for each in others.to_list() if each.casefold() == folded]
    if len(spellings) > _FEW_SPELLINGS:
        return of(bool, left.raw.is_in(spellings))
    return of(bool, reduce(op.or_, (left.raw == each for each in spellings), nowhere(site.rows)))


def _compare_numbers(operation: Operation, left: Part, right: Part) -> Part:
    (a,), (b,) = cells.number(left), cells.number(right)
    where = both(a.where, b.where)
    if not b.is_constant:
        is_clear = (a.raw == b.raw) | ((a.raw - b.raw).abs() > a.raw.abs() * 1e-13)
        return of(bool, operation(a.raw, b.raw), both(both(where, below(a, 1e300)), is_clear))
    require(abs(b.value) <= 1e300)
    low, high = same_to_15_digits(b.value)
    if operation in (op.eq, op.ne):
        same = a.raw == low if low == high else (a.raw >= low) & (a.raw <= high)
        return of(bool, same if operation is op.eq else ~same, where)
    return of(bool, operation(a.raw, low if operation in (op.lt, op.ge) else high), where)


def _compare_exactly(operation: Operation, left: Part, right: Part) -> Part:
    if right.kind is float:
        require(right.is_constant and right.is_finite)
        right = constant(to_decimal(significant(right.value)))
    require({left.kind, right.kind} <= {int, Decimal})
    is_short = both(*(below(each, 1e15) if each.kind is int else None for each in (left, right)))
    left, right, where = aligned(left, right)
    return of(bool, operation(left.raw, right.raw), both(where, is_short))


@rule("sheet", "pick_branch", reads=[cells.logical, cells.as_it_is])
@rule("sheet", "NOT", reads=[cells.logical])
def _not(site: Site, test: Part, count: Part | None = None) -> Part:
    return of(bool, ~test.raw)


@rule("sheet", "pick_on_error pick_on_na", takes_faults=True, is_light=True)
def _pick_fallback(site: Site, value: Part, count: Part) -> Part:
    """A fault is always a constant, so the function itself picks for that."""
    require(value.kind is not object and value.kind is not Fault)
    return constant(SELECTOR)


def _test(cell: Part) -> Iterable[Part]:
    if cell.kind is object and cell.is_constant and cell.value == [None]:  # A field's blank is skipped.
        return [cell]
    require(cell.kind is not str)
    return cells.logical(cell)


@rule("sheet", "AND OR XOR", reads=[_test])
def _logic(site: Site, *tests: Part) -> Part:
    operation = {"AND": op.and_, "OR": op.or_, "XOR": op.xor}[site.function.name]
    return of(bool, reduce(operation, (each.series(site.rows) for each in tests if each.kind is bool)))


@rule("sheet", "ISBLANK ISNUMBER ISTEXT ISNONTEXT ISLOGICAL ISERROR ISERR ISNA", takes_faults=True)
def _is_of_kind(site: Site, value: Part) -> Part:
    require(value.kind in _SAMPLES)
    if site.function.name == "ISNUMBER" and not value.is_finite:
        return of(bool, value.raw.is_finite())
    return constant(site.function.body(_SAMPLES[value.kind]))
