"""Suggestions for the place of the cursor in unfinished text."""

from exprlang._analysis.context import Context
from exprlang._authoring.complete.draft import Draft, draft_at
from exprlang._authoring.complete.python import PythonCompletion
from exprlang._authoring.suggestion import Suggestion
from exprlang._core.limits import Limits
from exprlang._syntax.hints.wording import SHEET


def complete(context: Context, limits: Limits, offset: int) -> list[Suggestion]:
    """Near misses, such as `price` for `prise`, come only where nothing else fits."""
    draft = draft_at(context, limits, offset)
    if draft is None or (here := draft.here) is None or len(draft.around(here)) > limits.depth + 1:
        return []
    found = _suggestions(draft, here, context, limits, forgiving=False)
    return found or _suggestions(draft, here, context, limits, forgiving=True)


def _suggestions(draft: Draft, here: int, context: Context, limits: Limits, *, forgiving: bool) -> list[Suggestion]:
    if context.syntax is SHEET:
        from exprlang._authoring.complete.sheet import SheetCompletion  # Its library is loaded only for its users.

        return SheetCompletion(draft, here, context, limits, forgiving=forgiving).suggestions()
    return PythonCompletion(draft, here, context, limits, forgiving=forgiving).suggestions()
