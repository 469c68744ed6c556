"""What a kind of local sandbox provides: single-use guests, and a report on its own health."""

import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable


class Guest(Protocol):
    """One agent that has greeted the host and waits for its only job, perhaps for hours.

    The pool takes a waiting guest whose channel is readable for dead.
    """

    @property
    def channel(self) -> socket.socket: ...

    def destroy(self) -> None:
        """Leave no process, socket or directory behind. Safe to repeat, and to call from any thread."""

    def disown(self) -> None:
        """In a forked child: close the inherited descriptors, and leave the parent's guest alone."""


@runtime_checkable
class Talkative(Protocol):
    """A guest that can say why it was lost."""

    def last_words(self) -> str:
        """Bounded, and safe for a log. This may destroy the guest."""


class Launcher(Protocol):
    """Starts guests."""

    def launch(self) -> Guest:
        """A fresh guest, its greeting already read. Raises `SandboxUnavailable` with the cause and the fix.

        Called from short-lived threads, several at once. See `cancellation.current_launch` for giving up early.
        """

    def diagnose(self) -> "list[Finding]":
        """What works and what does not, ending with a real guest's answer where one can start."""


@runtime_checkable
class Resident(Protocol):
    """A launcher that holds something of its own between launches."""

    def close(self) -> None:
        """Called once its guests are gone."""

    def disown(self) -> None:
        """As for a guest. The child then makes a launcher of its own."""


@runtime_checkable
class Prepared(Protocol):
    """A launcher that builds its guest on first use, or when `exprlang setup` asks."""

    def prepare(self, report: Callable[[str], object]) -> Path:
        """Where the guest is. `report` gets a line of progress."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One line of `exprlang doctor`."""

    subject: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    fix: str | None = None
