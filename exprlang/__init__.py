"""A small total language for formulas that other people write."""

import typing as _typing
from importlib import import_module as _import_module

from exprlang._analysis.diagnostics import Analysis, Diagnostic
from exprlang._api.environment import Environment
from exprlang._api.formula import Formula
from exprlang._core.errors import EvaluationError, FormulaError, InvalidFormula, LimitExceeded, OutsideGrammar, Span
from exprlang._core.limits import Limits
from exprlang._schema.objects import as_row

if _typing.TYPE_CHECKING:
    from exprlang._authoring.explanation import Explanation
    from exprlang._authoring.function_info import FunctionInfo, Signature
    from exprlang._authoring.suggestion import Suggestion
    from exprlang._sets import FieldSet, Match, Rule, RuleSet, Summary, Verdict
    from exprlang._sets.decisions.table import DecisionTable
    from exprlang._sets.flows.decision import Decision
    from exprlang._sets.flows.flow import Flow

__all__ = [
    "Analysis",
    "Decision",
    "DecisionTable",
    "Diagnostic",
    "Environment",
    "EvaluationError",
    "Explanation",
    "FieldSet",
    "Flow",
    "Formula",
    "FormulaError",
    "FunctionInfo",
    "InvalidFormula",
    "LimitExceeded",
    "Limits",
    "Match",
    "OutsideGrammar",
    "Rule",
    "RuleSet",
    "Signature",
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

_LAZY = {"Explanation": "_authoring.explanation", "Suggestion": "_authoring.suggestion"}
_LAZY |= dict.fromkeys(("FunctionInfo", "Signature"), "_authoring.function_info")
_LAZY |= dict.fromkeys(("FieldSet", "Match", "Rule", "RuleSet", "Summary", "Verdict"), "_sets")
_LAZY |= {"DecisionTable": "_sets.decisions.table", "Decision": "_sets.flows.decision", "Flow": "_sets.flows.flow"}

# Tracebacks and pickles name the public place, so private modules stay free to move.
for _name in {*__all__} - {"compile", "evaluate", *_LAZY}:
    globals()[_name].__module__ = __name__

if not _typing.TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> object:
        if name == "sql":
            return _import_module(f"{__name__}.sql")
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(_import_module(f"{__name__}.{_LAZY[name]}"), name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})
