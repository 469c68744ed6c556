"""`decimal=True` in a guest: the rewriting of a submission that has passed the policy, and what that code calls."""

import ast
import decimal
import difflib
import operator
import sys
from collections import deque
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from types import BuiltinMethodType, MethodType
from typing import Any, Self

from exprlang import FormulaError, Limits
from exprlang._bridge.errors import MIXED_NUMBERS_HINT, Explained, Mismatch
from exprlang._bridge.guest import SWAP_SEPARATORS, VARIANTS, groups_by_underscore, numbers, unmetered
from exprlang._bridge.values import Budget
from restricted.guardrail import policy
from restricted.guardrail.source import Source
from restricted.guardrail.stand_ins import chance

_NUMBER, _CALLEE, _TARGET, _KEY, _FORMATTED = "<number>", "<callee>", "<target>", "<key>", "<formatted>"
_SYMBOLS = {"Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "FloorDiv": "//", "Mod": "%", "Pow": "**"}
_NATIVE = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow"}
_UNBOUNDED = Limits(steps=sys.maxsize, memory_bytes=sys.maxsize, int_bits=sys.maxsize, depth=1000)

# Only these make floats or want them. Everything else that a submission can call passes numbers along as they are.
_FLOAT_MODULES = frozenset({"datetime", "json", "math", "random", "restricted", "statistics", "unicodedata"})
_HOLDERS = (str, bytes, list, tuple, dict, set, frozenset, deque)
_FLOAT_HINT = "with decimal=True numbers are Decimals, and this needs floats: pass float(x)"


class Float(Decimal):
    """What `float(x)` gives: a `Decimal` as in the fast tier, which a module's function receives as a real float."""

    __slots__ = ()

    def __new__(cls, value: Any = 0, /) -> Self:
        return super().__new__(cls, repr(float(value)))


Float.__name__ = Float.__qualname__ = "float"


def without_floats(value: Any) -> Any:
    return numbers.without_floats(value, Budget(_UNBOUNDED))


def _number(value: Any) -> Any:
    return numbers.from_float(value) if type(value) is float else value


def _operand(value: Any) -> Any:
    return Decimal(value) if type(value) is Float else _number(value)


def _operation(symbol: str, native: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(left: Any, right: Any) -> Any:
        if type(left) is not int or type(right) is not int:
            left, right = _operand(left), _operand(right)
        if special := numbers.special_operation(symbol, left, right):
            return special(decimal.getcontext(), left, right)
        return _number(native(left, right))

    return apply


_OPERATIONS = {
    prefix + name: _operation(symbol, getattr(operator, prefix + _NATIVE[symbol]))
    for name, symbol in _SYMBOLS.items()
    for prefix in ("", "i")
}


def _fold(value: object, *steps: tuple[str, object]) -> object:
    for name, operand in steps:
        value = _OPERATIONS[name](value, operand)
    return value


def _divmod(left: Any, right: Any, /) -> Any:
    left, right = _operand(left), _operand(right)
    if numbers.special_operation("//", left, right):
        return numbers.floored_divmod(decimal.getcontext(), left, right)
    return divmod(left, right)


def _pow(base: Any, exp: Any, mod: Any = None) -> Any:
    return _OPERATIONS["Pow"](base, exp) if mod is None else pow(base, exp, mod)


FUNCTIONS: dict[str, Callable[..., object]] = {"divmod": _divmod, "float": Float, "pow": _pow}
"""These take the place of CPython's, and of the library's."""
FUNCTIONS |= {each.name: unmetered(each, datetime.min) for each in VARIANTS if each.averages}
FLOAT_TYPES = float | Decimal
"""What `float` means to `isinstance`."""


def _get_close_matches(word: Any, possibilities: Any, n: int = 3, cutoff: Any = 0.6) -> Any:
    # The ratios are floats, and the float 0.6 is less than the decimal.
    return difflib.get_close_matches(word, possibilities, n, float(cutoff))


MEMBERS: dict[str, dict[str, object]] = {
    "difflib": {"get_close_matches": _get_close_matches},
    "operator": {
        prefix + _NATIVE[symbol]: _OPERATIONS[prefix + name]
        for name, symbol in _SYMBOLS.items()
        for prefix in ("", "i")
    },
}
"""These take the place of the modules' own."""


def _replaced(value: Any, kind: type, convert: Callable[[Any], Any]) -> Any:
    """A copy in which each value of this kind is converted, or the value itself if it holds none."""
    if type(value) is kind:
        return convert(value)
    if type(value) not in (list, tuple, dict):
        return value
    parts = list(value.items()) if type(value) is dict else value
    converted = [_replaced(part, kind, convert) for part in parts]
    return value if all(map(operator.is_, converted, parts)) else type(value)(converted)


def _deals_in_floats(function: Any) -> bool:
    owner = function.__self__ if isinstance(function, BuiltinMethodType | MethodType) else None
    if isinstance(owner, _HOLDERS) or function in (Float, _divmod, _pow, _fold):
        return False
    home = getattr(function, "__module__", None) or (owner if isinstance(owner, type) else type(owner)).__module__
    if type(home) is not str or (home.startswith("restricted.") and home != chance.__name__):
        return False
    return home.lstrip("_").partition(".")[0] in _FLOAT_MODULES


def _callee(function: Any) -> Any:
    if not _deals_in_floats(function):
        return function

    def call(*arguments: Any, **named: Any) -> Any:
        arguments, named = _replaced((arguments, named), Float, float)
        try:
            return _replaced(function(*arguments, **named), float, numbers.from_float)
        except TypeError as error:
            if isinstance(error, Explained) or "Decimal" not in str(error):
                raise
            raise Mismatch(str(error), _FLOAT_HINT) from None

    return call


class _Formatted:
    """A value in an f-string, for which `_` groups a `Decimal`'s digits as it does a float's."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __format__(self, spec: str) -> str:
        if groups_by_underscore(self._value, spec):
            return format(self._value, spec.translate(SWAP_SEPARATORS)).translate(SWAP_SEPARATORS)
        return format(self._value, spec)


def explain(error: FormulaError) -> FormulaError:
    """Changes the hint where a module's code failed outside a call of ours, as under `map` or an operator."""
    if error.hint == MIXED_NUMBERS_HINT:
        error.hint = _FLOAT_HINT
    return error


class Rewriting(ast.NodeTransformer):
    """Afterwards `names` holds what the code needs among its builtins. None of them is an identifier."""

    def __init__(self, source: Source, limits: Limits) -> None:
        self._source, self._limits = source, limits
        self.names: dict[str, object] = {f"<{name}>": operation for name, operation in _OPERATIONS.items()}
        self.names |= {_NUMBER: _number, _CALLEE: _callee, _FORMATTED: _Formatted, policy.FOLD: _fold}

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if type(node.value) is not float:
            return node
        text = self._source.segment(node).replace("_", "")
        if not _spells(text, node.value):  # Before Python 3.12, positions within some f-strings are wrong.
            text = repr(node.value)
        try:
            self.names[name := f"<number {text}>"] = numbers.from_literal(text, self._limits)
        except FormulaError as error:
            raise self._source.at_node(error, node) from None
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        name = type(node.op).__name__
        return _call(f"<{name}>", node, node.left, node.right) if name in _SYMBOLS else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.AST]:
        self.generic_visit(node)
        if (name := type(node.op).__name__) not in _SYMBOLS:
            return node
        statements: list[ast.AST] = []

        def once(held: str, value: ast.expr) -> ast.expr:
            statements.append(ast.copy_location(ast.Assign([ast.Name(held, ast.Store())], value), node))
            return ast.Name(held, ast.Load())

        target = node.target
        if not isinstance(target, ast.Name):
            target.value = once(_TARGET, target.value)
        if isinstance(target, ast.Subscript):
            target.slice = once(_KEY, target.slice)
        parts: dict[str, Any] = dict(ast.iter_fields(target)) | {"ctx": ast.Load()}
        current = ast.copy_location(type(target)(**parts), target)
        result = _call(f"<i{name}>", node, current, node.value)
        return [*statements, ast.copy_location(ast.Assign([target], result), node)]

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        self.generic_visit(node)
        if node.format_spec and node.conversion < 0:
            node.value = _call(_FORMATTED, node.value, node.value)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        return _call(_NUMBER, node, node) if isinstance(node.ctx, ast.Load) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "super":
            return node
        node.func = _call(_CALLEE, node.func, node.func)
        return _call(_NUMBER, node, node)


def _spells(text: str, number: float) -> bool:
    try:
        return float(text) == number
    except ValueError:
        return False


def _call(name: str, origin: ast.AST, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), origin)
