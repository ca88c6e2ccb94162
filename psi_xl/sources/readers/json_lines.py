"""JSON Lines, plain or compressed: an object on each line.

Arrow's reader refuses a field that is 650 in one line and "N/A" in another, and moves
timestamps to UTC without a trace, so the standard library's is used.
"""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

import pyarrow as pa

from psi_xl import limits
from psi_xl.errors import InputError
from psi_xl.sources.cells import from_objects
from psi_xl.sources.population import ReadOptions
from psi_xl.sources.readers.common.text import encoding_of, open_text, unpacked_name
from psi_xl.sources.readers.common.typed import batch_of, reading_as, typed_table
from psi_xl.sources.table import BATCH_ROWS, SourceTable

Record = dict[str, object]


def open_tables(path: Path, reading: ReadOptions) -> list[SourceTable]:
    encoding, events = encoding_of(path, reading.encoding)
    # A field may first appear on the last line, so the whole file is read before any is used.
    parts: list[tuple[int, dict[str, pa.Array]]] = []
    names: dict[str, None] = {}
    with reading_as("JSON Lines", path), open_text(path, encoding) as text:
        records = _records(text, path.name)
        while rows := list(islice(records, BATCH_ROWS)):
            names |= dict.fromkeys(chain.from_iterable(rows))
            limits.COLUMNS.check(len(names), path.name)
            columns = {name: from_objects([row.get(name) for row in rows]) for name in names}
            parts.append((len(rows), columns))

    def batches() -> Iterator[pa.RecordBatch]:
        for size, columns in parts:
            yield batch_of(columns.get(name, pa.nulls(size, pa.float64())) for name in names)

    table = typed_table(path, f"JSON Lines, {encoding}", names, batches, reading)
    table.label = unpacked_name(path).stem
    table.events += events
    return [table]


def _records(text: IO[str], name: str) -> Iterator[Record]:
    for number, line in enumerate(text, 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(
                f"{name}, line {number}, is not one JSON object. "
                "The file is truncated or damaged, or is not JSON Lines."
            )
        yield dict(_flat(record, "")) if line.count("{") > 1 else record


def _flat(record: Record, prefix: str) -> Iterator[tuple[str, object]]:
    """The fields of an inner object become columns such as applicant.age."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
