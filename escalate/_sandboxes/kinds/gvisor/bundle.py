"""The guest image as `runsc` takes it: a directory, named by what it was made from, with `root/` and `config.json`."""

import hashlib
import json
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from escalate._sandboxes.cancellation import current_launch
from escalate._sandboxes.image import LOADER_VARIABLES, PYTHON, Layer
from escalate._sandboxes.image.cpio import Entry
from escalate._sandboxes.locks import locked
from escalate._sandboxes.pruning import mark_used, unused

_NOBODY = 65534
_BUILD_SECONDS = 600.0
_CONFIG = json.dumps(
    {
        "ociVersion": "1.0.0",
        "hostname": "guest",
        "root": {"path": "root", "readonly": True},
        "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"}],
        "linux": {"namespaces": [{"type": kind} for kind in ("pid", "network", "ipc", "uts", "mount")]},
        "process": {
            "args": [PYTHON, "-IBXutf8", "-c", "from restricted.contained import main; main()"],
            "env": LOADER_VARIABLES.split(),
            "cwd": "/",
            "user": {"uid": _NOBODY, "gid": _NOBODY},
            "capabilities": {},
            "noNewPrivileges": True,
        },
    }
)


def bundle_of(layers: Sequence[Layer], directory: Path) -> Path:
    """Built in `directory` unless it is there already. It appears only when whole."""
    stamps = repr([_CONFIG, *(layer.stamp for layer in layers)])
    bundle = directory / hashlib.sha256(stamps.encode()).hexdigest()[:32]
    if not bundle.exists():
        directory.mkdir(exist_ok=True)
        with locked(directory, _BUILD_SECONDS):
            if not bundle.exists():
                _build(layers, bundle)
    mark_used(bundle)
    return bundle


def _build(layers: Sequence[Layer], bundle: Path) -> None:
    draft = bundle.with_name("draft")
    shutil.rmtree(draft, ignore_errors=True)
    for old in unused(bundle.parent.iterdir(), kept=3):
        shutil.rmtree(old.rename(draft))  # So that half of one never passes for a bundle.
    try:
        for layer in layers:
            for entry in layer.entries():
                current_launch().check()
                _write(entry, draft / "root" / entry.path)
        for path in draft.rglob("*"):
            if path.is_dir():
                path.chmod(0o755)  # Whatever the umask is, since the guest is another user.
        (draft / "config.json").write_text(_CONFIG)
        draft.rename(bundle)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write(entry: Entry, path: Path) -> None:
    """Devices are left out: gVisor has its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISDIR(entry.mode):
        path.mkdir(exist_ok=True)
        return
    path.unlink(missing_ok=True)  # A later layer wins.
    if stat.S_ISLNK(entry.mode):
        path.symlink_to(entry.content.decode())
    elif stat.S_ISREG(entry.mode):
        path.write_bytes(entry.content)
        path.chmod(stat.S_IMODE(entry.mode))
