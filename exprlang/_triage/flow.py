"""Where data goes in a submission, as a core tree that is never run.

Unlike the sketch it leaves no use of a value out. What the language cannot say is a call of a nameless host function,
which may do anything with its parts.
"""

from collections.abc import Container, Sequence

from exprlang._core import tree as core
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.function import Function
from exprlang._core.limits import Limits
from exprlang._core.parameters import Role
from exprlang._core.signatures import places
from exprlang._library.python import FUNCTIONS, methods
from exprlang._library.python.arithmetic import BINARY, UNARY
from exprlang._library.python.builtins import bool_
from exprlang._library.python.comparison import COMPARISONS
from exprlang._library.python.containers import make_dict, make_list, make_tuple, slice_, subscript
from exprlang._library.python.dots import DOT
from exprlang._library.python.lists import coalesce
from exprlang._library.python.registry import declaration_of
from exprlang._syntax.submission import Submission
from exprlang._triage import read as read_nodes
from exprlang._triage.names import is_surely_pythons
from exprlang._triage.scopes import Read, resolve
from exprlang._triage.text import Text
from exprlang._triage.tree import Node
from exprlang._triage.validity import SEQUENCE_KINDS

_CLOCK_METHODS = frozenset({"now", "today", "utcnow"})
_CONTAINER_MEMBERS = frozenset(dir(list)) | frozenset(dir(dict))
_CONSTANTS = {"True": True, "False": False, "None": None}
_LOOPS = ("for_stmt", "comp_for")
_DEEPEST_TARGET = 16
_TEST, _ANY_OF = declaration_of(bool_), declaration_of(coalesce)


def flow(submission: Submission, limits: Limits, *, dots: bool, hosted: Container[str]) -> core.Node:
    """`hosted` has the environment's own functions, which come before the library's."""
    return _Flow(submission, limits, dots, hosted).root


