"""The lowering under `dots=True`. A dot becomes a call of a library function, or else the text needs the sandbox."""

import inspect
import math
import sys
from collections.abc import Callable, Container, Sequence
from contextlib import ExitStack
from datetime import date, datetime, time, timedelta
from itertools import groupby, takewhile
from typing import Any

from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.errors.quoting import shorten
from exprlang._core.function import Function
from exprlang._core.limits import Limits
from exprlang._core.parameters import Parameter, Role
from exprlang._core.signatures import places
from exprlang._core.tree import Call, Chain, Constant, Field, HostCall, Lambda, Link, Node, Now, Stretch, Variable
from exprlang._library.python import FUNCTIONS, mathematics, methods, statistics
from exprlang._library.python.dots import PARTS, Owner, dots_along, owner_of
from exprlang._library.python.methods import METHODS
from exprlang._library.python.modules import module_members
from exprlang._syntax.python.lowering import Given, Lowering, NotInLanguage, operands_of, rule_of, ungrouped
from exprlang._syntax.python.optional import OptionalKeys
from exprlang._syntax.tokens import extent

_Parsed = Any

_MIRRORS = {"math": mathematics.__name__, "statistics": statistics.__name__}
_CONSTRUCTORS = {
    "date.today": "today",
    "date.fromisoformat": "parse_date",
    "datetime.fromisoformat": "parse_datetime",
    "time.fromisoformat": "parse_time",
}
_MADE = {kind.__name__ for kind in (date, datetime, time, timedelta)}
_CLOCKS = ("datetime.now", "datetime.today")
_VIEWS = [METHODS[each.__name__].function for each in (dict.keys, dict.values, dict.items)]
_DATE_PARTS = {name for name, part in PARTS.items() if part.holders < {date, datetime, time}}


