"""One log record for each job. It holds no row, result, source or message, since any of them may hold data.

It is written when the reply arrives. A result that is rejected later, on decoding, does not change it.
"""

import hashlib
import logging
import os
import time
from typing import TYPE_CHECKING

from escalate._errors import SandboxBusy, SandboxError, SandboxUnavailable
from escalate._sandboxes import Counts
from escalate._sandboxes.cancellation import Cancellation
from escalate._sandboxes.local import LocalSandbox
from escalate._sandboxes.sandbox import Sandbox
from restricted.wire import Job

if TYPE_CHECKING:
    from escalate._sandboxes.replies import Reply

_log = logging.getLogger("escalate.audit")

_MESSAGE = "job %(id)s: %(outcome)s, %(rows)d rows in %(seconds).3f s, sandbox %(sandbox)s, source %(source_sha256)s"
_FAULTS = {SandboxBusy: "busy", SandboxUnavailable: "unavailable", SandboxError: "error", Exception: "error"}


class AuditedSandbox:
    def __init__(self, inner: Sandbox, name: str) -> None:
        self.inner = inner
        self._name = name

    def run(self, job: Job, cancellation: Cancellation | None = None) -> "Reply":
        started = time.perf_counter()
        try:
            reply = self.inner.run(job, cancellation)
        except BaseException as error:
            self._record(job, started, _outcome_of(error, cancellation), None)
            raise
        self._record(job, started, reply.ending, reply)
        return reply

    def close(self) -> None:
        self.inner.close()

    def start(self) -> None:
        """Begin warming guests, without waiting for them."""
        if isinstance(self.inner, LocalSandbox):
            self.inner.start()

    def counts(self) -> Counts:
        return self.inner.counts() if isinstance(self.inner, LocalSandbox) else Counts(0, 0, 0)

    def _record(self, job: Job, started: float, outcome: str, reply: "Reply | None") -> None:
        if not _log.isEnabledFor(logging.INFO):
            return
        fields = {
            "id": os.urandom(16).hex(),
            "source_sha256": hashlib.sha256(job.source.encode(errors="surrogatepass")).hexdigest(),
            "sandbox": self._name,
            "isolation": None if reply is None else reply.isolation,
            "rows": len(job.rows),
            "failed_rows": None if reply is None else reply.failed_rows,
            "seconds": time.perf_counter() - started,
            "wait_seconds": None if reply is None else reply.wait_seconds,
            "outcome": outcome,
        }
        _log.info(_MESSAGE, fields, extra={"audit": fields})


def _outcome_of(error: BaseException, cancellation: Cancellation | None) -> str:
    if cancellation and cancellation.cancelled:
        return "cancelled"
    return next((outcome for kind, outcome in _FAULTS.items() if isinstance(error, kind)), "cancelled")
