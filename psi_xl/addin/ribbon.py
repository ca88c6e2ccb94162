"""The Python behind the ribbon's buttons. Each answers with rows, or with what is wrong as text."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from psi_xl.addin.declaration import HeadedRange, Rows
from psi_xl.addin.headers import table
from psi_xl.addin.native_steps import Selection, step_sheet
from psi_xl.addin.ranges import Block
from psi_xl.addin.registration import cell_function
from psi_xl.api.reports import report
from psi_xl.api.settings_file import guess_baseline, guess_period
from psi_xl.errors import FileError
from psi_xl.settings import Settings
from psi_xl.sources.periods import PeriodRange
from psi_xl.sources.population import no_progress
from psi_xl.spreadsheet.cells import Formula
from psi_xl.spreadsheet.sheet import Sheet

if TYPE_CHECKING:
    import pandas as pd

_ALIGNMENTS = {"left": -4131, "center": -4108, "right": -4152}

Cells = Annotated[HeadedRange, "The selected cells."]
Text = Annotated[Block, "Text, in the case in which it was given."]
Place = Annotated[float, "The row or the column of the first cell."]


def _frame(data: HeadedRange) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({name: cells.values for name, cells in table(data).items()}, dtype=object)


def _text(given: Block) -> str:
    return str(given.only_value())


@cell_function(explains=True)
def suggest_period(data: Cells) -> Rows:
    return [[guess_period(_frame(data), Settings(), no_progress) or "", ""]]


@cell_function(explains=True)
def suggest_baseline(data: Cells, period: Text) -> Rows:
    settings = Settings().changed({"period": _text(period)})
    return [[guess_baseline(_frame(data), settings, no_progress) or "", ""]]


@cell_function(explains=True)
def save_report(data: Cells, period: Text, baseline: Text, path: Text, model: Text) -> Rows:
    target = Path(_text(path))
    if target.exists():
        raise FileError(f"{target} already exists, and may hold notes. Choose another name.")
    span = PeriodRange.parse(_text(baseline))
    report(_frame(data), period=_text(period), baseline=span, model=_text(model)).save(target)
    return [[str(target), ""]]


@cell_function(explains=True)
def plan_step_table(
    actual: Cells,
    actual_sheet: Text,
    actual_row: Place,
    actual_column: Place,
    expected: Cells,
    expected_sheet: Text,
    expected_row: Place,
    expected_column: Place,
) -> Rows:
    sheet = step_sheet(
        _selection(actual, actual_sheet, actual_row, actual_column),
        _selection(expected, expected_sheet, expected_row, expected_column),
    )
    return list(_actions(sheet))


def _selection(cells: HeadedRange, sheet: Block, row: float, column: float) -> Selection:
    is_row = cells.height == 1
    block = (
        Block.of([(*each.values, None)[0] for each in cells.columns], cells.name)
        if is_row
        else cells
    )
    return Selection(block, _text(sheet), int(row), int(column), is_row)


def _actions(sheet: Sheet) -> Iterator[list[Any]]:
    """What the VBA does, in order. Names come first, so that formulas find them."""
    for name, target in sheet.names.items():
        yield ["name", str(sheet.local(target)), name]
    arrays = {(cells.top, cells.left): cells.address() for cells in sheet.arrays}
    for place, (value, style) in sheet.cells.items():
        address = sheet.at(*place).address()
        if isinstance(value, Formula):
            yield [
                "array" if place in arrays else "formula",
                arrays.get(place, address),
                f"={value}",
            ]
        elif value is not None:
            yield ["text" if isinstance(value, str) else "value", address, value]
        looks = {
            # The name of the General format depends on Excel's language.
            "format": style.format not in ("General", "@") and style.format,
            "size": style.size,
            "bold": style.bold,
            "color": _color(style.color),
            "fill": style.fill and _color(style.fill),
            "wrap": style.wrap,
            "align": _ALIGNMENTS[style.align],
        }
        yield from ([look, address, setting] for look, setting in looks.items() if setting)
    for column, width in sheet.widths.items():
        yield ["width", sheet.at(1, column).address(), width]


def _color(rgb: str) -> int:
    return int.from_bytes(bytes.fromhex(rgb), "little")
