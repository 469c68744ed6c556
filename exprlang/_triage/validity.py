"""The rules of Python that its grammar does not hold, and valid Python that can only be a mistake."""

import sys
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

from exprlang._core.errors.quoting import shorten
from exprlang._core.limits import Limits, exceeded
from exprlang._core.tree import Between
from exprlang._syntax.hints.other_syntax import SHEET_HINT
from exprlang._triage.text import BROKEN_LINE_HINT, Text
from exprlang._triage.tree import Node

SEQUENCE_KINDS = frozenset({"tuple", "list", "exprlist"})
_SINGLE_TARGETS = frozenset({"var", "getitem", "getattr"})
_NESTING = frozenset({"factor", "not_test", "lambdef", "suite"})
_HOLD_A_WALRUS = frozenset(
    """
    group tuple list set arguments comprehension getitem subscript_tuple placeholder
    if_stmt elif_ while_stmt decorator
    """.split()
)
_PLACED = frozenset({"break_stmt", "continue_stmt", "return_stmt", "yield_expr", "yield_from"})
_ASYNC = frozenset({"async_stmt", "async_funcdef", "await_expr", "comp_for"})
_REFUSED = {
    "match_stmt": ("`match`", "use `if` and `elif`"),
    "type_alias": ("a `type` statement", "leave it out"),
    "type_parameters": ("a type parameter", "leave it out"),
}
_PARAMETER_ORDER = "the order is: plain, `/`, with defaults, `*args`, keyword-only, `**kwargs`"


class _Context(NamedTuple):
    owner: Node
    """The innermost function, class or comprehension, or the root."""
    in_loop: bool
    nesting: int
    in_iterable: bool = False
    """Whether it is part of what a comprehension loops over."""


def check_validity(text: Text, nodes: list[Node], limits: Limits) -> None:
    root = nodes[0]
    contexts = {root: _Context(root, in_loop=False, nesting=0)}
    for node in nodes:
        context = contexts[node] = _context_of(node, contexts[node.parent])
        if context.nesting > limits.depth:
            raise exceeded(limits, "depth")._at(text.source, node.start, node.start + 1)
        if node.kind == "assign_expr" and context.in_iterable:
            raise text.mistake(node, "`:=` cannot be used in what a comprehension loops over")
        _refuse(text, node)
        if check := _CHECKS.get(node.kind):
            check(text, node)
        elif node.kind in _PLACED:
            _check_place(text, node, context)


def check_result(text: Text, nodes: list[Node]) -> None:
    last = nodes[0].parts[-1]
    if last.kind == "simple_stmt":
        last = last.parts[-1]
    if last.kind == "expr_stmt" or _returns(nodes[0]):
        return
    hint = "end with the value to give, on a line of its own, or use `return`"
    if last.kind == "assign_stmt" and (assignment := last.parts[0]).kind == "assign":
        target, value = text.brief(assignment.parts[0]), text.brief(assignment.parts[-1])
        hint = f"add a last line that holds the value to give: {target}"
        if last.stretch == nodes[0].stretch:
            hint = f"to compare, write {target} == {value}; to compute a value, leave out `{target} =`"
    elif last.kind == "if_stmt":
        hint = "put `return` before the value in each branch"
    raise text.mistake(last, "the formula gives no value", hint, code="no-result")


def _returns(root: Node) -> bool:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.kind == "return_stmt":
            return True
        if node.kind != "funcdef":
            waiting += node.parts
    return False


def _context_of(node: Node, outer: _Context) -> _Context:
    parent = node.parent
    if parent.kind in ("funcdef", "lambdef", "classdef") and node is parent.parts[-1]:
        outer = outer._replace(owner=parent, in_loop=False)
    elif parent.kind == "comprehension" and node is not parent.parts[1]:
        outer = outer._replace(owner=parent)
    elif parent.kind == "comp_for" and node is parent.parts[1]:
        outer = outer._replace(in_iterable=True)
    elif node.kind == "suite" and parent.kind in ("for_stmt", "while_stmt"):
        is_body = node is parent.parts[2 if parent.kind == "for_stmt" else 1]
        outer = outer._replace(in_loop=outer.in_loop or is_body)
    return outer._replace(nesting=outer.nesting + 1) if node.kind in _NESTING else outer


def _check_place(text: Text, node: Node, context: _Context) -> None:
    owner, word = context.owner, node.opening
    if word in ("break", "continue"):
        fits, place = context.in_loop, "a loop"
    elif word == "return":
        fits, place = owner.kind != "classdef", "a function"
    else:
        fits, place = owner.kind in ("funcdef", "lambdef"), "the body of a function"
    if not fits:
        hint = 'if it is a field, write field("yield")' if word == "yield" and owner.kind == "start" else None
        raise text.mistake(Between(node.start, node.start + len(word)), f"`{word}` can only be used in {place}", hint)


