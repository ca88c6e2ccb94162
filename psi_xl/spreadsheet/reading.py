"""What a saved xlsx holds besides its values: formulas, names, links, charts and comments.

openpyxl takes a minute over a large workbook, and gives up on forms that other programs write.
"""

import html
import posixpath
import re
import zipfile
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from xml.etree import ElementTree

from openpyxl.utils import column_index_from_string

from psi_xl.spreadsheet.cells import LETTERS

_FORMULA = re.compile(
    r'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*>\s*<(?:\w+:)?f\b([^>]*?)(?:/>|>([^<]*))'
)
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_LINK = re.compile(r'<(?:\w+:)?hyperlink [^>]*?\bref="([^"]+)"')
_RENAMED = {"_xlfn.CHISQ.DIST.RT(": "CHIDIST(", "_xlfn.CHISQ.INV.RT(": "CHIINV("}
_LONG_DECIMAL = re.compile(r"\d+\.\d{18,}")
# Text or a sheet's name, which is left alone, or else a cell.
_REFERENCE = re.compile(r"""("[^"]*"|'[^']*')|(?<![\w.$])(\$?)([A-Z]{1,3})(\$?)(\d+)(?![\w(!])""")
_BRACKETS = {"(": 1, ")": -1}
Place = tuple[int, int]


@dataclass
class SavedSheet:
    """`arrays` gives the height of each array formula. `links` are addresses of cells."""

    formulas: dict[Place, str] = field(default_factory=dict)
    arrays: dict[Place, int] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)


class SavedFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with zipfile.ZipFile(path) as archive:
            self._parts = archive.namelist()
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {found.get("Id"): found.get("Target", "") for found in relations}
        self._sheets = {
            sheet.get("name"): posixpath.join("/xl", targets[value]).lstrip("/")
            for sheet in book.iterfind(".//{*}sheet")
            for attribute, value in sheet.items()
            if attribute.endswith("}id")
        }
        self.names = {
            str(found.get("name")): found.text or ""
            for found in book.iterfind(".//{*}definedName")
            if found.get("localSheetId") is None
        }

    def count_parts(self, pattern: str) -> int:
        return sum(bool(re.search(pattern, part, re.IGNORECASE)) for part in self._parts)

    def sheet(self, name: str) -> SavedSheet:
        with zipfile.ZipFile(self._path) as archive:
            xml = archive.read(self._sheets[name]).decode(errors="replace")
        found = SavedSheet(links=_LINK.findall(xml, max(xml.rfind("sheetData>"), 0)))
        shared: dict[str, _SharedFormula] = {}
        is_respelt = any(sign in xml for sign in ("_xlfn.", "-(-(", "0000000000", "9999999999"))
        for letters, row, attributes, text in _FORMULA.findall(xml):
            place = int(row), column_index_from_string(letters)
            text = html.unescape(text) if "&" in text else text
            about = _attributes(attributes)
            if about.get("t") == "array":
                found.arrays[place] = int(re.split("[A-Z]", about["ref"])[-1]) - place[0] + 1
            elif about.get("t") == "shared" and text:
                shared[about["si"]] = _SharedFormula(text, place)
            elif about.get("si") in shared:
                text = shared[about["si"]].at(place)
            if text:
                found.formulas[place] = _as_excel_spells_it(text) if is_respelt else text
        return found


@lru_cache(maxsize=256)
def _attributes(text: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(text))


class _SharedFormula:
    """A formula as it reads in the other cells that share it. openpyxl's way takes far longer."""

    def __init__(self, text: str, place: Place) -> None:
        self._place = place
        # Each part that moves, with 0 for a row and 1 for a column.
        self._moving: list[tuple[int, int]] = []
        self._template = _REFERENCE.sub(self._blanks, text.replace("%", "%%"))

    def _blanks(self, found: re.Match[str]) -> str:
        quoted, fixed_column, letters, fixed_row, row = found.groups()
        if quoted:
            return quoted
        self._moving += [] if fixed_column else [(1, column_index_from_string(letters))]
        self._moving += [] if fixed_row else [(0, int(row))]
        return (f"${letters}" if fixed_column else "%s") + (f"${row}" if fixed_row else "%s")

    def at(self, place: Place) -> str:
        down, right = place[0] - self._place[0], place[1] - self._place[1]
        return self._template % tuple(
            [LETTERS[(n + right) % len(LETTERS)] if axis else n + down for axis, n in self._moving]
        )


def _as_excel_spells_it(formula: str) -> str:
    """Gnumeric renames two functions, gives decimals 21 digits, and writes --(x) as -(-(x))."""
    for newer, name in _RENAMED.items():
        formula = formula.replace(newer, name)
    formula = _LONG_DECIMAL.sub(lambda number: repr(float(number[0])), formula)
    while (start := formula.find("-(-(")) >= 0:
        depths = enumerate(
            accumulate(_BRACKETS.get(sign, 0) for sign in formula[start + 1 :]), start + 1
        )
        end = next((place for place, depth in depths if not depth), len(formula))
        formula = f"{formula[:start]}-{formula[start + 2 : end]}{formula[end + 1 :]}"
    return formula
