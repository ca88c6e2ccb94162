"""Cells that people type in, filled again with what they typed last time."""

import datetime as dt
from collections.abc import Sequence

from openpyxl.utils.datetime import to_excel

from psi_xl.analysis.review import Typed
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.sheet import Table

KEY = theme.LABEL._replace(format="@")
TYPED = theme.PROSE.input


def put_typed(row: Table, fields: Sequence[str], typed: Sequence[Typed]) -> None:
    for key, value in zip(fields, typed, strict=True):
        if isinstance(value, dt.date):
            row.sheet.put(row[key], to_excel(value), theme.DATE.input)  # type: ignore[no-untyped-call]
        elif value is not None:
            row.sheet.put(row[key], value, TYPED)
