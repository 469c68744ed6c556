"""Where a job runs: in a pooled guest of one of the `kinds` on this machine, or on a remote worker."""

from typing import Literal, NamedTuple

Isolation = Literal["microvm", "gvisor", "wasm", "process"]
"""What stands between a submission and the host. Under "process", only the host's own kernel does."""


class Counts(NamedTuple):
    warm: int
    """Guests that wait for a job."""
    busy: int
    """Guests that have one."""
    queued: int
    """Jobs that wait for a guest."""


def is_url(name: object) -> bool:
    return isinstance(name, str) and name.lower().startswith(("http://", "https://"))
