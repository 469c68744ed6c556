"""What formulas do with each column. `paid == "Yes"` shows that the author takes the column for text."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import islice, pairwise, permutations, product
from typing import NamedTuple

from escalate._tables.definitions import Source
from escalate._tables.formulas.roles import roles_in, sums_in
from escalate._tables.reading.expectations import Manner, Role, Use
from exprlang import Formula
from exprlang._bridge.analysis import (
    Call,
    Chain,
    Choice,
    Comparison,
    Conditional,
    Constant,
    FastFormula,
    Field,
    Generator,
    Let,
    Link,
    Logic,
    Node,
    Variable,
    walk,
)

Named = tuple[str, Source, Formula]
"""The name is empty for a formula that no other can use."""
_Origin = Node | str
"""A part of a formula, or the name of a column."""

_SHEET_COMPARISONS = {"=", "<>", "<", "<=", ">", ">="}
_LOOKUPS = {"MATCH", "XMATCH", "XLOOKUP", "VLOOKUP", "HLOOKUP", "LOOKUP"}
_TEXT_TESTS = {"EXACT", "SEARCH", "FIND", "SUBSTITUTE", "startswith", "endswith", "matches", "replace"}
_FIRST_CRITERION = {"COUNTIF": 1, "COUNTIFS": 1, "SUMIF": 1, "AVERAGEIF": 1} | dict.fromkeys(
    ("SUMIFS", "AVERAGEIFS", "MINIFS", "MAXIFS"), 2
)
_TRUTH_TESTS = {"not", "bool", "any", "all", "AND", "OR", "XOR", "NOT"}
_PASS_ALL = {"finish", "as_cell", "exactly", "coalesce", "make_list", "make_tuple", "list", "min", "max", "MIN", "MAX"}
_PASS_FIRST = {"sorted", "unique", "mode", "SORT", "UNIQUE", "FILTER", "INDEX"}
_TEXT_FUNCTIONS = {"str", "upper", "lower", "strip", "UPPER", "LOWER", "PROPER", "TRIM", "LEFT"}
_TRUE = Constant(0, 0, True)
# What stands for the result of these functions, of which only the type matters.
_MOMENTS = {"date": date.min, "today": date.min, "datetime": datetime.min, "now": datetime.min}
_LITERALS = (str, int, float, Decimal, date)
_MOST_LITERALS = 200  # For one value that is chosen among many.

# The host has no tree of sandboxed Python, so there only the plainest forms are found.
_QUOTED = r"""(?:"[^"\\\n]*"|'[^'\\\n]*')"""
_NAME = rf"(?<![\w.])(?P<name>field\({_QUOTED}\)|\w++)"
_SANDBOXED_COMPARISON = re.compile(
    rf"{_NAME}(?P<methods>(?:\.\w+\(\)){{0,5}})\s*+(?:[=!]=|(?:not\s+)?in\s*[\[({{]|\.count\()\s*+"
    rf"(?P<texts>(?:{_QUOTED}\s*+,?\s*+)++)"
)
_SANDBOXED_TEST = re.compile(rf"\b(?:if|elif|not|and|or)\s++{_NAME}\s*+(?:[:)\]]|(?:else|and|or)\b|$)", re.MULTILINE)
_SANDBOXED_CLOCK = re.compile(rf"{_NAME}\.(?:(?P<of_time>hour|minute|second|strftime)|total_seconds|seconds|days)\b")


def find_uses(*stages: Sequence[Named]) -> dict[str, list[Use]]:
    """By column. A formula sees the others of its stage, then those of the stage before, then the columns."""
    flow = _Flow()
    outer: Mapping[str, _Origin | None] = {}
    for stage in stages:
        inner = {**outer, **{name: _root(formula) for name, _, formula in stage if name}}
        for name, source, formula in stage:
            names = {each: (outer if each == name else inner).get(each, each) for each in formula._reads}
            flow.add(source, formula, {each: origin for each, origin in names.items() if origin})
        outer = inner
    return flow.uses(conditions={source for stage in stages for name, source, _ in stage if not name})


def aggregated_by(source: Source, formula: Formula) -> list[str]:
    """The names whose numbers the formula adds up, or the like, passing over their text."""
    flow = _Flow()
    flow.add(source, formula, {name: name for name in formula._reads})
    return [name for name, uses in flow.uses().items() if any(use.role is Role.AGGREGATED for use in uses)]


def _root(formula: Formula) -> Node | None:
    return formula._accelerator.program.root if isinstance(formula, FastFormula) else None


