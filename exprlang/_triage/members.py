"""What can follow a dot, on the values of a row and on the modules of a guest."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from inspect import Signature

from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import did_you_mean, shorten
from exprlang._core.tree import Located
from exprlang._library.python.modules import PACKAGES, module_members, offered_members
from exprlang._triage.text import Text
from exprlang._triage.tree import Node

VALUE_TYPES: tuple[type, ...] = (
    bool,
    int,
    float,
    Decimal,
    str,
    date,
    datetime,
    time,
    timedelta,
    list,
    tuple,
    dict,
    type({}.keys()),
)

VALUE_MEMBERS = frozenset(name for kind in VALUE_TYPES for name in dir(kind))
VALUE_METHODS = frozenset(
    name for kind in VALUE_TYPES for name in dir(kind) if name[0] != "_" and callable(getattr(kind, name))
)


# The guardrail has the last word on the rest; these it refuses on any value.
INTERPRETERS_MEMBERS = frozenset(
    f"__{name}__"
    for name in """
    annotations base bases builtins closure code context defaults delattr dict dir file func getattr getattribute
    getstate globals import init_subclass kwdefaults loader module mro new objclass qualname reduce reduce_ex self
    setattr sizeof spec subclasses subclasshook traceback weakref wrapped
    """.split()
)

# For these the guest alone refuses a member, so a formula still works on the rows that do not reach it.
_JUDGED_BY_THE_GUEST = frozenset(
    """
    collections datetime decimal fractions itertools json math random re statistics textwrap unicodedata zoneinfo
    """.split()
)


def is_withheld(module: str, name: str) -> bool:
    """Whether the real module has this member, and the host refuses it for the guest."""
    if module in _JUDGED_BY_THE_GUEST or name.startswith("__") or name in offered_members(module):
        return False
    return name in module_members(module) or module in PACKAGES


def shape(arguments: Sequence[Node]) -> tuple[int, tuple[str, ...]] | None:
    """How many arguments are given by position, and the names of the rest. None if some are unpacked."""
    if any(each.kind == "unpacking" for each in arguments):
        return None
    keywords = tuple(each.name for each in arguments if each.kind == "keyword")
    return len(arguments) - len(keywords), keywords


def fits(signature: Signature, arguments: Sequence[Node], *, before: int = 0) -> bool:
    """Whether a call is sure to fit, with `before` more arguments in front."""
    if (given := shape(arguments)) is None:
        return False
    try:
        signature.bind(*range(before + given[0]), **dict.fromkeys(given[1]))
    except TypeError:
        return False
    return True


def no_such_member(text: Text, place: Located, module: str, name: str) -> InvalidFormula:
    if is_withheld(module, name):
        hint = f"`{module}` offers {', '.join(offered_members(module))}"
        return text.mistake(
            place, f"`{module}.{shorten(name)}` is not available in a formula", hint, code="not-allowed"
        )
    match = did_you_mean(name, module_members(module).intersection(offered_members(module)))
    return text.mistake(place, f"the module `{module}` has no `{shorten(name)}`", match, code="unknown-function")
