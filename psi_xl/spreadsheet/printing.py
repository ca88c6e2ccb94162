"""How a sheet goes on A4 paper."""

from collections.abc import Mapping
from itertools import pairwise

from openpyxl.utils import get_column_letter
from openpyxl.worksheet.page import PageMargins
from openpyxl.worksheet.pagebreak import Break
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.spreadsheet.sizing import ROW_HEIGHT

_POINTS_PER_DIGIT = 5.6
_LANDSCAPE = 780, 500
_SMALLEST_SCALE = 0.48


def set_up_printing(
    page: Worksheet, sheet: Sheet, widths: Mapping[int, float], heights: Mapping[int, float]
) -> None:
    def height(first: int, stop: int) -> float:
        return sum(heights.get(row, ROW_HEIGHT) for row in range(first, stop))

    width = _POINTS_PER_DIGIT * sum(widths.values())
    across = 1 if sheet.one_page else int(width * _SMALLEST_SCALE / _LANDSCAPE[0]) + 1
    last_row = sheet.printed.bottom if sheet.printed else sheet.next_row
    is_upright = sheet.one_page and height(1, last_row) > 0.9 * width
    page.page_setup.paperSize = int(page.PAPERSIZE_A4)
    page.page_setup.orientation = "portrait" if is_upright else "landscape"
    page.page_setup.fitToWidth, page.page_setup.fitToHeight = across, int(sheet.one_page)
    page.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    page.print_options.horizontalCentered = sheet.one_page
    page.page_margins = PageMargins(left=0.4, right=0.4, top=0.5, bottom=0.75, footer=0.3)
    page.oddFooter.left.text, page.oddFooter.right.text = "&F · &A", "&P / &N"  # type: ignore[union-attr]
    if sheet.printed:
        page.print_area = sheet.printed.address()
    if sheet.frozen and not (sheet.one_page or sheet.page_starts):
        page.print_title_rows = f"{sheet.frozen.top - 1}:{sheet.frozen.top - 1}"
    if sheet.frozen and across > 1 and sheet.frozen.left > 1:
        page.print_title_cols = f"A:{get_column_letter(sheet.frozen.left - 1)}"
    # Break before a part that would not fit, so that no table or chart is cut in two.
    room = _LANDSCAPE[1] * max(1, width / across / _LANDSCAPE[0])
    page_top = 1
    for start, stop in pairwise([*sheet.page_starts, sheet.next_row]):
        if height(page_top, stop) > room and start > sheet.page_starts[0]:
            page.row_breaks.append(Break(id=start - 1))
            page_top = start
