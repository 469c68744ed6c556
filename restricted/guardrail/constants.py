"""A job's constants. Rows share them, and a row that may have changed one leaves a fresh copy to the next.

To copy them for every row would make a lookup in a large table as slow as reading all of it.
"""

import ast
from collections.abc import Callable
from typing import Any, TypeVar

TOUCH, EXTEND = "<touch>", "<extend>"

_CHANGING_METHODS = frozenset(
    """
    append clear extend insert pop popitem remove reverse setdefault sort update
    __delitem__ __iadd__ __imul__ __init__ __ior__ __setitem__
    """.split()
)
# What the allowed modules have that changes a list or a dict that it is given.
_CHANGING_FUNCTIONS = frozenset(
    """
    ChainMap delitem heapify heappop heappush heappushpop heapreplace heapify_max heappop_max heappush_max
    heappushpop_max heapreplace_max iadd iconcat imul insort insort_left insort_right ior setitem shuffle
    """.split()
)
_IN_PLACE = (ast.Add, ast.Mult, ast.BitOr)
_Value = TypeVar("_Value")


class Constants:
    def __init__(self, load: Callable[[], dict[str, Any]]) -> None:
        self._load = load
        self._refresh()
        self.are_changeable = bool(self._containers)

    def _refresh(self) -> None:
        self._values, self._is_touched = self._load(), False
        self._containers: set[int] = set()
        pending = list(self._values.values())
        for each in pending:
            if type(each) in (list, dict, tuple):
                self._containers.add(id(each))
                pending += (item for item in (each.values() if type(each) is dict else each) if type(item) is not str)

    def for_row(self) -> dict[str, Any]:
        if self._is_touched:
            self._values = {}  # So that there are never two copies.
            self._refresh()
        return self._values

    def touch(self, value: _Value) -> _Value:
        """For what is about to be changed. A class stands for any list or dict, as in `list.sort(rates)`."""
        self._is_touched |= id(value) in self._containers or issubclass(type(value), type)
        return value

    def extend(self, addition: _Value) -> _Value:
        """For what `+=` adds to an item or an attribute, which may be a constant's list unless this is a number."""
        self._is_touched |= not isinstance(addition, int | float)
        return addition


class _Watching(ast.NodeTransformer):
    """Puts `touch` around all that may be changed."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr in _CHANGING_METHODS:
            node.value = _call(TOUCH, node.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            node.value = _call(TOUCH, node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.AST]:
        self.generic_visit(node)
        if not isinstance(node.op, _IN_PLACE):
            return node
        if isinstance(node.target, ast.Name):
            changed: ast.expr = ast.Name(node.target.id, ast.Load())
        elif isinstance(node.op, ast.Add):
            node.value = _call(EXTEND, node.value)
            return node
        else:
            return [_touching_all(node), node]
        return [ast.copy_location(ast.Expr(_call(TOUCH, ast.copy_location(changed, node.target))), node), node]


def watched(body: list[ast.stmt]) -> list[ast.stmt]:
    module = ast.Module(body, [])
    names = (getattr(node, "attr", None) or getattr(node, "name", None) for node in ast.walk(module))
    if body and not _CHANGING_FUNCTIONS.isdisjoint(names):
        return [_touching_all(body[0]), *body]
    return _Watching().visit(module).body  # type: ignore[no-any-return]


def _touching_all(origin: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Expr(_call(EXTEND, ast.copy_location(ast.Constant(None), origin))), origin)


def _call(name: str, argument: ast.expr) -> ast.expr:
    function = ast.copy_location(ast.Name(name, ast.Load()), argument)
    return ast.copy_location(ast.Call(function, [argument], []), argument)
