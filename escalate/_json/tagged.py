"""JSON with the sandbox's tags for the values that JSON lacks."""

import json

from exprlang import FormulaError, LimitExceeded, Limits
from exprlang._bridge.json import codec

_LIMITS = Limits()


def to_json(value: object, limits: Limits = _LIMITS) -> bytes:
    """A formula's result. Raises a `FormulaError` if it passes a limit."""
    try:
        return codec.dumps(value, limits)
    except codec.TooLarge:
        message = f"the result is too large for JSON ({codec.VALUE_BYTES:,} bytes)"
        raise LimitExceeded(message, code="limit-result-bytes", hint="return less for each row") from None


def from_json(text: str) -> object:
    """Raises `ValueError` with the reason."""
    try:
        return codec.untag(json.loads(text), _LIMITS)
    except codec.Malformed as error:
        raise ValueError(str(error)) from None
    except FormulaError as error:
        raise ValueError(error.message) from None
    except RecursionError:
        raise ValueError("it nests too deeply") from None
