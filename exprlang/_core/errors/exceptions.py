"""Python's exceptions as the author's errors, with the same codes in both tiers.

Library functions raise ordinary exceptions, so that sandboxed code can catch them as it would CPython's own.
"""

import decimal
import re

from exprlang._core.errors import EvaluationError, FormulaError, LimitExceeded
from exprlang._core.errors.quoting import Hint, shorten, spelled_out

MIXED_NUMBERS_HINT = 'make both exact: decimal(x) or decimal("0.1"); the option decimal=True does so for every number'

_MESSAGE_WIDTH = 300
_NONE_TYPE = r"(?:(?:object|argument) of type )?[\"']?\bNoneType\b[\"']?(?: object|\.__\w+__)?"


class Explained(Exception):
    """An exception whose message is already in the author's words."""

    def __init__(self, message: str, hint: Hint = None) -> None:
        super().__init__(message)
        self.message, self._hint = message, hint

    @property
    def hint(self) -> str | None:
        return spelled_out(self._hint)


class Mismatch(Explained, TypeError):
    pass


class BadValue(Explained, ValueError):
    pass


class MissingKey(Explained, KeyError):
    pass


class OutOfRange(Explained, IndexError):
    pass


class UnsupportedValue(Explained, TypeError):
    """Data that is no value of the language."""

    def __init__(self, value: object) -> None:
        hint = "the program must pass None, a bool, number, text, date, time, duration, list, tuple or dict"
        super().__init__(f"a value of type `{shorten(type(value).__name__)}` cannot be used in a formula", hint)
        self.value = value


class HostFailure(Exception):
    """Carries an exception from the host's own code past everything that would take it for the author's."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def from_exception(error: BaseException) -> FormulaError:
    """The error that the author should see for an exception that their formula caused."""
    if isinstance(error, FormulaError):
        return error
    if isinstance(error, MemoryError):
        return LimitExceeded("the formula ran out of memory (the `memory_bytes` limit)", code="limit-memory-bytes")
    if isinstance(error, RecursionError):
        return LimitExceeded("the formula or its data nests too deeply (the `depth` limit)", code="limit-depth")
    code, message, hint = _classify(error)
    if isinstance(error, Explained):
        message, hint = error.message, error._hint
    return EvaluationError(message[:_MESSAGE_WIDTH], code=code, hint=hint)


def _classify(error: BaseException) -> tuple[str, str, Hint]:
    # The C decimal module reports the exact condition as a list in `args`.
    undefined = isinstance(error, decimal.InvalidOperation) and error.args == ([decimal.DivisionUndefined],)
    if isinstance(error, ZeroDivisionError) or undefined:
        return "division-by-zero", "division by zero", "test the divisor first: a / b if b else 0"
    match error:
        case OverflowError() | decimal.Overflow():
            return "overflow", "the result is out of range", None
        case decimal.DecimalException():
            return (
                "bad-value",
                "this has no result as a decimal number of 28 digits",
                "if it may be NaN, test it: isnan(x)",
            )
        case UnsupportedValue():
            return "unsupported-value", str(error), None
        case TypeError() | AttributeError() if "NoneType" in str(error):
            return "type-mismatch", re.sub(_NONE_TYPE, "a blank", str(error)), "test for a blank first: x is None"
        case TypeError() | AttributeError():
            is_mixed = "Decimal" in str(error) and "float" in str(error)
            return "type-mismatch", str(error), MIXED_NUMBERS_HINT if is_mixed else None
        case KeyError():
            return "missing-key", f"there is no key {shorten(str(error))}", None
        case IndexError():
            return "index-out-of-range", str(error), None
        case ValueError():
            return "bad-value", str(error), None
    return "raised", f"{type(error).__name__}: {error}".removesuffix(": "), None
