"""A sheet as cells with named references, before it is a file."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from psi_xl.kernel.column import Floats
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import (
    Formula,
    Ref,
    Value,
    sheet_prefix,
    storable,
)
from psi_xl.spreadsheet.charts import Chart
from psi_xl.spreadsheet.strip import Strip, runs_of
from psi_xl.spreadsheet.theme import Highlight, Style


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """Cells are many small tuples with no cycles, which the collector would keep scanning."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@dataclass
class Sheet:
    """`next_row` is where the next line or table goes."""

    name: str
    next_row: int = 1
    cells: dict[tuple[int, int], tuple[Value, Style]] = field(default_factory=dict)
    arrays: list[Ref] = field(default_factory=list)
    strips: list[Strip] = field(default_factory=list)
    # Numbers of 15 digits in bulk, with NaN for a blank. They have their rows to themselves.
    blocks: list[tuple[Ref, Floats]] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    widths: dict[int, float] = field(default_factory=dict)
    lines: dict[int, int] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    highlights: list[tuple[Ref, str, Highlight]] = field(default_factory=list)
    scales: list[tuple[Ref, str, str]] = field(default_factory=list)
    validations: list[tuple[Ref, dict[str, Any]]] = field(default_factory=list)
    frozen: Ref | None = None
    filtered: Ref | None = None
    printed: Ref | None = None
    page_starts: list[int] = field(default_factory=list)
    one_page: bool = False
    protected: bool = True
    hidden: bool = False
    tab_color: str | None = None
    gridlines: bool = False
    _after_gap: int = 0

    def at(self, row: int, column: int = 1, height: int = 1, width: int = 1) -> Ref:
        return Ref(self.name, row, column, height, width)

    def local(self, formula: str) -> Formula:
        return Formula(formula.replace(sheet_prefix(self.name), ""))

    def _entry(self, value: Value | Ref) -> Value:
        kind = type(value)
        if kind is int or value is None:
            return value  # type: ignore[return-value]
        if kind is Formula or isinstance(value, Ref):
            return self.local(str(value))
        if isinstance(value, str):
            return storable(value) or None
        # What a spreadsheet program saves again has 15 digits.
        return float(f"{value:.15g}")

    def put(self, cell: Ref, value: Value | Ref, style: Style) -> Ref:
        """A Ref as a value is a formula that shows that cell."""
        self.cells[cell.top, cell.left] = self._entry(value), style
        return cell

    def fill(self, cells: Ref, values: Sequence[Value | Ref], style: Style) -> Ref:
        entries = [(self._entry(value), style) for value in values]
        self.cells.update(zip(cells.places(), entries, strict=True))
        return cells

    def fill_right(
        self,
        row: int,
        columns: Sequence[int],
        shown: Sequence[Value],
        style: Style,
        formula: str = "",
        *,
        is_array: bool = False,
        shift: int = 0,
    ) -> None:
        """Numbers of up to 15 digits, or a formula and its results, as a `Strip` has them."""
        local = formula and self.local(formula)
        self.strips += [
            Strip(row, columns[run.start], style, shown[run], local, is_array, shift)
            for run in runs_of(columns)
        ]

    def put_array(self, cells: Ref, formula: Formula, style: Style) -> None:
        self.cells.update(dict.fromkeys(cells.places(), (None, style)))
        self.put(cells, formula, style)
        self.arrays.append(cells)

    def define(self, name: str, cells: Ref) -> None:
        self.names[name] = f"{cells:$}"

    def take(self, height: int = 1, column: int = 1, width: int = 1) -> Ref:
        """The next free rows."""
        self.next_row += height
        return self.at(self.next_row - height, column, height, width)

    def line(self, value: Value | Ref, style: Style = theme.NOTE, column: int = 1) -> Ref:
        return self.put(self.take(column=column), value, style)

    def title(self, title: str, *notes: str) -> None:
        self.line(title, theme.TITLE)
        for note in notes:
            for text in note.splitlines():
                self.line(text)
        self.gap()

    def gap(self) -> None:
        """An empty row, unless there is one already."""
        if self._after_gap != self.next_row:
            self._after_gap = self.take().top + 1

    def heading(self, heading: Value | Ref, *notes: str) -> Ref:
        self.gap()
        cell = self.line(heading, theme.HEADING)
        for note in notes:
            self.line(note)
        return cell

    def widen(self, column: int, width: float) -> None:
        self.widths[column] = max(self.widths.get(column, 0), width)

    def highlight(self, cells: Ref, condition: str, look: Highlight) -> None:
        """`condition` is written for the first cell. The first rule that holds wins."""
        self.highlights.append((cells, self.local(condition), look))

    def table(
        self,
        rows: int,
        columns: Mapping[str, tuple[Style, float]],
        headers: Mapping[str, str],
        at: Ref | None = None,
    ) -> "Table":
        """A header and `rows` rows. Each column has a key in `headers`, a style and a width."""
        corner = at or self.take(rows + 1)
        styles = {key: style for key, (style, _) in columns.items()}
        for place, (key, (style, width)) in enumerate(columns.items(), corner.left):
            self.put(self.at(corner.top, place), headers[key], style.header)
            self.widen(place, width)
        return Table(
            self, self.at(corner.top + 1, corner.left, rows, len(columns)), styles, corner.top
        )


@dataclass
class Table:
    """Rows with named columns. `table["psi"]` is a column's range, and `row["psi"]` its cell."""

    sheet: Sheet
    body: Ref
    styles: dict[str, Style]
    header_row: int

    def __getitem__(self, key: str) -> Ref:
        sheet, top, left, height, _ = self.body
        return Ref(sheet, top, left + list(self.styles).index(key), height)

    def __setitem__(self, key: str, value: Value | Ref) -> None:
        self.sheet.put(self[key], value, self.styles[key])

    def __iter__(self) -> Iterator["Table"]:
        return map(self.row, range(self.body.height))

    def row(self, place: int, count: int = 1) -> "Table":
        return Table(self.sheet, self.body.row(place, count), self.styles, self.header_row)

    def set(self, **values: Value | Ref) -> None:
        """Fill a row. Columns that the table lacks are passed over; the rest are ruled."""
        sheet, top = self.sheet, self.body.top
        for left, (key, style) in enumerate(self.styles.items(), self.body.left):
            if key in values:
                sheet.put(Ref(sheet.name, top, left), values[key], style)
            else:
                sheet.cells.setdefault((top, left), (None, style))

    def header(self, key: str) -> Ref:
        return self.sheet.at(self.header_row, self[key].left)

    def as_total(self) -> "Table":
        return replace(self, styles={key: style.total for key, style in self.styles.items()})
