"""What must be known of an xlsx sheet before it is loaded, and calamine does not tell.

Calamine takes memory for every cell between the first and the last that is used, and gives a
formula with no stored result as an empty cell. Patterns find both far sooner than a parser would.
"""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from psi_xl import limits
from psi_xl.errors import InputError

_BLOCK_BYTES = 1 << 22
# Up to this many cells load in a second or two, however few of them are used.
_QUICK_CELLS = 10_000_000
# A table fills more of its range than this.
_SPARSEST = 0.05
_FILLED_CELL = rb"""<c (?:[^>]*? )??r=["']([A-Z]{1,7})%b["'][^>]*+(?<!/)>"""
_COLUMN = re.compile(_FILLED_CELL % rb"\d+")
_LAST_CELL = re.compile(rb"(?s:.*)" + _FILLED_CELL % rb"(\d{1,10})")
_FORMULA = re.compile(rb"<c\b([^>]*+)>\s*<f\b[^>]*+(?:(?<=/)>|>[^<]*+</f>)\s*(?:<v>([^<]*))?")


@dataclass
class Survey:
    """`corner` is the cell at the last used row and column. `uncalculated` is a formula's cell."""

    cells: int = 0
    filled: int = 0
    corner: str = ""
    uncalculated: str | None = None

    def check_size(self, name: str) -> None:
        where = f"{name} reaches as far as cell {self.corner}"
        limits.SHEET_CELLS.check(self.cells, where)
        if self.cells > _QUICK_CELLS and self.filled < _SPARSEST * self.cells:
            raise InputError(
                f"{where}, but is nearly empty: too many cells lie between the table and a stray "
                f"one. {limits.SHEET_CELLS.advice}"
            )

    def check_formulas(self, name: str) -> None:
        if self.uncalculated is not None:
            raise InputError(
                f"{name} has formulas with no stored result, as in cell {self.uncalculated}. "
                "Open it in Excel, enable editing, and save it."
            )


def survey_sheets(path: Path) -> dict[str, Survey]:
    """A survey of each sheet, by its name. Workbooks of other formats give none."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        limits.UNPACKED_BYTES.check(sum(part.file_size for part in archive.infolist()), path.name)
        parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= parts.keys():
            return {}
        book = ElementTree.fromstring(archive.read(parts["xl/workbook.xml"]))
        links = ElementTree.fromstring(archive.read(parts["xl/_rels/workbook.xml.rels"]))
        targets = {link.get("Id"): link.get("Target", "").lower() for link in links}
        is_stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        surveys = {}
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            target = "xl/" + targets.get(link, "").removeprefix("/").removeprefix("xl/")
            if target in parts:
                with archive.open(parts[target]) as part:
                    surveys[sheet.get("name", "")] = _survey(part, is_stale)
        return surveys


def _survey(part: IO[bytes], is_stale: bool) -> Survey:
    survey, columns, last_row = Survey(), {b"A"}, 0
    first_formula, has_results = None, False
    for block in _blocks(part):
        letters = _COLUMN.findall(block)
        survey.filled += len(letters)
        columns.update(letters)
        if letters and (last := _LAST_CELL.match(block)):
            last_row = max(last_row, int(last[2]))
        for attributes, result in _FORMULA.findall(block) if b"<f" in block else ():
            first_formula = first_formula or attributes
            has_results = has_results or result != b"0"
            # The result of a formula may be empty text, and its type then says so.
            if not result and b'"str"' not in attributes and survey.uncalculated is None:
                survey.uncalculated = _address(attributes)
    # XlsxWriter stores 0 for every formula, and asks Excel to calculate on opening.
    if first_formula and is_stale and not has_results:
        survey.uncalculated = _address(first_formula)
    last_column = max(columns, key=lambda letters: (len(letters), letters))
    width = sum((letter - 64) * 26**power for power, letter in enumerate(last_column[::-1]))
    survey.cells, survey.corner = width * last_row, f"{last_column.decode()}{last_row}"
    return survey


def _address(attributes: bytes) -> str:
    found = re.search(rb"[A-Z]+\d+", attributes)
    return found[0].decode() if found else "?"


def _blocks(part: IO[bytes]) -> Iterator[bytes]:
    """The sheet's XML, cut between cells, and without the prefix that some writers give tags."""
    rest, prefix = b"", None
    while block := part.read(_BLOCK_BYTES):
        if prefix is None:
            root = re.search(rb"<(\w+:)worksheet", block[:1000])
            prefix = root[1] if root else b""
        block = rest + block
        if prefix:
            block = block.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</")
        whole, end, rest = block.rpartition(b"</c>")
        # A cell is far shorter than this, so what is cut off is only formatting.
        rest = rest[-_BLOCK_BYTES:]
        yield whole + end
