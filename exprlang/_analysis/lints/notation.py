"""Warnings for another tool's notation that is valid here too, and means something else."""

import re
from collections.abc import Container, Iterable
from itertools import pairwise

from exprlang._analysis.context import Context
from exprlang._analysis.findings import Findings
from exprlang._analysis.types.narrowing import MEMBERSHIPS
from exprlang._core.errors.quoting import reference
from exprlang._core.parameters import Role
from exprlang._core.tree import Between, Call, Chain, Comparison, Constant, Field, Node
from exprlang._library.python.arithmetic import BINARY
from exprlang._library.python.containers import make_list, make_tuple
from exprlang._syntax.hints.other_tools import date_around
from exprlang._syntax.hints.wording import OTHER_LANGUAGES, SHEET, SHEET_BLANK_HINT, sheet_reference

_CODE = "other-meaning"
_PLACEHOLDER = re.compile(r"\{([^{}]{1,60})\}")
_COMMA_IN_NUMBER = re.compile(r"\d,\d")


def check_notation(root: Node, nodes: Iterable[Node], context: Context, findings: Findings) -> None:
    source, sheet = context.source, context.syntax is SHEET
    may_be_null = sheet and context.schema is None
    if isinstance(root, Call) and root.function is make_tuple:
        _check_commas(root, source, findings)
    for node in nodes:
        if isinstance(node, Chain):
            _check_chain(node, context, findings)
        elif sheet and isinstance(node, Call) and node.function.stops_at is not None:
            _check_conditions(node, findings)
        elif context.schema and isinstance(node, Constant) and type(node.value) is str and sheet:
            _check_template(node, context.schema.names, findings)
        elif isinstance(node, Field) and may_be_null and OTHER_LANGUAGES.get(findings.text(node).lower()) == "None":
            findings.warn(node, "unknown-field", f"`{node.name}` is read as a field's name", SHEET_BLANK_HINT)


def _check_commas(root: Call, source: str, findings: Findings) -> None:
    if root.arguments and "(" not in source[: root.arguments[0].start]:  # In brackets, it is meant as a tuple.
        for left, _ in pairwise(root.arguments):
            if isinstance(left, Comparison) and left.links[-1].function in MEMBERSHIPS:
                hint = 'put the choices in brackets: x in ("a", "b")'
                findings.warn(Between(left.end, left.end + 1), _CODE, "this comma ends the test", hint)
            elif _COMMA_IN_NUMBER.match(source, left.end - 1):
                message = "this comma makes two values; it is not part of a number"
                findings.warn(Between(left.end, left.end + 1), _CODE, message, "write numbers as 1234.5")


def _check_conditions(call: Call, findings: Findings) -> None:
    for each in call.arguments[1:]:
        if isinstance(each, Constant) and type(each.value) is str and each.value.lower() not in ("true", "false"):
            text = findings.text(each)
            hint = f"repeat the comparison for each choice: {call.function.name}(..., x={text})"
            findings.warn(each, _CODE, f"{text} is not compared with anything", hint)


def _check_template(text: Constant, fields: Container[str], findings: Findings) -> None:
    if name := next((name for name in _PLACEHOLDER.findall(text.value) if name in fields), None):
        hint = f'join text and field with &: "text " & {sheet_reference(name)}'
        findings.warn(text, _CODE, f"inside quotes, {{{name}}} is only text", hint)


def _check_chain(node: Chain, context: Context, findings: Findings) -> None:
    operands = [node.first, *(link.operand for link in node.links)]
    for operand in operands[:-2]:
        day = date_around(context.source, operand.start, context.syntax) if isinstance(operand, Constant) else None
        if day and day.start == operand.start:
            findings.warn(day, _CODE, day.message, day.hint)
    if len(node.links) > 1 and all(Role.ORDERED in link.function.roles(0) for link in node.links):
        message = "this compares the first comparison's TRUE or FALSE with the last value"
        findings.warn(node, _CODE, message, "write AND(low<x, x<high)")
    for operand in operands[:2] if node.links[0].function is BINARY["*"] else ():
        is_single = isinstance(operand, Call) and operand.function is make_list and len(operand.arguments) == 1
        if isinstance(operand, Call) and is_single and isinstance(field := operand.arguments[0], Field):
            message = f"`{findings.text(operand)}` is a list of one item, which `*` repeats"
            findings.warn(operand, _CODE, message, f"for the field itself, write {reference(field.name)}")
