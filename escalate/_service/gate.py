"""The caps and deadlines on a request, from the first byte of its body to the last of its answer."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from escalate._errors import SandboxBusy, SandboxError
from escalate._sandboxes.cancellation import Cancellation
from escalate._service.errors import HUNG_UP, RequestError, response_for
from escalate._service.settings import Settings

_PIECE_BYTES = 64 * 1024


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._admitted = self._unread_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            with contextlib.suppress(ClientDisconnect):
                await self._admit(Request(scope, receive), send)
        except (RequestError, SandboxBusy) as error:
            await response_for(error)(scope, receive, send)

    async def _admit(self, request: Request, send: Send) -> None:
        settings = self._settings
        cap = settings.max_job_bytes if request.scope["path"] == "/v1/jobs" else settings.max_body_bytes
        if (length := int(request.headers.get("Content-Length", 0))) > cap:
            raise _too_large(cap)
        if length or "Transfer-Encoding" in request.headers:
            _check_content(request.headers)
        if self._admitted >= settings.max_requests:
            raise SandboxBusy(f"the server already has {settings.max_requests:,} requests in hand")
        self._admitted += 1
        try:
            unread: list[Message] = [{"type": "http.request", "body": await self._read(request, cap)}]

            async def replay() -> Message:
                return unread.pop() if unread else await request.receive()

            async def keep(message: Message) -> None:
                answer.append(message)

            answer: list[Message] = []
            await self._app(request.scope, replay, keep)
            await self._write(answer[0], b"".join(each["body"] for each in answer[1:]), send)
        finally:
            self._admitted -= 1

    async def _read(self, request: Request, cap: int) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout(self._settings.upload_seconds):
                async for chunk in request.stream():
                    if len(body) + len(chunk) > cap:
                        raise _too_large(cap)
                    body += chunk
        except TimeoutError:
            message = f"the body did not arrive within {self._settings.upload_seconds:g} s"
            raise RequestError(408, "slow-upload", message, headers={"Connection": "close"}) from None
        return bytes(body)

    async def _write(self, start: Message, body: bytes, send: Send) -> None:
        """A server takes a piece only when the client has read the last, so an unread answer keeps its place."""
        if len(body) > _PIECE_BYTES and self._unread_bytes + len(body) > self._settings.max_unread_bytes:
            raise SandboxBusy("the server holds too many answers that their clients have not read; try again")
        self._unread_bytes += len(body)
        try:
            async with asyncio.timeout(self._settings.upload_seconds):
                await send(start)
                for at in range(0, len(body) or 1, _PIECE_BYTES):
                    piece, has_more = body[at : at + _PIECE_BYTES], at + _PIECE_BYTES < len(body)
                    await send({"type": "http.response.body", "body": piece, "more_body": has_more})
                    if has_more:
                        await asyncio.sleep(0)  # So that the server notices a client that has gone.
        except TimeoutError:
            raise ClientDisconnect from None
        finally:
            self._unread_bytes -= len(body)


@contextlib.asynccontextmanager
async def attending(request: Request) -> AsyncIterator[Cancellation]:
    """Cancelled when the client hangs up. Read the request's body first."""
    cancellation = Cancellation()

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        cancellation.cancel()

    watcher = asyncio.create_task(watch())
    try:
        yield cancellation
    except SandboxError:
        if watcher.done():
            raise RequestError(HUNG_UP, "hung-up", "the client closed the connection") from None
        raise
    finally:
        watcher.cancel()
        cancellation.cancel()


def _check_content(headers: Headers) -> None:
    """A browser sends JSON to another site only with that site's consent, which only --allow-origin gives."""
    if headers.get("Content-Type", "").partition(";")[0].strip().lower() != "application/json":
        hint = "send the header `Content-Type: application/json`"
        raise RequestError(415, "not-json", "the body must be declared as JSON", hint)
    if headers.get("Content-Encoding", "identity").lower() != "identity":
        raise RequestError(415, "compressed", "the body must not be compressed")


def _too_large(cap: int) -> RequestError:
    return RequestError(413, "too-large", f"the body is larger than {cap:,} bytes", "send fewer rows in each request")
