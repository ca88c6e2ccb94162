"""What the files of SAS, SPSS and Stata share: dates kept as counts, and labelled codes."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from psi_xl.sources.cells import from_objects, to_numpy
from psi_xl.sources.population import ReadOptions
from psi_xl.sources.readers.common.typed import batch_of, reading_as, typed_table
from psi_xl.sources.readers.frames import series_cells
from psi_xl.sources.table import SourceTable

# ReadStat skips from the top of the file to each batch, so batches are large.
_ROWS = 500_000
_SAMPLE_ROWS = 10_000
# No date is further from its epoch than this, in days or in months.
_FURTHEST = 3_000_000


@dataclass(frozen=True)
class Clock:
    """How the columns whose format matches `formats` count time.

    They count from `epoch`, which is a day or a month, and take `steps` to each day or month.
    """

    formats: str
    epoch: str
    steps: float = 1


SAS_CLOCKS = (
    Clock(
        r"DATETIME|DATEAMPM|MDYAMPM|DT|NLDATM|EURDFDT|(B|E|IS)8601(D[NTXZ]|LX)",
        "1960-01-01",
        86_400,
    ),
    Clock(
        r"DATE|DAY|DDMMYY|DOWNAME|JUL|MINGUO|MMDDYY|MMYY|MON|NENGO|QTR|WEEK|WORDDAT|YEAR|YY"
        r"|NLDATE|EURDF|(B|E|IS)8601DA",
        "1960-01-01",
    ),
)


def as_dates(cells: pa.Array, shown_as: str, clocks: tuple[Clock, ...]) -> pa.Array:
    """A column of numbers as dates, if its format is that of a date."""
    clock = next((clock for clock in clocks if re.match(clock.formats, shown_as)), None)
    if clock is None or not (pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)):
        return cells
    numbers = to_numpy(cells.cast(pa.float64(), safe=False), np.float64, np.nan)
    steps = np.floor(np.round(numbers / clock.steps, 9))
    known = np.abs(steps) < _FURTHEST
    days = np.datetime64(clock.epoch) + np.where(known, steps, 0).astype(np.int64)
    return pa.array(days.astype("datetime64[D]"), mask=~known)


def open_with_readstat(
    path: Path, form: str, read: Callable[..., Any], clocks: tuple[Clock, ...], reading: ReadOptions
) -> SourceTable:
    """`read` is pyreadstat's function for the format.

    Its own conversion of dates misses months and quarters, so that is left to `clocks`.
    """
    options = {"encoding": reading.encoding, "disable_datetime_conversion": True}
    with reading_as(form, path):
        first, about = read(str(path), row_limit=_SAMPLE_ROWS, **options)
    # Labels stand for codes if most values have one. Otherwise they only remark on a few numbers.
    labels = {
        name: labelled
        for name, labelled in about.variable_value_labels.items()
        if first[name].dropna().drop_duplicates().isin(labelled).mean() > 0.5
    }

    def column(name: str, cells: pa.Array) -> pa.Array:
        if name in labels:
            return _with_labels(cells, labels[name])
        if about.readstat_variable_types[name] == "float":
            # Stata's 0.1 has 32 bits, and must not become 0.10000000149.
            cells = cells.cast(pa.float32(), safe=False)
        return as_dates(cells, about.original_variable_types.get(name) or "", clocks)

    def batches() -> Iterator[pa.RecordBatch]:
        with reading_as(form, path):
            for start in count(0, _ROWS):
                frame, _ = read(str(path), row_offset=start, row_limit=_ROWS, **options)
                yield batch_of(column(name, series_cells(cells)) for name, cells in frame.items())
                if len(frame) < _ROWS:
                    return

    encoding = reading.encoding or about.file_encoding
    described = f"{form}, {encoding}" if encoding else form
    return typed_table(path, described, about.column_names, batches, reading)


def _with_labels(cells: pa.Array, labels: Mapping[object, str]) -> pa.Array:
    codes = cells.dictionary_encode()
    shown = [labels.get(code, code) for code in codes.dictionary.to_pylist()]
    return from_objects(shown).take(codes.indices)
