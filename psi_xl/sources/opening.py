"""From what the user named to a population that can be counted."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from psi_xl.errors import FileError, InputError
from psi_xl.sources.binned import BinnedCounts
from psi_xl.sources.periods import named_time_zone
from psi_xl.sources.population import Input, Population, ReadOptions
from psi_xl.sources.readers import open_file
from psi_xl.sources.rows import Rows
from psi_xl.sources.table import SourceTable, sha256


def open_population(data: Any, reading: ReadOptions, label: str = "data") -> Population:
    """`data` is a path or a glob, a DataFrame, a list of these, or a dict of them by period."""
    if reading.time_zone:
        named_time_zone(reading.time_zone)
    if is_database(data):
        if reading.binned:
            raise InputError("binned counts are read from a file or a DataFrame, not a database.")
        return _open_database(data[0] if isinstance(data, list | tuple) else data, reading)
    tables = _tables(data, reading, label)
    if not tables:
        raise InputError("data is empty: name at least one file.")
    return BinnedCounts(tables, reading) if reading.binned else Rows(tables, reading)


def _open_database(data: Any, reading: ReadOptions) -> Population:
    try:
        from psi_xl.sources.warehouse.connection import connect
        from psi_xl.sources.warehouse.table import Warehouse
    except ImportError:
        raise InputError(
            "Reading a database needs Ibis. Install psi-xl with the extra for your engine, "
            'as in: pip install ".[postgres]"'
        ) from None
    return Warehouse(connect(data, reading.table), reading)


def is_data_path(text: str) -> bool:
    """Whether --baseline names files, as opposed to periods."""
    suffix = Path(text).suffix
    return (
        is_database(text)
        or Path(text).is_file()
        or "*" in text
        or (suffix[1:2].isalpha() and len(suffix) > 2)
    )


def split_files(data: Any, batches: Sequence[Sequence[Input]]) -> list[Any]:
    """The files of `data` that each batch of inputs held, then the rest. None stands for none.

    A file is known by its content, or else by its name.
    """
    names = data if isinstance(data, list | tuple) else [data]
    if is_database(data) or not all(isinstance(name, str | os.PathLike) for name in names):
        return [*[None] * len(batches), data]
    parts: list[list[Path]] = [[] for _ in range(len(batches) + 1)]
    for path in (path for name in names for path in paths_of(os.fspath(name))):
        digest = sha256(path)
        by_content = [any(each.sha256 == digest for each in batch) for batch in batches]
        by_name = [
            any(each.name.split(" [")[0] == path.name for each in batch) for batch in batches
        ]
        parts[[*(by_content if any(by_content) else by_name), True].index(True)].append(path)
    return [part or None for part in parts]


def is_database(data: Any) -> bool:
    """A URL, a DuckDB file, an Ibis table or a Spark DataFrame."""
    if isinstance(data, list | tuple) and len(data) == 1:
        return is_database(data[0])
    if isinstance(data, str | Path):
        return bool(re.match(r"[\w+]{2,}://|.*\.(duckdb|ddb)$", str(data)))
    return type(data).__module__.partition(".")[0] in ("ibis", "pyspark")


def _tables(data: Any, reading: ReadOptions, label: str) -> list[SourceTable]:
    if isinstance(data, Mapping):
        tables = []
        for period, part in data.items():
            for table in _tables(part, reading, str(period)):
                table.label = str(period)
                tables.append(table)
        return tables
    if not isinstance(data, str | os.PathLike | list | tuple) and not is_database(data):
        # This imports pandas, which a file does not need.
        from psi_xl.sources.readers.frames import open_frame

        return [open_frame(data, label, reading)]
    parts = data if isinstance(data, list | tuple) else [data]
    tables, seen = [], set()
    for part in parts:
        if is_database(part):
            raise InputError("A database table cannot be read together with other data.")
        if isinstance(part, str | os.PathLike):
            for path in paths_of(os.fspath(part)):
                if path.resolve() not in seen:
                    seen.add(path.resolve())
                    tables += open_file(path, reading)
        else:
            tables += _tables(part, reading, label)
    return tables


def paths_of(name: str) -> list[Path]:
    """Windows shells leave a glob to the program."""
    path = Path(name).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        raise FileError(f"{name} is a folder. Name its files, as in {path / '*.csv'}.")
    # Brackets are first taken as they stand, since a folder may be called [2024].
    pattern = str(path).replace("[", "[[]")
    names = glob.glob(pattern, recursive=True) or glob.glob(str(path), recursive=True)  # noqa: PTH207
    matches = map(Path, sorted(names))
    found = [match for match in matches if match.is_file() and not match.name.startswith("~$")]
    if not found:
        raise FileError(f"{name}: there is no such file.")
    return found
