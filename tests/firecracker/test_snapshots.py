"""The store of snapshots, with small files in place of a guest's."""

import os
import subprocess
import sys

import pytest

from escalate._sandboxes.kinds.firecracker import snapshots
from escalate._sandboxes.kinds.firecracker.boot import Machine
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.locks import locked

BUILDER = """
import sys, time
from pathlib import Path
from escalate._sandboxes.kinds.firecracker.snapshots import snapshot_of
def take(draft):
    (draft / "state").write_text("state")
    print("taking", flush=True)
    time.sleep(float(sys.argv[2]))
    (draft / "memory").write_text("memory")
print(snapshot_of("key", Path(sys.argv[1]), take, patience=60))
"""


def take(draft):
    for name in ("state", "memory"):
        (draft / name).write_text(name)


def get(directory, key="key", take=take):
    return snapshots.snapshot_of(key, directory, take, patience=0.2)


def builder(directory, seconds):
    return subprocess.Popen([sys.executable, "-c", BUILDER, directory, str(seconds)], stdout=subprocess.PIPE, text=True)


def test_processes_that_race_take_one_snapshot(tmp_path):
    racers = [builder(tmp_path, 0.5) for _ in range(3)]
    lines = [line for racer in racers for line in racer.communicate()[0].splitlines()]
    (snapshot,) = tmp_path.iterdir()
    assert sorted(lines) == [*[str(snapshot)] * 3, "taking"]


def test_a_killed_builder_leaves_no_snapshot_and_no_lock(tmp_path):
    with builder(tmp_path, 60) as process:
        assert process.stdout.readline() == "taking\n"
        process.kill()
    snapshot = get(tmp_path)
    assert list(tmp_path.iterdir()) == [snapshot]
    assert (snapshot / "memory").read_text() == "memory"


def test_only_a_builder_waits_for_the_lock_and_not_for_ever(tmp_path):
    snapshot = get(tmp_path)
    with locked(tmp_path, 1):
        assert get(tmp_path) == snapshot
        with pytest.raises(TimeoutError, match="another engine"):
            get(tmp_path, "other")


@pytest.mark.parametrize("name", ["state", "memory", "seal"])
@pytest.mark.parametrize(
    "damage", [os.unlink, lambda file: (file.chmod(0o644), os.truncate(file, 1), file.chmod(0o444))]
)
def test_a_damaged_snapshot_is_taken_again(tmp_path, name, damage):
    old = get(tmp_path)
    damage(old / name)
    assert [get(tmp_path)] == list(tmp_path.iterdir()) != [old]


def test_old_snapshots_are_pruned_and_recent_ones_spared(tmp_path):
    six = [get(tmp_path, str(number)) for number in range(6)]
    assert set(tmp_path.iterdir()) == set(six)
    for age, snapshot in enumerate(six):
        os.utime(snapshot, (age, age))
    kept = {get(tmp_path, "0"), get(tmp_path, "new"), *six[4:]}
    assert set(tmp_path.iterdir()) == kept


def test_the_key_follows_everything_that_a_snapshot_depends_on(tmp_path, monkeypatch):
    def key(image="one.cpio", memory_bytes=1 << 20):
        return Machine(home, tmp_path / image, memory_bytes=memory_bytes, timeout=1).key

    home = Home(tmp_path)
    home.firecracker.write_text("old")
    home.kernel.write_text("old")
    assert key() == key()
    keys = [key(), key(image="two.cpio"), key(memory_bytes=2 << 20)]
    for file in (home.firecracker, home.kernel):
        file.write_text("newer")
        keys.append(key())
    host = os.uname()
    monkeypatch.setattr(os, "uname", lambda: os.uname_result((*host[:2], "9.9", *host[3:])))
    keys.append(key())
    monkeypatch.setattr(snapshots, "_cpu", lambda: ["model name: another"])
    keys.append(key())
    assert len(set(keys)) == 7
