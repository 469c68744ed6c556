"""Runs a program: interpreted at first, while its types are learnt, and compiled once that would pay."""

import threading
import weakref
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain
from types import FunctionType
from typing import Any

from exprlang._backends.codegen import runtime
from exprlang._backends.codegen.code import function_code
from exprlang._backends.codegen.profile import Profile
from exprlang._core.errors import FormulaError
from exprlang._core.interpreter import HostOutcome, Interpreter
from exprlang._core.program import Program
from exprlang._core.rows import NO_FIELDS, Row
from exprlang._core.tree import Call, Comparison, Node, walk
from exprlang._core.values import admit

_FIRST_THRESHOLD = 8
_HIGHEST_THRESHOLD = 512
_MOST_NODES = 6000  # Compiling more would by itself take a large part of an evaluation's second.

_Missed = tuple[Row, datetime | None, Iterable[HostOutcome]]

_COLD_ONE = function_code(
    """
def evaluate(row):
    try:
        return interpret(row, clock and clock(), ())
    finally:
        row = None
"""
)
_COLD_MANY = function_code(
    """
def evaluate_many(rows, now, missed):
    for row in rows:
        return missed.append((row, now, ()))
        yield
"""
)


class Accelerator:
    """Hands out the generated functions themselves. Compiling swaps their code, so every reference speeds up."""

    def __init__(self, program: Program) -> None:
        nodes = list(walk(program.root))
        self.program = program
        self.profile = Profile(frozenset(_searched(nodes)))
        self._functions: dict[bool, weakref.ref[FunctionType]] = {}
        self._size = len(nodes)
        self._work = 0
        """Steps interpreted since the last compilation, counting each run as at least the whole formula."""
        self._threshold = _FIRST_THRESHOLD
        self._compiling = threading.Lock()

    def function(self, *, many: bool) -> FunctionType:
        """For one row, or for `evaluate_many`. The caller keeps it: a cycle would keep the host's functions alive."""
        if many not in self._functions or (function := self._functions[many]()) is None:
            namespace = runtime.namespace() | {"interpret": self._interpret, "clock": self.program.clock}
            function = FunctionType(
                _COLD_MANY if many else _COLD_ONE, namespace, argdefs=None if many else (NO_FIELDS,)
            )
            self._functions[many] = weakref.ref(function)
            self.profile.changed |= many
        return function

    def evaluate_many(self, rows: Iterable[Row], return_errors: bool, now: datetime | None = None) -> Iterator[Any]:
        return chain.from_iterable(self._runs(self.function(many=True), iter(rows), return_errors, now))

    def _runs(
        self, many: FunctionType, rows: Iterator[Row], return_errors: bool, now: datetime | None
    ) -> Iterator[Iterable[Any]]:
        """Stretches of rows that generated code handles, with one interpreted row between each two."""
        if now is None and self.program.clock:
            now = self.program.clock()
        missed: list[_Missed] = []
        while True:
            yield many(rows, now, missed)
            if not missed:
                return
            try:
                outcome = self._interpret(*missed.pop())
            except FormulaError as error:
                if not return_errors:
                    raise
                outcome = error._detached()
            yield (outcome,)

    def _interpret(self, row: Row, now: datetime | None, outcomes: Iterable[HostOutcome]) -> Any:
        profile = self.profile
        interpreter = Interpreter(self.program, row, now, profile.observe, outcomes)
        profile.start_run()
        try:
            return interpreter.run()
        except FormulaError as error:
            raise error._detached()  # noqa: B904
        finally:
            if admit in interpreter.budget.memo and not profile.converts:
                profile.converts = profile.changed = True
            # A formula's very first run never compiles: many run only once.
            due = self._work and profile.changed and self._size <= _MOST_NODES
            self._work += max(self._size, self.program.limits.steps - interpreter.budget.steps)
            del interpreter, row, outcomes  # An error's traceback holds this frame.
            if due and self._work >= self._threshold * self._size:
                self.compile()

    def compile(self) -> bool:
        """Generate code for the profile as it stands. False if the formula stays as it was."""
        from exprlang._backends.codegen import assembly  # Loaded only once a formula is hot.

        if not self._compiling.acquire(blocking=False):
            return False
        try:
            self.profile.changed = False
            if self.program.is_typed and not self.profile.declared:
                self.profile.declared = self.program.types()
            self._work, self._threshold = 1, min(2 * self._threshold, _HIGHEST_THRESHOLD)
            for many, reference in self._functions.copy().items():
                if function := reference():
                    module = assembly.generate(self.program, self.profile, function.__globals__, many=many)
                    function.__code__ = function_code(module)
        except (assembly.Uncompilable, RecursionError, SyntaxError):  # CPython limits how deeply code may nest.
            return False
        finally:
            self._compiling.release()
        return True


def _searched(nodes: Iterable[Node]) -> Iterator[Node]:
    """The nodes whose items a call or an `in` may go through."""
    for node in nodes:
        if isinstance(node, Comparison):
            yield node.links[-1].operand
        elif isinstance(node, Call):
            for place, argument in enumerate(node.arguments):
                if (parameter := node.function.parameter(place)) and parameter.reading.consumes:
                    yield argument
