"""As much of the module `re2` as the library uses, answered by the real one in the agent.

A request is a line of JSON, `[pattern, longest, method, start, end, has_text]`, and then the text if it is new.
"""

import json
from dataclasses import dataclass
from typing import Any

import wit_world

from exprlang._bridge.patterns import BadValue

_text_of_agent = b""


class error(Exception):
    """Never raised: the agent words a refusal as the library would."""


class Options:
    longest_match = False


@dataclass(frozen=True, slots=True)
class _Match:
    _spans: list[list[int]]

    def span(self, group: int) -> tuple[int, ...]:
        return tuple(self._spans[group])

    def start(self) -> int:
        return self._spans[0][0]

    def end(self) -> int:
        return self._spans[0][1]


class compile:
    def __init__(self, pattern: str, options: Options) -> None:
        pattern.encode()  # Half a character is an error.
        self.pattern, self._longest = pattern, options.longest_match
        self._scanned: bytes | None = None
        self._ahead: dict[int, Any] = {}
        facts = self._ask("compile", _text_of_agent)
        if "problem" in facts:
            raise BadValue(facts["problem"], facts["hint"])
        self.groups, self.groupindex, self.programsize = facts["groups"], facts["names"], facts["size"]

    def search(self, data: bytes, start: int = 0) -> _Match | None:
        if start == 0:
            return (spans := self._ask("search", data)) and _Match(spans)
        # A search from further on is one of a scan, and a call to the agent costs as much as dozens of them.
        if data is not self._scanned or start not in self._ahead:
            self._scanned, self._ahead = data, dict(self._ask("scan", data, start))
        if (spans := self._ahead[start]) is None:
            self._scanned = None
        return spans and _Match(spans)

    def match(self, data: bytes, start: int = 0) -> _Match | None:
        return (spans := self._ask("match", data, start)) and _Match(spans)

    def fullmatch(self, data: bytes, start: int = 0, end: int | None = None) -> _Match | None:
        return (spans := self._ask("fullmatch", data, start, end)) and _Match(spans)

    def _ask(self, method: str, data: bytes, start: int = 0, end: int | None = None) -> Any:
        global _text_of_agent
        is_new = data is not _text_of_agent  # A scan asks once for each match, and must not copy its text each time.
        request = json.dumps([self.pattern, self._longest, method, start, end, is_new])
        answer = wit_world.regex(f"{request}\n{data.decode() if is_new else ''}")
        _text_of_agent = data
        return json.loads(answer)


def purge() -> None:
    """The agent keeps the patterns."""
