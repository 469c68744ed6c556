"""Tells which of a report's windows run over its groups, and which over the rows before they are grouped."""

from collections.abc import Callable, Collection
from dataclasses import replace

from escalate._tables.definitions import Formulas, Source
from escalate._tables.errors import TableError, quoted


def split_report(formulas: Formulas, reads: Callable[[Source], Collection[str]]) -> tuple[Formulas, Formulas]:
    """What is computed for the rows, and what for the groups."""
    read = {name: set(reads(source)) for name, source in formulas.windows.items()}
    single = {*(key.text for key in formulas.keys), *formulas.totals}
    of_groups = {*formulas.fields, *(name for name in read if read[name] <= single)}
    while found := {name for name in read if name not in of_groups and read[name] & of_groups}:
        of_groups |= found
    windows = {name: source for name, source in formulas.windows.items() if name in of_groups}
    others = {name: source for name, source in formulas.windows.items() if name not in of_groups}
    return replace(formulas, fields={}, windows=others), replace(formulas, windows=windows)


def require_used(of_rows: Formulas, of_groups: Formulas, reads: Callable[[Source], Collection[str]]) -> None:
    """A report does not write a row's values, so such a window that nothing reads was meant for the groups."""
    for name, source in of_rows.windows.items():
        users = [each for _, each in (*of_rows.sources, *of_groups.sources) if each is not source]
        if all(name != key.text for key in of_groups.keys) and all(name not in reads(each) for each in users):
            problem = f"it reads the table's rows, so the report would not show {quoted(name)}"
            hint = "for a window over the groups, compute each group's value in a --field, and read that"
            raise TableError(f"{source.place}: {problem}", hint)
