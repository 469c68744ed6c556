"""Sorts the names that a submission does not bind into fields and functions, and refuses those that no guest has."""

import builtins
import datetime
import inspect
import keyword
import sys
from collections.abc import Collection
from difflib import SequenceMatcher

from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.errors.quoting import closest, did_you_mean, shorten
from exprlang._core.tree import Stretch
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.dots import Owner
from exprlang._library.python.guest import BUILTINS, TAKE_A_KEY
from exprlang._library.python.modules import MODULES, PRELOADED_MODULES, module_members, modules_hint, offered_members
from exprlang._library.python.registry import ONLY_CALLED
from exprlang._syntax.hints import other_tools
from exprlang._syntax.hints.other_syntax import SHEET_HINT
from exprlang._syntax.hints.wording import PYTHON
from exprlang._triage.chains import Chains
from exprlang._triage.members import (
    VALUE_MEMBERS,
    VALUE_METHODS,
    fits,
    is_withheld,
    no_such_member,
    shape,
)
from exprlang._triage.scopes import Read, Resolution
from exprlang._triage.text import Text
from exprlang._triage.tree import Node

# Python's own, with those that only `site` adds, so that the answer does not depend on how the host started.
_WITHHELD = (frozenset(dir(builtins)) | {"exit", "quit", "help"}) - BUILTINS - {"_", "copyright", "credits", "license"}
_TAKE_A_FUNCTION = frozenset(
    "defaultdict dropwhile filter filterfalse map partial reduce starmap takewhile callable".split()
)
_CONSTRUCTORS = frozenset(
    """
    combine from_bytes fromhex fromisocalendar fromisoformat fromkeys fromordinal fromtimestamp maketrans max min now
    resolution strptime today utcfromtimestamp utcnow
    """.split()
)
_SURELY_A_MISSPELLING = 0.85
# Whoever calls `concat`, `List` or `merge` does not mean the member of a module.
_OF_COMMON_WORDS = frozenset({"operator", "typing", "urllib"})
_COMMON_WORDS = frozenset({"Calendar", "Error", "excel", "merge", "new", "restore", "strftime", "strptime"})


