"""A formula that is ready to run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Protocol

from exprlang._analysis.diagnostics import Tier
from exprlang._backends.codegen.accelerator import Accelerator
from exprlang._core.errors import FormulaError, LimitExceeded, detaching
from exprlang._core.interpreter import Interpreter
from exprlang._core.program import Program
from exprlang._core.rows import NO_FIELDS, Row
from exprlang._core.syntax import Syntax
from exprlang._core.tree import Field, HostCall, Node, Stretch, walk

if TYPE_CHECKING:
    from exprlang._authoring.explanation import Explanation
    from exprlang._frames.plan import Plan


# What an evaluation may use on the event loop's own thread: about a millisecond.
_BRIEF_STEPS = 1_000
_BRIEF_BYTES = 256 * 1024


class Evaluate(Protocol):
    def __call__(self, row: Row = ...) -> Any: ...


class Compiler(Protocol):
    def compile(self, source: str, *, returns: Any = None) -> "Formula": ...


class Formula(ABC):
    """Made by `compile`. Immutable, and safe to share between threads."""

    source: str
    fields: frozenset[str]
    """The names that it reads from a row."""
    tier: Tier
    evaluate: Evaluate
    """The value for one row. Raises a `FormulaError` if the formula fails on it."""
    _reads: frozenset[str]
    """All the names that it would take from a row that had them. In the sandbox these may be more than `fields`."""
    _is_clocked: bool
    _syntax: Syntax
    _tree: Node
    """What the author wrote. For the sandbox it is only a sketch, which cannot be run."""
    _program: Program | None = None
    """None in the sandbox."""

    def __init__(
        self,
        evaluator: Callable[[], Compiler],
        source: str,
        *,
        returns: Any,
        fields: frozenset[str],
        tier: Tier,
        evaluate: Callable[..., Any],
    ) -> None:
        """`evaluator` is called only for a pickle. A cached formula that held its environment would keep it alive."""
        self._evaluator, self._returns = evaluator, returns
        for name, value in {"source": source, "fields": fields, "tier": tier, "evaluate": evaluate}.items():
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"a formula's `{name}` cannot be changed; compile another")
        object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"a formula's `{name}` cannot be deleted")

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as its source and options, never as code."""
        return partial(self._evaluator().compile, returns=self._returns), (self.source,)

    def __repr__(self) -> str:
        return f"Formula({self.source!r}, tier={self.tier!r})"

    @property
    def paths(self) -> frozenset[tuple[str, ...]]:
        """The parts of a row that it reads, each as its keys without list positions. All within a path may be read."""
        return self._reach[0]

    @property
    def uses_clock(self) -> bool:
        """Whether its value may change with the time alone."""
        return self._is_clocked and self._reach[1]

    @cached_property
    def _reach(self) -> tuple[frozenset[tuple[str, ...]], bool]:
        from exprlang._analysis.paths import reach_of  # Most programs never need it.

        return reach_of(self._flow())

    @cached_property
    def _can_be_repeated(self) -> bool:
        """Whether evaluating it again is harmless and cheap: it calls no host function and starts no guest."""
        return self._program is not None and not any(isinstance(node, HostCall) for node in walk(self._program.root))

    def _flow(self) -> Node:
        """A tree that shows every use of the row's data."""
        return self._tree

    @abstractmethod
    def evaluate_many(self, rows: Iterable[Row], *, return_errors: bool = False) -> Iterator[Any]:
        """A value for each row, lazily and in order. A failed row raises, or with `return_errors` gives its error."""

    @detaching
    def evaluate_frame(self, frame: Any, *, return_errors: bool = False) -> Any:
        """A column with a value for each row of a pandas, Polars or Arrow frame, in that library. Needs `[frames]`.

        The first row that fails raises. With `return_errors`, such rows are null, and the column comes in a pair
        with a mapping from their positions to their errors.
        """
        from exprlang._frames.running import evaluate_formula

        return evaluate_formula(self, frame, self._now(), return_errors=return_errors)

    def plan(self, frame: Any) -> "Plan":
        """Whether it runs over this frame's columns, as `.native`; its `.diagnostics` name what keeps it on rows."""
        from exprlang._frames.plan import plan

        return plan(self, frame, self._now())

    def _now(self) -> datetime | None:
        return self._program.clock() if self._program and self._program.clock else None

    @abstractmethod
    async def aevaluate(self, row: Row = NO_FIELDS) -> Any:
        """As `evaluate`, without blocking the event loop."""

    @abstractmethod
    def explain(self, row: Row = NO_FIELDS) -> "Explanation":
        """Each part of the formula with its value on this row. A failure is in the tree, and no guest starts."""

    @abstractmethod
    def _outcomes(self, rows: Iterable[Row], now: datetime | None) -> Iterator[Any]:
        """A value or an error for each row, with the clock's reading that the formulas of a set share."""

    def _place_of(self, name: str) -> Stretch:
        """Where it first reads one of its fields."""
        reads = (node for node in walk(self._tree) if isinstance(node, Field) and node.name == name)
        return next(((node.start, node.end) for node in reads), (0, len(self.source)))

    def _locate(self, error: FormulaError, start: int, end: int) -> FormulaError:
        """At a stretch of its tree, which may lie in a named formula."""
        return error._at(self.source, start, end)


