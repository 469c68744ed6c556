"""What the launcher offers and says when no microVM starts, and how much memory it gives one."""

import platform
import re

import pytest

from escalate import SandboxUnavailable
from escalate._extras import install_command, missing_for_wasm
from escalate._sandboxes.image import Layer, guest_layers, image_of
from escalate._sandboxes.image.cpio import Entry
from escalate._sandboxes.kinds.firecracker import host, launcher, make_launcher
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.vmm import Vmm
from tests.firecracker.guests import MEMORY, ask, launched

DYING = """#!/bin/sh
while [ "$1" != --log-path ]; do shift; done
seq 100 >"$2"
printf 'the \\033cause\\n' >&2
echo serial
exit 7
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPRLANG_HOME", str(tmp_path))
    return Home(tmp_path)


@pytest.mark.parametrize(("machine", "flags"), [("riscv64", ""), ("x86_64", "fpu"), ("x86_64", "vmx")])
def test_without_kvm_the_choices_begin_with_what_runs_anywhere(home, monkeypatch, machine, flags):
    (home.path / "cpuinfo").write_text(f"flags : {flags}\n")
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(host, "_CPU_INFO", home.path / "cpuinfo")
    monkeypatch.setattr(host, "_KVM", home.path / "kvm")
    with pytest.raises(SandboxUnavailable) as caught:
        make_launcher(memory_bytes=MEMORY).launch()

    for choices in (str(caught.value).partition("\n")[2], make_launcher(memory_bytes=MEMORY).diagnose()[0].fix):
        assert re.findall("(?<=--sandbox )[a-z]+|KVM", choices) == ["wasm", "gvisor", "KVM", "process"]
        assert (install_command("wasm") in choices) == bool(missing_for_wasm())


def test_a_death_gives_its_status_and_a_clean_tail_without_the_serial_port(home, monkeypatch):
    monkeypatch.setenv("EXPRLANG_JAILER", "off")
    home.firecracker.write_text(DYING)
    home.firecracker.chmod(0o755)
    vmm = Vmm(home)
    try:
        vmm.start(memory_limit=MEMORY)
        vmm.process.wait()
        lines = vmm.last_words().splitlines()
        assert lines == ["Firecracker exited with status 7", *map(str, range(90, 101)), "the cause"]
    finally:
        vmm.destroy()
    assert vmm.last_words() == ""


@pytest.mark.parametrize(("modules", "mib"), [((), 512), (("numpy",), 532)])
def test_only_modules_add_to_a_guests_memory(home, monkeypatch, modules, mib):
    asked = []

    def layers(kernel_modules, *, modules):
        asked.append(modules)
        return [Layer("ballast", lambda: [Entry("ballast", bytes((10 << 20) - 4096))])]

    monkeypatch.setattr(launcher, "guest_layers", layers)
    assert make_launcher(memory_bytes=MEMORY, modules=modules).machine()._mib == mib
    assert asked == [modules]


@pytest.mark.vm
def test_an_image_with_large_modules_boots_however_little_a_formula_may_use(tmp_path):
    ballast = Layer("ballast", lambda: [Entry("usr/ballast", bytes(120 << 20))])
    roomy = make_launcher(memory_bytes=1 << 20, modules=("ballast",))
    roomy._image = image_of([ballast, *guest_layers(Home.locate().kernel_modules())], tmp_path)
    with launched(roomy) as guest:
        assert ask(guest) == "OK"
