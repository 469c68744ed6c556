"""A restored guest's memory is mapped page by page as it is first used. One that has to wait gets that done early."""

import select
import socket

from restricted import wire
from restricted.confinement import Confinement
from restricted.supervisor import Supervisor

_IDLE_SECONDS = 0.1
_FRAMES = wire.rehearsal().to_frames()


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
