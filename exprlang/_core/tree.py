"""The core tree. Each syntax lowers to these nodes, and its operators to library functions.

Nodes compare by identity, so a pass can keep a table about them. `start` and `end` are offsets into the source.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol, assert_never

from exprlang._core.function import Function
from exprlang._core.syntax import Syntax

Stretch = tuple[int, int]


class Located(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


@dataclass(frozen=True, slots=True, eq=False)
class Between:
    """A part of the text, which may be no node."""

    start: int
    end: int


@dataclass(frozen=True, slots=True, eq=False)
class Constant(Between):
    value: Any


@dataclass(frozen=True, slots=True, eq=False)
class Field(Between):
    name: str
    otherwise: "Node | None" = None
    """What to evaluate if the row has no field of exactly this name: the same text read as a path."""


@dataclass(frozen=True, slots=True, eq=False)
class Variable(Between):
    """A name that a loop, a lambda or a `Let` binds. No two bindings in a formula share a `slot`."""

    name: str
    slot: int


@dataclass(frozen=True, slots=True, eq=False)
class Now(Between):
    """The clock's reading for this call or batch."""


@dataclass(frozen=True, slots=True, eq=False)
class Call(Between):
    """A library function or an operator. `keywords` names the last arguments."""

    function: Function
    arguments: "tuple[Node, ...]"
    keywords: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class HostCall(Between):
    name: str
    arguments: "tuple[Node, ...]"
    keywords: tuple[str, ...] = ()
    faults: bool = False
    """Whether a fault among the arguments, or the function's `EvaluationError`, becomes the call's value."""


@dataclass(frozen=True, slots=True, eq=False)
class Link(Between):
    """One operator of a chain and its right operand. Its stretch covers the left operand too."""

    function: Function
    operand: "Node"


@dataclass(frozen=True, slots=True, eq=False)
class Chain(Between):
    """`a + b - c`, flat, so that a long sum is not deep. Each link takes the result so far."""

    first: "Node"
    links: tuple[Link, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Comparison(Between):
    """`a < b < c`. Each link takes the operand before it, and the first that is false ends the chain."""

    first: "Node"
    links: tuple[Link, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Logic(Between):
    """The first operand whose truth is `stop_at`, or else the last: `or` stops at True, and `and` at False."""

    stop_at: bool
    operands: "tuple[Node, ...]"


@dataclass(frozen=True, slots=True, eq=False)
class Conditional(Between):
    """The result of the first (test, result) case whose test is true."""

    cases: "tuple[tuple[Node, Node], ...]"
    otherwise: "Node"


SELECTOR, EVERY_OPTION = -1, -2


@dataclass(frozen=True, slots=True, eq=False)
class Choice(Between):
    """Evaluates only the option that the selector's value calls for.

    `pick` takes that value. It gives an option's index; or `SELECTOR`, for the value itself; or `EVERY_OPTION`, for
    `merge` of the value and all the options; or a fault.
    """

    selector: "Node"
    pick: Link
    options: "tuple[Node, ...]"
    merge: Function


@dataclass(frozen=True, slots=True, eq=False)
class Let(Between):
    bindings: "tuple[tuple[Variable, Node], ...]"
    body: "Node"


@dataclass(frozen=True, slots=True, eq=False)
class Inlined(Let):
    """A call of a named formula, written out. The offsets of its body lie past the end of the caller's source."""

    name: str
    syntax: Syntax
    faults: bool
    """Whether a fault among the arguments, or a failure of the body, becomes the call's value."""


@dataclass(frozen=True, slots=True, eq=False)
class Unpacking(Between):
    """A loop's target `a, (b, c), *rest`. `star` is the index of the target that takes what is left over."""

    targets: "tuple[Variable | Unpacking, ...]"
    star: int | None


@dataclass(frozen=True, slots=True, eq=False)
class Loop:
    target: Variable | Unpacking
    iterable: "Node"
    filters: "tuple[Node, ...]"


@dataclass(frozen=True, slots=True, eq=False)
class Generator(Between):
    """Lazy, and so only ever the argument or the iterable that consumes it."""

    element: "Node"
    loops: tuple[Loop, ...]
    slots: tuple[int, ...]
    """Those of the variables that its loops bind."""


@dataclass(frozen=True, slots=True, eq=False)
class Lambda(Between):
    """Never a value: only a library function calls it, as its `key=` or its last argument."""

    parameters: tuple[Variable, ...]
    body: "Node"


Node = (
    Constant
    | Field
    | Variable
    | Now
    | Call
    | HostCall
    | Chain
    | Comparison
    | Logic
    | Conditional
    | Choice
    | Let
    | Generator
    | Lambda
)


def slots_of(target: Variable | Unpacking) -> list[int]:
    return (
        [target.slot] if isinstance(target, Variable) else [slot for each in target.targets for slot in slots_of(each)]
    )


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Constant() | Variable() | Now():
            return ()
        case Field():
            return (node.otherwise,) if node.otherwise else ()
        case Call() | HostCall():
            return node.arguments
        case Chain() | Comparison():
            return (node.first, *(link.operand for link in node.links))
        case Logic():
            return node.operands
        case Conditional():
            return (*(part for case in node.cases for part in case), node.otherwise)
        case Choice():
            return (node.selector, *node.options)
        case Let():
            return (*(value for _, value in node.bindings), node.body)
        case Generator():
            return (*(part for loop in node.loops for part in (loop.iterable, *loop.filters)), node.element)
        case Lambda():
            return (node.body,)
        case _:
            assert_never(node)


def walk(root: Node) -> Iterator[Node]:
    """Every node, parents first."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(children(node))


def rewrite(
    node: Node, child: Callable[[Node], Node], swap: Callable[[Function], Function] = lambda same: same
) -> Node:
    """A copy with `child` of each of its children, and `swap` of the functions of a call or a chain."""

    def links(chain: Chain | Comparison) -> tuple[Link, ...]:
        return tuple(replace(each, function=swap(each.function), operand=child(each.operand)) for each in chain.links)

    match node:
        case Constant() | Variable() | Now():
            return node
        case Field():
            return replace(node, otherwise=node.otherwise and child(node.otherwise))
        case Call():
            return replace(node, function=swap(node.function), arguments=tuple(map(child, node.arguments)))
        case HostCall():
            return replace(node, arguments=tuple(map(child, node.arguments)))
        case Chain() | Comparison():
            return replace(node, first=child(node.first), links=links(node))
        case Logic():
            return replace(node, operands=tuple(map(child, node.operands)))
        case Conditional():
            return replace(
                node, cases=tuple((child(a), child(b)) for a, b in node.cases), otherwise=child(node.otherwise)
            )
        case Choice():
            return replace(node, selector=child(node.selector), options=tuple(map(child, node.options)))
        case Let():
            return replace(node, bindings=tuple((a, child(b)) for a, b in node.bindings), body=child(node.body))
        case Generator():
            loops = tuple(
                Loop(each.target, child(each.iterable), tuple(map(child, each.filters))) for each in node.loops
            )
            return replace(node, loops=loops, element=child(node.element))
        case Lambda():
            return replace(node, body=child(node.body))
        case _:
            assert_never(node)
