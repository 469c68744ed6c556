"""Gives a field or a constant another name."""

from collections.abc import Iterator
from itertools import groupby

from exprlang._analysis.context import Context
from exprlang._authoring.rename.edits import Edit, Renaming, Use, python_edits, require_room, tokens_of, tokens_within
from exprlang._authoring.spelling import sheet_column, sheet_field, sheet_path
from exprlang._core.limits import Limits
from exprlang._core.tree import (
    Constant,
    Field,
    Generator,
    Lambda,
    Let,
    Node,
    Stretch,
    Unpacking,
    Variable,
    children,
    walk,
)
from exprlang._library.python import FUNCTIONS
from exprlang._pipeline import setting_of
from exprlang._syntax.hints.wording import PYTHON, sheet_text
from exprlang._syntax.sheet import lexer as sheet_lexer
from exprlang._syntax.submission import Submission
from exprlang._syntax.tokens import Token


class FieldRenaming:
    def __init__(self, renaming: Renaming, context: Context, limits: Limits) -> None:
        self._renaming, self._context, self._limits = renaming, context, limits

    def edits(self, parsed: Node | Submission) -> list[Edit]:
        renaming, context = self._renaming, self._context
        self._wanted = _reading(parsed, renaming.old)
        if renaming.old in context.constants:
            self._require_free_name(parsed)
        elif renaming.new in context.constants and (at := first_read(parsed, renaming.old)):
            raise renaming.refusal("a constant has that name, and would hide the field", "choose another name", at)
        if isinstance(parsed, Submission):
            return _submission_edits(renaming, parsed, context, self._limits)
        return _tree_edits(renaming, parsed, context, self._limits)

    def _require_free_name(self, parsed: Node | Submission) -> None:
        """A constant hides a field of its name, even in a formula that never read the constant."""
        renaming, context, whole = self._renaming, self._context, (0, len(self._renaming.source))
        if at := first_read(parsed, renaming.new):
            raise renaming.taken(at)
        if "." in renaming.new:
            raise renaming.refusal("a constant's name cannot hold a dot", "choose a name without dots", whole)
        if context.declared(renaming.new) is not None:
            raise renaming.refusal("a field or another constant has that name", "choose another name", whole)

    def reads_alike(self, parsed: Node | Submission) -> bool:
        return _reading(parsed, self._renaming.new) == self._wanted


def is_declared(renaming: Renaming, context: Context) -> bool:
    names = context.schema.names if context.schema else ()
    return renaming.old in context.constants or renaming.old in names or renaming.new in names


def first_read(parsed: Node | Submission, name: str) -> Stretch | None:
    if isinstance(parsed, Submission):
        return parsed.fields.get(name, parsed.stretch) if name in parsed.mentions else None
    return next(((n.start, n.end) for n in walk(parsed) if isinstance(n, Field) and n.name == name), None)


def _submission_edits(renaming: Renaming, submission: Submission, context: Context, limits: Limits) -> list[Edit]:
    from exprlang._authoring.rename.sandbox import SandboxUses  # Most programs never need the whole grammar.

    if renaming.old not in submission.mentions:
        return []
    tokens = tokens_of(context, limits)
    if renaming.new in submission.mentions:
        named = ((token.start, token.end) for token in tokens if token.value == renaming.new)
        raise renaming.taken(submission.fields.get(renaming.new) or next(named, submission.stretch))
    functions = {*FUNCTIONS, *context.functions}
    uses = list(
        SandboxUses(renaming, limits, functions, setting_of(context, limits), declared=is_declared(renaming, context))
    )
    require_room(renaming, uses, limits)
    return list(python_edits(renaming, tokens, uses))