class _Ends(NamedTuple):
    """What a value may be. The dicts are sets that keep their order."""

    columns: dict[tuple[str, bool], None]  # With whether a text function lies on the way.
    literals: dict[tuple[type, object], None]  # With the type, as True equals 1.
    has_computed_text: bool = False


class _Flow:
    """Where each value may come from unchanged, and where values meet."""

    def __init__(self) -> None:
        self._origins: dict[_Origin, Sequence[_Origin]] = {}
        self._found: dict[_Origin, _Ends] = {}
        self._meetings: list[tuple[Source, Manner, _Origin, _Origin]] = []
        self._roles: list[tuple[Source, _Origin, Role]] = []
        self._sums: list[tuple[Source, _Origin, _Origin]] = []

    def add(self, source: Source, formula: Formula, names: Mapping[str, _Origin]) -> None:
        if not isinstance(formula, FastFormula):
            self._meetings += ((source, *each) for each in _sandboxed_meetings(formula.source, names))
            self._roles += ((source, origin, Role.MAYBE_TEXT) for origin in names.values())
            for found in _SANDBOXED_CLOCK.finditer(formula.source):
                if origin := names.get(_unquoted(found["name"])):
                    self._roles.append((source, origin, Role.TIME if found["of_time"] else Role.ARITHMETIC))
            return
        program = formula._accelerator.program
        bound: dict[int, Node] = {}
        for node in walk(program.root):
            match node:
                case Let():
                    bound |= {variable.slot: value for variable, value in node.bindings}
                case Generator():
                    bound |= dict(pair for loop in node.loops for pair in _bindings(loop.target, loop.iterable))
            if isinstance(node, Field):
                self._origins[node] = [names[node.name]] if node.name in names else []
            elif isinstance(node, Variable):
                self._origins[node] = [bound[node.slot]] if node.slot in bound else []
            else:
                self._origins[node] = _passed_on(node)
            self._meetings += ((source, *each) for each in _meetings(node, sheet=program.sheet))
            self._roles += ((source, *each) for each in roles_in(node))
            self._sums += ((source, *each) for each in sums_in(node))

    def uses(self, conditions: Collection[Source] = ()) -> dict[str, list[Use]]:
        """A test for blanks guards its own formula, and one among the `conditions` guards them all."""
        uses: dict[str, list[Use]] = defaultdict(list)
        for source, manner, left, right in self._meetings:
            for one, other in permutations((self._ends(left), self._ends(right))):
                for (column, as_text), (_, literal) in product(one.columns, other.literals):
                    uses[column].append(Use(literal, Manner.AS_TEXT if as_text else manner, source))
        compared = (
            (source, left, right) for source, manner, left, right in self._meetings if manner is not Manner.CRITERION
        )
        for source, left, right in (*self._sums, *compared):
            for one, other in permutations((self._ends(left), self._ends(right))):
                for column in (name for name, as_text in one.columns if not as_text):
                    if other.has_computed_text:
                        uses[column].append(Use(None, Manner.PYTHON, source, Role.TEXT))
                    uses[column] += (Use(None, Manner.PYTHON, source, other=name) for name, _ in other.columns)
        found = dict.fromkeys(
            (column, role, source)
            for source, origin, role in self._roles
            for column, as_text in self._ends(origin).columns
            if not as_text
        )
        guarded = {(name, None if at in conditions else at) for name, role, at in found if role is Role.GUARDED}
        for column, role, source in found:
            is_guarded = (column, None) in guarded or (column, source) in guarded
            uses[column].append(Use(None, Manner.PYTHON, source, role, is_guarded))
        return uses

    def _ends(self, start: _Origin) -> _Ends:
        """Nothing recurses, as fields may be thousands deep."""
        pending, entered = [start], set()
        while pending:
            if (origin := pending[-1]) in self._found:
                pending.pop()
            elif origin in entered:
                parts = [self._found[each] for each in self._origins.get(origin, ()) if each in self._found]
                self._found[origin] = _joined(origin, parts)
            else:
                entered.add(origin)
                pending += (each for each in self._origins.get(origin, ()) if each not in entered)
        return self._found[start]


