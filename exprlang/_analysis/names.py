"""Undeclared fields, and calls that do not fit their function. These are errors whatever the types."""

import heapq
import inspect
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

from exprlang._analysis.context import Context
from exprlang._analysis.diagnostics import Diagnostic
from exprlang._analysis.findings import Findings
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.errors.quoting import shorten
from exprlang._core.signatures import require_arguments
from exprlang._core.tree import Call, Field, HostCall, Node, Stretch
from exprlang._syntax.hints import other_tools

_CELL = re.compile(r"[A-Z]{1,2}[1-9][0-9]{0,5}")
_MOST_LISTED = 8
_NEARBY = 20


def check_names(nodes: Iterable[Node], context: Context, findings: Findings) -> None:
    for node in nodes:
        if isinstance(node, Field):
            check_field(node.name, (node.start, node.end), context, findings)
        elif isinstance(node, Call | HostCall):
            try:
                _check_arguments(node, context)
            except Mismatch as misfit:
                other = isinstance(node, Call) and other_tools.BY_ARGUMENTS.get(
                    (node.function.name, len(node.arguments))
                )
                hint = f"{other}; {misfit.hint}" if other else misfit.hint
                findings.report("error", node, "wrong-arguments", misfit.message, hint)


def check_field(name: str, stretch: Stretch, context: Context, findings: Findings) -> None:
    schema, source = context.schema, context.source
    if schema and name not in schema.names and name not in context.constants and not findings.is_full:
        schema = replace(schema, names=schema.names.union(context.constants)) if context.constants else schema
        unknown = Diagnostic._of(schema.unknown(name, context.syntax)._at(source, *stretch), source)
        findings.add(replace(unknown, hint=unknown.hint or _hint_from_place(name, stretch, schema.names, context)))


def _hint_from_place(name: str, stretch: Stretch, known: Collection[str], context: Context) -> str:
    """For a name that resembles no field."""
    start, end = stretch
    before, after = (
        context.source[max(0, start - _NEARBY) : start].rstrip(),
        context.source[end : end + _NEARBY].lstrip(),
    )
    listed = ", ".join(shorten(context.syntax.reference(each)) for each in heapq.nsmallest(_MOST_LISTED, known))
    fields = f"the fields are {listed}{', …' * (len(known) > _MOST_LISTED)}" if known else "no fields are declared"
    if context.source[start:end] != name:
        return fields
    if _CELL.fullmatch(name):
        return f"there are no cells here, so name the column; {fields}"
    if instead := other_tools.function(name, context.syntax) if name.lower().startswith(("current", "sys")) else None:
        return f"write {instead}"
    if after.startswith(".now("):
        return "write now()"
    if before.endswith("//"):
        return f"`//` divides, and a comment starts with `#`; {fields}"
    if before.endswith(("=", "<>")) or (before.endswith("[") and after.startswith("]")):
        return f'if it is text, put it in quotes: "{shorten(name)}"'
    return f'{fields}; text goes in quotes: "{shorten(name)}"'


def _check_arguments(node: Call | HostCall, context: Context) -> None:
    positional = len(node.arguments) - len(node.keywords)
    if isinstance(node, Call):
        node.function.require_arguments(positional - node.function.clocked, node.keywords)
        return
    # An unknown function has been reported already.
    if node.name in context.functions and (signature := signature_of(context.functions[node.name])) is not None:
        require_arguments(node.name, signature, positional, node.keywords)


def signature_of(function: Callable[..., Any]) -> inspect.Signature | None:
    """None for a function in C that does not say what it takes."""
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        return None
