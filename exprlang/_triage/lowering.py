"""A sketch of a submission as a core tree, so that one analysis reads both tiers. It is never run.

What the language cannot say becomes a call of a nameless host function on its parts.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from exprlang._core import tree as core
from exprlang._core.function import Function
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.arithmetic import BINARY, UNARY
from exprlang._library.python.comparison import COMPARISONS
from exprlang._library.python.containers import make_dict, make_list, subscript
from exprlang._library.python.formatting import concatenate
from exprlang._library.python.guest import MODULES
from exprlang._triage.members import VALUE_MEMBERS
from exprlang._triage.scopes import Read
from exprlang._triage.tree import Node

_CALLS = dict.fromkeys(("list", "tuple", "set", "list_comprehension", "set_comprehension"), make_list)
_CALLS |= {"not_test": UNARY["not"], "string": concatenate, "string_concat": concatenate}
# Members that ask of a value what these functions do.
_STAND_INS = {"strftime": "hour", "seconds": "days", "index": "count"}
_CONSTANTS = {"True": True, "False": False, "None": None}


def sketch(nodes: list[Node], reads: Mapping[Node, Read]) -> core.Node:
    made: dict[Node, core.Node] = {}
    for node in reversed(nodes):
        at, parts = node.stretch, tuple(made[each] for each in node.parts)
        made[node] = _lowered(node, parts, made, reads) or core.HostCall(*at, "", parts)
    return made[nodes[0]]


def _lowered(
    node: Node, parts: tuple[core.Node, ...], made: Mapping[Node, core.Node], reads: Mapping[Node, Read]
) -> core.Node | None:
    at = node.stretch
    match node.kind:
        case "var" if read := reads.get(node):
            # A variable is named by the place of its binding. One that has several is not followed.
            variable = core.Variable(*at, node.name, read.bindings[0].start if len(read.bindings) == 1 else -1)
            field = core.Field(*at, node.name)
            return variable if not read.may_be_field else core.Let(*at, (), field) if read.bindings else field
        case "group" | "expr_stmt" | "placeholder" | "start" | "simple_stmt" if len(parts) == 1:
            return parts[0]
        case "string" | "string_concat" if (literal := node.literal_text()) is not None:
            return core.Constant(*at, literal)
        case "constant" | "number":
            with suppress(KeyError, ValueError):
                return core.Constant(
                    *at, _CONSTANTS[node.opening] if node.kind == "constant" else _number(node.opening)
                )
        case "assign" | "comp_for" | "for_stmt" if node.parts[0].kind == "var":
            bound = (
                (core.Variable(*at, "", node.start), parts[1]),
                (core.Variable(*at, "", -2), core.HostCall(*at, "", parts[2:])),
            )
            return core.Let(*at, bound, core.Constant(*at, None))
        case "if_stmt" | "elif_" | "while_stmt" | "comp_if":
            return core.HostCall(*at, "", (core.Call(*at, FUNCTIONS["bool"], parts[:1]), *parts[1:]))
        case "comprehension":
            return core.Let(*at, ((core.Variable(*at, "", -2), core.HostCall(*at, "", parts[1:])),), parts[0])
        case "conditional":
            return core.Conditional(*at, ((parts[1], parts[0]),), parts[2])
        case "or_test":
            return core.Logic(*at, node.has("or"), parts)
        case "comparison":
            symbols = (" ".join(each.tokens) for each in node.parts[1::2])
            return core.Comparison(
                *at, parts[0], _links(node.parts[::2], parts[::2], map(COMPARISONS.__getitem__, symbols))
            )
        case "expr" if not node.has("@"):
            return core.Chain(*at, parts[0], _links(node.parts, parts, map(BINARY.__getitem__, node.tokens)))
        case "factor":
            return core.Call(*at, UNARY[node.opening], parts)
        case "getitem":
            return core.Chain(*at, parts[0], _links(node.parts, parts, [subscript]))
        case "dict" if not node.has("**"):
            return core.Call(*at, make_dict, tuple(made[each] for pair in node.parts for each in pair.parts))
        case "getattr" if not node.is_called:
            return _member(node, [], made)
        case "funccall":
            return _call(node, made, reads)
    return core.Call(*at, _CALLS[node.kind], parts) if node.kind in _CALLS else None


def _number(text: str) -> float:
    return int(text) if text.isdigit() else float(text)


def _links(
    written: Sequence[Node], operands: Sequence[core.Node], functions: Iterable[Function]
) -> tuple[core.Link, ...]:
    steps = zip(written, written[1:], functions, operands[1:], strict=False)
    return tuple(core.Link(left.start, right.end, function, operand) for left, right, function, operand in steps)


def _call(node: Node, made: Mapping[Node, core.Node], reads: Mapping[Node, Read]) -> core.Node | None:
    callee, given = node.parts[0], node.arguments
    if callee.kind == "getattr":
        return _member(callee, given, made)
    if callee.kind != "var" or callee not in reads or reads[callee].bindings:
        return None
    if callee.name == "field" and given and (name := given[0].literal_text()) is not None:
        return core.Field(*node.stretch, name)
    return _applied(node, FUNCTIONS.get(callee.name), given, made) or core.HostCall(
        *node.stretch, "", tuple(map(made.__getitem__, given))
    )


def _member(dot: Node, given: list[Node], made: Mapping[Node, core.Node]) -> core.Node | None:
    owner, name = dot.parts[0], dot.name
    is_of_text = hasattr(str, name) and (name != "replace" or any(each.literal_text() is not None for each in given))
    if name not in VALUE_MEMBERS or owner.is_variable(*MODULES) or (name == "replace" and not is_of_text):
        return None
    function = FUNCTIONS.get(_STAND_INS.get(name, name), concatenate if is_of_text else None)
    return _applied(dot.parent if dot.is_called else dot, function, [owner, *given], made)


def _applied(
    at: Node, function: Function | None, given: list[Node], made: Mapping[Node, core.Node]
) -> core.Node | None:
    if function is None or any(each.kind == "unpacking" for each in given):
        return None
    values = tuple(made[each.parts[0] if each.kind == "keyword" else each] for each in given)
    return core.Call(*at.stretch, function, values, tuple(each.name for each in given if each.kind == "keyword"))
