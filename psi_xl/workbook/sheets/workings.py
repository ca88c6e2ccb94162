"""Workings: a block for each variable and a column for each period, with counts and figures."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from psi_xl import limits
from psi_xl.analysis.figures import FIGURES, Figure
from psi_xl.analysis.results import Key, VariableResults
from psi_xl.history.stored import BASELINE, BaselineSeries, as_count
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import PREVIOUS_COLUMN, THIS_COLUMN, Formula, Ref, Value
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.spreadsheet.strip import in_column
from psi_xl.spreadsheet.theme import Style
from psi_xl.workbook import formulas
from psi_xl.workbook.agreement import shown_values
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.formulas import NONE
from psi_xl.workbook.record import FigureCell, Place
from psi_xl.workbook.sheets import settings, values

STEP, BIN, EDGE, FROZEN_EDGE, EXPECTED_SHARE, EXPECTED, FIRST_PERIOD = range(1, 8)
_NUMBER, _COUNT = theme.NUMBER.carried, theme.COUNT.carried
_IN_BOLD = ("total", "psi")
_MOST_SEGMENT_CELLS = 600


@dataclass
class Block:
    """`rows` gives each step's rows. `columns` gives the baseline's and each period's column."""

    results: VariableResults
    heading: Ref
    rows: dict[str, Ref]
    columns: dict[str, int]

    def at(self, step: str, column: int | str) -> Ref:
        """A step's cells in a numbered column, or in that of a period."""
        rows = self.rows[step]
        left = column if isinstance(column, int) else self.columns[column]
        return Ref(rows.sheet, rows.top, left, rows.height)

    def across(self, step: str) -> Ref:
        """A step's cells from the first period to the last."""
        return self.at(step, self.results.counts.labels[0]).to(self.newest(step))

    def newest(self, step: str) -> Ref:
        return self.at(step, self.results.counts.labels[-1])

    def expected(self, step: str) -> Ref:
        return self.at(step, EXPECTED)

    def step_for(self, size: str) -> str:
        """The step that holds `rows` or `effective`. Without weights, that is the total."""
        return size if size in self.rows else "total"

    def show(
        self, sheet: Sheet, first: Ref, formula: str, shown: Sequence[Value], style: Style
    ) -> None:
        """Fill a row of another sheet, whose `first` cell is for the first of all periods.

        THIS_COLUMN stands for each period's column here. A dash stands where `shown` has None.
        """
        shift, (_, *columns) = FIRST_PERIOD - first.left, self.columns.values()
        _fill(sheet, first.top, [c - shift for c in columns], shown, style, formula, shift=shift)

    def psi_or_status(self, period: str) -> Formula:
        return formulas.psi_or_status(self.at("psi", period), self.at("status", period))

    @property
    def edges(self) -> Ref:
        """The upper edges for FREQUENCY, or for levels their codes."""
        bins = self.results.counts.bins
        return self.at("count", EDGE).row(0, len(bins.edges) or max(len(bins) - 2, 1))


@dataclass
class Workings:
    sheet: Sheet
    labels: Ref
    columns: dict[str, int]
    current: int
    blocks: dict[Key, Block] = field(default_factory=dict)
    # What FREQUENCY and its like give, which no setting can move.
    counted_by_formulas: dict[Place, float] = field(default_factory=dict)

    def of(self, variable: str) -> Block:
        return self.blocks[self.current, None, variable]

    def label(self, period: str) -> Ref:
        return self.labels._replace(left=self.columns[period], width=1)


@tab("workings", 130, "validator", is_workings=True)
def write(book: Book, sheet: Sheet) -> Workings:
    book.title(sheet)
    columns = {
        "step": (theme.LABEL, 30),
        "bin": (theme.LABEL, 20),
        "edge": (theme.NUMBER, 14),
        "frozen_edge": (theme.NUMBER, 11),
        "expected_share": (theme.SHARE, 11),
        "baseline": (theme.COUNT, 12),
    }
    labels = book.period_table(sheet, 0, columns, book.all_periods, 13).labels
    sheet.frozen = sheet.at(sheet.next_row, EDGE)
    places = {label: column for column, label in enumerate(book.all_periods, FIRST_PERIOD)}
    workings = Workings(sheet, labels, places, book.results.current)
    for key, results in sorted(book.results.by_key.items(), key=lambda entry: -entry[0][0]):
        block = workings.blocks[key] = _lay_out(book, workings, results)
        limits.WORKINGS_ROWS.check(sheet.next_row)
        _edges(sheet, block)
        _counts(book, workings, block)
        _sizes(sheet, block)
        _figures(book, sheet, block)
    return workings


def _has_row(figure: Figure, results: VariableResults) -> bool:
    if figure.key in ("periods_in_breach", "psi_against_previous") and not results.figures.dated:
        return False
    if figure.key == "points_shift" and results.counts.points is None:
        return False
    return figure.scope in ("every", "stored") or (
        results.key[1] is None and figure.scope != "newest"
    )


