"""SAS data sets (.sas7bdat).

Neither library reads them all. ReadStat refuses some sound files from old releases of SAS, and
pandas silently cuts the last names in files that ReadStat wrote, as R's haven does.
"""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyreadstat

from psi_xl.errors import InputError
from psi_xl.sources.population import ReadOptions
from psi_xl.sources.readers.common.statistical import SAS_CLOCKS, as_dates, open_with_readstat
from psi_xl.sources.readers.common.typed import batch_of, reading_as, typed_table
from psi_xl.sources.readers.frames import series_cells
from psi_xl.sources.table import BATCH_ROWS, SourceTable


def open_tables(path: Path, reading: ReadOptions) -> list[SourceTable]:
    try:
        return [open_with_readstat(path, "SAS7BDAT", pyreadstat.read_sas7bdat, SAS_CLOCKS, reading)]
    except InputError:
        return [_open_with_pandas(path, reading)]


def _open_with_pandas(path: Path, reading: ReadOptions) -> SourceTable:
    with reading_as("SAS7BDAT", path), _open(path) as file:
        declared = file.inferred_encoding
        encoding = reading.encoding or ("cp1252" if declared.startswith("unknown") else declared)
        # With no encoding, pandas gives values as bytes and names as Latin-1.
        names = [_decode(name.encode("latin-1"), encoding) for name in file.column_names]
        formats, rows = [column.format for column in file.columns], file.row_count

    def batches() -> Iterator[pa.RecordBatch]:
        done = 0
        with reading_as("SAS7BDAT", path), _open(path) as file:
            for frame in file:
                done += len(frame)
                columns = (_cells(column, encoding) for _, column in frame.items())
                yield batch_of(
                    as_dates(cells, shown_as, SAS_CLOCKS)
                    for cells, shown_as in zip(columns, formats, strict=True)
                )
        if done < rows:
            raise InputError(f"{path.name} is truncated: it has {done:,} of its {rows:,} rows.")

    return typed_table(path, f"SAS7BDAT, {encoding}", names, batches, reading)


def _open(path: Path) -> Any:
    return pd.read_sas(path, format="sas7bdat", encoding=None, chunksize=BATCH_ROWS)


def _cells(column: "pd.Series[Any]", encoding: str) -> pa.Array:
    if column.dtype.kind != "O":
        return series_cells(column)
    codes, distinct = column.factorize()
    texts = pa.array([_decode(value, encoding) for value in distinct], pa.string())
    return texts.take(pa.array(codes, mask=codes < 0))


def _decode(value: bytes, encoding: str) -> str:
    """SAS cuts a long value at a byte, which may be half way through a Chinese character."""
    return codecs.getincrementaldecoder(encoding)().decode(value, final=False)
