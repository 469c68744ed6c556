"""A restored guest's memory is mapped page by page as it is first used. One that has to wait gets that done early."""

import datetime as dt
import select
import socket

from exprlang import Limits
from restricted import wire
from restricted.confinement import Confinement
from restricted.supervisor import Supervisor

_IDLE_SECONDS = 0.1
_FRAMES = wire.Job(
    source="text.title()",
    now=dt.datetime(2000, 1, 1, tzinfo=dt.UTC),
    missing_is_none=False,
    limits=Limits(),
    cpu_seconds=5.0,
    memory_bytes=16 << 20,
    timeout=5.0,
    rows=[b'{"text":"a"}'],
).to_frames()


class PrefaultingChannel(socket.socket):
    """Spends its first wait for the host on a fixed job, which is dropped as soon as a real one arrives."""

    _has_waited = False

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        if not self._has_waited:
            self._has_waited = True
            if not select.select([self], [], [], _IDLE_SECONDS)[0]:
                self._prefault()
        return super().recv(size, flags)

    def _prefault(self) -> None:
        reader = wire.Reader(wire.Kind.JOB, wire.Kind.ROWS)
        reader.feed(_FRAMES)
        with Confinement(in_microvm=True) as confined:
            supervisor = Supervisor(wire.Job.from_payloads(*reader.payloads), confined, self)
            supervisor.run()
            supervisor.reap()
