"""Awaits a job that blocks."""

import contextlib
import contextvars
import threading
from collections.abc import Callable
from typing import Any

from escalate._errors import SandboxBusy
from escalate._sandboxes.cancellation import Cancellation


async def in_own_thread(work: Callable[[Cancellation], Any]) -> Any:
    """Cancelling the task cancels the work.

    The loop's executor is left alone: a few slow jobs would fill it, and its endless queue would hide the pool's.
    """
    import asyncio

    loop, cancellation = asyncio.get_running_loop(), Cancellation()
    future: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()

    def deliver(value: Any, error: BaseException | None) -> None:
        if not future.done():
            future.set_result((value, error))

    def run() -> None:
        value, failure = None, None
        try:
            value = work(cancellation)
        except BaseException as error:
            failure = error
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(deliver, value, failure)

    try:
        threading.Thread(target=contextvars.copy_context().run, args=(run,), name="escalate-job", daemon=True).start()
    except RuntimeError as error:
        raise SandboxBusy(f"no thread can start for this job ({error}); await fewer at once") from error
    try:
        value, failure = await future
    except BaseException:
        cancellation.cancel()
        raise
    if failure is not None:
        raise failure
    return value
