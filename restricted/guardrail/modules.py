"""The modules that a submission may import, as views of chosen members. A real module would expose its own imports."""

import importlib
from collections.abc import Mapping
from types import ModuleType
from typing import NoReturn

from exprlang._bridge.guest import MODULES, offered_members
from exprlang._bridge.quoting import did_you_mean, shorten
from restricted.guardrail.refusal import Refusal
from restricted.guardrail.stand_ins import chance, decorators, digests, records, type_hints, urls

_STAND_INS: dict[str, Mapping[str, object]] = {
    "collections": {"namedtuple": records.namedtuple},
    "functools": decorators.MEMBERS,
    "hashlib": digests.MEMBERS,
    "random": chance.MEMBERS,
    "typing": type_hints.MEMBERS,
    "urllib.parse": urls.MEMBERS,
}


class ModuleView:
    __all__: tuple[str, ...]

    def __init__(self, name: str, members: Mapping[str, object]) -> None:
        vars(self).update(members, __name__=name, __all__=tuple(members))

    def __getattr__(self, name: str) -> NoReturn:
        module, members = vars(self)["__name__"], vars(self)["__all__"]
        if name.startswith("__"):  # Python itself probes for these.
            raise AttributeError(name)
        hint = did_you_mean(name, members) or f"`{module}` offers {', '.join(members)}"
        raise Refusal(f"`{module}.{shorten(name)}` is not available in a formula", hint)

    def __repr__(self) -> str:
        return f"<module {vars(self)['__name__']!r}>"


def _views() -> dict[str, ModuleView]:
    views: dict[str, ModuleView] = {}
    for name in sorted(MODULES, reverse=True):  # A package comes after its modules.
        real, stand_ins = importlib.import_module(name), _STAND_INS.get(name, {})
        members = {
            each: views.get(f"{name}.{each}") or stand_ins.get(each, getattr(real, each))
            for each in offered_members(name)
            if hasattr(real, each)
        }
        views[name] = ModuleView(name, {each: it for each, it in members.items() if not isinstance(it, ModuleType)})
    return views


VIEWS = _views()
"""A submission gets these through `views_with`, since `time` needs its clock."""


def views_with(changes: Mapping[str, Mapping[str, object]]) -> dict[str, ModuleView]:
    """The views, with other values for some members of some."""
    changed = {
        name: ModuleView(name, {each: members.get(each, vars(VIEWS[name])[each]) for each in VIEWS[name].__all__})
        for name, members in changes.items()
    }
    return VIEWS | changed
