"""Sheets of xlsx, xlsm, xlsb, xls and ods files."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from psi_xl import limits
from psi_xl.errors import InputError, did_you_mean, some_of
from psi_xl.sources.cells import cell_text, from_objects
from psi_xl.sources.layout import tidy
from psi_xl.sources.periods import moment_of, period_in_name
from psi_xl.sources.population import Event, ReadOptions, match_column
from psi_xl.sources.readers.common.decimals import decimal_marks
from psi_xl.sources.readers.common.header import HEAD_ROWS, find_header, name_columns
from psi_xl.sources.readers.common.typed import batch_of
from psi_xl.sources.readers.common.xlsx_survey import Survey, survey_sheets
from psi_xl.sources.table import BATCH_ROWS, SourceTable

_FAULTS = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError),
    *(EOFError, NotImplementedError, OSError),
)
# The layout of a wide sheet is judged by fewer rows.
_HEAD_CELLS = 100_000
_FEWEST_HEAD_ROWS = 50


@dataclass(frozen=True)
class _Sheet:
    """The used range. `top` is the number of its first row."""

    rows: Sequence[Sequence[object]]
    top: int

    def texts(self, most: int) -> list[list[str]]:
        return [[cell_text(cell) or "" for cell in row] for row in self.rows[:most]]


@contextmanager
def open_book(path: Path) -> Iterator[CalamineWorkbook]:
    """A workbook whose sheets are all within the limits, with the reader's errors put in words."""
    with _open(path) as (book, surveys):
        for name, survey in surveys.items():
            survey.check_size(f"{path.name} [{name}]")
        yield book


@contextmanager
def _open(path: Path) -> Iterator[tuple[CalamineWorkbook, dict[str, Survey]]]:
    try:
        surveys = survey_sheets(path)
        with CalamineWorkbook.from_path(path) as book:
            yield book, surveys
    except PasswordError:
        raise InputError(f"{path.name} is password-protected. Save a copy without it.") from None
    except PermissionError:
        raise InputError(f"{path.name} is locked. Close the program that has it open.") from None
    except BaseException as error:
        # A panic in calamine's Rust arrives as a class that cannot be imported.
        if not isinstance(error, _FAULTS) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"{path.name} is truncated, damaged or no workbook: {error}") from None


