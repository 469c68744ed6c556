"""A light request's wait, on a real `exprlang serve`, while clients keep heavy requests in hand."""

import itertools
import os
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.bench.report import Figure, table
from tests.bench.workloads import WrongResult
from tests.service import loads
from tests.service.servers import ENDLESS, serving

_HEAVY = 12
_SECONDS = 15
_SERIALS = itertools.count()
_LOADS = {
    "batches of heavy rows": lambda: loads.batch(100),
    "single heavy rows": lambda: ("evaluate", {"formula": "sum(len(str(x)) for x in range(10**6))"}),
    "checks of 60 KB": lambda: loads.long_check(next(_SERIALS)),
    "endless loops in the sandbox": lambda: ("evaluate", {"formula": ENDLESS}),
    "bodies of 100,000 rows": lambda: ("evaluate", {"formula": "a * 2", "rows": [{"a": 1.5, "b": "text"}] * 100_000}),
}


def light_milliseconds(server, seconds):
    found, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        began = time.perf_counter()
        answer = server.evaluate("price*qty", row={"price": 2.5, "qty": 4})
        found.append((time.perf_counter() - began) * 1000)
        if answer.json() != {"value": 10.0}:
            raise WrongResult(f"price*qty gave {answer.text}")
        time.sleep(0.01)
    return found


def under_load(server, make, seconds):
    """The light request's times, and the statuses of the heavy ones."""
    statuses, stop = Counter(), threading.Event()

    def keep_asking():
        route, content = loads.encoded(*make())
        while not stop.is_set():
            with loads.started(server, route, content) as connection, connection.makefile("rb") as answer:
                statuses[int(answer.readline().split()[1])] += 1
            if route == "check":
                route, content = loads.encoded(*make())

    with ThreadPoolExecutor(_HEAVY) as threads:
        clients = [threads.submit(keep_asking) for _ in range(_HEAVY)]
        try:
            found = light_milliseconds(server, seconds)
        finally:
            stop.set()
        for each in clients:
            each.result()
    return found, statuses


def service():
    with serving() as server:
        idle = statistics.median(light_milliseconds(server, 3))
        yield Figure("`price*qty` over HTTP on an idle server, median", idle, "ms")
        rows = []
        for name, make in _LOADS.items():
            found, statuses = under_load(server, make, _SECONDS)
            p95 = statistics.quantiles(found, n=20)[-1]
            yield Figure(f"Its 95th percentile, beside {_HEAVY} {name}", p95, "ms", at_most=max(100, 20 * idle))
            endings = ", ".join(f"{count} × {status}" for status, count in sorted(statuses.items()))
            rows.append([name, *(f"{ms:.1f} ms" for ms in (statistics.median(found), p95, max(found))), endings])
        yield table([f"Beside {_HEAVY}", "Median", "95th percentile", "Worst", "The heavy ones' statuses"], rows)

        def seconds_for(at_once):
            began = time.perf_counter()
            with ThreadPoolExecutor(at_once) as threads:
                answers = list(threads.map(lambda each: server.ask(each[0], **each[1]), [loads.batch(2)] * 4 * cores))
            if {answer.json()["results"][-1].get("value") for answer in answers} != {14_286}:
                raise WrongResult("a heavy batch gave a wrong value")
            return time.perf_counter() - began

        cores = os.cpu_count()
        yield Figure(
            f"Heavy batches {cores} at a time, against one at a time", seconds_for(1) / seconds_for(cores), "× faster"
        )
