"""Warnings where a spreadsheet takes a blank for 0, and so for the earliest date: `=Due<TODAY()` calls it overdue."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from datetime import date, datetime
from types import NoneType

from exprlang._analysis.findings import Findings
from exprlang._analysis.types.narrowing import Identity, Narrowing
from exprlang._analysis.types.sheet_narrowing import SheetNarrowing
from exprlang._core.errors.faults import Fault
from exprlang._core.function import Function
from exprlang._core.parameters import Role
from exprlang._core.tree import Call, Chain, Choice, Constant, Let, Link, Node, children, walk
from exprlang._core.types import ANY, Type
from exprlang._library.sheet.boundary import follow
from exprlang._library.sheet.coercion import MOMENTS, NUMERIC
from exprlang._library.sheet.operators import ADD, BINARY, MULTIPLY, SUBTRACT
from exprlang._library.sheet.registry import SheetFunction
from exprlang._library.sheet.results import DATES, innermost, is_line

_TELL_BLANKS = ({BINARY[">"], BINARY["<="]}, {BINARY["<"], BINARY[">="]})
"""With the value on the left of a 0, and on the right: `Qty>0` is how an author asks whether there is one."""


def check_blanks(root: Node, types: Mapping[Hashable, Type], findings: Findings) -> None:
    narrowing = SheetNarrowing()
    for node in walk(root):
        for variable, value in node.bindings if isinstance(node, Let) else ():
            narrowing.bind(variable, value)
    _Lint(types, narrowing, findings).check(root)


class _Lint:
    """Unlike a type, this also heeds a guard that is evaluated beside the use, as in AND, or item by item."""

    def __init__(self, types: Mapping[Hashable, Type], narrowing: Narrowing, findings: Findings) -> None:
        self._types, self._narrowing, self._findings = types, narrowing, findings
        self._guards: Counter[Identity | None] = Counter()
        self._reported: set[str] = set()

    def check(self, node: Node) -> None:
        if isinstance(node, Call):
            self._check_call(node.function, node.arguments)
        elif isinstance(node, Chain):
            for left, link in zip((node.first, *node.links), node.links, strict=False):
                self._check_call(link.function, (left, link.operand))
        if isinstance(node, Choice):
            self.check(node.selector)
            for place, option in enumerate(node.options):
                self._guards.update(shown := self._narrowing.present_in(node, place))
                self.check(option)
                self._guards.subtract(shown)
        elif (settling := _settled_by(node)) is not None:
            self._check_side_by_side(list(children(node)), settling)
        else:
            for child in children(node):
                self.check(child)

    def _check_side_by_side(self, tests: Sequence[Node], settling: bool) -> None:
        """A test is guarded where another settles the result for a blank."""
        shown = [self._narrowing.present_if(test, not settling) for test in tests]
        every = [name for names in shown for name in names]
        self._guards.update(every)
        for test, own in zip(tests, shown, strict=True):
            self._guards.subtract(own)
            self.check(test)
            self._guards.update(own)
        self._guards.subtract(every)

    def _check_call(self, function: Function, arguments: Sequence[Node | Link]) -> None:
        if not isinstance(function, SheetFunction):
            return
        kinds = [innermost(self._types.get(each, ANY)).kinds for each in arguments]
        for place, argument in enumerate(arguments):
            filled = kinds[place] - {NoneType}
            if isinstance(argument, Link) or NoneType not in kinds[place] or not filled or not filled <= NUMERIC:
                continue
            if Role.ORDERED in function.role:
                other = arguments[1 - place]
                is_zero = isinstance(other, Constant) and other.value == 0
                matters = not (is_zero and function.usual in _TELL_BLANKS[place])
            elif function.usual in (ADD, SUBTRACT):
                matters = any(each & DATES and each <= MOMENTS | {NoneType} for each in kinds)
            else:
                matters = filled <= DATES and _reads_blank_as_zero(function, place)
            if matters and not self._guards[self._narrowing.identity(argument)] and not self._is_padding(argument):
                self._report(argument, is_date=filled <= {date, datetime})

    def _is_padding(self, node: Node) -> bool:
        """Whatever comes out of a table may be blank by its type, only because a row could be short."""
        reads = node.arguments if isinstance(node, Call) and node.function is not follow else ()
        return any(not is_line(given := self._types[each]) and NoneType not in innermost(given).kinds for each in reads)

    def _report(self, node: Node, *, is_date: bool) -> None:
        if (text := self._findings.text(node)) not in self._reported:
            self._reported.add(text)
            message = f"`{text}` may be blank, and then counts as 0" + ", the day before 1900 began" * is_date
            hint = f"test it first: IF(ISBLANK({text}), BLANK(), …)"
            self._findings.warn(node, "may-be-none", message, hint)


def _settled_by(node: Node) -> bool | None:
    """The truth of a part that settles the whole. A product of tests is how lists are ANDed."""
    if isinstance(node, Chain) and all(link.function.usual is MULTIPLY for link in node.links):
        return False
    return node.function.stops_at if isinstance(node, Call) else None


def _reads_blank_as_zero(function: SheetFunction, place: int) -> bool:
    coerce = function.coercion(place).single
    try:
        return coerce is not None and type(coerce(None)) in (int, float)
    except Fault:
        return False
