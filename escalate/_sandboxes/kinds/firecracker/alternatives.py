"""What to offer someone whose microVM cannot start. A fix with several choices has one on each line."""

from escalate._extras import install_command, missing_for_wasm

_GVISOR = 'Or choose gVisor, on Linux with runsc: `--sandbox gvisor`, or `sandbox="gvisor"` in Python.'
_PROCESS = (
    'Or choose the process sandbox: `--sandbox process`, or `sandbox="process"` in Python. '
    "It shares this host's kernel, so use it only for authors you know."
)


def without_kvm(way_to_kvm: str) -> str:
    """What works on this very machine comes first. `way_to_kvm` is a sentence that begins in lower case."""
    return "\n".join([f"Choose {_wasm()}", _GVISOR, f"Or {way_to_kvm}", _PROCESS])


def after(fix: str) -> str:
    """A fix for Firecracker itself, and then the other sandboxes, unless it names them already."""
    return fix if _PROCESS in fix else "\n".join([fix, f"Or choose {_wasm()}", _GVISOR, _PROCESS])


def _wasm() -> str:
    choice = 'the WebAssembly sandbox, which runs on any machine: `--sandbox wasm`, or `sandbox="wasm"` in Python.'
    return f"{choice} Install it with: {install_command('wasm')}" if missing_for_wasm() else choice
