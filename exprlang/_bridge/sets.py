"""Formulas that use each other."""

from exprlang._sets.checking import cycle_error
from exprlang._sets.dependencies import Dependencies, Reads
from exprlang._sets.members import evaluator_or_default, field_label
from exprlang._sets.rule_checking import analyse_condition
