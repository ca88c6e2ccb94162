"""A saved Review sheet. Its tables are found by their headers, since people sort and insert."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

from psi_xl.analysis.review import (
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

# What says which finding or breach a row is about.
_KEYS = ("finding", "period", "variable", "segment")
# What is kept of a row that is no finding, besides what was typed.
_SHOWN = ("psi", "status", "why")
_TABLES = {
    "notes": (*_KEYS, *NOTE_FIELDS),
    "sign_offs": ("signed_period", *SIGN_OFF_FIELDS),
}
_Row = dict[str, Typed]


class StoredReview:
    """`stray` names the cells that someone filled and that no note or sign-off holds."""

    def __init__(self, book: StoredBook) -> None:
        self._book, headers = book, book.layout.review_headers
        # Format 1 had fewer columns.
        self._tables = {t: [f for f in fields if f in headers] for t, fields in _TABLES.items()}
        self._rows: dict[str, list[_Row]] = {}
        self.stray: list[str] = []
        written = set(book.layout.review_checksums)
        table, columns = "", {}
        # Format 1 had both tables on one sheet.
        lines = [(key, *line) for key in TYPED_IN for line in enumerate(book.cells.get(key, ()), 1)]
        for key, top, cells in lines:
            table = table if top > 1 else ""
            starts = [
                t for t, fields in self._tables.items() if all(headers[f] in cells for f in fields)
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
                    is_own = table == "notes" and not row.get("finding")
                    kept = (*self._tables[table], *_SHOWN * is_own)
                    carried = [columns[field] for field in kept if field in columns]
            self.stray += [
                book.where(key, (top, left + 1))
                for left, cell in enumerate(map(_typed, cells))
                if left not in carried and cell is not None
                if checksum_of_value(cell) not in written
            ]
        if missing := _TABLES.keys() - self._rows.keys():
            wanted = ", ".join(headers[field] for field in self._tables[min(missing)])
            key = "sign_off" if min(missing) == "sign_offs" else "review"
            name = book.layout.sheets.get(key, book.layout.sheets["review"])
            raise InputError(f"{book.path.name}, sheet {name}: restore the headers {wanted}.")

    def typed(self) -> Review:
        notes, sign_offs = (
            [row for row in self._rows[table] if _is_kept(table, row)] for table in _TABLES
        )
        place = self._book.layout.comment
        return Review(
            [Note(self._keys(row)["finding"].upper(), row | self._keys(row)) for row in notes],
            [
                SignOff(
                    self._period(row["signed_period"]),
                    tuple(row[field] for field in SIGN_OFF_FIELDS),
                )
                for row in sign_offs
            ],
            _typed(self._book.value("summary", place))
            if place and "summary" in self._book.cells
            else None,
        )

    def lost_rows(self) -> Iterator[Difference]:
        """A row that is gone or reworded would lower the Summary's count of open actions."""
        recorded = self._book.layout.review_rows
        rows = [row | self._keys(row) for row in self._rows["notes"]]
        shown = {tuple(row.get(key) for key in recorded[0]) for row in rows if recorded}
        for row in (row for row in recorded if tuple(row.values()) not in shown):
            problem = f"this row was deleted or changed: {', '.join(filter(None, row.values()))}"
            yield Difference(self._book.layout.sheets["review"], problem)

    def _keys(self, row: _Row) -> dict[str, str]:
        return {key: _text(row.get(key)) for key in _KEYS} | {"period": self._period(row["period"])}

    def _period(self, cell: Typed) -> str:
        """A spreadsheet turns a period that is typed or pasted into a date."""
        known = moment_of(self._book.history.current.labels[-1])
        if isinstance(cell, dt.date) and known:
            return period_of(_text(cell), known.grain, lambda: "day-first")
        return _text(cell)


def _is_kept(table: str, row: _Row) -> bool:
    return any(row.get(field) is not None for field in _TABLES[table] if field not in _KEYS)


def _typed(cell: Any) -> Typed:
    if cell is None or isinstance(cell, str | dt.date) or type(cell) in (int, float):
        return None if cell == "" else cell
    return str(getattr(cell, "value", cell))


def _text(cell: Typed) -> str:
    if isinstance(cell, dt.date):
        return f"{cell:%Y-%m-%d}"
    return as_key(cell) if isinstance(cell, str) else "" if cell is None else number_text(cell)
