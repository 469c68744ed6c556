"""Finds every mistake in rules, where making a `RuleSet` stops at the first."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from exprlang._analysis.diagnostics import Analysis, Diagnostic
from exprlang._analysis.holdings import outermost
from exprlang._analysis.shapes import calculates
from exprlang._api.environment import Evaluator
from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import shorten


def analyse_condition(source: str, evaluator: Evaluator, wanted: Any = bool) -> Analysis:
    """One that cannot be true or false fails on every row, so that is an error whatever is declared."""
    analysis = evaluator._analyse(source, None, known={}, strict=True)
    if not analysis.ok:
        return analysis
    result = analysis._type
    is_known = result.kinds and not result.is_vague and bool not in result.kinds
    if not is_known and not calculates(evaluator.compile(source)._tree):
        return evaluator._analyse(source, wanted, known={}, strict=True)
    found = f"gives {result.described}" if is_known else "calculates a value"
    message, hint = (
        f"a condition must give true or false, but this {found}",
        "compare it with something, as in `qty > 0`",
    )
    return with_error(analysis, InvalidFormula(message, code="type-mismatch", hint=hint), source)


def analyse_rule(when: str, then: Mapping[str, str], evaluator: Evaluator) -> Analysis:
    """The condition's analysis, with all that the outputs add to it."""
    whole = analyse_condition(when, evaluator)
    for name, source in then.items():
        part = evaluator._analyse(source, None, known={}, strict=True)
        named = (replace(each, message=f"output `{shorten(name)}`: {each.message}") for each in part.diagnostics)
        whole = replace(
            whole,
            tier=whole.tier and part.tier and ("fast" if whole.tier == part.tier == "fast" else "sandbox"),
            diagnostics=(*whole.diagnostics, *named),
            _places={**part._places, **whole._places},
            _paths=outermost((*whole.paths, *part.paths)),
            uses_clock=whole.uses_clock or part.uses_clock,
        )
    return whole


def with_error(analysis: Analysis, error: InvalidFormula, source: str) -> Analysis:
    return replace(analysis, diagnostics=(*analysis.diagnostics, Diagnostic._of(error, source)))
