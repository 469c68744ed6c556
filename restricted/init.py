"""Process 1 of a Firecracker guest: prepare the machine, serve one job over vsock, and end.

When this process ends the kernel panics and resets, and that ends Firecracker. The snapshot is taken while it
waits for a connection, so every guest begins there.
"""

import fcntl
import os
import random
import socket
import struct
import time
from contextlib import suppress

from restricted.machine import AGENT_PORT, KERNEL_MODULES, WAKING, installed_packages

_MS_RDONLY, _MS_NOSUID, _MS_NODEV, _MS_NOEXEC, _MS_REMOUNT, _MS_BIND = 1, 2, 4, 8, 32, 4096
_RNDADDENTROPY, _RNDRESEEDCRNG = 0x40085203, 0x5207
_ORPHAN_SECONDS = 10.0


def main() -> None:
    if os.getpid() != 1:
        raise SystemExit("restricted.init runs only as process 1 of a guest.")
    _prepare_machine()

    from restricted import agent  # Not at the top: its imports may need the mounts.
    from restricted.prefault import PrefaultingChannel

    agent.warm_up(installed_packages())
    listener = socket.socket(socket.AF_VSOCK, socket.SOCK_STREAM)
    os.register_at_fork(after_in_child=listener.close)
    listener.bind((socket.VMADDR_CID_ANY, AGENT_PORT))
    listener.listen()
    while True:
        try:
            accepted, _ = listener.accept()
        except TimeoutError:
            return
        try:
            for_snapshot = _wake(accepted)
        except ConnectionError:
            accepted.close()
            continue  # The host gave up on this attempt, or a restore reset it.
        # A host that loses this connection tries again at once. One that does not has died.
        listener.settimeout(None if for_snapshot else _ORPHAN_SECONDS)
        with PrefaultingChannel(accepted.family, accepted.type, 0, accepted.detach()) as channel:
            try:
                agent.serve(channel, in_microvm=True)
            except ConnectionError:
                continue  # No job arrived.
            with suppress(OSError):
                channel.settimeout(None)
                channel.recv(1)  # Ending before the host hangs up could cut the reply short.
            return


def _wake(channel: socket.socket) -> bool:
    """Replace the clock and the random state that all copies of a snapshot share. If this fails, nothing greets."""
    try:
        seed, nanoseconds, for_snapshot = WAKING.unpack(channel.recv(WAKING.size, socket.MSG_WAITALL))
    except (OSError, struct.error) as error:
        raise ConnectionError("the host hung up") from error
    time.clock_settime_ns(time.CLOCK_REALTIME, nanoseconds)
    with open("/dev/urandom", "wb", buffering=0) as device:
        fcntl.ioctl(device, _RNDADDENTROPY, struct.pack("ii", 8 * len(seed), len(seed)) + seed)
        fcntl.ioctl(device, _RNDRESEEDCRNG)
    random.seed()
    return bool(for_snapshot)


def _prepare_machine() -> None:
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)

    def check(result: int, action: str) -> None:
        if result != 0:
            raise OSError(ctypes.get_errno(), f"cannot {action}: {os.strerror(ctypes.get_errno())}")

    def mount(kind: bytes, target: bytes, flags: int) -> None:
        check(libc.mount(kind, target, kind, ctypes.c_ulong(flags), None), f"mount {target.decode()}")

    mount(b"devtmpfs", b"/dev", _MS_NOSUID | _MS_NOEXEC)
    mount(b"proc", b"/proc", _MS_NOSUID | _MS_NODEV | _MS_NOEXEC)
    mount(b"none", b"/", _MS_REMOUNT | _MS_BIND | _MS_RDONLY | _MS_NOSUID)
    _fill_standard_descriptors()
    os.environ.clear()

    for name in sorted(os.listdir(KERNEL_MODULES)) if os.path.isdir(KERNEL_MODULES) else ():
        with open(f"{KERNEL_MODULES}/{name}", "rb") as file:
            module = file.read()
        check(libc.init_module(module, ctypes.c_ulong(len(module)), b""), f"load the kernel module {name}")


def _fill_standard_descriptors() -> None:
    """Without a console the kernel leaves 0 to 2 closed, and a socket would take their place."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