def _tree_edits(renaming: Renaming, root: Node, context: Context, limits: Limits) -> list[Edit]:
    old, new = renaming.old, renaming.new
    fields = [(node, hidden) for node, hidden in _scoped(root, old, new, context) if isinstance(node, Field)]
    # A named LAMBDA is written out at each of its calls, so one place may be met in several scopes.
    found = sorted(Use(node.start, node.end, not hidden) for node, hidden in fields if node.name == old)
    uses = [next(alike) for _, alike in groupby(found, lambda use: use.start)]
    if not uses:
        return []
    if rival := next((node for node, _ in fields if node.name == new), None):
        raise renaming.taken((rival.start, rival.end))
    require_room(renaming, uses, limits)
    tokens = tokens_of(context, limits)
    if context.syntax is PYTHON:
        return list(python_edits(renaming, tokens, uses))
    if _names_a_lambdas_own(tokens, new):
        uses = [use._replace(may_be_bare=False) for use in uses]
    return [_sheet_edit(renaming, use, tokens_within(tokens, use), context) for use in uses]


def _names_a_lambdas_own(tokens: list[Token], name: str) -> bool:
    """Whether a LAMBDA, or a parameter that may be left out, can have this name. The tree shows neither."""
    spelt = [each for each in tokens if each.kind in ("NAME", "OPTIONAL")]
    has_lambda = any(sheet_lexer.is_lambda(each.value) for each in spelt)
    return has_lambda and any(each.value.casefold() == name.casefold() for each in spelt)


def _sheet_edit(renaming: Renaming, use: Use, tokens: list[Token], context: Context) -> Edit:
    old, new, at = renaming.old, renaming.new, (use.start, use.end)
    token = next((each for each in tokens if each.kind == "STRING"), tokens[0])
    if token.kind == "STRING":
        return Edit(token.start, token.end, sheet_text(new))
    if token.kind == "COLUMN":
        return Edit(token.start, token.end, sheet_column(new) or sheet_field(new, bare=False))
    bare, written = token.kind == "NAME" and use.may_be_bare, None
    if token.value == old:
        root = old.partition(".")[0]
        if context.schema and root in context.schema.names and not is_declared(renaming, context):
            raise renaming.is_a_key(at)
        written = sheet_field(new, bare=bare)
    elif not use.may_be_bare:
        raise renaming.refusal("this path would start at the LET name instead", "give the LET another name first", at)
    elif "." not in new:
        written = sheet_path(new + token.value[len(old) :], bare=bare)
    if written is None:
        raise renaming.refusal("a path cannot start with the new name", "choose a name without dots or braces", at)
    return renaming.in_braces(token, written)


def _scoped(root: Node, field: str, name: str, context: Context | None = None) -> Iterator[tuple[Node, bool]]:
    """Every node, and whether a variable called `name` is in scope there. `field` is never read as a path."""
    pending = [(root, False)]
    while pending:
        node, hidden = pending.pop()
        yield node, hidden
        if isinstance(node, Field) and node.name == field:
            continue
        parts = children(node)
        hides = [hidden] * len(parts)
        if isinstance(node, Lambda):
            hides = [hidden or any(each.name == name for each in node.parameters)]
        elif isinstance(node, Generator) and any(_binds(loop.target, name) for loop in node.loops):
            hides[1:] = [True] * (len(parts) - 1)  # Only the first iterable is outside.
        elif isinstance(node, Let) and context:
            for place, (variable, _) in enumerate(node.bindings, 1):
                # SWITCH binds a variable too, but one that the text cannot name.
                is_written = context.source[variable.start : variable.end] == variable.name
                hides[place] = hides[place - 1] or (is_written and variable.name.casefold() == name.casefold())
        pending += reversed(list(zip(parts, hides, strict=True)))


def _binds(target: Variable | Unpacking, name: str) -> bool:
    return target.name == name if isinstance(target, Variable) else any(_binds(each, name) for each in target.targets)


def _reading(parsed: Node | Submission, field: str) -> object:
    """What must be the same before and after, with the renamed field left nameless."""
    if isinstance(parsed, Submission):
        return parsed.fields.keys() - {field}, parsed.mentions - {field}, parsed.calls.keys()
    return [(type(node), _content(node, field)) for node, _ in _scoped(parsed, field, "")]


def _content(node: Node, field: str) -> object:
    if isinstance(node, Field):
        is_path = node.otherwise is not None  # Its root follows as a node of its own.
        return None if node.name == field else is_path or node.name
    if isinstance(node, Variable):
        return node.slot
    return node.value if isinstance(node, Constant) and isinstance(node.value, str) else None
