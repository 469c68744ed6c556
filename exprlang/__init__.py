"""A small total language for formulas that other people write."""

from exprlang._analysis.diagnostics import Analysis, Diagnostic
from exprlang._api.environment import Environment
from exprlang._api.formula import Formula
from exprlang._authoring.complete.suggestion import Suggestion
from exprlang._authoring.explain.explanation import Explanation
from exprlang._core.errors import EvaluationError, FormulaError, InvalidFormula, LimitExceeded, OutsideGrammar, Span
from exprlang._core.limits import Limits
from exprlang._core.rows import as_row
from exprlang._sets import FieldSet, Match, Rule, RuleSet, Summary, Verdict

__all__ = [
    "Analysis",
    "Diagnostic",
    "Environment",
    "EvaluationError",
    "Explanation",
    "FieldSet",
    "Formula",
    "FormulaError",
    "InvalidFormula",
    "LimitExceeded",
    "Limits",
    "Match",
    "OutsideGrammar",
    "Rule",
    "RuleSet",
    "Span",
    "Suggestion",
    "Summary",
    "Verdict",
    "as_row",
    "compile",
    "evaluate",
]

_DEFAULT = Environment()
compile = _DEFAULT.compile
evaluate = _DEFAULT.evaluate

# Tracebacks and pickles name the public place, so private modules stay free to move.
for _name in {*__all__} - {"compile", "evaluate"}:
    globals()[_name].__module__ = __name__
