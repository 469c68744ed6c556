"""Wasmtime, and all that a guest can call: the clocks, entropy and RE2. Any other import traps."""

import bisect
import os
import platform
import sys
import time
from collections.abc import Callable
from typing import Any

import wasmtime
from wasmtime import component

from exprlang import FormulaError
from restricted import overruns, wire
from restricted.wasm.patterns import Patterns

_MIB = 1 << 20
_WASM_STACK_BYTES = 8 * _MIB
THREAD_STACK_BYTES = 2 * _WASM_STACK_BYTES
"""For a thread that runs an instance. On a smaller one, deep recursion would end the process."""

_MOST_MEMORY_BYTES = 1 << 32
_MOST_RANDOM_BYTES = 4096
_COPIES = 4  # Of an argument: as the canonical ABI's buffer, as text, as bytes, and as lines.


class Stopped(Exception):
    """An instance has ended. `error` is for the row that it was on."""

    def __init__(self, error: FormulaError) -> None:
        self.error = error


def new_engine(*, compiling: bool = False) -> wasmtime.Engine:
    config = wasmtime.Config()
    config.epoch_interruption = True
    config.max_wasm_stack = _WASM_STACK_BYTES
    # There is no public way to this setting. If it is below the other, the engine is a null pointer.
    wasmtime._ffi.wasmtime_config_async_stack_size_set(config.ptr(), _WASM_STACK_BYTES + _MIB)
    config.parallel_compilation = compiling
    if sys.platform == "linux":  # Code for any CPU of the kind, since a container's image moves between them.
        config.target = f"{platform.machine()}-unknown-linux-gnu"
    return wasmtime.Engine(config)


def _moment(nanoseconds: int) -> component.Record:
    record = component.Record()
    vars(record).update(zip(("seconds", "nanoseconds"), divmod(nanoseconds, 10**9), strict=True))
    return record


# The last two interfaces give nothing, but the C library asks before it reports that there is nothing.
_WASI: dict[str, dict[str, Callable[..., object]]] = {
    "wasi:random/random": {
        "get-random-bytes": lambda _, count: os.urandom(min(count, _MOST_RANDOM_BYTES)),
        "get-random-u64": lambda _: int.from_bytes(os.urandom(8)),
    },
    "wasi:clocks/wall-clock": {"now": lambda _: _moment(time.time_ns())},
    "wasi:clocks/monotonic-clock": {"now": lambda _: time.monotonic_ns()},
    "wasi:cli/environment": {
        "get-environment": lambda _: [],
        "get-arguments": lambda _: [],
        "initial-cwd": lambda _: None,
    },
    "wasi:filesystem/preopens": {"get-directories": lambda _: []},
}


class Runtime:
    """A compiled guest, of which one instance lives at a time. The file is native code, and is trusted."""

    def __init__(self, path: str) -> None:
        self._engine = new_engine()
        self._guest = component.Component.deserialize_file(self._engine, path)
        self._patterns = Patterns()
        self._linker = self._link()
        self._initial_bytes = _MIB * bisect.bisect_left(range(256), True, key=lambda mib: self._fits(mib * _MIB))
        self._store: wasmtime.Store | None = None
        self._memory_bytes = 0
        self._exports: dict[str, Any] = {}

    def start(self, job: wire.Job, payload: bytes) -> bytes:
        """Compile the job, in a new instance if none lives. Gives the failure line if it is refused."""
        if self._store is None:
            self._store, self._patterns = wasmtime.Store(self._engine), Patterns()
            self._store.set_epoch_deadline(1)
            try:
                instance = self._linker.instantiate(self._store, self._guest)
            except wasmtime.WasmtimeError as error:
                raise OSError(_cause(error)) from None
            self._exports = {name: instance.get_func(self._store, name) for name in ("start", "run")}
        self._memory_bytes = job.memory_bytes
        self._patterns.allow_for(job)
        return self._call("start", payload)

    def run(self, rows: list[bytes]) -> list[bytes]:
        """A line for the first row, and perhaps for more."""
        return self._call("run", b"\n".join(rows)).split(b"\n", len(rows))[: len(rows)]

    def interrupt(self) -> None:
        """From any thread: make the call under way raise `Stopped`. Between calls it does nothing."""
        self._engine.increment_epoch()

    def _call(self, name: str, argument: bytes) -> bytes:
        assert self._store is not None
        self._store.set_epoch_deadline(1)
        room = self._initial_bytes + self._memory_bytes + _COPIES * len(argument)
        self._store.set_limits(memory_size=min(room, _MOST_MEMORY_BYTES))
        try:
            answer: str = self._exports[name](self._store, argument.decode())
        except Exception as error:  # A trap, or whatever a call to this side raised.
            self._store.close()
            self._store = None
            raise Stopped(error if isinstance(error, FormulaError) else overruns.crashed(_cause(error))) from None
        return answer.encode()

    def _link(self) -> component.Linker:
        linker = component.Linker(self._engine)
        linker.define_unknown_imports_as_traps(self._guest)
        linker.allow_shadowing = True
        with linker.root() as root:
            root.add_func("regex", lambda _, request: self._patterns.answer(request))
            for name in self._guest.type.imports(self._engine):
                if functions := _WASI.get(name.partition("@")[0]):
                    with root.add_instance(name) as interface:
                        for function_name, function in functions.items():
                            interface.add_func(function_name, function)
        return linker

    def _fits(self, memory_bytes: int) -> bool:
        """Wasmtime tells the size of a component's memory in no other way."""
        with wasmtime.Store(self._engine) as store:
            store.set_epoch_deadline(1)
            store.set_limits(memory_size=memory_bytes)
            try:
                self._linker.instantiate(store, self._guest)
            except wasmtime.WasmtimeError:
                return False
        return True


def _cause(error: Exception) -> str:
    """The last line, since a backtrace comes first."""
    return str(error).strip().rpartition("\n")[2].strip()[:200] or type(error).__name__
