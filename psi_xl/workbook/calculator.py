"""The calculator: PSI of two pasted columns, or of typed counts, in native formulas alone."""

from psi_xl.kernel.given_counts import ROUNDING
from psi_xl.settings import Settings
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, words_formula
from psi_xl.spreadsheet.engine import Calculated
from psi_xl.spreadsheet.package import package
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.wording import Words, words_for
from psi_xl.workbook import formulas
from psi_xl.workbook.live_bins import MOST_BINS, LiveBins
from psi_xl.workbook.sheets.settings import JUDGED, write_inputs, write_statuses
from psi_xl.workbook.step_table import StepTable, if_shown, shares_chart, step_table

_TYPED_BINS = 30
_METHODS = ("quantile", "width", "own")
_SIDES = ("expected", "actual")
_EXAMPLE = [
    ("≤ 580", 200, 290),
    ("(580, 620]", 200, 240),
    ("(620, 660]", 200, 190),
    ("(660, 700]", 200, 160),
    ("> 700", 200, 120),
]
_UNSEEN = theme.PLAIN._replace(format=";;;")


def build_calculator(settings: Settings) -> bytes:
    words = words_for(settings.lang)

    def new(key: str, wording: str) -> Sheet:
        sheet = Sheet(words(f"sheet.{key}"))
        sheet.title(words(f"{wording}.title"), words(f"{wording}.note"))
        sheet.frozen, sheet.one_page = sheet.at(2), True
        return sheet

    front, counts = new("calculator", "calculator"), new("counts", "typed")
    inputs, workings = new("settings", "calculator_settings"), new("workings", "live")
    write_inputs(inputs, words, settings, ("watch", "act", "floor", "min_rows", "chance", "alpha"))
    write_statuses(inputs, words, JUDGED)
    inputs.widen(3, 60)
    data = _data(words)
    _front(front, workings, words)
    _counts(counts, words)
    sheets = [front, data, counts, inputs, workings]
    return package(sheets, Calculated.of(sheets), words("calculator.title"))


def _data(words: Words) -> Sheet:
    """Whole columns, so that no paste is too long and no deleted row breaks a reference."""
    sheet = Sheet(words("sheet.data"), protected=False, gridlines=True)
    for column, (side, letter) in enumerate(zip(_SIDES, "AB", strict=True), 1):
        sheet.put(
            sheet.at(1, column),
            words(f"column.{side}_values"),
            theme.NUMBER.header._replace(format="General"),
        )
        sheet.widen(column, 22)
        sheet.names[f"{side.title()}_values"] = f"{sheet.name}!${letter}:${letter}"
    sheet.put(sheet.at(1, 4), words("calculator.paste"), theme.NOTE)
    sheet.frozen = sheet.at(2)
    return sheet


def _front(sheet: Sheet, workings: Sheet, words: Words) -> None:
    verdict = sheet.take(2)
    sheet.take()
    methods = [words(f"calculator.{method}") for method in _METHODS]
    method = _choice(
        sheet,
        words("calculator.method"),
        methods[0],
        {"type": "list", "formula1": f'"{",".join(methods)}"'},
    )
    bins = _choice(
        sheet,
        words("calculator.bins"),
        10,
        {"type": "whole", "formula1": "2", "formula2": str(MOST_BINS)},
    )
    sheet.define("Method", method)
    sheet.define("Bin_count", bins)
    sheet.take()
    steps = step_table(sheet, words, MOST_BINS + 1, varies=True)
    table = steps.bins
    corner = sheet.at(table.header_row, table.body.right + 2)
    own = sheet.table(
        MOST_BINS - 1, {"own_edge": (theme.NUMBER.input, 12)}, words.headers, at=corner
    )
    for row in own:
        row.set()
    sheet.widen(corner.left - 1, 2)
    sheet.widen(table["bin"].left, 36)
    sheet.define("Own_edges", own.body)

    live = LiveBins(workings, words, methods)
    example = _example(workings, words)
    is_empty = f"{live.problem:$}={words_formula(words('problem.paste'))}"
    is_empty = f"AND({is_empty},COUNT(Expected_values,Actual_values)=0)"
    rows = sheet.put(
        sheet.at(1, table.body.right),
        Formula(f"IF({is_empty},{-len(_EXAMPLE)},{live.shown})"),
        _UNSEEN,
    )
    for place, row in enumerate(table, 1):
        row["place"] = Formula(f'IF({place}<=ABS({rows:$}),{place},"")')
        for key in ("bin", "expected_count", "actual_count"):
            pasted, made_up = (
                found[key].row(min(place, found.body.height) - 1) for found in (live.table, example)
            )
            row[key] = if_shown(row)(f"IF({rows:$}<0,{made_up},{pasted})")
    _verdict(sheet, words, verdict, steps, f"{live.problem}")
    _chart(sheet, words, table, corner.left + 1)


def _example(sheet: Sheet, words: Words) -> Table:
    """It stands apart from Data, where what is left of it would mix with a shorter paste."""
    sheet.heading(words("live.example"))
    columns = {
        "bin": (theme.LABEL, 34),
        **{f"{side}_count": (theme.COUNT.carried, 16) for side in _SIDES},
    }
    table = sheet.table(len(_EXAMPLE), columns, words.headers)
    for row, (label, expected, actual) in zip(table, _EXAMPLE, strict=True):
        row.set(
            bin=words("calculator.example", bin=label), expected_count=expected, actual_count=actual
        )
    return table


def _choice(sheet: Sheet, label: str, value: str | int, rule: dict[str, str]) -> Ref:
    cell = sheet.line(label, theme.LABEL, column=2).moved(right=1)
    sheet.validations.append((cell, rule))
    sheet.widen(cell.left, 13)
    return sheet.put(cell, value, theme.WORD.input)


