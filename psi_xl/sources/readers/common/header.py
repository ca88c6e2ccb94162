"""Finding the header among a file's first rows, and giving each column its name."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from psi_xl.errors import InputError
from psi_xl.kernel.column import clean_text
from psi_xl.kernel.numerals import parse_number
from psi_xl.sources.periods import looks_like_date
from psi_xl.sources.population import Event, ReadOptions, match_column, name_key
from psi_xl.sources.table import unnamed

Row = Sequence[str]
CellKind = Literal["missing", "number", "date", "word"]

# The rows at the top of a file by which its layout is judged.
HEAD_ROWS = 2_000
_SAMPLE_ROWS = 50
_MOST_HEADER_ROWS = 3
# A title fills less of a row than this, and a header more.
_FULL = 0.75
# Under a blank header, a column that is filled less than this holds remarks beside the table.
_FILLED = 0.1


def cell_kind(cell: str, missing: Collection[str] = ()) -> CellKind:
    text = cell.strip()
    number = parse_number(text)
    number = parse_number(text, ",") if number is None else number
    if not text or text in missing or number != number:
        return "missing"
    if number is not None:
        return "number"
    return "date" if looks_like_date(text) else "word"


class Body:
    """What each column holds in some rows of data, to tell whether another row is data too."""

    def __init__(self, rows: Sequence[Row], missing: Collection[str] = ()) -> None:
        self._missing = missing
        columns = list(zip_longest(*rows[:_SAMPLE_ROWS], fillvalue=""))
        self._cells = [set(map(str.strip, column)) for column in columns]
        self.kinds = [self._usual_kind(column) for column in columns]

    def _usual_kind(self, column: Row) -> CellKind:
        kinds = Counter(cell_kind(cell, self._missing) for cell in column)
        del kinds["missing"]
        return max(kinds, key=lambda kind: (kinds[kind], kind != "word"), default="missing")

    def compare(self, row: Row) -> tuple[int, int]:
        """How many of the row's cells belong in their columns, and how many cannot."""
        fits = misfits = 0
        for cell, usual, known in zip(row, self.kinds, self._cells, strict=False):
            kind = cell_kind(cell, self._missing)
            if kind != "missing" and usual in ("number", "date"):
                fits, misfits = fits + (kind == usual), misfits + (kind != usual)
            elif kind != "missing":
                fits += cell.strip() in known
        return fits, misfits

    def is_data(self, row: Row) -> bool:
        fits, misfits = self.compare(row)
        return fits > (_filled(row) / 2 if misfits else 0)

    def is_heading(self, row: Row) -> bool:
        fits, misfits = self.compare(row)
        return misfits > 0 and not fits and len(row) > 1


@dataclass(frozen=True)
class Header:
    """`cells` is empty if there is no header. `start` is the place of the first row of data.

    `notes` counts the rows above that which are not the header: titles, units and the like.
    """

    cells: list[str]
    start: int
    notes: int


def find_header(head: Sequence[Row], name: str, reading: ReadOptions, top: int = 1) -> Header:
    """The header among the first rows of a file or a sheet. `top` is the first row's number."""
    if not any(map(_filled, head)):
        raise InputError(f"{name} is empty.")
    if isinstance(reading.header, int):
        place = reading.header - top
        if not 0 <= place < len(head) or not _filled(head[place]):
            raise InputError(f"{name} has no header in row {reading.header}. Correct --header.")
    else:
        place = _first_full_row(head, reading)
    below = [row for row in head[place + 1 :][: 2 * _SAMPLE_ROWS] if row != head[place]]
    body = Body(below[_MOST_HEADER_ROWS - 1 :] or below[-1:], reading.missing)
    if reading.header == "none":
        # A row with many blanks is no title if what it has fits the columns.
        while place and len(head[place - 1]) == len(head[place]) and body.is_data(head[place - 1]):
            place -= 1
        return _header(head, [], place, 0)
    is_settled = reading.header or _has_period(head[place], reading)
    if not is_settled and body.is_data(head[place]):
        # A header with many blanks is not a full row.
        above = head[place - 1] if place else []
        if _filled(above) >= max(2, _filled(head[place]) / 2) and not body.is_data(above):
            place -= 1
        elif reading.names:
            return _header(head, [], place, 0)
        else:
            raise InputError(
                f"{name} has no header row: row {place + top} looks like data. Name the columns "
                f"with --header none --names a,b,c, or else say --header {place + top}."
            )
    start = place + 1
    while start < min(len(head), place + _MOST_HEADER_ROWS) and body.is_heading(head[start]):
        start += 1
    if reading.header or reading.names:
        return _header(head, head[place], start, 1)
    first = place - 1 if place and _is_upper_tier(head[place - 1], head[place]) else place
    tiers = head[first:start]
    if len(tiers) > 1 and all(_leaves_names_to_others(row, tiers) for row in tiers):
        return _header(head, _joined(tiers), start, len(tiers))
    tiers = head[place:start]
    chosen = [row for row in tiers if _has_period(row, reading)] or tiers
    chosen = [row for row in chosen if not _repeats(row)] or chosen
    chosen = [row for row in chosen if _filled(row) == max(map(_filled, chosen))]
    if any(list(row) != list(chosen[0]) for row in chosen):
        raise InputError(
            f"{name} has a header in each of rows {place + top} to {start - 1 + top}. "
            f"Say which one names the columns, as in --header {place + top}."
        )
    return _header(head, chosen[0], start, 1)


