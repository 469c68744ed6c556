"""A sketch of a submission as a core tree, so that one analysis reads both tiers. It is never run.

What the language cannot say becomes a call of a nameless host function on its parts.
"""

from collections.abc import Mapping
from contextlib import suppress

from exprlang._core import tree as core
from exprlang._core.function import Function
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.arithmetic import BINARY, UNARY
from exprlang._library.python.comparison import COMPARISONS
from exprlang._library.python.containers import make_dict, make_list, subscript
from exprlang._library.python.formatting import concatenate
from exprlang._library.python.modules import PRELOADED_MODULES
from exprlang._triage.members import VALUE_MEMBERS
from exprlang._triage.origins import imported_module
from exprlang._triage.scopes import Read
from exprlang._triage.tree import Node

_CALLS = dict.fromkeys(("list", "tuple", "set", "list_comprehension", "set_comprehension"), make_list)
_CALLS |= {"not_test": UNARY["not"], "string": concatenate, "string_concat": concatenate}
# Members that ask of a value what these functions do.
_STAND_INS = {"strftime": "hour", "seconds": "days", "index": "count"}
_CONSTANTS = {"True": True, "False": False, "None": None}
_Made = dict[Node, core.Node]


def sketch(nodes: list[Node], reads: Mapping[Node, Read]) -> core.Node:
    made: _Made = {}
    for node in reversed(nodes):
        parts = tuple(made[each] for each in node.parts)
        made[node] = _lowered(node, parts, made, reads) or core.HostCall(*node.stretch, "", parts)
    return made[nodes[0]]


def _lowered(node: Node, parts: tuple[core.Node, ...], made: _Made, reads: Mapping[Node, Read]) -> core.Node | None:
    at, read, callee = node.stretch, reads.get(node), next(iter(node.parts), node)
    match node.kind:
        case "var" if read and read.may_be_field:
            return core.Let(*at, (), core.Field(*at, node.name)) if read.bindings else core.Field(*at, node.name)
        case "var" if read and len(read.bindings) == 1:  # A variable that is bound more than once is not followed.
            return core.Variable(*at, node.name, slot=read.bindings[0].start)
        case "group" | "expr_stmt" | "placeholder" | "start" | "simple_stmt" if len(parts) == 1:
            return parts[0]
        case "string" | "string_concat" if (literal := node.literal_text()) is not None:
            return core.Constant(*at, literal)
        case "constant" | "number":
            with suppress(ValueError):
                read_as = int if node.opening.isdigit() else float
                return core.Constant(*at, _CONSTANTS[node.opening] if node.has(*_CONSTANTS) else read_as(node.opening))
        case "assign" | "comp_for" | "for_stmt" if node.parts[0].kind == "var":
            return core.Let(*at, ((core.Variable(*at, "", node.start), parts[1]),), core.HostCall(*at, "", parts[2:]))
        case "comprehension":
            return core.Let(*at, ((core.Variable(*at, "", -1), core.HostCall(*at, "", parts[1:])),), parts[0])
        case "if_stmt" | "elif_" | "while_stmt" | "comp_if":
            return core.HostCall(*at, "", (core.Call(*at, FUNCTIONS["bool"], parts[:1]), *parts[1:]))
        case "conditional":
            return core.Conditional(*at, ((parts[1], parts[0]),), parts[2])
        case "or_test":
            return core.Logic(*at, node.has("or"), parts)
        case "comparison":
            functions = [COMPARISONS[" ".join(each.tokens)] for each in node.parts[1::2]]
            return core.Comparison(*at, parts[0], _links(node.parts[::2], functions, made))
        case "expr" | "getitem" if not node.has("@"):
            functions = [BINARY.get(each, subscript) for each in node.tokens]
            return core.Chain(*at, parts[0], _links(node.parts, functions, made))
        case "factor":
            return core.Call(*at, UNARY[node.opening], parts)
        case "dict" if not node.has("**"):
            return core.Call(*at, make_dict, tuple(made[each] for pair in node.parts for each in pair.parts))
        case "getattr" if not node.is_called:
            return _call(node, _member(node, [], reads), node.parts, made)
        case "funccall" if callee.kind == "getattr":
            return _call(node, _member(callee, node.arguments, reads), [*callee.parts, *node.arguments], made)
        case "funccall" if callee in reads and not reads[callee].bindings:
            if callee.name == "field" and node.arguments:
                return core.Field(*at, node.arguments[0].literal_text() or "")
            return _call(node, FUNCTIONS.get(callee.name), node.arguments, made) or core.HostCall(*at, "", parts[1:])
    return core.Call(*at, _CALLS[node.kind], parts) if node.kind in _CALLS else None


def _links(operands: list[Node], functions: list[Function], made: _Made) -> tuple[core.Link, ...]:
    steps = zip(operands, operands[1:], functions, strict=False)
    return tuple(core.Link(left.start, right.end, function, made[right]) for left, right, function in steps)


def _member(dot: Node, given: list[Node], reads: Mapping[Node, Read]) -> Function | None:
    name, has_text = dot.name, any(each.literal_text() is not None for each in given)
    # A date has a `replace` too.
    if name not in VALUE_MEMBERS or _may_be_module(dot.parts[0], reads) or (name == "replace" and not has_text):
        return None
    return FUNCTIONS.get(_STAND_INS.get(name, name), concatenate if hasattr(str, name) else None)


def _may_be_module(node: Node, reads: Mapping[Node, Read]) -> bool:
    is_imported = node in reads and imported_module(reads[node]) is not None
    return is_imported or node.is_variable(*PRELOADED_MODULES, "datetime", "decimal")


def _call(at: Node, function: Function | None, given: list[Node], made: _Made) -> core.Node | None:
    if function is None or any(each.kind == "unpacking" for each in given):
        return None
    values = tuple(made[each.parts[0] if each.kind == "keyword" else each] for each in given)
    return core.Call(*at.stretch, function, values, tuple(each.name for each in given if each.kind == "keyword"))
