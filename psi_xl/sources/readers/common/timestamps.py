"""The period's column as days. Nearly every timestamp differs, so times are cut off in bulk."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psi_xl.errors import InputError
from psi_xl.kernel.column import Levels
from psi_xl.kernel.numerals import MISSING_MARKS
from psi_xl.sources.cells import as_mask, is_text, read_levels, to_arrow, to_numpy
from psi_xl.sources.periods import TIME, ZONED_TIME, looks_like_date, moment_of, time_separator

# Timestamps with no colon: 20240131235959, and Excel's 45322.99. The group is the day.
_PACKED = (r"^([0-9]{8})[0-9]{6}$", r"^([3-5][0-9]{4})\.[0-9]+$")


def read_days(
    cells: pa.Array, zone: str | None, missing: Collection[str], where: str
) -> tuple[Levels, set[str]]:
    """A column of periods without its times of day, and the time zones that it was read in."""
    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        zone = zone or cells.type.tz
        return read_levels(cells.cast(pa.timestamp(cells.type.unit, zone)), missing), {zone}
    if cells.type in (pa.int64(), pa.float64()):
        return read_levels(_whole_days(cells), missing), set()
    if not is_text(cells) or cells.null_count == len(cells):
        return read_levels(cells, missing), set()
    lengths = to_numpy(pc.binary_length(cells).cast(pa.int32()), np.int32, 0)
    longest: str = cells[int(lengths.argmax())].as_py().strip()
    cut = _without_times(cells, longest)
    if cut is None:
        return read_levels(cells, missing), set()
    # A mark of a missing value, such as 1900-01-01 00:00:00, may have a time of its own.
    marks = {re.sub(f"{TIME}.*", "", mark) for mark in missing}
    days = read_levels(cut, {*missing, *marks})
    if not all(map(_is_day_or_missing, days.names)):
        return read_levels(cells, missing), set()
    if not (own := re.search(ZONED_TIME, longest)) and not zone:
        return days, set()
    cells = pc.ascii_trim_whitespace(cells)
    zoned = np.flatnonzero(as_mask(pc.match_substring_regex(cells, ZONED_TIME)) & (days.codes >= 0))
    if not len(zoned):
        return days, set()
    cells = cells.take(to_arrow(zoned))
    if not zone:
        return days, _offsets(cells, own[2] if own else "Z")
    moved = read_levels(_instants(cells, where).cast(pa.timestamp("us", zone)))
    codes = days.codes.copy()
    codes[zoned] = moved.codes + len(days.names)
    # A day that all its rows have left must not live on as a period.
    names = [*days.names, *moved.names]
    used = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
    kept = (name if rows else "" for name, rows in zip(names, used, strict=True))
    return Levels(codes, []).recode(kept), {zone}


def _whole_days(cells: pa.Array) -> pa.Array:
    numbers = to_numpy(cells.cast(pa.float64(), safe=False), np.float64, np.nan)
    days = np.select(
        [(numbers >= 30_000) & (numbers < 60_000), (numbers >= 19e12) & (numbers < 21e12)],
        [np.floor(numbers), np.floor(numbers / 1e6)],
        numbers,
    )
    return pa.Array.from_buffers(pa.float64(), len(days), [None, pa.py_buffer(days)])


def _without_times(cells: pa.Array, example: str) -> pa.Array | None:
    """None if `example` has no time of day. Cutting is far quicker than replacing, if all allow."""

    def all_match(pattern: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())

    if packed := next(filter(None, (re.match(form, example) for form in _PACKED)), None):
        if all_match(packed.re.pattern):
            return pc.utf8_slice_codeunits(cells, 0, len(packed[1]))
        return pc.replace_substring_regex(cells, packed.re.pattern, r"\1")
    if not re.search(TIME, example):
        return None
    separator = time_separator(example)
    if separator and all_match(f"^[^{separator}]*({TIME}|$)"):
        first = to_arrow(np.zeros(1, np.int64))[0]
        return pc.list_element(pc.split_pattern(cells, separator, max_splits=1), first)
    return pc.replace_substring_regex(cells, f"{TIME}.*", "", max_replacements=1)


def _is_day_or_missing(text: str) -> bool:
    return (
        looks_like_date(text) or bool(moment_of(text)) or text.casefold() in MISSING_MARKS | {"nat"}
    )


def _offsets(cells: pa.Array, example: str) -> set[str]:
    """The offsets that these timestamps end in. Summer time makes two."""
    endings = pc.utf8_slice_codeunits(cells, -len(example)).unique().to_pylist()
    return {f"UTC{ending}" if ending[0] in "+-" else "UTC" for ending in endings}


def _instants(cells: pa.Array, where: str) -> pa.Array:
    kind = pa.timestamp("us", "UTC")
    try:
        return cells.cast(kind)
    except pa.ArrowInvalid:
        # Arrow takes only ISO 8601, with no space before the offset.
        cells = pc.replace_substring_regex(cells, ZONED_TIME, r"\1\2")
        cells = pc.replace_substring_regex(cells, r"(UTC|GMT)$", "Z")
        cells = pc.replace_substring_regex(cells, r"[.,][0-9]+", "")
    try:
        return pc.replace_substring(cells, "/", "-").cast(kind)
    except pa.ArrowInvalid:
        raise InputError(
            f"{where}: --time-zone needs timestamps that are spelt as 2024-01-31 16:00:00+00:00 is."
        ) from None
