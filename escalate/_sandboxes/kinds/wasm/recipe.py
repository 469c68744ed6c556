"""What the WebAssembly guest is made of, and the name that follows from that."""

import hashlib
import sys
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from escalate._sandboxes.image.packages import files_of, package_path

PACKAGES = ("exprlang", "restricted", "RestrictedPython", "cachetools", "tzdata")
ENTRY = package_path("restricted") / "wasm" / "guest" / "app.py"


def sources(entry: Path) -> dict[str, bytes]:
    """The files that the build sees, by their paths there."""
    agent = package_path("restricted") / "wasm"
    found = {
        file.relative_to(package.parent).as_posix(): file.read_bytes()
        for package in map(package_path, PACKAGES)
        for file in files_of(package)
        if file.parent != agent or file.name in ("__init__.py", "runtime.py")  # The latter has the compiler's settings.
    }
    return found | {"app.py": entry.read_bytes(), "host_python.py": f"VERSION = {sys.version_info[:2]}\n".encode()}


def name_of(files: dict[str, bytes]) -> str:
    tools = [metadata.version(name) for name in ("componentize-py", "wasmtime")]
    digest = hashlib.sha256(repr([tools, EXTENSION_SUFFIXES[0]]).encode())  # That names the platform.
    for path, content in sorted(files.items()):
        digest.update(f"\0{path}\0{len(content)}\0".encode() + content)
    return f"{digest.hexdigest()[:32]}.cwasm"
