"""Decides whether each free name is a function, a type or a field.

One name can be all three in one formula, as in `isinstance(date, date) and date > date(2020, 1, 1)`, so each use is
renamed for its role. The new names are not identifiers: no field or variable can shadow them.

A name that is called, passed as `key=` or the class in `isinstance` is the function or the type. One that is used as
data, as in `date > due`, is the field. Any other is the field if the row has it, and else a function or a module.
"""

import ast
import builtins
from collections.abc import Collection, Iterator, Mapping
from enum import Enum

from exprlang._bridge.guest import BUILTINS, MIRRORED, ONLY_CALLED, TAKE_A_KEY
from exprlang._bridge.quoting import did_you_mean, shorten
from restricted.guardrail.refusal import Refusal
from restricted.guardrail.scopes import Scopes


class Role(Enum):
    FUNCTION = "function"
    TYPE = "type"
    MODULE = "module"
    FIELD = "field"

    def key(self, name: str) -> str:
        return f"<{self.value} {name}>"


def resolve(scopes: Scopes, functions: Collection[str], known: Mapping[ast.AST, Role]) -> dict[str, str]:
    """Rename the free names in place. Gives, for each global that a row may fill, the name of its field."""
    roles = dict(known)
    called: set[ast.AST] = set()
    applied: set[ast.AST] = set()
    fields = {name: name for name in scopes.top.bound}
    for node, scope in scopes.nodes:
        if isinstance(node, ast.Call):
            called.add(node.func)
            applied.update(_applied_by(node))
            is_free = isinstance(node.func, ast.Name) and not scope.binds(node.func.id)
            roles.update(_roles_in_call(node, is_free))
        elif not isinstance(node, ast.Name):
            roles.update(_roles_within(node, roles.get(node), scope.kind == "top"))
        elif scope.binds(name := node.id):
            fields[name] = name  # A class body, too, reads the field until it binds the name.
        elif node in called and name not in functions:
            raise _no_such_function(node, functions)
        elif name == "super" and node in called:
            continue  # The compiler knows `super()` by its name.
        else:
            role = roles.get(node)
            if name in ONLY_CALLED:
                role = Role.FUNCTION if node in called or node in applied else Role.FIELD
            if role is Role.MODULE or (role in (Role.FUNCTION, Role.TYPE) and name in functions):
                node.id = role.key(name)
                continue
            if role is Role.FIELD or name.startswith("__"):  # The interpreter keeps its own under such names.
                node.id = Role.FIELD.key(name)
            fields[node.id] = name
    return fields


def _applied_by(call: ast.Call) -> list[ast.expr]:
    """The arguments that can only be functions."""
    callee = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
    if callee == "map" and isinstance(call.func, ast.Name):
        return call.args[:1]
    sorts = callee in TAKE_A_KEY or callee in ("sort", "groupby")
    return [keyword.value for keyword in call.keywords if sorts and keyword.arg == "key"]


def _roles_in_call(call: ast.Call, is_free: bool) -> Iterator[tuple[ast.AST, Role]]:
    name = call.func.id if is_free and isinstance(call.func, ast.Name) else None
    yield call.func, Role.FUNCTION
    if name in ("isinstance", "issubclass"):
        yield from ((argument, Role.TYPE) for argument in call.args[1:])
    elif name and (name in MIRRORED or name not in BUILTINS):  # The library takes no functions, but for `key=`.
        arguments = call.args + [keyword.value for keyword in call.keywords if name != "dict"]
        # A display may hold functions all the same: `zip([int, float], parts)`.
        yield from ((each, Role.FIELD) for each in arguments if not isinstance(each, ast.List | ast.Tuple | ast.Dict))
    key_is_data = name == "dict" or (isinstance(call.func, ast.Attribute) and call.func.attr in ("format", "update"))
    if not key_is_data:
        yield from ((keyword.value, Role.FUNCTION) for keyword in call.keywords if keyword.arg == "key")


def _roles_within(node: ast.AST, role: Role | None, at_top: bool) -> Iterator[tuple[ast.AST, Role]]:
    """Where only data makes sense, a name is a field even if the row lacks it, as in the fast language."""
    data: list[ast.expr | None] = []
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            yield from ((decorator, Role.FUNCTION) for decorator in node.decorator_list)
        case ast.Tuple() | ast.BinOp() if role is Role.TYPE:
            yield from ((child, Role.TYPE) for child in ast.iter_child_nodes(node))
        case ast.Return() if at_top:
            data = [node.value]
        case ast.BinOp() if role is Role.FIELD or not isinstance(node.op, ast.BitOr):
            data = [node.left, node.right]
        case ast.Compare():
            operands = [node.left, *node.comparators]
            orders = any(isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for op in node.ops)
            if orders or any(isinstance(operand, ast.Constant) for operand in operands):
                data = [*operands]
        case ast.IfExp():
            data = [node.test, node.body, node.orelse] if role is Role.FIELD else [node.test]
        case ast.BoolOp() if role is Role.FIELD or isinstance(node.values[-1], ast.Constant):
            data = [*node.values]
        case ast.List() | ast.Tuple() if role is Role.FIELD:
            data = [*node.elts]
        case ast.Dict() if role is Role.FIELD:
            data = [*node.keys, *node.values]
        case ast.UnaryOp(operand=value) | ast.FormattedValue(value=value) | ast.If(test=value):
            data = [value]
    yield from ((child, Role.FIELD) for child in data if child)


def _no_such_function(node: ast.Name, functions: Collection[str]) -> Refusal:
    if hasattr(builtins, node.id):
        hint = "a formula computes a value from its row; it cannot reach files, other code or the interpreter"
        return Refusal(f"`{node.id}` is not available in a formula", hint, node)
    hint = did_you_mean(node.id, functions) or "define it with `def`, or import it"
    return Refusal(f"there is no function `{shorten(node.id)}`", hint, node)
