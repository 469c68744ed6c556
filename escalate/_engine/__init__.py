"""The entry point: formulas in the language stay in this process, and other Python goes to a sandbox."""

import functools
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from escalate._engine.formula import Allowance, SandboxFormula
from escalate._sandboxes import is_url, kinds
from escalate._sandboxes.audit import AuditedSandbox
from escalate._sandboxes.deferred import DeferredRemote
from escalate._sandboxes.local import LocalSandbox
from exprlang import Analysis, Environment, Formula, FunctionInfo, Signature, Suggestion
from exprlang._bridge.formulas import Submission, host_calls

_MIN_MEMORY_BYTES = 1024 * 1024
_MAX_SECONDS = 24 * 60 * 60


class Engine:
    """Evaluates any formula. Nothing starts until a formula needs the sandbox. Safe to share between threads.

    `cpu_seconds` bounds each row and `timeout` each job, not counting the time to start its guest.
    `memory_bytes` is what a submission may allocate. From the first job on, `warm` guests are kept waiting, and at
    most `max_guests` live at once. `sandbox` may be a worker's URL, and `token` is then its bearer token.
    `modules` are installed packages, such as "pandas", that a submission may import.
    """

    def __init__(
        self,
        env: Environment | None = None,
        *,
        sandbox: str = kinds.DEFAULT,
        cpu_seconds: float = 2.0,
        memory_bytes: int = 256 * 1024 * 1024,
        timeout: float = 60.0,
        warm: int = 1,
        max_guests: int | None = None,
        token: str | None = None,
        modules: Iterable[str] = (),
    ) -> None:
        _check_seconds("cpu_seconds", cpu_seconds)
        _check_seconds("timeout", timeout)
        _check_count("memory_bytes", memory_bytes, _MIN_MEMORY_BYTES)
        _check_count("warm", warm, 0)
        given_max_guests = max_guests
        if max_guests is None:
            max_guests = max(2 * (os.cpu_count() or 1), 4, warm)
        _check_count("max_guests", max_guests, 1)
        if warm > max_guests:
            raise ValueError(f"warm must be at most max_guests ({max_guests:,}), not {warm:,}")
        if token is not None and not isinstance(token, str):
            raise TypeError(f"token must be text, not {type(token).__name__}")
        self._modules = kinds.checked_modules(sandbox, modules)
        self._env = (Environment() if env is None else _checked(env))._offering(self._modules)
        self._allowance = Allowance(float(cpu_seconds), memory_bytes, float(timeout))
        if is_url(sandbox):
            self._sandbox = AuditedSandbox(DeferredRemote(sandbox, token), _origin(sandbox))
        else:
            local = LocalSandbox(
                sandbox, memory_bytes=memory_bytes, warm=warm, max_guests=max_guests, modules=self._modules
            )
            self._sandbox = AuditedSandbox(local, sandbox)
        self._is_view = False
        self._settings = {
            "sandbox": sandbox,
            "cpu_seconds": cpu_seconds,
            "memory_bytes": memory_bytes,
            "timeout": timeout,
            "warm": warm,
            "max_guests": given_max_guests,
        } | ({"modules": self._modules} if self._modules else {})

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as its options, without the token: the process that loads it reads its own `EXPRLANG_TOKEN`."""
        return _shared_view, (self._env, tuple(self._settings.items()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Destroy every guest, and start no more. Closing a view made by `using` does nothing."""
        if not self._is_view:
            self._sandbox.close()

    def using(self, env: Environment) -> Self:
        """A cheap view of this engine that has another environment and shares the guests."""
        view = object.__new__(type(self))
        vars(view).update(vars(self), _env=_checked(env)._offering(self._modules), _is_view=True)
        return view

    def _replace(self, **options: Any) -> Self:
        return self.using(self._env._replace(**options))

    def compile(self, source: str, *, returns: Any = None) -> Formula:
        """Raises a `FormulaError` for a mistake. Starts no guest, so the guardrail's refusals come on evaluation."""
        prepared = self._env._prepare(source, returns)
        if not isinstance(prepared, Submission):
            return prepared
        if refusals := host_calls(prepared, self._env._context(prepared.source)):
            raise refusals[0]
        return SandboxFormula(prepared, returns, self, self._sandbox, self._allowance)

    def template(self, text: str, escape: Literal["html", "url", "json"] | None = None) -> Formula:
        """As an environment's. Its formulas must be in the language, so it starts no guest."""
        return self._env.template(text, escape)

    def check(self, source: str, *, returns: Any = None) -> Analysis:
        """As an environment's `check`, except that other Python is no error. Starts no guest."""
        return self._analyse(source, returns)

    def complete(self, source: str, offset: int) -> list[Suggestion]:
        return self._env.complete(source, offset)

    def signature(self, source: str, offset: int) -> Signature | None:
        return self._env.signature(source, offset)

    def functions(self) -> list[FunctionInfo]:
        return self._env.functions()

    def rename(self, source: str, old: str | tuple[str, ...], new: str) -> str:
        return self._env.rename(source, old, new)

    def _analyse(self, source: str, returns: Any = None, **options: Any) -> Analysis:
        return self._env._analyse(source, returns, escalates=True, **options)

    def evaluate(self, source: str, row: Mapping[str, Any] | None = None) -> Any:
        try:
            return self.compile(source).evaluate({} if row is None else row)
        finally:
            del row  # An error's traceback holds this frame.

    async def aevaluate(self, source: str, row: Mapping[str, Any] | None = None) -> Any:
        """As `evaluate`, without blocking the event loop. Cancelling the task destroys its guest."""
        import asyncio

        is_cached = type(source) is str and source in self._env._shelf
        formula = self.compile(source) if is_cached else await asyncio.to_thread(self.compile, source)
        try:
            return await formula.aevaluate({} if row is None else row)
        finally:
            del row


def _shared_view(env: Environment, settings: tuple[tuple[str, Any], ...]) -> Engine:
    return _shared_engine(settings).using(env)


@functools.cache
def _shared_engine(settings: tuple[tuple[str, Any], ...]) -> Engine:
    """Nobody closes an engine that came out of a pickle, so all that are alike share their guests."""
    return Engine(**dict(settings))


def _checked(env: object) -> Environment:
    if not isinstance(env, Environment):
        raise TypeError(f"env must be an exprlang.Environment, not {type(env).__name__}")
    return env


def _origin(url: str) -> str:
    """The URL without the parts that may hold a secret."""
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    except ValueError:
        pass
    raise ValueError("the sandbox's URL needs a valid host and port, as in http://127.0.0.1:8000")


def _check_count(name: str, value: object, least: int) -> None:
    if type(value) is not int:
        raise TypeError(f"{name} must be an int, not {value!r}")
    if value < least:
        raise ValueError(f"{name} must be at least {least:,}, not {value:,}")


def _check_seconds(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise TypeError(f"{name} must be a number of seconds, not {value!r}")
    if not 0 < value <= _MAX_SECONDS:
        raise ValueError(f"{name} must be above 0 and at most {_MAX_SECONDS:,}, not {value!r}")
