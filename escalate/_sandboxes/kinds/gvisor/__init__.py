"""Each job on a kernel of its own that runs in user space. It needs Linux and gVisor's `runsc`, but no KVM."""

from escalate._sandboxes import Isolation
from escalate._sandboxes.guest import Launcher

ISOLATION: Isolation = "gvisor"
TAKES_MODULES = True


def make_launcher(*, memory_bytes: int, modules: tuple[str, ...] = ()) -> Launcher:
    from escalate._sandboxes.kinds.gvisor.launcher import GvisorLauncher

    return GvisorLauncher(memory_bytes=memory_bytes, modules=modules)
