"""Runs the checks over one formula."""

from collections.abc import Hashable, Mapping
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from types import NoneType

from exprlang._analysis.context import Context
from exprlang._analysis.findings import Findings
from exprlang._analysis.lints import python as lints
from exprlang._analysis.lints.notation import check_notation
from exprlang._analysis.types.inference import Calls, Inference
from exprlang._analysis.types.python import PythonCalls
from exprlang._core.tree import Field, Node, walk
from exprlang._core.types import SEQUENCES, Type
from exprlang._schema.returns import fitting_kinds, result_hint
from exprlang._syntax.hints.wording import SHEET

_NUMERIC = frozenset({int, float, Decimal, date, datetime})
Types = Mapping[Hashable, Type]


def check_writing(root: Node, context: Context, findings: Findings) -> None:
    """The likely mistakes that show without types, in a tree as its author wrote it."""
    if context.syntax is SHEET:
        from exprlang._analysis.lints.pasted import check_searches

        check_searches(root, findings)
    else:
        lints.check_nodes(walk(root), context, findings)
    check_notation(root, walk(root), context, findings)


def _calls_for(context: Context, findings: Findings, *, thorough: bool) -> Calls:
    if context.syntax is not SHEET:
        return PythonCalls(context, findings)
    from exprlang._analysis.types.sheet import SheetCalls  # Its library is loaded only by those who use it.

    return SheetCalls(context, findings, thorough=thorough)


def check_types(root: Node, returns: Type | None, context: Context, findings: Findings, *, thorough: bool) -> Types:
    """The type of each node and link. Without `thorough`, some warnings are not looked for."""
    inference = Inference(context, findings.under(context), partial(_calls_for, thorough=thorough))
    result = inference.of(root)
    if thorough and (context.syntax is SHEET or any(getattr(node, "syntax", None) is SHEET for node in walk(root))):
        from exprlang._analysis.lints.blanks import check_blanks

        check_blanks(root, inference.types, findings.under(context))
    if returns is not None and result.kinds and not result.is_vague:
        _check_result(inference.types, returns, root, context, findings)
    return inference.types


def _check_result(types: Types, wanted: Type, at: Node, context: Context, findings: Findings) -> None:
    result = types[at]
    misfits = result.only(result.kinds - fitting_kinds(wanted))
    if context.syntax is SHEET and misfits.kinds == {float} and int in wanted.kinds:
        return  # A whole float becomes an int, so ROUND(x, 0) does for one.
    if context.syntax is SHEET and misfits != result:
        # Nearly any part of unknown type could make a list of the result, or another kind of number.
        is_declared = not any(isinstance(node, Field) and each.is_vague for node, each in types.items())
        misfits = misfits.only(misfits.kinds - SEQUENCES - (frozenset() if is_declared else _NUMERIC))
    hint = result_hint(wanted, misfits.kinds, context.syntax)
    if misfits == result:
        findings.mismatch(at, f"the result must be {wanted.described}, but is {result.described}", hint)
    elif misfits.kinds:
        code = "may-be-none" if misfits.kinds == {NoneType} else "type-mismatch"
        findings.warn(at, code, f"the result must be {wanted.described}, but may be {misfits.described}", hint)
    elif result.kinds <= SEQUENCES and (item := result.iterated).kinds:
        if item.kinds.isdisjoint(fitting_kinds(wanted.iterated)):
            message = f"the result must be {wanted.described}, but its items are {item.described}"
            findings.warn(at, "type-mismatch", message, result_hint(wanted.iterated, item.kinds, context.syntax))
    elif result.choices and wanted.choices and (strays := result.choices - wanted.choices):
        listed = ", ".join(sorted(map(repr, wanted.choices)))
        findings.warn(at, "type-mismatch", f"the result may be {min(map(repr, strays))}", f"it must be one of {listed}")