def _counts(sheet: Sheet, words: Words) -> None:
    verdict = sheet.take(2)
    aside = sheet.take()
    sheet.take()
    sizes = aside.moved(right=2).column(0, 2)
    expected_size, actual_size = (f"{cell:$}" for cell in sizes.cells())
    steps = step_table(sheet, words, _TYPED_BINS, varies=True, sizes=(actual_size, expected_size))
    table, total = steps.bins, steps.total
    typed = table["expected_count"].to(table["actual_count"])
    ends_in_total = ",".join(
        _ends_in_total(table[f"{side}_count"], total[f"{side}_count"]) for side in _SIDES
    )
    faults = {
        "type": f"COUNTA({typed})=0",
        "text": f"COUNTA({typed})>COUNT({typed})",
        "negative": f"MIN({typed})<0",
        "unpaired": f'SUMPRODUCT(--(({typed.column(0)}="")<>({typed.column(1)}="")))>0',
        "nothing": f"MIN({total['expected_count']},{total['actual_count']})=0",
        "one_bin": f"COUNT({table['expected_count']})<2",
        "total": f"AND(COUNT({table['expected_count']})>2,{ends_in_total})",
    }
    problem = sheet.put(
        aside.moved(right=1),
        formulas.first_problem(words, "typed", faults),
        _UNSEEN,
    )
    for place, row in enumerate(table, 1):
        row["place"] = Formula(
            f'IF(AND({problem:$}="",ISNUMBER({row["expected_count"]})),{place},"")'
        )
        sheet.put(row["bin"], None, theme.TEXT.input._replace(format="@"))
        for side in _SIDES:
            sheet.put(row[f"{side}_count"], None, theme.NUMBER.input)
    totals = [total[f"{side}_count"] for side in _SIDES]
    for cell in totals:
        sheet.put(cell, sheet.cells[cell.top, cell.left][0], theme.NUMBER.total)
    sheet.fill(sizes, [_size(table[f"{s}_count"], total[f"{s}_count"]) for s in _SIDES], _UNSEEN)
    _verdict(sheet, words, verdict, steps, f"{problem}")
    _chart(sheet, words, table, table.body.right + 1)


def _ends_in_total(counts: Ref, total: Ref) -> str:
    """`kernel.given_counts.ends_in_total` as a formula."""
    last, filled = f"INDEX({counts},MATCH(9.9E+307,{counts},1))", f'COUNTIF({counts},">0")'
    is_enough = f"OR({filled}>3,AND({filled}=3,OR({last}>=100,{last}=1)))"
    margin = f"IF(OR({last}=1,{last}=100),{ROUNDING},1E-09)*MAX({last},{total}-{last})"
    return f"AND({is_enough},{last}<>0.5,{last}<>50,ABS({total}-2*{last})<={margin})"


def _size(counts: Ref, total: Ref) -> Formula:
    """The rows in a sample, or empty text where `kernel.given_counts.are_shares` holds."""
    is_near = f"OR(ROUND(ABS({total}-1),9)<={ROUNDING},ROUND(ABS({total}/100-1),9)<={ROUNDING})"
    has_fractions = f"SUMPRODUCT(--({counts}<>INT({counts})))>0"
    return Formula(f'IFERROR(IF(OR({total}=100,AND({is_near},{has_fractions})),"",{total}),"")')


def _verdict(sheet: Sheet, words: Words, lines: Ref, steps: StepTable, problem: str) -> None:
    table, psi = steps.bins, steps.total["term"]
    above = sheet.at(table.header_row - 2, table.body.right - 1)
    p_value = sheet.put(above, Formula(f'IF({problem}="",{steps.p_value},"")'), _UNSEEN)
    cells = steps.cells | {"rows": steps.cells["n"], "expected_rows": steps.cells["m"]}
    cells |= {"p_value": p_value, "watch": "Watch_from", "act": "Act_from"}
    word = formulas.figure("status", cells)
    badge = sheet.at(table.header_row - 2, table.body.right)
    sheet.put(badge, Formula(f'IF({problem}="",{word},"")'), theme.WORD)
    formulas.colour_statuses(sheet, badge)
    action = f"INDEX(Status_actions,MATCH({badge},Status_words,0))"
    verdict = words_formula(
        words.template("calculator.verdict"),
        psi=formulas.fixed(psi, 4),
        status=badge,
        action=action,
    )
    sheet.put(
        lines.row(0),
        Formula(f'IF({problem}="",{verdict},{problem})'),
        theme.VERDICT._replace(size=12),
    )
    band = lines.row(0).column(0, table.body.width)
    sheet.highlight(band, f'{badge:$}=""', theme.UNKNOWN)
    formulas.colour_statuses(sheet, band, f"{badge:$}")

    known = words_formula(
        words.template("calculator.test"),
        p_value=formulas.p_value_text(p_value),
        critical=formulas.fixed(formulas.figure("critical_value", cells), 4),
    )
    floored = formulas.fixed(formulas.figure("floored_psi", cells), 4)
    floor = words_formula(words.template("calculator.floored"), floored=floored)
    detail = f"IF(ISNUMBER({p_value}),{known},{words_formula(words('typed.no_size'))})&{floor}"
    sheet.put(lines.row(1), Formula(f'IF({problem}="",{detail},"")'), theme.PLAIN)


def _chart(sheet: Sheet, words: Words, table: Table, column: int) -> None:
    sheet.widen(column, 66)
    place = sheet.at(table.header_row, column, table.body.height + 2)
    sheet.charts.append(shares_chart(table, place, words("explore.shares")))
