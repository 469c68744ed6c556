"""What an engine and a remote worker say to each other. No I/O happens here.

    POST /v1/jobs   JSON: the version, the job's options, and each row as a text of tagged JSON
    200             a guest's RESULTS and END frames; headers give the version, the isolation and the timeout applied

A new option needs no new version. Give it a default that means what jobs meant before, here in `wire.Job` or `Limits`
and in the worker's `JobRequest`. It is then sent only when it is used, and a worker that does not know it refuses.
"""

import dataclasses
import json
from typing import Any

from exprlang import Limits
from exprlang._bridge.json import codec
from restricted import wire

VERSION = 1
"""Rises only when the meaning or the form of something that exists changes."""

REPLY_TYPE = "application/vnd.exprlang.reply"
VERSION_HEADER = "Exprlang-Version"
ISOLATION_HEADER = "Exprlang-Isolation"
TIMEOUT_HEADER = "Exprlang-Timeout"
TOO_NEW = "job-version"
"""The code of a worker's error for a version, or an option, from a later release."""
NO_MODULE = "job-module"
"""The code for a package that the worker does not offer."""

_ALWAYS_SENT = frozenset({"decimal", "source_bytes", "depth", "steps", "memory_bytes", "int_bits"})


def encode_job(job: wire.Job) -> bytes:
    options = _options(job) | {
        "now": json.loads(codec.dumps(job.now, Limits())),
        "limits": _options(job.limits),
        "rows": [row.decode() for row in job.rows],
    }
    return json.dumps({"version": VERSION, **options}, ensure_ascii=False, separators=(",", ":")).encode()


def _options(holder: wire.Job | Limits) -> dict[str, Any]:
    return {
        field.name: getattr(holder, field.name)
        for field in dataclasses.fields(holder)
        if field.name in _ALWAYS_SENT or getattr(holder, field.name) != field.default
    }
