"""A formula of the sandbox tier: cuts rows into jobs, and puts their outcomes back in order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from escalate._engine.attachments import constants_for, formulas_for
from escalate._engine.threads import in_own_thread
from escalate._sandboxes.cancellation import Cancellation
from escalate._sandboxes.sandbox import Sandbox
from exprlang import Explanation, Formula, FormulaError, LimitExceeded
from exprlang._bridge.errors import Mismatch, detaching, from_exception
from exprlang._bridge.formulas import Evaluator, Node, Submission, conform, pick, wanted_type
from exprlang._bridge.json import codec
from exprlang._bridge.quoting import PYTHON
from exprlang._bridge.values import NO_FIELDS, Budget, Row
from restricted import wire

_Batch = list[bytes | FormulaError]
"""Each row encoded, or the reason why it cannot be."""


@dataclass(frozen=True, slots=True)
class Allowance:
    cpu_seconds: float
    memory_bytes: int
    timeout: float


class SandboxFormula(Formula):
    def __init__(
        self, submission: Submission, returns: Any, engine: Evaluator, sandbox: Sandbox, allowance: Allowance
    ) -> None:
        fields = frozenset(submission.fields)
        super().__init__(
            lambda: engine,
            submission.source,
            returns=returns,
            fields=fields,
            tier="sandbox",
            evaluate=self._evaluate_one,
        )
        env = engine._env
        self._submission = submission
        self._wanted = wanted_type(returns, decimal=env._decimal)
        self._reads, self._is_clocked = submission.mentions, True
        self._syntax = PYTHON
        self._names = sorted(submission.mentions)
        # A schema decides which fields cross and what stands for a missing one, so it takes the long way.
        self._dump_flat = codec.flat_dumper(self._names, env._limits) if env._schema is None else None
        self._constants, self._formulas = constants_for(submission, env), formulas_for(submission, env)
        self._env = env
        self._sandbox = sandbox
        self._allowance = allowance

    @cached_property
    def _tree(self) -> Node:  # type: ignore[override]
        return self._submission.sketch()

    def _flow(self) -> Node:
        from exprlang._bridge.flow import flow_of  # Most programs never need it.

        return flow_of(self._submission, self._env._context(self.source), self._env._limits)

    def evaluate_many(self, rows: Iterable[Row], *, return_errors: bool = False) -> Iterator[Any]:
        """Results in order. Rows are read one batch ahead, and no guest is held between batches."""
        return self._results(rows, return_errors, None)

    async def aevaluate(self, row: Row = NO_FIELDS) -> Any:
        """Cancelling the task destroys its guest."""
        try:
            return (await in_own_thread(partial(self._listed, row)))[0]
        except FormulaError as error:
            del row
            raise error._detached()  # noqa: B904

    def _listed(self, row: Row, cancellation: Cancellation) -> list[Any]:
        return list(self._results([row], False, cancellation))

    def explain(self, row: Row = NO_FIELDS) -> Explanation:
        """Only a guest could evaluate it, so this says why, and what it reads from the row."""
        from exprlang._bridge.explaining import explain_submission  # Most programs never need it.

        return explain_submission(self._submission, self._env._context(self.source), self._env._limits, row)

    def _now(self) -> datetime:
        return self._env._now()

    def _outcomes(self, rows: Iterable[Row], now: datetime | None) -> Iterator[Any]:
        return self._results(rows, True, None, now)

    def _results(
        self, rows: Iterable[Row], return_errors: bool, cancellation: Cancellation | None, now: datetime | None = None
    ) -> Iterator[Any]:
        now = now or self._env._now()
        for batch in self._batches(rows, stop_at_error=not return_errors):
            outcomes = self._run([entry for entry in batch if isinstance(entry, bytes)], now, cancellation)
            for entry in batch:
                outcome = next(outcomes) if isinstance(entry, bytes) else entry
                if self._wanted and not isinstance(outcome, FormulaError):
                    outcome = self._conformed(outcome)
                if not return_errors and isinstance(outcome, FormulaError):
                    raise outcome
                yield outcome

    def _conformed(self, value: object) -> object:
        try:
            return conform.call(Budget(self._env._limits), (value, self._wanted, PYTHON))
        except (FormulaError, Mismatch, OverflowError) as problem:
            return from_exception(problem)._detached()._at(self.source, 0, len(self.source))

    @detaching
    def _evaluate_one(self, row: Row = NO_FIELDS) -> Any:
        (value,) = self.evaluate_many([row])
        return value

    def _batches(self, rows: Iterable[Row], *, stop_at_error: bool) -> Iterator[_Batch]:
        batch: _Batch = []
        size = 0
        try:
            for row in rows:
                entry = self._encode(row)
                batch.append(entry)
                if isinstance(entry, bytes):
                    size += len(entry) + 1
                elif stop_at_error:
                    break
                if len(batch) == wire.BATCH_ROWS or size >= wire.BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
        except Exception:
            yield batch  # As in the fast tier, the rows before a fault in their source still give results.
            raise
        yield batch

    def _encode(self, row: Row) -> bytes | FormulaError:
        if self._dump_flat and type(row) is dict and (line := self._dump_flat(row)):
            return line
        try:
            return codec.dumps(pick(row, self._names, self._env._schema, self._env._limits), self._env._limits)
        except FormulaError as error:
            failure = error._detached()
        except codec.TooLarge:
            message = f"the fields that this formula reads are too large for the sandbox ({codec.VALUE_BYTES:,} bytes)"
            failure = LimitExceeded(message, code="limit-row-bytes", hint="pass less data in each row")
        return failure._at(self.source, 0, len(self.source))

    def _run(self, rows: list[bytes], now: datetime, cancellation: Cancellation | None) -> Iterator[object]:
        job = wire.Job(
            source=self.source,
            now=now,
            missing_is_none=self._env._missing == "none",
            decimal=self._env._decimal,
            dots=self._env._dots,
            optional=self._submission.optional,
            joined=self._submission.is_joined,
            modules=self._submission.packages,
            constants=self._constants,
            formulas=self._formulas,
            limits=self._env._limits,
            cpu_seconds=self._allowance.cpu_seconds,
            memory_bytes=self._allowance.memory_bytes,
            timeout=self._allowance.timeout,
            rows=rows,
        )
        while job.rows:
            reply = self._sandbox.run(job, cancellation)
            yield from reply
            job = replace(job, rows=job.rows[len(reply) :])  # Large results take more than one guest.
