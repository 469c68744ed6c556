"""What formulas do with each column. `paid == "Yes"` shows that the author takes the column for text."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, auto
from itertools import combinations, islice, pairwise, permutations, product
from typing import Any, NamedTuple, Protocol

from exprlang._analysis.purposes import Purpose, applications, purposes_in
from exprlang._analysis.shapes import gives_text
from exprlang._core.parameters import Role
from exprlang._core.syntax import Syntax
from exprlang._core.tree import (
    Call,
    Chain,
    Comparison,
    Conditional,
    Constant,
    Field,
    Generator,
    Let,
    Logic,
    Node,
    Variable,
    children,
    walk,
)
from exprlang._library.python.arithmetic import BINARY
from exprlang._library.python.builtins import zip_
from exprlang._library.python.containers import make_dict
from exprlang._schema.annotations import type_of
from exprlang._syntax.hints.wording import SHEET

Source = Any
"""The caller's own name for a formula."""
_Origin = Hashable
"""A part of a formula, one of its variables, or the name of a column."""

_MINUS = BINARY["-"]
_TRUE = Constant(0, 0, True)
_LITERALS = (str, int, float, Decimal, date)
_MOST_LITERALS = 200  # For one value that is chosen among many.


class Formula(Protocol):
    _tree: Node
    _syntax: Syntax
    _reads: frozenset[str]

    @property
    def tier(self) -> str: ...


class Manner(Enum):
    PYTHON = auto()
    SHEET = auto()  # Ignores case, and reads ISO text as a date.
    CRITERION = auto()  # As in COUNTIF, which reads text as if it were typed into a cell.
    AS_TEXT = auto()  # The cell is made text first.


class Use(NamedTuple):
    """A comparison with a literal, or else a purpose, or else a meeting with another column."""

    literal: object
    manner: Manner
    source: Source
    purpose: Purpose | None = None
    is_guarded: bool = False
    other: str | None = None

    @property
    def is_as_text(self) -> bool:
        """Digits in quotes show it too, but for a criterion's, which are read as a value."""
        has_digits = isinstance(self.literal, str) and any(each.isdigit() or each == ":" for each in self.literal)
        return self.purpose is Purpose.TEXT or (has_digits and self.manner is not Manner.CRITERION)


def find_uses(*stages: Sequence[tuple[str, Source, Formula]]) -> dict[str, list[Use]]:
    """By column. A formula sees the others of its stage, then those of the stage before, then the columns.

    A formula's name is empty if no other can use it.
    """
    flow = _Flow()
    outer: Mapping[str, _Origin] = {}
    for stage in stages:
        inner = {**outer, **{name: formula._tree for name, _, formula in stage if name}}
        for name, source, formula in stage:
            names = {each: (outer if each == name else inner).get(each, each) for each in formula._reads}
            flow.add(source, formula, names)
        outer = inner
    return flow.uses(conditions={source for stage in stages for name, source, _ in stage if not name})


