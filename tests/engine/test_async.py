import asyncio
import subprocess
import sys
import threading

import pytest

from escalate import Engine
from exprlang import Environment, EvaluationError, InvalidFormula, LimitExceeded, Limits, as_row
from exprlang._api import environment
from exprlang._core.interpreter import Interpreter
from tests.sandboxes.watching import SPIN, UPPER, descendants, eventually, running


def test_both_tiers_give_values_and_errors(engine):
    async def main():
        calls = [engine.aevaluate(source, {"s": "a"}) for source in ("s * 2", "s.title()", "s *", "s.title() + 1")]
        return await asyncio.gather(*calls, engine.compile(UPPER).aevaluate(), return_exceptions=True)

    fast, sandboxed, mistake, failure, last = asyncio.run(main())
    assert (fast, sandboxed, type(mistake), type(failure), last) == ("aa", "A", InvalidFormula, EvaluationError, "A")


def test_only_brief_work_stays_on_the_loop(monkeypatch):
    finishers, run = [], Interpreter.run
    monkeypatch.setattr(Interpreter, "run", lambda self: (run(self), finishers.append(threading.current_thread()))[0])
    formula = Environment(limits=Limits(steps=123_456)).compile("sum(i * 2 for i in items)")

    async def on_loop(row):
        finishers.clear()
        assert await formula.aevaluate(row) == 2 * sum(row["items"])
        return threading.current_thread() in finishers

    class Record:
        items = (1, 2)

    rows = [{"items": [1]}, {"items": [1]}, {"items": [1] * 5000}, as_row(Record(), ["items"])]
    assert [asyncio.run(on_loop(row)) for row in rows] == [False, True, False, False]
    with pytest.raises(LimitExceeded, match="123,456"):
        asyncio.run(formula.aevaluate({"items": [1] * 200_000}))


def test_compiling_and_host_functions_are_off_the_loop(monkeypatch):
    threads, build = [], environment.prepare
    monkeypatch.setattr(
        environment, "prepare", lambda *given: threads.append(threading.current_thread()) or build(*given)
    )
    engine = Engine(Environment(functions={"note": lambda: threads.append(threading.current_thread())}))
    for _ in range(2):
        asyncio.run(engine.aevaluate("note()"))
    assert len(threads) == 3
    assert threading.current_thread() not in threads


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_cancelling_leaves_the_queue_and_destroys_the_guest(caplog):
    caplog.set_level("INFO", "escalate.audit")
    others = set(descendants())

    async def until(condition):
        return await asyncio.to_thread(eventually, condition)

    async def main(engine):
        first = asyncio.create_task(engine.aevaluate(SPIN))
        await until(lambda: len(set(descendants()) - others) == 3)
        guest = [pid for pid in descendants() if pid not in others][1:]
        second = asyncio.create_task(engine.aevaluate(SPIN))
        await until(lambda: engine._sandbox.counts().queued)
        second.cancel()
        await until(lambda: engine._sandbox.counts() == (0, 1, 0))
        first.cancel()
        await until(lambda: not running(guest))
        assert first.cancelled()
        assert await engine.aevaluate(UPPER) == "A"

    with Engine(sandbox="process", max_guests=1, cpu_seconds=60) as engine:
        asyncio.run(main(engine))
    assert sorted(record.audit["outcome"] for record in caplog.records) == ["cancelled", "cancelled", "done"]


def test_the_fast_tier_loads_nothing_heavy():
    code = """
import sys, escalate
for sandbox in "firecracker", "process", "http://127.0.0.1:1":
    with escalate.Engine(sandbox=sandbox) as engine:
        engine.evaluate("1 + 1"), engine.compile("name.title()")
print(sorted({"asyncio", "pydantic", "pydantic_core", "httpx"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
