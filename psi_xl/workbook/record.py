"""The hidden Record sheet: the history, and where this workbook keeps what.

Reading a workbook back goes by its own `Layout`, never by today's, so sheets can be rearranged in
a later release without a migration.
"""

import hashlib
import json
import re
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from psi_xl.errors import InputError
from psi_xl.history.migration import Json, decode, format_of, history_from_format_1
from psi_xl.history.stored import History
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.wording import Words

SHEET = "Record"
_CELL_LENGTH = 16_000
_NOT_ASCII = re.compile(r"[^ -~]+")
# A spreadsheet program may trim a cell that starts or ends with a space.
_FRAME = "|"
Place = tuple[int, int]
WARNING = "warning: "
# The sheets that people type in and rearrange, which are not sealed cell by cell.
TYPED_IN = ("review", "sign_off")


class AlteredRecord(InputError):
    """The Record does not match its own checksum."""


class FigureCell(Struct, array_like=True):
    """Where a figure of one result stands. With no `column`, its row has one for each period.

    `key` is a figure's, or WARNING and the kind of a warning.
    """

    sheet: str
    row: int
    column: int | None
    series: int
    segment: str | None
    variable: str
    key: str
    period: str | None = None


class ValueCells(Struct, array_like=True):
    """One variable's embedded values in one period, and the checksums that guard them."""

    period: str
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
    figures: list[FigureCell]
    embedded: list[str]
    values: list[ValueCells]
    seals: dict[str, str]
    # People may move Review's rows, so these say what it held and not where.
    review_rows: list[dict[str, str]]
    review_checksums: list[int]
    charts: int
    comment: Place | None = None


class Record(Struct):
    format: int
    history: History
    layout: Layout


def record_sheet(record: Record, words: Words) -> Sheet:
    sheet = Sheet(SHEET, hidden=True)
    sheet.title(words("record.title"), words("record.note"))
    # Plain ASCII, so that no program finds anything to tidy.
    text = _NOT_ASCII.sub(
        lambda found: json.dumps(found[0])[1:-1], msgspec.json.encode(record).decode()
    )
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
        format_of(text, where)
        raise AlteredRecord(f"The {SHEET} sheet of {where} was altered. Use an untouched copy.")
    return decode(text, Record, where, _from_format_1)


def _from_format_1(record: Json) -> None:
    history, layout = record["history"], record["layout"]
    history_from_format_1(history)
    layout["figures"] = [
        ["workings", row, None, series, segment, variable, key]
        for series, segment, variable, rows in layout.pop("series")
        for key, row in rows.items()
        # Its p-values came from the PSI alone.
        if key != "p_value"
    ]
    # It had a column of values for each segment.
    layout["embedded"] = list(dict.fromkeys(period for period, _ in layout["embedded"]))
    layout["values"] = [[period, *rest] for period, _, *rest in layout["values"]]
    keys = ("period", "variable", "segment", "status")
    layout["review_rows"] = [
        dict(zip(keys, row, strict=True)) for row in layout.pop("review_breaches")
    ]
    current = history["baseline_series"][-1]
    has_auc = any(
        p.get("performance", {}).get("auc") is not None
        for p in (current["baseline"]["sample"], *current["periods"])
    )
    on_performance = ("performance" in layout["sheets"]) * (1 + has_auc)
    layout["charts"] = 5 + len(current["periods"][-1]["whole"]["tallies"]) + on_performance


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
