"""A formula as a column expression of SQLAlchemy's."""

from collections.abc import Mapping, Sequence, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, partial
from types import NoneType
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine, UserDefinedType

from exprlang._backends.sql.expressions import Slot
from exprlang._backends.sql.values import Opaque
from exprlang._databases import sqlite
from exprlang._databases.computation import ZONED, Computation, Source
from exprlang._databases.models import Members, Plan, Relation

_SINGLE_PRECISION = 24
_BITS: dict[type, int] = {sa.SmallInteger: 15, sa.SMALLINT: 15, sa.Integer: 31, sa.INTEGER: 31}
_TYPES: dict[type, Any] = {
    bool: sa.Boolean,
    int: sa.BigInteger,
    float: sa.Double,
    str: sa.Text,
    NoneType: sa.types.NullType,
    date: sa.Date,
    datetime: sa.DateTime,
    time: sa.Time,
    timedelta: sa.Interval,
    dict: sa.JSON,
}


def _annotation(column: Any) -> Any:
    kind: Any = Any
    if not isinstance(column.type, sa.TypeDecorator) or isinstance(column.type, sa.Interval):  # It may give anything.
        try:
            kind = Any if isinstance(column.type, sa.JSON) else column.type.python_type
        except NotImplementedError:
            return Any
    return Any if kind in (Any, object) else kind | None if getattr(column, "nullable", True) else kind


def _is_as_loaded(kind: Any) -> bool:
    """Whether a cast gives what the row would hold."""
    if isinstance(kind, sa.Enum):
        return not kind.enum_class or kind.enums == [each.value for each in kind.enum_class]
    if isinstance(kind, sa.Float):  # Drivers differ on how they widen a `real`.
        return not (kind.asdecimal or isinstance(kind, sa.REAL) or (kind.precision or 53) <= _SINGLE_PRECISION)
    if isinstance(kind, sa.Uuid):
        return bool(kind.native_uuid)
    return isinstance(kind, sa.Boolean | sa.Integer | sa.Numeric | sa.String | sa.Date | sa.DateTime)


def _source(column: Any) -> Source:
    source, own = Source.of(_annotation(column)), column.type
    kinds = [own, *own._variant_mapping.values()]  # The database is not known yet.
    if source.column.kind in (object, Opaque):
        return source
    if any(getattr(each, "timezone", False) for each in kinds):
        return source.narrowed(**ZONED)
    if not all(map(_is_as_loaded, kinds)):
        return source.narrowed(kind=Opaque, label=f"the type {type(own).__name__}, whose values change as they load")
    if source.column.kind is str:
        return source.narrowed(is_padded=any(isinstance(each, sa.CHAR | sa.NCHAR) for each in kinds))
    if kinds[1:] or not isinstance(column, sa.Column):  # Only a table holds a value to its type's size.
        return source
    if type(own) in _BITS:
        return source.narrowed(high=2 ** _BITS[type(own)])
    if source.column.kind is Decimal and own.precision and (scale := own.scale or 0) >= 0:
        return source.narrowed(high=10 ** max(0, own.precision - scale), places=scale)
    return source


def _columns(model: Any) -> dict[str, Any]:
    found: Any = sa.inspect(model, raiseerr=False)
    if hasattr(found, "mapper") and hasattr(found, "entity"):
        return {name: getattr(found.entity, name).expression for name in found.mapper.column_attrs.keys()}  # noqa: SIM118
    if not isinstance(found, sa.FromClause):
        raise TypeError(f"the model must be a mapped class, an alias, a table or a subquery, not {model!r}")
    return dict(found.columns.items())


def members_of(model: Any) -> Members:
    members = {name: _annotation(column) for name, column in _columns(model).items()}
    mapper = getattr(sa.inspect(model), "mapper", None)
    for link in mapper.relationships if mapper else ():
        is_sure = link.direction.name == "MANYTOONE" and not any(each.nullable for each in link.local_columns)
        members[link.key] = Relation(link.mapper.class_, link.uselist, not is_sure)
    return members


