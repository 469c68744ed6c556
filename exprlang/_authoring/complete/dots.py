"""What may follow a dot under `dots=True`."""

from collections.abc import Callable, Container

from exprlang._authoring.callees import method
from exprlang._authoring.complete.draft import Draft
from exprlang._authoring.complete.offers import Offers, Target, members
from exprlang._core.errors.quoting import is_python_name
from exprlang._core.types import INT, Type
from exprlang._core.values import NUMBERS
from exprlang._library.python.dots import PARTS
from exprlang._library.python.methods import METHODS
from exprlang._syntax.python.dot_lowering import mirrored


def offer_members(
    draft: Draft, here: int, offers: Offers, target: Target, holder: Type, quoted: Callable[[str], str | None]
) -> None:
    keys, call = members(holder), draft.kind(here + 1) != "("
    for key in offers.matching(target, keys):
        if is_python_name(key) and not key.startswith("__"):
            offers.add(target, key, "key", key, keys[key])
        elif literal := quoted(key):
            offers.add(target._replace(start=draft.pieces[here - 1].start), key, "key", f"[{literal}]", keys[key])
    for name in () if holder.is_vague else offers.matching(target, PARTS):
        if PARTS[name].type is INT and holder.kinds & PARTS[name].holders - NUMBERS:
            offers.add(target, name, "key", name, INT)
    for name in () if holder.is_vague else offers.matching(target, METHODS):
        if any(name in dir(kind) for kind in holder.kinds):
            offers.add_callee(target, method(name, METHODS[name].function), call)
    if owner := free_path(draft, here, offers.variables):
        functions = offers.context.functions.items()
        hosted = {name.removeprefix(f"{owner}."): each for name, each in functions if name.startswith(f"{owner}.")}
        offers.add_host_functions(target, hosted, call=call)
        library = {} if owner in offers.fields else mirrored(owner)
        for name in offers.matching(target, library):
            function = library[name]
            offers.add_function(target, name, function.usage, function.description, call and bool(function.parameters))


def free_path(draft: Draft, here: int, variables: Container[str]) -> str:
    """The names before the dot, as `frappe.utils`, unless they start at a variable or are not all names."""
    names = []
    while draft.kind(here - 1) == "." and draft.name(here - 2):
        names.append(draft.name(here := here - 2))
    is_free = names and draft.kind(here - 1) != "." and names[-1] not in variables
    return ".".join(reversed(names)) if is_free else ""