def _joined(origin: _Origin, parts: Sequence[_Ends]) -> _Ends:
    function = origin.function.name if isinstance(origin, Call) else ""
    if isinstance(origin, str):
        return _Ends({(origin, False): None}, {})
    if isinstance(origin, Constant) or function in _MOMENTS:
        items = _items(origin) if isinstance(origin, Constant) else [_MOMENTS[function]]
        return _Ends({}, {(type(each), each): None for each in items if isinstance(each, _LITERALS)})
    columns = {(name, as_text or function in _TEXT_FUNCTIONS): None for part in parts for name, as_text in part.columns}
    literals = dict.fromkeys(islice((each for part in parts for each in part.literals), _MOST_LITERALS))
    last = origin.links[-1] if isinstance(origin, Chain) else origin
    gives_text = isinstance(last, Call | Link) and last.function.returns is str
    return _Ends(columns, literals, gives_text or any(part.has_computed_text for part in parts))


def _bindings(target: object, iterable: Node) -> Iterator[tuple[int, Node]]:
    if isinstance(target, Variable):
        yield target.slot, iterable
    elif isinstance(iterable, Call) and iterable.function.name == "zip":
        for each, items in zip(getattr(target, "targets", ()), iterable.arguments, strict=False):
            yield from _bindings(each, items)


def _passed_on(node: Node) -> Sequence[Node]:
    match node:
        case Call() if node.function.name in _PASS_ALL:
            return node.arguments
        case Call() if node.function.name in _PASS_FIRST or node.function.name in _TEXT_FUNCTIONS:
            return node.arguments[:1]
        case Call() if node.function.name == "make_dict":
            return node.arguments[::2]
        case Conditional():
            return [*(result for _, result in node.cases), node.otherwise]
        case Choice():
            return [node.selector, *node.options] if node.merge.name in ("IFERROR", "IFNA") else node.options
        case Logic():
            return node.operands
        case Let():
            return [node.body]
        case Generator():
            return [node.element]
    return ()


def _meetings(node: Node, *, sheet: bool) -> Iterator[tuple[Manner, Node, Node]]:
    """A test of truth counts as a meeting with `True`."""
    manner = Manner.SHEET if sheet else Manner.PYTHON
    tested: Iterable[Node] = ()
    match node:
        case Comparison():
            operands = node.first, *(link.operand for link in node.links)
            yield from ((manner, *pair) for pair in pairwise(operands))
        case Chain() if node.links[0].function.name in _SHEET_COMPARISONS:
            yield manner, node.first, node.links[0].operand
        case Chain() if node.links[0].function.name == "subscript" and _is_dict(node.first):
            yield manner, node.first, node.links[0].operand
        case Call(function=function, arguments=[first, second, *_]) if function.name == "get" and _is_dict(first):
            yield manner, first, second
        case Call(function=function, arguments=arguments) if function.name in _FIRST_CRITERION:
            for at in range(_FIRST_CRITERION[function.name], len(arguments), 2):
                yield Manner.CRITERION, arguments[at - 1], arguments[at]
        case Call(function=function, arguments=[first, second, *_]) if function.name in _LOOKUPS | _TEXT_TESTS:
            yield manner if function.name in _LOOKUPS else Manner.AS_TEXT, first, second
        case Call() if node.function.name in _TRUTH_TESTS:
            tested = node.arguments
        case Conditional():
            tested = (test for test, _ in node.cases)
        case Choice() if node.merge.name == "IF":
            tested = [node.selector]
        case Logic() if not (node.stop_at and isinstance(node.operands[-1], Constant)):  # Not `paid or "No"`.
            tested = node.operands
        case Generator():
            tested = (test for loop in node.loops for test in loop.filters)
    yield from ((manner, each, _TRUE) for each in tested)


def _is_dict(node: Node) -> bool:
    return isinstance(node, Call) and node.function.name == "make_dict"


def _sandboxed_meetings(source: str, names: Mapping[str, _Origin]) -> Iterator[tuple[Manner, _Origin, Node]]:
    for found in (*_SANDBOXED_COMPARISON.finditer(source), *_SANDBOXED_TEST.finditer(source)):
        if origin := names.get(_unquoted(found["name"])):
            if found.re is _SANDBOXED_TEST:
                yield Manner.PYTHON, origin, _TRUE
            else:
                texts = tuple(each[1:-1] for each in re.findall(_QUOTED, found["texts"]))
                yield Manner.AS_TEXT if found["methods"] else Manner.PYTHON, origin, Constant(0, 0, texts)


def _unquoted(name: str) -> str:
    return name[len("field('") : -len("')")] if name.endswith(")") else name


def _items(constant: Constant) -> Iterator[object]:
    """Of a table of rows, only the first column is searched."""
    values = constant.value if isinstance(constant.value, list | tuple | dict) else [constant.value]
    return (each[0] if isinstance(each, list | tuple) and each else each for each in values)
