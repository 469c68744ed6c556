"""The program that computing processes are forked from. It loads what they need, so that they share it."""

import contextlib
import gc
import importlib
import os
import pickle
import signal
import socket
import sys
import traceback
from typing import NoReturn

from escalate._service.desk import Desk
from exprlang import Environment


def main(orders: int | None) -> None:
    """Forks for each socket that comes over the socket `orders`. Without one, it does the computing itself."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # It ends with the server, which first lets requests finish.
    incoming, outgoing, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    _warm_up()
    desk = Desk(*pickle.load(incoming))
    gc.freeze()  # A collection would write to every page that the processes share.
    outgoing.write(b"\n")
    outgoing.flush()
    if orders is None:
        desk.serve(incoming, outgoing)
    for descriptor in incoming.fileno(), outgoing.fileno():  # The server waits for the ends of these pipes.
        os.dup2(sys.stderr.fileno(), descriptor)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=orders) as server:
        while descriptors := socket.recv_fds(server, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as connection, contextlib.suppress(OSError):
                if not os.fork():
                    server.close()
                    _serve(desk, connection)
    os._exit(0)  # Freeing large rules would take long.


def _warm_up() -> None:
    importlib.import_module(f"{__package__}.app")
    env = Environment(fields={"a": float, "b": str}, dots=True)
    for source in "round(a * 2)", "=ROUND(a*2,0)":
        env.check(source)
        env.complete(source, 2)
        env.signature(source, 7)
        env.compile(source).explain({"a": 1.5})
        list(env.compile(source).evaluate_many([{"a": 1.5}] * 20))
    env.check("c = b.title()\nc")


def _serve(desk: Desk, connection: socket.socket) -> NoReturn:
    try:
        desk.serve(connection.makefile("rb"), connection.makefile("wb"))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
