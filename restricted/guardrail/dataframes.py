"""What NumPy and pandas need in a guest, where the image has them: fresh random numbers, and plain results."""

import datetime as dt
import random
import sys
from collections.abc import Callable
from typing import Any

from exprlang import EvaluationError
from exprlang._bridge.json import codec
from restricted import overruns

_SCALARS = frozenset({str, float, int, bool, type(None)})


def rehearse() -> None:
    """Load what they import on first use, and the buffer of NumPy's linear algebra, before memory is counted."""
    if numpy := sys.modules.get("numpy"):
        square = numpy.random.rand(100, 100)
        numpy.ma.array(square @ square).tolist()
    if pandas := sys.modules.get("pandas"):
        frame = pandas.DataFrame([{"key": "a", "value": 1.5}])
        as_result(frame.groupby("key").sum()), str(frame), frame.to_csv()


def reseeding() -> Callable[[], object]:
    """A function to call before each row. NumPy's generator would otherwise be the same in all copies of a guest."""
    if (generator := sys.modules.get("numpy.random")) is None:
        return lambda: None
    own = random.Random()
    return lambda: generator.seed([own.getrandbits(32) for _ in range(4)])


def clock_of(method: Any, now: dt.datetime) -> Callable[..., object] | None:
    """What stands for `Timestamp.now`, `today` or `utcnow`; None for any other method."""
    owner: Any = getattr(method, "__self__", None)
    if "pandas" not in sys.modules or owner is not sys.modules["pandas"].Timestamp:
        return None
    moment = owner(now)
    usual = "UTC" if method.__name__ == "utcnow" else None
    return lambda tz=usual: moment.tz_localize(None) if tz is None else moment.tz_convert(tz)


def as_result(value: Any) -> Any:
    """Arrays and series as lists, and frames as a dict for each row. NaN is a blank in pandas, and a float in NumPy."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, dict):
        return {key: as_result(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(as_result, value))
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.ndarray):
        _require_small(value)
        # For a time finer than Python's microseconds, NumPy would hand over a bare integer.
        is_fine = value.dtype.kind in "mM" and numpy.datetime_data(value.dtype)[0] in ("ns", "ps", "fs", "as")
        return as_result((value.astype(f"{value.dtype.kind}8[us]") if is_fine else value).tolist())
    if pandas := sys.modules.get("pandas"):
        if isinstance(value, pandas.DataFrame):
            _require_small(value)
            return _records(value)
        if isinstance(value, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray):
            _require_small(value)
            return [None if type(each) is float and each != each else as_result(each) for each in value.tolist()]
    return value


def _records(frame: Any) -> list[dict[Any, Any]]:
    if not frame.columns.is_unique:
        raise _ambiguous()
    columns = {name: as_result(column) for name, column in frame.items()}
    labels: dict[Any, Any] = {}
    # The index is data too, such as the keys of a `groupby`, unless it only numbers the rows.
    for position, given in enumerate(frame.index.names):
        level = frame.index.get_level_values(position)
        if given is not None or level.dtype.kind not in "iu":
            name = given if given is not None else "index" if frame.index.nlevels == 1 else f"level_{position}"
            values = as_result(level)
            if (labels | columns).get(name, values) != values:
                raise _ambiguous()
            labels[name] = values
    columns = labels | columns
    return [{name: values[row] for name, values in columns.items()} for row in range(len(frame))]


def _ambiguous() -> EvaluationError:
    message = "a frame whose columns share a name, with each other or its index, cannot be a formula's result"
    return EvaluationError(message, code="unsupported-value", hint="rename one of them")


def _require_small(array: Any) -> None:
    if 2 * array.size > codec.VALUE_BYTES:  # An item takes a digit and a comma at least.
        raise overruns.too_large()
