"""Calculating a workbook's formulas with an embedded engine, so that they carry their results."""

import math
from collections.abc import Sequence
from operator import itemgetter

import ironcalc
import numpy as np

from psi_xl.errors import PsiXlError
from psi_xl.spreadsheet.cells import Formula, Ref, Value
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.spreadsheet.strip import Strip
from psi_xl.spreadsheet.theme import Style

# A cell's row, column, content and style, and what it shows.
Finished = tuple[int, int, Value, Style, Value]


class Calculated:
    """The result of any cell."""

    def __init__(self, model: ironcalc.Model) -> None:
        model.evaluate()
        self.model = model
        self.places = {
            str(sheet["name"]): place
            for place, sheet in enumerate(model.get_worksheets_properties())
        }

    @classmethod
    def of(cls, sheets: Sequence[Sheet]) -> "Calculated":
        model = ironcalc.create("psi-xl")
        model.rename_sheet(0, sheets[0].name)
        for sheet in sheets[1:]:
            model.add_sheet(sheet.name)
        for sheet in sheets:
            for name, cells in sheet.names.items():
                model.new_defined_name(name, None, cells)
        for place, sheet in enumerate(sheets):
            _enter(model, place, sheet)
        return cls(model)

    def value(self, sheet: str, row: int, column: int) -> Value:
        return self.model.get_cell_value(self.places[sheet], row, column)

    def values(self, cells: Ref) -> list[Value]:
        return [self.value(cells.sheet, *place) for place in cells.places()]

    def finished(self, sheet: Sheet) -> list[Finished]:
        """Every single cell with what it shows, row by row. An error is refused."""
        place, read = self.places[sheet.name], self.model.get_cell_value
        for strip in (strip for strip in sheet.strips if strip.formula):
            if not is_same(found := read(place, strip.row, strip.right), strip.shown[-1]):
                raise PsiXlError(
                    f"Nothing was written, because {sheet.at(strip.row, strip.right)} came out as "
                    f"{found!r}, not {strip.shown[-1]!r}."
                )
        in_arrays = {found for cells in sheet.arrays for found in cells.places()}
        cells: list[Finished] = []
        for (row, column), (value, style) in sorted(sheet.cells.items(), key=itemgetter(0)):
            shown = value
            if type(value) is Formula or (value is None and (row, column) in in_arrays):
                shown = read(place, row, column)
                if type(shown) is str and shown[:1] == "#":
                    self._refuse_error(sheet.at(row, column))
            cells.append((row, column, value, style, shown))
        return cells

    def _refuse_error(self, cell: Ref) -> None:
        """A label such as #N/A is no error."""
        at = self.places[cell.sheet], cell.top, cell.left
        if self.model.get_cell_type(*at) == ironcalc.CellType.ErrorValue:
            shown = self.model.get_cell_value(*at)
            raise PsiXlError(f"{cell} came out as {shown}, so nothing was written.")


def _enter(model: ironcalc.Model, place: int, sheet: Sheet) -> None:
    arrays = {(cells.top, cells.left): cells.height for cells in sheet.arrays}
    enter_number = model.update_cell_with_number
    for (row, column), (value, _) in sheet.cells.items():
        if isinstance(value, Formula):
            if (row, column) in arrays:
                model.set_user_array_formula(
                    place, row, column, 1, arrays[row, column], f"={value}"
                )
            else:
                model.update_cell_with_formula(place, row, column, f"={value}")
        elif isinstance(value, str):
            model.update_cell_with_text(place, row, column, value)
        elif value is not None:
            enter_number(place, row, column, value)
    for strip in sheet.strips:
        _enter_strip(model, place, strip)
    for cells, numbers in sheet.blocks:
        for column, values in enumerate(numbers.T, cells.left):
            for row, number in enumerate(values[~np.isnan(values)].tolist(), cells.top):
                enter_number(place, row, column, number)


def _enter_strip(model: ironcalc.Model, place: int, strip: Strip) -> None:
    """Only the last formula is calculated. The others are the same, and their results known."""
    enter_number, row = model.update_cell_with_number, strip.row
    for column, value in enumerate(strip.shown[:-1] if strip.formula else strip.shown, strip.left):
        if isinstance(value, str):
            model.update_cell_with_text(place, row, column, value)
        elif value is not None:
            enter_number(place, row, column, value)
    if strip.is_array:
        model.set_user_array_formula(
            place, row, strip.right, 1, 1, f"={strip.formula_in(strip.right)}"
        )
    elif strip.formula:
        model.update_cell_with_formula(place, row, strip.right, f"={strip.formula_in(strip.right)}")


def is_same(stored: object, right: object) -> bool:
    """Whether two engines would agree on these two results of a formula."""
    if isinstance(stored, int | float) and isinstance(right, int | float):
        return math.isclose(stored, right, rel_tol=1e-6, abs_tol=1e-9)
    # A reader's locale spells the numbers in a sentence in its own way.
    return str(stored).replace(",", ".").split() == str(right).replace(",", ".").split()