class DottedLowering(Lowering):
    def __init__(
        self,
        source: str,
        limits: Limits,
        hosted: Container[str],
        *,
        decimal: bool,
        optional: OptionalKeys,
        lenient: bool,
    ) -> None:
        super().__init__(source, limits, hosted, decimal=decimal)
        self._optional, self._lenient = optional, lenient
        self._listed: set[Stretch] = set()
        """Where a list does as well as a dict's view, though nothing goes through it."""

    def formula(self, parsed: _Parsed) -> Node:
        self._listed.add(extent(ungrouped(parsed)))
        return self.value(parsed)

    def _call(self, parsed: _Parsed, at: Stretch, consumed: bool) -> Node:
        name, *given = operands_of(parsed)
        if name == "len" and name not in self._host_functions:
            self._listed.update(extent(ungrouped(each)) for each in given)
        return super()._call(parsed, at, consumed)

    def _haystack(self, parsed: _Parsed) -> Node:
        node = super()._haystack(parsed)
        if not (isinstance(node, Call) and rule_of(ungrouped(parsed)) == "subscripts"):
            return node
        # These two are searched by hash, and so refuse a list as the key.
        keys, _, items = _VIEWS
        if node.function is items:
            raise NotInLanguage(("a search in `.items()`", node.start, node.end))
        return Call(node.start, node.end, methods.has_keys, node.arguments) if node.function is keys else node

    def _argument(self, parsed: _Parsed, parameter: Parameter | None) -> Node:
        inner = ungrouped(parsed)
        is_dot = rule_of(inner) == "subscripts" and rule_of(inner.children[-1]) == "dot"
        if not (is_dot and parameter and Role.FUNCTION in parameter.role):
            return super()._argument(parsed, parameter)
        at, (first, steps) = extent(inner), _flattened(inner.children)
        if len(path := self._path(first, steps)) <= len(steps) or ".".join(path) not in self._host_functions:
            raise NotInLanguage((f"`.{shorten(steps[-1].children[1])}` as a function", *at))
        item = Variable(*at, "item", next(self._slots))
        return Lambda(*at, (item,), HostCall(*at, ".".join(path), (item,)))

    def _subscripts(self, parts: Sequence[_Parsed], at: Stretch, consumed: bool) -> Node:
        first, steps = _flattened(parts)
        with ExitStack() as levels:
            for step in steps:
                if rule_of(step) == "method":  # Each holds all that comes before it.
                    levels.enter_context(self._nesting.level(extent(step), visible=False))
                if rule_of(step) != "subscript" and (name := step.children[1]).startswith("__"):
                    raise self._dunder(name)
            node, taken = self._start(first, steps, at[0])
            for is_method, run in groupby(steps[taken:], lambda step: rule_of(step) == "method"):
                if not is_method:
                    links = self._links(node, list(run), at[0])
                    node = Chain(at[0], links[-1].end, node, links)
                    continue
                for step in run:
                    may_be_view = step is steps[-1] and (consumed or at in self._listed)
                    node = self._method(node, step, (at[0], extent(step)[1]), may_be_view)
        return node

    def _dunder(self, name: _Parsed) -> InvalidFormula:
        message = f"the attribute `{shorten(name)}` is not available in a formula"
        hint = f'no name after a dot can start with `__`; for a key, write ["{shorten(name)}"]'
        return InvalidFormula(message, code="not-allowed", hint=hint)._at(self._source, *extent(name))

    def _links(self, owner: Node, steps: Sequence[_Parsed], start: int) -> tuple[Link, ...]:
        links: list[Link] = []
        for is_dot, run in groupby(steps, lambda step: rule_of(step) == "dot"):
            if not is_dot:
                links += (self._subscript(step, start) for step in run)
                continue
            names = [step.children[1] for step in run]
            field, keys = owner.name if isinstance(owner, Field) and not links else None, [each.value for each in names]
            dots = dots_along(field, keys, self._optional.among(field, keys), lenient=self._lenient)
            links += (
                Link(start, name.end, dot, Constant(*extent(name), name.value))
                for name, dot in zip(names, dots, strict=True)
            )
        return tuple(links)

    def _path(self, first: _Parsed, steps: Sequence[_Parsed]) -> list[str]:
        """A free name and the names after it, up to that of the first call."""
        if rule_of(first) != "NAME" or first.value in self._scope:
            return []
        dots = list(takewhile(lambda step: rule_of(step) == "dot", steps))
        call = [step for step in steps[len(dots) :][:1] if rule_of(step) == "method"]
        return [first.value, *(step.children[1].value for step in dots + call)]

    def _start(self, first: _Parsed, steps: Sequence[_Parsed], start: int) -> tuple[Node, int]:
        """The first value of a chain, and how many of the steps are part of its name."""
        if len(path := self._path(first, steps)) < 2:
            return self.value(first), 0
        last = steps[len(path) - 2]
        given, at = _given(last) if rule_of(last) == "method" else None, (start, extent(last)[1])
        if given and ".".join(path) in self._host_functions:
            return HostCall(*at, ".".join(path), self._values(given.values), given.keywords), len(path) - 1
        owner = owner_of(path, len(given.values) if given else None)
        is_of_math = owner is Owner.MODULE and path[0] == math.__name__
        if is_of_math and rule_of(steps[0]) == "dot" and not callable(constant := vars(math)[path[1]]):
            return self._constant(path[1], constant, (start, extent(steps[0])[1])), 1
        if owner in (Owner.MODULE, Owner.TYPE) and given:
            return self._qualified(path, given, at), len(path) - 1
        is_unbound = given and len(path) == 2 and _fits_unbound(path[1], given)
        if owner is Owner.MODULE or (owner is Owner.EITHER and (path[1] in PARTS or is_unbound)):
            raise NotInLanguage((f"`{path[0]}.{path[1]}`", start, extent(steps[0])[1]))
        return self.value(first), 0

    def _constant(self, name: str, value: float, at: Stretch) -> Node:
        if name in FUNCTIONS:
            return Call(*at, FUNCTIONS[name], ())
        return Call(*at, FUNCTIONS["float"], (Constant(*at, repr(value)),)) if self._decimal else Constant(*at, value)

    def _qualified(self, path: Sequence[str], given: Given, at: Stretch) -> Node:
        """A function of a module, or a constructor of a type."""
        dotted, function = ".".join(path[-2:]), FUNCTIONS.get(path[-1])
        if dotted in _CLOCKS and not given.values:
            return Call(*at, FUNCTIONS["with_timezone"], (Now(*at), Constant(*at, None)))
        if function and path[1] in mirrored(path[0]):
            original = vars(sys.modules[path[0]])[path[1]]
            is_same = callable(original) and _takes(original, given) and not (self._decimal and function.averages)
        elif dotted in _CONSTRUCTORS:
            function, is_same = FUNCTIONS[_CONSTRUCTORS[dotted]], not given.keywords
        else:
            # The library's `time` takes one datetime too.
            is_same = path[0] == datetime.__name__ and len(path) == 2 and path[1] in _MADE
            is_same &= path[1] != time.__name__ or len(given.values) > 1
        if not (function and is_same and _fits(function, given)):
            raise NotInLanguage((f"`{'.'.join(path)}`", *at))
        return self._applied(function, [Now(*at)] * function.clocked, given, at)

    def _method(self, owner: Node, step: _Parsed, at: Stretch, may_be_view: bool) -> Node:
        name, given = step.children[1].value, _given(step)
        function, original = METHODS.get(name, (None, None))
        is_same = original is not None and _takes(original, given, before=1)
        if original is str.replace and not any(rule_of(each) == "text" for each in given.values):
            is_zone_set = "tzinfo" in given.keywords and rule_of(given.named("tzinfo")) != "NONE"
            function, is_same = methods.replace, _DATE_PARTS.issuperset(given.keywords) and not is_zone_set
        if not (function and is_same and _fits(function, given, before=1)) or (function in _VIEWS and not may_be_view):
            raise NotInLanguage((f"the method `.{shorten(name)}()`", *at))
        return self._applied(function, [owner], given, at)

    def _applied(self, function: Function, before: list[Node], given: Given, at: Stretch) -> Node:
        parameters = map(function.parameter, places(len(before) + len(given.values), given.keywords)[len(before) :])
        return Call(*at, function, (*before, *map(self._argument, given.values, parameters)), given.keywords)


