"""What `explain` gives, and how it prints."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from exprlang._authoring.previews import preview
from exprlang._core.errors import FormulaError, Span
from exprlang._core.errors.quoting import printable
from exprlang._syntax.hints.wording import PYTHON, SYNTAXES

_TEXT_WIDTH = 80
_MESSAGE_WIDTH = 300
_CHILDREN_PRINTED = 30


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Explanation:
    """A part of a formula, and what became of it on one row. Its `str` is the tree from here down."""

    __module__ = "exprlang"

    text: str
    span: Span
    value: Any = None
    error: FormulaError | None = None
    """On the part where it arose, and on each that it passed through. Only an iteration has a value as well."""
    skipped: bool = False
    """Whether it was not evaluated."""
    children: "tuple[Explanation, ...]" = ()
    """In the order of evaluation. An iteration of a loop is one child: the loop's variable, with its value."""
    has_value: bool = False
    """False, and `value` None, for a part that was skipped, failed, is lazy or is too large to keep."""
    note: str | None = None
    omitted: int = 0
    """How many more iterations or parts there were than `children` holds."""
    _syntax: Literal["python", "sheet"] = "python"

    def __repr__(self) -> str:
        outcome = f"error={self.error.code!r}" if self.error else f"value={preview(self.value, PYTHON)}"
        return f"Explanation({_cut(self.text, _TEXT_WIDTH)!r}, {'skipped=True' if self.skipped else outcome})"

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    @property
    def _shown(self) -> str:
        return preview(self.value, SYNTAXES[self._syntax])

    def _lines(self) -> Iterator[str]:
        pending: list[tuple[str, str, Explanation | str]] = [("", "", self)]
        while pending:
            branch, indent, part = pending.pop()
            if isinstance(part, str):
                yield branch + part
                continue
            yield branch + part._headline(is_root=part is self)
            for place, entry in enumerate(reversed(part._entries())):
                pending.append((indent + ("├─ " if place else "└─ "), indent + ("│  " if place else "   "), entry))
        if self.error and self.error.hint:
            yield f"hint: {_cut(self.error.hint, _MESSAGE_WIDTH)}"

    def _entries(self) -> "list[Explanation | str]":
        shown: list[Explanation | str] = [*self.children[:_CHILDREN_PRINTED]]
        shown += [each for each in self.children[_CHILDREN_PRINTED:] if each.error][:1]
        more = self.omitted + len(self.children) - len(shown)
        return [*shown, f"… and {more:,} more"] if more else shown

    def _headline(self, *, is_root: bool) -> str:
        line = _cut(self.text, _TEXT_WIDTH)
        if self.has_value and self._shown.replace('"', "'") != line.replace('"', "'"):  # A literal speaks for itself.
            line += f" → {self._shown}"
        if self.error:
            line += f"{',' if self.has_value else ' →'} {self._failure(self.error, is_root)}"
        remarks = [*["skipped"] * self.skipped, *filter(None, [self.note])]
        return f"{line}  ({': '.join(remarks)})" if remarks else line

    def _failure(self, error: FormulaError, is_root: bool) -> str:
        """The message stands at the top and where it arose, and not on the way between."""
        is_passed_on = any(each.error and each.error.message == error.message for each in self.children)
        if is_passed_on and not is_root:
            return f"error[{error.code}]"
        told = f"error[{error.code}]: {_cut(error.message, _MESSAGE_WIDTH)}"
        exact = error._source[error.span.start : error.span.end] if error.span else ""
        is_within = exact and exact in self.text and exact != self.text.lstrip("= ")
        return f"{told}, in `{_cut(exact, _TEXT_WIDTH)}`" if is_within and not is_passed_on else told


def _cut(text: str, width: int) -> str:
    """On one line."""
    line = " ".join(part.strip() for part in text[: 8 * width].split("\n"))
    return line if len(line) <= width and len(text) <= 8 * width else line[: width - 1] + "…"
