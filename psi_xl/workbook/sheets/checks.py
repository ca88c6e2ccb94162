"""Checks: each counts its failures, and all roll up to one flag."""

from psi_xl.analysis.results import TOLERANCE
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Formula, Ref, Sheet, words_formula
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets.settings import SettingsCells
from psi_xl.workbook.sheets.variables import Details
from psi_xl.workbook.sheets.workings import Block, Workings

_BY_BLOCK = ("check_counts", "check_shares", "check_edges", "check_generated", "check_steps")


def write(book: Book, workings: Workings, settings: SettingsCells, details: Details) -> Ref:
    """Returns the flag."""
    sheet, words = book.sheet("checks"), book.words
    sheet.frozen = sheet.at(2)
    passes, fails = (words_formula(words(f"checks.{key}")) for key in ("passes", "fails"))
    columns = {
        "check": (theme.PROSE, 62),
        "failures": (theme.COUNT, 13),
        "result": (theme.WORD, 13),
    }
    overview = sheet.table(len(_BY_BLOCK) + 2, columns, book.headers)
    sheet.heading(words("checks.fixed"))
    fixed = sheet.table(
        2, {"setting": (theme.PROSE, 62), "value": (theme.NUMBER.carried, 13)}, book.headers
    )
    constants = {"Tolerance": TOLERANCE, "Generated_floor": book.settings.floor}
    for row, (name, value) in zip(fixed, constants.items(), strict=True):
        row.set(setting=words(f"checks.{name}"), value=value)
        sheet.define(name, row["value"])

    sheet.heading(words("checks.by_variable"))
    columns = {"variable": (theme.PROSE, 62), **dict.fromkeys(_BY_BLOCK, (theme.COUNT, 13))}
    table = sheet.table(len(workings.blocks), columns, book.headers)
    for row, block in zip(table, workings.blocks.values(), strict=True):
        sums = {
            step: Formula(f"SUM({block.expected(step).to(block.newest(step))})")
            for step in ("check_counts", "check_shares", "check_generated")
        }
        row.set(variable=block.rows["count"].row(0).moved(down=-1), **sums)
        if block.segment is None:
            row["check_edges"] = _edges(block)
        if block is workings.blocks.get((workings.current, None, block.variable.name)) and (
            total := details.totals.get(block.variable.name)
        ):
            row["check_steps"] = Formula(f"IF(ABS({total}-{block.newest('psi')})<=Tolerance,0,1)")
    failures = table[_BY_BLOCK[0]].to(table[_BY_BLOCK[-1]])
    sheet.highlight(failures, f"{failures.row(0).column(0)}>0", theme.ACT)

    watch, act = settings.thresholds["watch_from"], settings.thresholds["act_from"]
    inputs = ",".join(f"{cell}" for cell in settings.inputs.values())
    by_key = {key: f"SUM({table[key]})" for key in _BY_BLOCK}
    by_key["check_settings"] = (
        f"SUMPRODUCT(--({watch}>{act}))+IF(AND(COUNT({inputs})={len(settings.inputs)},MIN({inputs})>0),0,1)"
    )
    by_key["all"] = f"SUM({overview['failures'].row(0, len(by_key))})"
    for row, (key, formula) in zip(overview, by_key.items(), strict=True):
        result = Formula(f"IF(IFERROR({row['failures']}=0,FALSE),{passes},{fails})")
        cells = row.as_total() if key == "all" else row
        cells.set(check=words(f"checks.{key}"), failures=Formula(formula), result=result)
    generated = overview.row(_BY_BLOCK.index("check_generated"))["result"]
    skipped = words_formula(words("checks.floor_changed"))
    sheet.put(
        generated.moved(right=1),
        Formula(f'IF({formulas.FLOOR}=Generated_floor,"",{skipped})'),
        theme.NOTE,
    )
    colour_results(sheet, overview["result"], words("checks.passes"))
    return overview["result"].row(-1)


def colour_results(sheet: Sheet, cells: Ref, passes: str) -> None:
    sheet.highlight(cells, f"{cells.row(0)}={words_formula(passes)}", theme.GOOD)
    sheet.highlight(cells, "TRUE", theme.ACT)


def _edges(block: Block) -> Formula:
    edges = block.edges
    changed = f"SUMPRODUCT(--({edges}<>{edges.moved(right=1)}))"
    if edges.height == 1:
        return Formula(changed)
    lower = edges.row(0, edges.height - 1)
    return Formula(f"{changed}+SUMPRODUCT(--({lower}>={lower.moved(down=1)}))")
