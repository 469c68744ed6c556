"""The program in every guest: it greets the host, takes one job, and replies."""

import gc
import importlib
import socket
from collections.abc import Sequence

from restricted import confinement, wire
from restricted.guardrail import packages, program
from restricted.supervisor import Supervisor


def warm_up(installed: Sequence[str] = ()) -> None:
    """Import and preload everything, since a job can read no code but that of `installed` packages."""
    packages.load(installed)
    program.preload()
    importlib.import_module("re2")  # The library imports it on first use.
    gc.freeze()  # A collection in a worker would otherwise copy every page that it shares with the agent.


def serve(channel: socket.socket, *, in_microvm: bool) -> None:
    """Serve one job. Raises `ConnectionError` if the connection fails before the whole job has arrived.

    Outside a microVM this confines the calling process for good.
    """
    with confinement.Confinement(in_microvm=in_microvm, reads_code=bool(packages.loaded)) as confined:
        confined.restrict_agent()
        job = _greet_and_receive(channel, confined.missing)
        supervisor = Supervisor(job, confined, channel)
        reply = supervisor.run()
    try:
        channel.sendall(reply)
    except OSError:
        return  # The host has given up, and this guest has had its one job.
    finally:
        supervisor.reap()


def _greet_and_receive(channel: socket.socket, missing: list[str]) -> wire.Job:
    reader = wire.Reader(wire.Kind.JOB, wire.Kind.ROWS)
    try:
        channel.sendall(wire.greeting(missing))
        while reader.wanted:
            data = channel.recv(min(reader.wanted, 1 << 18))
            if not data:
                raise ConnectionError("the host hung up")
            reader.feed(data)
    except (OSError, wire.ProtocolError) as error:
        raise ConnectionError(f"no job arrived: {error}") from error
    return wire.Job.from_payloads(*reader.payloads)
