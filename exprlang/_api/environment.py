"""What formulas may use, and the way from their text to a `Formula`."""

import keyword
from collections import ChainMap
from collections.abc import Callable, Hashable, Mapping
from datetime import UTC, datetime, tzinfo
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Protocol

from exprlang._analysis.context import Context
from exprlang._analysis.diagnostics import Analysis
from exprlang._api.cache import keep, shelf_for
from exprlang._api.formula import Compiler, FastFormula, Formula
from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import BadValue
from exprlang._core.limits import Limits
from exprlang._core.rows import NO_FIELDS, Row
from exprlang._core.types import Type
from exprlang._core.values import plain
from exprlang._library.python.dates import zone_named
from exprlang._pipeline import outside_grammar, prepare, require_text
from exprlang._schema.fields import Declaration, Schema, fields_of
from exprlang._schema.outline import outline_of
from exprlang._schema.returns import wanted_type
from exprlang._syntax.hints.wording import PYTHON, SHEET
from exprlang._syntax.submission import Submission

if TYPE_CHECKING:
    from exprlang._analysis.constants import Constants
    from exprlang._api.named import NamedFormulas
    from exprlang._authoring.function_info import FunctionInfo, Signature
    from exprlang._authoring.suggestion import Suggestion

_DEFAULT_LIMITS = Limits()
_CLASS_WEIGHT = 5_000  # As a large model's.


class Evaluator(Compiler, Protocol):
    """An `Environment` or an `escalate.Engine`."""

    def _analyse(self, source: str, returns: Any = None, *, known: Mapping[str, Type], strict: bool) -> Analysis:
        """As `check`, with the types that are `known` of a set's other fields. Unless `strict`, they are guesses."""

    @property
    def _env(self) -> "Environment": ...

    def _replace(self, **options: Any) -> "Evaluator":
        """The same, with some of its environment's options changed."""


