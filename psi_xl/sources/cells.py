"""Arrow columns as the kernel's numbers and levels.

Arrow's own conversions to and from Python import pandas, which takes longer than reading most
files does. The two helpers at the top share memory with numpy instead.
"""

import datetime as dt
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from psi_xl.kernel.column import (
    Floats,
    Integers,
    Levels,
    Mask,
    as_numbers,
    clean_text,
    level_name,
    require_numbers,
)
from psi_xl.kernel.numerals import DecimalMark, is_code, parse_number
from psi_xl.sources.periods import time_zone

_PLAIN_NUMBER = r"^-?[0-9]+(\.[0-9]+)?$"
_DAY_SECONDS = 86_400
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# The seconds from 1970 between which Python can look up a zone's offset, on Windows too.
_ZONED_SECONDS = (0, 200 * 365 * _DAY_SECONDS)


def to_numpy(cells: pa.Array, dtype: Any, missing: Any = None) -> NDArray[Any]:
    if not len(cells):
        return np.empty(0, dtype)
    values = np.frombuffer(cells.buffers()[1], dtype, cells.offset + len(cells))[cells.offset :]
    return np.where(as_mask(cells.is_null()), missing, values) if cells.null_count else values


def to_arrow(rows: Integers) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(rows, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(rows), [None, buffer])


def as_mask(flags: pa.Array) -> Mask:
    return to_numpy(flags.cast(pa.uint8()), np.uint8, 0).astype(bool)


def is_text(cells: pa.Array) -> bool:
    return cells.type in (pa.string(), pa.large_string())


def from_objects(values: Sequence[Any]) -> pa.Array:
    """Python values as numbers if they all are, and otherwise as text."""
    if set(map(type, values)) <= {float, int, type(None)}:
        with suppress(OverflowError):
            return pa.array(np.array(values, np.float64), from_pandas=True)
    return pa.array(list(map(cell_text, values)), pa.string())


def cell_text(value: Any) -> str | None:
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0") if value == value else None
    if isinstance(value, dt.datetime) and value.tzinfo:
        return value.isoformat()
    if isinstance(value, dt.date):
        return value.isoformat()[:10]
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()
    if isinstance(value, Decimal):
        return f"{value.normalize():f}" if value.is_finite() else cell_text(float(value))
    if type(value).__name__ == "CellError":
        return str(value.value)
    return None if value is None or value == "" else str(value)


def without_wrapping(cells: pa.Array) -> pa.Array:
    """A column's values in one of the ordinary types, for which Arrow has all its functions."""
    kind = cells.type
    if isinstance(kind, pa.BaseExtensionType):
        return without_wrapping(cells.storage)
    if pa.types.is_dictionary(kind):
        return without_wrapping(cells.dictionary).take(cells.indices)
    if pa.types.is_run_end_encoded(kind):
        return without_wrapping(pc.run_end_decode(cells))
    if kind == pa.string_view():
        return cells.cast(pa.large_string())
    is_bytes = kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    if is_bytes or pa.types.is_fixed_size_binary(kind):
        # Impala and Hive write text as plain bytes.
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.large_binary()).cast(pa.large_string())
    elif not (pa.types.is_nested(kind) or pa.types.is_interval(kind)):
        return cells
    return from_objects(cells.to_pylist())


def _plain(cells: pa.Array) -> pa.Array:
    """Any column as 64-bit numbers or as text."""
    cells = without_wrapping(cells)
    kind = cells.type
    if is_text(cells) or kind in (pa.float64(), pa.int64()):
        return cells
    if pa.types.is_floating(kind):
        narrow = to_numpy(cells.cast(pa.float32()), np.float32, np.nan)
        wide = pa.py_buffer(require_numbers(narrow, "cells"))
        return pa.Array.from_buffers(pa.float64(), len(cells), [None, wide])
    if pa.types.is_decimal(kind) and kind.scale:
        # By way of text, which gives the same number as a CSV of it would.
        return cells.cast(pa.string()).cast(pa.float64())
    if pa.types.is_timestamp(kind):
        cells = _local_days(cells) if kind.tz else cells.cast(pa.date32())
    return cells.cast(pa.string())