class _Flow:
    def __init__(self, submission: Submission, limits: Limits, dots: bool, hosted: Container[str]) -> None:
        self._hosted = hosted
        text = Text(submission.source)
        nodes, _ = read_nodes(text, limits)
        self._submission, self._dots, self._reads = submission, dots, resolve(text, nodes[0]).reads
        # With these, one name can be several variables at once, and an operator can be the author's own.
        self._follows = not any(node.kind in ("classdef", "global_stmt", "nonlocal_stmt") for node in nodes)
        self._slots: dict[tuple[Node, str], int] = {}
        """For each binder and name. A variable's slot is where it is first read."""
        self._unfollowed: set[int] = set()
        """The variables that also get a value in a way that the tree does not show."""
        for read in self._reads.values():
            if read.bindings and (read.bindings[0], read.node.name) not in self._slots:
                self._slots |= {(binder, read.node.name): read.node.start for binder in read.bindings}
                if not all(map(self._is_shown, read.bindings)):
                    self._unfollowed.add(read.node.start)
        self._stored = _stored_in(nodes)
        self._made: dict[Node, core.Node] = {}
        for node in reversed(nodes):
            parts = tuple(self._made[each] for each in node.parts)
            made = self._lowered(node, parts) or _opaque(node, *parts)
            self._made[node] = _opaque(node, made, core.Now(*node.stretch)) if self._is_clock(node) else made
        self.root = self._made[nodes[0]]
        if getter := next((read.node for read in self._reads.values() if _may_get_any_field(read)), None):
            fields = (core.Field(*getter.stretch, name) for name in sorted(submission.mentions))
            self.root = _opaque(nodes[0], self.root, *fields)

    def _is_shown(self, binder: Node) -> bool:
        if binder.kind == "parameter":
            return self._is_key(binder.parent.parent)
        is_simple = binder.kind in _LOOPS or (binder.kind == "assign" and len(binder.parts) == 2)
        return is_simple and self._follows and _is_plain_target(binder.parts[0])

    def _is_key(self, function: Node) -> bool:
        """Whether it is a lambda of one plain parameter, which only a library function calls."""
        keyword = function.parent
        if function.kind != "lambdef" or keyword.kind != "keyword" or len(function.parts) != 2 or not self._follows:
            return False
        callee, (first, *others) = self._function(keyword.parent.parent), function.parts[0].parts
        is_plain = not (others or first.parts or first.has("*", "**", "/"))
        return is_plain and callee is not None and Role.FUNCTION in callee.roles(keyword.name)

    def _is_clock(self, node: Node) -> bool:
        if node.kind in ("dotted_as_name", "import_from"):  # An installed package has ways of its own.
            return node.parts[0].dotted.partition(".")[0] in ("time", *self._submission.packages)
        if node.kind == "getattr":
            return node.name in _CLOCK_METHODS and (node.is_called or not self._dots or not _is_data(node))
        read, function = self._reads.get(node), FUNCTIONS.get(node.name)
        return bool(read and read.may_be_field and function and function.clocked and not _is_data(node))

    def _lowered(self, node: Node, parts: tuple[core.Node, ...]) -> core.Node | None:
        at = node.stretch
        if node in self._stored:
            return None  # What it is a part of is changed, and so can no longer be followed.
        match node.kind:
            case "var" if node in self._reads:
                return self._name(self._reads[node])
            case "group":
                return parts[0]
            case "string" | "string_concat" if (literal := node.literal_text()) is not None:
                return core.Constant(*at, literal)
            case "constant" if node.has(*_CONSTANTS):
                return core.Constant(*at, _CONSTANTS[node.opening])
            case "number":
                return core.Constant(
                    *at, int(node.opening) if node.opening[:9].isdigit() and at[1] - at[0] < 9 else 0.5
                )
            case "factor" if node.has("-") and node.parts[0].kind == "number" and isinstance(parts[0], core.Constant):
                return core.Constant(*at, -parts[0].value)
            case "list" | "tuple" if not any(each.kind == "star_expr" for each in node.parts):
                return core.Call(*at, make_list if node.kind == "list" else make_tuple, parts)
            case "dict" if not parts:
                return core.Call(*at, make_dict, ())
            case "not_test":
                return core.Call(*at, UNARY["not"], parts)
            case "or_test":
                return core.Logic(*at, not node.has("and"), parts)
            case "conditional":
                return core.Conditional(*at, ((parts[1], parts[0]),), parts[2])
            case "if_stmt" | "elif_" | "while_stmt":
                return _opaque(node, core.Call(*at, _TEST, parts[:1]), *parts[1:])
            case "comparison":
                functions = [COMPARISONS[" ".join(each.tokens)] for each in node.parts[1::2]]
                return core.Comparison(*at, parts[0], _links(node, functions, parts[2::2]))
            case "expr" if self._follows and all(each == "+" for each in node.tokens):
                return core.Chain(*at, parts[0], _links(node, [BINARY["+"]] * len(node.tokens), parts[1:]))
            case "getitem":
                function = slice_ if node.parts[1].kind == "slice" else subscript
                return core.Chain(*at, parts[0], _links(node, [function], parts[1:]))
            case "getattr" if self._dots and (node.name not in _CONTAINER_MEMBERS or _is_data(node)):
                name = core.Constant(node.tokens[-1].start, node.end, node.name)
                return None if node.is_called else core.Chain(*at, parts[0], _links(node, [DOT], [name]))
            case "funccall":
                return self._call(node)
            case "lambdef" if self._is_key(node):
                return core.Lambda(*at, (self._variable(node.parts[0].parts[0], node.parts[0].parts[0]),), parts[1])
            case "assign" if self._is_shown(node):
                # A loop over one item, as only a loop can unpack.
                loop = core.Loop(self._target(node.parts[0], node), core.Call(*at, make_list, parts[1:]), ())
                return core.Generator(*at, _opaque(node), (loop,), ())
            case "for_stmt" if self._is_shown(node):
                loop = core.Loop(self._target(node.parts[0], node), parts[1], ())
                return core.Generator(*at, _opaque(node, *parts[2:]), (loop,), ())
            case "comprehension":
                return self._comprehension(node)
            case "list_comprehension":
                return parts[0]
        return None

    def _name(self, read: Read) -> core.Node:
        node, submission = read.node, self._submission
        at, slot = node.stretch, self._slots[read.bindings[0], node.name] if read.bindings else None
        meanings: list[core.Node] = [] if slot is None else [core.Variable(*at, node.name, slot)]
        if read.may_be_field and node.name in submission.mentions:
            if read.bindings or (not node.is_called and node.name in submission.fields):
                meanings.append(core.Field(*at, node.name))
            elif not node.is_called and not is_surely_pythons(node, dots=self._dots):
                meanings += core.Field(*at, node.name), _opaque(node)
        if slot in self._unfollowed or not meanings:
            meanings.append(_opaque(node))
        return meanings[0] if len(meanings) == 1 else core.Call(*at, _ANY_OF, tuple(meanings))

    def _variable(self, name: Node, binder: Node) -> core.Variable:
        never_read = len(self._submission.source) + name.start
        return core.Variable(*name.stretch, name.name, self._slots.get((binder, name.name), never_read))

    def _target(self, node: Node, binder: Node) -> core.Variable | core.Unpacking:
        node = node.ungrouped()
        if node.kind == "var":
            return self._variable(node, binder)
        star = next((place for place, each in enumerate(node.parts) if each.kind == "star_expr"), None)
        inner = (each.parts[0] if each.kind == "star_expr" else each for each in node.parts)
        return core.Unpacking(*node.stretch, tuple(self._target(each, binder) for each in inner), star)

    def _comprehension(self, node: Node) -> core.Node:
        element, *clauses = node.parts
        loops: list[tuple[core.Variable | core.Unpacking, core.Node, list[core.Node]]] = []
        for clause in clauses:
            if clause.kind == "comp_if":
                loops[-1][2].append(self._made[clause.parts[0]])
            elif self._is_shown(clause):
                loops.append((self._target(clause.parts[0], clause), self._made[clause.parts[1]], []))
            else:
                loops.append((self._variable(clause, clause), self._made[clause], []))
        finished = tuple(core.Loop(target, iterable, tuple(filters)) for target, iterable, filters in loops)
        return core.Generator(*node.stretch, self._made[element], finished, ())

    def _is_free(self, node: Node) -> bool:
        return node in self._reads and not self._reads[node].bindings

    def _function(self, call: Node) -> Function | None:
        """The library's that it calls, if the arguments fit."""
        callee, given = call.parts[0] if call.kind == "funccall" else call, call.arguments
        if not self._is_free(callee) or callee.name not in FUNCTIONS or callee.name in self._hosted:
            return None
        function, keywords = FUNCTIONS[callee.name], tuple(each.name for each in given if each.kind == "keyword")
        try:
            function.require_arguments(len(given) - len(keywords), keywords)
        except Mismatch:
            return None
        return None if function.clocked or any(each.kind == "unpacking" for each in given) else function

    def _call(self, node: Node) -> core.Node | None:
        at, callee, given = node.stretch, node.parts[0], node.arguments
        if callee.is_variable("field") and callee in self._reads and len(given) == 1:
            name, read = given[0].literal_text(), self._reads[callee]
            if name is not None and name in self._submission.mentions and read.may_be_field:
                return _opaque(node, core.Field(*at, name)) if read.bindings else core.Field(*at, name)
        values = [self._made[each.parts[0] if each.kind == "keyword" else each] for each in given]
        keywords = tuple(each.name for each in given if each.kind == "keyword")
        if any(each.kind == "unpacking" for each in given):
            return None
        if self._is_free(callee) and callee.name in self._hosted:
            return core.HostCall(*at, callee.name, tuple(values), keywords)
        if callee.kind == "getattr" and callee.name == methods.get.name and 0 < len(given) < 3 and not keywords:
            # The owner may be an object of the author's, which does as it likes with the default.
            default = [each if _is_inert(each) else _opaque(node, each) for each in values[1:]]
            return core.Call(*at, methods.get, (self._made[callee.parts[0]], values[0], *default))
        if (function := self._function(node)) is None:
            return None
        roles = [function.roles(place) for place in places(len(values), keywords)]
        if any(
            Role.FUNCTION in role and not isinstance(each, core.Lambda)
            for role, each in zip(roles, values, strict=True)
        ):
            return None
        return core.Call(*at, function, tuple(values), keywords)


