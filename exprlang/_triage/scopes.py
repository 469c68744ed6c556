"""Which names a submission binds, and where it reads a name that it may not have bound."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from exprlang._core.errors.quoting import shorten
from exprlang._triage.text import Text
from exprlang._triage.tree import Node
from exprlang._triage.validity import SEQUENCE_KINDS

_Visit = Iterator[Node]
_UNREACHABLE = -1  # Every name counts as bound, so a branch that has left takes nothing from the others.


@dataclass(slots=True, eq=False)
class Scope:
    kind: Literal["top", "function", "class", "comprehension"]
    outer: "Scope | None"
    deferred: bool
    """Whether its code may run at some later time than its place in the text."""
    bindings: dict[str, list[Node]] = field(default_factory=dict)
    """For each name, the statements, clauses and parameters that bind it."""
    declared: dict[str, Node] = field(default_factory=dict)
    """Its `global` and `nonlocal` statements."""
    read: set[str] = field(default_factory=set)
    settled: set[str] = field(default_factory=set)
    """In a class, the names bound so far outside any branch or loop."""


@dataclass(slots=True)
class Read:
    node: Node
    scope: Scope
    bound_surely: bool
    bound_perhaps: bool
    """Both speak of a top-level variable with this name, at the time of the read."""
    bindings: list[Node] = field(default_factory=list)
    """Those of the variable that is read. Empty if the submission never binds it."""
    top_level: bool = False

    @property
    def may_be_field(self) -> bool:
        return self.top_level and not self.bound_surely


class Resolution(NamedTuple):
    reads: dict[Node, Read]
    bound: set[str]
    """The names that any scope binds."""


def resolve(text: Text, root: Node) -> Resolution:
    return _Walk(text).run(root)


class _Walk:
    """Follows the order of evaluation. A visit yields the nodes to visit next, so depth costs no recursion."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._scope = self._top = Scope("top", None, deferred=False)
        self._reads: dict[Node, Read] = {}
        self._names: set[str] = set()
        self._bits: dict[str, int] = {}
        self._bound = 0  # The top-level names that are surely bound, a bit for each.
        self._bound_at_statement = 0
        self._not_yet_callable: list[Read] = []
        self._in_loop = self._in_branch = False
        self._nonlocals: dict[tuple[Scope, str], None] = {}

    def run(self, root: Node) -> Resolution:
        visits: list[_Visit] = [self._statements(root)]
        while visits:
            node = next(visits[-1], None)
            if node is None:
                visits.pop()
            elif node.kind == "var":
                self._read(node)
            else:
                visit = _VISITS.get(node.kind)
                visits.append(visit(self, node) if visit else iter(node.parts))
        self._functions_may_run()
        for scope, name in self._nonlocals:
            self._join_nonlocal(scope, name)
        for read in self._reads.values():
            self._look_up(read)
        return Resolution(self._reads, self._names)

    def _look_up(self, read: Read) -> None:
        name, scope = read.node.name, read.scope
        if scope.kind == "class" and name in scope.bindings and name not in scope.declared:
            # Until a class has bound its own name, it reads the top-level one.
            read.top_level, home = True, scope if read.bound_perhaps else self._top
        else:
            home = self._home(scope, name) if name in self._names else self._top
            read.top_level = home is self._top
        read.bindings = home.bindings.get(name, [])

    def _home(self, start: Scope, name: str) -> Scope:
        scope = start
        while scope.outer:
            if scope.kind != "class" or scope is start:
                if (declaration := scope.declared.get(name)) and declaration.opening == "global":
                    return self._top
                if name in scope.bindings and not declaration and scope.kind != "class":
                    break
            scope = scope.outer
        return scope

    def _join_nonlocal(self, scope: Scope, name: str) -> None:
        home = self._home(scope, name)
        if home is self._top and name != "__class__":
            message = f"no function around this one has a variable `{shorten(name)}`"
            raise self._text.mistake(scope.declared[name], message, "for a top-level variable, write `global`")
        home.bindings.setdefault(name, []).extend(scope.bindings.get(name, []))

    def _is_bound(self, name: str, bound: int) -> bool:
        return name in self._bits and bool(bound & self._bits[name])

    def _read(self, node: Node) -> None:
        name, scope = node.name, self._scope
        surely = self._is_bound(name, self._bound) or name in scope.settled
        bound_above = name in self._top.bindings or name in scope.bindings
        perhaps = bound_above or scope.deferred or (self._in_loop and self._in_branch)
        read = self._reads[node] = Read(node, scope, surely, perhaps)
        scope.read.add(name)
        if scope.deferred:
            self._not_yet_callable.append(read)

    def _functions_may_run(self) -> None:
        """A function sees the constants below it, as long as nothing is called in between."""
        for read in self._not_yet_callable:
            read.bound_surely |= self._is_bound(read.node.name, self._bound_at_statement)
        self._not_yet_callable.clear()

    def _bind(self, name: str, binder: Node, scope: Scope | None = None) -> None:
        scope = scope or self._scope
        if name in scope.declared and scope.declared[name].opening == "global":
            scope = self._top
        scope.bindings.setdefault(name, []).append(binder)
        self._names.add(name)
        if scope is self._top:
            self._bound |= self._bits.setdefault(name, 1 << len(self._bits))
        elif scope.kind == "class" and not (self._in_branch or self._in_loop):
            scope.settled.add(name)

    def _assign_to(self, target: Node, binder: Node) -> _Visit:
        for single in _single_targets(target):
            if single.kind == "var":
                self._bind(single.name, binder)
            else:
                yield single

    def _either(self, *branches: Iterable[Node]) -> _Visit:
        before, after, in_branch = self._bound, _UNREACHABLE, self._in_branch
        for branch in branches:
            self._bound, self._in_branch = before, True
            yield from branch
            after &= self._bound
        self._bound, self._in_branch = after, in_branch

    def _repeated(self, *steps: Iterable[Node]) -> _Visit:
        before = self._bound, self._in_loop, self._in_branch
        self._in_loop, self._in_branch = True, self._in_loop
        for step in steps:
            yield from step
        self._bound, self._in_loop, self._in_branch = before

    def _inside(self, kind: Literal["function", "class", "comprehension"], visit: Iterable[Node]) -> _Visit:
        outer, bound = self._scope, self._bound
        self._scope = Scope(kind, outer, outer.deferred or kind == "function")
        yield from visit
        self._scope, self._bound = outer, bound

    def _statements(self, root: Node) -> _Visit:
        for statement in root.parts:
            yield statement
            self._bound_at_statement = self._bound

    def _call(self, node: Node) -> _Visit:
        yield from node.parts
        if not self._scope.deferred:
            self._functions_may_run()

    def _leave(self, node: Node) -> _Visit:
        yield from node.parts
        self._bound = _UNREACHABLE

    def _assignment(self, node: Node) -> _Visit:
        yield node.parts[-1]
        for target in node.parts[:-1]:
            yield from self._assign_to(target, node)

    def _annotated(self, node: Node) -> _Visit:
        target, _, *value = node.parts
        yield from value
        if value or self._scope.kind == "function":
            yield from self._assign_to(target, node)

    def _annotation(self, node: Node) -> _Visit:
        return iter(())  # The guest never evaluates one.

    def _update(self, node: Node) -> _Visit:
        yield from node.parts
        if (target := node.parts[0].ungrouped()).kind == "var":
            self._bind(target.name, node)

    def _delete(self, node: Node) -> _Visit:
        yield from node.parts
        if self._scope.kind == "function":  # There it makes the name a local one.
            for target in _single_targets(node.parts[0]):
                if target.kind == "var":
                    self._bind(target.name, node)

    def _walrus(self, node: Node) -> _Visit:
        yield from node.parts
        scope = self._scope
        while scope.kind == "comprehension" and scope.outer:
            if node.name in scope.bindings:
                raise self._text.mistake(node, f"`:=` cannot change the loop's own variable `{shorten(node.name)}`")
            scope = scope.outer
        self._bind(node.name, node, scope)

    def _declaration(self, node: Node) -> _Visit:
        scope = self._scope
        for name in (token.value for token in node.tokens if token.type == "NAME"):
            is_used = name in scope.bindings or name in scope.read
            if is_used and name not in scope.declared and scope is not self._top:
                raise self._text.mistake(
                    node, f"this function uses `{shorten(name)}` before declaring it `{node.opening}`"
                )
            scope.declared[name] = node
            if node.opening == "nonlocal":
                self._nonlocals[scope, name] = None
        return iter(())

    def _import(self, node: Node) -> _Visit:
        self._bind(node.tokens[-1].value if node.tokens else node.parts[0].name, node)
        return iter(())

    def _boolean(self, node: Node) -> _Visit:
        yield node.parts[0]
        yield from self._either(node.parts[1:], ())

    def _conditional(self, node: Node) -> _Visit:
        chosen, condition, otherwise = node.parts
        yield condition
        yield from self._either([chosen], [otherwise])

    def _if(self, node: Node) -> _Visit:
        condition, *branches = node.parts
        yield condition
        yield from self._either(*([branch] for branch in branches), *([] if node.has("else") else [()]))

    def _for(self, node: Node) -> _Visit:
        target, items, body, *otherwise = node.parts
        yield items
        yield from self._repeated(self._assign_to(target, node), [body])
        yield from self._either(otherwise, ())

    def _while(self, node: Node) -> _Visit:
        condition, body, *otherwise = node.parts
        yield from self._repeated([condition, body])
        yield from self._either(otherwise, ())

    def _try(self, node: Node) -> _Visit:
        before = self._bound
        handlers = [[clause] for part in node.parts if part.kind == "except_clauses" for clause in part.parts]
        yield from self._either([part for part in node.parts if part.kind == "suite"], *handlers)
        if node.parts[-1].kind == "finally":
            after, self._bound = self._bound, before
            yield node.parts[-1]
            self._bound |= after

    def _handler(self, node: Node) -> _Visit:
        yield from node.parts[:-1]
        if node.name:
            self._bind(node.name, node)
        yield node.parts[-1]

    def _with_item(self, node: Node) -> _Visit:
        yield node.parts[0]
        for target in node.parts[1:]:
            yield from self._assign_to(target, node)

    def _definition(self, node: Node) -> _Visit:
        *heading, body = node.parts
        parameters = [each for part in heading if part.kind == "parameters" for each in part.parts]
        yield from heading
        if node.name:
            self._bind(node.name, node)
        yield from self._inside("class" if node.kind == "classdef" else "function", self._body(parameters, body))

    def _body(self, parameters: list[Node], body: Node) -> _Visit:
        for parameter in parameters:
            self._bind(parameter.name, parameter)
        yield body

    def _comprehension(self, node: Node) -> _Visit:
        yield node.parts[1].parts[1]  # Only the first iterable is evaluated outside.
        yield from self._inside("comprehension", self._repeated(self._clauses(node)))

    def _clauses(self, node: Node) -> _Visit:
        element, *clauses = node.parts
        for clause in clauses:
            if clause is not clauses[0]:
                yield clause.parts[-1]
            if clause.kind == "comp_for":
                yield from self._assign_to(clause.parts[0], clause)
        yield element


