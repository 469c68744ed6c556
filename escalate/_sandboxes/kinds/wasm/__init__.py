"""CPython in WebAssembly, in a child process. It needs nothing of the machine but the extra `wasm`."""

from escalate._sandboxes import Isolation
from escalate._sandboxes.guest import Launcher

ISOLATION: Isolation = "wasm"
RUNS_ANYWHERE = True


def make_launcher(*, memory_bytes: int) -> Launcher:
    from escalate._sandboxes.kinds.wasm.launcher import WasmLauncher

    return WasmLauncher(memory_bytes=memory_bytes)
