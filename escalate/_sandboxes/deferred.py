"""Stands in for a remote sandbox until its first job, so that the fast tier never loads an HTTP client."""

import os
from typing import TYPE_CHECKING

from escalate._errors import closed
from escalate._sandboxes.cancellation import Cancellation
from escalate._sandboxes.sandbox import Sandbox
from restricted.wire import Job

if TYPE_CHECKING:
    from escalate._sandboxes.replies import Reply


class DeferredRemote:
    def __init__(self, url: str, token: str | None) -> None:
        self._url, self._token = url, token
        self._by_process: dict[int, Sandbox] = {}  # A forked child must not share its parent's connections.
        self._closed = False

    def run(self, job: Job, cancellation: Cancellation | None = None) -> "Reply":
        sandbox = self._by_process.get(os.getpid()) or self._build()
        if self._closed:
            sandbox.close()
            raise closed()
        return sandbox.run(job, cancellation)

    def close(self) -> None:
        self._closed = True
        if sandbox := self._by_process.get(os.getpid()):
            sandbox.close()

    def _build(self) -> Sandbox:
        from escalate._sandboxes.remote import RemoteSandbox

        built = RemoteSandbox(self._url, token=self._token)
        kept = self._by_process.setdefault(os.getpid(), built)
        if kept is not built:  # Another thread came first.
            built.close()
        return kept
