"""Workings: a block for each variable and a column for each period, with counts and figures."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from psi_xl import limits
from psi_xl.analysis.figures import FIGURES, Figure
from psi_xl.analysis.results import Key, VariableResults
from psi_xl.history.stored import BASELINE
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import LETTERS, PREVIOUS_COLUMN, THIS_COLUMN, Formula, Ref, Value
from psi_xl.spreadsheet.sheet import Sheet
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
# A row's formula is calculated and checked in the newest periods. The earlier ones have the same
# formula, so they store the kernel's results, and only `verify` calculates them.
_CALCULATED_PERIODS = 2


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

    def psi_or_status(self) -> str:
        return formulas.psi_or_status(self.at("psi", THIS_COLUMN), self.at("status", THIS_COLUMN))

    def stamp_in(
        self, sheet: Sheet, cells: Ref, periods: Sequence[str], formula: str, style: Style
    ) -> None:
        """A row of another sheet, with THIS_COLUMN standing for each period's column here."""
        pieces = formula.split(LETTERS[THIS_COLUMN])
        for column, period in enumerate(periods, cells.left):
            own = self.columns.get(period)
            sheet.cells[cells.top, column] = (
                Formula(LETTERS[own].join(pieces)) if own else None,
                style,
            )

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
    return figure.scope != "newest" and (results.key[1] is None or figure.scope != "whole")


def _lay_out(book: Book, workings: Workings, results: VariableResults) -> Block:
    sheet, words, (place, segment, name) = workings.sheet, book.words, results.key
    heading = [book.label(name), *([] if segment is None else [book.sentences.segment(segment)])]
    if place != workings.current:
        heading.append(words("trend.earlier", baseline=results.series.baseline.sample.label))
    top = sheet.heading(" · ".join(heading))
    own = book.history.settings_of(results.series)
    figures = [key for key, figure in FIGURES.items() if _has_row(figure, results)]
    steps = ["count", "total", *(("rows", "effective") if own.weight or own.binned else ())]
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
    for key, tally in tallies.items():
        cells, column = block.at("count", key), block.columns[key]
        if not tally:
            continue
        if embedded := embeddings.get((key, counts.variable.name)):
            _frequency(sheet, block, cells, embedded, tally.counts)
            workings.counted_by_formulas.update(zip(cells.places(), tally.counts, strict=True))
        else:
            sheet.fill_counts(cells, tally.counts, _COUNT)
        if tally.outside or counts.segment is None:
            sheet.put(block.at("outside", column), tally.outside, _COUNT)
        if tally.new_levels:
            names = ", ".join(tally.new_levels)
            sheet.put(block.at("new_levels", column), names, theme.PROSE.carried)
    columns = [(column, column) for column in block.columns.values()]
    sheet.stamp(
        block.rows["total"].top,
        columns,
        f"SUM({block.at('count', THIS_COLUMN)})",
        theme.COUNT.total,
    )
    _store(sheet, block, "total", [sum(t.counts) if t else 0 for t in counts.tallies])
    if counts.baseline_tally:
        total = f"{block.expected('total'):$}"
        shares = [formulas.share(count, total) for count in block.expected("count").cells()]
        sheet.fill(block.at("count", EXPECTED_SHARE), shares, theme.SHARE)


def _store(sheet: Sheet, block: Block, step: str, results: Sequence[Value]) -> None:
    """`results` has one for each period."""
    row, (_, *columns) = block.rows[step].top, block.columns.values()
    for column, result in zip(columns[:-_CALCULATED_PERIODS], results, strict=False):
        if result is not None:
            sheet.known[row, column] = result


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
    """The cells that a figure's formula refers to, in whichever column it is stamped."""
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
    """Each row has one formula, written once and stamped wherever the figure has a value."""
    results, counts, blanks = block.results, block.results.counts, _blanks(book, block)
    previous, columns = list(block.columns.values())[:-1], list(block.columns.values())[1:]
    for key in (step for step in block.rows if step in FIGURES):
        figure, row, style = FIGURES[key], block.rows[key].top, formulas.style_of(key)
        style, numbers = style.total if key in _IN_BOLD else style, results.figures[key].tolist()
        instead: list[Value] = [NONE if number != number else None for number in numbers]
        if key == "status":
            instead = [word and Formula(settings.STATUSES[word]) for word in counts.unjudged]
        elif figure.scope == "stored" and counts.segment is not None:
            instead, style = (
                [text or n for text, n in zip(instead, numbers, strict=True)],
                style.carried,
            )
        stamped = [(EXPECTED, EXPECTED)] if figure.in_baseline else []
        for column, before, value in zip(columns, previous, instead, strict=True):
            if value is None:
                stamped.append((column, before))
            else:
                sheet.put(sheet.at(row, column), value, style)
        if stamped:
            sheet.stamp(row, stamped, formulas.figure(key, blanks), style, is_array=figure.is_array)
        _store(sheet, block, key, shown_values(results, key, book.words.tables["status"]))
        book.figure_cells.append(FigureCell("workings", row, None, *results.key, key))
