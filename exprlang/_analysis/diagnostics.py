"""What `check` gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from exprlang._core.errors import FormulaError, InvalidFormula, Span, render
from exprlang._core.tree import Stretch
from exprlang._core.types import Type

Tier = Literal["fast", "sandbox"]
Severity = Literal["error", "warning", "info"]


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """An error stops `compile`. A warning is a likely mistake. An info says that the sandbox is needed, and why."""

    severity: Severity
    code: str
    message: str
    hint: str | None
    span: Span
    _source: str = field(repr=False, compare=False)

    @classmethod
    def _of(cls, error: FormulaError, source: str, severity: Severity = "error") -> Self:
        span = error.span or Span._of(source, 0, len(source))
        return cls(severity, error.code, error.message, error.hint, span, source)

    def __str__(self) -> str:
        return render(f"{self.severity}[{self.code}]: {self.message}", self._source, self.span, self.hint)

    def _as_error(self) -> InvalidFormula:
        error = InvalidFormula(self.message, code=self.code, hint=self.hint)
        return error._at(self._source, self.span.start, self.span.end)


@dataclass(frozen=True, repr=False)
class Analysis:
    """What `check` found in a formula. Its `str` shows each diagnostic, and the verdict."""

    tier: Tier | None
    """None if the text could not be read as a formula."""
    _type: Type
    diagnostics: tuple[Diagnostic, ...]
    _places: Mapping[str, Stretch] = field(compare=False)
    """Where each field is first read."""
    _paths: frozenset[tuple[str, ...]] | None = field(default=None, compare=False)
    """None if each field counts whole."""
    uses_clock: bool = field(default=False, compare=False)
    """Whether its value may change with the time alone."""

    @property
    def type(self) -> str:
        """Of the result, as Python would write it: `float` or `list[str]`, and `Any` where nothing is known."""
        return str(self._type)

    @property
    def python_type(self) -> Any:
        """The same as an annotation, such as `float | None` or `typing.Any`."""
        from exprlang._schema.python_types import annotation_of  # Most programs never need it.

        return annotation_of(self._type)

    @property
    def paths(self) -> frozenset[tuple[str, ...]]:
        """The parts of a row that it reads, as a formula's `paths`."""
        return frozenset((name,) for name in self._places) if self._paths is None else self._paths

    @property
    def fields(self) -> frozenset[str]:
        """The names that it reads from a row."""
        return frozenset(self._places)

    @property
    def ok(self) -> bool:
        """Whether `compile` would accept it."""
        return all(each.severity != "error" for each in self.diagnostics)

    def __repr__(self) -> str:
        codes = [each.code for each in self.diagnostics]
        return f"Analysis(ok={self.ok}, tier={self.tier!r}, type={self.type!r}, diagnostics={codes})"

    def __str__(self) -> str:
        summary = [f"ok: gives {self.type}, in the {self.tier} tier"] * self.ok
        return "\n".join([*map(str, self.diagnostics), *summary])
