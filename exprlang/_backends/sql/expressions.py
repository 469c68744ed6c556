"""SQL as a graph, in which equal parts are one object.

No part can abort a query, whatever its row holds. So the database may fold any part, and the renderer may lift one out
of its `CASE`. An operation that needs a guard has it inside its own form, or on its operands.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, NamedTuple
from weakref import WeakValueDictionary

SELDOM = "/* seldom */"
_MOST_DOUBTS = 8


class Form(NamedTuple):
    """SQL with `{0}` for its first operand, and so on. It is bracketed where it needs to be, and has no `%`.

    It names an operand as often as its database evaluates it: both copy that of `BETWEEN`, and DuckDB those of `NULLIF`
    and `CASE x`. Few rows reach what follows `SELDOM`.
    """

    postgresql: str
    duckdb: str


class Slot(NamedTuple):
    """What a driver or an ORM fills in: a column by its field's name, a parameter by its value, or today's date."""

    kind: Literal["column", "parameter", "today"]
    key: Any = None


@dataclass(frozen=True, eq=False, repr=False)
class Expr:
    form: Form | Slot
    operands: "tuple[Expr, ...]"
    is_nullable: bool
    doubts: "tuple[Expr, ...]"
    """Tests for a number out of range within it. Unless one holds, its NULL has the meaning that the language gives."""


_MADE: WeakValueDictionary[tuple[Any, ...], Expr] = WeakValueDictionary()


def sql(
    form: Form | Slot | str, *operands: Expr, is_nullable: bool | None = None, doubts: Iterable[Expr] | None = None
) -> Expr:
    """Unless told otherwise, it is NULL only where an operand is, and has their doubts."""
    form = _as_form(form) if isinstance(form, str) else form
    if is_nullable is None:
        is_nullable = any(each.is_nullable for each in operands)
    kept = tuple(dict.fromkeys((doubt for each in operands for doubt in each.doubts) if doubts is None else doubts))
    if len(kept) > _MOST_DOUBTS:
        kept = (_any_of(kept),)
    key = type(form), form, operands, is_nullable, kept
    return _MADE.setdefault(key, Expr(*key[1:]))


def _as_form(form: Form | str) -> Form:
    return Form(form, form) if isinstance(form, str) else form


def _any_of(tests: tuple[Expr, ...]) -> Expr:
    return sql(f"({listed(len(tests), ' OR ')})", *tests, doubts=()) if tests else FALSE


def listed(count: int, separator: str = ", ", start: int = 0) -> str:
    """The places of so many operands."""
    return separator.join(f"{{{place}}}" for place in range(start, start + count))


TRUE, FALSE, NULL = sql("TRUE"), sql("FALSE"), sql("NULL", is_nullable=True)
_ONLY = _as_form("CASE WHEN {1} THEN {0} END")
_THREE_WAYS = Form(
    "CASE {0} WHEN TRUE THEN {1} WHEN FALSE THEN {2} END", "CASE WHEN {0} THEN {1} WHEN NOT {0} THEN {2} END"
)
_NOT, _IS_NULL = _as_form("(NOT {0})"), _as_form("({0} IS NULL)")


# SQL's own logic, in which NULL is unknown.


def negated(test: Expr) -> Expr:
    if test is TRUE or test is FALSE:
        return FALSE if test is TRUE else TRUE
    return test.operands[0] if test.form == _NOT else sql(_NOT, test)


def both(*tests: Expr) -> Expr:
    return _joined(" AND ", tests, TRUE, FALSE)


def either(*tests: Expr) -> Expr:
    return _joined(" OR ", tests, FALSE, TRUE)


def _joined(word: str, tests: Iterable[Expr], idle: Expr, decisive: Expr) -> Expr:
    kept = [each for each in dict.fromkeys(tests) if each is not idle]
    if decisive in kept:
        return decisive
    return sql(f"({listed(len(kept), word)})", *kept) if kept[1:] else next(iter(kept), idle)


def is_null(value: Expr) -> Expr:
    return TRUE if value is NULL else sql(_IS_NULL, value, is_nullable=False) if value.is_nullable else FALSE


def is_present(value: Expr) -> Expr:
    return negated(is_null(value))


def holds(test: Expr) -> Expr:
    """False for NULL."""
    return sql("({0} IS TRUE)", test, is_nullable=False) if test.is_nullable else test


def holds_or_is_null(test: Expr) -> Expr:
    return sql("({0} IS NOT FALSE)", test, is_nullable=False) if test.is_nullable else test


def first_of(*values: Expr) -> Expr:
    kept = [each for each in values if each is not NULL]
    kept = kept[: next((place + 1 for place, each in enumerate(kept) if not each.is_nullable), None)]
    if not kept[1:]:
        return next(iter(kept), NULL)
    return sql(f"COALESCE({listed(len(kept))})", *kept, is_nullable=kept[-1].is_nullable)


# The language's logic, in which NULL is a failure.


def all_of(*tests: Expr) -> Expr:
    """NULL if any is, even beside a false one."""
    return reduce(lambda a, b: sql("({0} > {1})", a, negated(b)) if _may_hide(a, b) else both(a, b), tests)


def any_of(*tests: Expr) -> Expr:
    """NULL if any is, even beside a true one."""
    return reduce(lambda a, b: sql("({0} >= {1})", a, negated(b)) if _may_hide(a, b) else either(a, b), tests)


def _may_hide(left: Expr, right: Expr) -> bool:
    return left.is_nullable or right.is_nullable


def branch(test: Expr, then: Expr, otherwise: Expr) -> Expr:
    """NULL if the test is."""
    if test is TRUE or test is FALSE:
        return then if test is TRUE else otherwise
    if (then, otherwise) in ((TRUE, FALSE), (FALSE, TRUE)):
        return test if then is TRUE else negated(test)
    if then is NULL or otherwise is NULL:
        return only(test, then) if otherwise is NULL else only(negated(test), otherwise)
    if test.form == _ONLY:  # The guard goes outside, where it is evaluated once.
        inner, guard = test.operands
        arms = (
            each.operands[0] if each.form == _ONLY and each.operands[1] is guard else each for each in (then, otherwise)
        )
        return doubting(only(guard, branch(inner, *arms)), *test.doubts, *then.doubts, *otherwise.doubts)
    if test.is_nullable:
        return sql(_THREE_WAYS, test, then, otherwise)
    return then if then is otherwise else sql("CASE WHEN {0} THEN {1} ELSE {2} END", test, then, otherwise)


def usually(test: Expr, then: Expr, otherwise: Expr) -> Expr:
    """A short cut, for a test that is NULL only where `otherwise` is."""
    return sql(f"CASE WHEN {{0}} THEN {{1}} {SELDOM}ELSE {{2}} END", test, then, otherwise)


def only(test: Expr, value: Expr) -> Expr:
    """The value where the test holds. Elsewhere it fails."""
    return value if test is TRUE or value is NULL else where(test, "{0}", value)


def where(test: Expr, form: Form | str, *operands: Expr) -> Expr:
    """The same for an operation that would abort elsewhere. Each of its steps must need all that the test reads."""
    guarded = Form(*(f"CASE WHEN {{{len(operands)}}} THEN {each} END" for each in _as_form(form)))
    return sql(guarded, *operands, test, is_nullable=True)


def within(test: Expr, form: Form | str, *operands: Expr) -> Expr:
    """The same, where a false test means that the row is out of range, and may or may not fail."""
    guarded = where(test, form, *operands)
    return doubting(guarded, holds(negated(test)))


def doubting(value: Expr, *doubts: Expr) -> Expr:
    if value in (TRUE, FALSE, NULL):
        return value
    return sql(value.form, *value.operands, is_nullable=value.is_nullable, doubts=(*value.doubts, *doubts))


def is_out_of_range(*values: Expr) -> Expr:
    return _any_of(tuple(dict.fromkeys(doubt for each in values for doubt in each.doubts)))
