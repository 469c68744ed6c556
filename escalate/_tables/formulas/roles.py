"""What a function or an operator takes each of its arguments for, as its declaration says."""

from collections.abc import Iterator, Sequence
from datetime import time, timedelta
from itertools import pairwise
from typing import get_args

from escalate._tables.reading.expectations import Role
from exprlang._bridge.analysis import Call, Chain, Comparison, Constant, Function, Node, SheetFunction, children

_ARITHMETIC = frozenset("+ - * / // %".split())
_ORDERINGS = frozenset("< <= > >=".split())


def roles_in(node: Node) -> Iterator[tuple[Node, Role]]:
    operands = children(node)
    has_text = any(map(_is_text, operands))
    has_duration = any(isinstance(each, Call) and each.function.returns is timedelta for each in operands)
    for function, arguments, keywords in _applications(node):
        is_test = (isinstance(node, Comparison) or function.returns is bool) and function.name not in _ORDERINGS
        is_guard = is_test and any(isinstance(each, Constant) and each.value in (None, "") for each in arguments)
        for place, argument in enumerate(arguments):
            role: Role | None
            if is_guard:
                role = Role.GUARDED
            elif isinstance(function, SheetFunction):
                role = _in_sheet(function, place, len(arguments))
            else:
                keyword = place - len(arguments) + len(keywords)
                role = _in_python(function, keywords[keyword] if keyword >= 0 else place, has_text, has_duration)
            if role:
                yield argument, role


def sums_in(node: Node) -> Iterator[tuple[Node, Node]]:
    """The operands that Python's `+` brings together, which may be text as well as numbers."""
    if isinstance(node, Chain) and not isinstance(node.links[0].function, SheetFunction):
        yield from pairwise([node.first, *(link.operand for link in node.links if link.function.name == "+")])


def _applications(node: Node) -> Iterator[tuple[Function, Sequence[Node], Sequence[str]]]:
    if isinstance(node, Call):
        yield node.function, node.arguments, node.keywords
    elif isinstance(node, Chain | Comparison):
        left = node.first
        for link in node.links:
            yield link.function, (left, link.operand), ()
            # Further on in a chain, the left operand is a result and no column.
            left = link.operand if isinstance(node, Comparison) else Constant(0, 0, 0)


def _in_sheet(function: SheetFunction, place: int, count: int) -> Role | None:
    coercion, parameter = function.coercion(place), function.parameter(place)
    declared = get_args(parameter.declared.annotation)[:1] if parameter else ()
    if coercion.skips_text and not (coercion.stands_in and count == len(function.parameters)):
        return Role.AGGREGATED
    if declared == (str,) or (function.returns is str and coercion.spreads):
        return Role.TEXT
    if coercion.single and (coercion.exact or declared in ((int,), (float,)) or function.name in _ARITHMETIC):
        return Role.NUMBER
    if function.name in _ORDERINGS:
        return Role.ORDERED
    if function.returns is bool and count == 1:
        return Role.GUARDED if function.finds_blanks else None
    return Role.COMPARED if function.returns in (bool, int) else None


def _in_python(function: Function, place: int | str, has_text: bool, has_duration: bool) -> Role | None:
    """The last two tell of the operands of the whole call or chain."""
    parameter = function.parameter(place)
    types = (parameter and parameter.types) or frozenset()
    if timedelta in types or has_duration:
        return Role.ARITHMETIC
    if time in types:
        return Role.TIME
    if (str in types and list not in types) or (function.returns is not str and has_text):
        return Role.TEXT
    if function.returns is str or str in types or function.name in ("slice", "subscript"):
        return Role.MAYBE_TEXT
    if function.name in _ARITHMETIC:
        return Role.ARITHMETIC
    is_compared = function.name in _ORDERINGS or function.name in ("==", "!=")
    return Role.COMPARED if is_compared or (isinstance(place, int) and function.takes_items(place)) else None


def _is_text(node: Node) -> bool:
    if isinstance(node, Constant):
        return type(node.value) is str and node.value != ""
    return isinstance(node, Call) and node.function.returns is str
