"""RE2 for one instance. A call into it cannot be interrupted, so each search is priced before it starts."""

import json
import time
from typing import Any

from exprlang import LimitExceeded, Limits
from exprlang._bridge.patterns import BadValue, Pattern, compile_pattern
from exprlang._bridge.values import Budget
from restricted import overruns, wire

_STEPS_A_SECOND = 1_000_000  # At worst. Most searches are many times faster.
_METHODS = ("search", "match", "fullmatch")
_SCANNING_SECONDS = 0.002


class Patterns:
    """Answers `guest/re2.py`. Whatever an ill-formed request raises ends the instance."""

    def __init__(self) -> None:
        self._text = b""
        self._limits = Limits()
        self._cpu_seconds = 0.0
        self._latest: tuple[tuple[str, bool], Pattern] | None = None

    def allow_for(self, job: wire.Job) -> None:
        """One search may cost a row's CPU time at worst, or what the fast tier would allow."""
        steps = max(int(job.cpu_seconds * _STEPS_A_SECOND), min(job.limits.steps, Limits().steps))
        self._limits = Limits(steps=steps, memory_bytes=max(job.memory_bytes, Limits().memory_bytes))
        self._cpu_seconds = job.cpu_seconds

    def answer(self, request: str) -> str:
        head, _, text = request.partition("\n")
        source, longest, method, start, end, has_text = json.loads(head)
        if has_text:
            self._text = text.encode()
        try:
            pattern = self._compiled(str(source), bool(longest))
            return json.dumps(self._run(pattern, method, int(start), len(self._text) if end is None else end))
        except BadValue as error:
            return json.dumps({"problem": error.message, "hint": error.hint})
        except LimitExceeded:
            hint = "this sandbox refuses a search that could take so long; use a shorter text or a simpler pattern"
            raise overruns.out_of_cpu(self._cpu_seconds, hint) from None

    def _compiled(self, source: str, longest: bool) -> Pattern:
        if self._latest is None or self._latest[0] != (source, longest):
            self._latest = (source, longest), compile_pattern(Budget(self._limits), source, longest=longest)
        return self._latest[1]

    def _run(self, pattern: Pattern, method: str, start: int, end: int) -> object:
        compiled = pattern.compiled
        if method == "scan":
            return self._scan(pattern, start)
        if method in _METHODS:
            return self._find(pattern, method, start, end)
        return {"groups": compiled.groups, "names": compiled.groupindex, "size": compiled.programsize}

    def _scan(self, pattern: Pattern, start: int) -> list[Any]:
        """The start and the outcome of each search that is likely to follow, for as many as take a moment."""
        found: list[Any] = []
        until = time.perf_counter() + _SCANNING_SECONDS
        while not found or (start <= len(self._text) and time.perf_counter() < until):
            spans = self._find(pattern, "search", start, len(self._text))
            found.append((start, spans))
            if spans is None:
                break
            start = spans[0][1] + (spans[0][0] == spans[0][1])
        return found

    def _find(self, pattern: Pattern, method: str, start: int, end: int) -> list[tuple[int, int]] | None:
        pattern.charge_bytes(Budget(self._limits), max(min(end, len(self._text)) - max(start, 0), 0))
        found = getattr(pattern.compiled, method)(self._text, start, end)
        return [found.span(group) for group in range(pattern.compiled.groups + 1)] if found else None
