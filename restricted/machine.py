"""What the host and a guest that runs from the image agree on before they can talk."""

import os
import struct

AGENT_PORT = 5000
KERNEL_MODULES = "/modules"
LIBRARIES = "/usr/lib"
PACKAGE_LIST = f"{LIBRARIES}/packages.txt"

WARM = b"w"
"""A gVisor guest says this once it could be checkpointed, and greets when the host says it back."""

SEED_BYTES = 64
WAKING = struct.Struct(f">{SEED_BYTES}sQ?")
"""The host's first bytes on a connection: a seed, the time in nanoseconds, and whether a snapshot is to follow."""


def installed_packages() -> list[str]:
    """Those that the image holds for submissions."""
    if not os.path.exists(PACKAGE_LIST):
        return []
    with open(PACKAGE_LIST) as file:
        return file.read().split()
