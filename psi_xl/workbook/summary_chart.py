"""The Summary's chart of the variables at the top of its list. Ranking holds its figures."""

from collections.abc import Callable

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref
from psi_xl.spreadsheet.charts import Chart, Kind, Series
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook.book import Book

_CHARTED_LINES, _CHARTED_COLUMNS = 5, 6
_AXIS_LETTERS = 16
# Gives the chart that covers these cells.
ChartAt = Callable[[Ref], Chart]


def write_chart_data(book: Book, sheet: Sheet, ranking: Table, trend: Ref, order: Table) -> ChartAt:
    """Lines over time. With one period or no time axis, columns by variable."""
    sheet.heading(book.words("ranking.chart"))
    over_time = book.history.dated and len(book.current.periods) > 1
    count = min(len(book.variables), _CHARTED_LINES if over_time else _CHARTED_COLUMNS)
    limits = {"watch_from": theme.WATCH_LINE, "act_from": theme.ACT_LINE}
    columns = {
        "variable": (theme.LABEL, 24),
        **({} if over_time else dict.fromkeys(limits, (theme.FIGURE, 11))),
    }
    found = book.period_table(sheet, count + 2 * over_time, columns)
    table, figures, labels = found.table, found.periods, book.current.labels
    for rank in range(count):
        ranked = order.row(rank)
        table.row(rank).set(
            variable=ranked["variable"] if over_time else _shortened(ranked["variable"]),
            **{key: ranking[key].pick(ranked["place"]) for key in limits},
        )
        cells = [trend.column(book.all_periods.index(label)) for label in labels]
        sheet.fill(
            figures.row(rank),
            [c.pick(f"{ranked['place']:$c}", "$r") for c in cells],
            theme.FIGURE,
        )
    title = book.words("summary.chart")
    if not over_time:
        shown = range(figures.width)[-len(theme.LINES) :]
        series = [
            Series(found.labels.column(n), figures.column(n), theme.LINES[n - shown[0]])
            for n in shown
        ]
        lines = [Series(table.header(key), table[key], color) for key, color in limits.items()]
        return lambda place: Chart(
            "columns", place, title, table["variable"], series, "0.00", lines
        )
    for row, (key, name) in enumerate(zip(limits, ("Watch_from", "Act_from"), strict=True), count):
        table.row(row)["variable"] = book.headers[key]
        sheet.fill(figures.row(row), [Formula(name)] * figures.width, theme.FIGURE)
    colors = (*theme.LINES[:count], *limits.values())
    series = [
        Series(table["variable"].row(row), figures.row(row), color)
        for row, color in enumerate(colors)
    ]
    # A line would drop to 0 in a period with no PSI, where columns leave a gap.
    charted = {book.score, *(result.variable for result in book.results.ranked()[:count])}
    has_gap = not all(book.whole(name).counts.is_compared.all() for name in charted if name)
    kind: Kind = "columns" if has_gap else "line"
    return lambda place: Chart(
        kind, place, title, found.labels, series[:count], "0.00", series[count:]
    )


def _shortened(label: Ref) -> Formula:
    """Long names under columns would be set at a slant, and leave the plot no room."""
    return Formula(f'IF(LEN({label})>{_AXIS_LETTERS},LEFT({label},{_AXIS_LETTERS})&"…",{label})')