def aggregated_by(source: Source, formula: Formula) -> list[str]:
    """The names whose numbers the formula adds up, or the like, passing over their text."""
    flow = _Flow()
    flow.add(source, formula, {name: name for name in formula._reads})
    return [name for name, uses in flow.uses().items() if any(use.purpose is Purpose.AGGREGATED for use in uses)]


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
        self._purposes: list[tuple[Source, _Origin, Purpose]] = []
        self._sums: list[tuple[Source, _Origin, _Origin]] = []

    def add(self, source: Source, formula: Formula, names: Mapping[str, _Origin]) -> None:
        root, manner = formula._tree, Manner.SHEET if formula._syntax is SHEET else Manner.PYTHON
        is_sketch = formula.tier != "fast"
        if is_sketch:  # Its tree leaves out much that it may do with them.
            self._purposes += ((source, origin, Purpose.MAYBE_TEXT) for origin in names.values())
        for node in walk(root):
            match node:
                case Let():
                    self._origins |= {(root, variable.slot): [value] for variable, value in node.bindings}
                case Generator():
                    bound = (pair for loop in node.loops for pair in _bindings(loop.target, loop.iterable))
                    self._origins |= {(root, slot): [items] for slot, items in bound}
            if isinstance(node, Field):
                self._origins[node] = [names[node.name]] if node.name in names else []
            else:
                self._origins[node] = [(root, node.slot)] if isinstance(node, Variable) else _passed_on(node)
            self._meetings += ((source, *each) for each in _meetings(node, manner))
            # A sketch hides which variables are text, on which most operators work too.
            if not (is_sketch and isinstance(node, Chain) and any(link.function is not _MINUS for link in node.links)):
                self._purposes += ((source, *each) for each in purposes_in(node))
            # Python's arithmetic brings together text as well as numbers.
            if isinstance(node, Chain) and manner is Manner.PYTHON and Role.NUMBER in node.links[0].function.roles(0):
                self._sums += ((source, *pair) for pair in pairwise(children(node)))

    def uses(self, conditions: Collection[Source] = ()) -> dict[str, list[Use]]:
        """A test for blanks guards its own formula, and one among the `conditions` guards them all."""
        uses: dict[str, list[Use]] = defaultdict(list)
        for source, manner, left, right in self._meetings:
            for one, other in permutations((self._ends(left), self._ends(right))):
                kinds = {kind for kind, _ in other.literals}
                for (column, as_text), (kind, literal) in product(one.columns, other.literals):
                    # Text beside other literals, or that stands in for the column, need not be meant for its cells.
                    is_loose = kind is str and (len(kinds) > 1 or (kind, literal) in one.literals)
                    if not (is_loose and bool in kinds):
                        uses[column].append(Use(literal, Manner.AS_TEXT if as_text or is_loose else manner, source))
        compared = (
            (source, left, right) for source, manner, left, right in self._meetings if manner is not Manner.CRITERION
        )
        for source, left, right in (*self._sums, *compared):
            for one, other in permutations((self._ends(left), self._ends(right))):
                for column in (name for name, as_text in one.columns if not as_text):
                    if other.has_computed_text:
                        uses[column].append(Use(None, Manner.PYTHON, source, Purpose.TEXT))
                    uses[column] += (Use(None, Manner.PYTHON, source, other=name) for name, _ in other.columns)
        found = dict.fromkeys(
            (column, purpose, source)
            for source, origin, purpose in self._purposes
            for column, as_text in self._ends(origin).columns
            if not as_text
        )
        guarded = {
            (name, None if at in conditions else at) for name, purpose, at in found if purpose is Purpose.GUARDED
        }
        for column, purpose, source in found:
            is_guarded = (column, None) in guarded or (column, source) in guarded
            uses[column].append(Use(None, Manner.PYTHON, source, purpose, is_guarded))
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
    if isinstance(origin, str):
        return _Ends({(origin, False): None}, {})
    if isinstance(origin, Constant):
        return _Ends({}, {(type(each), each): None for each in _items(origin) if isinstance(each, _LITERALS)})
    if isinstance(origin, Call) and (kind := origin.function.returns) in (date, datetime):
        # Only the type of such a result matters. One that is made from a date may be a datetime too.
        is_sure = kind is datetime or origin.function.roles(0) != Role.DATE or origin.function.clocked
        return _Ends({}, {(kind, kind.min): None} if is_sure else {})
    columns = {each: None for part in parts for each in part.columns}
    literals = dict.fromkeys(islice((each for part in parts for each in part.literals), _MOST_LITERALS))
    if isinstance(origin, Call | Chain) and _made_text_of(origin):
        columns = {(name, True): None for name, _ in columns}
        if len(children(origin)) > 1:  # Of several columns, it is not known which one a literal is meant for.
            columns, literals = columns if len(columns) == 1 else {}, {}
    is_computed = isinstance(origin, Call | Chain) and gives_text(origin)
    return _Ends(columns, literals, is_computed or any(part.has_computed_text for part in parts))


def _bindings(target: object, iterable: Node) -> Iterator[tuple[int, Node]]:
    if isinstance(target, Variable):
        yield target.slot, iterable
    elif isinstance(iterable, Call) and iterable.function.body is zip_:
        for each, items in zip(getattr(target, "targets", ()), iterable.arguments, strict=False):
            yield from _bindings(each, items)


def _made_text_of(node: Node) -> list[Node]:
    """The arguments whose text may be in the result."""
    return [
        each
        for function, arguments in applications(node)
        for each, role in arguments
        if Role.TEXT in role and type_of(function.returns).kinds & {str, list}
    ]


def _passed_on(node: Node) -> Sequence[Node]:
    match node:
        case Call() if node.function.implicit:
            return node.arguments[:1]
        case Conditional():
            return [*(result for _, result in node.cases), node.otherwise]
        case Logic():
            return node.operands
        case Let():
            return [node.body]
        case Generator():
            return [node.element]
    # Of a table that is searched, the keys are not what comes out.
    given = (pair for _, arguments in applications(node) for pair in arguments)
    return _made_text_of(node) or [
        each for each, role in given if role & (Role.RETURNED | Role.COMPARED) is Role.RETURNED
    ]


def _meetings(node: Node, manner: Manner) -> Iterator[tuple[Manner, Node, Node]]:
    """A test of truth counts as a meeting with `True`."""
    tested: Iterable[Node] = ()
    match node:
        case Conditional():
            tested = (test for test, _ in node.cases)
        case Logic() if not (node.stop_at and isinstance(node.operands[-1], Constant)):  # Not `paid or "No"`.
            tested = node.operands
        case Generator():
            tested = (test for loop in node.loops for test in loop.filters)
    yield from ((manner, each, _TRUE) for each in tested)
    for _, arguments in applications(node):
        yield from ((manner, each, _TRUE) for each, role in arguments if Role.TEST in role)
        compared = [(each, role) for each, role in arguments if Role.COMPARED in role or isinstance(node, Comparison)]
        for (left, one), (right, other) in combinations(compared, 2):
            yield from (
                (Manner.AS_TEXT if Role.TEXT in one & other else manner, left, each) for each in _keys(right) or [right]
            )
        for (before, _), (each, role) in pairwise(arguments):
            if Role.CRITERION in role:
                yield Manner.CRITERION, before, each
            yield from ((manner, key, each) for key in _keys(before) if Role.KEY in role)


def _keys(node: Node) -> Sequence[Node]:
    return node.arguments[::2] if isinstance(node, Call) and node.function is make_dict else ()


def _items(constant: Constant) -> Iterator[object]:
    """Of a table of rows, only the first column is searched."""
    values = constant.value if isinstance(constant.value, list | tuple | dict) else [constant.value]
    return (each[0] if isinstance(each, list | tuple) and each else each for each in values)
