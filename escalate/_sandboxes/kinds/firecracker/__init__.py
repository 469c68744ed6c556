"""The default sandbox: each job in a Firecracker microVM of its own."""

from escalate._sandboxes import Isolation
from escalate._sandboxes.guest import Launcher

ISOLATION: Isolation = "microvm"
TAKES_MODULES = True


def make_launcher(*, memory_bytes: int, modules: tuple[str, ...] = ()) -> Launcher:
    from escalate._sandboxes.kinds.firecracker.launcher import FirecrackerLauncher

    return FirecrackerLauncher(memory_bytes=memory_bytes, modules=modules)
