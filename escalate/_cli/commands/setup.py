"""`exprlang setup`: install and build what a sandbox needs."""

from pathlib import Path
from typing import Annotated

import typer

from escalate._cli.options.shared import ModulesOption
from escalate._cli.output.messages import ExitCode, complain, reported, tell
from escalate._errors import SandboxError
from escalate._sandboxes import kinds
from escalate._sandboxes.guest import Prepared
from escalate._sandboxes.kinds.firecracker.download import SetupFailed
from escalate._sandboxes.kinds.firecracker.home import Home, is_jailed
from escalate._sandboxes.kinds.firecracker.host import check_jailer
from escalate._sandboxes.kinds.firecracker.install import LocalFiles, install
from escalate._sandboxes.kinds.firecracker.launcher import guest_image

_ANY_MEMORY_BYTES = 256 << 20


def setup(
    sandbox: Annotated[str, typer.Option(metavar="NAME", help="The sandbox to prepare.")] = kinds.DEFAULT,
    packages: ModulesOption = None,
    firecracker: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A Firecracker binary, in place of the download.")
    ] = None,
    jailer: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="The jailer of the same version.")
    ] = None,
    kernel: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A guest kernel: vmlinux, bzImage or Image.")
    ] = None,
    modules: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="That kernel's lib/modules/VERSION directory.")
    ] = None,
) -> None:
    """Install Firecracker, its jailer and a guest kernel, and build the guest image; or build another sandbox's."""
    try:
        imported = kinds.checked_modules(sandbox, packages or ())
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    if sandbox != kinds.DEFAULT:
        if firecracker or jailer or kernel or modules:
            raise typer.BadParameter(f"--firecracker, --jailer, --kernel and --modules are only for {kinds.DEFAULT}")
        with reported():
            _prepare(sandbox, imported)
        return
    if jailer and not firecracker:
        raise typer.BadParameter("--jailer needs --firecracker, of the same version")
    if firecracker and not jailer and is_jailed():
        raise typer.BadParameter("root runs Firecracker under its jailer, so --firecracker needs --jailer")
    if modules and not kernel:
        raise typer.BadParameter("--modules needs the --kernel that they were built for")
    home = Home.locate()
    try:
        if (finding := check_jailer(home)).status == "failed":
            raise SetupFailed(f"{finding.detail}. {finding.fix}")
        install(home, LocalFiles(firecracker, jailer, kernel, modules), tell)
        tell(f"Built the guest image {guest_image(home, imported)}")
    except (SetupFailed, SandboxError, OSError) as error:
        complain(str(error))
        raise typer.Exit(ExitCode.SANDBOX) from None
    tell("Run `exprlang doctor` to boot a guest.")


def _prepare(sandbox: str, modules: tuple[str, ...]) -> None:
    launcher = kinds.launcher_for(sandbox, memory_bytes=_ANY_MEMORY_BYTES, modules=modules)
    if isinstance(launcher, Prepared):
        tell(f"The guest is in {launcher.prepare(tell)}")
    tell(f"Run `exprlang doctor --sandbox {sandbox}` to start a guest.")
