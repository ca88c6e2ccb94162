"""Trend: variables by periods under a colour scale, then in words, then period on period."""

from dataclasses import dataclass

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import THIS_COLUMN, Formula, Ref
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook import formulas
from psi_xl.workbook.agreement import shown_values
from psi_xl.workbook.book import Book, PeriodTable, tab
from psi_xl.workbook.heat_maps import heat_by_row
from psi_xl.workbook.sheets import settings, variables, workings

_COLUMNS = {
    "variable": (theme.LINK, 24),
    "watch_from": (theme.NUMBER, 8),
    "act_from": (theme.NUMBER, 8),
}


@dataclass
class Trend:
    """Against the baseline in force: a row for each variable, a column for each of all periods."""

    psi: Ref
    statuses: Ref


@tab("trend", 30, "analyst")
def write(book: Book, sheet: Sheet) -> Trend:
    words, current = book.words, book.results.current
    book.title(sheet)
    _rows_and_baselines(book, sheet)
    heading = words("trend.against", baseline=book.current.baseline.sample.label)
    figures = _table(book, sheet, heading, current, "psi")
    for place, series in reversed(list(enumerate(book.history.baseline_series[:-1]))):
        heading = words("trend.earlier", baseline=series.baseline.sample.label)
        heat_by_row(sheet, _table(book, sheet, heading, place, "psi"))
    statuses = _table(book, sheet, words("trend.statuses"), current, "status").periods
    formulas.colour_statuses(sheet, statuses)
    heat_by_row(sheet, figures, statuses)
    if book.history.dated and len(book.current.periods) > 1:
        heading = words("trend.previous") + "\n" + words("trend.previous_note")
        heat_by_row(sheet, _table(book, sheet, heading, current, "psi_against_previous"), statuses)
    return Trend(figures.periods, statuses)


def _rows_and_baselines(book: Book, sheet: Sheet) -> None:
    all_series = book.history.baseline_series
    found = book.period_table(sheet, 1 + (len(all_series) > 1), _COLUMNS, book.all_periods)
    sheet.frozen = found.periods.row(0).column(0)
    sheet.put(found.table.header("variable"), book.headers["period"], theme.TEXT.header)
    for key in ("watch_from", "act_from"):
        sheet.put(found.table.header(key), None, theme.TEXT.header)
    sizes = [
        formulas.NONE if any(t.are_shares for t in p.whole.tallies.values()) else p.whole.size.rows
        for p in book.history.periods.values()
    ]
    sheet.put(found.table["variable"].row(0), book.headers["rows"], theme.LABEL)
    sheet.fill(found.periods.row(0), sizes, theme.COUNT.carried)
    if len(all_series) > 1:
        starts = {series.labels[0]: series.baseline.sample.label for series in all_series}
        marks = [
            book.words("trend.from_here", baseline=starts[p]) if p in starts else None
            for p in book.all_periods
        ]
        sheet.put(found.table["variable"].row(1), book.words("trend.in_force"), theme.LABEL)
        sheet.fill(found.periods.row(1), marks, theme.PROSE.total)


def _table(book: Book, sheet: Sheet, heading: str, series: int, step: str) -> PeriodTable:
    """`heading` may have a note on a second line."""
    sheet.page_starts.append(sheet.heading(*heading.split("\n")).top)
    names = [v.name for v in book.history.baseline_series[series].baseline.variables]
    style = theme.WORD if step == "status" else theme.FIGURE
    found = book.period_table(sheet, len(names), _COLUMNS, book.all_periods, style=style)
    for place, (row, name) in enumerate(zip(found.table, names, strict=True)):
        block = workings.write(book).blocks[series, None, name]
        watch, act = settings.write(book).limits(name)
        row.set(watch_from=Formula(watch), act_from=Formula(act))
        if detail := variables.write(book).headings.get(name):
            row["variable"] = book.link("variables", detail.top, detail)
        else:
            sheet.put(row["variable"], book.label(name), theme.LABEL)
        first, statuses = found.periods.row(place).column(0), book.words.tables["status"]
        if series == book.results.current:
            shown = shown_values(block.results, step, statuses)
            block.show(sheet, first, f"{block.at(step, THIS_COLUMN)}", shown, style)
        else:
            shown = [
                block.psi_or_status(p) if p in block.columns else None for p in book.all_periods
            ]
            sheet.fill(found.periods.row(place), shown, style)
    return found
