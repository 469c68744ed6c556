"""Finds what each scope of a submission binds, and so which uses of a name are free."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal


@dataclass(eq=False)
class Scope:
    kind: Literal["top", "function", "class", "comprehension"]
    parent: "Scope | None" = None
    bound: dict[str, ast.AST] = field(default_factory=dict)
    declared_global: set[str] = field(default_factory=set)

    def binds(self, name: str) -> bool:
        """Whether a use of `name` here means a variable of the author's."""
        scope: Scope | None = self
        while scope:
            if scope is self or scope.kind != "class":
                if name in scope.declared_global and scope.parent:
                    return name in scope.top.bound
                if name in scope.bound:
                    return True
            scope = scope.parent
        return False

    @property
    def top(self) -> "Scope":
        return self.parent.top if self.parent else self


class Scopes:
    """Walks with a list of its own, since a long sum is a very deep tree."""

    def __init__(self, body: list[ast.stmt]) -> None:
        self.top = Scope("top")
        self.all = [self.top]
        self.nodes: list[tuple[ast.AST, Scope]] = [(statement, self.top) for statement in body]
        """Every node but annotations, each after its parent, with the scope in which it runs."""
        for node, scope in self.nodes:
            self._enter(node, scope)
        for scope in self.all[1:]:
            self.top.bound |= {name: node for name, node in scope.bound.items() if name in scope.declared_global}

    def _enter(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.FunctionDef():
                scope.bound.setdefault(node.name, node)
                self._add(node.decorator_list, scope)
                self._add(node.body, self._function(node.args, scope))
            case ast.Lambda():
                self._add([node.body], self._function(node.args, scope))
            case ast.ClassDef():
                scope.bound.setdefault(node.name, node)
                self._add([*node.decorator_list, *node.bases], scope)
                self._add(node.body, self._open(Scope("class", scope)))
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                first = node.generators[0]
                rest = [child for child in ast.iter_child_nodes(node) if child is not first]
                self._add([first.iter], scope)
                self._add([first.target, *first.ifs, *rest], self._open(Scope("comprehension", scope)))
            case ast.NamedExpr():
                self._add([node.value], scope)
                while scope.kind == "comprehension" and scope.parent:
                    scope = scope.parent
                self._add([node.target], scope)
            case ast.AnnAssign():
                self._add([node.target, node.value] if node.value else [], scope)
            case ast.Global():
                scope.declared_global.update(node.names)
            case ast.alias():
                scope.bound.setdefault(node.asname or node.name.partition(".")[0], node)
            case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.ExceptHandler(name=str(name)):
                scope.bound.setdefault(name, node)
                self._add(ast.iter_child_nodes(node), scope)
            case _:
                self._add(ast.iter_child_nodes(node), scope)

    def _function(self, arguments: ast.arguments, outer: Scope) -> Scope:
        self._add([*arguments.defaults, *arguments.kw_defaults], outer)
        parameters = {child.arg: child for child in ast.iter_child_nodes(arguments) if isinstance(child, ast.arg)}
        return self._open(Scope("function", outer, dict(parameters)))

    def _open(self, scope: Scope) -> Scope:
        self.all.append(scope)
        return scope

    def _add(self, nodes: Iterable[ast.AST | None], scope: Scope) -> None:
        self.nodes += [(node, scope) for node in nodes if node]
