"""The constants and the named formulas that go with a job."""

import weakref
from typing import Any

from exprlang import Environment, LimitExceeded
from exprlang._bridge.formulas import Submission
from exprlang._bridge.json import codec
from exprlang._bridge.quoting import shorten
from restricted import wire

_lines: weakref.WeakKeyDictionary[Any, dict[str, str | None]] = weakref.WeakKeyDictionary()
"""For each constant, by its name. An engine compiles a submission anew on each call, and a table is slow to encode."""


def constants_for(submission: Submission, env: Environment) -> tuple[str, ...]:
    lines, size = [], 0
    for name in sorted(submission.constants):
        line = _line(name, env)
        if line is None or (size := size + len(line.encode()) + 1) > wire.CONSTANTS_BYTES:
            most = f"{wire.CONSTANTS_BYTES:,} bytes"
            message = f"with `{shorten(name)}`, the constants are too large for the sandbox ({most})"
            error = LimitExceeded(message, code="limit-row-bytes", hint="look it up in a formula of the language")
            raise error._at(submission.source, *submission.stretch)
        lines.append(line)
    return tuple(lines)


def _line(name: str, env: Environment) -> str | None:
    held = env._constants[name]
    known = _lines.setdefault(held, {})
    if name not in known:
        try:
            known[name] = codec.dumps({name: held.value}, env._limits).decode()
        except codec.TooLarge:
            known[name] = None
    return known[name]


def formulas_for(submission: Submission, env: Environment) -> tuple[tuple[str, str], ...]:
    definitions = env._formulas.definitions if env._formulas else {}
    written = tuple((definitions[name].heading, definitions[name].source) for name in sorted(submission.formulas))
    if sum(len(heading) + len(source) for heading, source in written) > wire.FORMULAS_CHARS:
        message = f"the named formulas that this uses are too long for the sandbox ({wire.FORMULAS_CHARS:,} characters)"
        error = LimitExceeded(message, code="limit-source-bytes", hint="call them from a formula of the language")
        raise error._at(submission.source, *submission.stretch)
    return written
