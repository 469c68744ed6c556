"""The bounds on a formula, and the errors for passing them."""

from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

from exprlang._core.errors import LimitExceeded


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """Bounds on one formula and on each evaluation of it. The defaults allow about a second and 100 MB."""

    source_bytes: int = 64 * 1024
    depth: int = 100
    steps: int = 1_000_000
    memory_bytes: int = 64 * 1024 * 1024
    int_bits: int = 4096

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if type(value) is not int:
                raise TypeError(f"Limits.{field.name} must be an int, not {value!r}")
            if value < 1:
                raise ValueError(f"Limits.{field.name} must be at least 1, not {value}")

    def __reduce__(self) -> tuple[Any, ...]:
        """By name, so that a stored pickle still loads once there are more limits."""
        return partial(type(self), **asdict(self)), ()


_EXCESSES = {
    "source_bytes": ("the formula is longer than {:,} bytes", "move long lists of values into a field"),
    "depth": ("the formula or its data nests more than {:,} levels deep", "split it into simpler parts"),
    "steps": ("the formula needs more than {:,} steps", "work on fewer items, or avoid a loop inside a loop"),
    "memory_bytes": ("the formula needs more than {:,} bytes of memory", "build smaller texts and lists"),
    "int_bits": ("a number needs more than {:,} bits", "use a float, such as 2.0, where close is good enough"),
}


def exceeded(limits: Limits, name: str) -> LimitExceeded:
    """The error for passing the limit called `name`."""
    message, hint = _EXCESSES[name]
    code = "limit-" + name.replace("_", "-")
    return LimitExceeded(f"{message.format(getattr(limits, name))} (the `{name}` limit)", code=code, hint=hint)
