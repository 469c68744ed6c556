"""Real Firecracker: what confines it on the host."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from escalate._sandboxes.kinds.firecracker.boot import Machine
from escalate._sandboxes.kinds.firecracker.cgroups import host_cgroups
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.launcher import FirecrackerLauncher, guest_image
from escalate._sandboxes.kinds.firecracker.vmm import FIRST_UID
from tests.firecracker.guests import MEMORY, ask, copy_of_home, launched, needs_root

pytestmark = [pytest.mark.vm, pytest.mark.usefixtures("nothing_is_left")]
NOBODY = 65534
UNJAILED = """
import escalate
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.host import check_jailer
with escalate.Engine(memory_bytes=64 << 20, cpu_seconds=30, warm=0) as engine:
    print(engine.evaluate("'ada'.title()"), check_jailer(Home.locate()))
"""


def status_of(process):
    return dict(re.findall(r"(\w+):[ \t]*(.*)", (process / "status").read_text()))


@needs_root
def test_each_guest_has_its_own_uid_a_chroot_seccomp_and_no_serial_output():
    with launched() as first, launched() as second:
        uids = set()
        for guest in (first, second):
            process = Path(f"/proc/{guest.vmm.process.pid}")
            status = status_of(process)
            (uid,) = set(map(int, f"{status['Uid']} {status['Gid']}".split()))
            uids.add(uid)
            assert (status["Name"], int(status["CapEff"], 16), status["Groups"]) == ("firecracker", 0, "")
            threads = [found for found in map(status_of, process.glob("task/*")) if "kvm" not in found["Name"]]
            assert len(threads) >= 3
            assert {(thread["Seccomp"], thread["NoNewPrivs"]) for thread in threads} == {("2", "1")}
            assert (process / "root").samefile(guest.vmm.directory / "root")
            assert (process / "fd/1").samefile(os.devnull)
            for name in ("state", "memory"):
                shared = (process / "root" / name).stat()
                assert (shared.st_uid, shared.st_mode & 0o222) == (0, 0)
        assert len(uids) == 2
        assert min(uids) > FIRST_UID


@needs_root
def test_cgroups_limit_the_memory_and_cpu_of_a_guest():
    names = ("memory.max", "memory.limit_in_bytes", "cpu.max", "cpu.cfs_quota_us")
    with launched() as guest:
        cgroups = host_cgroups().of(guest.vmm.directory.name)
        for cgroup in cgroups:
            assert (cgroup / "cgroup.procs").read_text().split().count(str(guest.vmm.process.pid)) == 1
        memory, cpu = (file.read_text() for name in names for each in cgroups if (file := each / name).exists())
        assert int(memory) == (512 + 4 + 64) << 20
        assert set(cpu.split()) == {"100000"}
        assert ask(guest) == "OK"


@needs_root
def test_a_user_who_is_not_root_runs_firecracker_unjailed_and_is_told():
    guest_image(Home.locate())
    with tempfile.TemporaryDirectory() as name:
        home = copy_of_home(Path(name))
        home.jailer.unlink()
        os.chown(name, NOBODY, NOBODY)
        done = subprocess.run(
            [sys.executable, "-c", UNJAILED],
            env=os.environ | {"EXPRLANG_HOME": name},
            user=NOBODY,
            group=NOBODY,
            extra_groups=[os.stat("/dev/kvm").st_gid],
            capture_output=True,
            text=True,
        )
        assert re.match(r"Ada .*'warning'.*unjailed", done.stdout), done.stderr
        assert not list(home.guests.glob("*/*"))


def test_doctor_boots_a_guest_restores_one_and_runs_a_formula():
    findings = {finding.subject: finding for finding in FirecrackerLauncher(memory_bytes=MEMORY).diagnose()}
    assert (findings["guest"].status, findings["snapshot"].status) == ("ok", "ok")
    assert (findings["microVM guest"].status, findings["microVM guest"].detail) == ("ok", "ran a formula")
    assert findings["seccomp"].detail == "in force"
    assert findings["version"].detail.startswith("Firecracker v1.")


def test_doctor_notes_a_layer_that_the_guests_kernel_lacks(monkeypatch):
    arguments = Machine._kernel_arguments
    monkeypatch.setattr(Machine, "_kernel_arguments", lambda *a, **k: f"{arguments(*a, **k)} lsm=capability")
    findings = {finding.subject: finding for finding in FirecrackerLauncher(memory_bytes=MEMORY).diagnose()}
    assert (findings["Landlock"].status, findings["microVM guest"].status) == ("ok", "ok")
    assert findings["Landlock"].detail.startswith("not available")
