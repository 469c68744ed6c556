"""The pass. In the tree that it gives, no operation meets a float.

Literals are exact already. The host's containers are converted where they are used as a whole, and not where a
formula only looks something up in them or goes through them.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import assert_never

from exprlang._core.function import Function
from exprlang._core.tree import (
    Call,
    Chain,
    Choice,
    Comparison,
    Conditional,
    Constant,
    Field,
    Generator,
    HostCall,
    Lambda,
    Let,
    Link,
    Logic,
    Loop,
    Node,
    Now,
    Variable,
    slots_of,
)
from exprlang._library.decimal.functions import AVERAGES, FORMAT
from exprlang._library.decimal.operations import ARITHMETIC, DATA, LOOKUPS, NUMBER, SEARCHES
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.containers import slice_, subscript
from exprlang._library.python.formatting import format_

_NEVER_FLOATS = (bool, int, str)


def make_exact(root: Node, *, sheet: bool) -> Node:
    return (_SheetRewriting() if sheet else _Rewriting()).exact(root)


def _converted(node: Node, conversion: Function) -> Node:
    return Call(node.start, node.end, conversion, (node,))


class _Rewriting:
    _data: Function = DATA
    _swaps: Mapping[Function, Function] = ARITHMETIC | AVERAGES

    def __init__(self) -> None:
        self._raw_slots: set[int] = set()
        """The variables that take their values from the host's containers."""

    def exact(self, node: Node) -> Node:
        return _converted(self._raw(node), self._data) if self._is_raw(node) else self._rewritten(node)

    def _all(self, nodes: Iterable[Node]) -> tuple[Node, ...]:
        return tuple(map(self.exact, nodes))

    def _is_raw(self, node: Node) -> bool:
        """Whether it gives the host's data, or a part of it."""
        match node:
            case Field() | HostCall():
                return True
            case Variable():
                return node.slot in self._raw_slots
            case Chain():
                return node.links[0].function in (subscript, slice_) and self._is_raw(node.first)
            case Call():
                return node.function in LOOKUPS and not node.keywords and self._is_raw(node.arguments[0])
        return False

    def _raw(self, node: Node) -> Node:
        """The same data, unconverted."""
        match node:
            case HostCall():
                return replace(node, arguments=self._all(node.arguments))
            case Chain():
                return replace(node, first=self._raw(node.first), links=self._links(node.links, LOOKUPS))
            case Call() if node.function in LOOKUPS:
                arguments = self._raw(node.arguments[0]), *self._all(node.arguments[1:])
                return replace(node, function=LOOKUPS[node.function], arguments=arguments)
        return node

    def _rewritten(self, node: Node) -> Node:
        match node:
            case Constant() | Now() | Variable() | Field() | HostCall():
                return node
            case Call():
                return self._call(node)
            case Chain():
                return replace(node, first=self.exact(node.first), links=self._links(node.links, self._swaps))
            case Comparison():
                return replace(node, first=self.exact(node.first), links=self._comparisons(node.links))
            case Logic():
                return replace(node, operands=self._all(node.operands))
            case Conditional():
                cases = tuple((self.exact(test), self.exact(result)) for test, result in node.cases)
                return replace(node, cases=cases, otherwise=self.exact(node.otherwise))
            case Choice():
                return replace(node, selector=self.exact(node.selector), options=self._all(node.options))
            case Let():
                bindings = tuple((variable, self.exact(value)) for variable, value in node.bindings)
                return replace(node, bindings=bindings, body=self.exact(node.body))
            case Generator():
                loops = tuple(map(self._loop, node.loops))
                return replace(node, loops=loops, element=self.exact(node.element))
            case Lambda():
                return replace(node, body=self.exact(node.body))
            case _:
                assert_never(node)

    def _call(self, node: Call) -> Node:
        function = node.function
        if function is FUNCTIONS["len"] and self._is_raw(node.arguments[0]):
            return replace(node, arguments=(_converted(self._raw(node.arguments[0]), NUMBER),))
        if function is format_ and not (isinstance(spec := node.arguments[1], Constant) and "_" not in spec.value):
            function = FORMAT  # Only where it may matter, as the compiler knows the usual one.
        call = replace(node, function=self._swaps.get(function, function), arguments=self._all(node.arguments))
        conversion = self._result_conversion(function)
        return _converted(call, conversion) if conversion and function.returns not in _NEVER_FLOATS else call

    def _result_conversion(self, function: Function) -> Function | None:
        return NUMBER if FUNCTIONS.get(function.name) is function and not function.lazy else None

    def _links(self, links: Iterable[Link], swaps: Mapping[Function, Function]) -> tuple[Link, ...]:
        return tuple(
            replace(link, function=swaps.get(link.function, link.function), operand=self.exact(link.operand))
            for link in links
        )

    def _comparisons(self, links: tuple[Link, ...]) -> tuple[Link, ...]:
        *earlier, last = links
        if last.function not in SEARCHES or not self._is_raw(last.operand):
            return self._links(links, {})
        return *self._links(earlier, {}), replace(
            last, function=SEARCHES[last.function], operand=self._raw(last.operand)
        )

    def _loop(self, loop: Loop) -> Loop:
        if self._is_raw(loop.iterable):
            iterable = self._raw(loop.iterable)
            self._raw_slots.update(slots_of(loop.target))
        else:
            iterable = self.exact(loop.iterable)
        return Loop(loop.target, iterable, self._all(loop.filters))


class _SheetRewriting(_Rewriting):
    def __init__(self) -> None:
        # Its library is loaded only by those who use it.
        from exprlang._library.decimal import sheet
        from exprlang._library.sheet import SHEET_FUNCTIONS, boundary

        super().__init__()
        self._data, self._swaps, self._follow = sheet.CELLS, sheet.SWAPS, boundary.follow
        self._functions, self._result, self._real_result = SHEET_FUNCTIONS, sheet.RESULT, sheet.REAL_RESULT

    def _is_raw(self, node: Node) -> bool:
        return (isinstance(node, Call) and node.function is self._follow) or super()._is_raw(node)

    def _result_conversion(self, function: Function) -> Function | None:
        if function in self._swaps or self._functions.get(function.name) is not function:
            return None
        return self._real_result if function.returns is float else self._result
