"""A formula with the fields of a set that it uses."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from types import NoneType
from typing import Any, NamedTuple

from exprlang._api.formula import Formula
from exprlang._backends.sql.rendering import MOST_CHARACTERS, MOST_STAGES, Piece, TooLarge, render
from exprlang._backends.sql.results import Result, result_of
from exprlang._backends.sql.translation import STORE_HINT, Translation, Untranslatable
from exprlang._backends.sql.values import Column, Opaque, Unfit, read
from exprlang._core.errors import FormulaError
from exprlang._core.errors.quoting import did_you_mean, shorten
from exprlang._core.program import Program
from exprlang._core.tree import walk
from exprlang._core.types import ANY, Type
from exprlang._core.values import CONTAINERS
from exprlang._schema.annotations import field_type, type_of
from exprlang._sets.dependencies import reads_of
from exprlang._sets.fields import FieldSet
from exprlang._sets.members import field_label, outcome

MOST_NODES = 5_000
ZONED = {"kind": object, "label": "a datetime with a time zone"}


class Source(NamedTuple):
    """What is known of a column."""

    type: Type
    column: Column

    @classmethod
    def of(cls, annotation: Any) -> "Source":
        declared = type_of(annotation)
        kinds = declared.kinds - {NoneType}
        kind = next(iter(kinds)) if len(kinds) == 1 and not kinds & CONTAINERS else Opaque
        label = "values of no known type" if declared.is_vague else declared.without_none().described
        column = Column(object if kind in (time, timedelta) else kind, NoneType in declared.kinds, label=label)
        return cls(declared, column)

    def narrowed(self, **traits: Any) -> "Source":
        """With what the column's own type adds."""
        return self._replace(column=self.column._replace(**traits))


class Computation:
    def __init__(self, formula: Formula | str, fields: FieldSet | None) -> None:
        if fields is not None and not isinstance(fields, FieldSet):
            raise TypeError(f"fields must be an exprlang.FieldSet, not {type(fields).__name__}")
        self._fields = fields
        computed = fields.formulas if fields else {}
        self._own = _name_in(computed, formula)
        self.formula = computed[formula] if isinstance(formula, str) else formula
        used = (name for name in self.formula._reads if name != self._own)
        needed = fields._needs(used) if fields else frozenset()
        self._steps = {name: each for name, each in fields._steps.items() if name in needed} if fields else {}
        self._clocked = [each for each in (self.formula, *self._steps.values()) if each._is_clocked]
        self.functions: dict[Any, Any] = {}
        """What SQLite calls for it, which must live as long as any query that has it."""
        for name, each in self._members():
            if each._program is None:
                error = Untranslatable("it needs the sandbox, which a database cannot start", hint=STORE_HINT)
                with self._within(name):
                    raise error._at(each.source, 0, len(each.source))

    def __reduce__(self) -> tuple[Any, ...]:
        return Computation, (self._own or self.formula, self._fields)

    def _members(self) -> list[tuple[str | None, Formula]]:
        return [*self._steps.items(), (self._own, self.formula)]

    def _programs(self) -> list[tuple[str | None, Program]]:
        return [(name, each._program) for name, each in self._members() if each._program]

    @contextmanager
    def _within(self, name: str | None) -> Iterator[None]:
        try:
            yield
        except FormulaError as error:
            raise (error if name is None else error._within(field_label(name))) from None

    def refusal(self, problem: str) -> FormulaError:
        """Of the whole formula."""
        error = Untranslatable(problem, hint=STORE_HINT)._at(self.formula.source, 0, len(self.formula.source))
        return error if self._own is None else error._within(field_label(self._own))

    def inputs(self, columns: Collection[str] | None = None) -> list[str]:
        """The columns that it reads, in the order of their names."""
        found, known = set[str](), {*self._steps, *(columns or ())}
        for name, formula in self._members():
            own = name or ""
            sure, possible = reads_of(formula, known, own)
            if columns is not None and own in columns and own in possible:
                sure |= {own}
            for each in sorted(each for each in sure if each == name or each not in self._steps):
                if columns is not None and each not in columns:
                    hint = did_you_mean(each, columns) or f"name its column; or {STORE_HINT}"
                    error = Untranslatable(f"there is no column `{shorten(each)}`", hint=hint)
                    with self._within(name):
                        raise formula._locate(error, *formula._place_of(each))
                found.add(each)
        return sorted(found)

    @property
    def can_be_repeated(self) -> bool:
        return not self._clocked and all(each._can_be_repeated for _, each in self._members())

    def now(self) -> datetime | None:
        return self._clocked[0]._now() if self._clocked else None

    def translate(self, sources: Mapping[str, Source], dialect: str) -> Result:
        programs, nodes = self._programs(), 0
        for _, program in programs:
            if (nodes := nodes + sum(1 for _ in walk(program.root))) > MOST_NODES:
                raise self.refusal(f"it is too large for SQL: with all that it uses, it has over {MOST_NODES:,} parts")
        values = {name: read(name, source.column) for name, source in sources.items()}
        for name, program in programs:
            with self._within(name):
                values[name or ""] = value = Translation(program, values, dialect).run()
        try:
            return result_of(value)
        except Unfit as unfit:
            raise self.refusal(str(unfit.problem)) from None

    def render(self, result: Result, dialect: str, columns: Collection[str], *, failed: bool) -> list[Piece]:
        try:
            return render(result.failed if failed else result.value, dialect, columns)
        except TooLarge:
            limits = f"{MOST_CHARACTERS:,} characters or {MOST_STAGES} stages"
            raise self.refusal(f"it is too large for SQL: it would take over {limits}") from None

    def type(self, sources: Mapping[str, Source]) -> Type:
        """Of its value, by the checker."""
        types = {name: source.type for name, source in sources.items()}
        for name, program in self._programs():
            types[name or ""] = found = program.types(types).get(program.root, ANY)
        return found

    def declared(self) -> dict[str, Type]:
        """The types that the environment gives its inputs."""
        return {
            name: field_type(schema, name)
            for _, formula in self._members()
            if (schema := formula._evaluator()._env._schema)  # type: ignore[attr-defined]
            for name in formula._reads & schema.names
        }

    def evaluate(self, row: dict[str, Any], now: datetime | None) -> Any:
        """The value, or the error."""
        FieldSet._compute(row, self._steps, now, return_errors=True)
        return outcome(self.formula, row, now)


def _name_in(computed: Mapping[str, Formula], formula: object) -> str | None:
    """In a field's own formula, its name means the input."""
    if isinstance(formula, str) and computed:
        if formula not in computed:
            hint = did_you_mean(formula, computed) or "give a field's name, or a compiled formula"
            raise ValueError(f"the set has no field `{shorten(formula)}`; {hint}")
        return formula
    if not isinstance(formula, Formula):
        raise TypeError(f"the formula must be compiled first, with exprlang.compile; it is {type(formula).__name__}")
    names = [name for name, each in computed.items() if each is formula]
    if names[1:] and (own := next((name for name in names if name in formula._reads), None)):
        other = next(name for name in names if name != own)
        raise ValueError(f"`{shorten(own)}` and `{shorten(other)}` share this formula; give the field's name instead")
    return next(iter(names), None)
