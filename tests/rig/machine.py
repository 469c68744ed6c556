"""Runs one command in the emulated host, which sees chosen directories of this machine at their usual paths."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from escalate._sandboxes.image.cpio import PROGRAM, Entry, archive
from escalate._sandboxes.kinds.firecracker.kernel import decompressed
from tests.rig.parts import RigUnavailable, debian_kernel, virtiofsd

HOME_INSIDE = "/var/lib/exprlang"
_MEMORY = "4G"
_MODULES = "virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci fuse virtiofs irqbypass ccp kvm"
_SYSTEM = [Path("/", name) for name in ("bin", "etc", "lib", "lib64", "sbin", "usr")]
_KERNEL_ARGUMENTS = "console=ttyS0 quiet panic=-1 reboot=t mitigations=off cryptomgr.notests init_on_alloc=0"


def run(command, *, home, readable, writable, environment):
    """Streams the command's output and gives its exit status. `home` is what `exprlang setup` would have made."""
    readable = [*readable, *(path for path in _SYSTEM if path.exists() and not path.is_symlink())]
    shares = _shares(readable, [*writable, home.path])
    with tempfile.TemporaryDirectory(prefix="rig-") as name, ExitStack() as processes:
        scratch = Path(name)
        exchange = scratch / "exchange"
        exchange.mkdir()
        (exchange / "prepare.sh").write_text(_preparation(shares, home))
        (exchange / "command.sh").write_text(_command_script(command, environment))
        log = processes.enter_context(open(scratch / "log", "ab"))

        def start(arguments):
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *arguments], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
            processes.callback(process.wait)
            processes.callback(process.kill)
            return process

        server = start(_file_server(scratch, shares))
        while not (scratch / "socket").exists() and server.poll() is None:
            time.sleep(0.01)
        _relay(start(_emulator(scratch)), exchange)
        if not (exchange / "status").exists():
            raise RigUnavailable(f"the emulated host stopped early:\n{(scratch / 'log').read_text()[-4000:]}")
        return int((exchange / "status").read_text())


def _shares(readable, writable):
    """Whether each directory may be written, parents first."""
    return dict(sorted((dict.fromkeys(readable, False) | dict.fromkeys(writable, True)).items()))


def _file_server(scratch, shares):
    """virtiofsd, in a mount namespace where it sees nothing but the shares."""
    tree = scratch / "tree"
    mounts = [(scratch / "exchange", "rig", True)]
    mounts += [(path, str(number), may_write) for number, (path, may_write) in enumerate(shares.items())]
    steps = []
    for source, name, may_write in mounts:
        (tree / name).mkdir(parents=True)
        steps.append(["mount", "--bind", "-o", "rw" if may_write else "ro", source, tree / name])
    options = ["-o", f"source={tree}", "-o", "cache=always", "-o", "sandbox=chroot", "--thread-pool-size=0"]
    steps.append(["exec", virtiofsd(), f"--socket-path={scratch / 'socket'}", *options])
    if os.geteuid() != 0:  # It keeps a pid file under /var/run.
        steps.insert(-1, ["mount", "-t", "tmpfs", "run", "/run"])
    return ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"]), "sh", "-ec", _script(steps)]


def _preparation(shares, home):
    """The part of the emulated host's start-up that differs between runs. It runs in the new root."""
    steps = [["ln", "-s", os.readlink(path), f".{path}"] for path in _SYSTEM if path.is_symlink()]
    for number, path in enumerate(shares):
        steps += [["mkdir", "-p", f".{path}"], ["mount", "--bind", f"/host/{number}", f".{path}"]]
    # Jails need device nodes, so the home is in memory. Images stay outside, where they are built at full speed.
    files = [f".{path}" for path in (home.firecracker, home.jailer, home.kernel, home.modules)]
    steps += [["mkdir", "-p", f".{HOME_INSIDE}/images"], ["cp", "-r", *files, f".{HOME_INSIDE}"]]
    steps.append(["mount", "--bind", f".{home.images}", f".{HOME_INSIDE}/images"])
    return _script(steps)


def _command_script(command, environment):
    variables = [f"{name}={value}" for name, value in environment.items()]
    return _script([["set", "-e"], ["cd", Path.cwd()], ["exec", "/usr/bin/env", "-i", *variables, *command]])


def _script(steps):
    return "".join(shlex.join(map(str, step)) + "\n" for step in steps)


def _emulator(scratch):
    kernel, modules = debian_kernel()
    (scratch / "initramfs").write_bytes(archive(_initramfs(modules)))
    return [
        *["qemu-system-x86_64", "-accel", "tcg", "-cpu", "EPYC,+svm,+npt", "-M", "q35,memory-backend=memory,sata=off"],
        *["-m", _MEMORY, "-object", f"memory-backend-memfd,id=memory,size={_MEMORY},share=on"],
        *["-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot", "-nic", "none"],
        *["-chardev", f"socket,id=files,path={scratch / 'socket'}"],
        *["-device", "vhost-user-fs-pci,chardev=files,tag=host"],
        *["-kernel", kernel, "-initrd", scratch / "initramfs", "-append", _KERNEL_ARGUMENTS],
    ]


def _initramfs(modules):
    yield Entry("init", Path(__file__).with_name("init.sh").read_bytes(), PROGRAM)
    yield Entry("busybox", Path("/bin/busybox").read_bytes(), PROGRAM)
    available = {path.name.partition(".")[0]: path for path in modules.rglob("*.ko*")}
    for position, name in enumerate([*_MODULES.split(), "kvm-amd"]):
        if path := available.get(name):  # Otherwise it is built in.
            yield Entry(f"modules/{position:02}-{name}.ko", decompressed(path.read_bytes(), path))


def _relay(emulator, exchange):
    """Copies the command's output to ours as it grows, until the emulator ends."""
    with open(exchange / "stdout", "a+b") as output, open(exchange / "stderr", "a+b") as errors:
        output.seek(0)
        errors.seek(0)
        running = True
        while running:
            time.sleep(0.05)
            running = emulator.poll() is None
            for source, target in ((output, sys.stdout.buffer), (errors, sys.stderr.buffer)):
                target.write(source.read())
                target.flush()