def _check_targets(text: Text, targets: Iterable[Node], hint: str | None = None, *, verb: str = "assign to") -> None:
    waiting = list(targets)[::-1]
    while waiting:
        target = waiting.pop().ungrouped()
        if target.kind in SEQUENCE_KINDS:
            if len(starred := [part for part in target.parts if part.kind == "star_expr"]) > 1:
                raise text.mistake(starred[1], "only one name can take the rest with `*`")
            waiting += reversed(target.parts)
        elif target.kind == "star_expr" and verb != "delete":
            waiting += target.parts
        elif target.kind not in _SINGLE_TARGETS:
            raise text.mistake(target, f"cannot {verb} `{text.brief(target)}`", hint)


def _assignment(text: Text, node: Node) -> None:
    _check_targets(text, node.parts[:-1], "to compare, write `==`")


def _single_assignment(text: Text, node: Node) -> None:
    target = node.parts[0]
    if target.ungrouped().kind not in _SINGLE_TARGETS:
        if node.kind == "annassign":
            raise text.mistake(Between(node.parts[1].start, node.parts[1].start + 1), "`:` cannot be used here")
        raise text.mistake(target, f"`{node.parts[1].opening}` cannot change `{text.brief(target)}`")


def _walrus(text: Text, node: Node) -> None:
    parent = node.parent
    in_bare_tuple = parent.kind == "tuple" and not parent.opening
    if parent.kind not in _HOLD_A_WALRUS or in_bare_tuple:
        raise text.mistake(node, "`:=` needs brackets around it here", "to assign, write `=`; to compare, `==`")


def _star(text: Text, node: Node) -> None:
    parent = node.parent
    types_the_rest = parent.kind == "annotation" and parent.parent.opening == "*"
    if parent.kind not in SEQUENCE_KINDS | {"set", "getitem", "subscript_tuple"} and not types_the_rest:
        starts_a_later_line = text.source[: node.start].rstrip(" \t").endswith("\n") and parent.kind == "expr_stmt"
        hint = BROKEN_LINE_HINT if starts_a_later_line else None
        raise text.mistake(Between(node.start, node.start + 1), "a value is missing before `*`", hint)


def _arguments(text: Text, node: Node) -> None:
    named: set[str] = set()
    spread = False
    for argument in node.parts:
        if argument.kind == "comprehension" and (len(node.children) > 1 or node.parent.kind == "classdef"):
            raise text.mistake(argument, "this needs brackets of its own, unless it is the only argument")
        if argument.kind == "keyword":
            if argument.name in named:
                raise text.mistake(argument, f"`{shorten(argument.name)}` is given twice")
            named.add(argument.name)
        elif argument.kind == "unpacking" and argument.opening == "**":
            spread = True
        elif spread or (named and argument.kind != "unpacking"):
            hint = "move it before the named ones, or give it a name; to compare, write `==`"
            raise text.mistake(argument, "an argument without a name cannot follow one with a name", hint)


def _parameters(text: Text, node: Node) -> None:
    names: set[str] = set()
    marks: set[str] = set()
    defaulted = False
    for parameter, following in zip(node.parts, [*node.parts[1:], None], strict=True):
        mark, name = parameter.opening, parameter.name
        if name in names:
            raise text.mistake(parameter, f"there are two parameters called `{shorten(name)}`")
        has_default = any(part.kind == "default" for part in parameter.parts)
        if mark == "/":
            misplaced = not names or bool(marks)
        elif mark == "*":
            misplaced = "*" in marks or has_default or (not name and (following is None or following.opening == "**"))
        elif mark == "**":
            misplaced = has_default or following is not None
        else:
            misplaced = defaulted and not has_default and "*" not in marks
        if misplaced:
            raise text.mistake(
                parameter, f"the parameter `{text.brief(parameter)}` cannot stand here", _PARAMETER_ORDER
            )
        defaulted |= has_default
        marks |= {mark} - {name}
        names |= {name} - {""}


def _refuse(text: Text, node: Node) -> None:
    """Syntax that the guardrail would refuse."""
    if node.kind in _REFUSED:
        what, hint = _REFUSED[node.kind]
    elif node.kind == "except_clause" and node.has("*"):
        what, hint = "`except*`", "use a plain `except`"
    elif node.kind in _ASYNC and node.has("async", "await"):
        what, hint = f"`{node.opening}`", "use plain functions and loops"
    elif node.kind == "keyword" and node.parent.parent.kind == "classdef" and not _is_total(node):
        what, hint = "a `metaclass` or other keyword of a class", "list only base classes"
    else:
        return
    raise text.mistake(node, f"{what} is not available in a formula", hint, code="not-allowed")


