"""Telling a header from data, and reading ranges as samples, as rows or as tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from psi_xl.addin.ranges import Block, Cells
from psi_xl.errors import InputError
from psi_xl.kernel.column import Column, clean_text
from psi_xl.kernel.numerals import number_text, parse_number
from psi_xl.sources.periods import looks_like_date

# How many filled cells under a word are asked whether they are numbers.
_PROBES = 50


@dataclass(frozen=True)
class Data:
    """The cells of a range that are data. `skipped` is the rows down to and with its header."""

    name: str
    cells: Cells
    header: str | None = None
    skipped: int = 0

    @property
    def column(self) -> Column:
        return self.cells.column(self.name)


def _is_word(value: Any) -> bool:
    return isinstance(value, str) and parse_number(clean_text(value)) is None


def _first_filled(cells: Cells) -> int:
    return next((row for row, value in enumerate(cells.values) if value is not None), 0)


class _Top:
    """The first filled row of a range, which may be its header, and what lies under it."""

    def __init__(self, block: Block) -> None:
        self.name = block.name
        self.columns = [cells for cells in block.columns if cells]
        self.row = min(map(_first_filled, self.columns), default=0)
        self.words = [cells.values[self.row] for cells in self.columns]
        self.is_words = bool(self.words) and all(map(_is_word, self.words))
        self.rest = self._joined(self.row + 1 if self.is_words else 0)

    def _joined(self, skipped: int) -> Cells:
        parts = [cells.below(skipped) for cells in self.columns]
        if len(parts) == 1:
            return parts[0]
        values = list(chain.from_iterable(part.values for part in parts))
        return Cells(values, all(part.is_numeric for part in parts))

    def is_unique(self, tops: Sequence["_Top"]) -> bool:
        """Whether its words are found nowhere in the data."""
        texts = [top.rest.values for top in tops if not top.rest.is_numeric]
        return self.is_words and all(map(set(self.words).isdisjoint, texts))

    def _probes(self) -> list[Any]:
        filled = (value for value in self.rest.values if value is not None)
        return [value for value, _ in zip(filled, range(_PROBES), strict=False)]

    @property
    def is_over_numbers(self) -> bool:
        probes = self._probes()
        return 2 * sum(map(_is_word, probes)) < len(probes) or not probes

    @property
    def is_over_dates(self) -> bool:
        return not any(map(looks_like_date, self.words)) and any(
            isinstance(value, str) and looks_like_date(value.strip()) for value in self._probes()
        )

    @property
    def is_over_levels(self) -> bool:
        return 2 * len(set(self.rest.values)) <= len(self.rest)

    def data(self, has_header: bool) -> Data:
        if has_header:
            return Data(self.name, self.rest, str(self.words[0]), self.row + 1)
        return Data(self.name, self._joined(0) if self.is_words else self.rest)


def samples(*blocks: Block) -> list[Data]:
    """Ranges that each hold one sample of the same variable.

    A word on top is a header if numbers follow it. Over text it could be a rare level, so it is
    a header only if every range starts with a word that the data never repeats.
    """
    tops = list(map(_Top, blocks))
    unique = [top.is_unique(tops) for top in tops]
    over_numbers = [
        is_unique and top.is_over_numbers for top, is_unique in zip(tops, unique, strict=True)
    ]
    if all(top.is_words and not top.rest for top in tops):
        return [top.data(False) for top in tops]
    all_headed = all(unique) and all(
        numeric or top.is_over_levels for top, numeric in zip(tops, over_numbers, strict=True)
    )
    return [top.data(all_headed or found) for top, found in zip(tops, over_numbers, strict=True)]


def two_samples(actual: Block, expected: Block) -> list[Data]:
    """In a table of records, a sample's blanks are missing values down to the table's last row."""
    found = []
    for data, own, other in zip(
        samples(actual, expected), (actual, expected), (expected, actual), strict=True
    ):
        rows = own.place.records(other.place) - data.skipped if own.place else 0
        found.append(replace(data, cells=data.cells.padded(max(rows, len(data.cells)))))
    return found


def side_by_side(*blocks: Block) -> list[Data]:
    """Columns whose rows belong together. A blank is missing down to the last row of any."""
    for block in blocks:
        if block.width > 1:
            raise InputError(f"{block.name} must be one column or one row.")
    tops = list(map(_Top, blocks))
    headed = [top.is_unique([top]) and (top.is_over_numbers or top.is_over_dates) for top in tops]
    if not any(headed) and all(top.is_unique([top]) and top.is_over_levels for top in tops):
        headed = [True] * len(tops)
    # Text beside a column with a header has a header too.
    found = [
        top.data(has_header or (any(headed) and top.is_unique([top])))
        for top, has_header in zip(tops, headed, strict=True)
    ]
    rows = max(len(data.cells) for data in found)
    for block, data in zip(blocks, found, strict=True):
        if data.skipped != found[0].skipped:
            raise InputError(f"{data.name} and {found[0].name} must both have a header, or none.")
        if block.height - data.skipped < rows:
            raise InputError(f"{data.name} is too short for the {rows:,} rows beside it.")
    return [Data(data.name, data.cells.padded(rows), data.header, data.skipped) for data in found]


def table(block: Block) -> dict[str, Cells]:
    """A table's columns by their headers. A blank is missing down to the table's last row."""
    filled = {place: cells for place, cells in enumerate(block.columns, 1) if cells}
    top = min(map(_first_filled, filled.values()), default=0)
    rows = max(map(len, filled.values()), default=0)
    if rows - top < 2:
        raise InputError(f"{block.name} must be a row of headers with data under it.")
    if not any(isinstance(cells.values[top], str) for cells in filled.values()):
        raise InputError(f"The first row of {block.name} must hold headers.")
    columns: dict[str, Cells] = {}
    for place, cells in filled.items():
        header = cells.values[top]
        if header is None:
            raise InputError(f"Column {place} of {block.name} has no header.")
        name = number_text(header) if isinstance(header, float) else clean_text(str(header))
        if name in columns:
            raise InputError(f"{block.name} has two columns named {name!r}.")
        columns[name] = cells.padded(rows).below(top + 1)
    return columns
