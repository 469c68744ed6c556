"""Reads what a guest says as coming from an enemy. A lie is a `SandboxError`, and is never quoted back."""

from collections.abc import Iterator
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError
from pydantic_core import from_json

from escalate._errors import SandboxError
from escalate._sandboxes import Isolation
from exprlang import EvaluationError, FormulaError, InvalidFormula, LimitExceeded
from exprlang._bridge.json import codec
from exprlang._bridge.quoting import printable
from restricted import wire

_ERRORS = {kind.__name__: kind for kind in (InvalidFormula, EvaluationError, LimitExceeded)}

_Text = Annotated[str, Field(max_length=wire.MESSAGE_CHARS), AfterValidator(printable)]


class _Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, defer_build=True)


class Greeting(_Message):
    version: int
    missing: list[Literal["memory-limit", "landlock", "seccomp"]]


class _End(_Message):
    ending: wire.Ending
    detail: _Text


class _Failure(_Message):
    kind: Literal["InvalidFormula", "EvaluationError", "LimitExceeded"]
    code: Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,39}$")]
    message: _Text
    hint: _Text | None
    span: tuple[NonNegativeInt, NonNegativeInt] | None

    def to_error(self, source: str) -> FormulaError:
        error = _ERRORS[self.kind](self.message, code=self.code, hint=self.hint)
        return error._at(source, *(self.span or (0, len(source))))


_M = TypeVar("_M", bound=_Message)


def untrustworthy(reason: str) -> SandboxError:
    return SandboxError(f"the guest's reply was rejected: {reason}; run `exprlang doctor`")


def parse_greeting(payload: bytes) -> Greeting:
    greeting = _validate(Greeting, payload)
    if greeting.version != wire.VERSION:
        raise SandboxError("the guest's agent is from another version of exprlang; run `exprlang setup`")
    return greeting


class Reply:
    """A value or a `FormulaError` for each of the job's first `len(reply)` rows.

    That is all of them, unless their results filled the reply. A result is decoded only when it is reached,
    since decoded values are far larger than their JSON.
    """

    def __init__(self, job: wire.Job, results: bytes, end: bytes, isolation: Isolation = "process") -> None:
        self.isolation = isolation
        self.wait_seconds: float | None = None
        """How long the job waited for its guest, where that is known."""
        self._job = job
        self._results = results
        closing = _validate(_End, end)
        if closing.ending == "broken":
            raise SandboxError(f"the guest's agent failed: {closing.detail}; run `exprlang doctor`")
        self._ending = closing.ending
        count, rows = results.count(b"\n"), len(job.rows)
        is_plausible = {
            "done": count == rows,
            "full": 0 < count < rows and len(results) >= wire.BATCH_BYTES,
            "timeout": count <= rows,
            "refused": count == 1 and results.startswith(wire.FAILURE_MARK),
        }
        if not is_plausible[self._ending] or results[-1:] not in (b"", b"\n"):
            raise untrustworthy(f"its results do not match the job's {rows:,} rows")
        self._lines = results.split(b"\n")[:-1] * (rows if self._ending == "refused" else 1)

    @property
    def ending(self) -> wire.Ending:
        return self._ending

    @property
    def failed_rows(self) -> int:
        """How many rows the guest says have failed, or ran out of time."""
        return sum(line[:1] == wire.FAILURE_MARK for line in self._lines) + len(self) - len(self._lines)

    def frames(self) -> bytes:
        """The reply as it crosses the wire. Whoever takes it checks each result on reaching it, as here."""
        return wire.reply(self._results, self._ending)

    def __len__(self) -> int:
        return len(self._job.rows if self._ending == "timeout" else self._lines)

    def __iter__(self) -> Iterator[object]:
        yield from map(self._outcome, self._lines)
        for _ in range(len(self) - len(self._lines)):
            message = f"the job took more than {self._job.timeout:g} s (the `timeout` limit)"
            hint = "the limit covers a whole batch, so slow rows before this one count too"
            yield self._located(LimitExceeded(message, code="limit-timeout", hint=hint))

    def _outcome(self, line: bytes) -> object:
        if line[:1] == wire.FAILURE_MARK:
            return _validate(_Failure, line[1:]).to_error(self._job.source)
        try:
            codec.check_size(line)
            # This parser refuses bad UTF-8, long runs of digits and deep nesting.
            tree = from_json(line, allow_inf_nan=False, cache_strings="keys")
            return tree if type(tree) is str else codec.untag(tree, self._job.limits)
        except FormulaError as error:
            return self._located(error)
        except codec.TooLarge:
            raise untrustworthy("a result is too large") from None
        except codec.Malformed as error:
            raise untrustworthy(str(error)) from None
        except ValueError:
            raise untrustworthy("a result is not acceptable JSON") from None

    def _located(self, error: FormulaError) -> FormulaError:
        return error._detached()._at(self._job.source, 0, len(self._job.source))


def _validate(model: type[_M], payload: bytes) -> _M:
    name = model.__name__.lstrip("_").lower()
    if len(payload) > wire.MAX_PAYLOAD[wire.Kind.END]:
        raise untrustworthy(f"its {name} is too long")
    try:
        return model.model_validate_json(payload)
    except ValidationError as error:
        raise untrustworthy(f"its {name} is ill-formed ({error.errors()[0]['type']})") from None
