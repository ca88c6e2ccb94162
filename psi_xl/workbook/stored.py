"""A saved workbook as its stored cells, and what has changed in it since it was written."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from psi_xl.errors import FileError, InputError
from psi_xl.kernel.column import Floats
from psi_xl.sources.readers.spreadsheet import open_book
from psi_xl.workbook.grid import Ref
from psi_xl.workbook.record import SHEET, Place, ValueCells, read_record
from psi_xl.workbook.seal import changed_place, checksum_of_value, sums_of, unseal


@dataclass(frozen=True)
class Finding:
    """Something that differs from what psi-xl wrote. `where` is a cell, a sheet or a file."""

    where: str
    problem: str

    def __str__(self) -> str:
        return f"{self.where}: {self.problem}"


class StoredBook:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise FileError(f"{path}: there is no such file.")
        self.path = path
        with open_book(path) as book:
            if SHEET not in book.sheet_names:
                raise InputError(
                    f"{path.name} is not a psi-xl monitoring workbook, or its hidden {SHEET} "
                    "sheet was deleted."
                )

            def read(name: str) -> list[list[Any]]:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                return sheet.to_python(False, preserve_errors=True, empty_as_none=True)

            record = read_record([row[0] for row in read(SHEET) if row], path.name)
            self.history, self.layout = record.history, record.layout
            ours = self.layout.sheets
            self.cells = {key: read(name) for key, name in ours.items() if name in book.sheet_names}
            self.added_sheets = [n for n in book.sheet_names if n not in (*ours.values(), SHEET)]

    def value(self, key: str, place: Place) -> Any:
        rows, (row, column) = self.cells[key], place
        return rows[row - 1][column - 1] if row <= len(rows) and column <= len(rows[0]) else None

    def where(self, key: str, place: Place, height: int = 1) -> str:
        return str(Ref(self.layout.sheets[key], *place, height))

    def missing_sheets(self) -> list[Finding]:
        absent = (name for key, name in self.layout.sheets.items() if key not in self.cells)
        return [Finding(name, "this sheet was deleted or renamed") for name in absent]

    def changed_constants(self, key: str) -> Iterator[Finding]:
        """Labels, edges and counts. A program that does not calculate stores no result at all."""
        for place, kind, checksum in unseal(self.layout.seals[key], "constant", "count"):
            value = self.value(key, place)
            value = getattr(value, "value", value)  # An error cell is compared as its text.
            if checksum_of_value(value) != checksum and (kind == "constant" or value is not None):
                what = "this count" if kind == "count" else "this cell"
                now = "is empty" if value is None else f"holds {_shown(value)}"
                yield Finding(self.where(key, place), f"{what} was changed, and now {now}")

    def numbers(self, cells: ValueCells) -> Floats:
        """A column of Values. Text gives a number that no value can be."""
        (top, left), rows = cells.place, self.cells["values"]
        column = [
            row[left - 1] if left <= len(row) else None for row in rows[top - 1 :][: cells.height]
        ]
        if not set(map(type, column)) <= {float, int, type(None)}:
            column = [cell if type(cell) in (float, int, type(None)) else np.inf for cell in column]
        return np.array(column + [None] * (cells.height - len(column)), np.float64)

    def changed_values(self) -> Iterator[Finding]:
        for cells in self.layout.values:
            numbers = self.numbers(cells)
            if sums_of(numbers) == cells.sums:
                continue
            place = changed_place(numbers, cells.sums)
            if place is None:
                yield Finding(
                    self.where("values", cells.place, cells.height), "values were changed"
                )
            else:
                cell = (cells.place[0] + place, cells.place[1])
                yield Finding(
                    self.where("values", cell), f"this value of {cells.variable} was changed"
                )

    def typed_in_blanks(self) -> Iterator[str]:
        """The cells that psi-xl left empty and someone has filled."""
        for key, rows in self.cells.items():
            if key in self.layout.seals and key != "values":
                sealed = {entry.place for entry in unseal(self.layout.seals[key])}
                for top, row in enumerate(rows, 1):
                    for left, value in enumerate(row, 1):
                        if value is not None and value != "" and (top, left) not in sealed:
                            yield self.where(key, (top, left))

    def has_comments(self) -> bool:
        if not zipfile.is_zipfile(self.path):
            return False
        with zipfile.ZipFile(self.path) as archive:
            return any("comment" in name.lower() for name in archive.namelist())


def _shown(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else repr(value)
