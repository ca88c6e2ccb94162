"""From calculated sheets to the bytes of an xlsx file."""

import io
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import chain
from operator import itemgetter
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.formatting.rule import ColorScaleRule, Rule
from openpyxl.styles import Alignment, Border, Font, PatternFill, Protection, Side
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.styles.numbers import NumberFormat
from openpyxl.utils import get_column_letter
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from psi_xl import __version__
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.charts import draw
from psi_xl.spreadsheet.engine import Calculated
from psi_xl.spreadsheet.printing import set_up_printing
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.spreadsheet.sheet_xml import sheet_rows
from psi_xl.spreadsheet.sizing import ROW_HEIGHT, fit
from psi_xl.spreadsheet.theme import Highlight, Style

# The order that the file format's schema demands, and that openpyxl does not keep.
_FONT_PARTS = ("b", "i", "strike", "u", "vertAlign", "sz", "color", "name", "family", "scheme")
# Excel would mark labels such as 36, and sums that rightly leave out the cell beside them.
_NO_MARKS = (
    '<ignoredErrors><ignoredError sqref="A1:XFD1048576" numberStoredAsText="1" '
    'twoDigitTextYear="1" formulaRange="1"/></ignoredErrors>'
)


def package(sheets: Sequence[Sheet], calculated: Calculated, title: str) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    book.properties.title, book.properties.creator = title, f"psi-xl {__version__}"
    book.security = None
    styles: dict[Style, int] = {}
    look_of = cache(partial(_look, formats={}))
    cells: dict[str, tuple[str, Iterator[bytes]]] = {}
    for number, sheet in enumerate(sheets, 1):
        page = book.create_sheet(sheet.name)
        results = calculated.finished(sheet)
        widths, heights = fit(sheet, results)
        used = chain(map(itemgetter(3), results), (strip.style for strip in sheet.strips))
        styles |= {s: _style_number(page, s) for s in dict.fromkeys(used) if s not in styles}
        _lay_out(page, sheet, widths)
        _add_rules(page, sheet, look_of)
        set_up_printing(page, sheet, widths, heights)
        for chart in sheet.charts:
            page.add_chart(draw(chart, calculated.values))
        for name, target in sheet.names.items():
            book.defined_names[name] = DefinedName(name, attr_text=target)
        data = sheet_rows(sheet, results, styles, heights)
        cells[f"xl/worksheets/sheet{number}.xml"] = _extent(sheet), data
    shell = io.BytesIO()
    book.save(shell)
    return _with_cells(shell, cells)


def _extent(sheet: Sheet) -> str:
    corners = [*sheet.cells, *((cells.bottom, cells.right) for cells, _ in sheet.blocks)]
    corners += [(strip.row, strip.right) for strip in sheet.strips]
    rows, columns = max(corners)[0], max(map(itemgetter(1), corners))
    return sheet.at(1, 1, rows, columns).address()


def _fill(color: str | None) -> PatternFill:
    return (
        PatternFill("solid", start_color=f"FF{color}", end_color=f"FF{color}")
        if color
        else PatternFill()
    )


def _style_number(page: Worksheet, style: Style) -> int:
    cell = Cell(page, 1, 1)
    underline: Any = "single" if style.underline else None
    cell.font = Font(theme.FONT, style.size, style.bold, u=underline, color=f"FF{style.color}")
    cell.fill = _fill(style.fill)
    rule = Side("thin", f"FF{theme.RULE}")
    side = None if style.locked else rule
    cell.border = Border(left=side, right=side, bottom=rule if style.ruled else None)
    indent = int(style.ruled and style.align != "center")
    cell.alignment = Alignment(style.align, "center", wrap_text=style.wrap, indent=indent)
    cell.protection = Protection(locked=style.locked)
    cell.number_format = style.format
    return cell.style_id


