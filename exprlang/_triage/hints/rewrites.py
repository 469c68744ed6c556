"""The library's form of a method, an attribute or a module's function, where it is sure to give the same value.

The pairs come from the registry: a library function means what the member of the same name means.
"""

import datetime
import inspect
from collections.abc import Callable
from functools import cache

from exprlang._core.parameters import Role
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.modules import module_members
from exprlang._triage.dots import Dots
from exprlang._triage.members import VALUE_METHODS, VALUE_TYPES, fits
from exprlang._triage.names import Names
from exprlang._triage.setting import Setting
from exprlang._triage.text import Text
from exprlang._triage.tree import Node

LONGEST_REWRITE = 240
_MIRRORED_MODULES = ("math", "statistics")
_TYPE_NAMES = ("str", "dict", "list", "tuple", "bytes")
_VIEWS = ("keys", "values", "items")
_NEED_BRACKETS = ("comprehension", "assign_expr", "star_expr", "yield_expr")


class Rewrites:
    """Holds only if all of the text is then in the language, since every value in it is then plain data."""

    def __init__(self, text: Text, nodes: list[Node], dots: Dots, names: Names, setting: Setting) -> None:
        self._text, self._dots, self._names, self._setting = text, dots, names, setting
        self._written: dict[Node, str] = {}
        self.replaced: dict[Node, Node] = {}
        """For each dot that can go, the node that is written anew."""
        dotted = () if dots.reads_keys else nodes  # With the option, those that could go are in the language.
        short = (node for node in dotted if node.kind == "getattr" and _whole(node).end - node.start <= LONGEST_REWRITE)
        dot_of = {_whole(node): node for node in short}
        for whole in reversed(nodes):  # Parts before what holds them.
            if dot := dot_of.get(whole):
                self._rewrite(dot, whole)

    def of(self, node: Node) -> str:
        """The node's text, with each rewrite within it made."""
        pieces, position, waiting = [], node.start, [node]
        while waiting:
            each = waiting.pop()
            if each in self._written:
                pieces += [self._text.source[position : each.start], self._written[each]]
                position = each.end
            else:
                waiting += reversed(each.parts)
        return "".join(pieces) + self._text.source[position : node.end]

    def _rewrite(self, dot: Node, whole: Node) -> None:
        owner = dot.parts[0]
        module = self._dots.module_of(owner)
        if module and dot.name in module_members(module):
            written = None if self._setting.declared(owner.name) else self._of_module(module, dot)
        elif module and owner.name in self._names.bound:
            written = None
        elif owner.is_variable("date", "datetime", "time") and dot.is_called and (name := _inlining(dot)):
            written = self._call(name, [], whole.arguments)
        elif owner.is_variable("date") and dot.name == "today" and dot.is_called:
            written = self._call("today", [], whole.arguments)  # A guest reads the same clock.
        elif owner.is_variable(*_TYPE_NAMES):
            written = None
        elif dot.name == "week" and owner.kind == "funccall" and owner.parts[0].name == "isocalendar":
            inner = owner.parts[0]
            written = self._call("isoweek", inner.parts, owner.arguments) if inner.kind == "getattr" else None
            if written:
                self.replaced[inner] = whole
        else:
            written = self._of_value(dot)
        if written and len(written) <= LONGEST_REWRITE:
            self._written[whole], self.replaced[dot] = written, whole

    def _of_module(self, module: str, dot: Node) -> str | None:
        function = FUNCTIONS.get(dot.name)
        if module not in _MIRRORED_MODULES or not function or (self._setting.decimal and function.averages):
            return None
        if dot.is_called:
            return self._call(dot.name, [], dot.parent.arguments)
        return None if function.parameters else self._call(dot.name, [], [])  # A constant.

    def _of_value(self, dot: Node) -> str | None:
        owner, name = dot.parts[0], dot.name
        given = dot.parent.arguments if dot.is_called else []
        if dot.is_called != (name in VALUE_METHODS):
            return None
        if name == "strftime":
            return self._template(owner, given)
        if name == "get":
            return self._lookup(owner, given)
        if name not in FUNCTIONS or not (holders := self._holders(owner, name, given)):
            return None
        taken = FUNCTIONS[name].parameters[0].types
        if not holders <= (taken or {str}):  # `.max` is not `max`.
            return None
        if dot.is_called and not all(_takes(getattr(kind, name), given) for kind in holders):
            return None
        if name in _VIEWS and not self._is_consumed(dot.parent):
            return None  # A method gives a view where the function gives a list.
        return self._call(name, [owner], given)

    def _holders(self, owner: Node, name: str, given: list[Node]) -> set[type]:
        """The types whose member this may be."""
        holders = {kind for kind in VALUE_TYPES if hasattr(kind, name)}
        is_text = any(each.literal_text() is not None for each in [owner, *given])
        if name == "replace" and (is_text or self._dots.type_of(owner).without_none().kinds == {str}):
            return {str}
        return holders

    def _lookup(self, owner: Node, given: list[Node]) -> str | None:
        if not 1 <= len(given) <= 2 or any(each.kind in ("keyword", "unpacking") for each in given):
            return None
        key = given[0].literal_text()
        if key is not None and "." not in key and not key.removeprefix("-").isdecimal():
            return self._call("get", [owner], given)
        # `get` would read another key as a path or a position.
        mapping, sought, *default = (self._operand(each) for each in (owner, *given))
        return f"({mapping}[{sought}] if {sought} in {mapping} else {default[0] if default else None})"

    def _template(self, owner: Node, given: list[Node]) -> str | None:
        layout = given[0].literal_text() if len(given) == 1 else None
        if not layout or not layout.isprintable() or not set(layout).isdisjoint("{}\\"):
            return None
        inside = f"{self.of(owner)}:{layout}"
        if inside.startswith("{") or not set(self.of(owner)).isdisjoint("\\#\n\r") or _is_in_template(owner):
            return None
        return next((f"f{quote}{{{inside}}}{quote}" for quote in "\"'" if quote not in inside), None)

    def _call(self, name: str, first: list[Node], given: list[Node]) -> str | None:
        if not self._is_librarys(name) or not fits(FUNCTIONS[name].signature, given, before=len(first)):
            return None
        nodes = [*(each if each.ungrouped().kind in _NEED_BRACKETS else each.ungrouped() for each in first), *given]
        written = (
            f"({self.of(each)})" if each.kind == "comprehension" and len(nodes) > 1 else self.of(each) for each in nodes
        )
        return f"{name}({', '.join(written)})"

    def _operand(self, node: Node) -> str:
        is_atom = node.kind in ("var", "getitem", "getattr", "funccall", "group", "number", "constant", "dict", "list")
        return self.of(node) if is_atom or node.kind.startswith("string") else f"({self.of(node)})"

    def _is_librarys(self, name: str) -> bool:
        return name in FUNCTIONS and name not in self._setting.hosted and name not in self._names.bound

    def _is_consumed(self, node: Node) -> bool:
        parent = node.parent
        if parent.kind == "comparison":
            return node is parent.parts[-1] and parent.parts[-2].has("in")
        if parent.kind != "arguments":
            return parent.kind == "comp_for"
        callee = parent.parent.parts[0]
        is_alone = node is parent.parts[0] and all(each.kind == "keyword" for each in parent.parts[1:])
        if not self._is_librarys(callee.name) or not (is_alone or callee.name == "zip"):
            return False
        return Role.ITEMS in FUNCTIONS[callee.name].roles(0)


def _whole(dot: Node) -> Node:
    return dot.parent if dot.is_called else dot


def _inlining(dot: Node) -> str | None:
    """The function that compiled code replaces by this constructor, as `parse_date` by `date.fromisoformat`."""
    constructor = getattr(getattr(datetime, dot.parts[0].name), dot.name, None)
    return next((name for name, each in FUNCTIONS.items() if constructor and each.inline == constructor), None)


def _takes(method: Callable[..., object], given: list[Node]) -> bool:
    if signature := _signature(method):
        return fits(signature, given, before=1)
    # Without a signature, a method of text has the function's own parameters, and any other is known only bare.
    is_of_text = getattr(method, "__objclass__", None) is str
    return not given or (is_of_text and all(each.kind != "keyword" for each in given))


@cache
def _signature(method: Callable[..., object]) -> inspect.Signature | None:
    try:
        return inspect.signature(method)
    except ValueError:
        return None


def _is_in_template(node: Node) -> bool:
    while node.parent is not node and node.kind != "placeholder":
        node = node.parent
    return node.kind == "placeholder"
