"""A formula's value in SQL, where NULL has three meanings: a blank, a failure, or a number out of range."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import NoneType
from typing import Any, NamedTuple

from exprlang._backends.facts import LARGEST_INT
from exprlang._backends.sql.expressions import (
    FALSE,
    NULL,
    TRUE,
    Expr,
    Form,
    Slot,
    both,
    branch,
    either,
    first_of,
    is_null,
    is_out_of_range,
    is_present,
    negated,
    only,
    sql,
    within,
)
from exprlang._core.errors.faults import Fault
from exprlang._core.values import ABSENT, DECIMALS, TYPE_NAMES

MOST_PLACES = 12
UNKNOWN_PLACES = 999

_WIDEST_INT = 2**128
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_TEXT = 'CAST({0} AS text) COLLATE "C"'  # By code points, as in Python, whatever the column's own order.
CASTS: dict[type, str] = {
    bool: "CAST({0} AS boolean)",
    int: "CAST({0} AS bigint)",
    float: "CAST({0} AS float8)",
    str: f"({_TEXT})",
    date: "CAST({0} AS date)",
    datetime: "CAST({0} AS timestamp)",
}


class Unfit(Exception):
    """SQL has no exact form for these operands. It may say what is amiss, and what to do."""

    def __init__(self, problem: str | None = None, hint: str | None = None) -> None:
        self.problem, self.hint = problem, hint


def require(condition: object, problem: str | None = None, hint: str | None = None) -> None:
    if not condition:
        raise Unfit(problem, hint)


class Opaque:
    """The kind of a column that may hold a blank without being NULL, as JSON does."""


class Column(NamedTuple):
    kind: type
    """`object` if a formula can only ask whether it is blank, and `Opaque` if not even that."""
    is_nullable: bool = True
    high: float = math.inf
    places: int = UNKNOWN_PLACES
    is_padded: bool = False
    label: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Value:
    kind: type
    """Its one type. A duration is held as whole days. `NoneType` and `Fault` are for a value that no row has, and
    `object` for one that SQL cannot work on."""
    sql: Expr
    blank: Expr = FALSE
    """Where it is a blank. This test and the next are never NULL."""
    not_available: Expr = FALSE
    """Where it fails with #N/A."""
    constant: Any = ABSENT
    high: float = math.inf
    """The largest size of a number, or length of a text in bytes. Infinity allows for NaN, and for any date."""
    low: float = 0
    """The smallest size of a float that is not zero, or the first ordinal of a date."""
    places: int = UNKNOWN_PLACES
    """The most that a `Decimal` has. For a float, 0 if it is whole, and `MOST_PLACES` if it is typed in or rounded."""
    ints: float | None = None
    """If it is an int in some rows: the largest size that it has there. A float or a `Decimal` holds those exactly."""
    is_required: bool = False
    """Whether the declared types rule a blank out. An outer join may still bring one."""
    is_cell: bool = False
    """Whether SUM and its like skip it where it is blank."""
    label: str = ""
    """What an `object` is, in the author's words."""

    @property
    def is_constant(self) -> bool:
        return self.constant is not ABSENT

    @property
    def failed(self) -> Expr:
        """Where it fails or is out of range."""
        is_absent = is_null(self.sql)
        return FALSE if self.blank is is_absent else both(is_absent, negated(self.blank))

    @property
    def out_of_range(self) -> Expr:
        return is_out_of_range(self.sql, self.blank, self.not_available)

    @property
    def may_be_blank(self) -> bool:
        return self.blank is not FALSE and not self.is_required

    @property
    def described(self) -> str:
        kind = type(self.constant) if self.is_constant else self.kind
        return self.label or TYPE_NAMES.get(kind, "such a value")

    def computed(self, expression: Expr, **changes: Any) -> "Value":
        """A value with the same bounds, which is never blank."""
        bounds = {"kind": self.kind, "high": self.high, "low": self.low, "places": self.places, "ints": self.ints}
        return Value(sql=expression, label=self.label, **{**bounds, **changes})

    def changed(self, expression: Expr, **changes: Any) -> "Value":
        """The same value in another form, or in a narrower range."""
        is_same = self.blank is is_null(self.sql) and expression.doubts == self.sql.doubts
        blank = is_null(expression) if is_same and self.blank is not FALSE else self.blank
        return replace(self, sql=expression, blank=blank, constant=ABSENT, **changes)


def truth(test: Expr) -> Value:
    return constant(test is TRUE) if test is TRUE or test is FALSE else Value(bool, test)


def whole(expression: Expr, high: float) -> Value:
    return Value(int, expression, high=high, low=1, places=0, ints=high)


def failure(not_available: Expr = FALSE) -> Value:
    return Value(Fault, NULL, not_available=not_available)