def _lay_out(book: Book, workings: Workings, results: VariableResults) -> Block:
    sheet, words, (place, segment, name) = workings.sheet, book.words, results.key
    heading = [book.label(name), *([] if segment is None else [book.sentences.segment(segment)])]
    if place != workings.current:
        heading.append(words("trend.earlier", baseline=results.series.baseline.sample.label))
    top = sheet.heading(" · ".join(heading))
    has_sizes = book.settings.weight or results.counts.variable.method == "binned"
    figures = [key for key, figure in FIGURES.items() if _has_row(figure, results)]
    steps = ["count", "total", *(("rows", "effective") if has_sizes else ())]
    steps += ["outside", "new_levels", *(["points"] if "points_shift" in figures else [])]
    rows, labels = {}, book.sentences.bins(results)
    for step in (*steps, *figures):
        by_bin = step in ("count", "points")
        rows[step] = sheet.take(len(labels) if by_bin else 1)
        style = theme.LABEL.total if step in _IN_BOLD else theme.LABEL
        title = words(f"figure.{step}" if step in FIGURES else f"step.{step}")
        sheet.fill(rows[step], [title] * rows[step].height, style)
        if by_bin:
            sheet.fill(rows[step].moved(right=1), labels, style)
    columns = {label: workings.columns[label] for label in results.counts.labels}
    return Block(results, top, rows, {BASELINE: EXPECTED, **columns})


def _edges(sheet: Sheet, block: Block) -> None:
    """A segment on the common bins does not repeat them."""
    counts = block.results.counts
    bins = counts.bins
    if counts.segment is None or bins is not counts.variable.bins:
        edges = bins.edges or range(1, block.edges.height + 1)
        sheet.fill(block.edges, edges, _NUMBER)
        sheet.fill(block.edges.moved(right=1), edges, _NUMBER)
        if bins.edges and bins.special:
            cells = block.at("count", EDGE).row(block.edges.height + 1, len(bins.special))
            sheet.fill(cells, bins.special, _NUMBER)
    if "points" in block.rows and counts.points is not None:
        given = [None if np.isnan(number) else number for number in counts.points.tolist()]
        sheet.fill(block.expected("points"), given, theme.POINTS.carried)


def _counts(book: Book, workings: Workings, block: Block) -> None:
    sheet, counts = workings.sheet, block.results.counts
    is_embedded = block.results.key[:2] == (workings.current, None)
    embeddings = values.write(book) if is_embedded else {}
    tallies = dict(zip(block.columns, (counts.baseline_tally, *counts.tallies), strict=True))
    carried, outside = {}, {}
    for key, tally in ((key, tally) for key, tally in tallies.items() if tally):
        column = block.columns[key]
        if embedded := embeddings.get((key, counts.variable.name)):
            cells = block.at("count", key)
            _frequency(sheet, block, cells, embedded, tally.counts)
            workings.counted_by_formulas.update(zip(cells.places(), tally.counts, strict=True))
        else:
            carried[column] = tally.counts
        if tally.outside or counts.segment is None:
            outside[column] = tally.outside
        if tally.new_levels:
            names = ", ".join(tally.new_levels)
            sheet.put(block.at("new_levels", column), names, theme.PROSE.carried)
    columns, added = list(carried), f"SUM({block.at('count', THIS_COLUMN)})"
    for row, by_period in enumerate(zip(*carried.values(), strict=True), block.rows["count"].top):
        sheet.fill_right(row, columns, by_period, _COUNT)
    sheet.fill_right(block.rows["outside"].top, list(outside), list(outside.values()), _COUNT)
    sheet.fill_right(
        block.rows["total"].top,
        list(block.columns.values()),
        [as_count(sum(tally.counts)) if tally else 0 for tally in tallies.values()],
        *((theme.COUNT.total, added) if counts.segment is None else (_COUNT.total, "")),
    )
    if counts.baseline_tally:
        total = f"{block.expected('total'):$}"
        shares = [formulas.share(count, total) for count in block.expected("count").cells()]
        sheet.fill(block.at("count", EXPECTED_SHARE), shares, theme.SHARE)


def _fill(
    sheet: Sheet,
    row: int,
    columns: Sequence[int],
    shown: Sequence[Value],
    style: Style,
    formula: str = "",
    **options: Any,
) -> None:
    """`Sheet.fill_right`, with a dash where `shown` has None."""
    if None in shown:
        for column in compress(columns, (value is None for value in shown)):
            sheet.put(sheet.at(row, column), NONE, style)
        columns = list(compress(columns, (value is not None for value in shown)))
        shown = [value for value in shown if value is not None]
    sheet.fill_right(row, columns, shown, style, formula, **options)


