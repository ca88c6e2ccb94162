"""Checks: each counts its failures, and all roll up to one flag."""

from dataclasses import dataclass

import numpy as np

from psi_xl.analysis.figures import TOLERANCE
from psi_xl.analysis.performance import INTERVAL
from psi_xl.history.stuck_values import LEAST_RISE, MANY_TIMES
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, words_formula
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.sheets import settings, variables, workings

_BY_BLOCK = ("check_counts", "check_edges", "check_generated", "check_steps")


@dataclass
class Checks:
    """`edits` counts the settings that are not as they were when the findings were made."""

    flag: Ref
    edits: Ref


@tab("checks", 120, "validator")
def write(book: Book, sheet: Sheet) -> Checks:
    words, inputs = book.words, settings.write(book)
    book.title(sheet)
    sheet.frozen = sheet.at(2)
    passes, fails = (words_formula(words(f"checks.{key}")) for key in ("passes", "fails"))
    columns = {
        "check": (theme.PROSE, 62),
        "failures": (theme.COUNT, 13),
        "result": (theme.WORD, 13),
    }
    overview = sheet.table(len(_BY_BLOCK) + 2, columns, book.headers)
    _constants(book, sheet)
    sheet.printed = sheet.at(1, 1, sheet.next_row, 6)
    table = _by_block(book, sheet)

    watch, act = inputs.thresholds["watch_from"], inputs.thresholds["act_from"]
    typed = ",".join(f"{cell}" for cell in inputs.inputs.values())
    failures = {key: f"SUM({table[key]})" for key in _BY_BLOCK}
    are_sound = f"AND(COUNT({typed})={len(inputs.inputs)},MIN({typed})>0)"
    failures["check_settings"] = f"SUMPRODUCT(--({watch}>{act}))+IF({are_sound},0,1)"
    failures["all"] = f"SUM({overview['failures'].row(0, len(failures))})"
    for row, (key, formula) in zip(overview, failures.items(), strict=True):
        result = Formula(f"IF(IFERROR({row['failures']}=0,FALSE),{passes},{fails})")
        cells = row.as_total() if key == "all" else row
        cells.set(check=words(f"checks.{key}"), failures=Formula(formula), result=result)
    generated = overview.row(_BY_BLOCK.index("check_generated"))["result"]
    skipped = (
        f'IF({formulas.FLOOR}=Generated_floor,"",{words_formula(words("checks.floor_changed"))})'
    )
    sheet.put(generated.moved(right=1), Formula(skipped), theme.NOTE)
    _colour_results(sheet, overview["result"], words("checks.passes"))
    return Checks(overview["result"].row(-1), inputs.edits)


def _colour_results(sheet: Sheet, cells: Ref, passes: str) -> None:
    sheet.highlight(cells, f"{cells.row(0)}={words_formula(passes)}", theme.GOOD)
    sheet.highlight(cells, "TRUE", theme.ACT)


def _constants(book: Book, sheet: Sheet) -> None:
    constants = {
        "Tolerance": TOLERANCE,
        "Generated_floor": book.settings.floor,
        "Least_rise": LEAST_RISE,
        "Many_times": MANY_TIMES,
        "Interval_reach": INTERVAL,
    }
    sheet.heading(book.words("checks.fixed"))
    columns = {"setting": (theme.PROSE, 62), "value": (theme.NUMBER.carried, 13)}
    for row, name in zip(
        sheet.table(len(constants), columns, book.headers), constants, strict=True
    ):
        row.set(setting=book.words(f"checks.{name}"), value=constants[name])
        sheet.define(name, row["value"])


def _by_block(book: Book, sheet: Sheet) -> Table:
    worked = workings.write(book)
    sheet.heading(book.words("checks.by_variable"))
    columns = {
        "variable": (theme.PROSE, 62),
        "read": (theme.COUNT.carried, 13),
        "generated": (theme.STEP.carried, 13),
        **dict.fromkeys(_BY_BLOCK, (theme.COUNT, 13)),
    }
    table = sheet.table(len(worked.blocks), columns, book.headers)
    for row, ((series, segment, name), block) in zip(table, worked.blocks.items(), strict=True):
        counts, read, generated = block.results.counts, row["read"], row["generated"]
        tallies = zip(
            (counts.baseline, *counts.parts), (counts.baseline_tally, *counts.tallies), strict=True
        )
        is_binned = counts.variable.method == "binned"
        added = (block.expected(step).to(block.newest(step)) for step in ("count", "total"))
        miscounted = ",".join(_differs(f"SUM({cells})", read) for cells in added)
        has_moved = _differs(f"SUM({block.across('psi')})", generated)
        row.set(
            variable=block.heading,
            read=sum(sum(t.counts) if is_binned else part.size.weight for part, t in tallies if t),
            generated=float(np.nansum(block.results.figures["psi"])),
            check_counts=Formula(f"IF(OR({miscounted}),1,0)"),
            check_generated=Formula(f"IF(AND({formulas.FLOOR}=Generated_floor,{has_moved}),1,0)"),
        )
        if segment is None or segment in counts.variable.segment_bins:
            row["check_edges"] = _edges(block.edges)
        steps = variables.write(book).steps.get(name)
        if steps and (series, segment) == (worked.current, None):
            pairs = [(key, steps.cells[key]) for key in ("psi", "pearson", "likelihood")]
            # The tests' sums lose digits in a large sample.
            differ = [
                _differs(f"N({block.newest(key)})", f"N({cell})", key != "psi")
                for key, cell in pairs
            ]
            row["check_steps"] = Formula(f"IF(OR({','.join(differ)}),1,0)")
    failures = table[_BY_BLOCK[0]].to(table[_BY_BLOCK[-1]])
    sheet.highlight(failures, f"{failures.row(0).column(0)}>0", theme.ACT)
    return table


def _differs(found: object, right: object, roughly: bool = False) -> str:
    return f"ABS({found}-{right})>{'SQRT(Tolerance)' if roughly else 'Tolerance'}*MAX({right},1)"


def _edges(edges: Ref) -> Formula:
    changed = f"SUMPRODUCT(--({edges}<>{edges.moved(right=1)}))"
    if edges.height == 1:
        return Formula(changed)
    lower = edges.row(0, edges.height - 1)
    return Formula(f"{changed}+SUMPRODUCT(--({lower}>={lower.moved(down=1)}))")
