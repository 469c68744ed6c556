"""What both ORMs' adapters do with a model."""

import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from types import GenericAlias, NoneType
from typing import Any, NamedTuple, Union

from exprlang._backends.sql.rendering import DIALECTS, Piece
from exprlang._backends.sql.results import Result
from exprlang._backends.sql.translation import Untranslatable
from exprlang._core.errors.quoting import did_you_mean, shorten
from exprlang._core.values import loaded
from exprlang._databases.computation import Computation, Source
from exprlang._databases.sqlite import kind_of
from exprlang._schema.objects import grouped


class Relation(NamedTuple):
    model: Any
    is_many: bool
    is_nullable: bool


Members = Mapping[str, Any]
"""An annotation for each column of a model, and a `Relation` for each link."""


def declaration(model: Any, attributes: Iterable[str] | None, members_of: Callable[[Any], Members]) -> dict[str, Any]:
    members = members_of(model)
    if attributes is None:
        return {name: each for name, each in members.items() if not isinstance(each, Relation)}
    declared: dict[str, Any] = {}
    for name, inner in grouped(attributes, members.__contains__).items():
        if name not in members:
            hint = did_you_mean(name, members) or "add any other attribute to the result yourself"
            raise ValueError(f"{_named(model)} has no column or relation `{shorten(name)}`; {hint}")
        if not isinstance(member := members[name], Relation):
            if inner:
                raise ValueError(f"`{name}` of {_named(model)} is no relation; list it without `.{inner[0]}`")
            declared[name] = member
        elif not inner:
            raise ValueError(f"`{name}` of {_named(model)} is a relation; list what may be read of it, as `{name}.id`")
        else:
            linked: Any = declaration(member.model, inner, members_of)
            # A dict is no type, so `|` would not take it.
            optional = GenericAlias(Union, (linked, NoneType)) if member.is_nullable else linked  # type: ignore[arg-type]
            declared[name] = GenericAlias(list, (linked,)) if member.is_many else optional
    return declared


def _named(model: Any) -> str:
    return str(getattr(model, "__name__", None) or getattr(model, "name", "the model"))


def orm_of(model: object) -> str:
    if isinstance(model, type) and issubclass(model, loaded("django.db.models", "Model")):
        return "django"
    if "sqlalchemy" in sys.modules and sys.modules["sqlalchemy"].inspect(model, raiseerr=False) is not None:
        return "sqlalchemy"
    raise TypeError(f"the model must be a class of Django or SQLAlchemy, or a table, not {model!r}")


class Plan:
    """A computation over a model's columns. Its type must be known before the database is."""

    def __init__(self, computation: Computation, sources: Mapping[str, Source]) -> None:
        self.computation, self.sources = computation, sources
        self._rendered: dict[tuple[str, bool], list[Piece]] = {}
        self._results: dict[str, Result] = {}
        try:
            self.kind = self._result("postgresql").kind
            self.kinds = frozenset({self.kind})
        except Untranslatable:  # SQLite may still take it.
            given = computation.type(sources)
            # An ORM's own type would add a zone to a datetime, or drop it.
            self.kinds, self.kind = given.kinds, object if (kind := kind_of(given)) is datetime else kind

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan, (self.computation, self.sources)

    def _result(self, dialect: str) -> Result:
        if dialect not in self._results:
            self._results[dialect] = self.computation.translate(self.sources, dialect)
        return self._results[dialect]

    def pieces(self, dialect: str, *, failed: bool) -> list[Piece]:
        if dialect not in DIALECTS:
            raise self.computation.refusal(f"formulas run in PostgreSQL, DuckDB and SQLite, not in {dialect}")
        if (dialect, failed) not in self._rendered:
            self._rendered[dialect, failed] = self.computation.render(
                self._result(dialect), dialect, self.sources, failed=failed
            )
        return self._rendered[dialect, failed]
