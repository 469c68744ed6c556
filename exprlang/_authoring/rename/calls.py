"""Gives a named formula another name, where it is called or passed as a function."""

import keyword
from collections.abc import Iterator

from exprlang._analysis.context import Context
from exprlang._authoring.rename.edits import (
    BY_HAND,
    Edit,
    Renaming,
    Use,
    python_edits,
    require_room,
    tokens_of,
    tokens_within,
)
from exprlang._core.errors.quoting import is_python_name, shorten
from exprlang._core.limits import Limits
from exprlang._core.tree import Call, Field, HostCall, Node, Variable, walk
from exprlang._syntax.hints.wording import PYTHON
from exprlang._syntax.submission import Submission


class CallRenaming:
    def __init__(self, renaming: Renaming, context: Context, limits: Limits) -> None:
        self._renaming, self._context, self._limits = renaming, context, limits

    def edits(self, parsed: Node | Submission) -> list[Edit]:
        renaming, new = self._renaming, self._renaming.new
        self._require_free_name()
        self._wanted = _reading(parsed, renaming.old)
        if not (uses := self.uses(parsed)):
            return []
        require_room(renaming, uses, self._limits)
        tokens = tokens_of(self._context, self._limits)
        names = {use.start: tokens_within(tokens, use)[0] for use in uses}
        edits = {start: Edit(start, name.end, new) for start, name in names.items()}
        if self._context.syntax is PYTHON:
            return list(python_edits(renaming, tokens, uses, lambda use, _: [edits[use.start]]))
        return list(edits.values())

    def reads_alike(self, parsed: Node | Submission) -> bool:
        return _reading(parsed, self._renaming.new) == self._wanted

    def uses(self, parsed: Node | Submission) -> list[Use]:
        if isinstance(parsed, Submission):
            return list(self._in_sandbox(parsed))
        calls = (node for node in walk(parsed) if isinstance(node, HostCall) and node.name == self._renaming.old)
        # A named LAMBDA is written out at each of its calls, so one place may be met several times.
        return list({call.start: Use(call.start, call.end, may_be_bare=True) for call in calls}.values())

    def _require_free_name(self) -> None:
        renaming, whole = self._renaming, (0, len(self._renaming.source))
        old, new = renaming.old, renaming.new
        if not is_python_name(new) or keyword.iskeyword(new) or new.startswith("__"):
            raise renaming.refusal("a formula needs a plain name", "choose one such as net_price", whole)
        # Spreadsheet syntax ignores the case of a function's name.
        if rival := next(
            (each for each in self._context.functions if each != old and each.upper() == new.upper()), None
        ):
            raise renaming.refusal(f"there is a function `{shorten(rival)}` already", "choose another name", whole)

    def _in_sandbox(self, submission: Submission) -> Iterator[Use]:
        from exprlang._triage import read as read_nodes  # Most programs never need the whole grammar.
        from exprlang._triage.names import is_surely_pythons
        from exprlang._triage.scopes import resolve
        from exprlang._triage.text import Text

        renaming, text = self._renaming, Text(submission.source)
        reads, bound = resolve(text, read_nodes(text, self._limits)[0][0])
        for node, read in reads.items():
            if node.name == renaming.new and read.may_be_field and node.name not in submission.fields:
                raise renaming.taken(node.stretch)
            if node.name != renaming.old or not read.may_be_field:
                continue
            is_function = node.is_called or (node.parent.kind != "getattr" and is_surely_pythons(node, dots=False))
            if not is_function and node.name in submission.fields:
                continue
            if read.bindings or not is_function:
                reason = f"here `{shorten(node.name)}` may be the named formula, a field or a variable"
                raise renaming.refusal(reason, BY_HAND, node.stretch)
            if renaming.new in bound or (renaming.new in submission.mentions and not node.is_called):
                reason = f"the formula has a `{shorten(renaming.new)}` of its own"
                raise renaming.refusal(reason, "choose another name", node.stretch)
            yield Use(*node.stretch, may_be_bare=True)


def _reading(parsed: Node | Submission, name: str) -> object:
    """What must be the same before and after, with the renamed formula left nameless."""
    if isinstance(parsed, Submission):
        return parsed.fields.keys(), [each != name and each for each in parsed.calls]
    return [(type(node), _content(node, name)) for node in walk(parsed)]


def _content(node: Node, name: str) -> object:
    if isinstance(node, HostCall):
        return node.name != name and node.name
    if isinstance(node, Field | Variable):
        return node.name
    return node.function if isinstance(node, Call) else None
