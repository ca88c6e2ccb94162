"""Looking into workbooks, changing them as people do, and recalculating them in real engines."""

import re
import subprocess
import zipfile
from pathlib import Path

import openpyxl
from openpyxl.utils import get_column_letter
from programs import need
from python_calamine import CalamineWorkbook, CellError

# Without this, LibreOffice trusts the stored results.
ALWAYS_RECALCULATE = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item>
</oor:items>"""


class Cells:
    """A workbook's stored results."""

    def __init__(self, path):
        with CalamineWorkbook.from_path(path) as book:
            self.sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    False, preserve_errors=True
                )
                for name in book.sheet_names
            }

    def __getitem__(self, name):
        return self.sheets[name]

    def errors(self):
        return [
            f"{name}!{get_column_letter(left)}{top}"
            for name, rows in self.sheets.items()
            for top, row in enumerate(rows, 1)
            for left, cell in enumerate(row, 1)
            if isinstance(cell, CellError)
        ]

    def find(self, sheet, text, after=0):
        """The row and column, from 1, of the first cell below row `after` that holds `text`."""
        return next(
            (top, row.index(text) + 1)
            for top, row in enumerate(self[sheet], 1)
            if top > after and text in row
        )

    def beside(self, sheet, text):
        top, left = self.find(sheet, text)
        return self[sheet][top - 1][left]

    def table(self, sheet, header, after=0):
        """The rows under the first header row that holds `header`, down to an empty one."""
        top, _ = self.find(sheet, header, after)
        names, found = self[sheet][top - 1], []
        for row in self[sheet][top:]:
            if all(cell == "" for cell in row):
                break
            found.append(dict(zip(names, row, strict=True)))
        return found

    def step(self, block, step, period):
        """The row and column in Workings of a step's first cell."""
        top, _ = self.find("Workings", block)
        return self.find("Workings", step, top)[0], self.find("Workings", period)[1]

    def worked(self, block, step, period):
        top, left = self.step(block, step, period)
        return self["Workings"][top - 1][left - 1]

    def text(self, sheet):
        return "\n".join(str(cell) for row in self[sheet] for cell in row if cell != "")


def address(place):
    return f"{get_column_letter(place[1])}{place[0]}"


def all_text(path):
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def edited(source, target, changes):
    """A copy with cells typed in. `changes` maps a defined name or (sheet, place) to a value."""
    book = openpyxl.load_workbook(source)
    for where, value in changes.items():
        if isinstance(where, str):
            ((sheet, cell),) = book.defined_names[where].destinations
            typed = book[sheet][cell.replace("$", "")]
            typed.value = value
            if typed.number_format == "@":
                typed.data_type = "s"
        else:
            book[where[0]].cell(*where[1]).value = value
    book.save(target)
    return target


def patched(source, target, sheet, change):
    """A copy with one sheet's XML changed, and all else as it was."""
    with CalamineWorkbook.from_path(source) as book:
        part = f"xl/worksheets/sheet{book.sheet_names.index(sheet) + 1}.xml"
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            xml = old.read(name).decode()
            new.writestr(name, change(xml) if name == part else xml)
    return target


def with_stored(source, target, sheet, place, value):
    """A copy with another number stored in one cell. Its formula, if any, stays."""

    def change(xml):
        pattern = rf'(<c r="{address(place)}"[^>]*>(?:<f[^>]*>[^<]*</f>)?<v>)[^<]*'
        xml, count = re.subn(pattern, rf"\g<1>{value}", xml)
        assert count == 1
        return xml

    return patched(source, target, sheet, change)


class LibreOffice:
    def __init__(self, profile):
        self.profile = profile
        (profile / "user").mkdir()
        (profile / "user" / "registrymodifications.xcu").write_text(ALWAYS_RECALCULATE)

    def save(self, *paths, form="xlsx"):
        """Open, recalculate and save each file. Returns the copies."""
        folder = Path(paths[0]).parent / "libreoffice"
        command = [need("soffice"), f"-env:UserInstallation={self.profile.as_uri()}", "--headless"]
        command += ["--convert-to", form, "--outdir", folder, *paths]
        subprocess.run(command, check=True, capture_output=True, timeout=600)
        copies = [folder / f"{Path(path).stem}.{form}" for path in paths]
        return copies if len(paths) > 1 else copies[0]


def in_gnumeric(path):
    copy = path.with_name(f"gnumeric-{path.name}")
    command = [need("ssconvert"), "--recalc", "-T", "Gnumeric_Excel:xlsx2", path, copy]
    subprocess.run(command, check=True, capture_output=True, timeout=600)
    return copy


def banner(path):
    """The colour that the Summary's own rules give its banner, and the banner's words."""
    book, cells = openpyxl.load_workbook(path), Cells(path)

    def named(name):
        ((sheet, address),) = book.defined_names[name].destinations
        cell = book[sheet][address.replace("$", "")]
        return cells[sheet][cell.row - 1][cell.column - 1]

    rules = (r for g in book["Summary"].conditional_formatting for r in g.rules if "A4" in g.sqref)
    fill = next(
        rule.dxf.fill.bgColor.rgb[2:]
        for rule in rules
        if "<>" in rule.formula[0] or named(rule.formula[0].partition("=")[2]) == named("Verdict")
    )
    colours = {"C0262D": "red", "FFE59E": "amber", "ECEEF1": "grey", "E1F1E5": "green"}
    return colours[fill], cells["Summary"][3][0]


def type_note(path, target, finding, **typed):
    """A copy with cells of a finding's row in Review typed in, by header."""
    cells = Cells(path)
    headers, (row, _) = (
        cells["Review"][cells.find("Review", "Cause")[0] - 1],
        cells.find("Review", finding),
    )
    return edited(
        path, target, {("Review", (row, headers.index(key) + 1)): v for key, v in typed.items()}
    )
