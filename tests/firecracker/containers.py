"""Root as a container has it: a child process with fewer capabilities, a filter, or namespaces of its own."""

import json
import os
import subprocess
import sys

from escalate._sandboxes.guest import Finding

_DOCTOR = """
import dataclasses, json
from escalate import SandboxUnavailable
from escalate._sandboxes.kinds.firecracker import make_launcher
launcher, error = make_launcher(memory_bytes=256 << 20), ""
findings = launcher.diagnose()
try:
    launcher.launch().destroy()
except SandboxUnavailable as caught:
    error = str(caught)
print(json.dumps([list(map(dataclasses.astuple, findings)), error]))
"""
# As Docker's default seccomp profile does, even for a container that has CAP_SYS_ADMIN.
NO_PIVOT_ROOT = """
import ctypes, platform, struct
number = {"x86_64": 155, "aarch64": 41}[platform.machine()]
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, number), (0x06, 0, 0, 0x50001), (0x06, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
assert ctypes.CDLL(None).prctl(22, ctypes.c_ulong(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
"""


def keeping(capabilities):
    return ["setpriv", "--inh-caps=-all", "--bounding-set=-all" + "".join(f",+{name.lower()}" for name in capabilities)]


def examine(wrapper=(), *, prelude="", **variables):
    """The findings of `doctor` by subject, and the error of a launch, if any."""
    command = [*wrapper, sys.executable, "-c", prelude + _DOCTOR]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    findings, error = json.loads(done.stdout)
    return {fields[0]: Finding(*fields) for fields in findings}, error


def failures(findings):
    return [finding for finding in findings.values() if finding.status == "failed"]
