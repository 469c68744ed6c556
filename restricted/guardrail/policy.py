"""Which syntax a submission may use, and where guards go in.

RestrictedPython refuses any kind of node that it does not know. On that base, this policy drops the guards on items,
iteration and calls, since whatever a submission holds is its own to use, and keeps those on attributes and imports.
Guards get names that are not identifiers, so authors are free to use any name.
"""

import ast
import operator
from collections.abc import Callable, Collection, Mapping
from typing import Any, NoReturn, TypeVar

from RestrictedPython.transformer import INSPECT_ATTRIBUTES, RestrictingNodeTransformer

from exprlang._bridge.guest import modules_hint
from exprlang._bridge.quoting import did_you_mean, shorten
from restricted.guardrail.guards import DICT_METHODS, READABLE_DUNDERS, SPECIAL_METHODS, interpreters_own, needs_guard
from restricted.guardrail.modules import VIEWS
from restricted.guardrail.names import Role
from restricted.guardrail.refusal import Refusal
from restricted.guardrail.scopes import Scopes
from restricted.guardrail.stand_ins.records import ANNOTATED

READ, DOT, METHOD, SLOT, MODULE, FOLD = "<read>", "<dot>", "<method>", "<slot>", "<module>", "<fold>"
PACKAGE = "<package>"

_INTERPRETERS_NAMES = frozenset({"__builtins__", "__build_class__", "__class__", "__import__", "__name__"})
_TAKE_FUNCTION = frozenset(map(Role.FUNCTION.key, ("filter", "map")))
_CLASS_DUNDERS = SPECIAL_METHODS | {"__slots__", "__doc__"}
_ASYNC = ("`async` and `await` are not available in a formula", "use plain functions and loops")
_REFUSED_SYNTAX = {
    "AsyncFor": _ASYNC,
    "AsyncFunctionDef": _ASYNC,
    "AsyncWith": _ASYNC,
    "Await": _ASYNC,
    "Match": ("`match` is not available in a formula", "use `if` and `elif`"),
    "TryStar": ("`except*` is not available in a formula", "use a plain `except`"),
}

_LONGEST_CHAIN = 200
_OPERATORS: dict[str, Callable[[Any, Any], object]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Div": operator.truediv,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
}

_Node = TypeVar("_Node", bound=ast.AST)


def check_scopes(scopes: Scopes) -> None:
    """Refuse what depends on the scope in which it stands."""
    for node, _ in scopes.nodes:
        # First, because the names that these bind are unknown, and would be reported in their place.
        if refused := _REFUSED_SYNTAX.get(type(node).__name__):
            raise Refusal(*refused, node)
        if type(node).__name__ == "TemplateStr":  # A syntax error before Python 3.14, and on every host.
            raise Refusal("t-strings are not available in a formula", "use an f-string", node, code="syntax")
        if isinstance(node, ast.alias) and node.name == "*":
            raise Refusal("`import *` would hide which names are fields", "list the names to import", node)
    for scope in scopes.all:
        for name, node in scope.bound.items():
            is_hook = scope.kind == "class" and _is_dunder(name) and name not in _CLASS_DUNDERS
            if is_hook or name in _INTERPRETERS_NAMES:
                hint = "a class may define `__init__` and the methods behind operators, iteration and printing"
                raise Refusal(f"`{shorten(name)}` cannot be defined", hint if is_hook else "choose another name", node)
    for node, scope in scopes.nodes:
        if isinstance(node, ast.Yield | ast.YieldFrom) and scope.kind == "top":
            raise Refusal("`yield` works only inside a function", "build a list and end with it", node)
        if isinstance(node, ast.Global) and scope.kind == "top":
            node.names = ["<nothing>"]  # It changes nothing there, but in a function it must precede every use.


def fold(value: object, *steps: tuple[str, object]) -> object:
    """Compute a chain of operators that is too long for CPython's compiler."""
    for name, operand in steps:
        value = _OPERATORS[name](value, operand)
    return value


