"""Quality: the shares of missing and of out-of-range values, with warnings of their own."""

from psi_xl.spreadsheet import theme
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets.workings import Workings

_SHARE = theme.SHARE._replace(format="0.0%")
_WARNING = theme.WATCH._replace(format='"! "0.0%')


def write(book: Book, workings: Workings) -> None:
    sheet, words = book.sheet("quality"), book.words
    for step in ("missing_share", "outside_share"):
        sheet.page_starts.append(
            sheet.heading(words(f"quality.{step}"), words(f"quality.{step}_note")).top
        )
        columns = {"variable": (theme.LABEL, 24), "baseline": (_SHARE, 10)}
        found = book.period_table(sheet, len(book.variables), columns)
        sheet.frozen = sheet.frozen or found.periods.row(0).column(0)
        for place, (row, variable) in enumerate(zip(found.table, book.variables, strict=True)):
            block = workings.of(variable.name)
            row.set(variable=book.label(variable.name), baseline=block.expected(step))
            sheet.fill(
                found.periods.row(place), [block.at(step, p) for p in book.track.labels], _SHARE
            )
        first, baseline = found.periods.row(0).column(0), f"{found.table['baseline'].row(0):$c}"
        moved = f"ROUND(ABS({first}-{baseline}),12)>=Warning_share"
        sheet.highlight(found.periods, f"IF(ISNUMBER({first}),{moved},FALSE)", _WARNING)