def _single_targets(target: Node) -> Iterator[Node]:
    waiting = [target]
    while waiting:
        target = waiting.pop()
        if target.kind in SEQUENCE_KINDS or target.kind in ("group", "star_expr"):
            waiting += reversed(target.parts)
        else:
            yield target


_VISITS: dict[str, Callable[[_Walk, Node], _Visit]] = {
    kind: visit
    for kinds, visit in (
        ("annassign", _Walk._annotated),
        ("annotation", _Walk._annotation),
        ("assign", _Walk._assignment),
        ("assign_expr", _Walk._walrus),
        ("augassign", _Walk._update),
        ("break_stmt continue_stmt raise_stmt return_stmt", _Walk._leave),
        ("classdef funcdef lambdef", _Walk._definition),
        ("comprehension", _Walk._comprehension),
        ("conditional", _Walk._conditional),
        ("decorated funccall", _Walk._call),
        ("del_stmt", _Walk._delete),
        ("dotted_as_name import_as_name", _Walk._import),
        ("except_clause", _Walk._handler),
        ("for_stmt", _Walk._for),
        ("global_stmt nonlocal_stmt", _Walk._declaration),
        ("if_stmt", _Walk._if),
        ("or_test", _Walk._boolean),
        ("try_finally try_stmt", _Walk._try),
        ("while_stmt", _Walk._while),
        ("with_item", _Walk._with_item),
    )
    for kind in kinds.split()
}
