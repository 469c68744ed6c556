"""Builds the guest, in a process of its own, since that takes half a gigabyte and cannot be interrupted."""

import os
import shutil
import sys
from pathlib import Path

import componentize_py
from filelock import FileLock
from wasmtime import component

from escalate._files import replacing
from escalate._sandboxes.kinds.wasm import recipe
from escalate._sandboxes.pruning import unused
from restricted.wasm.runtime import new_engine


def main(target: Path, entry: Path) -> None:
    directory = target.parent
    with FileLock(directory / "lock"):
        if target.exists():
            return
        files = recipe.sources(entry)
        if recipe.name_of(files) != target.name:
            sys.exit("exprlang has changed on disk since this program started; start it again")
        for path in [*directory.glob("*.part"), *unused(directory.glob("*.cwasm"), kept=3)]:
            path.unlink(missing_ok=True)
        scratch = directory / "draft"
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            compiled = component.Component.from_file(new_engine(compiling=True), str(_componentize(files, scratch)))
            with replacing(target, 0o644) as file:
                file.write(compiled.serialize())
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _componentize(files: dict[str, bytes], scratch: Path) -> Path:
    stage, output = scratch / "stage", scratch / "guest.wasm"
    for name, content in files.items():
        (stage / name).parent.mkdir(parents=True, exist_ok=True)
        (stage / name).write_bytes(content)
    # Unless it is shown an empty environment, the tool adds whichever site-packages it can find.
    (scratch / "site-packages").mkdir()
    os.environ.update(dict.fromkeys(("VIRTUAL_ENV", "TMPDIR", "TMP"), str(scratch)))
    world = ["-d", stage / "restricted/wasm/guest/guest.wit", "-w", "guest"]
    sys.argv = [
        str(each) for each in ("componentize-py", "-q", *world, "componentize", "-p", stage, "app", "-o", output)
    ]
    componentize_py.script()
    return output
