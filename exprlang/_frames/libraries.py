"""Polars, pandas and Arrow at the edge: columns out of a frame, and results back in its own library."""

import copy
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import polars as pl

from exprlang._core.errors import EvaluationError
from exprlang._core.errors.quoting import shorten
from exprlang._core.values import CONTAINERS, TYPE_NAMES, loaded
from exprlang._frames.dtypes import NoType, Slices, cells_of, series_of


class Frame(ABC):
    def __init__(self, frame: Any, names: Sequence[Any], rows: int) -> None:
        self._frame, self.rows = frame, rows
        self._counts = Counter(name for name in names if isinstance(name, str))
        self.names = list(self._counts)

    def columns(self, names: Collection[str]) -> dict[str, pl.Series | list[Any]]:
        """Those of them that it has. One that Polars would change is a list of its objects."""
        self.require_single(names)
        return {name: self._column(name) for name in self.names if name in names}

    def require_single(self, names: Collection[str]) -> None:
        for name in names:
            if self._counts[name] > 1:
                raise ValueError(f"{self._counts[name]} columns are named `{shorten(name)}`; give each its own name")

    def result(self, slices: Slices, expected: Collection[type], label: str) -> Any:
        try:
            return self._typed(series_of(slices, expected), slices)
        except NoType:
            return self._untyped(_separate(cells_of(slices)), label)

    @abstractmethod
    def _column(self, name: str) -> pl.Series | list[Any]: ...

    @abstractmethod
    def _typed(self, series: pl.Series, slices: Slices) -> Any: ...

    @abstractmethod
    def _untyped(self, cells: list[Any], label: str) -> Any: ...

    def single(self, result: Any) -> Any:
        return result

    @abstractmethod
    def adding(self, results: Mapping[str, Any]) -> Any:
        """One with a column's name takes its place."""

    @abstractmethod
    def of(self, results: Mapping[str, Any]) -> Any:
        """A frame of these alone."""


class _Polars(Frame):
    def _column(self, name: str) -> pl.Series | list[Any]:
        series: pl.Series = self._frame.get_column(name)
        return series.to_list() if series.dtype == pl.Object else series

    def _typed(self, series: pl.Series, slices: Slices) -> Any:
        return series

    def _untyped(self, cells: list[Any], label: str) -> Any:
        return pl.Series(cells, dtype=pl.Object)

    def adding(self, results: Mapping[str, Any]) -> Any:
        return self.of({each.name: each for each in self._frame.get_columns()} | dict(results))

    def of(self, results: Mapping[str, Any]) -> Any:
        return pl.DataFrame(dict(results))


class _Arrow(Frame):
    def _column(self, name: str) -> pl.Series | list[Any]:
        column = self._frame.column(name)
        return pl.Series(column) if _is_read_alike(column.type) else column.to_pylist()

    def _typed(self, series: pl.Series, slices: Slices) -> Any:
        return series.to_arrow(compat_level=pl.CompatLevel.oldest())

    def _untyped(self, cells: list[Any], label: str) -> Any:
        found = " and ".join(dict.fromkeys(TYPE_NAMES[type(cell)] for cell in cells if cell is not None))
        hint = "give it one type in every row, as with `returns=`; or use pandas or Polars, which have object columns"
        raise EvaluationError(f"no Arrow type holds all that {label} gives: {found}", code="type-mismatch", hint=hint)

    def single(self, result: Any) -> Any:
        arrow = sys.modules["pyarrow"]
        return arrow.chunked_array([result]) if isinstance(self._frame, arrow.Table) else result

    def adding(self, results: Mapping[str, Any]) -> Any:
        frame = self._frame
        for name, array in results.items():
            at = frame.schema.get_field_index(name)
            frame = frame.append_column(name, array) if at < 0 else frame.set_column(at, name, array)
        return frame

    def of(self, results: Mapping[str, Any]) -> Any:
        return type(self._frame).from_arrays(list(results.values()), names=list(results))


def _is_read_alike(kind: Any) -> bool:
    """Whether Polars gives the same values for this Arrow type as Arrow does."""
    types = sys.modules["pyarrow"].types
    if types.is_struct(kind):
        return 0 < kind.num_fields == len({each.name for each in kind}) and all(
            _is_read_alike(each.type) for each in kind
        )
    if types.is_dictionary(kind):
        return bool(types.is_string(kind.value_type) or types.is_large_string(kind.value_type))
    if types.is_timestamp(kind):
        return kind.tz is None
    if types.is_decimal128(kind):
        return bool(0 <= kind.scale <= kind.precision)
    plain = "integer float32 float64 boolean string large_string string_view date32 duration null"
    return any(getattr(types, f"is_{name}")(kind) for name in plain.split())