class Environment:
    """The fields, functions and limits that formulas have. Immutable and cheap: one for each tenant is fine.

    - `fields`: names, `{name: type}`, a pydantic model, a dataclass or a TypedDict. Without it, any name is a field.
    - `functions`: the host's own, by name. They are trusted, and shadow the built-ins.
    - `constants`: values that every formula may read, such as a rate or a table to look up in. They are copied.
    - `formulas`: formulas that every formula may call, as in `{"gross(net)": "net * (1 + VAT)"}`.
    - `syntax`: with "sheet" every formula is in spreadsheet syntax; with "auto", those that start with `=`.
    - `missing`: whether a field that the row lacks is an "error" or "none".
    - `decimal`: whether fractions are exact `Decimal`s instead of floats.
    - `dots`: whether `order.total` reads a key, and `name.lower()` is the library's function.
    - `timezone`, `clock`: what `today()` and `now()` read. A clock gives an aware datetime.
    """

    __slots__ = (
        "_callable",
        "_clock",
        "_constants",
        "_decimal",
        "_dots",
        "_formulas",
        "_functions",
        "_limits",
        "_missing",
        "_packages",
        "_schema",
        "_shelf",
        "_syntax",
        "_timezone",
        "_zone",
    )

    def __init__(
        self,
        *,
        fields: Declaration | None = None,
        functions: Mapping[str, Callable[..., Any]] | None = None,
        limits: Limits = _DEFAULT_LIMITS,
        syntax: Literal["auto", "sheet"] = "auto",
        missing: Literal["error", "none"] = "error",
        decimal: bool = False,
        timezone: str = "UTC",
        clock: Callable[[], datetime] | None = None,
        dots: bool = False,
        constants: Mapping[str, Any] | None = None,
        formulas: Mapping[str, str] | None = None,
    ) -> None:
        if not isinstance(limits, Limits):
            raise TypeError(f"limits must be an exprlang.Limits, not {limits!r}")
        if syntax not in ("auto", "sheet"):
            raise ValueError(f'syntax must be "auto" or "sheet", not {syntax!r}')
        if missing not in ("error", "none"):
            raise ValueError(f'missing must be "error" or "none", not {missing!r}')
        for name, flag in (("decimal", decimal), ("dots", dots)):
            if not isinstance(flag, bool):
                raise TypeError(f"{name} must be True or False, not {flag!r}")
        if clock is not None and not callable(clock):
            raise TypeError(f"clock must be a function that gives an aware datetime, not {clock!r}")
        try:
            self._zone = zone_named(timezone)
        except BadValue as error:
            raise ValueError(f"{error.message}: {error.hint}") from None
        self._schema = None if fields is None else fields_of(fields)
        self._functions = MappingProxyType(_checked_functions(functions or {}, dots))
        self._limits, self._syntax, self._missing, self._clock = limits, syntax, missing, clock
        self._decimal, self._timezone, self._dots = decimal, timezone, dots
        self._packages: tuple[str, ...] = ()
        self._constants: Constants | Mapping[str, Any] = NO_FIELDS
        self._formulas: NamedFormulas | None = None
        self._callable: Mapping[str, Callable[..., Any]] = self._functions
        if constants is not None:
            self._hold(constants)
        if formulas is not None:
            self._define(formulas)
        self._shelve(())

    def _hold(self, given: Mapping[str, Any]) -> None:
        from exprlang._analysis.constants import Constants

        self._constants = Constants.of(given, self._limits) or NO_FIELDS
        if self._schema and (clashes := sorted(self._schema.names.intersection(self._constants))):
            raise ValueError(f"`{clashes[0]}` is both a field and a constant: rename one of them")

    def _define(self, given: Mapping[str, str]) -> None:
        from exprlang._api.named import read_formulas

        options = self._limits, self._syntax, self._missing, self._decimal, self._dots, tuple(self._functions)
        formulas = read_formulas(given, (*options, self._constants_key), self._context, self._limits)
        if formulas.given:
            self._formulas, self._callable = formulas, ChainMap(self._functions, formulas.signatures)  # type: ignore[arg-type]

    @property
    def _constants_key(self) -> Hashable:
        return getattr(self._constants, "key", None)

    def _shelve(self, packages: tuple[str, ...]) -> None:
        self._packages = packages
        options = self._limits, self._syntax, self._missing, self._decimal, self._timezone, self._dots, packages
        outline = self._schema.outline if self._schema else None
        written = tuple(self._formulas.given.items()) if self._formulas else ()
        key = tuple(self._functions), self._constants_key, written, *options
        weight = getattr(self._constants, "weight", 0) + sum(len(source) for _, source in written)
        self._shelf = shelf_for(key, outline, (*self._functions.values(), self._clock), weight)

    def _offering(self, packages: tuple[str, ...]) -> "Environment":
        """The same for an engine whose guests have these installed packages."""
        if packages == self._packages:
            return self
        changed = Environment(**self._options())
        changed._shelve(packages)
        return changed

    @property
    def _env(self) -> "Environment":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as its options in plain data, so that a stored pickle names nothing private."""
        options = self._options() | {"fields": self._schema and self._schema.as_data()}
        if self._constants:
            options["constants"] = {name: held.value for name, held in self._constants.items()}
        if self._formulas:
            options["formulas"] = dict(self._formulas.given)
        return Environment, (), options

    def __setstate__(self, options: dict[str, Any]) -> None:
        schema: Any = options["fields"] and Schema.from_data(options["fields"])
        Environment.__init__(self, **options | {"fields": schema})

    def __repr__(self) -> str:
        usual = Environment()._options()
        chosen = {name: value for name, value in self._options().items() if value != usual.get(name)}
        if self._schema:
            chosen["fields"] = list(self._schema.types)
        if self._functions:
            chosen["functions"] = list(self._functions)
        if self._constants:
            chosen["constants"] = list(self._constants)
        if self._formulas:
            chosen["formulas"] = list(self._formulas.given)
        return f"Environment({', '.join(f'{name}={value!r}' for name, value in chosen.items())})"

    def _replace(self, **options: Any) -> "Environment":
        return Environment(**self._options() | options)._offering(self._packages)

    def _options(self) -> dict[str, Any]:
        beyond = {"constants": self._constants, "formulas": self._formulas}
        return {name: each for name, each in beyond.items() if each} | {
            "fields": self._schema,
            "functions": dict(self._functions),
            "limits": self._limits,
            "syntax": self._syntax,
            "missing": self._missing,
            "decimal": self._decimal,
            "timezone": self._timezone,
            "clock": self._clock,
            "dots": self._dots,
        }

    def compile(self, source: str, *, returns: Any = None) -> Formula:
        """Raises `InvalidFormula` for a mistake, and `OutsideGrammar` for Python that needs an `escalate.Engine`.

        With `returns`, a type such as `bool` or `list[str]`, any other value is an error.
        """
        prepared = self._prepare(source, returns)
        if isinstance(prepared, Submission):
            raise outside_grammar(prepared)
        return prepared

    def evaluate(self, source: str, row: Row | None = None) -> Any:
        """The formula's value for one row. It is compiled only the first time. Raises a `FormulaError`."""
        formula = self._shelf.get(source) if type(source) is str else None
        try:
            if type(formula) is not FastFormula:
                formula = self.compile(source)
            return formula.evaluate(NO_FIELDS if row is None else row)
        finally:
            del row  # An error's traceback holds this frame.

    def template(self, text: str, escape: Literal["html", "url", "json"] | None = None) -> Formula:
        """A formula that gives the text, with the value of the formula in each `{{ }}`. Only values are escaped."""
        from exprlang._api.template import Template, check_escape

        check_escape(escape)
        key = Template, require_text(text), escape
        if (made := self._shelf.get(key)) is None:
            made = Template(partial(Environment, **self._options()), key[1], escape, self._context, self._limits)
            keep(self._shelf, key, made, made._length + len(text))
        return made

    def check(self, source: str, *, returns: Any = None) -> Analysis:
        """Every mistake and likely mistake in the text, and the type of its result. No source makes it raise."""
        return self._analyse(source, returns)

    def complete(self, source: str, offset: int) -> "list[Suggestion]":
        """What could be written at `offset`, in characters, best first. The text may be unfinished or wrong."""
        from exprlang._authoring.complete import complete

        return complete(self._context(require_text(source)), self._limits, offset)

    def signature(self, source: str, offset: int) -> "Signature | None":
        """The innermost call around `offset`, and the parameter there. None outside the call of a known function."""
        from exprlang._authoring.signature import signature

        return signature(self._context(require_text(source)), self._limits, offset)

    def functions(self) -> "list[FunctionInfo]":
        """All that a formula may call, in each syntax: the host's functions, named formulas and the built-ins."""
        from exprlang._authoring.functions import callable_in

        signs = [SHEET.sign] if self._syntax == "sheet" else [PYTHON.sign, SHEET.sign]
        return [each for sign in signs for each in callable_in(self._context(sign))]

    def rename(self, source: str, old: str | tuple[str, ...], new: str) -> str:
        """The text with another name for a field, a constant, a named formula or the last key of a path.

        Raises `InvalidFormula` where it cannot be sure of keeping the meaning.
        """
        from exprlang._authoring.rename import rename

        return rename(self._context(require_text(source)), self._limits, old, new)

    def _analyse(
        self,
        source: str,
        returns: Any = None,
        *,
        known: Mapping[str, Type] = NO_FIELDS,
        strict: bool = True,
        escalates: bool = False,
    ) -> Analysis:
        from exprlang._authoring.check import analyse, not_text

        wanted = wanted_type(returns, decimal=self._decimal)
        if not isinstance(source, str):
            return not_text(source)
        return analyse(self._context(require_text(source), known, strict), self._limits, wanted, escalates=escalates)

    def _prepare(self, source: str, returns: Any = None) -> Formula | Submission:
        if type(source) is not str:
            source = require_text(source)
        wanted = None if returns is None else wanted_type(returns, decimal=self._decimal)
        key = source if wanted is None else (source, wanted)
        prepared: Formula | Submission | None = self._shelf.get(key)
        if prepared is None:
            made = prepare(self._context(source), self._limits, wanted)
            if isinstance(made, Submission):
                prepared, length = made, len(source)
            else:
                prepared = FastFormula(partial(Environment, **self._options()), made, returns)
                length = len(made.places.text if made.places else source)
            keep(self._shelf, key, prepared, length + (0 if wanted is None else self._weight_of(returns)))
        return prepared

    def _weight_of(self, returns: Any) -> int:
        """What the cache is charged for keeping a result's type alive."""
        outline = outline_of([returns])
        return outline.weight + _CLASS_WEIGHT * len(outline.own)

    def _context(self, source: str, known: Mapping[str, Type] = NO_FIELDS, strict: bool = True) -> Context:
        sheet = self._is_sheet(source)
        return Context(
            source=source,
            schema=self._schema,
            functions=self._callable,
            constants=getattr(self._constants, "exact", NO_FIELDS) if self._decimal else self._constants,
            formulas=self._formulas.definitions if self._formulas else NO_FIELDS,
            syntax=SHEET if sheet else PYTHON,
            decimal=self._decimal,
            dots=self._dots,
            packages=self._packages,
            missing_is_none=self._missing == "none",
            strict=strict and not sheet and self._schema is not None and self._schema.is_typed,
            known=known,
            clock=partial(_now, self._clock, self._zone),
        )

    def _is_sheet(self, source: str) -> bool:
        return self._syntax == "sheet" or source.lstrip().startswith("=")

    def _now(self) -> datetime:
        return _now(self._clock, self._zone)


def _now(clock: Callable[[], datetime] | None, zone: tzinfo) -> datetime:
    reading = clock() if clock else datetime.now(UTC)
    if not isinstance(reading, datetime) or reading.utcoffset() is None:
        raise TypeError(f"the clock must give a datetime with a time zone, not {reading!r}")
    return reading_in(reading, zone)


def reading_in(reading: datetime, zone: tzinfo) -> datetime:
    moment: datetime = plain(reading, Budget(_DEFAULT_LIMITS))
    return moment.astimezone(zone)


def _checked_functions(functions: Mapping[str, Callable[..., Any]], dots: bool) -> dict[str, Callable[..., Any]]:
    for name, function in functions.items():
        first, *rest = name.split(".") if isinstance(name, str) else [""]
        is_spelt = all(each.isidentifier() and not keyword.iskeyword(each) for each in (first, *rest))
        if not is_spelt or any(each.startswith("__") for each in rest):
            raise ValueError(f"a formula could not call a function named {name!r}")
        if rest and not dots:
            raise ValueError(f"a formula could not call a function named {name!r} without dots=True")
        if not callable(function):
            raise TypeError(f"functions[{name!r}] must be callable, not {function!r}")
    return dict(functions)
