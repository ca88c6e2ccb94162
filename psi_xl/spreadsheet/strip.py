"""Cells side by side that are kept, checked and written together, which is far faster."""

from collections.abc import Sequence
from typing import NamedTuple

from psi_xl.spreadsheet.cells import LETTERS, PREVIOUS_COLUMN, THIS_COLUMN, Formula, Value
from psi_xl.spreadsheet.theme import Style


class Strip(NamedTuple):
    """Part of a row in one style: numbers, or one `formula` filled to the right.

    `shown` has the numbers, or the results that the formula is known to give. In the formula,
    THIS_COLUMN is `shift` columns to the right of each cell, and all other columns are fixed.
    """

    row: int
    left: int
    style: Style
    shown: Sequence[Value]
    formula: str = ""
    is_array: bool = False
    shift: int = 0

    @property
    def right(self) -> int:
        return self.left + len(self.shown) - 1

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)

    def formula_in(self, column: int) -> Formula:
        return in_column(self.formula, column + self.shift, column + self.shift - 1)

    def formulas(self) -> list[str]:
        """`formula_in` for every cell."""
        if LETTERS[PREVIOUS_COLUMN] in self.formula:
            return list(map(self.formula_in, self.columns))
        pieces, first = self.formula.split(LETTERS[THIS_COLUMN]), self.left + self.shift
        return [letters.join(pieces) for letters in LETTERS[first : first + len(self.shown)]]


def in_column(formula: str, this: int, previous: int = 0) -> Formula:
    """A formula with real columns for THIS_COLUMN and PREVIOUS_COLUMN."""
    text = formula.replace(LETTERS[THIS_COLUMN], LETTERS[this])
    return Formula(text.replace(LETTERS[PREVIOUS_COLUMN], LETTERS[previous]))


def runs_of(columns: Sequence[int]) -> list[slice]:
    """The parts of ascending columns that have no gap."""
    if not columns or columns[-1] - columns[0] == len(columns) - 1:
        return [slice(0, len(columns))] if columns else []
    starts = [n for n, column in enumerate(columns) if not n or column != columns[n - 1] + 1]
    return list(map(slice, starts, [*starts[1:], len(columns)]))
