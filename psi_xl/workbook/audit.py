"""Re-performing a workbook: recalculate it, and compare it with its seal and with the kernel."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from psi_xl.analysis.results import Results
from psi_xl.errors import InputError
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula
from psi_xl.spreadsheet.engine import Calculated, is_same
from psi_xl.spreadsheet.reading import SavedFile
from psi_xl.spreadsheet.sheet import Sheet, without_cycle_collection
from psi_xl.workbook.agreement import disagreements
from psi_xl.workbook.loading import typed_settings
from psi_xl.workbook.seal import checksum_of_formula, unseal
from psi_xl.workbook.stored import Difference, StoredBook
from psi_xl.workbook.stored_review import StoredReview


@without_cycle_collection()
def audit(book: StoredBook) -> list[Difference]:
    """What was changed. Figures that are wrong only because of that are not listed again."""
    if book.file is None:
        raise InputError(f"{book.path.name}: formulas are verified in xlsx only. Save it as that.")
    if missing := book.missing_sheets():
        return missing
    sheets = _sheets(book, book.file)
    edits = [*book.changed_values(), *_changed_names(book, sheets["settings"].names)]
    for key in book.layout.seals:
        edits += [*_changed_formulas(book, key, sheets[key]), *book.changed_constants(key)]
    edits += [
        Difference(cell, "this formula has no stored result")
        for cell in book.uncalculated()
        if cell.startswith(book.layout.sheets["settings"])
    ]
    lost = _lost_rows(book)
    if edits:
        return list({found.where: found for found in reversed(edits)}.values())[::-1] + lost
    try:
        history = msgspec.structs.replace(book.history, settings=typed_settings(book))
    except InputError as error:
        return [Difference(book.layout.sheets["settings"], str(error))]
    calculated = Calculated.of([_sealed_formulas_only(book, *entry) for entry in sheets.items()])
    wrong = disagreements(Results(history), book.layout, calculated)
    stale = (found for key in book.layout.seals for found in _stale_results(book, key, calculated))
    return ([Difference(str(cell), problem) for cell, problem in wrong] or list(stale)) + lost


def _lost_rows(book: StoredBook) -> list[Difference]:
    try:
        return list(StoredReview(book).lost_rows())
    except InputError as error:
        return [Difference(book.layout.sheets["review"], str(error))]


def _sheets(book: StoredBook, file: SavedFile) -> dict[str, Sheet]:
    """The workbook's own sheets with the formulas, names and embedded values in its file."""
    sheets = {key: Sheet(name) for key, name in book.layout.sheets.items()}
    sheets["settings"].names = {name: file.names.get(name, "") for name in book.layout.names}
    for key, sheet in sheets.items():
        if key != "values":
            saved = file.sheet(sheet.name)
            sheet.cells = {
                place: (Formula(text), theme.PLAIN) for place, text in saved.formulas.items()
            }
            sheet.arrays = [sheet.at(*place, height) for place, height in saved.arrays.items()]
    for cells in book.layout.values:
        column = sheets["values"].at(*cells.place, cells.height)
        sheets["values"].blocks.append((column, book.numbers(cells)[:, np.newaxis]))
    return sheets


def _changed_names(book: StoredBook, names: dict[str, str]) -> Iterator[Difference]:
    for name, right in book.layout.names.items():
        # The names in Review grow and shrink with its rows.
        may_move = (
            right.replace("'", "").startswith(book.layout.sheets["review"] + "!")
            and "!$" in names[name]
        )
        if names[name].replace("'", "") != right.replace("'", "") and not may_move:
            yield Difference(name, f"this name points to {names[name] or 'nothing'}, not {right}")


def _changed_formulas(book: StoredBook, key: str, sheet: Sheet) -> Iterator[Difference]:
    others, sealed = dict(sheet.cells), unseal(book.layout.seals[key], "formula")
    for place, checksum in zip(sealed.places, sealed.checksums.tolist(), strict=True):
        formula, _ = others.pop(place, (None, None))
        if not formula:
            yield Difference(book.where(key, place), "this formula was typed over")
        elif checksum_of_formula(str(formula)) != checksum:
            yield Difference(book.where(key, place), f"this formula was changed to ={formula}")
    for place in unseal(book.layout.seals[key], "constant").places if others else ():
        if place in others:
            yield Difference(
                book.where(key, place), f"this cell was changed to ={others[place][0]}"
            )


def _sealed_formulas_only(book: StoredBook, key: str, sheet: Sheet) -> Sheet:
    """The sheet to recalculate. Whatever people added counts as the value that it shows."""
    if key == "values":
        return sheet
    sealed = unseal(book.layout.seals[key], "formula").places if key in book.layout.seals else ()
    formulas = {place: sheet.cells[place] for place in sealed}
    arrays = [cells for cells in sheet.arrays if (cells.top, cells.left) in formulas]
    results = {place for cells in arrays for place in cells.places()}
    stored = {
        (top, left): (value if type(value) in (int, float) else str(value), theme.PLAIN)
        for top, row in enumerate(book.cells[key], 1)
        for left, value in enumerate(row, 1)
        if value is not None and (top, left) not in results
    }
    return replace(sheet, cells=stored | formulas, arrays=arrays)


def _stale_results(book: StoredBook, key: str, calculated: Calculated) -> Iterator[Difference]:
    name = book.layout.sheets[key]
    sealed = unseal(book.layout.seals[key], "formula")
    for place, stored in zip(sealed.places, book.values_at(key, sealed), strict=True):
        right = calculated.value(name, *place)
        if stored not in (None, "") and stored != right and not is_same(stored, right):
            problem = f"the stored result is {stored!r}, but the formula gives {right!r}"
            yield Difference(book.where(key, place), problem)
