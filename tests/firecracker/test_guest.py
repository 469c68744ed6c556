"""Real Firecracker with a test-only agent: what a restored guest holds once the guardrail is gone."""

import os
import time
from pathlib import Path

import pytest

from escalate._sandboxes.image import Layer, guest_layers, image_of
from escalate._sandboxes.image.cpio import PROGRAM, Entry
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.launcher import FirecrackerLauncher
from exprlang import FormulaError
from tests.firecracker.guests import ask, launched

pytestmark = [pytest.mark.vm, pytest.mark.usefixtures("nothing_is_left")]
VIRTIO_VSOCK = "0x0013"


@pytest.fixture(scope="module")
def unguarded():
    home = Home.locate()
    init = "#!/usr/bin/python3 -IBXutf8\n" + Path(__file__).with_name("unguarded_agent.py").read_text()
    overlay = Layer(init, lambda: [Entry("init", init.encode(), PROGRAM)])
    launcher = FirecrackerLauncher(memory_bytes=64 << 20)
    launcher._image = image_of([*guest_layers(home.kernel_modules()), overlay], home.images)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLANTED_ON_THE_HOST", "host-secret")
        launcher.launch().destroy()  # The snapshot is taken here.
        yield launcher


def answer(launcher, source, **limits):
    with launched(launcher) as guest:
        return ask(guest, source, **limits)


def test_without_the_guardrail_a_guest_finds_nothing_of_the_host_or_of_an_earlier_job(unguarded, tmp_path):
    (tmp_path / "host-secret").write_text("host-secret")

    for found in (answer(unguarded, "root:survey()"), answer(unguarded, "root:survey()")):
        assert found["planted"]
        assert [path for path in found["files"] if not path.startswith(("/usr/", "/lib", "/modules/"))] == ["/init"]
        assert not [path for path in found["files"] if "host-secret" in path or "/escalate/" in path]
        assert "host-secret" not in found["environment"]
        assert os.environ["PATH"] not in found["environment"]
        assert (found["network"], found["disks"], found["virtio"]) == (["lo"], [], [VIRTIO_VSOCK])


def test_guests_of_one_snapshot_differ_in_their_random_numbers_but_not_in_their_hash_seed(unguarded):
    source = "root:[os.urandom(16).hex(), random.random(), hash('text')]"
    kernel, python, hashes = zip(*(answer(unguarded, source) for _ in range(3)), strict=True)
    assert (len(set(kernel)), len(set(python)), len(set(hashes))) == (3, 3, 1)


def test_a_guest_takes_its_time_from_the_host_and_not_from_the_snapshot(unguarded, monkeypatch):
    year, real = 365 * 86400, time.time_ns
    with launched(unguarded) as guest:
        before = time.time()
        assert before - 2 < ask(guest, "time.time()") < time.time() + 2
    monkeypatch.setattr(time, "time_ns", lambda: real() + year * 10**9)
    assert answer(unguarded, "time.time()") == pytest.approx(time.time() + year, abs=60)


def test_a_real_sleep_ends_in_a_formula_error(unguarded):
    failure = answer(unguarded, "time.sleep(3600)", cpu_seconds=0.5)
    assert isinstance(failure, FormulaError)
    assert failure.code == "limit-timeout"
