"""RE2 for one instance. A call into it cannot be interrupted, so each is priced before it starts."""

import json
import sys

from exprlang import LimitExceeded, Limits
from exprlang._bridge.patterns import BadValue, compile_pattern
from exprlang._bridge.values import Budget
from restricted import overruns, wire

_STEPS_A_SECOND = 1_000_000  # At worst. Most searches are many times faster.
_METHODS = ("search", "match", "fullmatch")


class Patterns:
    """Answers `guest/re2.py`. Whatever an ill-formed request raises ends the instance."""

    def __init__(self) -> None:
        self._text = b""
        self._limits = Limits()
        self._cpu_seconds = 0.0

    def allow_for(self, job: wire.Job) -> None:
        """One call may cost a row's CPU time at worst, or what the fast tier would allow."""
        steps = max(int(job.cpu_seconds * _STEPS_A_SECOND), min(job.limits.steps, Limits().steps))
        self._limits = Limits(steps=steps, memory_bytes=max(job.memory_bytes, Limits().memory_bytes))
        self._cpu_seconds = job.cpu_seconds

    def answer(self, request: str) -> str:
        head, _, text = request.partition("\n")
        source, longest, method, start, end, has_text = json.loads(head)
        if has_text:
            self._text = text.encode()
        try:
            return json.dumps(self._run(str(source), bool(longest), method, int(start), end))
        except BadValue as error:
            return json.dumps({"problem": error.message, "hint": error.hint})
        except LimitExceeded:
            hint = "this sandbox refuses a search that could take so long; use a shorter text or a simpler pattern"
            raise overruns.out_of_cpu(self._cpu_seconds, hint) from None

    def _run(self, source: str, longest: bool, method: str, start: int, end: int | None) -> object:
        budget = Budget(self._limits)
        pattern = compile_pattern(budget, source, longest=longest)
        compiled = pattern.compiled
        if method not in _METHODS:
            return {"groups": compiled.groups, "names": compiled.groupindex, "size": compiled.programsize}
        end = min(sys.maxsize if end is None else end, len(self._text))
        pattern.charge_bytes(budget, max(end - max(start, 0), 0))
        found = getattr(compiled, method)(self._text, start, end)
        return found and [found.span(group) for group in range(compiled.groups + 1)]
