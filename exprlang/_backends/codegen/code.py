"""Building Python's syntax trees from templates of our own. The author's text enters only as constant values."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import count
from types import CodeType, NoneType
from typing import Any

_LITERALS = (NoneType, bool, int, float, str)


class Code:
    """The statements of one function. In a template, a name that is given as a keyword is replaced by its value."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.statements: list[ast.stmt] = []
        self._namespace = namespace
        self._temporaries = count()

    def expression(self, template: str, /, **parts: Any) -> ast.expr:
        filled: ast.expr = self._fill(_parsed(template)[0].value, parts)
        return filled

    def statement(self, template: str, /, **parts: Any) -> list[ast.stmt]:
        """A name that stands alone on a line takes a list of statements."""
        filled: list[ast.stmt] = self._fill(_parsed(template), parts)
        return filled

    def emit(self, template: str, /, **parts: Any) -> None:
        self.statements += self.statement(template, **parts)

    def call(self, function: Any, *arguments: Any, **named: ast.expr) -> ast.expr:
        keywords = [ast.keyword(name, value) for name, value in named.items()]
        return ast.Call(self.constant(function), list(map(self.constant, arguments)), keywords)

    def constant(self, value: Any) -> ast.expr:
        if isinstance(value, ast.expr):
            return value
        if type(value) in _LITERALS:
            return ast.Constant(value)
        # The namespace keeps the value alive, so its id names it for good.
        name = f"k{id(value):x}"
        self._namespace[name] = value
        return ast.Name(name, ast.Load())

    def temporary(self) -> ast.Name:
        return ast.Name(f"v{next(self._temporaries)}", ast.Load())

    @contextmanager
    def block(self) -> Iterator[list[ast.stmt]]:
        """Collect what is emitted meanwhile, for the caller to place."""
        outer, self.statements = self.statements, []
        try:
            yield self.statements
        finally:
            self.statements = outer

    def _fill(self, template: Any, parts: Mapping[str, Any]) -> Any:
        match template:
            case ast.Name(id=name) if name in parts:
                return ast.Name(parts[name].id, ast.Store()) if _is_store(template) else self.constant(parts[name])
            case ast.AST() if template._fields and not isinstance(template, ast.Name | ast.Constant):
                return type(template)(**{name: self._fill(part, parts) for name, part in ast.iter_fields(template)})
            case list():
                return [filled for each in template for filled in self._splice(each, parts)]
        return template

    def _splice(self, template: Any, parts: Mapping[str, Any]) -> list[Any]:
        if isinstance(template, ast.Expr) and isinstance(template.value, ast.Name):
            return list(parts[template.value.id])
        return [self._fill(template, parts)]


def function_code(module: ast.Module | str) -> CodeType:
    """The code of the one function in a module of our own making. The module itself never runs."""
    compiled = compile(module, "<formula>", "exec", dont_inherit=True)
    return next(each for each in compiled.co_consts if isinstance(each, CodeType))


def _is_store(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Store)


@cache
def _parsed(template: str) -> list[Any]:
    statements = ast.parse(template).body
    for node in ast.walk(ast.Module(statements, [])):
        if hasattr(node, "lineno"):
            node.lineno = node.end_lineno = 1  # type: ignore[attr-defined]
    return statements