def _header(head: Sequence[Row], cells: Row, start: int, header_rows: int) -> Header:
    notes = sum(bool(_filled(row)) for row in head[:start]) - header_rows
    return Header([" ".join(clean_text(cell).split()) for cell in cells], start, notes)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _repeats(row: Row) -> bool:
    return len({name_key(cell) for cell in row if cell.strip()}) < _filled(row)


def _has_period(row: Row, reading: ReadOptions) -> bool:
    return bool(reading.period and match_column(reading.period, row))


def _first_full_row(head: Sequence[Row], reading: ReadOptions) -> int:
    filled = list(map(_filled, head))
    widest = max(filled)
    full = [
        place
        for place, (row, count) in enumerate(zip(head, filled, strict=True))
        # A frame's index is saved as a first column with no name.
        if count and count + (count == widest - 1 and not row[0].strip()) >= _FULL * widest
    ]
    # Over a narrow table, "Model:,PD 2024" is a full row too. The period's name settles it.
    for place in full[:_SAMPLE_ROWS] if reading.header is None else ():
        row = head[place]
        if _has_period(row, reading) and all(cell_kind(c) in ("word", "missing") for c in row):
            return place if not row[0].rstrip().endswith((":", "：")) else full[0]
    return full[0]


def _is_upper_tier(row: Row, header: Row) -> bool:
    """Whether a row is no title, but groups the header's columns and names some of them."""
    words = [cell for cell in row if cell_kind(cell) == "word" and cell.strip()[-1] not in ":："]
    return len(row) == len(header) and len(words) == _filled(row) > 1


def _leaves_names_to_others(row: Row, tiers: Sequence[Row]) -> bool:
    """Whether a row of the header is blank where another is not, as merged cells leave it."""
    columns = zip_longest(row, *tiers, fillvalue="")
    return any(not own.strip() and _filled(others) for own, *others in columns)


def _joined(tiers: Sequence[Row]) -> list[str]:
    """Each column's lowest name, after that of its group if it would be repeated."""
    columns = zip_longest(*tiers, fillvalue="")
    names = [next(filter(str.strip, reversed(cells)), "") for cells in columns]
    # A group's name stands over its first column only.
    groups: list[str] = []
    for cell in tiers[0]:
        groups.append(cell.strip() or "".join(groups[-1:]))
    uses = Counter(names)
    return [
        f"{group} {name}" if name and uses[name] > 1 else name
        for name, group in zip_longest(names, groups, fillvalue="")
    ]


def name_columns(
    header: Row, rows: Sequence[Row], name: str, reading: ReadOptions
) -> tuple[list[str], list[Event]]:
    """A name for each column, or "" for one that is not to be read. `rows` are the first data.

    `header` has a cell for each column, and all are blank if the file has no header.
    """
    rows = [row for row in rows if any(row)]
    filled = [_filled(column) for column in zip_longest(*rows, fillvalue="")] + [0] * len(header)
    if reading.names:
        return _given_names(header, filled, name, reading.names), []
    blanks = [
        place
        for place, cell in enumerate(header)
        if not cell and filled[place] > (_FILLED * len(rows) if any(header) else 0)
    ]
    if not blanks:
        return list(header), []
    names = list(header)
    if reading.period and not match_column(reading.period, header):
        # A frame indexed by date is saved so. If no other column has dates, these are meant.
        dates = [
            place
            for place, cells in enumerate(zip(*rows[:_SAMPLE_ROWS], strict=False))
            if 2 * sum(looks_like_date(cell.strip()) for cell in cells) > len(cells)
        ]
        if len(dates) == 1 and dates[0] in blanks and not _is_made_up(reading.period):
            names[dates[0]] = reading.period
    for place in blanks:
        made_up = unnamed(place, names) if any(header) else f"column_{place + 1}"
        names[place] = names[place] or made_up
    given = ", ".join(names[place] for place in blanks)
    return names, [Event("unnamed_columns", {"file": name, "names": given})]


def _is_made_up(name: str) -> bool:
    return name_key(name).rstrip("0123456789") in ("unnamed:_", "column_")


def _given_names(header: Row, filled: Sequence[int], name: str, names: Row) -> list[str]:
    names = [clean_text(given) for given in names]
    # The settings are kept for later files, which may bring these names in an order of their own.
    if sorted(map(name_key, filter(None, header))) == sorted(map(name_key, names)):
        return list(header)
    if len(names) == len(header):
        return names
    used = [place for place, cell in enumerate(header) if cell or filled[place]]
    if len(names) != len(used):
        raise InputError(f"{name} has {len(used)} columns, but --names gives {len(names)}.")
    by_place = dict(zip(used, names, strict=True))
    return [by_place.get(place, "") for place in range(len(header))]
