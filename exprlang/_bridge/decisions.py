"""Decision tables and flows, for those who read them from files."""

from exprlang._sets.decisions.cells import OnMistake
from exprlang._sets.decisions.definition import POLICIES, Definition, define, most_rows, too_large
from exprlang._sets.decisions.samples import Sample, samples_of
from exprlang._sets.flows.flow import Outcome
from exprlang._sets.flows.steps import Step, mistakes_of_order
from exprlang._syntax.cells.lexer import tokenize
from exprlang._syntax.cells.reading import EMPTY
