"""Root in a container: what the jailer lacks is named, and running without it can be asked for."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from escalate._sandboxes.kinds.firecracker.cgroups import host_cgroups
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.host import check_jailer
from escalate._sandboxes.kinds.firecracker.privileges import CAPABILITIES, lacking_privileges
from tests.firecracker.containers import NO_PIVOT_ROOT, examine, failures, keeping
from tests.firecracker.guests import needs_root

pytestmark = needs_root
OWN_USERS = ["unshare", "--user", "--map-root-user"]


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPRLANG_HOME", str(tmp_path))
    monkeypatch.delenv("EXPRLANG_JAILER", raising=False)
    if found := lacking_privileges():
        pytest.skip(found.detail)
    return Home(tmp_path)


@pytest.mark.parametrize("dropped", [["SYS_ADMIN"], ["MKNOD", "CHOWN"], ["SETUID", "KILL"], ["SETGID", "DAC_OVERRIDE"]])
def test_each_missing_capability_is_named(empty_home, dropped):
    findings, _ = examine(["setpriv", "--bounding-set", ",".join(f"-{name.lower()}" for name in dropped)])
    jailer = findings["jailer"]
    assert jailer.status == "failed"
    assert re.findall(r"CAP_(\w+)", jailer.detail) == re.findall(r"--cap-add (\w+)", jailer.fix) == dropped
    assert "EXPRLANG_JAILER=off" in jailer.fix


def test_root_of_a_user_namespace_is_told_so(empty_home):
    if subprocess.run([*OWN_USERS, "true"], capture_output=True).returncode:
        pytest.skip("there are no user namespaces here")
    jailer = examine(OWN_USERS)[0]["jailer"]
    assert jailer.status == "failed"
    assert "user namespace" in jailer.detail


def test_setup_needs_no_privileges_so_that_an_image_can_be_built(empty_home):
    elf = empty_home.path / "elf"
    elf.write_bytes(b"\x7fELF")
    files = ["--firecracker", elf, "--jailer", elf, "--kernel", elf]
    command = [*keeping(["DAC_OVERRIDE"]), Path(sys.executable).with_name("exprlang"), "setup", *files]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("setting", "status", "needed"), [("off", "warning", False), ("0", "ok", True)])
def test_only_the_word_off_does_without_the_jailer(empty_home, monkeypatch, setting, status, needed):
    monkeypatch.setenv("EXPRLANG_JAILER", setting)
    assert (check_jailer(empty_home).status, empty_home.jailer in empty_home.missing()) == (status, needed)


def test_unjailed_root_still_runs_nothing_that_others_can_change(empty_home, monkeypatch):
    monkeypatch.setenv("EXPRLANG_JAILER", "off")
    empty_home.path.chmod(0o777)
    assert check_jailer(empty_home).status == "failed"


@pytest.mark.vm
def test_the_capabilities_that_are_asked_for_are_enough():
    findings, error = examine(keeping(CAPABILITIES))
    assert (failures(findings), error) == ([], "")


@pytest.mark.vm
def test_a_filter_on_pivot_root_is_blamed_and_not_the_kernel():
    findings, error = examine(prelude=NO_PIVOT_ROOT)
    (jailer,) = failures(findings)
    assert re.search("the jailer cannot make a jail.*pivot", jailer.detail, re.IGNORECASE)
    assert "seccomp=unconfined" in jailer.fix
    assert jailer.detail in error
    assert "EXPRLANG_JAILER=off" in error
    assert not list(Home.locate().guests.glob("*/*"))


@pytest.mark.vm
def test_too_low_a_limit_on_open_files_gets_its_own_fix():
    findings, error = examine(["prlimit", "--nofile=1024", *keeping(CAPABILITIES)])
    assert "ulimit -n 2048" in findings["jailer"].fix
    assert "ulimit -n 2048" in error
    assert "RUST_BACKTRACE" not in error


@pytest.mark.vm
def test_with_the_jailer_off_root_needs_no_capability_and_is_warned():
    findings, error = examine(keeping([]), EXPRLANG_JAILER="off")
    assert (failures(findings), error) == ([], "")
    assert (findings["jailer"].status, findings["microVM guest"].status) == ("warning", "ok")


@pytest.fixture
def in_own_cgroup():
    """Gives a wrapper that runs a shell command and then its arguments, with a new cgroup as their root."""
    if host_cgroups().version != 2:
        pytest.skip("this needs version 2 of cgroups")
    (top,) = host_cgroups().mounts
    (top / "cgroup.subtree_control").write_text("+memory +cpu")
    (own := top / f"exprlang-test-{os.getpid()}").mkdir()
    enter = ["sh", "-ec", f'echo $$ >{own}/cgroup.procs; exec "$@"', "sh", "unshare", "--cgroup", "--mount"]
    yield lambda first: [*enter, "sh", "-ec", f'umount {top}; mount -t cgroup2 none {top}; {first}; exec "$@"', "sh"]
    for directory, _, _ in os.walk(own, topdown=False):
        os.rmdir(directory)


@pytest.mark.vm
def test_an_occupied_cgroup_is_named_and_its_fix_works(in_own_cgroup):
    findings, error = examine(in_own_cgroup("true"))
    (cgroups,) = failures(findings)
    assert cgroups.subject == "cgroups"
    assert cgroups.detail in error

    findings, error = examine(in_own_cgroup(cgroups.fix.split("`")[1]))
    assert (failures(findings), error) == ([], "")
