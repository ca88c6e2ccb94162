"""Sign-off: who prepared and reviewed each period. It stands apart, out of any sort's reach."""

from psi_xl.analysis.review import SIGN_OFF_FIELDS
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.typed_cells import KEY, TYPED, put_typed

COLUMNS = {
    "signed_period": (KEY, 12),
    "preparer": (TYPED, 20),
    "prepared_on": (theme.DATE.input, 13),
    "reviewer": (TYPED, 20),
    "reviewed_on": (theme.DATE.input, 13),
    "comment": (TYPED, 70),
}


@tab("sign_off", 25, "analyst")
def write(book: Book, sheet: Sheet) -> None:
    book.title(sheet)
    sheet.protected = False
    table = sheet.table(len(book.review.sign_offs), COLUMNS, book.headers)
    sheet.frozen = table["signed_period"].row(0)
    for row, sign_off in zip(table, book.review.sign_offs, strict=True):
        row.set(signed_period=sign_off.period)
        put_typed(row, SIGN_OFF_FIELDS, sign_off.typed)
