"""The pass that writes each call of a named formula out, so that later passes meet only ordinary nodes."""

import copy
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple

from exprlang._core.errors import FormulaError, LimitExceeded, Span
from exprlang._core.errors.quoting import shorten
from exprlang._core.limits import Limits, exceeded
from exprlang._core.syntax import Syntax
from exprlang._core.tree import (
    Between,
    Call,
    Constant,
    Field,
    Generator,
    HostCall,
    Inlined,
    Loop,
    Node,
    Stretch,
    Variable,
    rewrite,
)

_MOST_NAMES_SHOWN = 3


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    """A named formula. In its tree the parameters and the constants are fields, and other formulas are host calls."""

    name: str
    parameters: tuple[str, ...]
    source: str
    syntax: Syntax
    root: Node
    size: int
    """What each call adds to its caller's length."""
    constants: frozenset[str]
    calls: frozenset[str]
    """The named formulas and the host's functions that its own text calls."""

    @property
    def heading(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"


def reached(names: Mapping[str, Definition], start: frozenset[str]) -> list[Definition]:
    """The formulas among `start`, and all those that they call."""
    pending = sorted(start & names.keys())
    met = set(pending)
    for name in pending:
        pending += (new := sorted(names[name].calls & names.keys() - met))
        met.update(new)
    return [names[name] for name in pending]


class _Use(NamedTuple):
    offset: int
    """Of this call's own copy of the formula's text."""
    definition: Definition
    call: Stretch


class WrittenOut:
    """A tree with its calls written out, and the `Places` of its parts."""

    def __init__(
        self, root: Node, source: str, syntax: Syntax, formulas: Mapping[str, Definition], limits: Limits
    ) -> None:
        self.source, self._formulas, self._limits = source, formulas, limits
        self._uses: list[_Use] = []
        self._end = self._size = len(source)
        self._slots = count(-1, -1)  # A lowering counts upwards.
        self.root = self._expanded(root, syntax, 0)
        self.text = "\n".join([source, *(use.definition.source for use in self._uses)])

    def outermost(self, start: int, end: int) -> Stretch:
        return uses[-1].call if (uses := self._around(start)) else (start, end)

    def locate(self, error: FormulaError, start: int, end: int) -> FormulaError:
        if error.span is None and (uses := self._around(start)):
            offset, definition, _ = uses[0]
            span = Span._of(definition.source, start - offset, end - offset)
            names = [f"`{shorten(use.definition.name)}`" for use in reversed(uses)]
            if len(names) > _MOST_NAMES_SHOWN:
                names[1:-1] = ["…"]
            part = shorten(" ".join(definition.source[span.start : span.end].split()))
            error, place = copy.copy(error), f"line {span.line}, column {span.column}: `{part}`"
            error.message = f"in {' → '.join(names)} ({place}): {error.message}"
            error.args = (error.message,)
        return error._at(self.source, *self.outermost(start, end))

    def _around(self, offset: int) -> list[_Use]:
        """The innermost first."""
        found = []
        while place := bisect_right(self._uses, offset, key=attrgetter("offset")):
            found.append(self._uses[place - 1])
            offset = found[-1].call[0]
        return found

    def _expanded(self, node: Node, syntax: Syntax, depth: int) -> Node:
        # The lowerings allow as much. Past it, the passes that follow could run out of stack.
        if node.start > len(self.source) and depth > 2 * self._limits.depth + 10:
            raise self._past("depth", (node.start, node.end))
        node = rewrite(node, lambda child: self._expanded(child, syntax, depth + 1))
        if isinstance(node, HostCall) and node.name in self._formulas:
            return self._call(node, self._formulas[node.name], syntax, depth)
        return node

    def _call(self, call: HostCall, definition: Definition, syntax: Syntax, depth: int) -> Node:
        names = (*definition.parameters[: len(call.arguments) - len(call.keywords)], *call.keywords)
        if len(names) != len(call.arguments) or sorted(names) != sorted(definition.parameters):
            return call  # Reported with the names.
        at, offset = (call.start, call.end), self._end + 1
        self._size += definition.size
        if self._size > self._limits.source_bytes:
            raise self._past("source_bytes", at)
        self._uses.append(_Use(offset, definition, at))
        self._end = offset + len(definition.source)
        slots = {name: next(self._slots) for name in names}
        body, values = _Move(offset, slots, self._slots).of(definition.root), call.arguments
        if syntax.has_faults and definition.syntax is syntax:
            # Between two spreadsheet formulas, faults and arrays pass as they are.
            body, *rest = map(_unwrapped, (body, *values))
            values = tuple(rest)
        variables = [
            Variable(each.start, each.end, name, slots[name]) for name, each in zip(names, values, strict=True)
        ]
        return Inlined(
            *at,
            bindings=tuple(zip(variables, values, strict=True)),
            body=self._expanded(body, definition.syntax, depth + 1),
            name=definition.name,
            syntax=definition.syntax,
            faults=syntax.has_faults and not definition.syntax.has_faults,
        )

    def _past(self, limit: str, at: Stretch) -> FormulaError:
        error = exceeded(self._limits, limit)
        message = f"with each named formula written out, {error.message}"
        hint = "call them less often: in a loop, or once with LET"
        return LimitExceeded(message, code=error.code, hint=hint)._at(self.source, *self.outermost(*at))


def _unwrapped(node: Node) -> Node:
    return node.arguments[0] if isinstance(node, Call) and node.function.implicit else node


def moved(root: Node, offset: int, slots: "count[int]") -> Node:
    """A copy that starts further on in a text, with its slots taken from `slots`."""
    result: Node = _Move(offset, {}, slots).of(root)
    return result


class _Move:
    """Copies a definition's tree for one call, with offsets and slots of its own."""

    def __init__(self, offset: int, parameters: Mapping[str, int], fresh: "count[int]") -> None:
        self._offset, self._parameters, self._fresh = offset, parameters, fresh
        self._slots: dict[int, int] = {}

    def of(self, part: Any) -> Any:
        if type(part) is tuple:
            return tuple(map(self.of, part))
        if isinstance(part, Loop):
            return Loop(*self.of((part.target, part.iterable, part.filters)))
        if not isinstance(part, Between):
            return part
        start, end = part.start + self._offset, part.end + self._offset
        if isinstance(part, Field) and part.name in self._parameters:
            return Variable(start, end, part.name, self._parameters[part.name])
        changes = {} if isinstance(part, Constant) else {f.name: self.of(getattr(part, f.name)) for f in fields(part)}
        if isinstance(part, Variable):
            changes["slot"] = self._slot(part.slot)
        elif isinstance(part, Generator):
            changes["slots"] = tuple(map(self._slot, part.slots))
        return replace(part, **changes | {"start": start, "end": end})

    def _slot(self, old: int) -> int:
        if old not in self._slots:
            self._slots[old] = next(self._fresh)
        return self._slots[old]
