"""Cells as each host hands them over, brought to one form."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from psi_xl.addin.records import Place
from psi_xl.errors import InputError
from psi_xl.kernel.column import Column, as_column, require_numbers
from psi_xl.limits import Limit

CELLS = Limit(10_000_000, "cells in one range", "Use psi-xl report for data of this size.")

# COM sends an error cell as this integer plus Excel's number for the error.
COM_ERROR = -2146828288
_ERROR_NUMBERS = range(2000, 2100)
_ERROR_NAMES = {
    2000: "#NULL!",
    2007: "#DIV/0!",
    2015: "#VALUE!",
    2023: "#REF!",
    2029: "#NAME?",
    2036: "#NUM!",
    2042: "#N/A",
    2045: "#SPILL!",
    2050: "#CALC!",
}
# The add-in sends a column as this tag, its cells and its place. See PsiColumns.bas.
COLUMN_TAG = "psi-xl: a column"
# What stands for a blank among doubles. Excel lets nobody type so large a number.
BLANK = -1.234567e308
_NUMERIC = {float, bool, type(None)}
_STRIDE = 4096


class Cells:
    """One row or column. A blank is None, and no cell holds an error."""

    def __init__(self, values: list[Any], is_numeric: bool) -> None:
        self.values, self.is_numeric = values, is_numeric

    def __len__(self) -> int:
        return len(self.values)

    def below(self, rows: int) -> "Cells":
        if not rows:
            return self
        rest = self.values[rows:]
        return Cells(rest, self.is_numeric or set(map(type, rest)) <= _NUMERIC)

    def padded(self, rows: int) -> "Cells":
        if rows == len(self):
            return self
        return Cells(self.values + [None] * (rows - len(self)), self.is_numeric)

    def column(self, name: str) -> Column:
        if self.is_numeric:
            return np.fromiter(self.values, np.float64, len(self))
        return as_column(self.values, name)


@dataclass(frozen=True)
class Block:
    """A range as its columns, each without its empty tail. `height` is the rows selected."""

    name: str
    columns: list[Cells]
    height: int
    width: int
    place: Place | None = None

    @classmethod
    def of(cls, given: Any, name: str, *, is_table: bool = False) -> "Block":
        """Unless it `is_table`, a single row is read as a column."""
        # A host that could not read the range passes its reason.
        if isinstance(given, Exception):
            raise InputError(f"{name}: {given}")
        if isinstance(given, list | tuple) and given and str(given[0]) == COLUMN_TAG:
            return cls._of_column(given, name)
        rows = _as_rows(given)
        height, width = len(rows), len(rows[0])
        used = _without_empty_rows(rows)
        CELLS.check(len(used) * width, name)
        cells = list(chain.from_iterable(used))
        if height == 1 and not is_table:
            height, width = width, 1
        parts = [cells] if width == 1 else [cells[place::width] for place in range(width)]
        where = [name] if width == 1 else [f"column {n + 1} of {name}" for n in range(width)]
        return cls(name, list(map(_checked, parts, where)), height, width)

    @classmethod
    def _of_column(cls, given: Any, name: str) -> "Block":
        """Its cells are rows, or else doubles that follow the `first` cell."""
        _, first, cells, sheet, top, column, left, lengths = given
        if isinstance(cells[0], float):
            CELLS.check(len(cells), name)
            numbers = [None if n == BLANK else n for n in cells] if BLANK in cells else cells
            block = cls(name, [_checked([first, *numbers], name)], len(cells) + 1, 1)
        else:
            block = cls.of(cells, name)
        return replace(block, place=Place(sheet, top, column, block.height, left, tuple(lengths)))

    @property
    def is_one_cell(self) -> bool:
        return self.height == self.width == 1

    @property
    def is_blank(self) -> bool:
        return not any(self.columns)

    def only_value(self) -> Any:
        if not self.is_one_cell:
            raise InputError(f"{self.name} must be one value, not a range of cells.")
        if self.is_blank:
            raise InputError(f"{self.name} is blank.")
        return self.columns[0].values[0]

    def number(self) -> float:
        value = self.only_value()
        if isinstance(value, bool):
            raise InputError(f"{self.name} must be a number, not {str(value).upper()}.")
        number = float(require_numbers([value], self.name)[0])
        return int(number) if number.is_integer() else number

    def word(self) -> str:
        return str(self.only_value()).strip().casefold()


def _as_rows(given: Any) -> Any:
    if hasattr(given, "tolist"):
        given = given.tolist()
    if not isinstance(given, list | tuple):
        return [[given]]
    return given if given and isinstance(given[0], list | tuple) else [given or [None]]


def _without_empty_rows(rows: Any) -> Any:
    """A whole column is a million rows, so its tail is compared in strides and never converted."""
    end, last = len(rows), rows[-1]
    if end > _STRIDE and all(map(_is_blank, last)):
        empty = type(rows)([last]) * _STRIDE
        while end > _STRIDE and rows[end - _STRIDE : end] == empty:
            end -= _STRIDE
    return rows[:end]


def _is_blank(value: Any) -> bool:
    # Pyodide has a type of its own for an empty cell.
    return not value.strip() if isinstance(value, str) else value is None or _is_js_null(value)


def _is_js_null(value: Any) -> bool:
    return type(value).__name__ == "JsNull"


def _checked(values: list[Any], where: str) -> Cells:
    kinds = set(map(type, values))
    if not kinds <= _NUMERIC:
        values = [
            value if type(value) is float else _plain(value, place, where)
            for place, value in enumerate(values, 1)
        ]
        kinds = set(map(type, values))
    while values and values[-1] is None:
        values.pop()
    return Cells(values, kinds <= _NUMERIC)


def _plain(value: Any, place: int, where: str) -> Any:
    if type(value) is str:
        return value if value.strip() else None
    error = None
    if isinstance(value, dict):
        # Office.js wraps errors, dates and other typed cells.
        kind, value = value.get("type"), value.get("basicValue")
        error = (value or "an error") if kind == "Error" else None
    elif type(value) is int and value - COM_ERROR in _ERROR_NUMBERS:
        error = _ERROR_NAMES.get(value - COM_ERROR, "an error")
    if error:
        raise InputError(f"Cell {place:,} of {where} holds {error}. Correct it or clear it.")
    if type(value) is int:
        return float(value)
    return None if _is_blank(value) else value
