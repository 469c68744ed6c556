"""What a confined worker does: compile the submission, run it on each row, and encode what it gives."""

import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial
from types import BuiltinFunctionType, FunctionType, UnionType

from exprlang import Environment, EvaluationError, FormulaError, InvalidFormula, LimitExceeded, Limits
from exprlang._bridge.calling import as_functions
from exprlang._bridge.errors import UnsupportedValue
from exprlang._bridge.json import codec
from exprlang._bridge.quoting import shorten
from exprlang._bridge.values import plain
from restricted import overruns, wire
from restricted.guardrail import decimals, packages
from restricted.guardrail.program import Program

_SCALARS = frozenset({str, float, int, bool, type(None)})
_ANY_RESULT = "give None, a bool, number, text, date, time, duration, list, tuple or dict"
_CONVERSIONS: list[tuple[type | UnionType, str]] = [
    (set | frozenset, "make it a list: sorted(...)"),
    (bytes | bytearray, "make it text with .decode() or .hex()"),
    (complex, "give its .real, its .imag or abs(...)"),
    (Fraction, "make it a float: float(...)"),
    (re.Match, "give its .group(), or bool(...) for whether it matched"),
    (Iterable, "make it a list: list(...)"),
    (FunctionType | BuiltinFunctionType, "call it, with parentheses"),
]


def compiled(job: wire.Job) -> Callable[[bytes], bytes]:
    """A function from a row's line to its result's. Raises a `FormulaError` if the source is refused."""
    limits, decimal = job.limits, job.decimal
    run = Program(
        job.source,
        now=job.now,
        missing_is_none=job.missing_is_none,
        decimal=decimal,
        dots=job.dots,
        optional=job.optional,
        joined=job.joined,
        limits=limits,
        packages=job.modules,
        constants=partial(_constants, job) if job.constants else None,
        formulas=_formulas(job),
    ).run

    def line_for(row: bytes) -> bytes:
        try:
            return _encode(run(codec.loads(row, limits)), limits, decimal)
        except FormulaError as error:
            return failure_line(error, job)
        except codec.Malformed as error:
            problem = f"the sandbox cannot read this row: {error}"
            return failure_line(EvaluationError(problem, code="unsupported-value"), job)

    return line_for


def _constants(job: wire.Job) -> dict[str, object]:
    try:
        values = {name: each for line in job.constants for name, each in codec.loads(line.encode(), job.limits).items()}
    except codec.Malformed as error:
        raise EvaluationError(f"the sandbox cannot read a constant: {error}", code="unsupported-value") from None
    return {name: decimals.without_floats(each) for name, each in values.items()} if job.decimal else values


def _formulas(job: wire.Job) -> dict[str, Callable[..., object]]:
    if not job.formulas:
        return {}
    try:
        env = Environment(
            constants=_constants(job),
            formulas=dict(job.formulas),
            limits=job.limits,
            missing="none" if job.missing_is_none else "error",
            decimal=job.decimal,
            dots=job.dots,
        )
    except (FormulaError, ValueError) as problem:  # Only a remote engine could send these.
        raise InvalidFormula(problem.message if isinstance(problem, FormulaError) else str(problem)) from None
    return as_functions(env, job.now)


def failure_line(error: FormulaError, job: wire.Job) -> bytes:
    if error.code == "limit-memory-bytes":  # Only the job knows the figure.
        span, error = error.span, overruns.out_of_memory(job.memory_bytes)
        error.span = span
    return wire.failure_line(error)


def _encode(value: object, limits: Limits, decimal: bool) -> bytes:
    try:
        if type(value) in _SCALARS:
            return codec.dumps(decimals.without_floats(value) if decimal else value, limits)
        checked = plain(value, codec.roomy_budget(limits))
        line = codec.dumps(decimals.without_floats(checked) if decimal else checked, limits)
    except codec.TooLarge:
        raise overruns.too_large() from None
    except RecursionError:
        raise _too_deep() from None
    except FormulaError as error:
        if error.code in ("limit-steps", "limit-memory-bytes"):
            raise overruns.too_large() from None
        if error.code == "limit-depth":
            raise _too_deep() from None
        raise
    except MemoryError:
        raise
    except BaseException as error:  # Reading an object of the author's own class can raise anything.
        raise _not_a_value(error.value if isinstance(error, UnsupportedValue) else value) from None
    if codec.nests_too_deeply(line):
        raise _too_deep()
    return line


def _too_deep() -> LimitExceeded:
    message = "the result nests too deeply, or contains itself (the `depth` limit)"
    return LimitExceeded(message, code="limit-depth", hint="give a flatter value")


def _not_a_value(value: object) -> EvaluationError:
    hint = next((hint for kind, hint in _CONVERSIONS if issubclass(type(value), kind)), _ANY_RESULT)
    if hasattr(type(value), "hexdigest"):
        hint = "make it text with .hexdigest()"
    elif hint is _ANY_RESULT and packages.owns(value):
        hint = "make it text, with str(...) or .astype(str), or take numbers from it"
    message = f"a value of type `{shorten(type(value).__name__)}` cannot be a formula's result, or part of one"
    return EvaluationError(message, code="unsupported-value", hint=hint)
