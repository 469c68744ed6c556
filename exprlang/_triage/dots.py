"""Dots that cannot work: on plain data, on a module that lacks the name, or into the interpreter."""

import builtins
from datetime import date, datetime

from exprlang._core.errors import InvalidFormula
from exprlang._core.parameters import Role
from exprlang._core.types import SEQUENCES, Type
from exprlang._core.values import NUMBERS
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.guest import BUILTINS, MIRRORED
from exprlang._library.python.modules import module_members
from exprlang._library.python.results import UnknownKey, member_named
from exprlang._syntax.tokens import extent
from exprlang._triage.chains import Chains
from exprlang._triage.members import INTERPRETERS_MEMBERS, VALUE_MEMBERS, VALUE_METHODS, is_withheld
from exprlang._triage.origins import Origins
from exprlang._triage.scopes import Read
from exprlang._triage.setting import Setting
from exprlang._triage.text import Text
from exprlang._triage.tree import Node

_FOREIGN_MODULES = ("Math", "np", "numpy")
_TAKE_DATA = [name for name, each in MIRRORED.items() if Role.ITEMS in each.roles(0)]


class Dots(Origins):
    def __init__(
        self, text: Text, nodes: list[Node], reads: dict[Node, Read], setting: Setting, chains: Chains
    ) -> None:
        super().__init__(nodes, reads, setting, chains)
        self._text = text
        self._dots = [node for node in nodes if node.kind == "getattr"]
        self._misplaced: set[Node] = set()
        merges = any(node.kind == "augassign_op" and node.has("|=") for node in nodes)
        self._keys_are_fixed = self._items_are_data and not merges

    def misplaced(self) -> set[Node]:
        """The dots that cannot work. Of a chain of keys, only the first."""
        if self.reads_keys:
            return set(filter(self._cannot_work, self._dots))
        for _ in range(2):  # The second look knows that the items of `order.lines` are data too.
            self._misplaced |= {
                node for node in self._dots if not self._follows_a_key(node) and self._cannot_work(node)
            }
            for node in reversed(self._dots):
                if node in self._misplaced or self._follows_a_key(node):
                    self._keys.add(node)
            if not self._misplaced:
                break
        return {node for node in self._misplaced if not self._follows_a_key(node)}

    def unknown_key(self, node: Node) -> InvalidFormula | None:
        """For a subscript or a dot that names a key which its declared dict lacks."""
        is_dot = self.reads_keys and node.kind == "getattr" and not node.is_called and node.name not in VALUE_METHODS
        key = node.name if is_dot else node.parts[1].literal_text() if node.kind == "getitem" else None
        if key is None or not self._keys_are_fixed:
            return None
        owner = self.type_of(node.parts[0]).without_none()
        if owner.kinds == {dict}:
            try:
                member_named(owner, key)
            except UnknownKey as unknown:
                return unknown.as_error()._at(
                    self._text.source, *(extent(node.tokens[-1]) if is_dot else node.parts[1].stretch)
                )
        return None

    def _cannot_work(self, node: Node) -> bool:
        owner, name = node.parts[0].ungrouped(), node.name
        if is_interpreters(node):
            return True
        if module := self.module_of(owner):
            return is_withheld(module, name) or (name not in VALUE_MEMBERS and name not in module_members(module))
        if self._is_builtins_own(owner, name) or not self.is_data(owner):
            return False
        if self.is_foreign_module(owner) and name in FUNCTIONS:
            return True
        declared = self.type_of(owner).without_none()
        if self.reads_keys and name.startswith("__"):
            return True
        if self.reads_keys and not node.is_called:
            return self._setting.strict and dict not in declared.kinds and _lacks(declared, name)
        if name not in VALUE_MEMBERS or name.startswith("_"):
            return name not in VALUE_MEMBERS
        if declared.kinds == {dict} and not node.is_called:
            is_key = declared.record is not None and name in declared.record.members
            return is_key or not hasattr(dict, name) or _stands_as_data(node)
        if self._setting.strict and _lacks(declared, name):
            return True
        return name not in VALUE_METHODS if node.is_called else name in VALUE_METHODS and _stands_as_data(node)

    def is_foreign_module(self, node: Node) -> bool:
        return self._is_free(node, _FOREIGN_MODULES) and self._setting.declared(node.name) is None

    def _follows_a_key(self, node: Node) -> bool:
        return node.parts[0].ungrouped() in self._keys and not is_interpreters(node)

    def _is_builtins_own(self, owner: Node, name: str) -> bool:
        if owner.kind != "var":
            return False
        return name in ("__name__", "__doc__") or (
            owner.name in BUILTINS and hasattr(getattr(builtins, owner.name), name)
        )


def _lacks(declared: Type, name: str) -> bool:
    return bool(declared.kinds) and not any(hasattr(kind, name) for kind in _widened(declared))


def _widened(declared: Type) -> frozenset[type]:
    """A field that is declared a float may hold an int, and one that is declared a date a datetime."""
    kinds = declared.kinds
    for family in (NUMBERS, SEQUENCES, {date, datetime}):
        kinds = kinds | family if kinds & family else kinds
    return kinds


def is_interpreters(node: Node) -> bool:
    return node.name in INTERPRETERS_MEMBERS or (node.name == "__class__" and node.parts[0].ungrouped().kind != "var")


def _stands_as_data(node: Node) -> bool:
    """Whether a method that is not called would fail here."""
    parent = node.parent
    if parent.kind == "arguments":
        return node is parent.parts[0] and parent.parent.parts[0].is_variable(*_TAKE_DATA)
    if parent.kind == "comparison":
        return any(part.kind in ("number", "string") for part in parent.parts[:3])
    if parent.kind == "getattr":
        return not parent.name.startswith("_")
    if parent.kind == "expr":
        return not parent.has("%", "|")
    is_looped_over = parent.kind in ("comp_for", "for_stmt") and node is parent.parts[1]
    return is_looped_over or parent.kind == "factor" or (parent.kind == "getitem" and node is parent.parts[0])
