"""Finds `=Amount/SUM(Amount)`: an aggregate that was meant for a column, but sees only its own row's cell."""

import shlex
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import repeat

from escalate._tables.definitions import Source
from escalate._tables.errors import quoted
from escalate._tables.reading import BATCH_ROWS
from exprlang import Formula
from exprlang._bridge.analysis import (
    Call,
    Chain,
    Choice,
    Comparison,
    Constant,
    FastFormula,
    Field,
    Generator,
    Node,
    Variable,
    children,
    walk,
)
from exprlang._bridge.quoting import shorten
from exprlang._bridge.values import Failed

# These also add up several cells of one row, so only a lone argument is suspect.
_OF_ALL_ARGUMENTS = {
    *("SUM", "SUMSQ", "PRODUCT", "AVERAGE", "MIN", "MAX", "MEDIAN", "MODE", "MODE.SNGL", "COUNT", "COUNTA"),
    *("VAR", "VARP", "VAR.S", "VAR.P", "STDEV", "STDEVP", "STDEV.S", "STDEV.P", "min", "max"),
}
_OF_FIRST_ARGUMENT = {
    *("COUNTBLANK", "LARGE", "SMALL", "PERCENTILE", "PERCENTILE.INC", "QUARTILE", "QUARTILE.INC", "CORREL"),
    *("SUMPRODUCT", "COUNTIF", "COUNTIFS", "SUMIF", "SUMIFS", "AVERAGEIF", "AVERAGEIFS", "MINIFS", "MAXIFS"),
    *("sum", "prod", "mean", "median", "mode", "stdev", "pstdev", "variance", "pvariance", "percentile", "len"),
}
_OF_SECOND_ARGUMENT = {"RANK", "RANK.EQ"}
_MAKERS_OF_LISTS = {"TEXTSPLIT", "FILTER", "SORT", "UNIQUE"}


class AggregateWatch:
    """Gathers the types in a table's first rows, and then gives its warnings, once."""

    def __init__(self, formulas: Sequence[tuple[Source, Formula]] = ()) -> None:
        self._formulas = formulas
        self._types: dict[str, set[type]] = {name: set() for _, formula in formulas for name in formula._reads}
        self._rows = 0

    def add(self, rows: Sequence[dict[str, object]]) -> bool:
        """Whether enough rows are seen."""
        self._rows += len(rows)
        for name, types in self._types.items() if self._formulas else ():
            types.update(map(type, map(dict.get, rows, repeat(name))))
        return self._rows >= BATCH_ROWS

    def warnings(self) -> Iterator[str]:
        formulas, self._formulas = self._formulas, ()
        for source, formula in formulas:
            for warning, hint in dict.fromkeys(_lone_aggregates(formula, self._types)):
                yield from (f"warning: in {source.place}: {warning}", f"  hint: {hint}")


def _lone_aggregates(formula: Formula, types: Mapping[str, Set[type]]) -> Iterator[tuple[str, str]]:
    """A warning and its hint for each aggregate over names that hold single values, going by the types seen."""
    if not isinstance(formula, FastFormula):
        return
    program = formula._accelerator.program
    for node in walk(program.root):
        if isinstance(node, Call) and (argument := _range_of(node)):
            # Python goes through the letters of a text, and `len(name)` means just that.
            takes_text = node.function.name == "len" or isinstance(argument, Generator)
            if isinstance(argument, Generator):
                argument = argument.loops[0].iterable
            names = [each.name for each in walk(argument) if isinstance(each, Field)]
            if (
                names
                and _keeps_single(argument)
                and all(_is_single(types.get(name, set()), takes_text) for name in names)
            ):
                call = program.source[node.start : node.end]
                total = shlex.quote(shorten(f"={call}" if program.sheet else call))
                yield (
                    f"{quoted(call)} sees only one row's {quoted(names[0])}, not the whole column",
                    f"for the whole column, add --total NAME {total} and use NAME here",
                )


def _range_of(call: Call) -> Node | None:
    name, arguments = call.function.name, call.arguments[: len(call.arguments) - len(call.keywords)]
    if arguments and (name in _OF_FIRST_ARGUMENT or (name in _OF_ALL_ARGUMENTS and len(arguments) == 1)):
        return arguments[0]
    return arguments[1] if name in _OF_SECOND_ARGUMENT else None


def _keeps_single(node: Node) -> bool:
    """Whether this is a single value when its fields are."""
    match node:
        case Field():
            return True
        case Constant():
            return not isinstance(node.value, list | tuple | dict)
        case Variable():
            return False
        case Call():
            name = node.function.name
            passes = name == "as_cell" or (name.isupper() and name not in _MAKERS_OF_LISTS)
            return passes and all(map(_keeps_single, node.arguments))
    return isinstance(node, Chain | Comparison | Choice) and all(map(_keeps_single, children(node)))


def _is_single(seen: Set[type], takes_text: bool) -> bool:
    types = seen - {type(None), Failed}
    return bool(types) and types.isdisjoint({list, tuple, dict}) and not (takes_text and str in types)
