"""Skips the rules whose leading tests cannot hold. In any doubt a rule is tried, so no outcome ever changes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from exprlang._api.formula import FastFormula, Formula
from exprlang._backends.codegen.accelerator import Accelerator
from exprlang._core.rows import Row
from exprlang._sets.bits import BLOCK
from exprlang._sets.leading import Manner, Test, is_small, leading_tests, subject_program, text_of

_FEWEST_SHARING = 3
"""A subject that fewer rules test is not worth reading beforehand."""
_UNSAFE = object()


def _equal(value: Any) -> Hashable:
    return value if is_small(value) else _UNSAFE


def _number(value: Any) -> Hashable:
    return value if type(value) in (int, float, Decimal, bool) and is_small(value) else _UNSAFE


def _text(value: Any) -> Hashable:
    return value if type(value) is str and is_small(value) else _UNSAFE


def _sheet(value: Any) -> Hashable:
    """Cells that a spreadsheet takes for equal have one key, or those of `_alike`. A blank equals "", 0 and FALSE."""
    if not is_small(value):
        return _UNSAFE
    if not value:
        return 0
    return value.casefold() if type(value) is str else float(f"{float(value):.9g}")


def _alike(constant: Any, manner: Manner) -> Sequence[Any]:
    """With numbers that have the key of any that equals it to 15 digits."""
    if manner is not Manner.SHEET or type(constant) is str:
        return [constant]
    return [constant, *(float(constant) * (1 + sign * 1e-13) for sign in (-1, 1))]


_KEYS = {Manner.EQUAL: _equal, Manner.ORDERED_NUMBER: _number, Manner.ORDERED_TEXT: _text, Manner.SHEET: _sheet}


class _Level(NamedTuple):
    """The rules of a block whose test at one depth has one subject and one manner. Sets of rules are masks."""

    rules: int
    read: Callable[[Row], Any]
    key_of: Callable[[Any], Hashable]
    passing: dict[Hashable, int]
    """By the value's key, the rules that go on, with all those that are not of this level."""
    otherwise: int


class Sieve:
    def __init__(self, conditions: Sequence[Formula]) -> None:
        programs = [each._accelerator.program if isinstance(each, FastFormula) else None for each in conditions]
        named = [
            [((program.syntax.name, text_of(test.subject, program.source)), test) for test in leading_tests(program)]
            if program
            else []
            for program in programs
        ]
        counts = Counter(subject for tests in named for subject in {subject for subject, _ in tests})
        readers: dict[Hashable, Callable[[Row], Any]] = {}
        tested: list[list[tuple[Callable[[Row], Any], Test]]] = [[] for _ in programs]
        for program, tests, kept in zip(programs, named, tested, strict=True):
            for subject, test in tests:
                if counts[subject] < _FEWEST_SHARING or program is None:
                    break
                if subject not in readers:
                    readers[subject] = Accelerator(subject_program(program, test.subject)).function(many=False)
                kept.append((readers[subject], test))
        self.is_useful = bool(readers)
        self._blocks = [
            (min(at + BLOCK, len(tested)), min(BLOCK, len(tested) - at), _levels(tested[at : at + BLOCK]))
            for at in range(0, len(tested), BLOCK)
        ]

    def remaining(self, row: Row) -> list[int]:
        """The places of the rules that must be tried, in order."""
        places, values = [], dict[Any, Any]()
        for stop, size, levels in self._blocks:
            alive, unsure = (1 << size) - 1, 0
            for rules, read, key_of, passing, otherwise in levels:
                if not (concerned := alive & rules):
                    continue
                if read not in values:
                    try:
                        values[read] = read(row)
                    except Exception:  # The rules meet it again, if they get so far. It may be the host's own.
                        values[read] = _UNSAFE
                if (key := key_of(values[read])) is _UNSAFE:
                    alive, unsure = alive ^ concerned, unsure | concerned
                else:
                    alive &= passing.get(key, otherwise)
            alive |= unsure
            while alive:
                length = alive.bit_length()
                alive ^= 1 << (length - 1)
                places.append(stop - length)
        return places


def _levels(tested: Sequence[Sequence[tuple[Callable[[Row], Any], Test]]]) -> list[_Level]:
    groups = defaultdict[tuple[int, Callable[[Row], Any], Manner], list[tuple[int, Test]]](list)
    for place, tests in enumerate(reversed(tested)):
        for depth, (read, test) in enumerate(tests):
            groups[depth, read, test.manner].append((1 << place, test))
    levels = []
    for (_, read, manner), tests in sorted(groups.items(), key=lambda item: item[0][0]):
        key_of, rules, otherwise = _KEYS[manner], 0, (1 << len(tested)) - 1
        naming = defaultdict[Hashable, int](int)
        for bit, test in tests:
            rules |= bit
            if test.constants is not None:
                otherwise ^= 0 if test.is_negated else bit
                for value in (each for constant in test.constants for each in _alike(constant, manner)):
                    naming[key_of(value)] |= bit
        levels.append(_Level(rules, read, key_of, {key: otherwise ^ bits for key, bits in naming.items()}, otherwise))
    return levels
