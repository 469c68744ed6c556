"""The real agent and confinement with no guardrail: a row names a probe, which runs as ordinary Python."""

import mmap
import os
import socket
import stat
import subprocess
import time
from pathlib import Path

from restricted import agent, worker

serve = agent.serve


def count_sockets(_):
    count = 0
    for descriptor in range(256):
        try:
            count += stat.S_ISSOCK(os.fstat(descriptor).st_mode)
        except OSError:
            continue
    return count


def fork(_):
    if (pid := os.fork()) == 0:
        os._exit(0)
    os.waitpid(pid, 0)


PROBES = {
    "read": lambda path: Path(path).read_text(),
    "socket": lambda _: socket.socket().close(),
    "program": lambda _: subprocess.call(["/bin/true"]),
    "fork": fork,
    "share": lambda _: mmap.mmap(-1, 1).close(),
    "sockets": count_sockets,
    "variable": lambda name: os.environ.get(name),
    "sleep": time.sleep,
    "exit": os._exit,
    "echo": lambda value: value,
}


class Unguarded:
    def __init__(self, source, **_):
        pass

    def run(self, row):
        try:
            return PROBES[row["probe"]](row["argument"])
        except PermissionError:
            return "denied"


def warm_up():
    agent.warm_up()
    worker.Program = Unguarded
