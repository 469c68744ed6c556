"""The errors for a row that a guest had to stop, the same in every sandbox."""

from exprlang import EvaluationError, LimitExceeded, Limits
from exprlang._bridge.errors import exceeded
from exprlang._bridge.json import codec

STARTUP_CPU_SECONDS = 2.0
"""A low `cpu_seconds` must still leave time to start and compile."""


def wall_seconds(cpu_seconds: float) -> float:
    """How long a row may take by the clock: enough to use its CPU time on a busy machine."""
    return 4 * cpu_seconds + 1


def out_of_time(allowed: float, *, cpu: float, wall: float) -> LimitExceeded | None:
    """The error for a row that has taken these seconds, if they are too many."""
    if cpu >= allowed:
        return out_of_cpu(allowed)
    if wall >= wall_seconds(allowed):
        message = f"the formula gave no result for this row within {wall_seconds(allowed):g} s"
        hint = "it was waiting, or the machine is overloaded; the allowance grows with `cpu_seconds`"
        return LimitExceeded(message, code="limit-timeout", hint=hint)
    return None


def out_of_cpu(allowed: float, hint: str = "look for a loop that never ends, or work on fewer items") -> LimitExceeded:
    message = f"the formula needs more than {allowed:g} s of CPU time (the `cpu_seconds` limit)"
    return LimitExceeded(message, code="limit-cpu-seconds", hint=hint)


def out_of_memory(memory_bytes: int) -> LimitExceeded:
    return exceeded(Limits(memory_bytes=memory_bytes), "memory_bytes")


def too_large() -> LimitExceeded:
    message = f"the result is too large (over {codec.VALUE_BYTES:,} bytes, or {codec.VALUE_CONTAINERS:,} containers)"
    return LimitExceeded(message, code="limit-result-bytes", hint="give a summary or a slice of it")


def crashed(how: str | None) -> EvaluationError:
    hint = "very deep nesting or recursion, or a lack of memory, can cause this"
    return EvaluationError(f"the formula crashed Python ({how})", code="crashed", hint=hint)
