"""Mistakes that come from each column of a summary being a list. Most of them would give a wrong number in silence."""

from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise

from exprlang._analysis.shapes import Size, Sizes, itemwise_fields, sizes_in
from exprlang._api.formula import Formula
from exprlang._core.errors import FormulaError, InvalidFormula
from exprlang._core.errors.quoting import shorten
from exprlang._core.function import Function
from exprlang._core.parameters import Role
from exprlang._core.tree import (
    Call,
    Chain,
    Comparison,
    Conditional,
    Field,
    Inlined,
    Link,
    Node,
    Variable,
    children,
    walk,
)
from exprlang._library.python import results
from exprlang._library.python.arithmetic import UNARY
from exprlang._library.python.containers import slice_
from exprlang._sets.fields import FieldSet
from exprlang._sets.members import field_label
from exprlang._syntax.hints.other_tools import SKIPPING_BLANKS
from exprlang._syntax.hints.wording import sheet_reference


def check_columns(figures: FieldSet, columns: Collection[str]) -> None:
    lists, totalled = dict.fromkeys(columns, Size.COLUMN), set[str]()
    for name, formula in figures._steps.items():
        sizes = sizes_in(formula._tree, lists.get)
        try:
            _check_operators(formula, sizes)
            _check_totals(formula, totalled, lists)
        except InvalidFormula as error:
            raise error._within(field_label(name)) from None
        if (size := sizes[root := formula._tree]) and size is not Size.SINGLE:
            keeps_items = isinstance(root, Call) and root.function.gives in (results.the_items, results.a_list_display)
            lists[name] = Size.COLUMN if keeps_items else size
        elif lists.pop(name, None):
            totalled.add(name)


def hint_at_blanks(error: FormulaError, formula: Formula, blank_columns: Collection[str]) -> None:
    """Python's `sum` fails on a blank, which the spreadsheet's SUM skips."""
    if error.code != "type-mismatch" or error._source != formula.source or (span := error.span) is None:
        return
    calls = (each for each in walk(formula._tree) if isinstance(each, Call) and span.start <= each.start < span.end)
    instead = next(filter(None, (SKIPPING_BLANKS.get(each.function.name) for each in calls)), None)
    if instead and (blank := min(formula.fields.intersection(blank_columns), default=None)):
        remedy = f"={instead}({sheet_reference(shorten(blank))})"
        error.hint = f"`{shorten(blank)}` has blanks, which spreadsheet syntax skips: {remedy}"


def _check_operators(formula: Formula, sizes: Sizes) -> None:
    """Beside a list that the author made, a column is meant as a list."""
    calls = (node for node in walk(formula._tree) if isinstance(node, Inlined))
    arguments = {parameter.slot: value for call in calls for parameter, value in call.bindings}
    for at, operand, other in _operands(formula._tree):
        while isinstance(other, Variable) and other.slot in arguments:
            other = arguments[other.slot]
        for field in _passed_on(operand, arguments):
            if sizes[field] is Size.COLUMN and not (other and sizes[other] is Size.LIST):
                example = '=SUMIF(region, "EU", net)' if at.function.returns is bool else "=SUM(price + tax)"
                name, symbol = shorten(field.name), at.function.name
                message = f"`{name}` is a list here, and Python's `{symbol}` does not work item by item"
                hint = f"start the formula with `=`, as spreadsheet syntax does: {example}"
                raise formula._locate(InvalidFormula(message, code="column-arithmetic", hint=hint), at.start, at.end)


def _operands(root: Node) -> Iterator[tuple[Call | Link, Node, Node | None]]:
    """Of the operators that a spreadsheet would apply to each item: one operand, and the other."""
    for node in walk(root):
        if isinstance(node, Call) and node.function is UNARY["-"]:
            yield node, node.arguments[0], None
        elif isinstance(node, Chain | Comparison):
            for link, (left, right) in zip(node.links, pairwise(children(node)), strict=True):
                if _takes_single_values(link.function):
                    if link is node.links[0] or isinstance(node, Comparison):
                        yield link, left, right
                    yield link, right, left


def _takes_single_values(function: Function) -> bool:
    role = function.roles(1)
    return bool(role & (Role.NUMBER | Role.COMPARED)) and Role.ITEMS not in role and not function.keeps_shape(1)


def _passed_on(node: Node, arguments: Mapping[int, Node]) -> Iterator[Field]:
    """The fields that `node` may give, whole or as a slice. `arguments` are those of named formulas, by slot."""
    pending, followed = [node], set[int]()
    while pending:
        match node := pending.pop():
            case Chain() if all(link.function is slice_ for link in node.links):
                pending.append(node.first)
            case Conditional():
                pending += [node.otherwise, *(result for _, result in reversed(node.cases))]
            case Variable(slot=slot) if slot in arguments and slot not in followed:
                followed.add(slot)
                pending.append(arguments[slot])
            case Field():
                yield node


def _check_totals(formula: Formula, totalled: Collection[str], lists: Collection[str]) -> None:
    """After `net = sum(net)`, `=AVERAGE(net)` would be the average of that one number."""
    for node in walk(formula._tree) if totalled and formula.tier == "fast" else ():
        if not isinstance(node, Call) or node.function.implicit:
            continue
        ranges = [each for place, each in enumerate(node.arguments) if _needs_a_list(node.function, place)]
        fields = [field for each in ranges for field in itemwise_fields(each)]
        stands_as_column = len(node.arguments) == 1 or any(field.name in lists for field in fields)
        for field in fields if stands_as_column else ():
            if field.name in totalled:
                name = shorten(field.name)
                message = f"`{name}` here is the figure of that name, not the column"
                hint = f"give that figure another name, such as `total_{name}`"
                error = InvalidFormula(message, code="column-hidden", hint=hint)
                raise error._at(formula.source, field.start, field.end)


def _needs_a_list(function: Function, place: int) -> bool:
    parameter = function.parameter(place)
    return Role.ITEMS in function.roles(place) and parameter is not None and parameter.types is None
