"""Frames in memory: pandas, polars, and any other that speaks Arrow or narwhals."""

from collections.abc import Iterator
from typing import Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from psi_xl.errors import InputError
from psi_xl.sources.cells import from_objects
from psi_xl.sources.population import ReadOptions
from psi_xl.sources.readers.common.typed import batch_of, typed_table
from psi_xl.sources.table import BATCH_ROWS, SourceTable


def open_frame(frame: Any, label: str, reading: ReadOptions) -> SourceTable:
    if isinstance(frame, pd.DataFrame):
        return _of_pandas(frame, label, reading)
    # A stream can be read only once, and the rows are needed more often.
    rows = _as_arrow(frame, label)
    return typed_table(label, "DataFrame", rows.column_names, rows.to_batches, reading)


def _as_arrow(frame: Any, label: str) -> pa.Table:
    kind = type(frame).__name__
    if not hasattr(frame, "__arrow_c_stream__"):
        frame = nw.from_native(frame, pass_through=True)
        if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
            raise InputError(f"data must be a path or a DataFrame, not {kind}.")
    try:
        return pa.table(frame.collect() if isinstance(frame, nw.LazyFrame) else frame)
    except Exception as error:  # Each library has its own errors, and they may quote a value.
        raise InputError(
            f"{label}: this {kind} cannot be read as a table ({type(error).__name__})."
        ) from error


def _of_pandas(frame: pd.DataFrame, label: str, reading: ReadOptions) -> SourceTable:
    # An index with no name only numbers the rows, unless it holds dates.
    if frame.index.name is None and isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        frame = frame.rename_axis("__index_level_0__")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame

    def cells(name: object, column: "pd.Series[Any]") -> pa.Array:
        try:
            return series_cells(column)
        except (pa.ArrowException, UnicodeError):
            raise InputError(
                f"{label}, column {name!r}, holds values of the type {column.dtype} that cannot "
                "be read. Convert them to plain numbers or text."
            ) from None

    def batches() -> Iterator[pa.RecordBatch]:
        for start in range(0, len(frame), BATCH_ROWS):
            part = frame.iloc[start : start + BATCH_ROWS]
            yield batch_of(cells(name, column) for name, column in part.items())

    return typed_table(label, "DataFrame", frame.columns, batches, reading)


def series_cells(column: "pd.Series[Any]") -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(column.to_numpy())
    if column.dtype.kind in "biufM" or pd.api.types.infer_dtype(column) == "string":
        cells = pa.array(column, from_pandas=True)
        return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    try:
        codes, distinct = column.factorize()
    except (TypeError, NotImplementedError):  # Lists and dicts have no hash.
        return from_objects(column.astype(object).where(column.notna(), None).tolist())
    return from_objects(distinct.tolist()).take(pa.array(codes, mask=codes < 0))