class _Held(UserDefinedType[Any]):
    """For what SQLite has no type of its own for."""

    cache_ok = True

    def __init__(self, kinds: Set[type]) -> None:
        self.kinds = kinds

    def get_col_spec(self, **_: Any) -> str:
        return "NUMERIC"

    def bind_processor(self, dialect: Any) -> Any:
        return sqlite.held

    def result_processor(self, dialect: Any, coltype: Any) -> Any:
        return partial(sqlite.restored, self.kinds)


def _type(plan: Plan) -> TypeEngine[Any]:
    if plan.kind is Decimal:  # Its own would be cut to ten places.
        return sa.Numeric().with_variant(_Held(frozenset({Decimal})), "sqlite")
    return _TYPES[plan.kind]() if plan.kind in _TYPES else _Held(plan.kinds)


class FormulaElement(FunctionElement[Any]):
    inherit_cache = False  # Its SQL holds the clock's reading.
    name = "formula"

    def __init__(self, plan: Plan, columns: Sequence[Any], is_failure: bool = False) -> None:
        super().__init__(*columns)
        self._plan, self._is_failure = plan, is_failure
        self.type = sa.Boolean() if is_failure else _type(plan)

    @property
    def failed(self) -> "FormulaElement":
        """True where its NULL is no blank."""
        return FormulaElement(self._plan, list(self.clauses), True)


def element(computation: Computation, model: Any, named: Mapping[str, Any]) -> FormulaElement:
    columns = _columns(model)
    for name, given in named.items():
        column = getattr(given, "expression", given)
        if not isinstance(column, sa.ColumnClause):
            raise TypeError(f"columns must be those of models, tables or subqueries, and that for `{name}` is none")
        columns[name] = column
    names = computation.inputs(columns)
    plan = Plan(computation, {name: _source(columns[name]) for name in names})
    return FormulaElement(plan, [columns[name] for name in names])


@compiles(FormulaElement)
def _as_sql(formula: FormulaElement, compiler: Any, **options: Any) -> str:
    plan = formula._plan
    dialect = "postgresql" if compiler.dialect.name == "default" else compiler.dialect.name  # That is `str`'s.
    pieces = plan.pieces(dialect, failed=formula._is_failure)
    columns, now = dict(zip(plan.sources, formula.clauses, strict=True)), plan.computation.now()
    options = _within(options)
    # PostgreSQL knows the expression again in GROUP BY only if it has the same parameters.
    binds = vars(compiler).setdefault(__name__, {})

    @cache
    def fill(slot: Slot) -> str:
        if slot.kind == "column":
            return str(compiler.process(columns[slot.key].self_group(), **options))
        value = now.date() if slot.kind == "today" and now else slot.key
        return str(compiler.process(binds.setdefault(value, sa.literal(value)), **options))

    return "".join(each if isinstance(each, str) else fill(each) for each in pieces)


def _within(options: Mapping[str, Any]) -> dict[str, Any]:
    """Its columns are no columns of the result."""
    return {**options, "add_to_result_map": None, "within_columns_clause": False}


@compiles(FormulaElement, "sqlite")
def _as_call(formula: FormulaElement, compiler: Any, **options: Any) -> str:
    plan, dialect, columns = formula._plan, compiler.dialect, list(formula.clauses)

    def function() -> sqlite.Function:
        loads = [each.type.dialect_impl(dialect).result_processor(dialect, None) for each in columns]
        store = _type(plan).dialect_impl(dialect).bind_processor(dialect) or sqlite.held
        return sqlite.Function(plan.computation, dict(zip(plan.sources, loads, strict=True)), plan.kind, store)

    _listen()
    leading = map(sa.literal, sqlite.leading_arguments(plan.computation, dialect, function))
    arguments = ", ".join(compiler.process(each, **_within(options)) for each in (*leading, *columns))
    return f"{sqlite.FAILED if formula._is_failure else sqlite.VALUE}({arguments})"


@cache
def _listen() -> None:
    """Compiling sees no connection, so each gets the functions just before its next statement."""

    @sa.event.listens_for(sa.Engine, "before_cursor_execute")
    def install(connection: Any, *_: Any) -> None:
        if connection.dialect.name == "sqlite" and not connection.info.get(__name__):
            sqlite.install(connection.connection.dbapi_connection)
            connection.info[__name__] = True