def constant(value: Any) -> Value:
    kind = type(value)
    if value is None:
        return Value(NoneType, NULL, TRUE, constant=None)
    if kind is bool:
        return Value(bool, TRUE if value else FALSE, constant=value)
    if kind is int and abs(value) <= LARGEST_INT:
        return replace(whole(sql(f"'{value}'::bigint"), abs(value)), constant=value)
    if kind is float and math.isfinite(value):
        bounds = abs(value), abs(value) or 1, 0 if value.is_integer() else MOST_PLACES
        # DuckDB reads a number with an exponent as a float, and casts are slow in its lambdas.
        form = Form(f"'{value!r}'::float8", f"({value!r}{'' if 'e' in repr(value) else 'e0'})")
        return Value(float, sql(form), FALSE, FALSE, value, *bounds)
    if kind is Decimal and value.is_finite() and -DECIMALS.prec <= value.adjusted() < DECIMALS.prec:
        places, high = max(0, -int(value.as_tuple().exponent)), math.ceil(value.copy_abs())
        if is_exact(high, places):
            form = Form(f"'{value:f}'::numeric", f"'{value:f}'::decimal(38, {places})")
            return Value(Decimal, sql(form), constant=value, high=high, places=places)
    if kind is str and not _UNSTORABLE.search(value):
        return Value(str, _parameter(value), constant=value, high=len(value.encode()))
    if kind is date or (kind is datetime and not value.tzinfo):
        return Value(kind, _parameter(value), constant=value, high=0, low=value.toordinal())
    if kind is timedelta and not value.seconds and not value.microseconds:
        return replace(constant(value.days), kind=timedelta, constant=value)
    return Value(object, TRUE, constant=value)


def literal(value: Any) -> Expr:
    require((made := constant(value)).kind is not object, f"SQL cannot hold {made.described} like this")
    return made.sql


def _parameter(value: str | date) -> Expr:
    return sql(CASTS[type(value)], sql(Slot("parameter", value)))


def today() -> Value:
    return Value(date, sql(CASTS[date], sql(Slot("today"))), high=0, low=1)


def is_exact(high: float, places: int) -> bool:
    """Whether such a `Decimal` has too few digits for Python to round it."""
    return places <= DECIMALS.prec and high < 10 ** (DECIMALS.prec - places)


def read(name: str, column: Column) -> Value:
    raw = sql(Slot("column", name), is_nullable=True)
    value = Value(column.kind, raw, is_null(raw), is_required=not column.is_nullable)
    if column.kind is int:
        # DuckDB has wider types, on which a cast would abort. So it waits for the guard that any arithmetic then needs.
        high = min(column.high, _WIDEST_INT)
        held = sql(Form(CASTS[int], "{0}") if high > LARGEST_INT else CASTS[int], raw)
        return value.changed(held, high=high, low=1, places=0, ints=high)
    if column.kind is Decimal:
        if not is_exact(column.high, column.places):
            return value
        held = within(sql(Form("({0} <> 'NaN')", "TRUE"), raw), "{0}", raw)
        return value.changed(held, high=column.high, places=column.places)
    if column.kind not in CASTS:
        return replace(value, label=column.label)
    held = only(is_present(raw), sql("concat({0})", raw)) if column.is_padded else raw  # A cast would cut its spaces.
    return value.changed(sql(CASTS[column.kind], held), places=MOST_PLACES)


def filled(value: Value, default: Any) -> Value:
    """With a constant of its type for a blank."""
    if value.blank is FALSE:
        return value
    made = literal(default)
    is_sure = value.failed is FALSE
    expression = first_of(value.sql, made) if is_sure else branch(value.blank, made, value.sql)
    return value.computed(expression, not_available=value.not_available)


def given(value: Value, *needed: Value) -> Value:
    """It fails where any of these does."""
    failed = either(*(each.failed for each in needed))
    if failed is FALSE:
        return value
    is_fine = negated(failed)
    return replace(
        value,
        kind=Fault if is_fine is FALSE else value.kind,
        sql=NULL if is_fine is FALSE else only(is_fine, value.sql),
        blank=both(is_fine, value.blank),
        not_available=first_fault([*needed, value]),
        constant=ABSENT,
    )


def first_fault(values: Sequence[Value]) -> Expr:
    """Where the first that fails does so with #N/A."""
    found = FALSE
    for value in reversed(values):
        found = either(value.not_available, FALSE if found is FALSE else both(negated(value.failed), found))
    return found


def fixed(value: Value, *kinds: type) -> Any:
    """The value of an argument that must be the same in every row."""
    require(value.is_constant and type(value.constant) in kinds)
    return value.constant
