"""The same algorithms in every guest, whether or not it has OpenSSL."""

import hashlib
from typing import Any

from exprlang._bridge.guest import offered_members

ALGORITHMS = frozenset(offered_members("hashlib")) & hashlib.algorithms_guaranteed


def new(name: str, *data: Any, **options: Any) -> object:
    if not isinstance(name, str):
        raise TypeError("name must be a string")
    lower = str.lower(name)
    for spelling in (lower.replace("-", "_"), lower.replace("-", "")):
        if spelling in ALGORITHMS:
            return getattr(hashlib, spelling)(*data, **options)
    raise ValueError(f"unsupported hash type {name}")


MEMBERS: dict[str, object] = {"algorithms_available": ALGORITHMS, "algorithms_guaranteed": ALGORITHMS, "new": new}