def _lay_out(page: Worksheet, sheet: Sheet, widths: Mapping[int, float]) -> None:
    page.sheet_view.showGridLines = sheet.gridlines
    page.sheet_format.defaultRowHeight, page.sheet_format.customHeight = ROW_HEIGHT, True
    for column, width in widths.items():
        page.column_dimensions[get_column_letter(column)].width = math.ceil(width)
    page.freeze_panes = sheet.frozen.address() if sheet.frozen else None
    if sheet.filtered:
        page.auto_filter.ref = sheet.filtered.address()
    page.sheet_properties.tabColor = sheet.tab_color and f"FF{sheet.tab_color}"
    if sheet.hidden:
        page.sheet_state = "hidden"
    page.protection.sheet = sheet.protected
    page.protection.formatColumns = page.protection.formatRows = False


def _add_rules(
    page: Worksheet, sheet: Sheet, look_of: Callable[[Highlight], DifferentialStyle]
) -> None:
    for cells, condition, look in sheet.highlights:
        rule = Rule("expression", formula=[condition], stopIfTrue=True, dxf=look_of(look))
        page.conditional_formatting.add(cells.address(), rule)
    for cells, watch, act in sheet.scales:
        none, some, much = (f"FF{color}" for color in theme.SCALE)
        scale = ColorScaleRule(  # type: ignore[no-untyped-call]
            "num", 0, none, "formula", sheet.local(watch), some, "formula", sheet.local(act), much
        )
        page.conditional_formatting.add(cells.address(), scale)
    for cells, settings in sheet.validations:
        options = {"showErrorMessage": True, "allow_blank": True, **settings}
        page.add_data_validation(DataValidation(sqref=cells.address(), **options))


def _look(look: Highlight, formats: dict[str, int]) -> DifferentialStyle:
    number_format = None
    if look.format:
        # Far above the numbers that openpyxl gives to the formats of cells.
        number_format = NumberFormat(
            formats.setdefault(look.format, 300 + len(formats)), look.format
        )
    return DifferentialStyle(
        font=Font(bold=look.bold, color=f"FF{look.color}"),
        fill=_fill(look.fill) if look.fill else None,
        numFmt=number_format,
    )


def _with_cells(shell: io.BytesIO, cells: Mapping[str, tuple[str, Iterator[bytes]]]) -> bytes:
    finished = io.BytesIO()
    with (
        zipfile.ZipFile(shell) as parts,
        zipfile.ZipFile(finished, "w", zipfile.ZIP_DEFLATED, compresslevel=5) as archive,
        ThreadPoolExecutor(1) as deflating,
    ):
        for name in sorted(parts.namelist(), key=lambda name: name != "[Content_Types].xml"):
            xml, after = parts.read(name).decode(), ""
            rows: Iterable[bytes] = ()
            if name in cells:
                extent, rows = cells[name]
                xml = re.sub(r'(?<=<dimension ref=")[^"]+', extent, xml, count=1)
                before, after = re.split(r"<sheetData ?/>|<sheetData></sheetData>", xml)
                xml, after = f"{before}<sheetData>", f"</sheetData>{after}"
                # On a sheet to paste into, the mark on a number stored as text is a help.
                if "<sheetProtection" in after:
                    after = re.sub("(?=<drawing |</worksheet>)", _NO_MARKS, after, count=1)
            elif name == "xl/styles.xml":
                xml = re.sub(r"(?<=<font>).*?(?=</font>)", _in_schema_order, xml)
            with archive.open(name, "w") as part:
                # Each piece is compressed while the next is spelt.
                pieces = chain([xml.encode()], rows, [after.encode()])
                list(deflating.map(part.write, pieces))
    return finished.getvalue()


def _in_schema_order(font: re.Match[str]) -> str:
    parts = re.findall(r"(<(\w+)[^>]*/>)", font[0])
    return "".join(xml for xml, _ in sorted(parts, key=lambda part: _FONT_PARTS.index(part[1])))
