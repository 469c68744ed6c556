"""Where installed packages are, found without importing them."""

import importlib.util
import os
from pathlib import Path

from escalate._errors import SandboxUnavailable


def package_path(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None or not os.path.isfile(spec.origin):
        raise SandboxUnavailable(f"A guest needs the files of the package `{name}`. Install exprlang again.")
    return Path(spec.origin).parent


def files_of(root: Path) -> list[Path]:
    """`root` if it is a file, else the files below it, without caches and hidden files."""
    if not root.is_dir():
        return [root]
    found = []
    for directory, subdirectories, names in os.walk(root):
        subdirectories[:] = [name for name in subdirectories if name != "__pycache__" and not name.startswith(".")]
        found += [Path(directory, name) for name in names if not name.startswith(".")]
    return sorted(found)
