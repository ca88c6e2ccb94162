"""The hidden Record sheet: the history, and where this workbook keeps what.

Reading a workbook back goes by its own `Layout`, never by today's, so sheets can be rearranged in
a later release without a migration.
"""

import hashlib
import json
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from psi_xl.errors import InputError
from psi_xl.history.stored import History, decode, refuse_newer
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Sheet
from psi_xl.wording import Words

SHEET = "Record"
_CELL_LENGTH = 16_000
# A spreadsheet program may trim a cell that starts or ends with a space.
_FRAME = "|"
Place = tuple[int, int]


class AlteredRecord(InputError):
    """The Record does not match its own checksum."""


class SeriesRows(Struct, array_like=True):
    """The rows of Workings that hold one series' figures, by the name of the `Result` field."""

    track: int
    segment: str | None
    variable: str
    rows: dict[str, int]


class ValueCells(Struct, array_like=True):
    """One variable's embedded values in one part, and the checksums that guard them."""

    period: str
    segment: str | None
    variable: str
    place: Place
    height: int
    ordinary: int
    sums: tuple[int, int]


class Layout(Struct):
    sheets: dict[str, str]
    names: dict[str, str]
    inputs: dict[str, Place]
    thresholds: dict[str, tuple[Place, Place]]
    statuses: dict[str, str]
    review_headers: dict[str, str]
    period_columns: dict[str, int]
    series: list[SeriesRows]
    embedded: list[tuple[str, str | None]]
    values: list[ValueCells]
    seals: dict[str, str]
    # People may move Review's rows, so these say what it held and not where.
    review_breaches: list[tuple[str, str, str, str]]
    review_checksums: list[int]


class Record(Struct):
    format: int
    history: History
    layout: Layout


def record_sheet(record: Record, words: Words) -> Sheet:
    sheet = Sheet(SHEET, hidden=True)
    sheet.title(words("record.title"), words("record.note"))
    # Plain ASCII, so that no program finds anything to tidy.
    text = json.dumps(msgspec.to_builtins(record), separators=(",", ":"))
    text = text.replace("_x", "_\\u0078").replace("  ", " \\u0020")
    for part in (
        _digest(text),
        *(text[at : at + _CELL_LENGTH] for at in range(0, len(text), _CELL_LENGTH)),
    ):
        sheet.line(_FRAME + part + _FRAME, theme.PLAIN)
    return sheet


def read_record(cells: Sequence[object], where: str) -> Record:
    """`cells` is the sheet's first column."""
    digest, *parts = [c[1:-1] for c in cells if isinstance(c, str) and c[:1] == _FRAME] or [""]
    text = "".join(parts)
    if digest != _digest(text):
        refuse_newer(text, where)
        raise AlteredRecord(f"The {SHEET} sheet of {where} was altered. Use an untouched copy.")
    return decode(text, Record, where)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
