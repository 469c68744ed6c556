"""One evaluation, with the value of each node kept: once outside loops, and inside them for a few iterations."""

from dataclasses import dataclass, field
from typing import Any

from exprlang._core.interpreter import Interpreter
from exprlang._core.program import Program
from exprlang._core.rows import Row
from exprlang._core.tree import Generator, Inlined, Lambda, Link, Node, Unpacking, Variable, children

Target = Variable | Unpacking
"""What a loop or a lambda binds first. It stands for that loop."""

_FIRST_ITERATIONS = 5
_MOST_VALUES = 50_000


@dataclass(slots=True)
class Frame:
    """The formula outside its loops, or one iteration."""

    outer: "Frame | None" = None
    item: Any = None
    number: int = 0
    is_kept: bool = False
    has_failed: bool = False
    values: dict[object, Any] = field(default_factory=dict)
    loops: "dict[Target, list[Frame]]" = field(default_factory=dict)
    """The first iterations of each loop that ran here, and the latest."""


class Trace(Interpreter):
    def __init__(self, program: Program, row: Row) -> None:
        super().__init__(program, row, program.clock() if program.clock else None, self._record)
        self.top = Frame(is_kept=True)
        self.origin: Node | Link | Unpacking | None = None
        """Where the evaluation failed."""
        self.left: set[object] = set()
        """The nodes that the failure has left. A named LAMBDA's text lies outside that of its call."""
        self._owners: dict[object, Target | None] = {}
        self._outer_loops: dict[Target, Target | None] = {}
        self._sizes: dict[Target, int] = {}
        self._current: dict[Target | None, Frame] = {None: self.top}
        self._room = _MOST_VALUES
        self._survey(program.root)

    def _survey(self, root: Node) -> None:
        """Find the loop that each node is evaluated in, and the most nodes that one iteration evaluates."""
        pending: list[tuple[Node, Target | None]] = [(root, None)]
        while pending:
            node, owner = pending.pop()
            self._owners[node] = owner
            if owner:
                self._sizes[owner] += 1
            if isinstance(node, Generator):
                for loop in node.loops:
                    pending.append((loop.iterable, owner))
                    owner = self._open(loop.target, owner)
                    pending += [(each, owner) for each in loop.filters]
                pending.append((node.element, owner))
            elif isinstance(node, Lambda):
                pending.append((node.body, self._open(node.parameters[0], owner)))
            else:
                pending += [(each, owner) for each in children(node)]
        for target, outer in reversed(self._outer_loops.items()):
            if outer:
                self._sizes[outer] += self._sizes[target]

    def _open(self, target: Target, outer: Target | None) -> Target:
        self._outer_loops[target], self._sizes[target] = outer, 1
        return target

    def _record(self, node: Node | Link | Unpacking, value: Any) -> None:
        if node in self._owners:
            self._current[self._owners[node]].values[node] = value

    def _bind(self, target: Target, value: Any) -> None:
        if target in self._outer_loops:
            outer = self._current[self._outer_loops[target]]
            frames = outer.loops.setdefault(target, [])
            number = frames[-1].number + 1 if frames else 1
            if frames and not frames[-1].is_kept:
                frames.pop()
            is_kept = number <= _FIRST_ITERATIONS and outer.is_kept and self._room > 0
            if is_kept:
                self._room -= self._sizes[target]
            self._current[target] = frame = Frame(outer, value, number, is_kept)
            frames.append(frame)
        Interpreter._bind(self, target, value)

    def _catching(self, node: Inlined) -> Any:
        value = super()._catching(node)
        if self.origin is not None:  # The evaluation goes on, so to an explanation it is a fault like any other.
            for each in self.left & self._owners.keys():
                self._record(each, value)  # type: ignore[arg-type]
            for frame in self._current.values():
                frame.has_failed = False
            self.origin, self.left = None, set()
        return value

    def _located(self, problem: Exception, place: Node | Link | Unpacking) -> Exception:
        """Called for each node that a failure leaves, the innermost first."""
        self.origin = self.origin or place
        self.left.add(place)
        is_loop = isinstance(place, Unpacking) and place in self._outer_loops
        frame = self._current.get(place if is_loop else self._owners.get(place))  # type: ignore[arg-type]
        while frame and not frame.has_failed:
            frame.has_failed, frame = True, frame.outer
        return super()._located(problem, place)