class Names:
    """Visit every node in the order of the text; then read `fields`, `mentions`, `calls` and `packages`."""

    def __init__(
        self,
        text: Text,
        resolution: Resolution,
        functions: Collection[str],
        chains: Chains,
        offered: Collection[str] = (),
    ) -> None:
        """`offered` has the installed packages that may be imported."""
        self._offered = offered
        self.packages: dict[str, Node] = {}
        self._text, self.functions, self._chains = text, functions, chains
        self._reads, self.bound = resolution
        self.fields: dict[str, Stretch] = {}
        self.mentions: set[str] = set()
        self.calls: dict[str, Stretch] = {}

    def visit(self, node: Node) -> None:
        if node.kind == "dotted_as_name":
            self._check_module(node.parts[0])
        elif node.kind == "import_from":
            self._check_from_import(node)
        elif node in self._chains.host_calls:
            self.calls.setdefault(*self._chains.host_calls[node])
        elif (read := self._reads.get(node)) and read.may_be_field and not self._chains.is_no_field(node):
            if node.is_called or (_is_key(node) and self._may_be_passed(node.name)) or _sorts_by(node):
                self._function(read)
            else:
                self._value(read)

    def misfit(self, node: Node, hosted: Collection[str]) -> InvalidFormula | None:
        """For the name in a call of the library whose arguments do not fit."""
        name = node.name
        if not (node.is_called and node.kind == "var" and name in FUNCTIONS and name in self.functions):
            return None
        call = node.parent
        if name in hosted or name in self.bound or (given := shape(call.arguments)) is None:
            return None
        try:
            FUNCTIONS[name].require_arguments(*given)
        except Mismatch as misfit:
            if not _python_may_take(name, call.arguments):
                return self._text.mistake(call, misfit.message, misfit.hint, code="wrong-arguments")
        return None

    def _is_function(self, name: str) -> bool:
        return name in self.functions or name in BUILTINS

    def _may_be_passed(self, name: str) -> bool:
        return self._is_function(name) and name not in ONLY_CALLED

    def _function(self, read: Read) -> None:
        node, name = read.node, read.node.name
        if read.bindings:
            self.mentions.add(name)
            if read.bound_perhaps:
                return
        if name == "field" and node.is_called:
            self._field_call(node.parent)
        elif self._is_function(name):
            self.calls.setdefault(name, node.stretch)
        else:
            raise self._no_such_function(read)

    def _field_call(self, call: Node) -> None:
        name = call.arguments[0].literal_text() if len(call.arguments) == 1 else None
        if name is None:
            message = "`field` takes one name, written out in quotes"
            raise self._text.mistake(call, message, 'write field("Unit Price")', code="wrong-arguments")
        self.mentions.add(name)
        self.fields.setdefault(name, call.stretch)

    def _value(self, read: Read) -> None:
        node, name = read.node, read.node.name
        if name in ("__builtins__", "__import__") and not read.bindings:
            raise self._not_allowed(node, f"`{name}`")
        self.mentions.add(name)
        if not (read.bindings and read.bound_perhaps) and not self._may_be_guests_own(node):
            self.fields.setdefault(name, node.stretch)

    def _may_be_guests_own(self, node: Node) -> bool:
        """Whether the name makes sense here without a field: as a module, a function or a type."""
        name = node.name
        if self._chains.owners.get(node) is Owner.FIELD:
            return False
        member = node.parent.name if node.parent.kind == "getattr" else None
        if name in PRELOADED_MODULES:
            return member in module_members(name)
        if not self._may_be_passed(name):
            return self._is_function(name) and _is_mapped(node)
        if member:
            is_types_own = isinstance(kind := getattr(builtins, name, None), type) and hasattr(kind, member)
            return is_types_own or member in _CONSTRUCTORS or member not in VALUE_MEMBERS or member.startswith("__")
        return _stands_as_function(node) or (name not in self.functions and not _stands_as_data(node))

    def _no_such_function(self, read: Read) -> InvalidFormula:
        node, name = read.node, read.node.name
        if name in _WITHHELD and not read.bindings:
            return self._not_allowed(node, f"`{name}`")
        message = f"there is no function `{shorten(name)}`"
        hint = "move its definition above this line" if _defines(read) else self._function_hint(node)
        return self._text.mistake(node, message, hint, code="unknown-function")

    def _function_hint(self, node: Node) -> str | None:
        name, lower = node.name, node.name.lower()
        arguments = node.parent.arguments if node.is_called else []
        instead = other_tools.function(name, PYTHON)
        if name.isupper() and len(name) > 1:
            if self._is_function(lower) or keyword.iskeyword(lower):
                instead = "a if condition else b" if lower == "if" else lower
            if instead and not other_tools.is_sheet_function(name):
                return f"write `{instead}`"
            return f"{SHEET_HINT}; Python syntax has `{instead}`" if instead else SHEET_HINT
        if instead:
            return f"did you mean `{instead}`?" if instead.isidentifier() else f"write `{instead}`"
        if name in VALUE_METHODS and arguments and arguments[0].kind in ("var", "getitem", "funccall", "string"):
            owner, rest = self._text.brief(arguments[0]), ", ".join(map(self._text.of, arguments[1:]))
            return f"it is a method, which runs in the sandbox: {owner}.{name}({shorten(rest)})"
        meant = closest(name, {*self.functions, *BUILTINS, *self.bound, "field"})
        is_near = meant and SequenceMatcher(None, lower, meant.lower()).ratio() >= _SURELY_A_MISSPELLING
        if not is_near and not node.is_called:
            return f'to order by a key of each item, write key=lambda item: item["{shorten(name)}"]'
        if node.is_called and (hint := _where_to_find(name)):
            return hint
        if not is_near and len(arguments) == 1 and arguments[0].kind == "expr" and arguments[0].has("+", "-"):
            return f"to multiply, write {shorten(name)} * ({self._text.brief(arguments[0])})"
        if other_tools.is_sheet_function(name):
            otherwise = f"; otherwise, did you mean `{meant}`?" if is_near else ""
            return f"{name.upper()} is a spreadsheet function; {SHEET_HINT}{otherwise}"
        return f"did you mean `{shorten(meant)}`?" if meant else other_tools.CATALOGUE_HINT

    def _not_allowed(self, node: Node, what: str, hint: str | None = None) -> InvalidFormula:
        hint = hint or "a formula computes a value from its row; it cannot reach files, other code or the interpreter"
        return self._text.mistake(node, f"{what} is not available in a formula", hint, code="not-allowed")

    def _check_module(self, node: Node) -> str:
        module = node.dotted
        if (package := module.partition(".")[0]) in self._offered:
            self.packages.setdefault(package, node)
        elif module not in MODULES:
            more = (
                "" if package in sys.stdlib_module_names else "; the host can add packages, with modules= or --module"
            )
            hint = did_you_mean(module, [*MODULES, *self._offered]) or modules_hint(self._offered) + more
            raise self._not_allowed(node, f"the module `{shorten(module)}`", hint)
        return module

    def _check_from_import(self, node: Node) -> None:
        module = self._check_module(node.parts[0])
        if node.has("*"):
            raise self._not_allowed(node, "`import *`", "list the names to import")
        # Only a guest imports a package, so only it knows the members.
        for member in node.parts[-1].parts if module in MODULES else ():
            if member.name not in module_members(module) or is_withheld(module, member.name):
                raise no_such_member(self._text, member, module, member.name)


