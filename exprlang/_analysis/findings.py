"""What a check works from, and where it collects what it finds."""

from exprlang._analysis.context import Context
from exprlang._analysis.diagnostics import Diagnostic, Severity
from exprlang._core.errors import Span
from exprlang._core.errors.quoting import shorten
from exprlang._core.tree import Located
from exprlang._library.python.results import UnknownKey

MOST_DIAGNOSTICS = 100
"""Of each severity."""


class Findings:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._found: dict[Severity, dict[object, Diagnostic]] = {"error": {}, "warning": {}, "info": {}}

    def text(self, place: Located) -> str:
        return shorten(self._context.source[place.start : place.end])

    @property
    def is_full(self) -> bool:
        return len(self._found["error"]) >= MOST_DIAGNOSTICS

    def add(self, diagnostic: Diagnostic) -> None:
        found = self._found[diagnostic.severity]
        if len(found) < MOST_DIAGNOSTICS:
            found.setdefault((diagnostic.code, diagnostic.span), diagnostic)

    def report(self, severity: Severity, place: Located, code: str, message: str, hint: str | None) -> None:
        if len(self._found[severity]) < MOST_DIAGNOSTICS:
            source = self._context.source
            self.add(Diagnostic(severity, code, message, hint, Span._of(source, place.start, place.end), source))

    def warn(self, place: Located, code: str, message: str, hint: str | None) -> None:
        self.report("warning", place, code, message, hint)

    def mismatch(self, place: Located, message: str, hint: str | None) -> None:
        """For what fails whenever it is reached."""
        self.report("error" if self._context.strict else "warning", place, "type-mismatch", message, hint)

    def unknown_key(self, severity: Severity, place: Located, unknown: UnknownKey) -> None:
        if len(self._found[severity]) < MOST_DIAGNOSTICS:  # Looking for a suggestion is slow.
            error = unknown.as_error()
            self.report(severity, place, error.code, error.message, error.hint)

    def in_order(self) -> list[Diagnostic]:
        """Errors first, and each kind in the order of the text."""
        return [each for found in self._found.values() for each in sorted(found.values(), key=_position)]


def _position(diagnostic: Diagnostic) -> tuple[int, int]:
    return diagnostic.span.start, diagnostic.span.end
