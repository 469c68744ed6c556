"""Names the first thing that needs the sandbox, and the same thing within the language where there is one."""

from collections.abc import Iterable
from typing import NamedTuple

from exprlang._core.errors.quoting import shorten
from exprlang._core.tree import Stretch
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.methods import METHODS
from exprlang._library.python.modules import module_members
from exprlang._triage.dots import Dots
from exprlang._triage.hints.rewrites import LONGEST_REWRITE, Rewrites
from exprlang._triage.names import Names
from exprlang._triage.tree import Node

_DESCRIPTIONS = {
    "assert_stmt": "`assert`",
    "assign_expr": "`:=`",
    "assign_stmt": "an assignment",
    "classdef": "a class",
    "decorator": "a decorator",
    "del_stmt": "`del`",
    "for_stmt": "a `for` loop",
    "funcdef": "a function definition",
    "global_stmt": "`global`",
    "if_stmt": "an `if` statement",
    "import_stmt": "an import",
    "pass_stmt": "`pass`",
    "raise_stmt": "`raise`",
    "return_stmt": "`return`",
    "set_comprehension": "a set comprehension",
    "star_expr": "unpacking with `*`",
    "try_finally": "a `try` statement",
    "try_stmt": "a `try` statement",
    "while_stmt": "a `while` loop",
    "with_stmt": "a `with` statement",
}
_IMPORTS = ("dotted_as_name", "import_as_name")
_NO_EXPRESSIONS = frozenset({"arguments", "comp_for", "comp_if", "comprehension", "key_value", "placeholder"})


class Construct(NamedTuple):
    description: str
    stretch: Stretch
    rewrite: str | None
    """What can take the place of the stretch."""


def first_construct(nodes: list[Node], dots: Dots, names: Names, rewrites: Rewrites) -> Construct:
    """What has no form within the language comes first, as rewriting the rest would gain nothing."""
    found = {node: description for node in nodes if (description := _describe(node, nodes[0], names))}
    if dots.reads_keys:
        found = {node: description for node, description in found.items() if not _may_be_fast(node, dots)}
    if not found:
        ends_with_semicolon = nodes[0].parts[0].has(";")
        return Construct("a `;`" if ends_with_semicolon else "this kind of expression", nodes[0].stretch, None)
    node = min(found, key=lambda each: (each in rewrites.replaced, _position(each)))
    description = found[node]
    if node.kind == "getattr" and (module := dots.module_of(node.parts[0])) and node.name in module_members(module):
        description = f"`{module}.{shorten(node.name)}`"
    if node.kind == "import_stmt" and (value := _without_imports(nodes, found, dots, rewrites)):
        return Construct(description, (node.start, value.end), rewrites.of(value))
    if node not in rewrites.replaced:
        is_method = node.kind == "getattr" and node.is_called
        return Construct(description, (node.parent if is_method else node).stretch, None)
    whole = around = rewrites.replaced[node]
    start, end = min(each.start for each in found), max(each.end for each in rewrites.replaced.values())
    while around.start > start or around.end < end or around.kind in _NO_EXPRESSIONS:
        around = around.parent
    whole = around if around.end - around.start <= LONGEST_REWRITE else whole
    return Construct(description, whole.stretch, rewrites.of(whole))


def _may_be_fast(node: Node, dots: Dots) -> bool:
    if node.kind != "getattr":
        return False
    return not node.is_called or node.name in (FUNCTIONS if dots.module_of(node.parts[0]) else METHODS)


def _without_imports(nodes: list[Node], found: Iterable[Node], dots: Dots, rewrites: Rewrites) -> Node | None:
    """The one expression that follows the imports, if its rewrite uses none of them."""
    others = [node for node in found if node not in rewrites.replaced and node.kind != "import_stmt"]
    if len(others) != 1 or others[0].kind != "expr_stmt" or others[0].end - others[0].start > LONGEST_REWRITE:
        return None
    imported = {node.tokens[-1].value if node.tokens else node.parts[0].name for node in nodes if node.kind in _IMPORTS}
    uses = [node for node in nodes if node.kind == "var" and node.name in imported]
    return others[0] if all(dots.module_of(use) and use.parent in rewrites.replaced for use in uses) else None


def _position(node: Node) -> int:
    return node.parts[0].end if node.kind in ("getattr", "funccall") else node.start


def _describe(node: Node, root: Node, names: Names) -> str | None:
    kind, parent = node.kind, node.parent
    if kind == "getattr":
        return f"the method `.{shorten(node.name)}()`" if node.is_called else f"the attribute `.{shorten(node.name)}`"
    if kind == "var" and node.is_called and node.name in names.calls and node.name not in names.functions:
        return None if node.name in FUNCTIONS else f"the function `{node.name}`"
    if kind == "funccall" and node.parts[0].kind not in ("var", "getattr"):
        return "a call of a computed function"
    if kind == "lambdef":
        return None if _is_plain_key(node) else "a `lambda`"
    if kind == "unpacking" or (kind == "dict" and node.has("**")):
        return f"unpacking with `{'*' if node.opening == '*' else '**'}`"
    if kind == "star_expr" and parent.kind == "exprlist":
        return None
    if kind == "expr_stmt":
        return "more than one statement" if node.start > root.start else None
    if kind == "expr" and node.has("@"):
        return "the operator `@`"
    if kind == "subscript_tuple" and any(part.kind == "slice" for part in node.parts):
        return "a subscript with several slices"
    if kind in ("string", "number", "constant"):
        literals = {"BYTES": "bytes", "IMAGINARY": "a complex number"}
        return "`...`" if kind == "constant" and node.has("...") else literals.get(node.tokens[0].type)
    return _DESCRIPTIONS.get(kind)


def _is_plain_key(function: Node) -> bool:
    parameters = function.parts[0].parts if len(function.parts) > 1 else []
    takes_one_name = len(parameters) == 1 and len(parameters[0].children) == 1
    return takes_one_name and function.parent.kind == "keyword" and function.parent.name == "key"
