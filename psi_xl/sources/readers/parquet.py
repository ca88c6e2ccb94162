"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from psi_xl.sources.population import ReadOptions
from psi_xl.sources.readers.common.typed import reading_as, typed_table
from psi_xl.sources.table import BATCH_ROWS, SourceTable


def open_tables(path: Path, reading: ReadOptions) -> list[SourceTable]:
    def batches() -> Iterator[pa.RecordBatch]:
        with reading_as("Parquet", path), pq.ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(BATCH_ROWS):
                batch.validate(full=True)
                yield batch

    with reading_as("Parquet", path):
        names = pq.read_schema(path).names
    return [typed_table(path, "Parquet", names, batches, reading)]