def _opaque(at: Node, *parts: core.Node) -> core.Node:
    return core.HostCall(*at.stretch, "", parts)


def _links(at: Node, functions: Sequence[Function], operands: Sequence[core.Node]) -> tuple[core.Link, ...]:
    return tuple(core.Link(at.start, at.end, *pair) for pair in zip(functions, operands, strict=True))


def _is_inert(node: core.Node) -> bool:
    return isinstance(node, core.Constant) or (isinstance(node, core.Call) and not node.arguments)


def _is_data(node: Node) -> bool:
    """Whether a function or a method that stood here could never be called."""
    parent = node.parent
    if parent.kind == "getattr":
        return not parent.name.startswith("_")
    if parent.kind in _LOOPS:
        return node is parent.parts[1]
    return parent.kind in ("expr", "factor", "comparison") or (parent.kind == "getitem" and node is parent.parts[0])


def _may_get_any_field(read: Read) -> bool:
    """Once `field` is passed on, as in `map(field, names)`, it reaches all that the guest gets of the row."""
    node = read.node
    if node.name != "field" or not read.may_be_field or _is_data(node):
        return False
    return not (node.is_called and len(given := node.parent.arguments) == 1 and given[0].literal_text() is not None)


def _is_plain_target(node: Node, depth: int = 0) -> bool:
    """Whether it only names variables."""
    if node.kind in (*SEQUENCE_KINDS, "group", "star_expr") and depth < _DEEPEST_TARGET:
        return all(_is_plain_target(each, depth + 1) for each in node.parts)
    return node.kind == "var"


def _stored_in(nodes: list[Node]) -> set[Node]:
    """The targets of assignments and of `del`, but for variables."""
    targets: set[Node] = set()
    for node in nodes:  # Each comes before its parts.
        if node.kind == "assign":
            targets.update(node.parts[:-1])
        elif node.kind in ("annassign", "augassign", "del_stmt", *_LOOPS):
            targets.add(node.parts[0])
        elif node.kind == "with_item":
            targets.update(node.parts[1:])
        elif node in targets and node.kind in (*SEQUENCE_KINDS, "group", "star_expr"):
            targets.update(node.parts)
    return {node for node in targets if node.kind != "var"}
