"""What a cell holds, and references to cells."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from string import Formatter
from typing import NamedTuple

from openpyxl.utils import get_column_letter

_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class Formula(str):
    """A formula, without its "=". Any other string is text, whatever it starts with."""

    __slots__ = ()


Value = str | float | None


def storable(text: str) -> str:
    """Text with a space for each character that XML cannot hold."""
    return _UNPRINTABLE.sub(" ", text)


def text_literal(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def words_formula(template: str, **blanks: object) -> Formula:
    """A formula that fills the blanks of `template` from cells."""
    parts = []
    for literal, blank, _, _ in Formatter().parse(template):
        parts += [text_literal(literal)] if literal else []
        parts += [str(blanks[blank])] if blank else []
    return Formula("&".join(parts) or '""')


# In a formula that is filled to the right, these stand for each cell's column and the one before.
THIS_COLUMN, PREVIOUS_COLUMN = 0, -1
LETTERS = ["\0", *map(get_column_letter, range(1, 16_385)), "\1"]
_DOLLARS = {"": ("", ""), "$": ("$", "$"), "$c": ("$", ""), "$r": ("", "$")}


@cache
def sheet_prefix(name: str) -> str:
    """What goes before an address on this sheet."""
    is_plain = name.isalpha() and name.upper() not in ("R", "C", "RC")
    return f"{name}!" if is_plain else "'" + name.replace("'", "''") + "'!"


class Ref(NamedTuple):
    """A cell or a range.

    In a formula, `{ref:$}` is fixed, `{ref:$c}` has its column fixed and `{ref:$r}` its row.
    """

    sheet: str
    top: int
    left: int
    height: int = 1
    width: int = 1

    def __format__(self, fixed: str) -> str:
        return sheet_prefix(self.sheet) + self.address(fixed)

    def __str__(self) -> str:
        return sheet_prefix(self.sheet) + self.address()

    def address(self, fixed: str = "") -> str:
        column, row = _DOLLARS[fixed]
        _, top, left, height, width = self
        first = f"{column}{LETTERS[left]}{row}{top}"
        if height == width == 1:
            return first
        return f"{first}:{column}{LETTERS[left + width - 1]}{row}{top + height - 1}"

    @property
    def bottom(self) -> int:
        return self.top + self.height - 1

    @property
    def right(self) -> int:
        return self.left + self.width - 1

    def row(self, place: int, count: int = 1) -> "Ref":
        """Rows of the range. A place below 0 counts from the end."""
        top = self.top + (place if place >= 0 else self.height + place)
        return Ref(self.sheet, top, self.left, count, self.width)

    def column(self, place: int, count: int = 1) -> "Ref":
        left = self.left + (place if place >= 0 else self.width + place)
        return Ref(self.sheet, self.top, left, self.height, count)

    def moved(self, down: int = 0, right: int = 0) -> "Ref":
        return Ref(self.sheet, self.top + down, self.left + right, self.height, self.width)

    def to(self, last: "Ref") -> "Ref":
        return self._replace(height=last.bottom - self.top + 1, width=last.right - self.left + 1)

    def pick(self, place: object, fixed: str = "$") -> Formula:
        """INDEX into a column. The embedded engine takes no single cell for a range."""
        return Formula(f"INDEX({self:{fixed}},{place})" if self.height > 1 else f"{self:{fixed}}")

    def find(self, value: object) -> Formula:
        """The place of a number in a column that holds it."""
        return Formula(f"MATCH({value},{self:$},0)" if self.height > 1 else "1")

    def places(self) -> Iterator[tuple[int, int]]:
        """The row and column of each cell, row by row."""
        return product(range(self.top, self.bottom + 1), range(self.left, self.right + 1))

    def cells(self) -> Iterator["Ref"]:
        return (Ref(self.sheet, row, column) for row, column in self.places())