def _local_days(cells: pa.Array) -> pa.Array:
    """The days of zoned timestamps. Arrow's own way needs a database that Windows may lack."""
    zone = time_zone(cells.type.tz)

    def offsets(seconds: Integers) -> Integers:
        distinct, places = np.unique(np.clip(seconds, *_ZONED_SECONDS), return_inverse=True)
        found = (
            dt.datetime.fromtimestamp(second, zone).utcoffset() for second in distinct.tolist()
        )
        return np.array(list(found), "timedelta64[s]").astype(np.int64)[places]

    seconds = to_numpy(cells, np.int64, 0) // _TICKS_A_SECOND[cells.type.unit]
    midnights = seconds - seconds % _DAY_SECONDS
    shifts = offsets(midnights)
    # Only on a day when the clocks change does the time of day matter.
    changes = shifts != offsets(midnights + _DAY_SECONDS)
    shifts[changes] = offsets(seconds[changes])
    days = ((seconds + shifts) // _DAY_SECONDS).astype(np.int32)
    valid = np.packbits(as_mask(cells.is_valid()), bitorder="little")
    return pa.Array.from_buffers(pa.date32(), len(days), [pa.py_buffer(valid), pa.py_buffer(days)])


def _encode(cells: pa.Array, name: Callable[[Any], str], missing: Collection[str]) -> Levels:
    encoded = cells.dictionary_encode()
    rows = Levels(to_numpy(encoded.indices, np.int32, -1), [])
    return rows.recode(map(name, encoded.dictionary.to_pylist()), missing)


def read_levels(cells: pa.Array, missing: Collection[str] = ()) -> Levels:
    """A column as text. 36 and 36.0 are one level; 01 and 1 are two."""
    return _encode(_plain(cells), level_name, missing)


def read_numbers(cells: pa.Array, decimal: DecimalMark, missing: Collection[str] = ()) -> Floats:
    """A column as numbers. Raises WordAmongNumbers if a row holds a word."""
    typed, cells = not is_text(cells), _plain(cells)
    if is_text(cells):
        numbers = _numbers_in_text(cells, "." if typed else decimal, missing)
    else:
        numbers = to_numpy(cells.cast(pa.float64(), safe=False), np.float64, np.nan)
    marks = [number for word in missing if (number := parse_number(word)) is not None]
    return np.where(np.isin(numbers, marks), np.nan, numbers) if marks else numbers


def _numbers_in_text(cells: pa.Array, decimal: DecimalMark, missing: Collection[str]) -> Floats:
    """Arrow reads the plain numbers at speed, and the kernel reads the rest."""
    pointed = cells
    if decimal == ",":
        pointed = pc.replace_substring(pc.replace_substring(cells, ".", "'"), ",", ".")
    with suppress(pa.ArrowInvalid):
        # A cast that fails is slow, so a few cells try it first.
        pointed[:64].cast(pa.float64())
        return to_numpy(pointed.cast(pa.float64()), np.float64, np.nan)
    pointed = pc.ascii_trim_whitespace(pointed)
    is_plain = as_mask(pc.match_substring_regex(pointed, _PLAIN_NUMBER))
    plain, others = (to_arrow(np.flatnonzero(rows)) for rows in (is_plain, ~is_plain))
    numbers = np.empty(len(cells))
    numbers[~is_plain] = as_numbers(_encode(cells.take(others), clean_text, missing), decimal)
    numbers[is_plain] = to_numpy(pointed.take(plain).cast(pa.float64()), np.float64)
    return numbers


def holds_codes(cells: pa.Array) -> bool:
    """Whether text that reads as numbers would lose something by it, as 01 does."""
    cells = _plain(cells)
    if not is_text(cells):
        return False
    cells = pc.ascii_trim_whitespace(cells)
    digits = cells.filter(pc.ascii_is_decimal(cells))
    if not len(digits):
        return False
    # If there is a code, then the longest is one, or the longest that starts with a zero.
    lengths = to_numpy(pc.binary_length(digits).cast(pa.int32()), np.int32)
    suspects = lengths.argmax(), (lengths * as_mask(pc.starts_with(digits, "0"))).argmax()
    return any(is_code(digits[int(row)].as_py()) for row in suspects)
