"""The host's side of the talk with an agent, the same for every kind of guest. One deadline covers each step."""

import contextlib
import datetime as dt
import socket
import time

from escalate._errors import SandboxError
from escalate._sandboxes import Isolation, replies
from escalate._sandboxes.cancellation import current_launch
from exprlang import Limits
from exprlang._bridge.quoting import printable
from restricted import wire

GRACE_SECONDS = 10.0
"""The agent keeps the job's deadline itself. This much more is allowed for the job and its reply to cross."""

TRIAL_ANSWER = "Ada"

NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)
"""For sending, in a program that does not ignore SIGPIPE."""

_CHUNK_BYTES = 1 << 18


def trial_job(*, memory_bytes: int, seconds: float) -> wire.Job:
    """A sandbox that works gives `TRIAL_ANSWER`."""
    return wire.Job(
        source="name.title()",
        now=dt.datetime.now(dt.UTC),
        missing_is_none=False,
        limits=Limits(),
        cpu_seconds=seconds,
        memory_bytes=memory_bytes,
        timeout=seconds,
        rows=[b'{"name":"ada"}'],
    )


def read_greeting(channel: socket.socket, timeout: float) -> replies.Greeting:
    """Raises `OSError` when no greeting arrives, and `SandboxError` when it is wrong or no longer wanted."""
    launch = current_launch()
    try:
        with launch.on_cancel(lambda: hang_up(channel)):
            (payload,) = _receive(channel, time.monotonic() + timeout, wire.Kind.GREETING)
    finally:
        launch.check()
    return replies.parse_greeting(payload)


def run_job(channel: socket.socket, job: wire.Job, isolation: Isolation = "process") -> replies.Reply:
    """Send the job to an agent that has greeted, and take its reply. Raises only `SandboxError`."""
    patience = job.timeout + GRACE_SECONDS
    deadline = time.monotonic() + patience
    try:
        channel.settimeout(patience)
        channel.sendall(job.to_frames(), NO_SIGNAL)
        results, end = _receive(channel, deadline, wire.Kind.RESULTS, wire.Kind.END)
    except TimeoutError:
        raise SandboxError(f"the guest did not reply within {patience:g} s; the machine may be overloaded") from None
    except OSError as error:
        raise SandboxError(f"the guest was lost during the job ({error}); try again") from error
    return replies.Reply(job, results, end, isolation)


def hang_up(channel: socket.socket) -> None:
    """Wake whoever waits on either end. Unlike closing, this is safe while another thread uses the socket."""
    with contextlib.suppress(OSError):
        channel.shutdown(socket.SHUT_RDWR)


def last_line(output: bytes) -> str:
    """What a process said as it failed, made safe for a log."""
    return printable(output.decode(errors="replace").strip().rpartition("\n")[2][:500])


def _receive(channel: socket.socket, deadline: float, *kinds: wire.Kind) -> list[bytes]:
    reader = wire.Reader(*kinds)
    while reader.wanted:
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            raise TimeoutError("timed out")
        channel.settimeout(remaining)
        data = channel.recv(min(reader.wanted, _CHUNK_BYTES))
        if not data:
            raise ConnectionError("it closed the connection")
        try:
            reader.feed(data)
        except wire.ProtocolError as error:
            raise replies.untrustworthy(str(error)) from None
    return reader.payloads
