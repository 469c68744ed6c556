"""Words the error for a dot that cannot work, with what to write instead."""

from collections.abc import Collection
from datetime import datetime
from difflib import get_close_matches

from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import closest, shorten, shortlist
from exprlang._core.tree import Between
from exprlang._core.types import SEQUENCES, Type
from exprlang._library.python.modules import MODULES, module_members, offered_members
from exprlang._syntax.hints import other_tools
from exprlang._syntax.hints.wording import PYTHON
from exprlang._triage.dots import Dots, is_interpreters
from exprlang._triage.members import VALUE_METHODS, no_such_member
from exprlang._triage.origins import LONGEST_TRAIL
from exprlang._triage.text import Text
from exprlang._triage.tree import Node

_SURELY_A_SLIP = 0.85

_USUAL_NAMES = {"np": "numpy", "pd": "pandas"}


class DotErrors:
    def __init__(self, text: Text, dots: Dots, functions: Collection[str], packages: Collection[str]) -> None:
        self._text, self._dots, self._functions, self._packages = text, dots, functions, packages

    def explain(self, node: Node) -> InvalidFormula:
        owner, name = node.parts[0].ungrouped(), node.name
        if is_interpreters(node) or (self._dots.reads_keys and name.startswith("__")):
            message = f"the attribute `{name}` is not available in a formula"
            hint = "a formula cannot look inside the interpreter; use public attributes and methods"
            return self._text.mistake(_dot_and_name(node), message, hint, code="not-allowed")
        if module := self._dots.module_of(owner):
            may_be_key = not node.is_called and owner.kind == "var" and not self._dots.reads[owner].bindings
            if not may_be_key or closest(name, module_members(module)):
                return no_such_member(self._text, _dot_and_name(node), module, name)
        return self._dot_on_field(node)

    def _dot_on_field(self, node: Node) -> InvalidFormula:
        owner, name = self._text.brief(node.parts[0]), shorten(node.name)
        declared = self._dots.type_of(node.parts[0]).without_none()
        if owner in MODULES and node.name in offered_members(owner) and (node.is_called or declared.is_vague):
            module = inner if (inner := f"{owner}.{name}") in MODULES else owner
            message, hint = f"the module `{module}` is not imported", f"add a first line: import {module}"
            return self._text.mistake(node, message, hint, code="dot-on-field")
        if (package := _USUAL_NAMES.get(owner, owner)) in self._packages and declared.is_vague:
            statement = f"import {package}" + f" as {owner}" * (owner != package)
            message, hint = f"the module `{package}` is not imported", f"add a first line: {statement}"
            return self._text.mistake(node, message, hint, code="dot-on-field")
        if self._dots.is_foreign_module(node.parts[0]):
            instead = node.name.lower() if node.name.lower() in self._functions else None
            instead = f"{instead}({'...' * bool(node.is_called and node.parent.arguments)})" if instead else None
            if instead := instead or other_tools.function(node.name, PYTHON):
                message = f"there is no `{owner}` here: functions stand on their own"
                return self._text.mistake(node, message, f"write {instead}", code="dot-on-field")
        what = "plain data" if declared.is_vague or not declared.kinds else declared.described
        member = f"has no {'method' if node.is_called else 'attribute'} `{name}`"
        if declared.kinds == {dict} and not node.is_called:
            member = "has keys, and a dot does not read them"
        hint = self._call_hint(node, owner, declared) if node.is_called else self._key_hint(node, owner, declared)
        if self._dots.reads_keys and node.is_called and dict in declared.kinds:
            hint = self._host_hint(f"{owner}.{name}", hint)
        return self._text.mistake(
            _dot_and_name(node), f"`{owner}` is {what}, which {member}", hint, code="dot-on-field"
        )

    def _host_hint(self, path: str, otherwise: str) -> str:
        """A record's own method is likelier than a slip for one of Python's."""
        if hosted := closest(path, (each for each in self._functions if "." in each)):
            return f"did you mean `{hosted}`?"
        if get_close_matches(path.rpartition(".")[2], VALUE_METHODS, cutoff=_SURELY_A_SLIP):
            return otherwise
        offer = f"the program can offer a function named `{path}`, or its value as a field"
        return offer if otherwise == other_tools.CATALOGUE_HINT else f"{offer}; otherwise, {otherwise}"

    def _call_hint(self, node: Node, owner: str, declared: Type) -> str:
        name = node.name
        if name in VALUE_METHODS:
            if name == "join" and declared.kinds & SEQUENCES:
                return f'write join(", ", {owner})'
            if hasattr(str, name) and not declared.kinds & {dict, *SEQUENCES}:
                return f"make it text first: str({owner})"
            return _conversion_hint(name, owner, declared)
        if name in self._functions:
            return f"write {name}({owner}{', ...' if node.parent.arguments else ''})"
        if instead := other_tools.method(name, owner):
            return f"write {instead}"
        method = closest(name, VALUE_METHODS)
        return f"did you mean `{owner}.{method}(...)`?" if method else other_tools.CATALOGUE_HINT

    def _key_hint(self, node: Node, owner: str, declared: Type) -> str:
        name = node.name
        if name == "length" and declared.kinds != {dict}:
            return f"write len({owner})" + f', or {owner}["length"] for a key' * (dict in declared.kinds)
        if dict not in declared.kinds:
            if declared.kinds <= SEQUENCES and dict in declared.iterated.kinds:
                return f'for that key of each item, write [item["{shorten(name)}"] for item in {owner}]'
            if name in VALUE_METHODS and any(hasattr(kind, name) for kind in declared.kinds):
                return f"write {name}({owner})" if name in self._functions else f"call it: {owner}.{name}()"
            return _conversion_hint(name, owner, declared)
        keys = []
        for _ in range(LONGEST_TRAIL):
            known = declared.record.members if declared.record and not declared.record.is_open else ()
            is_misspelt = known and node.name not in known
            keys.append((is_misspelt and closest(node.name, shortlist(node.name, known))) or node.name)
            declared = self._dots.type_of(node).without_none()
            if node.parent.kind != "getattr" or node.parent.is_called or dict not in declared.kinds:
                break
            node = node.parent
        hint = "write " + owner + shorten("".join(f'["{key}"]' for key in keys))
        may_be_call = len(keys) == 1 and name in VALUE_METHODS and self._dots.type_of(node.parts[0]).is_vague
        return f"{hint} for a key, or {owner}.{name}() for the method" if may_be_call else hint


def _conversion_hint(name: str, owner: str, declared: Type) -> str:
    if str in declared.kinds and hasattr(datetime, name):
        return f"read the text as a date first: parse_date({owner})"
    return f"use another field, or leave out `.{shorten(name)}`"


def _dot_and_name(node: Node) -> Between:
    return Between(node.tokens[0].start, node.end)
