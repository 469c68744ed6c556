"""What the check of a table finds, in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from exprlang._analysis.diagnostics import Diagnostic, Severity
from exprlang._core.errors import Span, render
from exprlang._core.errors.quoting import shorten
from exprlang._sets.decisions.cells import shown
from exprlang._sets.decisions.definition import Definition

Example = tuple[Mapping[str, Any], dict[str, Any]]
"""A value for each input, by its heading; and the same as a row."""

_MOST_NAMED = 5


@dataclass(frozen=True, slots=True)
class Finding(Diagnostic):
    """A diagnostic about rows of a table, and so with an empty span."""

    rows: tuple[int, ...]
    """The rows that it is about, counted from 1."""
    example: dict[str, Any] | None = field(hash=False)
    """A row that shows it. An input that is neither a field nor a path has its value under its own text."""

    def __str__(self) -> str:
        return render(f"{self.severity}[{self.code}]: {self.message}", "", None, self.hint)


def overlap(table: Definition, rows: tuple[int, int], example: Example, *, is_sure: bool) -> Finding:
    message = f"{_named(table, rows)} both match {_worded(example)}"
    if table.policy == "any":
        message += ", and their outputs differ" if is_sure else ", and their formulas may give different outputs"
    hint = 'narrow one of them, or use the policy "first"'
    return _finding("error" if is_sure else "warning", "overlap", message, hint, rows, example)


def gap(example: Example) -> Finding:
    hint = "widen a row, add one, or give the table defaults"
    return _finding("warning", "gap", f"no row matches {_worded(example)}", hint, (), example)


def unreachable(table: Definition, row: int, rivals: Sequence[int], winner: int, example: Example) -> Finding:
    who = f"{_named(table, rivals)} {'takes' if len(rivals) == 1 else 'between them take'}"
    message = f"{table.label_of(row)} can never win, as {who} all that it matches"
    message += f": {table.label_of(winner)} wins for" if len(rivals) > 1 else ", such as"
    hint = "move it up, or remove it" if table.policy == "first" else "correct its outputs, or remove it"
    return _finding("warning", "unreachable-row", f"{message} {_worded(example)}", hint, (row,), example)


def impossible(table: Definition, row: int, heading: str) -> Finding:
    message = f"{table.label_of(row)} can never match, as no value of `{shorten(heading)}` passes its test"
    return _finding("warning", "unreachable-row", message, "correct the cell, or remove the row", (row,), None)


def with_formulas(table: Definition, rows: Sequence[int]) -> Finding:
    message = f"the formulas in the input cells of {_named(table, rows)} may hide overlaps and gaps"
    return _finding("info", "check-incomplete", message, "cover such rows with tests", rows, None)


def incomplete(what: str) -> Finding:
    hint = "split the table into steps of a flow, or cover it with tests"
    return _finding("warning", "check-incomplete", f"the table is too intricate to find all its {what}", hint, (), None)


def abridged(count: int, what: str) -> Finding:
    return _finding("info", "check-incomplete", f"there are more than these {count} {what}", None, (), None)


def _finding(
    severity: Severity, code: str, message: str, hint: str | None, rows: Sequence[int], example: Example | None
) -> Finding:
    numbers = tuple(row + 1 for row in rows)
    return Finding(severity, code, message, hint, Span(0, 0, 1, 1), "", numbers, example and example[1])


def _named(table: Definition, rows: Sequence[int]) -> str:
    names = list(map(table.label_of, rows[:_MOST_NAMED]))
    names += [f"{len(rows) - _MOST_NAMED:,} more"] * (len(rows) > _MOST_NAMED)
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _worded(example: Example) -> str:
    return ", ".join(f"{shorten(heading)} = {shown(value)}" for heading, value in example[0].items()) or "every input"
