"""Heat maps of PSI, anchored to the threshold cells."""

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Ref
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook.book import PeriodTable

# A mark beside the number tells 0.249 from 0.250 where a continuous scale cannot.
_WATCH = theme.WATCH._replace(format='"● "0.000')
# Dark text, because some programs paint the scale over a rule's own fill.
_ACT = theme.Highlight("7F0A10", theme.SCALE[-1], bold=True, format='"▲ "0.000')
_UNSURE = theme.UNKNOWN._replace(format='"? "0.000')


def heat(sheet: Sheet, cells: Ref, watch: str, act: str) -> None:
    """A heat map with one pair of thresholds."""
    _mark(sheet, cells, watch, act)
    sheet.scales.append((cells, watch, act))


def heat_by_row(sheet: Sheet, found: PeriodTable, statuses: Ref | None = None) -> None:
    """A heat map whose rows have their own thresholds. `statuses` greys what has no verdict."""
    if statuses:
        word = statuses.row(0).column(0)
        sheet.highlight(
            found.periods, f"OR({word}=Status_too_few,{word}=Status_inconclusive)", _UNSURE
        )
    first = found.table.row(0)
    _mark(sheet, found.periods, f"{first['watch_from']:$c}", f"{first['act_from']:$c}")
    # A scale takes no relative reference, so each row needs its own.
    for place, row in enumerate(found.table):
        limits = f"{row['watch_from']:$}", f"{row['act_from']:$}"
        sheet.scales.append((found.periods.row(place), *limits))


def _mark(sheet: Sheet, cells: Ref, watch: str, act: str) -> None:
    first = cells.row(0).column(0)
    sheet.highlight(cells, f"ISTEXT({first})", theme.UNKNOWN)
    sheet.highlight(cells, f"{first}>={act}", _ACT)
    sheet.highlight(cells, f"{first}>={watch}", _WATCH)
