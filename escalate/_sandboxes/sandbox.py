"""What an engine asks of the place where its jobs run."""

from typing import TYPE_CHECKING, Protocol

from escalate._sandboxes.cancellation import Cancellation
from restricted.wire import Job

if TYPE_CHECKING:
    from escalate._sandboxes.replies import Reply


class Sandbox(Protocol):
    """Safe to share between threads."""

    def run(self, job: Job, cancellation: Cancellation | None = None) -> "Reply":
        """Raises only `SandboxError`."""

    def close(self) -> None: ...