class FastFormula(Formula):
    _may_be_brief: bool | None = None
    """Unknown until its first `aevaluate`, which may have modules to load."""

    def __init__(self, evaluator: Callable[[], Compiler], program: Program, returns: Any) -> None:
        self._program, self._accelerator = program, Accelerator(program)
        reads = [node for node in walk(program.root) if isinstance(node, Field)]
        self._reads = frozenset(node.name for node in reads)
        fields = frozenset(node.name for node in reads if not node.otherwise)
        self._is_clocked, self._syntax, self._tree = program.clock is not None, program.syntax, program.expression
        evaluate = self._accelerator.function(many=False)
        super().__init__(evaluator, program.source, returns=returns, fields=fields, tier="fast", evaluate=evaluate)

    def evaluate_many(self, rows: Iterable[Row], *, return_errors: bool = False) -> Iterator[Any]:
        return self._evaluate_many(rows, return_errors, None)

    def explain(self, row: Row = NO_FIELDS) -> "Explanation":
        from exprlang._authoring.explain import explain  # Most programs never need it.

        return explain(self._accelerator.program, row)

    def _outcomes(self, rows: Iterable[Row], now: datetime | None) -> Iterator[Any]:
        return self._evaluate_many(rows, True, now)

    def _locate(self, error: FormulaError, start: int, end: int) -> FormulaError:
        return self._accelerator.program.locate(error, start, end)

    def _evaluate_many(self, rows: Iterable[Row], return_errors: bool, now: datetime | None) -> Iterator[Any]:
        self._many = self._accelerator.function(many=True)  # The accelerator holds it only weakly.
        return self._accelerator.evaluate_many(rows, return_errors, now)

    async def aevaluate(self, row: Row = NO_FIELDS) -> Any:
        """Brief work is done on the spot. Anything longer, or that calls the host's code, goes to a thread."""
        try:
            return await self._evaluate_briefly_or_aside(row)
        except FormulaError as error:
            del row
            raise error._detached()  # noqa: B904

    async def _evaluate_briefly_or_aside(self, row: Row) -> Any:
        if self._may_be_brief and (type(row) is dict or row is NO_FIELDS):
            program = self._accelerator.program
            interpreter = Interpreter(program, row, program.clock() if program.clock else None)
            budget = interpreter.budget
            budget.steps, budget.memory = min(budget.steps, _BRIEF_STEPS), min(budget.memory, _BRIEF_BYTES)
            try:
                return interpreter.run()
            except LimitExceeded:
                pass  # It has had no effects, so it can start again with its real limits.
        import asyncio  # Slow to load, and a program that awaits has it already.

        return await asyncio.to_thread(self._evaluate_aside, row)

    def _evaluate_aside(self, row: Row) -> Any:
        try:
            return self.evaluate(row)
        finally:
            self._may_be_brief = self._can_be_repeated
