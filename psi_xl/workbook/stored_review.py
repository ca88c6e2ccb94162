"""A saved Review sheet. Its tables are found by their headers, since people sort and insert."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

from psi_xl.analysis.review import (
    KEY_FIELDS,
    NOTE_FIELDS,
    SIGN_OFF_FIELDS,
    Note,
    Review,
    SignOff,
    Typed,
    as_key,
)
from psi_xl.errors import InputError
from psi_xl.kernel.numerals import number_text
from psi_xl.sources.periods import moment_of, period_of
from psi_xl.workbook.record import TYPED_IN
from psi_xl.workbook.seal import checksum_of_value
from psi_xl.workbook.stored import Difference, StoredBook

_TABLES = {
    "notes": (*KEY_FIELDS, *NOTE_FIELDS),
    "sign_offs": ("signed_period", *SIGN_OFF_FIELDS),
}
_Row = dict[str, Typed]


class StoredReview:
    """`stray` names the cells that someone filled and that no note or sign-off holds."""

    def __init__(self, book: StoredBook) -> None:
        self._book, headers = book, book.layout.review_headers
        self._rows: dict[str, list[_Row]] = {}
        self.stray: list[str] = []
        written = set(book.layout.review_checksums)
        table, columns = "", {}
        # Format 1 had both tables on one sheet.
        lines = [(key, *line) for key in TYPED_IN for line in enumerate(book.cells.get(key, ()), 1)]
        for key, top, cells in lines:
            table = table if top > 1 else ""
            starts = [
                t for t, fields in _TABLES.items() if all(headers[f] in cells for f in fields)
            ]
            carried: list[int] = []
            if starts:
                table = starts[0]
                columns = {f: cells.index(word) for f, word in headers.items() if word in cells}
                self._rows[table] = []
            elif table:
                row = {field: _typed(cells[left]) for field, left in columns.items()}
                self._rows[table].append(row)
                if _is_kept(table, row):
                    carried = [columns[field] for field in _TABLES[table]]
            self.stray += [
                book.where(key, (top, left + 1))
                for left, cell in enumerate(map(_typed, cells))
                if left not in carried and cell is not None
                if checksum_of_value(cell) not in written
            ]
        if missing := _TABLES.keys() - self._rows.keys():
            wanted = ", ".join(headers[field] for field in _TABLES[min(missing)])
            key = "sign_off" if min(missing) == "sign_offs" else "review"
            name = book.layout.sheets.get(key, book.layout.sheets["review"])
            raise InputError(f"{book.path.name}, sheet {name}: restore the headers {wanted}.")

    def typed(self) -> Review:
        notes, sign_offs = (
            [row for row in self._rows[table] if _is_kept(table, row)] for table in _TABLES
        )
        return Review(
            [Note(*self._keys(row), tuple(row[field] for field in NOTE_FIELDS)) for row in notes],
            [
                SignOff(
                    self._period(row["signed_period"]),
                    tuple(row[field] for field in SIGN_OFF_FIELDS),
                )
                for row in sign_offs
            ],
        )

    def lost_breaches(self) -> Iterator[Difference]:
        """A row that is gone or reworded would lower the Summary's count of open actions."""
        shown = {(*self._keys(row), row.get("status")) for row in self._rows["notes"]}
        for breach in self._book.layout.review_breaches:
            if breach not in shown:
                named = ", ".join(filter(None, breach))
                problem = f"the row of this breach was deleted or changed: {named}"
                yield Difference(self._book.layout.sheets["review"], problem)

    def _keys(self, row: _Row) -> tuple[str, str, str]:
        return self._period(row["period"]), _text(row["variable"]), _text(row["segment"])

    def _period(self, cell: Typed) -> str:
        """A spreadsheet turns a period that is typed or pasted into a date."""
        known = moment_of(self._book.history.current.labels[-1])
        if isinstance(cell, dt.date) and known:
            return period_of(_text(cell), known.grain, lambda: "day-first")
        return _text(cell)


def _is_kept(table: str, row: _Row) -> bool:
    return any(row[field] is not None for field in _TABLES[table] if field not in KEY_FIELDS)


def _typed(cell: Any) -> Typed:
    if cell is None or isinstance(cell, str | dt.date) or type(cell) in (int, float):
        return None if cell == "" else cell
    return str(getattr(cell, "value", cell))


def _text(cell: Typed) -> str:
    if isinstance(cell, dt.date):
        return f"{cell:%Y-%m-%d}"
    return as_key(cell) if isinstance(cell, str) else "" if cell is None else number_text(cell)
