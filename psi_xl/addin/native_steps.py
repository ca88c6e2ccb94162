"""The step table of two ranges in ordinary formulas, as a sheet that needs no add-in."""

from dataclasses import dataclass
from typing import Any

from psi_xl.addin.headers import Data, two_samples
from psi_xl.addin.ranges import Block
from psi_xl.errors import InputError
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.compare import compare
from psi_xl.kernel.fit import Rule
from psi_xl.kernel.levels import MOST_LEVELS
from psi_xl.settings import Settings
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.wording import Words, words_for
from psi_xl.workbook import formulas
from psi_xl.workbook.sheets.settings import JUDGED, write_inputs, write_statuses
from psi_xl.workbook.step_table import StepTable, step_table

# No real sheet can have this name, so no reference to the data is taken for a local one.
_OWN_NAME = "[steps]"
_SIDES = ("actual", "expected")


@dataclass(frozen=True)
class Selection:
    """A range's cells and where its first one is."""

    block: Block
    sheet: str
    top: int
    left: int
    is_row: bool

    def place_of(self, data: Data) -> str:
        if self.block.width > 1:
            raise InputError(f"{data.name} must be one column or one row.")
        corner = Ref(self.sheet, self.top, self.left)
        part = corner.column if self.is_row else corner.row
        return f"{part(data.skipped, len(data.cells)):$}"


def step_sheet(actual: Selection, expected: Selection) -> Sheet:
    """The bins are frozen as PSI's default would fit them. The counts follow the data."""
    sides = two_samples(actual.block, expected.block)
    bins = compare(sides[0].column, sides[1].column, Rule()).bins
    places = {
        side: selection.place_of(data)
        for side, selection, data in zip(_SIDES, (actual, expected), sides, strict=True)
    }
    words, sheet = words_for("en"), Sheet(_OWN_NAME)
    sheet.title(
        "Population stability",
        f"Actual is {places['actual']} and expected is {places['expected']}. The bins are frozen.",
    )
    answer = sheet.take(3)
    sheet.take()
    steps = step_table(sheet, words, len(bins))
    table = steps.bins
    for number, (row, label) in enumerate(zip(table, bins.labels(brief=True), strict=True), 1):
        row.set(place=number, bin=label)
    own = _own_inputs(sheet, table, bins, sides)
    for side, cells in places.items():
        _count(table, f"{side}_count", cells, own, is_numeric=bins.kind == "interval")
    _answer(sheet, answer, steps, places)
    _settings(sheet, words)
    return sheet


def _own_inputs(sheet: Sheet, table: Table, bins: Bins, sides: list[Data]) -> Ref:
    """The edges or the levels, each beside its bin."""
    if bins.kind == "interval":
        for data in sides:
            if odd := [value for value in data.cells.values if isinstance(value, str | bool)]:
                raise InputError(
                    f"{data.name} holds {odd[0]!r}, which formulas would not count as a number. "
                    "Convert such cells to numbers, or clear them."
                )
    values = bins.edges or _spellings(bins, sides)
    header = sheet.at(table.header_row, table.body.right + 1)
    sheet.put(header, "Upper edge" if bins.edges else "Level", theme.NUMBER.header)
    sheet.widen(header.left, 16)
    cells = header.moved(down=1).row(0, len(values))
    sheet.fill(cells, values, theme.NUMBER.input)
    if not bins.edges:
        return cells
    # A value that differs from an edge only in its last digits counts as on it.
    sheet.put(header.moved(right=1), "Counted up to", theme.NUMBER.header)
    sheet.widen(header.left + 1, 16)
    slacks = zip(cells.cells(), bins.edges, bins.limits, strict=True)
    limits = [Formula(f"{cell}+{limit - edge:.6E}") for cell, edge, limit in slacks]
    return sheet.fill(cells.moved(right=1), limits, theme.NUMBER)


def _spellings(bins: Bins, sides: list[Data]) -> list[Any]:
    """Each level as the cells hold it, since a formula knows no other spelling of it."""
    if bins.shared_bins or bins.is_blank or not (bins.levels or bins.values):
        raise InputError(
            f"expected must hold numbers, or 1 to {MOST_LEVELS} texts with few rare ones."
        )
    found: dict[int, Any] = {}
    for data in sides:
        places = bins.index(bins.conform(data.column)).tolist()
        values = data.cells.values
        for place, _, value in dict.fromkeys(zip(places, map(type, values), values, strict=True)):
            role = bins.roles[place]
            first = found.setdefault(place, value) if role == "level" else value
            if (role == "missing" and value is not None) or repr(first) != repr(value):
                other = "a blank" if role == "missing" else repr(first)
                raise InputError(
                    f"{data.name} holds {value!r}, which formulas would not count as {other}. "
                    "Make such cells alike."
                )
    return [found[place] for place in sorted(found)]


def _count(table: Table, key: str, cells: str, own: Ref, *, is_numeric: bool) -> None:
    # One bin follows the edges or levels: the open end, or New. Missing is the last.
    counted, missing = table.row(0, own.height + 1), table.row(-1)
    missing[key] = Formula(f"COUNTBLANK({cells})")
    if is_numeric:
        table.sheet.put_array(counted[key], Formula(f"FREQUENCY({cells},{own:$})"), theme.COUNT)
        return
    for row, level in zip(table, own.cells(), strict=False):
        # "=" ignores the case of text, and engines disagree on what EXACT makes of anything else.
        is_text = isinstance(table.sheet.cells[level.top, level.left][0], str)
        same = f"--EXACT({cells},{level:$c})" if is_text else f'({cells}={level:$c})*({cells}<>"")'
        row[key] = Formula(f"SUMPRODUCT({same})")
    known = table.row(0, own.height)[key]
    counted.row(-1)[key] = Formula(f"ROWS({cells})*COLUMNS({cells})-SUM({known})-{missing[key]}")


def _answer(sheet: Sheet, lines: Ref, steps: StepTable, places: dict[str, str]) -> None:
    total = steps.total
    psi, totals = total["term"], {side: total[f"{side}_count"] for side in places}
    all_counted = ",".join(f"{totals[s]}=ROWS({p})*COLUMNS({p})" for s, p in places.items())
    sheet.fill(lines.moved(right=1), ["PSI", "Status", "p-value"], theme.VERDICT)
    figure, verdict, p_value = lines.moved(right=2).cells()
    sheet.put(
        p_value,
        formulas.figure("p_value", steps.cells),
        theme.VERDICT._replace(format=theme.STEP.format),
    )
    cells = {"rows": totals["actual"], "expected_rows": totals["expected"], "p_value": p_value}
    word = formulas.figure(
        "status", {"psi": psi, "watch": "Watch_from", "act": "Act_from", **cells}
    )
    sheet.put(figure, psi, theme.VERDICT._replace(format=theme.STEP.format))
    checked = f'IF(AND({all_counted}),{word},"Some cells are not counted")'
    sheet.put(verdict, Formula(checked), theme.VERDICT)


def _settings(sheet: Sheet, words: Words) -> None:
    sheet.heading(words("settings.title"))
    write_inputs(sheet, words, Settings(), ("watch", "act", "floor", "min_rows", "chance"))
    write_statuses(sheet, words, JUDGED)
