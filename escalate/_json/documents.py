"""Analyses, suggestions and explanations as data for JSON, alike for the commands and the service. Bounded in size."""

import json
from dataclasses import asdict
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from escalate._json.tagged import to_json
from exprlang import Analysis, Diagnostic, Explanation, FormulaError

if TYPE_CHECKING:
    from exprlang import FunctionInfo, Signature, Suggestion

Document = dict[str, Any]

_MOST_DIAGNOSTICS = 200
_MOST_PARTS = 1_000
_MOST_LEVELS = 40
_TEXT_CHARACTERS = 500
# Sizes of values, in about bytes.
_RESULT_SIZE = 1_000_000
_PART_SIZE = 2_000
_VALUE_LEVELS = 30


def analysis_document(analysis: Analysis) -> Document:
    diagnostics = analysis.diagnostics
    if len(diagnostics) > _MOST_DIAGNOSTICS:
        diagnostics = tuple(sorted(diagnostics, key=lambda each: each.severity != "error")[:_MOST_DIAGNOSTICS])
    return {
        "ok": analysis.ok,
        "tier": analysis.tier,
        "fields": sorted(analysis.fields),
        "type": str(analysis.type),
        "diagnostics": list(map(diagnostic_document, diagnostics)),
    }


def diagnostic_document(diagnostic: Diagnostic) -> Document:
    return {"severity": diagnostic.severity, **_problem(diagnostic)}


def suggestion_document(suggestion: "Suggestion") -> Document:
    return {
        "label": suggestion.label,
        "kind": suggestion.kind,
        "insert": suggestion.insert,
        "span": asdict(suggestion.span),
        "detail": suggestion.detail,
        "doc": suggestion.doc,
    }


def signature_document(signature: "Signature") -> Document:
    return {
        "name": signature.name,
        "usage": signature.usage,
        "parameters": list(signature.parameters),
        "active": signature.active,
        "description": signature.description,
    }


def function_document(entry: "FunctionInfo") -> Document:
    return {
        "name": entry.name,
        "syntax": entry.syntax,
        "family": entry.family,
        "usage": entry.usage,
        "description": entry.description,
        "examples": list(map(list, entry.examples)),
        "keywords": list(entry.keywords),
    }


def explanation_document(explanation: Explanation) -> Document:
    """Each part has `text`, `span`, `skipped` and `children`, and where they apply:

    `value`, tagged, unless it is large; `shown`, the value as the tree prints it; `error`; `note`; and `omitted`, the
    number of children that are left out.
    """
    root: Document = _part(explanation, _RESULT_SIZE) | {"text": explanation.text}
    parts = [(explanation, root, 0)]
    for part, document, level in parts:
        room = max(0, _MOST_PARTS - len(parts))
        kept = [*part.children[:room], *[each for each in part.children[room:] if each.error and part.error][:1]]
        for child in kept if level < _MOST_LEVELS else ():
            document["children"].append(_part(child, _PART_SIZE))
            parts.append((child, document["children"][-1], level + 1))
        if omitted := part.omitted + len(part.children) - len(document["children"]):
            document["omitted"] = omitted
    return root


def _part(part: Explanation, size: int) -> Document:
    document: Document = {"text": _cut(part.text), "span": asdict(part.span), "skipped": part.skipped}
    if part.has_value:
        document |= _tagged(part.value, size) | {"shown": part._shown}
    if part.error:
        document["error"] = {"kind": type(part.error).__name__, **_problem(part.error)}
    if part.note:
        document["note"] = part.note
    return document | {"children": []}


def _problem(problem: Diagnostic | FormulaError) -> Document:
    hint, span = problem.hint and _cut(problem.hint), problem.span and asdict(problem.span)
    return {"code": problem.code, "message": _cut(problem.message), "hint": hint, "span": span}


def _cut(text: str) -> str:
    return text if len(text) <= _TEXT_CHARACTERS else text[: _TEXT_CHARACTERS - 1] + "…"


def _tagged(value: object, size: int) -> Document:
    try:
        return {"value": json.loads(to_json(value))} if _fits(value, size) else {}
    except FormulaError:
        return {}


def _fits(value: object, room: int) -> bool:
    """Stops looking once it is out of room."""
    pending: list[tuple[Any, int]] = [(value, 0)]
    for each, level in pending:
        if isinstance(each, str):
            room -= len(each)
        elif isinstance(each, int | Decimal):
            room -= 2 * max(0, each.__sizeof__() - Decimal(0).__sizeof__())
        elif isinstance(each, list | tuple | dict):
            room -= 10 * len(each)
            if room < 0 or level == _VALUE_LEVELS:
                return False
            pending += [(item, level + 1) for item in ([*each, *each.values()] if isinstance(each, dict) else each)]
    return room >= 0
