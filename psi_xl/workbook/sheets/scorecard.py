"""Scorecard: how far each characteristic moves the mean score, and how much each matters."""

from collections.abc import Sequence

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula
from psi_xl.spreadsheet.charts import Chart, Series
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.formulas import NONE
from psi_xl.workbook.sheets import workings

_CHARTED = 20
_MEAN = theme.Style("#,##0.00", "right").carried


@tab("scorecard", 90, "analyst")
def write(book: Book, sheet: Sheet) -> None:
    blocks = [b for v in book.variables if "points" in (b := workings.write(book).of(v.name)).rows]
    if blocks or book.results.importance:
        book.title(sheet)
        sheet.frozen = sheet.at(2, 2)
    if blocks:
        _points_shifts(book, sheet, blocks)
    if book.results.importance:
        _importance(book, sheet)


def _importance(book: Book, sheet: Sheet) -> None:
    importance = book.results.importance
    names = sorted(importance, key=lambda name: -importance[name])
    sheet.heading(book.words("scorecard.importance", period=book.current.labels[-1]))
    columns = {
        "variable": (theme.LABEL, 30),
        "importance": (theme.SHARE.carried, 11),
        "psi": (theme.FIGURE, 11),
        "status": (theme.WORD, 11),
    }
    table = sheet.table(len(names), columns, book.headers)
    for row, name in zip(table, names, strict=True):
        block = workings.write(book).of(name)
        row.set(
            variable=book.label(name),
            importance=importance[name],
            psi=block.newest("psi"),
            status=block.newest("status"),
        )
    formulas.colour_statuses(sheet, table["status"])
    top, colors = (
        table.row(0, min(len(names), _CHARTED)),
        {"importance": theme.BASELINE_BAR, "psi": theme.CURRENT_BAR},
    )
    series = [Series(table.header(key), top[key], color) for key, color in colors.items()]
    place = sheet.at(table.header_row, table.body.right + 1, max(top.body.height + 6, 14), 7)
    sheet.widths = dict.fromkeys(range(1, place.right + 1), 11) | sheet.widths
    sheet.charts.append(
        Chart("bars", place, book.words("scorecard.chart"), top["variable"], series, "0.00")
    )


def _points_shifts(book: Book, sheet: Sheet, blocks: list[workings.Block]) -> None:
    words, series = book.words, book.current
    sheet.heading(words("scorecard.shifts"), *words("scorecard.shifts_note").splitlines())
    found = book.period_table(
        sheet, len(blocks), {"variable": (theme.LABEL, 30), "baseline": (_MEAN, 11)}
    )
    shifts = found.periods
    for row, block in zip(found.table, blocks, strict=True):
        row.set(variable=book.label(block.results.key[2]))
    sheet.fill(
        shifts,
        [block.at("points_shift", p) for block in blocks for p in series.labels],
        theme.POINTS,
    )

    def add(key: str, values: Sequence[float | str], style: theme.Style) -> list[str]:
        top = sheet.line(words(f"scorecard.{key}"), theme.LABEL._replace(bold=style.bold)).top
        cells = sheet.fill(sheet.at(top, shifts.left, width=shifts.width), values, style)
        return list(map(str, cells.cells()))

    def if_known(cells: str, count: object, formula: str) -> str:
        return Formula(f'IF(COUNT({cells})={count},{formula},"{NONE}")')

    columns = [shifts.column(place) for place in range(shifts.width)]
    totals = add(
        "total", [if_known(str(c), f"ROWS({c})", f"SUM({c})") for c in columns], theme.POINTS.total
    )
    if any(period.misscored is not None for period in series.periods):
        add(
            "misscored",
            [NONE if p.misscored is None else p.misscored for p in series.periods],
            theme.COUNT.carried,
        )
    samples = series.samples.values()
    expected, *means = [p.performance.mean_score if p.performance else None for p in samples]
    if expected is None:
        return
    start = f"{sheet.put(sheet.at(sheet.next_row, shifts.left - 1), expected, _MEAN):$c}"
    cells = add("mean", [NONE if mean is None else mean for mean in means], _MEAN)
    changes = add(
        "change", [if_known(cell, 1, f"{cell}-{start}") for cell in cells], theme.POINTS.total
    )
    pairs = zip(changes, totals, strict=True)
    add("rest", [if_known(f"{c},{t}", 2, f"ROUND({c}-{t},9)") for c, t in pairs], theme.POINTS)
