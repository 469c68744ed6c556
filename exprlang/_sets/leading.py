"""The tests that a condition starts with: comparisons of something with constants, which must hold for it to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple

from exprlang._core.parameters import Role
from exprlang._core.program import Program
from exprlang._core.tree import Call, Chain, Choice, Comparison, Constant, HostCall, Logic, Node, Now, Variable, walk
from exprlang._library.python.comparison import COMPARISONS
from exprlang._syntax.hints.wording import SHEET

_MOST_READS = 16
"""How often one rule's tests may read their subjects. Each read gets a share of half the rule's limits."""
_LONGEST_TEXT = 256
_COMPARISON_STEPS = 200
_LEAST_MEMORY = 64 * 1024
_MOST_CONSTANTS = 2_000
_LARGEST = 2**60  # Below this, no two whole numbers share a hash by design.
_NUMBERS = (int, float, Decimal)
_SCALARS = (str, bool, type(None), *_NUMBERS)


class Manner(Enum):
    """How a subject's value is compared. Each manner has values with which no comparison can fail."""

    EQUAL = 1
    ORDERED_NUMBER = 2
    ORDERED_TEXT = 3
    SHEET = 4


class Test(NamedTuple):
    subject: Node
    manner: Manner
    constants: Sequence[Any] | None = None
    """The subject must equal one of these. Without them the test rules nothing out, but may fail."""
    is_negated: bool = False
    reads: int = 1
    cost: int = 1
    """How many constants it may compare."""


def leading_tests(program: Program) -> list[Test]:
    """In an order such that, if one is false and none before it can fail, the condition gives False."""
    tests = (_of_sheet if program.syntax is SHEET else _of_python)(program.expression, program.source)
    taken, reads = [], 0
    steps = program.limits.steps // 2 if program.limits.memory_bytes >= _LEAST_MEMORY else 0
    for test in tests:
        reads, steps = reads + test.reads, steps - (test.cost + test.reads) * _COMPARISON_STEPS
        if reads > _MOST_READS or steps < 0 or not _is_pure(test.subject):
            break
        taken.append(test)
    while taken and taken[-1].constants is None:
        taken.pop()
    return taken


def subject_program(program: Program, subject: Node) -> Program:
    """If this passes no limit, then neither do the rule's leading tests."""
    limits, share = program.limits, 4 * _MOST_READS
    lowered = replace(limits, steps=limits.steps // share or 1, memory_bytes=limits.memory_bytes // share or 1)
    return replace(program, root=subject, expression=subject, limits=lowered, clock=None)


def text_of(subject: Node, source: str) -> str:
    """Within one set and one syntax, equal texts have equal values."""
    return source[subject.start : subject.end]


def _is_pure(subject: Node) -> bool:
    """A variable could mean something else in each rule."""
    return not any(isinstance(node, HostCall | Now | Variable) for node in walk(subject))


def is_small(value: Any) -> bool:
    """Whether comparing it takes a few steps at most, and cannot fail for its size."""
    if type(value) is str:
        return len(value) <= _LONGEST_TEXT
    if type(value) is Decimal:
        return value.is_finite() and abs(value.adjusted()) < 18 and len(str(value)) < 40
    return value is None or (type(value) in _SCALARS and -_LARGEST < value < _LARGEST)


def _of_python(node: Node, source: str) -> Iterator[Test]:
    pending = [node]
    while pending:
        if isinstance(node := pending.pop(), Logic) and not node.stop_at:
            pending += reversed(node.operands)
        elif test := _python_test(node, source):
            yield test
        else:
            return


def _python_test(node: Node, source: str) -> Test | None:
    if isinstance(node, Logic) and node.stop_at:
        return _either([_python_test(each, source) for each in node.operands], source)
    if not isinstance(node, Comparison):
        return None
    operands = [node.first, *(link.operand for link in node.links)]
    subjects = [each for each in operands if not isinstance(each, Constant)]
    values = [each.value for each in operands if isinstance(each, Constant)]
    if len(subjects) != 1:
        return None
    function = node.links[0].function
    if all(Role.ORDERED in link.function.roles(0) for link in node.links) and all(map(is_small, values)):
        for manner, kinds in (Manner.ORDERED_NUMBER, _NUMBERS), (Manner.ORDERED_TEXT, (str,)):
            if all(type(each) in kinds for each in values):
                return Test(subjects[0], manner, cost=len(values))
    if len(node.links) > 1:
        return None
    if function in (COMPARISONS["in"], COMPARISONS["not in"]):
        if node.first is not subjects[0] or type(values[0]) not in (list, tuple, dict):
            return None
        values = values[0]
    elif function not in (COMPARISONS["=="], COMPARISONS["!="]) and not (
        values[0] is None and function in (COMPARISONS["is"], COMPARISONS["is not"])
    ):
        return None
    if len(values) > _MOST_CONSTANTS or not all(map(is_small, values)):
        return None
    is_negated = function in (COMPARISONS["!="], COMPARISONS["not in"], COMPARISONS["is not"])
    return Test(subjects[0], Manner.EQUAL, values, is_negated, cost=len(values))


def _of_sheet(node: Node, source: str) -> list[Test]:
    """AND evaluates all that it is given, and any error is its result. So all must be tests, and none may fail."""
    from exprlang._library.sheet.logic import pick_branch  # Its library is loaded only by those who use it.

    if isinstance(node, Choice):
        otherwise = node.options[-1]
        is_if = node.pick.function is pick_branch and len(node.options) == 2
        return (
            _of_sheet(node.selector, source)
            if is_if and isinstance(otherwise, Constant) and otherwise.value is False
            else []
        )
    is_and = isinstance(node, Call) and node.function.stops_at is False
    parts = node.arguments if isinstance(node, Call) and is_and else (node,)
    tests = [test for each in parts if (test := _sheet_test(each, source))]
    if len(tests) < len(parts):
        return []
    guards = [test._replace(constants=None) for test in tests] if len(tests) > 1 else []
    return guards + [test._replace(reads=0, cost=0) if guards else test for test in tests if test.constants is not None]


def _sheet_test(node: Node, source: str) -> Test | None:
    from exprlang._library.sheet.operators import BINARY

    if isinstance(node, Call) and node.function.stops_at is True:
        return _either([_sheet_test(each, source) for each in node.arguments], source)
    if not isinstance(node, Chain) or len(node.links) > 1 or Role.COMPARED not in node.links[0].function.roles(0):
        return None
    subject, constant = node.first, node.links[0].operand
    if isinstance(subject, Constant):
        subject, constant = constant, subject
    if isinstance(subject, Constant) or not isinstance(constant, Constant) or not is_small(constant.value):
        return None
    is_equality = node.links[0].function is BINARY["="] and constant.value is not None
    return Test(subject, Manner.SHEET, [constant.value] if is_equality else None)


def _either(tests: Sequence[Test | None], source: str) -> Test | None:
    """`a == 1 or a == 2`, as one test."""
    found = [test for test in tests if test and test.constants is not None and not test.is_negated]
    if not found or len(found) < len(tests) or len({text_of(test.subject, source) for test in found}) > 1:
        return None
    constants = [each for test in found for each in test.constants or ()]
    return found[0]._replace(constants=constants, reads=sum(test.reads for test in found), cost=len(constants))
