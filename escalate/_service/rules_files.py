"""The files of rules that the service decides by. A changed file is taken whole, or not at all."""

import logging
import threading
import time
from pathlib import Path

from escalate._errors import SandboxError
from escalate._service.desk import packed
from escalate._tables.errors import TableError, quoted
from escalate._tables.rules.files import load_rules
from escalate._tables.rules.loading import flow_of
from escalate._tables.rules.testing import run_tests
from exprlang import Flow
from exprlang._bridge.formulas import Evaluator
from exprlang._bridge.quoting import printable

_SETTLING_SECONDS = 0.5
"""For so long a file must have been left alone, as half of a table may be a table too."""

_Stamps = dict[Path, tuple[int, ...] | None]

_log = logging.getLogger("escalate.service")


class RulesFile:
    """Raises `TableError` or `BadFormula` if the file cannot be taken at the start."""

    def __init__(self, name: str, path: Path, evaluator: Evaluator) -> None:
        self._name, self._path, self._evaluator = name, path, evaluator
        self._stamps: _Stamps = {}
        self._reading = threading.Lock()
        self._take(self._read(self._stamps))
        self.is_stale = False
        """Whether the files have changed in a way that was refused."""

    def has_changed(self) -> bool:
        return _differ(self._stamps)

    def refresh(self) -> None:
        """While one thread reads the files, the others go on with the flow that they have."""
        if not self._reading.acquire(blocking=False):
            return
        try:
            if self.has_changed():
                self._take_if_settled()
        finally:
            self._reading.release()

    def _take(self, flow: Flow) -> None:
        self._version, self.packed = flow.version, packed(flow)

    def _take_if_settled(self) -> None:
        stamps: _Stamps = {}
        try:
            found: Flow | Exception = self._read(stamps)
        except SandboxError as error:  # No fault of the files, so the next request tries again.
            _log.error("rules %s: the changed files cannot be tested: %s", self._name, error)
            return
        except Exception as error:  # Whatever is wrong with them, the old rules still work.
            found = error
        changed = max((stamp[0] for stamp in stamps.values() if stamp), default=0) / 1e9
        time.sleep(min(_SETTLING_SECONDS, max(0.0, changed + _SETTLING_SECONDS - time.time())))
        if _differ(stamps):
            return
        if isinstance(found, Flow):
            self._take(found)
            _log.info("rules %s: now at version %s", self._name, found.version)
        else:
            problem = " ".join(map(str.strip, map(printable, str(found).splitlines())))
            _log.error("rules %s: staying at version %s, as %s", self._name, self._version, problem)
        self._stamps, self.is_stale = stamps, not isinstance(found, Flow)

    def _read(self, stamps: _Stamps) -> Flow:
        """Each file is stamped before it is read."""

        def stamp(path: Path) -> None:
            stamps.setdefault(path, _stamp(path))

        stamp(self._path)
        rules = load_rules(self._path, or_formulas=True, on_table=stamp)
        for lookup in rules.formulas.lookups.values():
            stamp(lookup.path)
        flow = flow_of(rules, self._evaluator, lambda note: _log.warning("%s", printable(note)))
        for failure in run_tests(rules, flow).failures[:1]:
            problem = failure.error.message if failure.error else failure.problems[0]
            place = f"{failure.case.locate()}: the test {quoted(failure.case.name)} fails"
            raise TableError(f"{place}: {problem}", f"`exprlang test {self._path}` says more")
        return flow


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def _differ(stamps: _Stamps) -> bool:
    return any(_stamp(path) != stamp for path, stamp in stamps.items())
