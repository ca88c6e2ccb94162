"""Scorecard: how far each characteristic moves the mean score."""

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Formula
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets.workings import NONE, Workings

_MEAN = theme.Style("#,##0.00", "right").carried


def write(book: Book, workings: Workings) -> None:
    blocks = [b for v in book.variables if "shift" in (b := workings.of(v.name)).rows]
    if not blocks:
        return
    sheet, words, track = book.sheet("scorecard"), book.words, book.track
    found = book.period_table(
        sheet, len(blocks), {"variable": (theme.LABEL, 30), "baseline": (_MEAN, 11)}
    )
    shifts = found.periods
    sheet.frozen = shifts.row(0).column(0)
    for row, block in zip(found.table, blocks, strict=True):
        row.set(variable=book.label(block.variable.name))
    sheet.fill(
        shifts, [block.at("shift", p) for block in blocks for p in track.labels], theme.POINTS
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
    samples = track.samples.values()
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
