"""Trend: variables by periods under a colour scale, then in words, then period on period."""

from collections.abc import Mapping

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Formula, Ref, Sheet, Table
from psi_xl.spreadsheet.theme import Style
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, PeriodTable
from psi_xl.workbook.sheets.heat import heat_by_row, link
from psi_xl.workbook.sheets.settings import SettingsCells
from psi_xl.workbook.sheets.workings import Workings

_COLUMNS = {
    "variable": (theme.LINK, 24),
    "watch_from": (theme.NUMBER, 8),
    "act_from": (theme.NUMBER, 8),
}


def write(
    book: Book, workings: Workings, settings: SettingsCells, ranking: Table
) -> tuple[Ref, Ref]:
    """Returns the current baseline's PSI and status, by variable and in `book.all_periods`."""
    sheet, words, tracks = book.sheet("trend"), book.words, book.history.tracks
    writer = _Writer(book, sheet, workings, settings, ranking)
    writer.rows_and_baselines()
    sheet.heading(words("trend.against", baseline=book.track.baseline.sample.label))
    figures = writer.table(workings.current, "psi", theme.FIGURE)
    earlier = []
    for place in reversed(range(workings.current)):
        sheet.heading(words("trend.earlier", baseline=tracks[place].baseline.sample.label))
        earlier.append(writer.table(place, "psi", theme.FIGURE))
    sheet.heading(words("trend.statuses"))
    statuses = writer.table(workings.current, "status", theme.WORD)
    formulas.colour_statuses(sheet, statuses.periods)
    heat_by_row(sheet, figures, statuses.periods)
    for table in earlier:
        heat_by_row(sheet, table)
    if book.history.dated and len(book.track.periods) > 1:
        sheet.heading(words("trend.previous"), words("trend.previous_note"))
        heat_by_row(
            sheet, writer.table(workings.current, "previous", theme.FIGURE), statuses.periods
        )
    return figures.periods, statuses.periods


class _Writer:
    def __init__(
        self, book: Book, sheet: Sheet, workings: Workings, settings: SettingsCells, ranking: Table
    ) -> None:
        self.book, self.sheet, self.workings, self.settings = book, sheet, workings, settings
        self.ranked: Mapping[str, Table] = {
            variable.name: row for variable, row in zip(book.variables, ranking, strict=True)
        }

    def rows_and_baselines(self) -> None:
        book, sheet, tracks = self.book, self.sheet, self.book.history.tracks
        found = book.period_table(sheet, 1 + (len(tracks) > 1), _COLUMNS, book.all_periods)
        sheet.frozen = found.periods.row(0).column(0)
        sheet.put(found.table.header("variable"), book.headers["period"], theme.TEXT.header)
        for key in ("watch_from", "act_from"):
            sheet.put(found.table.header(key), None, theme.TEXT.header)
        sizes = {p.label: p.whole.size.rows for track in tracks for p in track.periods}
        sheet.put(found.table["variable"].row(0), book.headers["rows"], theme.LABEL)
        sheet.fill(found.periods.row(0), [sizes[p] for p in book.all_periods], theme.COUNT.carried)
        if len(tracks) > 1:
            starts = {track.labels[0]: track.baseline.sample.label for track in tracks}
            marks = [
                book.words("trend.from_here", baseline=starts[p]) if p in starts else None
                for p in book.all_periods
            ]
            sheet.put(found.table["variable"].row(1), book.words("trend.in_force"), theme.LABEL)
            sheet.fill(found.periods.row(1), marks, theme.PROSE.total)

    def table(self, track: int, step: str, style: Style) -> PeriodTable:
        book, sheet = self.book, self.sheet
        variables = book.history.tracks[track].baseline.variables
        sheet.page_starts.append(max(row for row, _ in sheet.cells))
        found = book.period_table(sheet, len(variables), _COLUMNS, book.all_periods, style=style)
        for place, (row, variable) in enumerate(zip(found.table, variables, strict=True)):
            block = self.workings.blocks[track, None, variable.name]
            watch, act = self.settings.limits(variable.name)
            row.set(watch_from=Formula(watch), act_from=Formula(act))
            if ranked := self.ranked.get(variable.name):
                row["variable"] = link(book, "variables", ranked["detail_row"], ranked["variable"])
            else:
                sheet.put(row["variable"], book.label(variable.name), theme.LABEL)
            cells = [block.at(step, p) if p in block.columns else None for p in book.all_periods]
            sheet.fill(found.periods.row(place), cells, style)
        return found
