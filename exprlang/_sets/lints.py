"""Mistakes that come from each column of a summary being a list. Most of them would give a wrong number in silence."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from exprlang._api.formula import FastFormula, Formula
from exprlang._core.errors import FormulaError, InvalidFormula
from exprlang._core.errors.fields import sheet_reference
from exprlang._core.errors.quoting import shorten
from exprlang._core.tree import Call, Chain, Comparison, Conditional, Field, Node, walk
from exprlang._library.python.arithmetic import UNARY
from exprlang._library.python.containers import make_list, slice_
from exprlang._library.python.registry import FUNCTIONS
from exprlang._sets.fields import FieldSet
from exprlang._sets.members import field_label
from exprlang._syntax.submission import ITEMWISE_SYMBOLS, Operand

_SKIPPING_BLANKS = {
    "sum": "SUM",
    "mean": "AVERAGE",
    "median": "MEDIAN",
    "min": "MIN",
    "max": "MAX",
    "stdev": "STDEV.S",
    "pstdev": "STDEV.P",
    "variance": "VAR.S",
    "pvariance": "VAR.P",
}
_AGGREGATE = re.compile(rf"\b({'|'.join(_SKIPPING_BLANKS)})\s*\(")
_LIST_MAKERS = (make_list, FUNCTIONS["list"], FUNCTIONS["sorted"], FUNCTIONS["unique"])


def check_columns(figures: FieldSet, columns: Collection[str]) -> None:
    lists, totalled = set(columns), set[str]()
    for name, formula in figures._steps.items():
        try:
            _check_operators(formula, lists)
            _check_totals(formula, totalled, lists)
        except InvalidFormula as error:
            raise error._within(field_label(name)) from None
        if isinstance(formula, FastFormula) and _gives_list(formula._accelerator.program.expression, lists):
            lists.add(name)
        elif name in lists:
            lists.remove(name)
            totalled.add(name)


def hint_at_blanks(error: FormulaError, formula: Formula, blank_columns: Collection[str]) -> None:
    """Python's `sum` fails on a blank, which the spreadsheet's SUM skips."""
    if error.code != "type-mismatch" or error._source != formula.source or error.span is None:
        return
    blank = sorted(formula.fields.intersection(blank_columns))
    if blank and (call := _AGGREGATE.search(formula.source, error.span.start, error.span.end)):
        remedy = f"={_SKIPPING_BLANKS[call[1]]}({sheet_reference(shorten(blank[0]))})"
        error.hint = f"`{shorten(blank[0])}` has blanks, which spreadsheet syntax skips: {remedy}"


def _check_operators(formula: Formula, lists: Collection[str]) -> None:
    for name, symbol, stretch in _operands(formula):
        if name in lists:
            example = '=SUMIF(region, "EU", net)' if symbol[0] in "<>=!" else "=SUM(price + tax)"
            message = f"`{shorten(name)}` is a list here, and Python's `{symbol}` does not work item by item"
            hint = f"start the formula with `=`, as spreadsheet syntax does: {example}"
            raise InvalidFormula(message, code="column-arithmetic", hint=hint)._at(formula.source, *stretch)


def _operands(formula: Formula) -> Iterator[Operand]:
    """The fields beside an operator of Python's. One beside a list display is meant as a list."""
    if not isinstance(formula, FastFormula):
        yield from formula._operands
        return
    program = formula._accelerator.program
    for node in () if program.sheet else walk(program.root):
        if isinstance(node, Call) and node.function is UNARY["-"] and isinstance(node.arguments[0], Field):
            yield Operand(node.arguments[0].name, "-", (node.start, node.end))
        elif isinstance(node, Chain | Comparison):
            operands = [node.first, *(link.operand for link in node.links)]
            for link, pair in zip(node.links, pairwise(operands), strict=True):
                symbol = link.function.name
                if symbol in ITEMWISE_SYMBOLS and not any(_gives_list(each, ()) for each in pair):
                    sides = pair if link is node.links[0] or isinstance(node, Comparison) else pair[1:]
                    stretch = link.start, link.end
                    yield from (Operand(name, symbol, stretch) for each in sides for name in _passed_on(each))


def _passed_on(node: Node) -> list[str]:
    """The fields that `node` may give, whole or as a slice."""
    if isinstance(node, Chain) and all(link.function is slice_ for link in node.links):
        return _passed_on(node.first)
    if isinstance(node, Conditional):
        return [name for each in (*(result for _, result in node.cases), node.otherwise) for name in _passed_on(each)]
    return [node.name] if isinstance(node, Field) else []


def _check_totals(formula: Formula, totalled: Collection[str], lists: Collection[str]) -> None:
    """After `net = sum(net)`, `=AVERAGE(net)` would be the average of that one number."""
    for node in walk(formula._accelerator.program.root) if totalled and isinstance(formula, FastFormula) else ():
        if not isinstance(node, Call):
            continue
        ranges = [each for place, each in enumerate(node.arguments) if node.function.takes_items(place)]
        fields = [field for each in ranges for field in _itemwise_fields(each)]
        stands_as_column = len(node.arguments) == 1 or any(field.name in lists for field in fields)
        for field in fields if stands_as_column else ():
            if field.name in totalled:
                name = shorten(field.name)
                message = f"`{name}` here is the figure of that name, not the column"
                hint = f"give that figure another name, such as `total_{name}`"
                error = InvalidFormula(message, code="column-hidden", hint=hint)
                raise error._at(formula.source, field.start, field.end)


def _gives_list(node: Node, lists: Collection[str]) -> bool:
    if isinstance(node, Call) and node.function in _LIST_MAKERS:
        return True
    return any(field.name in lists for field in _itemwise_fields(node))


def _itemwise_fields(node: Node) -> Iterator[Field]:
    """The fields that would make `node` a list if they were one."""
    pending = [node]
    while pending:
        match node := pending.pop():
            case Field():
                yield node
            case Chain() if all(link.function.keeps_shape(1) for link in node.links):
                pending += [node.first, *(link.operand for link in node.links)]
            case Call():
                pending += [each for place, each in enumerate(node.arguments) if node.function.keeps_shape(place)]
