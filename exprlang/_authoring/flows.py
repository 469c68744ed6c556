"""The trees in which a formula's data is followed: of either tier, and into the named formulas that it calls."""

from contextlib import suppress

from exprlang._analysis.context import Context
from exprlang._core.errors import FormulaError
from exprlang._core.limits import Limits
from exprlang._core.tree import HostCall, Node, Now, walk
from exprlang._pipeline import with_constants, written_out
from exprlang._syntax.submission import Submission


def traceable(parsed: Node | Submission, context: Context, limits: Limits, *, constants: bool) -> Node:
    """With `constants`, those are followed as if they were fields."""
    if isinstance(parsed, Submission):
        from exprlang._triage.flow import flow  # Most programs never need the whole grammar.

        parsed = flow(parsed, limits, dots=context.dots, hosted=context.functions)
    with suppress(FormulaError, RecursionError):  # A call that stays a call uses its arguments whole.
        root, inside = written_out(parsed, context, limits)
        return root if constants or not inside.places else with_constants(root, context)
    return parsed


def flow_of(submission: Submission, context: Context, limits: Limits) -> Node:
    """For a submission that is resolved. It may pass a named formula on, and so call it out of sight."""
    root = traceable(submission, context, limits, constants=False)
    nodes = (node for name in submission.formulas for node in walk(context.formulas[name].root))
    clock = next((node for node in nodes if isinstance(node, Now)), None)
    return HostCall(root.start, root.end, "", (root, clock)) if clock else root
