"""The child process of one WebAssembly guest. It talks over standard input and output, as any system can.

A fault of Wasmtime's, or a call that cannot be interrupted, thus costs one guest and never the host program.
"""

import importlib
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import NoReturn

from restricted import wire
from restricted.wasm import UNLOADABLE, runtime
from restricted.wasm.supervisor import Supervisor

_CHUNK_BYTES = 1 << 18


def main(path: str) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The host decides what Ctrl-C means.
    importlib.import_module("re2")
    try:
        guest = runtime.Runtime(path)
    except Exception as error:
        sys.exit(f"{UNLOADABLE}: {' '.join(str(error).split())}")
    missing, confine = _confinement()
    ready = threading.Barrier(3)
    jobs: queue.SimpleQueue[Supervisor] = queue.SimpleQueue()
    started: queue.SimpleQueue[Supervisor] = queue.SimpleQueue()

    def work() -> None:
        # The first call maps the memory that a real one will use, and sets this thread up for traps.
        rehearsal = wire.rehearsal()
        guest.start(rehearsal, rehearsal.settings())
        guest.run(rehearsal.rows)
        confine()
        ready.wait()
        jobs.get().work()
        threading.Event().wait()

    def listen() -> None:
        confine()
        ready.wait()
        reader = wire.Reader(wire.Kind.JOB, wire.Kind.ROWS)
        while reader.wanted and (data := os.read(0, min(reader.wanted, _CHUNK_BYTES))):
            reader.feed(data)
        if not reader.wanted:
            settings, rows = reader.payloads
            supervisor = Supervisor(settings, rows, guest)
            jobs.put(supervisor)
            started.put(supervisor)
            os.read(0, 1)  # Until the host hangs up, or dies.

    threading.stack_size(runtime.THREAD_STACK_BYTES)
    for duty in (work, listen):
        threading.Thread(target=_ending_the_process, args=(duty,), daemon=True).start()

    def speak() -> None:
        confine()
        ready.wait()
        _send(wire.greeting(missing))
        _send(started.get().watch())
        threading.Event().wait()  # Ending now would take the core that the host needs for the reply.

    _ending_the_process(speak)


def _ending_the_process(duty: Callable[[], None]) -> NoReturn:
    try:
        duty()
    except BaseException as error:
        os.write(2, "".join(traceback.format_exception_only(error)).encode(errors="replace"))
        os._exit(1)
    os._exit(0)


def _send(frames: bytes) -> None:
    sys.stdout.buffer.write(frames)
    sys.stdout.buffer.flush()


def _confinement() -> tuple[list[str], Callable[[], None]]:
    """The layers that this system lacks, and a function that puts the calling thread under the others."""
    if sys.platform == "linux" and hasattr(os, "fork"):
        from restricted.confinement import Confinement

        with Confinement(in_microvm=False) as layers:
            return [name for name in layers.missing if name != "memory-limit"], layers.restrict_thread
    return ["landlock", "seccomp"], lambda: None
