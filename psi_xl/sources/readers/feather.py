"""Feather files, which are Arrow's IPC format."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from psi_xl.sources.population import ReadOptions
from psi_xl.sources.readers.common.typed import reading_as, typed_table
from psi_xl.sources.table import SourceTable


def open_tables(path: Path, reading: ReadOptions) -> list[SourceTable]:
    is_stream = path.suffix.lower() == ".arrows"
    open_ipc = pa.ipc.open_stream if is_stream else pa.ipc.open_file

    def batches() -> Iterator[pa.RecordBatch]:
        with reading_as("Feather", path), pa.OSFile(str(path)) as file:
            ipc = open_ipc(file)
            for batch in ipc if is_stream else map(ipc.get_batch, range(ipc.num_record_batches)):
                # Arrow trusts the file's offsets, and a damaged one would crash the process.
                batch.validate(full=True)
                yield batch

    with reading_as("Feather", path), pa.OSFile(str(path)) as file:
        names = open_ipc(file).schema.names
    return [typed_table(path, "Feather", names, batches, reading)]
