"""What the operator allows. A client can only ask for less."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from escalate._engine import Engine
from escalate._sandboxes import Isolation, kinds
from exprlang import Environment, Limits
from restricted import wire

JOB_BYTES = 2 * (wire.MAX_PAYLOAD[wire.Kind.ROWS] + wire.CONSTANTS_BYTES) + 1024 * 1024
"""Room for the largest job that an engine sends, where quoting doubles its rows and constants."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Ceilings:
    """The bounds on one request's formula."""

    limits: Limits = field(default_factory=Limits)
    cpu_seconds: float = 2.0
    guest_memory_bytes: int = 256 * 1024 * 1024
    timeout: float = 60.0

    def lowered(self, **asked: Any) -> "Ceilings":
        """Each of these bounds and of `Limits`, or the one asked for under its name if that is lower."""
        own = asdict(self)
        limits, others = (
            {name: min(most, asked.get(name) or most) for name, most in bounds.items()}
            for bounds in (own.pop("limits"), own)
        )
        return replace(self, limits=Limits(**limits), **others)


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    sandbox: str = kinds.DEFAULT
    modules: tuple[str, ...] = ()
    warm: int = 1
    max_guests: int | None = None
    token: str | None = field(default=None, repr=False)
    ceilings: Ceilings = field(default_factory=Ceilings)
    decimal: bool = False
    """For a request that does not say."""
    dots: bool = False
    """Likewise."""
    rules: Mapping[str, Path] = field(default_factory=dict)
    """The files that /v1/decide has, by name."""
    origins: tuple[str, ...] = ()
    """Those whose pages may call the server."""
    cores: int = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    max_body_bytes: int = 8 * 1024 * 1024
    max_rows: int = 100_000
    max_requests: int = 64
    # `exprlang serve` has no option for the rest.
    max_job_bytes: int = JOB_BYTES
    max_response_bytes: int = 32 * 1024 * 1024
    max_unread_bytes: int = 128 * 1024 * 1024
    fast_seconds: float = 5.0
    """CPU time for a request's rows in the fast tier."""
    compute_seconds: float = 30.0
    """CPU time for all that a request makes the server do."""
    wait_seconds: float = 15.0
    """For a request to get under way, and again for all its waits between slices."""
    upload_seconds: float = 30.0
    drain_seconds: float = 10.0

    @property
    def isolation(self) -> Isolation:
        return kinds.kind_named(self.sandbox).ISOLATION

    def engine(self) -> Engine:
        return Engine(
            Environment(limits=self.ceilings.limits),
            sandbox=self.sandbox,
            modules=self.modules,
            cpu_seconds=self.ceilings.cpu_seconds,
            memory_bytes=self.ceilings.guest_memory_bytes,
            timeout=self.ceilings.timeout,
            warm=self.warm,
            max_guests=self.max_guests,
        )
