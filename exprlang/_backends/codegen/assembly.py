"""The two functions around a formula's emitted body: one for a row, and one for many."""

import ast
from dataclasses import replace
from typing import Any

from exprlang._backends.codegen.builder import Builder
from exprlang._backends.codegen.code import Code
from exprlang._backends.codegen.emitter import Emitter, Uncompilable

# Importing these declares their forms.
from exprlang._backends.codegen.forms import constants, decimal, functions, operators, reductions  # noqa: F401
from exprlang._backends.codegen.profile import Profile
from exprlang._core.program import Program
from exprlang._core.tree import Inlined, walk
from exprlang._core.values import lets_nan_be_ordered

__all__ = ["Uncompilable", "generate"]

_ONE = """
def evaluate(row):
    before
    try:
        if type(row) is not dict:
            row = View(row)
        body
        return result
    except Exception:
        pass
    try:
        return interpret(row, reading, notes)
    finally:
        forget
"""
_MANY = """
def evaluate_many(rows, now, missed):
    for row in rows:
        before
        try:
            if type(row) is not dict:
                row = View(row)
            body
            yield result
        except Exception:
            missed.append((row, now, notes))
            return
"""

# Checked calls are slow, and after a miss the interpreter does them again. So they get only a share of the budget.
_CHECKED_SHARE = 3


def generate(program: Program, profile: Profile, namespace: dict[str, Any], *, many: bool) -> ast.Module:
    syntaxes = {program.syntax, *(node.syntax for node in walk(program.root) if isinstance(node, Inlined))}
    if any(each.name == "sheet" for each in syntaxes):  # These load the spreadsheet library.
        from exprlang._backends.codegen.forms import sheet, sheet_constants, sheet_decimal, sheet_faults, sheet_totals  # noqa: F401
    code = Code(namespace)
    builder = Builder(code, profile, program.limits)
    if program.decimal:
        code.emit("if is_lax(): miss()", is_lax=lets_nan_be_ordered)
    result = Emitter(program, builder).result()
    body = _counters(builder) + code.statements
    before = code.statement("outcomes = []") if "outcomes" in builder.uses else []
    notes = code.expression("outcomes" if before else "()")
    if program.clock and not many:
        before += code.statement("now = clock()")
    parts = {"before": before, "notes": notes, "reading": code.expression("now" if program.clock else "None")}
    forget = [_forgetting([*before, *body, result])]
    (function,) = code.statement(_MANY if many else _ONE, body=body, result=result, forget=forget, **parts)
    return ast.fix_missing_locations(ast.Module([function], []))


def _forgetting(parts: list[ast.AST]) -> ast.stmt:
    """Empties the frame, which an error's traceback keeps alive."""
    nodes = (node for part in parts for node in ast.walk(part))
    names = {"row"} | {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return ast.Assign([ast.Name(name, ast.Store()) for name in sorted(names)], ast.Constant(None))


def _counters(builder: Builder) -> list[ast.stmt]:
    """Share out what the formula's fixed price leaves, between its loops and its checked calls."""
    limits, code, statements = builder.limits, builder.code, []
    steps, memory = limits.steps - builder.price.steps, limits.memory_bytes - builder.price.memory
    if min(steps, memory) < _CHECKED_SHARE:
        raise Uncompilable
    if "budget" in builder.uses:
        allowance = replace(limits, steps=steps // _CHECKED_SHARE, memory_bytes=memory // _CHECKED_SHARE)
        steps, memory = steps - allowance.steps, memory - allowance.memory_bytes
        statements += code.statement("budget = None\nallowance = share", share=allowance)
    for name, left in ("steps", steps), ("memory", memory):
        if name in builder.uses:
            statements += code.statement("counter = left", counter=ast.Name(name, ast.Load()), left=left)
    return statements
