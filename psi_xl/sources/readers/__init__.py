"""Which reader opens which file. To add a format, write its module and give it a line here."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from psi_xl.errors import InputError
from psi_xl.sources.population import ReadOptions
from psi_xl.sources.readers.common.content import in_words, media_type
from psi_xl.sources.readers.common.text import check_encoding
from psi_xl.sources.table import SourceTable


@dataclass(frozen=True)
class Reader:
    """`module` has `open_tables(path, reading)`, and is imported only when it is needed.

    A file with one of the `suffixes` goes straight to it. Any other file goes by what it holds.
    """

    module: str
    suffixes: tuple[str, ...] = ()
    media_types: tuple[str, ...] = ()


READERS = (
    Reader("delimited", media_types=("text/plain",)),
    Reader("json_lines", media_types=("application/jsonl",)),
    Reader(
        "spreadsheet",
        # Not .xls, which many systems give to their exports of text or HTML.
        (".xlsx", ".xlsm", ".xlsb", ".ods"),
        (
            "application/vnd.ms-excel",
            "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
            "application/vnd.oasis.opendocument.spreadsheet",
        ),
    ),
    Reader("parquet", (".parquet", ".pq"), ("application/vnd.apache.parquet",)),
    Reader(
        "feather", (".feather", ".arrow", ".arrows", ".ipc"), ("application/vnd.apache.arrow.file",)
    ),
    Reader("sas", (".sas7bdat",)),
    Reader("sas_transport", (".xpt", ".xport")),
    Reader("spss", (".sav", ".zsav")),
    Reader("stata", (".dta",)),
)


def open_file(path: Path, reading: ReadOptions) -> list[SourceTable]:
    """The tables in a file: one, or one for each sheet that is read."""
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty.")
    if reading.encoding:
        check_encoding(reading.encoding)
    module = import_module(f"{__name__}.{_reader_of(path, reading).module}")
    tables: list[SourceTable] = module.open_tables(path, reading)
    return tables


def _reader_of(path: Path, reading: ReadOptions) -> Reader:
    for reader in READERS:
        if path.suffix.lower() in reader.suffixes:
            return reader
    held = media_type(path, reading.encoding)
    for reader in READERS:
        if held in reader.media_types:
            return reader
    raise InputError(
        f"{path.name} is {in_words(held)}, which psi-xl does not read. "
        "Save the table as CSV, xlsx or Parquet."
    )
