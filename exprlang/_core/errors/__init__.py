"""Every way in which a formula can fail, and how a failure is shown to its author.

FormulaError
├── InvalidFormula     a mistake, an unknown name, or code that the guardrail refuses
├── OutsideGrammar     valid Python that needs the sandbox
├── sql.Untranslatable has no exact form in SQL
├── EvaluationError    failed on this row
└── LimitExceeded      passed a limit, in either tier
"""

import copy
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, Self, TypeVar

from exprlang._core.errors.quoting import Hint, printable, spelled_out

_EXCERPT_WIDTH = 100
_MOST_CAUSES = 20

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a formula: `start` and `end` count characters from 0, `line` and `column` from 1."""

    start: int
    end: int
    line: int
    column: int

    @classmethod
    def _of(cls, source: str, start: int, end: int) -> Self:
        start = max(0, min(start, len(source)))
        end = max(start, min(end, len(source)))
        return cls(start, end, source.count("\n", 0, start) + 1, start - source.rfind("\n", 0, start))


class FormulaError(Exception):
    """A failure that the formula's author can act on. `code` is stable; `message` and `hint` may change."""

    code = "failed"

    def __init__(self, message: str, *, code: str | None = None, hint: Hint = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self._hint = hint
        self.span: Span | None = None
        self._source = ""
        self._origin: str | None = None
        """The part of a set in which it arose, as in "field `net`"."""

    @property
    def hint(self) -> str | None:
        """What to do about it."""
        return spelled_out(self._hint)

    @hint.setter
    def hint(self, hint: str | None) -> None:
        self._hint = hint

    def _detached(self) -> Self:
        """Without tracebacks, whose frames hold the row and all that was computed from it. A stated cause stays."""
        link: BaseException | None = self
        for _ in range(_MOST_CAUSES):
            if link is None:
                break
            link.__traceback__ = link.__context__ = None
            link = link.__cause__
        return self

    def _at(self, source: str, start: int, end: int) -> Self:
        """Point at a stretch of `source`, unless the error already points somewhere more exact."""
        if self.span is None:
            self._source, self.span = source, Span._of(source, start, end)
        return self

    def _within(self, origin: str, *, again: bool = False) -> Self:
        """A copy that names the part of a set in which it arose. One that names a part is kept, unless `again`."""
        if self._origin is not None and not again:
            return self
        named = copy.copy(self)
        named._origin, named.message = origin, f"{origin}: {self.message}"
        named.args = (named.message,)
        return named

    def __copy__(self) -> Self:
        twin = Exception.__new__(type(self), *self.args)  # A host's subclass may take other arguments.
        vars(twin).update(vars(self))
        twin.__cause__ = self.__cause__
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        state = vars(self) | {"hint": self.hint}
        del state["_hint"]
        return type(self), self.args, state

    def __str__(self) -> str:
        return render(f"error[{self.code}]: {self.message}", self._source, self.span, self.hint)


class InvalidFormula(FormulaError):
    """The text is a mistake, whatever the row."""

    code = "syntax"


class OutsideGrammar(FormulaError):
    """The text is valid Python, but only an `escalate.Engine` can run it."""

    code = "needs-sandbox"


class EvaluationError(FormulaError):
    """The formula failed on this row. Host functions raise it for the author's mistakes."""


class LimitExceeded(FormulaError):
    """The formula passed the limit that the code and the message name."""

    code = "limit"


def detaching(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """The function's errors hold none of its frames, so its caller may keep any number of them."""

    @wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        try:
            return function(*arguments, **keywords)
        except FormulaError as error:
            del arguments, keywords
            raise error._detached()  # noqa: B904

    return call


def render(headline: str, source: str, span: Span | None, hint: str | None) -> str:
    lines = [headline]
    if span:
        lines.append(f"  line {span.line}, column {span.column}")
        lines += [f"    {line}" for line in _excerpt(source, span)]
    if hint:
        lines.append(f"  hint: {hint}")
    return "\n".join(map(printable, lines))


def _excerpt(source: str, span: Span) -> tuple[str, str]:
    """The span's first line, cut to a readable width, and the carets under it."""
    offset = span.column - 1
    line = source[span.start - offset :].partition("\n")[0].rstrip()
    left = max(0, offset - _EXCERPT_WIDTH // 2) if len(line) > _EXCERPT_WIDTH else 0
    right = left + _EXCERPT_WIDTH
    before = ("…" if left else "") + line[left:offset].ljust(offset - left)
    marked = line[offset : min(right, offset + span.end - span.start)]
    shown = before + line[offset:right] + ("…" if len(line) > right else "")
    return shown, " " * _cells(before) + "^" * max(1, _cells(marked))


def _cells(text: str) -> int:
    """How many terminal columns the text takes."""
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
