"""The sandboxes that need no KVM, each against the process sandbox. They take turns, so that load falls on all."""

import shutil
import statistics
import time
from contextlib import ExitStack

from escalate import Engine
from tests.bench.escalation import batch_seconds, call_milliseconds, warm_call_milliseconds
from tests.bench.report import Figure, table

_ROWS = 100_000
_TARGETS = {"wasm": (3, 4), "gvisor": (None, None)}


def sandboxes():
    names = ["process", "wasm", *["gvisor"] * bool(shutil.which("runsc"))]
    with ExitStack() as stack:
        engines = {name: stack.enter_context(Engine(sandbox=name)) for name in names}
        for engine in engines.values():
            call_milliseconds(engine)  # Any building is not measured.
        warm = _medians(engines, lambda name: _when_idle(engines, name), turns=15)
    unpaused = {name: _unpaused_milliseconds(name) for name in names}
    batch = _medians(names, lambda name: batch_seconds(_ROWS, name), turns=3)
    for name in names[1:]:
        for what, taken, most in zip(("A warm call", f"{_ROWS:,} rows"), (warm, batch), _TARGETS[name], strict=True):
            yield Figure(f"{what} in `{name}`, against `process`", taken[name] / taken["process"], "×", at_most=most)
    rows = [[f"`{name}`", f"{warm[name]:.1f} ms", f"{unpaused[name]:.0f} ms", f"{batch[name]:.2f} s"] for name in names]
    yield table(["Sandbox", "Warm call", "Calls with no pause", f"{_ROWS:,} rows on a new engine"], rows)


def _when_idle(engines, name):
    while not all(engine._sandbox.counts().warm for engine in engines.values()):
        time.sleep(0.005)
    return warm_call_milliseconds(engines[name])


def _unpaused_milliseconds(name):
    with Engine(sandbox=name) as engine:
        call_milliseconds(engine)
        return statistics.mean(call_milliseconds(engine) for _ in range(10))


def _medians(names, measure, turns):
    taken = [[measure(name) for name in names] for _ in range(turns)]
    return dict(zip(names, map(statistics.median, zip(*taken, strict=True)), strict=True))
