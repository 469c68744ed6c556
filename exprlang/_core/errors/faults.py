"""Errors as values. In spreadsheet syntax a failure flows on, until IFERROR takes it or the formula ends."""

import copy

from exprlang._core.errors import EvaluationError

DIV0, NA, NAME, NULL, NUM, REF, VALUE, CALC = CODES = (
    "#DIV/0!",
    "#N/A",
    "#NAME?",
    "#NULL!",
    "#NUM!",
    "#REF!",
    "#VALUE!",
    "#CALC!",
)

_LIKE = {"division-by-zero": DIV0, "overflow": NUM, "missing-key": NA, "index-out-of-range": REF}


class Fault(Exception):
    """A function's body raises it, and its call gives it as a value. Limits and missing fields are never faults."""

    def __init__(self, code: str, message: str, hint: str | None = None) -> None:
        self.code, self.message, self.hint = code, message, hint
        self.stretch: tuple[int, int] | None = None
        """Where it arose, once the interpreter has seen it."""
        self.cause: EvaluationError | None = None
        """The failure of another field, if this only passes it on."""
        self.is_settled = False
        """Whether it is some call's result, or says that a value has the wrong type. Others are about a range."""

    @classmethod
    def wrong_type(cls, message: str, hint: str | None = None) -> "Fault":
        fault = cls(VALUE, message, hint)
        fault.is_settled = True
        return fault

    @classmethod
    def of(cls, error: EvaluationError) -> "Fault":
        return cls(VALUE if error.code == EvaluationError.code else error.code, error.message, error.hint)

    @classmethod
    def passing_on(cls, error: EvaluationError) -> "Fault":
        fault = cls(error.code if error.code in CODES else _LIKE.get(error.code, VALUE), error.message)
        fault.cause = error
        return fault

    def as_value(self) -> "Fault":
        """Once caught. Its traceback would hold the frames that hold it, until the garbage collector next runs."""
        self.__traceback__ = self.__context__ = None
        return self

    def as_error(self) -> EvaluationError:
        if self.cause:
            return copy.copy(self.cause)
        return EvaluationError(self.message, code=self.code, hint=self.hint)


class Unhandled(Exception):
    """A fault that reached the end of its formula."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault
