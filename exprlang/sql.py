"""Formulas in a database. An expression gives the row evaluator's value or NULL, and no cell aborts its query."""

from collections.abc import Iterable as _Iterable
from collections.abc import Mapping as _Mapping
from importlib import import_module as _import_module
from typing import Any as _Any

from exprlang._api.formula import Formula as _Formula
from exprlang._backends.sql.translation import Untranslatable
from exprlang._databases import models as _models
from exprlang._databases.computation import Computation as _Computation
from exprlang._databases.query import Query, translate
from exprlang._databases.sqlite import register
from exprlang._sets import FieldSet as _FieldSet

__all__ = ["Query", "Untranslatable", "fields_of", "for_django", "for_sqlalchemy", "register", "translate"]

Query.__module__ = Untranslatable.__module__ = __name__


def for_sqlalchemy(
    formula: _Formula | str,
    model: _Any,
    *,
    fields: _FieldSet | None = None,
    columns: _Mapping[str, _Any] | None = None,
) -> _Any:
    """A column expression over a mapped class, an alias, a table or a subquery. `.failed` tells a failure from a blank.

    `columns` gives the formula more names, as in `{"Discount": Customer.discount}`.
    """
    from exprlang._databases.sqlalchemy import element

    return element(_Computation(formula, fields), model, columns or {})


def for_django(
    formula: _Formula | str, *, fields: _FieldSet | None = None, columns: _Mapping[str, str] | None = None
) -> _Any:
    """An expression over the model of the query that it is used in. `.failed` tells a failure from a blank.

    `columns` gives the formula more names, as in `{"Discount": "customer__discount"}`.
    """
    from exprlang._databases.django import FormulaExpression

    return FormulaExpression(_Computation(formula, fields), dict(columns or {}))


def fields_of(model: _Any, attributes: _Iterable[str] | None = None) -> dict[str, _Any]:
    """`{name: type}` for the columns of a model of either ORM, or for the attributes that `as_row` is given."""
    adapter = _import_module(f"exprlang._databases.{_models.orm_of(model)}")
    return _models.declaration(model, attributes, adapter.members_of)
