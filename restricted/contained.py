"""Process 1 of a gVisor guest: serve one job over standard input, which is a socket, and end."""

import os
import random
import socket
from contextlib import suppress

from restricted import agent
from restricted.machine import WARM, installed_packages


def main() -> None:
    os.environ.clear()
    agent.warm_up(installed_packages())
    channel = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, 0)
    with suppress(ConnectionError):
        channel.sendall(WARM)
        if channel.recv(1):  # The checkpoint is taken here, so every guest that is restored begins here.
            random.seed()
            agent.serve(channel, in_microvm=False)
            channel.recv(1)  # Ending now would take the core that the host needs for the reply.
    os._exit(0)
