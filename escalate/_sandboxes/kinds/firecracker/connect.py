"""Reaching a Firecracker that is still starting: its API, and then the agent in its guest."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import httpx

from escalate._sandboxes.cancellation import current_launch
from escalate._sandboxes.exchange import read_greeting
from escalate._sandboxes.kinds.firecracker.vmm import API_SOCKET, Vmm
from restricted.machine import AGENT_PORT, SEED_BYTES, WAKING

VSOCK_SOCKET = "vsock.sock"
_HANDSHAKE_SECONDS = 1.0  # A request sent before the guest's driver is up is never answered.
_HANDSHAKE_BYTES = 32


class BootFailed(Exception):
    """No agent answered. The message is a clause that says how far things got."""


class Greeted(NamedTuple):
    channel: socket.socket
    missing: tuple[str, ...]
    """The layers of confinement that the guest's kernel lacks."""


class Api:
    """Firecracker's HTTP API."""

    def __init__(self, vmm: Vmm, deadline: float) -> None:
        self._vmm, self._deadline = vmm, deadline
        # There is no TLS on this socket, and loading the certificates would take longer than all the requests.
        transport = httpx.HTTPTransport(uds=vmm.socket_path(API_SOCKET), verify=False, trust_env=False)
        self._client = httpx.Client(transport=transport, base_url="http://localhost", trust_env=False)

    def wait(self) -> None:
        self._request("GET", "/version", None)

    def put(self, path: str, **body: object) -> None:
        self._request("PUT", path, body)

    def patch(self, path: str, **body: object) -> None:
        self._request("PATCH", path, body)

    def close(self) -> None:
        self._client.close()

    def _request(self, method: str, path: str, body: object) -> None:
        for remaining in _attempts(self._vmm, self._deadline, "its API answered"):
            try:
                response = self._client.request(method, path, json=body, timeout=remaining)
            except httpx.ConnectError:
                continue  # The socket appears late, and accepts later still.
            except httpx.HTTPError as error:
                raise BootFailed(f"Firecracker did not answer {method} {path} ({error})") from error
            if response.is_error:
                raise BootFailed(f"Firecracker refused {method} {path}: {response.text}")
            return


def connect_to_agent(vmm: Vmm, deadline: float, *, for_snapshot: bool = False) -> Greeted:
    """A connection on which the agent has greeted. Firecracker's `OK` alone may still be followed by a reset."""
    attempts = _attempts(vmm, deadline, "the guest answered")
    while True:
        remaining = next(attempts)
        with socket.socket(socket.AF_UNIX) as attempt, suppress(OSError):
            attempt.settimeout(_HANDSHAKE_SECONDS)
            attempt.connect(vmm.socket_path(VSOCK_SOCKET))
            attempt.sendall(b"CONNECT %d\n" % AGENT_PORT, socket.MSG_NOSIGNAL)
            with attempt.makefile("rb", buffering=0) as reader:  # Unbuffered, so that the greeting stays unread.
                accepted = reader.readline(_HANDSHAKE_BYTES).startswith(b"OK ")
            if accepted:
                attempt.sendall(WAKING.pack(os.urandom(SEED_BYTES), time.time_ns(), for_snapshot), socket.MSG_NOSIGNAL)
                greeting = read_greeting(attempt, remaining)
                attempt.settimeout(None)
                return Greeted(attempt.dup(), tuple(greeting.missing))


def _attempts(vmm: Vmm, deadline: float, awaited: str) -> Iterator[float]:
    """The seconds left, once for each attempt. Ends only by raising."""
    began = time.monotonic()
    while (remaining := deadline - time.monotonic()) > 0:
        current_launch().check()
        if not vmm.running:
            raise BootFailed(f"Firecracker ended before {awaited}")
        yield remaining
        time.sleep(0.001 + (time.monotonic() - began) / 50)  # Prompt on a fast host, and no burden on a slow one.
    raise BootFailed(f"the time allowed (EXPRLANG_BOOT_TIMEOUT) ran out before {awaited}")
