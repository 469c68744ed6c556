"""Renames something in a formula. The result is parsed again, and must read as the original did."""

from dataclasses import replace
from typing import Any

from exprlang._analysis.context import Context
from exprlang._analysis.holdings import Path
from exprlang._authoring.rename.calls import CallRenaming
from exprlang._authoring.rename.edits import BY_HAND, Renaming
from exprlang._authoring.rename.fields import FieldRenaming, first_read, is_declared
from exprlang._authoring.rename.keys import KeyRenaming, Traced
from exprlang._core.errors import FormulaError
from exprlang._core.errors.exceptions import from_exception
from exprlang._core.errors.quoting import shorten
from exprlang._core.limits import Limits
from exprlang._core.tree import Field, Node, walk
from exprlang._pipeline import parse
from exprlang._schema.fields import schema_of
from exprlang._syntax.submission import Submission


def rename(context: Context, limits: Limits, old: str | Path, new: str) -> str:
    path = _as_path(old)
    if not isinstance(new, str):
        raise TypeError(f"the new name must be text, not {type(new).__name__}")
    if is_call := isinstance(old, str) and old.endswith("()") and old[:-2] in context.formulas:
        path, new = (path[0][:-2],), new.removesuffix("()")
    renaming, whole = Renaming(context.source, ".".join(path), new), (0, len(context.source))
    if not new:
        raise renaming.refusal("the new name is empty", "give it a name", whole)
    try:
        before = parse(_declaring(context, path[0]), limits)
    except (FormulaError, RecursionError) as problem:
        error = from_exception(problem)
        stretch = (error.span.start, error.span.end) if error.span else whole
        raise renaming.refusal(error.message, error.hint or "mend the formula first", stretch) from None
    if path[-1] == new:
        return context.source
    if isinstance(old, str) and _spell_paths(renaming, context, limits):
        return rename(context, limits, tuple(old.split(".")), new.rpartition(".")[2])
    way: KeyRenaming | CallRenaming | FieldRenaming
    if path[1:]:
        way, changed = KeyRenaming(renaming, path, context, limits), _declaring(context, path[0])
    elif is_call or (isinstance(old, str) and _means_a_formula(renaming, before, context, limits)):
        way, changed = CallRenaming(renaming, context, limits), _with_formula_renamed(renaming, context)
    else:
        way, changed = FieldRenaming(renaming, context, limits), _with_name_renamed(renaming, context)
    edits = way.edits(before)
    # A formula's new name may hide a built-in from a text that never called it.
    if not edits and not isinstance(way, CallRenaming):
        if isinstance(old, str):
            _refuse_a_spelt_path(renaming, before, context, limits)
        return context.source
    renamed, first = renaming.edited(edits), min(edits)[:2] if edits else whole
    try:
        after = parse(replace(changed, source=renamed), limits)
    except (FormulaError, RecursionError) as problem:
        raise renaming.refusal(f"with the new name, {from_exception(problem).message}", BY_HAND, first) from None
    if not way.reads_alike(after):
        raise renaming.refusal("the new name would mean something else here", "choose another name", first)
    return renamed


def _means_a_formula(renaming: Renaming, parsed: Node | Submission, context: Context, limits: Limits) -> bool:
    """A field may have the name of a named formula. Then the caller must say which of them is meant."""
    if (old := renaming.old) not in context.formulas:
        return False
    at = parsed.fields.get(old) if isinstance(parsed, Submission) else first_read(parsed, old)
    if context.declared(old) is None and not at:
        return True
    for start, end, *_ in [at] if at else CallRenaming(renaming, context, limits).uses(parsed):
        name = shorten(old)
        hint = f'give the old name as "{name}()" for the formula, or as ("{name}",) for the value'
        raise renaming.refusal("a named formula has this name, and so has a field or a constant", hint, (start, end))
    return False


def _with_formula_renamed(renaming: Renaming, context: Context) -> Context:
    functions = {renaming.new if name == renaming.old else name: each for name, each in context.functions.items()}
    return replace(_declaring(context, renaming.old), functions=functions)


def _with_name_renamed(renaming: Renaming, context: Context) -> Context:
    if renaming.old in context.constants:
        context = replace(context, constants={**context.constants, renaming.new: context.constants[renaming.old]})
    return _declaring(context, renaming.new)


def _as_path(old: object) -> Path:
    if isinstance(old, str):
        return (old,)
    if not isinstance(old, tuple | list):
        raise TypeError(f"the old name must be text or a tuple of keys, not {type(old).__name__}")
    if not old or not all(isinstance(key, str) for key in old):
        raise TypeError(f'a path must be a field and then its keys, without positions: ("Lines", "Net"), not {old!r}')
    return tuple(old)


def _declaring(context: Context, name: str) -> Context:
    """The declared names tell `{a.b}` the field from `{a.b}` the path."""
    if context.schema is None:
        return context
    return replace(context, schema=schema_of(dict.fromkeys([*context.schema.names, name], Any)))


def _spell_paths(renaming: Renaming, context: Context, limits: Limits) -> bool:
    """Whether the names are such as `Lines.Net` and `Lines.Amount`, and the formula reads the first as a path."""
    old, path = renaming.old, tuple(renaming.old.split("."))
    if not path[1:] or renaming.new.split(".")[:-1] != list(path[:-1]) or is_declared(renaming, context):
        return False
    if isinstance(parsed := parse(_declaring(context, path[0]), limits), Submission):
        is_flat = old in parsed.fields
    else:  # Undeclared, `{a.b}` is the field or else the path, and with a new key it stays so.
        is_flat = any(isinstance(node, Field) and node.name == old and not node.otherwise for node in walk(parsed))
    return not is_flat and bool(Traced.of(parsed, context, limits, path).first_read(path))


def _refuse_a_spelt_path(renaming: Renaming, parsed: Node | Submission, context: Context, limits: Limits) -> None:
    """Text is a field's name. One that the formula reads only as a path was meant as that."""
    path = tuple(renaming.old.split("."))
    if (
        path[1:]
        and not is_declared(renaming, context)
        and (at := Traced.of(parsed, context, limits, path).first_read(path))
    ):
        raise renaming.is_a_key((at.start, at.end))
