"""The latency of a small job in a Firecracker guest (cold-booted, restored, waiting in a pool), and of its loss."""

import argparse
import datetime as dt
import statistics
import sys
import threading
import time
from contextlib import suppress

from escalate import Engine, SandboxError
from escalate._sandboxes import exchange
from escalate._sandboxes.kinds.firecracker.launcher import FirecrackerLauncher
from exprlang import Limits
from restricted.wire import Job

SOURCE, ANSWER = "name.title()", "Ada"
MEMORY_BYTES = 256 << 20
TARGETS = {"restore": 3, "cold boot": 20}
_FILLING_SECONDS = 600
_IDLE_SECONDS = 2.0  # For the last guest's teardown, and the next one's rehearsal.


def job_of(source):
    return Job(
        source=source,
        now=dt.datetime.now(dt.UTC),
        missing_is_none=False,
        limits=Limits(),
        cpu_seconds=30.0,
        memory_bytes=MEMORY_BYTES,
        timeout=60.0,
        rows=[b'{"name":"ada"}'],
    )


def started_by(start):
    """Seconds from asking for a guest to having its answer."""
    job, began = job_of(SOURCE), time.perf_counter()
    guest = start()
    try:
        (answer,) = exchange.run_job(guest.channel, job)
        assert answer == ANSWER, answer
        return time.perf_counter() - began
    finally:
        guest.destroy()


def loss_noticed():
    """Seconds from killing Firecracker in the middle of a job to the caller's error."""
    guest = FirecrackerLauncher(memory_bytes=MEMORY_BYTES).launch()
    threading.Timer(_IDLE_SECONDS, guest.vmm.process.kill).start()
    killed = time.perf_counter() + _IDLE_SECONDS
    try:
        with suppress(SandboxError):
            exchange.run_job(guest.channel, job_of("while True:\n    pass\n1"))
        return time.perf_counter() - killed
    finally:
        guest.destroy()


def warm(engine):
    deadline = time.monotonic() + _FILLING_SECONDS
    while not engine._sandbox.counts().warm:
        if time.monotonic() > deadline:
            raise SandboxError("the pool did not fill")
        time.sleep(0.02)
    time.sleep(_IDLE_SECONDS)
    began = time.perf_counter()
    answer = engine.evaluate(SOURCE, {"name": "ada"})
    assert answer == ANSWER, answer
    return time.perf_counter() - began


def measure(boots, calls):
    launcher = FirecrackerLauncher(memory_bytes=MEMORY_BYTES)
    started_by(launcher.launch)  # Any building of the image or the snapshot is not measured.
    samples = {
        "cold boot": [started_by(launcher.machine().boot) for _ in range(boots)],
        "restore": [started_by(launcher.launch) for _ in range(calls)],
    }
    samples["killed"] = [loss_noticed()]
    with Engine(memory_bytes=MEMORY_BYTES, cpu_seconds=30) as engine:
        engine.evaluate(SOURCE, {"name": "ada"})
        samples["warm"] = [warm(engine) for _ in range(calls)]
    return samples


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.guests", description=__doc__)
    parser.add_argument("--boots", type=int, default=3, help="cold boots to time")
    parser.add_argument("--calls", type=int, default=9, help="restores, and warm calls, to time")
    arguments = parser.parse_args()
    if min(arguments.boots, arguments.calls) < 1:
        parser.error("--boots and --calls must be at least 1")
    try:
        samples = measure(arguments.boots, arguments.calls)
    except SandboxError as error:
        sys.exit(str(error))
    medians = {name: statistics.median(seconds) for name, seconds in samples.items()}
    for name, seconds in samples.items():
        spread = f"{min(seconds) * 1000:,.1f} to {max(seconds) * 1000:,.1f}"
        print(f"{name:<10} {medians[name] * 1000:>10,.1f} ms  (median of {len(seconds)}, {spread})")
    for name, target in TARGETS.items():
        ratio = medians[name] / medians["warm"]
        print(
            f"warm is {ratio:.1f} times faster than {name}: target {target}, {'met' if ratio >= target else 'MISSED'}"
        )


if __name__ == "__main__":
    main()
