"""Formulas that work together: the fields of a record, the rules of a workflow, the figures of a report."""

from exprlang._sets.fields import FieldSet
from exprlang._sets.matches import Match
from exprlang._sets.rules import Rule, RuleSet
from exprlang._sets.summary import Summary
from exprlang._sets.verdicts import Verdict

__all__ = ["FieldSet", "Match", "Rule", "RuleSet", "Summary", "Verdict"]

for _name in __all__:
    globals()[_name].__module__ = "exprlang"