class _Pandas(Frame):
    def _column(self, name: str) -> pl.Series | list[Any]:
        column = self._frame[name]
        dtype = column.dtype
        if isinstance(dtype, loaded("numpy", "dtype")):
            if dtype.kind in "biu" or dtype in ("float32", "float64"):
                # A copy, as errors are made later and the host may have changed its frame by then.
                return pl.Series(column.to_numpy(copy=True), nan_to_null=True)
            if dtype.kind in "mM":
                return pl.Series((column.dt.as_unit("ms") if column.dt.unit == "s" else column).to_numpy(copy=True))
        elif find_spec("pyarrow") and (series := _through_arrow(column)) is not None:
            return series.fill_nan(None) if series.dtype.is_float() else series
        cells: list[Any] = column.tolist()
        for place in column.isna().to_numpy().nonzero()[0].tolist():
            cells[place] = None
        return cells

    def _typed(self, series: pl.Series, slices: Slices) -> Any:
        pandas, dtype = sys.modules["pandas"], series.dtype
        if series.null_count() and dtype in (pl.Int64, pl.Boolean):
            kind = pandas.arrays.IntegerArray if dtype == pl.Int64 else pandas.arrays.BooleanArray
            filled = series.fill_null(0 if dtype == pl.Int64 else False)
            return pandas.Series(kind(filled.to_numpy(writable=True), series.is_null().to_numpy(writable=True)))
        if dtype in (pl.Int64, pl.Boolean, pl.Float64, pl.Datetime("us", None), pl.Duration("us")):
            return pandas.Series(series.to_numpy(writable=True), copy=False)
        if dtype == pl.String:
            return series.to_pandas() if find_spec("pyarrow") else pandas.Series(series.to_list())
        if isinstance(dtype, pl.Datetime):
            return pandas.Series(series.to_list())
        return self._untyped(_separate(cells_of(slices)), "")

    def _untyped(self, cells: list[Any], label: str) -> Any:
        return sys.modules["pandas"].Series(cells, dtype=object)

    def single(self, result: Any) -> Any:
        return result.set_axis(self._frame.index).rename(None)

    def adding(self, results: Mapping[str, Any]) -> Any:
        frame = self._frame.copy(deep=False)
        for name, series in results.items():
            frame[name] = self.single(series)
        return frame

    def of(self, results: Mapping[str, Any]) -> Any:
        return sys.modules["pandas"].DataFrame(dict(results))


def _through_arrow(column: Any) -> pl.Series | None:
    import pyarrow

    pandas, dtype = sys.modules["pandas"], column.dtype
    own = dtype.categories.dtype if isinstance(dtype, pandas.CategoricalDtype) else dtype
    if not isinstance(own, pandas.StringDtype | pandas.ArrowDtype) and own.kind not in "biuf":
        return None
    try:
        array = pyarrow.array(column)
    except (UnicodeError, pyarrow.ArrowException):
        return None
    return pl.Series(array) if _is_read_alike(array.type) else None


def _separate(cells: list[Any]) -> list[Any]:
    """Rows with the same outputs may share a list, and changing one must not change the others."""
    if CONTAINERS.isdisjoint(map(type, cells)):
        return cells
    seen: set[int] = set()
    for place, cell in enumerate(cells):
        if type(cell) in CONTAINERS:
            cells[place] = copy.deepcopy(cell) if id(cell) in seen else cell
            seen.add(id(cell))
    return cells


def frame_of(frame: Any) -> Frame:
    if isinstance(frame, pl.DataFrame):
        return _Polars(frame, frame.columns, frame.height)
    if isinstance(frame, loaded("pandas", "DataFrame")):
        return _Pandas(frame, list(frame.columns), len(frame))
    if isinstance(frame, (loaded("pyarrow", "Table"), loaded("pyarrow", "RecordBatch"))):
        return _Arrow(frame, frame.schema.names, frame.num_rows)
    hints = {"collect": "collect it first", "map_partitions": "call this in its `map_partitions`"}
    hints["mapInArrow"] = "call this in its `mapInArrow`"
    hint = next((hints[name] for name in reversed(hints) if hasattr(type(frame), name)), "for rows, use evaluate_many")
    kind = type(frame).__name__
    raise TypeError(
        f"frame must be a DataFrame of pandas or Polars, or an Arrow Table or RecordBatch, not {kind}; {hint}"
    )
