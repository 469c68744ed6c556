"""What an engine needs to make a formula of a submission."""

from exprlang._api.environment import Evaluator
from exprlang._core.tree import Node
from exprlang._pipeline import check_text, host_calls
from exprlang._schema.returns import conform, wanted_type
from exprlang._schema.rows import pick
from exprlang._syntax.submission import Submission
