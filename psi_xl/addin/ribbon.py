"""The Python behind the ribbon's buttons. Each answers with rows, or with what is wrong as text."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from psi_xl.addin import interpreter
from psi_xl.addin.declaration import HeadedRange, Rows
from psi_xl.addin.headers import table
from psi_xl.addin.native_steps import Selection, step_sheet
from psi_xl.addin.ranges import Block
from psi_xl.addin.registration import cell_function
from psi_xl.spreadsheet.cells import Formula
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.window.desktop import TEMPORARY

_ALIGNMENTS = {"left": -4131, "center": -4108, "right": -4152}

Cells = Annotated[HeadedRange, "The selected cells."]
Text = Annotated[Block, "Text, in the case in which it was given."]
Place = Annotated[float, "The row or the column of the first cell."]


def _text(given: Block) -> str:
    return str(given.only_value())


@cell_function(explains=True)
def temporary_path(name: Text) -> Rows:
    """Where VBA saves a copy of a workbook that has unsaved edits, or that lies on a server."""
    return [[str(_in_new_folder(Path(_text(name)).name)), ""]]


@cell_function(explains=True)
def open_with_table(data: Cells, model: Text) -> Rows:
    import pandas as pd

    frame = pd.DataFrame({name: cells.values for name, cells in table(data).items()}, dtype=object)
    frame.to_csv(path := _in_new_folder("table.csv"), index=False, encoding="utf-8-sig")
    return _open_window("report", {"data": str(path), "model": _text(model)}, path)


@cell_function(explains=True)
def open_with_workbook(job: Text, path: Text) -> Rows:
    field = "books" if _text(job) == "pack" else "book"
    return _open_window(_text(job), {field: _text(path)}, Path(_text(path)))


def _in_new_folder(name: str) -> Path:
    return Path(tempfile.mkdtemp(prefix=TEMPORARY), name)


def _open_window(job: str, given: dict[str, str], path: Path) -> Rows:
    """In a process of its own, so Excel stays free. It deletes the folder if that is temporary."""
    quiet = Path(sys.executable).with_name("pythonw.exe")
    command = interpreter.command(str(quiet) if quiet.exists() else sys.executable, "psi_xl.window")
    unused = subprocess.DEVNULL
    subprocess.Popen(
        [*command, json.dumps([job, given, str(path.parent)])],
        stdin=unused,
        stdout=unused,
        stderr=unused,
    )
    return [["", ""]]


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
