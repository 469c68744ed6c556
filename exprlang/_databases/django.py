"""A formula as an expression of Django's."""

from collections.abc import Mapping, Sequence, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from django.conf import settings
from django.db import models

from exprlang._backends.sql.expressions import Slot
from exprlang._core.types import of_kinds
from exprlang._databases import sqlite
from exprlang._databases.computation import ZONED, Computation, Source
from exprlang._databases.models import Members, Plan, Relation

_SOME_CELL = of_kinds(bool, int, float, str, date, dict)
_BITS = {"Small": 15, "Big": 63}
# A subclass comes before its base.
_TYPES: dict[type, type] = {
    models.BooleanField: bool,
    models.IntegerField: int,
    models.FloatField: float,
    models.DecimalField: Decimal,
    models.TextField: str,
    models.CharField: str,
    models.UUIDField: str,
    models.DateTimeField: datetime,
    models.DateField: date,
    models.TimeField: time,
    models.DurationField: timedelta,
}
_OUTPUTS = {kind: field for field, kind in reversed(_TYPES.items())}
_OUTPUTS |= {int: models.BigIntegerField, dict: models.JSONField}


def _stored(field: Any) -> Any:
    """The field that says what the column holds."""
    while field.is_relation or getattr(field, "generated", False):
        field = field.target_field if field.is_relation else field.output_field
    return field


def _annotation(field: Any) -> Any:
    stored = _stored(field)
    kind: Any = next((kind for each, kind in _TYPES.items() if isinstance(stored, each)), Any)
    if kind is Any or hasattr(stored, "from_db_value"):  # It may make anything of its cell.
        return Any
    return kind | None if field.null or getattr(field, "generated", False) else kind


def _source(field: Any, *, may_be_absent: bool) -> Source:
    stored, annotation = _stored(field), _annotation(field)
    source = Source.of(annotation | None if may_be_absent and annotation is not Any else annotation)
    if (kind := source.column.kind) is int:
        bits = next((bits for word, bits in _BITS.items() if word in stored.get_internal_type()), 31)
        return source.narrowed(high=2**bits)
    if kind is Decimal and stored.max_digits is not None:
        return source.narrowed(high=10 ** (stored.max_digits - stored.decimal_places), places=stored.decimal_places)
    return source.narrowed(**ZONED) if kind is datetime and settings.USE_TZ else source


def _columns(model: Any) -> dict[str, Any]:
    return {field.attname: field for field in model._meta.concrete_fields}


def members_of(model: Any) -> Members:
    members = {name: _annotation(field) for name, field in _columns(model).items()}
    for field in model._meta.get_fields():
        if field.is_relation and field.related_model:
            name = field.get_accessor_name() if field.auto_created and not field.concrete else field.name
            members[name] = Relation(field.related_model, field.one_to_many or field.many_to_many, field.null)
    return members


class FormulaExpression(models.Expression):  # type: ignore[misc]
    """Takes the types of its columns from the model of the query that it is used in."""

    def __init__(self, computation: Computation, columns: Mapping[str, str], is_failure: bool = False) -> None:
        super().__init__()
        self._computation, self._columns, self._is_failure = computation, columns, is_failure

    @property
    def failed(self) -> "FormulaExpression":
        """True where its NULL is no blank."""
        return FormulaExpression(self._computation, self._columns, True)

    @property
    def conditional(self) -> bool:
        """Django asks before it tells the model, and would take a number for true only where it is 1."""
        if self._is_failure:
            return True
        inputs = dict.fromkeys(self._computation.inputs(), _SOME_CELL) | self._computation.declared()
        return bool in self._computation.type({n: Source.of(t) for n, t in inputs.items()}).kinds

    def resolve_expression(self, query: Any = None, *arguments: Any, **options: Any) -> Any:
        if query is None or query.model is None:
            raise TypeError("a formula needs the model of a query; use it in annotate, filter, order_by or update")
        # Only these, so that no field of a formula, such as `owner__password`, can follow a relation.
        lookups = {name: name for name in _columns(query.model)} | dict(self._columns)
        resolved, sources = [], {}
        for name in self._computation.inputs(lookups):
            column = models.F(lookups[name]).resolve_expression(query, *arguments, **options)
            if not isinstance(target := getattr(column, "target", None), models.Field):
                raise TypeError(f"columns must name fields of models, and `{lookups[name]}` is none")
            resolved.append(column)
            sources[name] = _source(target, may_be_absent=query.alias_map[column.alias].join_type == "LEFT OUTER JOIN")
        return _Resolved(Plan(self._computation, sources), resolved, self._is_failure)


