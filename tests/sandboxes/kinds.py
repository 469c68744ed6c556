"""The kinds of sandbox that run without KVM, and what tests need to know of each."""

import functools
import importlib.util
import os
import shutil
from pathlib import Path

import pytest

from escalate import Engine
from escalate._sandboxes import kinds
from tests.rig.plugin import in_ci
from tests.sandboxes.watching import UPPER

WITHOUT_KVM = ["process", "wasm", "gvisor"]


def ready(name):
    """The name, once its guest is built. Skips where it cannot run, which with CI=true is a failure."""
    if name == "wasm" and not importlib.util.find_spec("wasmtime"):
        lacking("the extra `wasm`")
    if name == "gvisor" and not shutil.which("runsc"):
        lacking("runsc")
    if name in ("wasm", "gvisor"):
        _build(name, os.environ.get("EXPRLANG_HOME"))
    return name


def lacking(what):
    (pytest.fail if in_ci() else pytest.skip)(f"needs {what}")


@functools.cache
def _build(name, _home):
    with Engine(sandbox=name, warm=0) as engine:
        engine.evaluate(UPPER)


def launcher_class(name):
    return type(kinds.launcher_for(name, memory_bytes=1 << 26))


def agent_among(name, pids):
    """Of an engine's processes, oldest generation first, the one without which its only guest is lost."""
    if name == "gvisor":
        return next(pid for pid in pids if b"\0boot\0" in Path(f"/proc/{pid}/cmdline").read_bytes())
    return pids[name == "process"]
