"""`check`: every mistake in a text, where `compile` stops at the first."""

from dataclasses import replace

from exprlang._analysis.checking import check_types, check_writing
from exprlang._analysis.context import Context
from exprlang._analysis.diagnostics import Analysis, Diagnostic
from exprlang._analysis.findings import Findings
from exprlang._analysis.paths import reach_of
from exprlang._authoring.flows import flow_of
from exprlang._core.errors import FormulaError, InvalidFormula
from exprlang._core.errors.exceptions import from_exception
from exprlang._core.limits import Limits
from exprlang._core.tree import HostCall, Node, walk
from exprlang._core.types import ANY, Type
from exprlang._pipeline import (
    check_all_names,
    field_places,
    host_calls,
    outside_grammar,
    parse,
    resolved,
    with_constants,
    written_out,
)
from exprlang._syntax.submission import Submission

_MOST_UNKNOWN_FUNCTIONS = 20
_MOST_CHARACTERS_REREAD = 50_000


def not_text(source: object) -> Analysis:
    error = InvalidFormula(f"a formula must be text, not {type(source).__name__}", hint="put it in quotes")
    return Analysis(None, ANY, (Diagnostic._of(error, ""),), {})


def analyse(context: Context, limits: Limits, returns: Type | None, *, escalates: bool) -> Analysis:
    """Every mistake. `escalates` says whether there is a sandbox for other Python."""
    source, findings = context.source, Findings(context)
    try:
        parsed = _parse_past_mistakes(context, limits, findings)
        if isinstance(parsed, Submission):
            parsed = resolved(parsed, context)
        if isinstance(parsed, Submission) and (dots := _misplaced_dots(source, findings)):
            # Whether it needs the sandbox shows only once these are mended. `Math` in `Math.round` is no field.
            fields = {name: at for name, at in parsed.fields.items() if at[0] not in dots}
            check_all_names(replace(parsed, fields=fields), context, findings)
            return Analysis(None, ANY, tuple(findings.in_order()), fields)
        check_all_names(parsed, context, findings)
        if not isinstance(parsed, Submission):
            check_writing(parsed, context, findings)
            parsed, context = written_out(parsed, context, limits)
            result = check_types(parsed, returns, context, findings, thorough=True)[parsed]
            parsed = with_constants(parsed, context)
            return Analysis("fast", result, tuple(findings.in_order()), field_places(parsed), *reach_of(parsed))
    except (FormulaError, RecursionError) as error:
        findings.add(Diagnostic._of(from_exception(error), source))
        return Analysis(None, ANY, tuple(findings.in_order()), {})
    need = Diagnostic._of(outside_grammar(parsed, escalates=escalates), source, "info" if escalates else "error")
    for refusal in host_calls(parsed, context) if escalates else ():
        findings.add(Diagnostic._of(refusal, source))
    reach = reach_of(flow_of(parsed, context, limits))
    return Analysis("sandbox", ANY, (need, *findings.in_order()), parsed.fields, *reach)


def _misplaced_dots(source: str, findings: Findings) -> set[int]:
    """Where each starts."""
    found = findings.in_order()
    return {each.span.start for each in found if each.code == "dot-on-field" or source.startswith(".", each.span.start)}


def _parse_past_mistakes(context: Context, limits: Limits, findings: Findings) -> Node | Submission:
    """In Python syntax an unknown function is passed over by reading the text again as if the host had it."""
    source = context.source
    unknown: dict[str, InvalidFormula] = {}
    while True:
        pretending = replace(context, functions={**context.functions, **dict.fromkeys(unknown, print)})
        try:
            parsed = parse(pretending, limits, lambda error: findings.add(Diagnostic._of(error, source)))
            break
        except InvalidFormula as error:
            name = source[error.span.start : error.span.end] if error.span else ""
            is_affordable = len(unknown) < min(_MOST_UNKNOWN_FUNCTIONS, _MOST_CHARACTERS_REREAD // len(source or " "))
            if error.code != "unknown-function" or name in unknown or not is_affordable:
                raise
            unknown[name] = error
            findings.add(Diagnostic._of(error, source))
    for node in () if isinstance(parsed, Submission) else walk(parsed):
        if (
            isinstance(node, HostCall)
            and (first := unknown.get(node.name))
            and source.startswith(node.name, node.start)
        ):
            again = InvalidFormula(first.message, code=first.code, hint=first.hint)
            findings.add(Diagnostic._of(again._at(source, node.start, node.start + len(node.name)), source))
    return parsed
