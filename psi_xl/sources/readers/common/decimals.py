"""Whether a column's numbers have a decimal point or a decimal comma."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from psi_xl.errors import InputError
from psi_xl.kernel.numerals import DecimalMark, parse_number
from psi_xl.sources.periods import looks_like_date

# Fewer cells than this, or a smaller share of a column's marked ones, may be slips of the hand.
_SEVERAL = 3
_SHARE = 0.05


@dataclass(frozen=True)
class _Evidence:
    """The mark that one column's cells show, and a cell such as 1,200 that shows neither."""

    mark: DecimalMark | None
    is_firm: bool
    unclear: str | None


def decimal_marks(
    rows: Sequence[Sequence[str]], header: Sequence[str], usual: Literal["."] | None, name: str
) -> tuple[DecimalMark, dict[int, DecimalMark]]:
    """The table's mark, and by place the columns that show their own.

    `usual` settles 1,200 if no column shows a mark.
    """
    if usual and not any("," in cell for row in rows for cell in row):
        return usual, {}
    columns = [_evidence(cells) for cells in zip_longest(*rows, fillvalue="")]
    firm = Counter(column.mark for column in columns if column.mark and column.is_firm)
    own: dict[int, DecimalMark] = {}
    for place, (column, title) in enumerate(zip(columns, header, strict=False)):
        if column.mark and (column.is_firm or not column.unclear):
            own[place] = column.mark
        elif column.unclear and title and (len(firm) > 1 or not (firm or usual)):
            raise InputError(
                f"{name}, column {title!r}: {column.unclear!r} could be a decimal or a whole "
                "number with a thousands mark. "
                'Say which mark is the decimal one with --decimal "." or --decimal ",".'
            )
    return "," if firm[","] > firm["."] else ".", own


def _evidence(cells: Sequence[str]) -> _Evidence:
    votes: Counter[DecimalMark] = Counter()
    marked = Counter(cell.strip() for cell in cells if "," in cell or "." in cell)
    unclear = None
    for cell, rows in marked.items():
        point, comma = parse_number(cell, "."), parse_number(cell, ",")
        if (point is None) != (comma is None) and not looks_like_date(cell.replace(",", ".")):
            votes["." if comma is None else ","] += rows
        elif point != comma and point == point and None not in (point, comma):
            unclear = max(cell, unclear or "")
    if not votes:
        return _Evidence(None, False, unclear)
    mark, rows = votes.most_common(1)[0]
    return _Evidence(mark, rows >= max(_SEVERAL, _SHARE * marked.total()), unclear)
