"""Getting to a guest that waits for its job: by a cold boot, or from the snapshot of one."""

import errno
import math
import os
import shutil
import socket
import textwrap
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from escalate._sandboxes.image import LOADER_VARIABLES
from escalate._sandboxes.kinds.firecracker.connect import VSOCK_SOCKET, Api, BootFailed, Greeted, connect_to_agent
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.snapshots import MEMORY, STATE, key_of
from escalate._sandboxes.kinds.firecracker.vmm import Vmm

_MIB = 1 << 20
_OVERHEAD_MIB = 256  # The kernel, the unpacked image, the agent, and the largest job once decoded.
_VMM_MIB = 64  # For Firecracker itself. The host's page tables for the guest get 1/128 of its size more.
_GUEST_CID = 3
_KERNEL_ARGUMENTS = (
    "reboot=k panic=-1 quiet random.trust_cpu=on "
    # The rest skips probes and self-tests of things that a guest does not have.
    "pci=off i8042.noaux i8042.nomux i8042.nopnp i8042.dumbkbd swiotlb=noforce cryptomgr.notests"
)


class RestoreFailed(BootFailed):
    """Firecracker started, so the snapshot may be to blame."""


@dataclass(frozen=True, slots=True)
class FirecrackerGuest:
    vmm: Vmm
    channel: socket.socket
    missing: tuple[str, ...]

    def last_words(self) -> str:
        """Why it was lost, as far as Firecracker says. Nothing of the guest's serial port is in it."""
        return self.vmm.last_words()

    def destroy(self) -> None:
        self.vmm.destroy()

    def disown(self) -> None:
        self.vmm.disown()


class Machine:
    """One kind of guest, whose only device is a vsock. Each step has `timeout` seconds."""

    def __init__(self, home: Home, image: Path, *, memory_bytes: int, timeout: float) -> None:
        self._home, self._image, self._timeout = home, image, timeout
        self._mib = math.ceil(memory_bytes / _MIB) + _OVERHEAD_MIB

    @property
    def key(self) -> str:
        return key_of(self._home, self._image, f"{self._mib} {self._kernel_arguments(console=False)}")

    def boot(self, *, console: bool = False) -> FirecrackerGuest:
        """`console` is for guests that will run no submission."""
        with self._starting(self._mib, console=console) as vmm:
            return _guest(vmm, self._boot(vmm, console=console))

    def take_snapshot(self, directory: Path) -> None:
        """Boot a guest that never gets a job, and save it."""
        if shutil.disk_usage(directory).free < self._mib * _MIB:
            raise OSError(errno.ENOSPC, f"{os.strerror(errno.ENOSPC)} for a snapshot of {self._mib} MiB")
        with self._starting(2 * self._mib) as vmm:  # The file's pages count against the writer's limit.
            self._boot(vmm, for_snapshot=True).channel.close()
            with closing(Api(vmm, self._deadline())) as api:
                api.patch("/vm", state="Paused")
                api.put("/snapshot/create", snapshot_type="Full", snapshot_path=STATE, mem_file_path=MEMORY)
            for name in (STATE, MEMORY):
                vmm.take(name, directory / name)
        vmm.destroy()

    def restore(self, snapshot: Path) -> FirecrackerGuest:
        deadline = self._deadline()
        with self._starting(self._mib) as vmm, closing(Api(vmm, deadline)) as api:
            api.wait()
            try:
                state, memory = (vmm.share(snapshot / name, name) for name in (STATE, MEMORY))
                backend = {"backend_type": "File", "backend_path": memory}
                api.put("/snapshot/load", snapshot_path=state, mem_backend=backend, resume_vm=True)
                return _guest(vmm, connect_to_agent(vmm, deadline))
            except (BootFailed, FileNotFoundError) as failure:
                raise RestoreFailed(str(failure)) from None

    def _boot(self, vmm: Vmm, *, console: bool = False, for_snapshot: bool = False) -> Greeted:
        deadline = self._deadline()
        with closing(Api(vmm, deadline)) as api:
            api.put("/machine-config", vcpu_count=1, mem_size_mib=self._mib)
            api.put(
                "/boot-source",
                kernel_image_path=vmm.share(self._home.kernel, "kernel"),
                initrd_path=vmm.share(self._image, "image"),
                boot_args=self._kernel_arguments(console=console),
            )
            api.put("/vsock", guest_cid=_GUEST_CID, uds_path=VSOCK_SOCKET)
            api.put("/actions", action_type="InstanceStart")
        return connect_to_agent(vmm, deadline, for_snapshot=for_snapshot)

    @contextmanager
    def _starting(self, mib: int, *, console: bool = False) -> Iterator[Vmm]:
        """A Firecracker that outlives the block only if the block succeeds."""
        vmm = Vmm(self._home)
        try:
            vmm.start(memory_limit=(mib + mib // 128 + _VMM_MIB) * _MIB, console=console)
            try:
                yield vmm
            except BootFailed as failure:
                words = textwrap.indent(vmm.last_words(), "    ")
                raise type(failure)(f"{failure}\n{words}".rstrip()) from None
        except BaseException:
            vmm.destroy()
            raise

    def _kernel_arguments(self, *, console: bool) -> str:
        arguments = [_KERNEL_ARGUMENTS, LOADER_VARIABLES, "console=ttyS0" if console else "8250.nr_uarts=0"]
        return " ".join(arguments if self._home.kernel_modules() else [*arguments, "nomodule"])

    def _deadline(self) -> float:
        return time.monotonic() + self._timeout


def _guest(vmm: Vmm, greeted: Greeted) -> FirecrackerGuest:
    return FirecrackerGuest(vmm, vmm.adopt(greeted.channel), greeted.missing)
