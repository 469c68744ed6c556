"""A sandbox on another machine. A worker is trusted with the rows, but its reply is read like a guest's.

Requests run on a private event loop, since a blocking read can be neither cancelled nor given an overall deadline.
"""

import asyncio
import concurrent.futures
import contextlib
import dataclasses
import logging
import os
import random
import re
import threading
import time
import weakref
from collections.abc import AsyncIterator
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import get_args

import httpx
from pydantic import BaseModel, ValidationError

from escalate._errors import SandboxBusy, SandboxError, SandboxUnavailable, closed
from escalate._sandboxes import Isolation, protocol
from escalate._sandboxes.cancellation import Cancellation, Cancelled
from escalate._sandboxes.replies import Reply
from exprlang._bridge.quoting import printable
from restricted import wire

TOKEN_VARIABLE = "EXPRLANG_TOKEN"

ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 0.1
PAUSES_SECONDS = 10.0
"""The most that one job waits between its attempts, in all."""
GRACE_SECONDS = 60.0
"""Added to the job's timeout to give the overall deadline: for queues, starting a guest, transfer and retries."""

_CONNECT_SECONDS = 5.0
_COMPLAINT_BYTES = 16 * 1024
_QUOTED_CHARS = 500

_log = logging.getLogger("escalate")
_jitter = random.SystemRandom()  # Forked processes must not retry in step.


def chosen_token(token: str | None = None) -> str | None:
    """The token that was passed, or else the environment's. An error never quotes it."""
    if token is None:
        token = os.environ.get(TOKEN_VARIABLE, "")
    if not isinstance(token, str):
        raise TypeError(f"token must be text, not {type(token).__name__}")
    if not re.fullmatch(r"[!-~]*", token := token.strip()):
        raise ValueError(f"the token ({TOKEN_VARIABLE}) may hold only printable ASCII, without spaces")
    return token or None


class _Transient(Exception):
    """An attempt failed in a way that another may not."""

    def __init__(self, reason: str, *, is_busy: bool = False, retry_after: float | None = None) -> None:
        self.reason, self.is_busy, self.retry_after = reason, is_busy, retry_after


class _Cause(BaseModel):
    kind: str = ""
    code: str = ""
    message: str = ""


class _Complaint(BaseModel):
    error: _Cause


class _Session:
    """One process's connections, and the thread that drives them."""

    def __init__(self) -> None:
        # A bare transport follows no redirect, keeps no cookie, uses no proxy and logs no request.
        self.transport = httpx.AsyncHTTPTransport(limits=httpx.Limits(max_connections=None, keepalive_expiry=2.0))
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self._drive, name="exprlang-remote", daemon=True)
        self.thread.start()
        self._pid = os.getpid()

    def stop(self) -> None:
        if self._pid == os.getpid():
            self.loop.call_soon_threadsafe(self.loop.stop)

    def _drive(self) -> None:
        with contextlib.closing(self.loop):
            self.loop.run_forever()
            self.loop.run_until_complete(self._hang_up())
            self.loop.run_until_complete(self.loop.shutdown_asyncgens())

    async def _hang_up(self) -> None:
        while jobs := asyncio.all_tasks() - {asyncio.current_task()}:
            for job in jobs:
                job.cancel()
            await asyncio.wait(jobs, timeout=0.1)
        await self.transport.aclose()


