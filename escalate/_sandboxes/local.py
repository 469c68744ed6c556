"""A sandbox on this machine: one job, one guest, always destroyed."""

import functools
import textwrap
import time
import weakref
from typing import TYPE_CHECKING

from escalate._errors import SandboxError
from escalate._sandboxes import Counts
from escalate._sandboxes.cancellation import Cancellation
from escalate._sandboxes.guest import Talkative
from escalate._sandboxes.kinds import kind_named, launcher_for
from escalate._sandboxes.pool import Claim, Pool
from restricted.wire import Job

if TYPE_CHECKING:
    from escalate._sandboxes.replies import Reply


class LocalSandbox:
    """Safe to share between threads. Its guests end when it is closed or collected, or the program exits."""

    def __init__(
        self, name: str, *, memory_bytes: int, warm: int, max_guests: int, modules: tuple[str, ...] = ()
    ) -> None:
        self._isolation = kind_named(name).ISOLATION
        make_launcher = functools.partial(launcher_for, name, memory_bytes=memory_bytes, modules=modules)
        self._pool = Pool(make_launcher, warm=warm, max_guests=max_guests)
        weakref.finalize(self, self._pool.abandon).atexit = False  # The pool sees to that itself.

    def run(self, job: Job, cancellation: Cancellation | None = None) -> "Reply":
        from escalate._sandboxes import exchange  # It loads pydantic, which the fast tier does without.

        cancellation = cancellation or Cancellation()
        cancellation.check()
        pool, claim, asked = self._pool, Claim(), time.monotonic()
        try:
            channel = pool.acquire(claim, cancellation, job.timeout + exchange.GRACE_SECONDS).channel
            hang_up = functools.partial(exchange.hang_up, channel)
            with cancellation.on_cancel(hang_up), pool.closing.on_cancel(hang_up):
                reply = exchange.run_job(channel, job, self._isolation)
        except SandboxError as error:
            pool.check_open()
            cancellation.check()
            if isinstance(error.__cause__, OSError) and isinstance(claim.guest, Talkative):  # It was lost.
                words = textwrap.indent(claim.guest.last_words(), "    ")
                raise SandboxError(f"{error}\n{words}".rstrip()) from error.__cause__
            raise
        finally:
            pool.release(claim)
        reply.wait_seconds = claim.served_at - asked
        return reply

    def start(self) -> None:
        self._pool.start()

    def counts(self) -> Counts:
        return self._pool.counts()

    def close(self) -> None:
        self._pool.close()
