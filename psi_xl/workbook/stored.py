"""A saved workbook as its stored cells, and what has changed in it since it was written."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from python_calamine import CellError

from psi_xl.errors import FileError, InputError
from psi_xl.kernel.column import Floats
from psi_xl.sources.readers.spreadsheet import open_book
from psi_xl.spreadsheet.cells import Ref, sheet_prefix
from psi_xl.spreadsheet.reading import SavedFile, SavedSheet
from psi_xl.workbook.record import SHEET, TYPED_IN, Place, ValueCells, read_record
from psi_xl.workbook.seal import Kind, Sealed, changed_place, checksum_of_value, sums_of, unseal


@dataclass(frozen=True)
class Difference:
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
            self.format, self.history, self.layout = record.format, record.history, record.layout
            ours = self.layout.sheets
            self.cells = {key: read(name) for key, name in ours.items() if name in book.sheet_names}
            self.added_sheets = [n for n in book.sheet_names if n not in (*ours.values(), SHEET)]

    def value(self, key: str, place: Place) -> Any:
        rows, (row, column) = self.cells[key], place
        return rows[row - 1][column - 1] if row <= len(rows) and column <= len(rows[0]) else None

    def where(self, key: str, place: Place, height: int = 1) -> str:
        return str(Ref(self.layout.sheets[key], *place, height))

    def missing_sheets(self) -> list[Difference]:
        absent = (name for key, name in self.layout.sheets.items() if key not in self.cells)
        return [Difference(name, "this sheet was deleted or renamed") for name in absent]

    def _grid(self, key: str, sealed: Sealed) -> NDArray[np.object_]:
        """A sheet's values, with room for the sealed cells. Rows and columns count from 1."""
        rows = self.cells[key]
        height, width = len(rows), len(rows[0]) if rows else 0
        room = max(height, sealed.rows.max(initial=0)), max(width, sealed.columns.max(initial=0))
        grid = np.empty((room[0] + 1, room[1] + 1), object)
        grid[1 : height + 1, 1 : width + 1] = rows
        return grid

    def values_at(self, key: str, sealed: Sealed) -> list[Any]:
        return list(self._grid(key, sealed)[sealed.rows, sealed.columns].tolist())

    def changed_constants(self, key: str) -> Iterator[Difference]:
        """Labels, edges and counts. A program that does not calculate stores no result at all."""
        kinds: dict[Kind, str] = {"constant": "this cell", "count": "this count"}
        for kind, what in kinds.items():
            sealed = unseal(self.layout.seals[key], kind)
            # An error cell is compared as its text.
            values = [v.value if type(v) is CellError else v for v in self.values_at(key, sealed)]
            checksums = np.fromiter(map(checksum_of_value, values), np.int64)
            for n in np.flatnonzero(checksums != sealed.checksums).tolist():
                if kind == "constant" or values[n] is not None:
                    now = "is empty" if values[n] is None else f"holds {_shown(values[n])}"
                    where = self.where(key, (sealed.rows[n], sealed.columns[n]))
                    yield Difference(where, f"{what} was changed, and now {now}")

    def numbers(self, cells: ValueCells) -> Floats:
        """A column of Values. Text gives a number that no value can be."""
        (top, left), rows = cells.place, self.cells["values"]
        column = [
            row[left - 1] if left <= len(row) else None for row in rows[top - 1 :][: cells.height]
        ]
        if not set(map(type, column)) <= {float, int, type(None)}:
            column = [cell if type(cell) in (float, int, type(None)) else np.inf for cell in column]
        numbers = np.array(column + [None] * (cells.height - len(column)), np.float64)
        if sums_of(numbers) == cells.sums:
            return numbers
        # They were written in 15 digits, which Excel may save again one bit off.
        return np.array([f"{number:.15g}" for number in numbers.tolist()], np.float64)

    def changed_values(self) -> Iterator[Difference]:
        for cells in self.layout.values:
            numbers = self.numbers(cells)
            if sums_of(numbers) == cells.sums:
                continue
            place = changed_place(numbers, cells.sums)
            if place is None:
                yield Difference(
                    self.where("values", cells.place, cells.height), "values were changed"
                )
            else:
                cell = (cells.place[0] + place, cells.place[1])
                yield Difference(
                    self.where("values", cell), f"this value of {cells.variable} was changed"
                )

    def typed_in_blanks(self) -> Iterator[str]:
        """The cells that psi-xl left empty and someone has filled."""
        for key in (key for key in self.cells if key in self.layout.seals and key != "values"):
            sealed = unseal(self.layout.seals[key])
            grid = self._grid(key, sealed)
            grid[sealed.rows, sealed.columns] = None
            for row, column in np.argwhere(grid.astype(bool) | (grid == 0)).tolist():
                yield self.where(key, (row, column))

    @cached_property
    def file(self) -> SavedFile | None:
        """None for a copy in another form than xlsx."""
        is_xlsx = self.path.suffix.lower() in (".xlsx", ".xlsm")
        try:
            return SavedFile(self.path) if is_xlsx else None
        except (LookupError, SyntaxError, zipfile.BadZipFile):
            raise InputError(f"{self.path.name} is damaged, or is no xlsx file.") from None

    @cached_property
    def _typed_in(self) -> dict[str, SavedSheet]:
        keys = (key for key in ("settings", *TYPED_IN) if key in self.cells)
        return {key: self.file.sheet(self.layout.sheets[key]) for key in keys if self.file}

    def uncalculated(self) -> list[str]:
        """Formulas that were typed in the yellow cells, by a program that stored no result."""
        open_cells = unseal(self.layout.seals["settings"], "open").places
        return [
            self.where(key, place)
            for key, sheet in self._typed_in.items()
            for place in sheet.formulas
            if (key in TYPED_IN or place in open_cells) and self.value(key, place) is None
        ]

    def links(self) -> list[str]:
        """The cells that someone gave a link. Only their text is carried."""
        found = []
        for key, sheet in self._typed_in.items():
            found += [sheet_prefix(self.layout.sheets[key]) + address for address in sheet.links]
            by_formula = (p for p, text in sheet.formulas.items() if "HYPERLINK(" in text.upper())
            found += [self.where(key, place) for place in by_formula]
        return found

    def added_objects(self) -> list[str]:
        """The kinds of things that someone laid over the cells."""
        patterns = {
            "comments": ("comment", 0),
            "charts": (r"charts/chart(ex)?\d+\.xml$", self.layout.charts),
            "pictures": ("/(media|embeddings)/", 0),
        }
        file = self.file
        return [
            kind for kind, (name, own) in patterns.items() if file and file.count_parts(name) > own
        ]


def _shown(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else repr(value)