def mirrored(module: str) -> dict[str, Function]:
    """The functions that mean what this module's of the same name do."""
    names = module_members(module) & FUNCTIONS.keys() if module in _MIRRORS else ()
    return {name: FUNCTIONS[name] for name in names if FUNCTIONS[name].body.__module__ == _MIRRORS[module]}


def _flattened(parts: Sequence[_Parsed]) -> tuple[_Parsed, list[_Parsed]]:
    """`(a.b).c` as `a.b.c`, since a guest cannot tell them apart."""
    first, steps = parts[0], list(parts[1:])
    while rule_of(steps[0]) != "subscript" and rule_of(inner := ungrouped(first)) in ("subscripts", "NAME"):
        if rule_of(inner) == "NAME":
            return inner, steps
        first, steps = inner.children[0], inner.children[1:] + steps
    return first, steps


def _given(method: _Parsed) -> Given:
    return Given.of(operands_of(method)[1:])


def _fits(function: Function, given: Given, *, before: int = 0) -> bool:
    try:
        function.require_arguments(before + len(given.values) - len(given.keywords), given.keywords)
    except Mismatch:
        return False
    return True


def _fits_unbound(name: str, given: Given) -> bool:
    """As in `str.strip(name)`, where `str` may also be a field."""
    return name in METHODS and len(given.values) > len(given.keywords) and _fits(METHODS[name].function, given)


def _takes(original: Callable[..., Any], given: Given, *, before: int = 0) -> bool:
    """Whether Python's own function has these keywords. Most take none, while the library's take any."""
    try:
        if given.keywords:
            positional = range(before + len(given.values) - len(given.keywords))
            inspect.signature(original).bind(*positional, **dict.fromkeys(given.keywords))
    except (TypeError, ValueError):
        return False
    return True