def _frequency(
    sheet: Sheet, block: Block, cells: Ref, embedded: values.Embedded, counts: Sequence[float]
) -> None:
    edges, column, start = block.edges, embedded.cells, embedded.ordinary
    formula = Formula(f"FREQUENCY({column.row(0, start):$},{edges:$})")
    sheet.put_array(cells.row(0, edges.height + 1), formula, theme.COUNT)
    for place in range(edges.height + 1, len(counts) - 1):
        rows, code = int(counts[place]), block.at("count", EDGE).row(place)
        found = Formula(f"SUMPRODUCT(--({column.row(start, rows):$}={code:$c}))")
        sheet.put(cells.row(place), *((found, theme.COUNT) if rows else (0, _COUNT)))
        start += rows
    sheet.put(cells.row(-1), Formula(f"COUNTBLANK({column:$})"), theme.COUNT)


def _sizes(sheet: Sheet, block: Block) -> None:
    counts = block.results.counts
    sizes = {
        "rows": (counts.expected_rows, *counts.rows.tolist()),
        "effective": (counts.expected_effective, *counts.effective.tolist()),
    }
    for step in sizes.keys() & block.rows.keys():
        for column, size in zip(block.columns.values(), sizes[step], strict=True):
            sheet.put(block.at(step, column), NONE if np.isnan(size) else size, _COUNT)


def _blanks(book: Book, block: Block) -> dict[str, object]:
    """The cells that a figure's formula refers to, in whichever column it stands."""
    here = {step: block.at(step, THIS_COLUMN) for step in block.rows}
    baseline = {step: f"{block.expected(step):$c}" for step in block.rows}
    rows, effective = block.step_for("rows"), block.step_for("effective")
    watch, act = settings.write(book).limits(block.results.key[2])
    return {
        **here,
        **{f"{step}_before": block.at(step, PREVIOUS_COLUMN) for step in block.rows},
        "actual": here["count"],
        "actual_before": block.at("count", PREVIOUS_COLUMN),
        "missing": here["count"].row(-1),
        "expected": baseline["count"],
        "expected_share": f"{block.at('count', EXPECTED_SHARE):$c}",
        "expected_total": baseline["total"],
        "points": baseline.get("points"),
        "rows": here[rows],
        "expected_rows": baseline[rows],
        "n": here[effective],
        "m": baseline[effective],
        "a": formulas.scaled(here["count"], here["total"], here[effective]),
        "e": formulas.scaled(baseline["count"], baseline["total"], baseline[effective]),
        "watch": watch,
        "act": act,
    }


def _figures(book: Book, sheet: Sheet, block: Block) -> None:
    """Each row has one formula, filled to the right wherever the figure has a value."""
    results, blanks, labels = block.results, _blanks(book, block), block.results.counts.labels
    previous, *columns = block.columns.values()
    before, unjudged = [previous, *columns], results.counts.unjudged
    for key in (step for step in block.rows if step in FIGURES):
        figure, row, style = FIGURES[key], block.rows[key].top, formulas.style_of(key)
        style, first = (
            style.total if key in _IN_BOLD else style,
            _first_formula(book, figure, results),
        )
        shown = shown_values(results, key, book.words.tables["status"])
        formula = formulas.figure(key, blanks) if first < len(columns) else ""
        if figure.scope == "stored":
            _fill(sheet, row, columns[:first], shown[:first], style.carried)
        regular = []
        for n in range(first, len(columns)):
            if key == "status" and (word := unjudged[n]):
                sheet.put(sheet.at(row, columns[n]), Formula(settings.STATUSES[word]), style)
            elif before[n] != columns[n] - 1 and shown[n] is not None:
                put = sheet.put_array if figure.is_array else sheet.put
                put(sheet.at(row, columns[n]), in_column(formula, columns[n], before[n]), style)
            else:
                regular.append(n)
        cells = [columns[n] for n in regular], [shown[n] for n in regular]
        _fill(sheet, row, *cells, style, formula, is_array=figure.is_array)
        checked = labels[first:] if first and figure.scope != "stored" else [None]
        book.figure_cells += [
            FigureCell("workings", row, None, *results.key, key, p) for p in checked
        ]


def _first_formula(book: Book, figure: Figure, results: VariableResults) -> int:
    """The place of the first period in which a figure is a formula. Explore has any other."""
    periods, is_whole = len(results.counts.labels), results.key[1] is None
    if figure.scope in ("last", "stored"):
        return periods - is_whole
    is_shown = is_whole or figure.key != "status" or results.key[2] == book.score
    return 0 if is_shown else periods - len(recent_periods(results.series))


def recent_periods(series: BaselineSeries) -> list[str]:
    """Those that a segment's table of all variables has room for."""
    return series.labels[-max(_MOST_SEGMENT_CELLS // len(series.baseline.variables), 3) :]
