"""Takes the place of `restricted.contained`: the real agent with no guardrail, so a row's `code` is ordinary Python.

A job whose source starts with `agent` runs in the agent itself, with no layer around it but gVisor.
"""

import json
import mmap
import os
import socket
import sys
import time

from restricted import agent, confinement, real_contained, wire, worker

NAMES = {"mmap": mmap, "os": os, "socket": socket, "sys": sys, "time": time}


class Unguarded:
    def __init__(self, source, **_):
        pass

    def run(self, row):
        try:
            return eval(row["code"], NAMES)
        except Exception as error:
            return type(error).__name__


class Supervisor(agent.Supervisor):
    def run(self):
        if not self._job.source.startswith("agent"):
            return super().run()
        values = [Unguarded("").run(json.loads(row)) for row in self._job.rows]
        return wire.reply("".join(f"{json.dumps(value)}\n" for value in values).encode(), "done")


def main():
    worker.Program, agent.Supervisor = Unguarded, Supervisor
    confinement.Confinement.restrict_agent = lambda _: None
    real_contained.main()
