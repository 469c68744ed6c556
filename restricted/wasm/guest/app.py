"""The guest's entry point. It has no files, so whatever is not imported here does not exist later."""

import gc
import sys
from collections.abc import Callable

import wit_world

from restricted.wasm.guest import like_host, re2

sys.modules["re2"] = re2
like_host.install()

from exprlang import FormulaError  # noqa: E402
from restricted import overruns, wire, worker  # noqa: E402
from restricted.guardrail import program  # noqa: E402

_RESULT_BYTES = 1 << 18

program.preload()
gc.collect()
gc.freeze()  # A collection would otherwise copy every page that an instance shares with the others.


class WitWorld(wit_world.WitWorld):  # type: ignore[misc]
    _job: wire.Job
    _line_for: Callable[[bytes], bytes]

    def start(self, job: str) -> str:
        WitWorld._job = wire.Job.from_payloads(job.encode(), b"")
        try:
            WitWorld._line_for = worker.compiled(WitWorld._job)
        except FormulaError as error:
            return worker.failure_line(error, WitWorld._job).decode()
        return ""

    def run(self, rows: str) -> str:
        line_for, lines, size = WitWorld._line_for, [], 0
        for row in rows.encode().split(b"\n"):
            try:
                line = line_for(row)
            except MemoryError:
                line = wire.failure_line(overruns.out_of_memory(WitWorld._job.memory_bytes))
            lines.append(line)
            if (size := size + len(line)) >= _RESULT_BYTES:
                break
        return b"\n".join(lines).decode()