def _placeholder(text: Text, node: Node) -> None:
    if sys.version_info >= (3, 12) and node.parts[0].kind == "comprehension":
        raise text.mistake(node.parts[0], "this needs brackets of its own")


def _string(text: Text, node: Node) -> None:
    if node.tokens[0].type == "BYTES" and not node.opening.isascii():
        raise text.mistake(node, "bytes can only hold ASCII characters", 'write "...".encode()')


def _strings(text: Text, node: Node) -> None:
    if len({part.tokens[0].type == "BYTES" for part in node.parts}) > 1:
        raise text.mistake(node, "text and bytes cannot be joined")


def _handlers(text: Text, node: Node) -> None:
    for clause in node.parts:
        if len(clause.parts) == 1 and clause is not node.parts[-1]:
            raise text.mistake(Between(clause.start, clause.start + len("except")), "a bare `except` must come last")


def _from_import(text: Text, node: Node) -> None:
    last = node.parts[-1]
    if last.end == node.end and text.source[last.end - 1] == ",":
        raise text.mistake(Between(last.end - 1, last.end), "a name is missing after `,`")


def _call(text: Text, node: Node) -> None:
    callee = node.parts[0]
    inner = callee.ungrouped()
    if inner.kind in ("number", "string") or (inner.kind == "expr" and inner.has("+", "-", "/")):
        hint = "put a comma or an operator before the `(`" if inner.kind == "string" else "to multiply, write `*`"
        raise text.mistake(callee, f"`{text.brief(callee)}` is not a function", hint)


def _set(text: Text, node: Node) -> None:
    """A set is no result and no number, so `{price}` and `{price} * 2` have only lost their `=`."""
    if len(node.children) == 3 and node.parts[0].kind == "var" and _cannot_hold_a_set(node.parent):
        hint = f"{SHEET_HINT}; otherwise leave out the braces"
        raise text.mistake(node, f"`{text.brief(node)}` is how a spreadsheet formula names a field", hint)


def _cannot_hold_a_set(node: Node) -> bool:
    if node.kind == "expr" and not node.has("-", "&", "|", "^", "%"):
        return True
    if node.kind in ("expr", "comparison") and len(node.children) == 3:
        operators = {part.opening for part in node.parts if part.kind == "comp_op"}
        formats_text = node.has("%") and node.parts[0].kind == "string"
        has_literal = any(part.kind in ("number", "string") for part in node.parts)
        return has_literal and not formats_text and operators.isdisjoint({"in", "not"})
    return node.kind == "expr_stmt"


def check_lines(text: Text, nodes: list[Node]) -> None:
    """Python would take `+ tax` under `price` for a new statement, and quietly drop the price."""
    for above, line in (pair for node in nodes if node.kind in ("start", "suite") for pair in pairwise(node.parts)):
        sign = text.source[line.start]
        if sign in "+-" and above.kind == "simple_stmt":
            statement = above.parts[-1]
            spaced = text.source[line.start + 1] == " "
            if statement.kind == "expr_stmt":
                broken = spaced or statement.parts[0].kind not in ("funccall", "string")
            else:
                broken = statement.kind in ("assign_stmt", "return_stmt") and spaced and sign == "+"
            if broken:
                message = f"this `{sign}` starts a new statement, and does not continue the line above"
                raise text.mistake(Between(line.start, line.start + 1), message, BROKEN_LINE_HINT)


_CHECKS: dict[str, Callable[[Text, Node], None]] = {
    "annassign": _single_assignment,
    "arguments": _arguments,
    "assign": _assignment,
    "assign_expr": _walrus,
    "augassign": _single_assignment,
    "comp_for": lambda text, node: _check_targets(text, node.parts[:1]),
    "del_stmt": lambda text, node: _check_targets(text, node.parts, verb="delete"),
    "except_clauses": _handlers,
    "for_stmt": lambda text, node: _check_targets(text, node.parts[:1]),
    "funccall": _call,
    "import_from": _from_import,
    "parameters": _parameters,
    "placeholder": _placeholder,
    "set": _set,
    "star_expr": _star,
    "string": _string,
    "string_concat": _strings,
    "with_item": lambda text, node: _check_targets(text, node.parts[1:]),
}


def _is_total(keyword: Node) -> bool:
    """As in `class Order(TypedDict, total=False)`."""
    return keyword.name == "total" and keyword.parts[0].kind == "constant"