class Policy(RestrictingNodeTransformer):
    def __init__(self, dots: Mapping[ast.AST, str], packages: Collection[str] = ()) -> None:
        """`dots` has the attributes that read a dict's key, as `dots.Chains` gives them."""
        super().__init__()
        self._dots, self._packages = dots, packages
        self._class_name = ""
        self._may_be_record = False
        """Whether the statements at hand are those of a class that has bases."""
        self._called: set[ast.AST] = set()
        """What stands where only a function can."""

    def error(self, node: ast.AST, info: str) -> NoReturn:
        raise Refusal(info, "write it another way", node)

    def not_allowed(self, node: ast.AST) -> NoReturn:
        raise Refusal("this syntax is not available in a formula", "use plain functions and classes", node)

    def check_name(self, node: ast.AST, name: str | None, allow_magic_methods: bool = False) -> None:
        """Names are left to `check_scopes`."""

    def _allow(self, node: ast.AST) -> ast.AST:
        return self.node_contents_visit(node)

    visit_Assign = visit_AugAssign = visit_For = visit_Name = _allow
    visit_Nonlocal = visit_Subscript = visit_With = _allow

    def visit_Call(self, node: ast.Call) -> ast.AST:
        takes_function = isinstance(node.func, ast.Name) and node.func.id in _TAKE_FUNCTION
        self._called |= {node.func, *node.args[:takes_function]}
        self._called |= {each.value for each in node.keywords if each.arg == "key"}
        return self._allow(node)

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        if node.is_async:
            raise Refusal(*_ASYNC, node.iter)
        return self._allow(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        links: list[ast.BinOp] = []
        first: ast.expr = node
        while isinstance(first, ast.BinOp) and type(first.op).__name__ in _OPERATORS:
            links.append(first)
            first = first.left
        if len(links) <= _LONGEST_CHAIN:
            return self._allow(node)
        steps = [
            ast.Tuple([ast.Constant(type(link.op).__name__), self.visit(link.right)], ast.Load())
            for link in reversed(links)
        ]
        return _guard(FOLD, node, self.visit(first), *steps)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        is_read = isinstance(node.ctx, ast.Load)
        self._allow(node)
        if node in self._dots and not node.attr.startswith("__"):
            details: tuple[Any, ...] = node.attr, self._dots[node], node in self._called
            return _guard(DOT, node, node.value, *map(ast.Constant, details))
        if node.attr in INSPECT_ATTRIBUTES or (_is_dunder(node.attr) and not (is_read and _may_read(node))):
            raise interpreters_own(node.attr, node)
        name = ast.Constant(self._mangled(node.attr))
        if not is_read:
            return _placed(ast.Attribute(_guard(SLOT, node, node.value, name), "value", node.ctx), node)
        if node.attr in DICT_METHODS and node not in self._called:
            return _guard(METHOD, node, node.value, name)
        return _guard(READ, node, node.value, name) if needs_guard(node.attr) else node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        for keyword in node.keywords:
            if keyword.arg != "total" or not isinstance(keyword.value, ast.Constant):  # That of a `TypedDict`.
                raise Refusal("a class takes no `metaclass` or other keyword", "list only base classes", keyword)
        body, node.body = node.body, []
        self._allow(node)
        outer = self._class_name, self._may_be_record
        self._class_name, self._may_be_record = node.name.lstrip("_"), bool(node.bases)
        node.body = self.node_contents_visit(ast.Module(body, [])).body
        self._class_name, self._may_be_record = outer
        return node

    # Annotations are never evaluated.

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        outer, self._may_be_record = self._may_be_record, False
        self._allow(node)
        self._may_be_record = outer
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> list[ast.AST]:
        statements = [self._allow(_placed(ast.Assign([node.target], node.value) if node.value else ast.Pass(), node))]
        if self._may_be_record and node.simple and isinstance(node.target, ast.Name):
            mark = ast.Name(ANNOTATED + node.target.id, ast.Store())
            statements.append(_placed(ast.Assign([mark], ast.Constant(None)), node))
        return statements

    # Imports become assignments from the views, so no submission ever calls `__import__`.

    def visit_Import(self, node: ast.Import) -> list[ast.AST]:
        return [self._import(alias) for alias in node.names]

    def _import(self, alias: ast.alias) -> ast.AST:
        name, top = alias.name, alias.name.partition(".")[0]
        if not alias.asname:  # `import urllib.parse` binds `urllib`.
            alias.name = top
        if top in self._packages:
            return _bind(alias, _guard(PACKAGE, alias, ast.Constant(name), ast.Constant(alias.name)))
        _module(name, alias)
        return _bind(alias, _module(alias.name, alias))

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.AST]:
        name = "." * node.level + (node.module or "")
        is_package = name.partition(".")[0] in self._packages
        module = _guard(PACKAGE, node, ast.Constant(name), ast.Constant(name)) if is_package else _module(name, node)
        for alias in node.names:
            if alias.name.startswith("_"):
                raise Refusal(f"`{shorten(alias.name)}` is internal to `{name}`", "import a public name", alias)
            if is_package:
                continue
            try:
                getattr(VIEWS[name], alias.name)
            except Refusal as refusal:
                refusal._node = alias
                raise
        return [_bind(alias, ast.Attribute(module, alias.name, ast.Load())) for alias in node.names]

    def _mangled(self, name: str) -> str:
        is_private = self._class_name and name.startswith("__") and not name.endswith("__")
        return f"_{self._class_name}{name}" if is_private else name


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _may_read(node: ast.Attribute) -> bool:
    # `self.__class__` may prove to be the author's own class; `().__class__` cannot.
    return node.attr in READABLE_DUNDERS and (node.attr != "__class__" or isinstance(node.value, ast.Name))


def _module(name: str, origin: ast.AST) -> ast.expr:
    if name not in VIEWS:
        hint = did_you_mean(name, VIEWS) or modules_hint()
        raise Refusal(f"the module `{shorten(name)}` is not available in a formula", hint, origin)
    return _guard(MODULE, origin, ast.Constant(name))


def _bind(alias: ast.alias, value: ast.expr) -> ast.AST:
    return _placed(ast.Assign([ast.Name(alias.asname or alias.name, ast.Store())], value), alias)


def _guard(name: str, origin: ast.AST, *arguments: ast.expr) -> ast.expr:
    return _placed(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), origin)


def _placed(node: _Node, origin: ast.AST) -> _Node:
    return ast.copy_location(node, origin)