class _Held(models.Field):  # type: ignore[misc]
    """For values of no type, or of several, which only SQLite can give."""

    def __init__(self, kinds: Set[type] = frozenset()) -> None:
        super().__init__()
        self._kinds = kinds

    def get_prep_value(self, value: Any) -> Any:
        return sqlite.held(value)

    def from_db_value(self, cell: Any, *_: Any) -> Any:
        return sqlite.restored(self._kinds, cell)


class _Resolved(models.Expression):  # type: ignore[misc]
    def __init__(self, plan: Plan, columns: Sequence[Any], is_failure: bool) -> None:
        kind = bool if is_failure else plan.kind
        super().__init__(_OUTPUTS[kind]() if kind in _OUTPUTS else _Held(plan.kinds))
        self._plan, self._columns, self._is_failure = plan, list(columns), is_failure

    def get_source_expressions(self) -> list[Any]:
        return self._columns

    def set_source_expressions(self, expressions: Sequence[Any]) -> None:
        self._columns = list(expressions)

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        if connection.vendor == "sqlite":  # An aggregate's filter does not look for `as_sqlite`.
            return self._as_call(compiler, connection)
        pieces = self._plan.pieces(connection.vendor, failed=self._is_failure)
        filled = {Slot("column", name): compiler.compile(each) for name, each in self._named().items()}
        if now := self._plan.computation.now():
            filled[Slot("today")] = "%s", [now.date()]
        texts, parameters = [], list[Any]()
        for piece in pieces:
            text, own = (piece, []) if isinstance(piece, str) else filled.get(piece) or ("%s", [piece.key])
            texts.append(text)
            parameters += own
        return "".join(texts), parameters

    def _named(self) -> dict[str, Any]:
        return dict(zip(self._plan.sources, self._columns, strict=True))

    def _as_call(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        connection.ensure_connection()
        if getattr(connection, "_has_exprlang", None) is not connection.connection:
            sqlite.install(connection.connection)
            connection._has_exprlang = connection.connection
        label = connection.alias, *(each.output_field for each in self._columns)
        parameters = list(sqlite.leading_arguments(self._plan.computation, label, partial(self._function, connection)))
        compiled = list(map(compiler.compile, self._columns))
        arguments = ", ".join(["%s", "%s", *(text for text, _ in compiled)])
        call = f"{sqlite.FAILED if self._is_failure else sqlite.VALUE}({arguments})"
        is_decimal = isinstance(self.output_field, models.DecimalField)  # Django passes a `Decimal` as text.
        return f"CAST({call} AS NUMERIC)" if is_decimal else call, parameters + [p for _, own in compiled for p in own]

    def _function(self, connection: Any) -> sqlite.Function:
        def load(converters: Sequence[Any], column: Any, cell: Any) -> Any:
            for convert in converters:
                cell = convert(cell, column, connection)
            return cell

        loads: dict[str, sqlite.Convert | None] = {}
        for name, column in self._named().items():
            converters = connection.ops.get_db_converters(column) + column.get_db_converters(connection)
            loads[name] = partial(load, converters, column) if converters else None
        return sqlite.Function(self._plan.computation, loads, self._plan.kind, sqlite.held)