class RemoteSandbox:
    """One process's: see `DeferredRemote`. Safe to share between threads. A job has no effects, so it may repeat."""

    def __init__(self, url: str, *, token: str | None = None) -> None:
        self._url = _checked_url(url)
        self._token = chosen_token(token)
        self._headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if self._token:
            self._headers["Authorization"] = f"Bearer {self._token}"
        self._lock = threading.Lock()
        self._session: _Session | None = None
        self._is_closed = False
        self._has_warned = False

    def run(self, job: wire.Job, cancellation: Cancellation | None = None) -> Reply:
        body = protocol.encode_job(job)
        with self._lock:
            self._check_open()
            if (session := self._session) is None:
                session = self._session = _Session()
                self._stop = weakref.finalize(self, session.stop)
            future = asyncio.run_coroutine_threadsafe(self._deliver(session.transport, job, body), session.loop)

        try:
            with (cancellation or Cancellation()).on_cancel(future.cancel):
                reply = future.result()
        except concurrent.futures.CancelledError:
            self._check_open()
            raise Cancelled from None
        finally:
            future.cancel()  # After Ctrl-C, this is what tells the worker to stop.
        if reply.isolation == "process" and not self._has_warned:
            self._has_warned = True
            _log.warning("the worker at %s runs formulas in a process that shares its kernel, not a microVM", self._url)
        return reply

    def close(self) -> None:
        """Interrupt the jobs of other threads, and close the connections."""
        with self._lock:
            self._is_closed = True
            session, self._session = self._session, None
        if session:
            self._stop()
            session.thread.join(_CONNECT_SECONDS)

    def _check_open(self) -> None:
        if self._is_closed:
            raise closed()

    async def _deliver(self, transport: httpx.AsyncHTTPTransport, job: wire.Job, body: bytes) -> Reply:
        patience = job.timeout + GRACE_SECONDS
        try:
            async with asyncio.timeout(patience):
                return await self._persist(transport, job, body)
        except TimeoutError:
            message = f"the worker at {self._url} did not finish within {patience:g} s; it may be overloaded"
            raise SandboxUnavailable(message) from None

    async def _persist(self, transport: httpx.AsyncHTTPTransport, job: wire.Job, body: bytes) -> Reply:
        paused = 0.0
        for attempt in range(ATTEMPTS):
            try:
                return await self._attempt(transport, job, body)
            except _Transient as transient:
                fault = transient
            except (httpx.TransportError, OSError) as error:
                fault = _Transient(self._quoted(str(error) or type(error).__name__))
            pause = (fault.retry_after or 0) + FIRST_PAUSE_SECONDS * 2**attempt * _jitter.uniform(0.5, 1)
            paused += pause
            if attempt == ATTEMPTS - 1 or paused > PAUSES_SECONDS:
                break
            await asyncio.sleep(pause)
        if fault.is_busy:
            message = f"the worker at {self._url} is busy ({fault.reason}); try again later, or add workers"
            raise SandboxBusy(message, fault.retry_after or 1.0)
        raise SandboxUnavailable(
            f"the worker at {self._url} is unavailable ({fault.reason}); check the URL and its /healthz"
        )

    async def _attempt(self, transport: httpx.AsyncHTTPTransport, job: wire.Job, body: bytes) -> Reply:
        request = httpx.Request("POST", f"{self._url}/v1/jobs", headers=self._headers, content=body)
        request.extensions["timeout"] = {"connect": _CONNECT_SECONDS}
        response = await transport.handle_async_request(request)
        async with contextlib.aclosing(response):
            if response.status_code != httpx.codes.OK:
                raise self._refusal(response, await _read_cause(response.aiter_raw()))
            return await self._read_reply(response, job)

    async def _read_reply(self, response: httpx.Response, job: wire.Job) -> Reply:
        headers = response.headers
        if headers.get("Content-Type") != protocol.REPLY_TYPE:
            raise self._rejected("it is not a job's reply")
        self._check_version(headers.get(protocol.VERSION_HEADER, ""))
        if headers.get("Content-Encoding", "identity") != "identity":
            raise self._rejected("it is compressed")
        if not (claimed := headers.get(protocol.ISOLATION_HEADER)):
            raise self._rejected("it does not say how the job was isolated")
        isolation: Isolation = claimed if claimed in get_args(Isolation) else "process"  # A later worker may have more.
        reader = wire.Reader(wire.Kind.RESULTS, wire.Kind.END)
        try:
            async for chunk in response.aiter_raw():
                reader.feed(chunk)
        except wire.ProtocolError as error:
            raise self._rejected(str(error)) from None
        if reader.wanted:
            raise _Transient("its reply was cut short")
        with contextlib.suppress(ValueError):
            if 0 < (applied := float(headers.get(protocol.TIMEOUT_HEADER, ""))) < job.timeout:
                job = dataclasses.replace(job, timeout=applied)  # So that an error names the limit that was passed.
        results, end = reader.payloads
        try:
            return Reply(job, results, end, isolation=isolation)
        except SandboxError as error:
            reason = self._quoted(str(error))
        raise SandboxError(f"at the worker {self._url}, {reason}")

    def _check_version(self, header: str) -> None:
        if not re.fullmatch(r"[1-9][0-9]{0,8}", header):
            raise self._rejected("it does not give its version")
        if int(header) > protocol.VERSION:
            raise SandboxUnavailable(
                f"the worker at {self._url} replied in version {header} of the protocol, but this engine knows only "
                f"up to {protocol.VERSION}; upgrade exprlang here"
            )

    def _refusal(self, response: httpx.Response, cause: _Cause) -> Exception:
        status = response.status_code
        reason = f"HTTP {status}: {self._quoted(cause.message)}" if cause.message else f"HTTP {status}"
        if status in (429, 502, 503, 504):
            retry_after = _retry_after(response.headers.get("Retry-After", ""))
            says_busy = cause.kind == "SandboxBusy" if cause.kind else retry_after is not None
            return _Transient(reason, is_busy=status == 429 or (status == 503 and says_busy), retry_after=retry_after)
        if cause.code == protocol.TOO_NEW:
            return SandboxUnavailable(f"the worker at {self._url} is too old ({reason}); upgrade exprlang there")
        if cause.code == protocol.NO_MODULE:
            return SandboxUnavailable(f"the worker at {self._url} lacks a module ({reason}); serve it with --module")
        if status in (401, 403):
            problem = "refused the token" if self._token else "needs a token"
            return SandboxUnavailable(f"the worker at {self._url} {problem} ({reason}); set {TOKEN_VARIABLE} or token=")
        if 300 <= status < 400 or status in (404, 405):
            return SandboxUnavailable(
                f"there is no worker at {self._url} ({reason}); give its final URL, as redirects are not followed"
            )
        return SandboxError(f"the worker at {self._url} failed the job ({reason})")

    def _rejected(self, reason: str) -> SandboxError:
        return SandboxError(f"the reply from {self._url} was rejected: {reason}; check that it is an exprlang worker")

    def _quoted(self, text: str) -> str:
        """The other side's words, which may echo the request, made safe for a log."""
        return printable((text.replace(self._token, "[token]") if self._token else text)[:_QUOTED_CHARS])


def _checked_url(text: str) -> str:
    """An error does not quote the URL, which may hold a secret."""
    try:
        url = httpx.URL(text)
        is_valid = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65536
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        raise ValueError("the worker's URL is ill-formed; write it as https://host:port")
    if url.userinfo or "?" in text or "#" in text:
        raise ValueError(f"a worker's URL cannot hold a user, password or query; put the token in {TOKEN_VARIABLE}")
    return str(url).rstrip("/")


async def _read_cause(chunks: AsyncIterator[bytes]) -> _Cause:
    body = b""
    with contextlib.suppress(TimeoutError, httpx.TransportError, ValidationError):
        async with asyncio.timeout(_CONNECT_SECONDS):
            async for chunk in chunks:
                if len(body := body + chunk) > _COMPLAINT_BYTES:
                    return _Cause()
        return _Complaint.model_validate_json(body).error
    return _Cause()


def _retry_after(header: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", header):
        return float(header)
    try:
        date = parsedate_to_datetime(header)
        return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())  # asctime names no zone.
    except (ValueError, OverflowError, OSError):
        return None
