"""One Firecracker process and its directory, jailed when we are root, unless that is turned off."""

import os
import shutil
import socket
import subprocess
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from escalate._sandboxes.kinds.firecracker import cgroups, orphans, output
from escalate._sandboxes.kinds.firecracker.home import Home, is_jailed

API_SOCKET = "api.sock"
FIRST_UID = 1_900_000_000  # The next 2**22 lie above the ranges that systemd and useradd give to containers.
_LOG = "log"
_OUTPUT_BYTES = 1 << 20
_ENDING_SECONDS = 2.0
_DYING_SECONDS = 30.0

# The shell becomes the jailer, and the jailer Firecracker. A uid made from that one process id is unique among all
# live guests, orphans included, with no register to keep.
_WITH_OWN_UID = f'id=$(({FIRST_UID} + $$)); exec "$0" --uid "$id" --gid "$id" "$@"'


class Vmm:
    """Firecracker knows its files by bare names, which mean the same with and without a jail, and in a snapshot."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._is_jailed = is_jailed()
        self._handles: list[int | socket.socket] = []
        self._undo = ExitStack()
        self._undo.callback(_close_all, self._handles)
        self._release = weakref.finalize(self, self._undo.close)
        self._release.atexit = False  # The pool sees to that, after it has stopped the launches under way.
        _live.add(self)

    def start(self, *, memory_limit: int, console: bool = False, arguments: Sequence[str] = ()) -> None:
        """Whether or not this succeeds, `destroy` undoes it."""
        self.directory, lease = orphans.claim_directory(self._home)
        self._handles.append(lease)
        self._undo.callback(orphans.clear, self.directory)
        self._root = self.directory / "root"
        self._root.mkdir()
        self._root_descriptor = os.open(self._root, os.O_PATH | os.O_DIRECTORY)
        self._handles.append(self._root_descriptor)
        writer = self._open_log()
        try:
            self.process = subprocess.Popen(
                [*self._command(memory_limit), *arguments],
                cwd=self._root,
                env={},
                stdin=subprocess.DEVNULL,
                stdout=writer if console else subprocess.DEVNULL,  # The serial port, which a guest can turn back on.
                stderr=writer,
                start_new_session=True,
            )
            self._undo.callback(_kill, self.process)
        finally:
            os.close(writer)

    def share(self, file: Path, name: str) -> str:
        """Let Firecracker read `file` as `name`."""
        target = self._root / name
        if not self._is_jailed:
            target.symlink_to(file)
            return name
        try:
            os.link(file.resolve(), target)
        except OSError:  # It is on another file system.
            shutil.copyfile(file, target)
            target.chmod(0o444)
        return name

    def take(self, name: str, target: Path) -> None:
        """Take over a file that Firecracker wrote. Only for one whose guest has run no submission."""
        shutil.move(self._root / name, target)
        os.chown(target, os.geteuid(), os.getegid())

    def adopt(self, channel: socket.socket) -> socket.socket:
        """Close `channel` along with the rest."""
        self._handles.append(channel)
        return channel

    def socket_path(self, name: str) -> str:
        """A way to one of Firecracker's sockets that fits in 107 bytes, however long the real path is."""
        return f"/proc/self/fd/{self._root_descriptor}/{name}"

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def output(self) -> str:
        """What the jailer, Firecracker and any console have written since the last call."""
        try:
            return os.read(self._output, _OUTPUT_BYTES).decode(errors="replace")
        except BlockingIOError:
            return ""

    def last_words(self) -> str:
        """How it ended, if it has, and the end of its output, on lines of their own. Call before `destroy`."""
        if not self._release.alive:
            return ""
        endings = []
        with suppress(subprocess.TimeoutExpired):  # Its sockets close a moment before it can be waited for.
            endings.append(output.ending(self.process.wait(_ENDING_SECONDS)))
        return "\n".join([*endings, *output.tail(self.output())])

    def destroy(self) -> None:
        if self._release.detach():  # Calling it would do nothing once the interpreter has begun to exit.
            self._undo.close()

    def disown(self) -> None:
        """In a forked child: close what was inherited, and leave the guest to the parent."""
        self._release.detach()
        _close_all(self._handles)
        if hasattr(self, "process"):
            self.process.returncode = 0  # Not this process's child, so not to be waited for.

    def _open_log(self) -> int:
        """A pipe, read only to explain a failure. Firecracker drops what does not fit, which bounds the output.

        It has a name, since Firecracker would otherwise log to standard output, which is the guest's serial port.
        """
        path = self._root / _LOG
        os.mkfifo(path)
        path.chmod(0o666)  # For the jail's uid, which is not known yet. No other user can enter `guests`.
        self._output = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        self._handles.append(self._output)
        return os.open(path, os.O_WRONLY | os.O_NONBLOCK)

    def _command(self, memory_limit: int) -> list[str | Path]:
        home, identity = self._home, ["--id", self.directory.name]
        options = ["--api-sock", API_SOCKET, "--log-path", _LOG, "--level", "Error"]
        if not self._is_jailed:
            return [home.firecracker, *identity, *options]
        jail: list[str | Path] = [*identity, "--exec-file", home.firecracker, "--chroot-base-dir", home.guests]
        if not cgroups.turned_off():
            if not (hierarchies := cgroups.host_cgroups()):
                raise OSError("the cgroup controllers for memory and CPU are not mounted")
            jail += hierarchies.jailer_options(memory_limit)
        return ["/bin/sh", "-c", _WITH_OWN_UID, home.jailer, *jail, "--", *options]


def _kill(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(subprocess.TimeoutExpired):  # It is stuck in the kernel, and a later start reaps it.
        process.wait(_DYING_SECONDS)


def _close_all(handles: list[int | socket.socket]) -> None:
    while handles:
        handle = handles.pop()
        if isinstance(handle, int):
            os.close(handle)
        else:
            handle.close()


def _disown_all() -> None:
    """Also guests that were still starting, which no pool knows of: a child must not keep them looking owned."""
    for vmm in list(_live):
        vmm.disown()


_live: "weakref.WeakSet[Vmm]" = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
