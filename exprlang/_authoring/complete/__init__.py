"""Suggestions for the place of the cursor in unfinished text."""

from exprlang._analysis.context import Context
from exprlang._authoring.complete.draft import Draft
from exprlang._authoring.complete.python import PythonCompletion
from exprlang._authoring.suggestion import Suggestion
from exprlang._core.limits import Limits
from exprlang._syntax.hints.wording import SHEET
from exprlang._syntax.tokens import after_sign


def complete(context: Context, limits: Limits, offset: int) -> list[Suggestion]:
    source = context.source
    if not isinstance(offset, int) or isinstance(offset, bool):
        raise TypeError(f"offset must be an int, not {type(offset).__name__}")
    if not 0 <= offset <= len(source):
        raise ValueError(f"offset must be from 0 to {len(source):,}, the length of the text, not {offset:,}")
    if offset < after_sign(source) or len(source) > limits.source_bytes:
        return []
    draft = Draft(source, offset, context.syntax)
    if draft.here is None or len(draft.around(draft.here)) > limits.depth + 1:
        return []
    if context.syntax is SHEET:
        from exprlang._authoring.complete.sheet import SheetCompletion  # Its library is loaded only for its users.

        return SheetCompletion(draft, draft.here, context, limits).suggestions()
    return PythonCompletion(draft, draft.here, context, limits).suggestions()
