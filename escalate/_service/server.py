"""Runs the app under uvicorn, on a socket whose address has been checked."""

import asyncio
import contextlib
import json
import logging
import signal
import socket
from collections.abc import Iterator
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from escalate._service.access import is_loopback
from escalate._service.app import create_app
from escalate._service.service import Service

_LAST_WORDS_SECONDS = 2
"""For abandoned requests to send their 503."""

_log = logging.getLogger("escalate.service")


def listen(host: str, port: int, *, has_token: bool) -> socket.socket:
    """It is the address that must be loopback, whatever name led to it."""
    found = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    family, _, protocol, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    if not has_token and not is_loopback(str(address[0])):
        raise ValueError(f"listening on {address[0]} needs a token; set EXPRLANG_TOKEN to a long random text")
    # asyncio turns off Nagle's algorithm only where the socket names its protocol.
    return socket.socket(family, socket.SOCK_STREAM, protocol, socket.create_server(address, family=family).detach())


def run(listener: socket.socket, service: Service) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    _log_to_stderr()
    settings = service.settings
    with listener, contextlib.closing(service):
        config = uvicorn.Config(
            create_app(service),
            http=_impatient_protocol(settings.upload_seconds),
            loop="asyncio",
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=int(settings.drain_seconds) + 1 + _LAST_WORDS_SECONDS,
        )
        _Server(config, service).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for host, port, *_ in (each.getsockname() for each in sockets or ()):
            address = f"[{host}]" if ":" in host else host
            _log.info("listening on http://%s:%d (open it in a browser for the playground)", address, port)
        if (settings := self._service.settings).isolation == "process":
            message = "the %s sandbox shares this machine's kernel: use it only for authors you know"
            _log.warning(message, settings.sandbox)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.drain()
        asyncio.get_running_loop().call_later(self._service.settings.drain_seconds, self._service.abandon_requests)
        await super().shutdown(sockets)
        self._service.abandon_requests()

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Unlike uvicorn's own, this does not raise the signal again, so an orderly stop exits with 0."""
        previous = {number: signal.signal(number, self.handle_exit) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)


def _impatient_protocol(seconds: float) -> type[H11Protocol]:
    class Impatient(H11Protocol):
        """Drops a connection that has no request in hand for too long. uvicorn would wait for ever on a client that
        trickles its headers, goes on sending a refused body, or does not read its answer."""

        _timer: asyncio.TimerHandle | None = None

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._restart_timer()

        def on_response_complete(self) -> None:
            super().on_response_complete()  # type: ignore[no-untyped-call, unused-ignore]
            self._restart_timer()

        def connection_lost(self, exc: Exception | None) -> None:
            super().connection_lost(exc)
            if self._timer:
                self._timer.cancel()

        def _restart_timer(self) -> None:
            if self._timer:
                self._timer.cancel()
            self._timer = self.loop.call_later(seconds, self._drop_if_idle)

        def _drop_if_idle(self) -> None:
            if self.cycle is None or self.cycle.response_complete or self.transport.is_closing():
                self.transport.abort()
            else:
                self._restart_timer()

    return Impatient


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if audit := getattr(record, "audit", None):
            return f"audit: {json.dumps(audit)}"
        return f"{record.levelname.lower()}: {super().format(record)}"


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("escalate").setLevel(logging.INFO)
