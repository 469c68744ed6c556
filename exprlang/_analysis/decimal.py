"""The pass. In the tree that it gives, no operation meets a float.

Literals are exact already. The host's containers are converted where they are used as a whole, and not where a
formula only looks something up in them or goes through them.
"""

from dataclasses import replace

from exprlang._core.function import Function, Variant
from exprlang._core.syntax import Syntax
from exprlang._core.tree import (
    Call,
    Chain,
    Comparison,
    Constant,
    Field,
    Generator,
    HostCall,
    Inlined,
    Node,
    Variable,
    rewrite,
    slots_of,
)
from exprlang._library.decimal.python import DATA, NUMBER
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.builtins import len_
from exprlang._library.python.containers import slice_, subscript
from exprlang._library.python.dots import Dot
from exprlang._library.python.formatting import format_
from exprlang._syntax.hints.wording import SHEET

_NEVER_FLOATS = (bool, int, str)


def make_exact(root: Node, syntax: Syntax) -> Node:
    return (_SheetRewriting() if syntax is SHEET else _Rewriting()).exact(root)


def _converted(node: Node, conversion: Function) -> Node:
    return Call(node.start, node.end, conversion, (node,))


def _as_raw(function: Function) -> Function:
    return function.variants.get(Variant.RAW, function)


class _Rewriting:
    _data: Function = DATA

    def __init__(self) -> None:
        self._raw_slots: set[int] = set()
        """The variables that take their values from the host's containers."""
        self._searched: set[Node] = set()
        """The host's data that is only looked into, and so stays as it is."""

    def exact(self, node: Node) -> Node:
        if self._is_raw(node):
            return self._raw(node) if node in self._searched else _converted(self._raw(node), self._data)
        match node:
            case Call():
                return self._call(node)
            case Comparison(links=(*earlier, last)) if Variant.RAW in last.function.variants:
                if self._is_raw(last.operand):
                    self._searched.add(last.operand)
                    return rewrite(
                        replace(node, links=(*earlier, replace(last, function=_as_raw(last.function)))), self.exact
                    )
            case Inlined():
                bindings = tuple((variable, self.exact(value)) for variable, value in node.bindings)
                return replace(node, bindings=bindings, body=make_exact(node.body, node.syntax))
            case Generator():
                for loop in node.loops:
                    if self._is_raw(loop.iterable):
                        self._searched.add(loop.iterable)
                        self._raw_slots.update(slots_of(loop.target))
        return rewrite(node, self.exact, self._variant)

    def _variant(self, function: Function) -> Function:
        return function.variants.get(Variant.DECIMAL, function)

    def _is_raw(self, node: Node) -> bool:
        """Whether it gives the host's data, or a part of it."""
        match node:
            case Field() | HostCall():
                return True
            case Variable():
                return node.slot in self._raw_slots
            case Chain():
                function = node.links[0].function
                return (function in (subscript, slice_) or isinstance(function, Dot)) and self._is_raw(node.first)
            case Call():
                return Variant.RAW in node.function.variants and not node.keywords and self._is_raw(node.arguments[0])
        return False

    def _raw(self, node: Node) -> Node:
        """The same data, unconverted."""
        if isinstance(node, Chain | Call):
            self._searched.add(node.first if isinstance(node, Chain) else node.arguments[0])
        return node if isinstance(node, Field) else rewrite(node, self.exact, _as_raw)

    def _call(self, node: Call) -> Node:
        function = node.function
        if function.body is len_ and self._is_raw(node.arguments[0]):
            return replace(node, arguments=(_converted(self._raw(node.arguments[0]), NUMBER),))
        if function is format_ and isinstance(spec := node.arguments[1], Constant) and "_" not in spec.value:
            return rewrite(node, self.exact)  # The variant cannot matter, and the compiler knows the usual one.
        call, conversion = rewrite(node, self.exact, self._variant), self._result_conversion(function)
        return _converted(call, conversion) if conversion and function.returns not in _NEVER_FLOATS else call

    def _result_conversion(self, function: Function) -> Function | None:
        return NUMBER if FUNCTIONS.get(function.name) is function and not function.lazy else None


class _SheetRewriting(_Rewriting):
    def __init__(self) -> None:
        # Its library is loaded only by those who use it.
        from exprlang._library.decimal import sheet
        from exprlang._library.sheet import boundary, registry

        super().__init__()
        self._data, self._follow = sheet.CELLS, boundary.follow
        self._functions, self._result, self._real_result = registry.DECLARED, sheet.RESULT, sheet.REAL_RESULT
        self._exact_variant = sheet.exact_variant

    def _variant(self, function: Function) -> Function:
        return self._exact_variant(function)

    def _is_raw(self, node: Node) -> bool:
        return (isinstance(node, Call) and node.function is self._follow) or super()._is_raw(node)

    def _result_conversion(self, function: Function) -> Function | None:
        if Variant.DECIMAL in function.variants or self._functions.get(function.name) is not function:
            return None
        return self._real_result if function.returns is float else self._result
