"""Cells that people type in, filled again with what they typed last time."""

import datetime as dt
from collections.abc import Sequence

from openpyxl.utils.datetime import to_excel

from psi_xl.analysis.review import Typed
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Ref
from psi_xl.spreadsheet.sheet import Sheet, Table

KEY = theme.LABEL._replace(format="@")
TYPED = theme.PROSE.input


def put_typed(row: Table, fields: Sequence[str], typed: Sequence[Typed]) -> None:
    for key, value in zip(fields, typed, strict=True):
        put_one_typed(row.sheet, row[key], value)


def put_one_typed(sheet: Sheet, cell: Ref, value: Typed) -> None:
    if isinstance(value, dt.date):
        sheet.put(cell, to_excel(value), theme.DATE.input)  # type: ignore[no-untyped-call]
    elif value is not None:
        sheet.put(cell, value, TYPED)
