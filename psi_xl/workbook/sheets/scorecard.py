"""Scorecard: how far each characteristic moves the mean score."""

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.formulas import NONE
from psi_xl.workbook.sheets import workings

_MEAN = theme.Style("#,##0.00", "right").carried


@tab("scorecard", 90, "analyst")
def write(book: Book, sheet: Sheet) -> None:
    blocks = [b for v in book.variables if "points" in (b := workings.write(book).of(v.name)).rows]
    if not blocks:
        return
    words, series = book.words, book.current
    book.title(sheet)
    found = book.period_table(
        sheet, len(blocks), {"variable": (theme.LABEL, 30), "baseline": (_MEAN, 11)}
    )
    shifts = found.periods
    sheet.frozen = shifts.row(0).column(0)
    for row, block in zip(found.table, blocks, strict=True):
        row.set(variable=book.label(block.results.key[2]))
    sheet.fill(
        shifts,
        [block.at("points_shift", p) for block in blocks for p in series.labels],
        theme.POINTS,
    )

    def add(key: str, values: list[str] | list[float | str], style: theme.Style) -> list[str]:
        top = sheet.line(words(f"scorecard.{key}"), theme.LABEL._replace(bold=style.bold)).top
        cells = sheet.fill(sheet.at(top, shifts.left, width=shifts.width), values, style)
        return list(map(str, cells.cells()))

    def if_known(cells: str, count: object, formula: str) -> str:
        return Formula(f'IF(COUNT({cells})={count},{formula},"{NONE}")')

    columns = [shifts.column(place) for place in range(shifts.width)]
    totals = add(
        "total", [if_known(str(c), f"ROWS({c})", f"SUM({c})") for c in columns], theme.POINTS.total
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
