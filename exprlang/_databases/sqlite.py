"""SQLite runs in this process, so it calls the row evaluator."""

import json
import secrets
from collections.abc import Callable, Mapping, Sequence, Set
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from types import NoneType
from typing import Any, Protocol
from weakref import WeakValueDictionary

from exprlang._api.formula import Formula
from exprlang._backends.facts import LARGEST_INT
from exprlang._core.errors import FormulaError
from exprlang._core.types import ANY, Type
from exprlang._core.values import CONTAINERS
from exprlang._databases.computation import Computation, Source
from exprlang._databases.query import Query, column_name, sources_of
from exprlang._schema.fields import Declaration
from exprlang._sets.fields import FieldSet

Convert = Callable[[Any], Any]

VALUE, FAILED = "exprlang_value", "exprlang_failed"
_MOST_COLUMNS = 125  # SQLite's functions take 127 arguments.
_BAD_CELL = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_LEAST_EXPONENT = -308
_FAILURE = object()
_MICROSECOND = timedelta(microseconds=1)
_NUMBERS = frozenset({int, float, Decimal})


class Connection(Protocol):
    def create_function(self, name: str, narg: int, func: Any, /, *, deterministic: bool = ...) -> None: ...


def kind_of(given: Type) -> type:
    """The one type that holds all of its values, or else `object`. Lists and dicts count as `dict`."""
    kinds = given.kinds - {NoneType}
    if len(kinds) > 1 and kinds <= _NUMBERS:
        return Decimal if Decimal in kinds else float
    if kinds and kinds <= CONTAINERS:
        return dict
    return next(iter(kinds)) if len(kinds) == 1 else object


def held(value: Any) -> Any:
    """As SQLite holds it."""
    if isinstance(value, Decimal):
        if value.is_finite() and value and not _LEAST_EXPONENT < value.adjusted() < -_LEAST_EXPONENT:
            raise OverflowError("no float is near this decimal")
        is_whole = value.is_finite() and value == int(value) and abs(int(value)) <= LARGEST_INT
        return int(value) if is_whole else float(value)
    if isinstance(value, date | time):
        return str(value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value)
    if isinstance(value, timedelta):
        return value // _MICROSECOND
    return json.dumps(value, default=str, ensure_ascii=False) if type(value) in CONTAINERS else value


def restored(kinds: Set[type], cell: Any) -> Any:
    """The other way, as far as the types that it may have tell."""
    if type(cell) is str and str not in kinds:
        if kinds & CONTAINERS:
            return json.loads(cell)
        if date in kinds and (datetime not in kinds or len(cell) == len("2026-01-31")):
            return date.fromisoformat(cell)
        if datetime in kinds or time in kinds:
            return (datetime if datetime in kinds else time).fromisoformat(cell)
        return Decimal(cell) if Decimal in kinds else cell
    if type(cell) not in (int, float) or type(cell) in kinds:
        return cell
    if kinds & {float, Decimal}:
        return float(cell) if float in kinds else Decimal(repr(cell))
    return bool(cell) if bool in kinds else cell * _MICROSECOND if timedelta in kinds else cell


class Function:
    """A computation over cells. `loads` has the conversion of each column, and `store` is that of the result."""

    def __init__(
        self, computation: Computation, loads: Mapping[str, Convert | None], kind: type, store: Convert
    ) -> None:
        if len(loads) > _MOST_COLUMNS:
            raise computation.refusal(f"it reads {len(loads)} columns, and SQLite passes at most {_MOST_COLUMNS}")
        self._computation, self._names, self._store = computation, list(loads), store
        self._loads = [(name, load) for name, load in loads.items() if load]
        self._kinds = {float: {int, float}, Decimal: _NUMBERS, dict: CONTAINERS}.get(kind, {kind})
        self._is_float, self._takes_any = kind is float, kind is object
        self.key = secrets.token_hex(8)
        self.zone = now.tzinfo if (now := computation.now()) else None

    def _cell(self, now: datetime | None, cells: Sequence[Any]) -> Any:
        row = dict(zip(self._names, cells, strict=True))
        for name, load in self._loads:
            try:
                row[name] = load(row[name])
            except _BAD_CELL:
                row[name] = _FAILURE  # No formula can use it.
        value = self._computation.evaluate(row, now)
        if value is None:
            return None
        if isinstance(value, FormulaError) or not (self._takes_any or type(value) in self._kinds):
            return _FAILURE
        try:
            if self._is_float and value != (value := float(value)):
                return _FAILURE
            cell = self._store(value)
            if type(cell) is str:
                cell.encode()
        except _BAD_CELL:
            return _FAILURE
        return _FAILURE if cell != cell or (type(cell) is int and not ~LARGEST_INT <= cell <= LARGEST_INT) else cell

    def value(self, now: datetime | None, cells: Sequence[Any]) -> Any:
        return None if (cell := self._cell(now, cells)) is _FAILURE else cell

    def failed(self, now: datetime | None, cells: Sequence[Any]) -> bool:
        return self._cell(now, cells) is _FAILURE


def register(
    connection: Connection,
    name: str,
    formula: Formula | str,
    columns: Declaration | None = None,
    *,
    fields: FieldSet | None = None,
    table: str | None = None,
) -> Query:
    """Add the functions `name` and `name_failed`, which take the formula's fields in the order of their names.

    The query calls them on the columns of those names. `columns` gives the types that the environment does not declare.
    """
    computation = Computation(formula, fields)
    sources = {each: Source.of(declared) for each, declared in computation.declared().items()}
    names = computation.inputs(None if columns is None else (sources := sources | sources_of(columns)))
    sources = {each: sources.get(each) or Source.of(ANY) for each in names}
    loads = {
        each: None if source.type.is_vague else partial(restored, source.type.kinds) for each, source in sources.items()
    }
    function = Function(computation, loads, object, held)
    calls, is_pure = [], computation.can_be_repeated
    for called, method in (name, function.value), (f"{name}_failed", function.failed):
        calls.append(f"{column_name(called, None)}({', '.join(column_name(each, table) for each in names)})")
        connection.create_function(called, len(names), partial(_by_clock, computation, method), deterministic=is_pure)
    return Query(calls[0], {}, kind_of(computation.type(sources)), calls[1])


def _by_clock(computation: Computation, method: Callable[..., Any], *cells: Any) -> Any:
    return method(computation.now(), cells)


# An ORM hides its connections, and SQLite cannot replace a function while a query runs. So each connection gets the
# same two, once, and their first argument says which formula is meant.

_LIVE: WeakValueDictionary[str, Function] = WeakValueDictionary()


def install(connection: Connection) -> None:
    for name, method in (VALUE, Function.value), (FAILED, Function.failed):
        connection.create_function(name, -1, partial(_by_key, method))


def _by_key(method: Callable[..., Any], key: str, now: str, *cells: Any) -> Any:
    function = _LIVE[key]
    return method(function, datetime.fromisoformat(now).astimezone(function.zone) if now else None, cells)


def leading_arguments(computation: Computation, label: object, make: Callable[[], Function]) -> tuple[str, str]:
    """The key of the function that `make` gives for this label, and the clock's reading for the whole query."""
    function = computation.functions.get(label) or computation.functions.setdefault(label, make())
    _LIVE[function.key] = function
    now = computation.now()
    return function.key, now.isoformat() if now else ""