def open_tables(path: Path, reading: ReadOptions) -> list[SourceTable]:
    with _open(path) as (book, surveys):

        def load(name: str) -> _Sheet:
            where = f"{path.name} [{name}]"
            surveys.get(name, Survey()).check_size(where)
            return _load(book, name, where)

        for name in reading.sheets:
            if name not in book.sheet_names:
                hint = did_you_mean(name, book.sheet_names)
                raise InputError(f"{path.name} has no sheet {name!r}. {hint}")
        is_visible = {
            sheet.name: sheet.visible == SheetVisibleEnum.Visible
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        visible = [name for name in is_visible if is_visible[name]]
        sheets = {name: load(name) for name in reading.sheets or visible}
        chosen, events = list(sheets), []
        if not reading.sheets:
            chosen = _data_sheets(sheets, reading, path.name)
            hidden = _hidden_periods([n for n in is_visible if n not in visible], chosen)
            sheets |= {name: load(name) for name in hidden}
            hidden = [name for name in hidden if sheets[name].rows]
            chosen = [name for name in is_visible if name in chosen + hidden]
            empty = [name for name, sheet in sheets.items() if not sheet.rows]
            others = [name for name in is_visible if name not in chosen + empty]
            for kind, names in (("hidden_sheets", hidden), ("sheets_not_read", others)):
                if names:
                    events.append(Event(kind, {"file": path.name, "names": ", ".join(names)}))
    # Where every value is a formula with no result, the sheet looks empty, and none is chosen.
    for name in chosen or sheets:
        surveys.get(name, Survey()).check_formulas(f"{path.name} [{name}]")
    if not chosen:
        raise InputError(f"{path.name} is empty.")
    tables = [_table(path, name, sheets[name], reading, len(chosen) == 1) for name in chosen]
    tables[0].events += events
    return tables


def _load(book: CalamineWorkbook, name: str, where: str) -> _Sheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    limits.SHEET_CELLS.check(sheet.height * sheet.width, where)
    rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
    # A stray space far below the table would bring all the rows above it along.
    while rows and (rows[-1].count(None) == len(rows[-1]) or all(map(_is_blank, rows[-1]))):
        rows.pop()
    return _Sheet(rows, sheet.start[0] + 1 if sheet.start else 1)


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _is_period(name: str) -> bool:
    return moment_of(period_in_name(name, "month")) is not None


def _data_sheets(sheets: Mapping[str, _Sheet], reading: ReadOptions, file: str) -> list[str]:
    """The one sheet of data, or a sheet for each period. Covers and notes are neither."""
    names = [name for name, sheet in sheets.items() if sheet.rows]
    names = [n for n in names if len(sheets[n].rows) > 1 and len(sheets[n].rows[0]) > 1] or names
    if period := reading.period:
        heads = {name: sheets[name].texts(_FEWEST_HEAD_ROWS) for name in names}
        names = [n for n in names if any(match_column(period, row) for row in heads[n])] or names
    if len(names) > 1 and not all(map(_is_period, names)):
        raise InputError(
            f"{file} has several sheets: {some_of(names)}. Name each one to read with --sheet."
        )
    return names


def _hidden_periods(hidden: Sequence[str], chosen: Sequence[str]) -> list[str]:
    """Among sheets for periods, the hidden ones that are not old copies of another."""
    if not chosen or not all(map(_is_period, chosen)):
        return []
    uses = Counter(period_in_name(name, "day") for name in (*chosen, *hidden))
    return [name for name in hidden if _is_period(name) and uses[period_in_name(name, "day")] == 1]


def _table(path: Path, title: str, sheet: _Sheet, reading: ReadOptions, alone: bool) -> SourceTable:
    name = f"{path.name} [{title}]"
    width = len(sheet.rows[0]) if sheet.rows else 1
    head = sheet.texts(max(_FEWEST_HEAD_ROWS, min(HEAD_ROWS, _HEAD_CELLS // width)))
    found = find_header(head, name, reading, sheet.top)
    header, events = name_columns(found.cells or [""] * width, head[found.start :], name, reading)
    body = sheet.rows[found.start :]
    texts = [
        [cell if isinstance(cell, str) else "" for cell in row]
        for row in sheet.rows[found.start : len(head)]
    ]
    decimal, own_decimals = (
        (reading.decimal, {}) if reading.decimal else decimal_marks(texts, header, ".", name)
    )
    columns = list(zip(*body, strict=True)) or [()] * width
    # The same goes for a stray space far to the right.
    while len(header) > 1 and not header[-1] and all(map(_is_blank, columns[-1])):
        del header[-1], columns[-1]
    cells = batch_of(
        from_objects(_with_commas(column) if own_decimals.get(place, decimal) == "," else column)
        for place, column in enumerate(columns)
    )

    def read(skipped: Counter[str]) -> Iterator[pa.RecordBatch]:
        skipped["footnote"] += found.notes
        starts = range(0, len(cells), BATCH_ROWS)
        return tidy((cells[start : start + BATCH_ROWS] for start in starts), skipped)

    named_by_sheet = (
        not alone or _is_period(title) or (reading.sheets and not _is_period(path.stem))
    )
    return SourceTable(
        name=name,
        label=title if named_by_sheet else path.stem,
        form=path.suffix.lower().lstrip("."),
        header=header,
        read=read,
        path=path,
        decimal=decimal,
        own_decimals=own_decimals,
        events=events,
    )


def _with_commas(column: tuple[object, ...]) -> tuple[object, ...]:
    """Where numbers stand among text with decimal commas, spell them as that text does."""
    if not any(isinstance(cell, str) for cell in column):
        return column
    return tuple(repr(c).replace(".", ",") if isinstance(c, float) else c for c in column)