def is_surely_pythons(node: Node, *, dots: bool) -> bool:
    """Of a name that may be the guest's own: whether it stands where no field's value would do."""
    parent = node.parent
    if parent.kind != "getattr":
        return _stands_as_function(node) or _is_key(node)
    if dots and not parent.is_called:
        return False
    return node.name in PRELOADED_MODULES or parent.name in _CONSTRUCTORS or parent.name not in VALUE_MEMBERS


def _python_may_take(name: str, arguments: list[Node]) -> bool:
    """A guest has Python's own function of this name, which may take more than the library's."""
    own = getattr(builtins, name, None) or getattr(datetime, name, None)
    try:
        return own is not None and fits(inspect.signature(own), arguments)
    except ValueError:
        return bool(arguments)


def _where_to_find(name: str) -> str | None:
    if name in _COMMON_WORDS:
        return None
    for module in [*sorted(PRELOADED_MODULES), *sorted(MODULES)]:
        if module in _OF_COMMON_WORDS and name != "itemgetter":
            continue
        if name in offered_members(module) and name in module_members(module):
            if module in PRELOADED_MODULES:
                return f"write {module}.{name}, which runs in the sandbox"
            return f"add a first line: from {module} import {name}"
    return None


def _defines(read: Read) -> bool:
    return any(binder.kind in ("funcdef", "classdef", "import_as_name") for binder in read.bindings)


def _callee_name(argument: Node) -> str:
    return argument.parent.parent.parts[0].name if argument.parent.kind == "arguments" else ""


def _is_mapped(node: Node) -> bool:
    given = node.parent
    return given.kind == "arguments" and node is given.parts[0] and given.parent.parts[0].is_variable("map")


def _is_key(node: Node) -> bool:
    keyword = node.parent
    is_key = keyword.kind == "keyword" and keyword.name == "key"
    return is_key and _callee_name(keyword) not in ("dict", "format", "update")


def _sorts_by(node: Node) -> bool:
    return _is_key(node) and _callee_name(node.parent) in TAKE_A_KEY | {"sort", "groupby"}


def _stands_as_function(node: Node) -> bool:
    while node.parent.kind in ("tuple", "group") or (node.parent.kind == "expr" and node.parent.has("|")):
        node = node.parent
    parent = node.parent
    if parent.kind == "arguments":
        callee, is_first = _callee_name(node), node is parent.parts[0]
        is_checked_against = callee == "issubclass" or (callee == "isinstance" and not is_first)
        return parent.parent.kind == "classdef" or is_checked_against or (is_first and callee in _TAKE_A_FUNCTION)
    if parent.kind == "comparison":
        return any(part.kind == "funccall" and part.parts[0].is_variable("type") for part in parent.parts[:3])
    return parent.kind in ("decorator", "except_clause", "raise_stmt")


def _stands_as_data(node: Node) -> bool:
    parent = node.parent
    if parent.kind == "comparison":
        return any(part.kind in ("number", "string") for part in parent.parts[:3])
    return parent.kind in ("factor", "placeholder", "getitem") or (parent.kind == "expr" and not parent.has("|"))
