"""The calculator: PSI of two pasted columns, or of typed counts, in native formulas alone."""

from psi_xl.settings import Settings
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.engine import Calculated
from psi_xl.spreadsheet.grid import Formula, Ref, Sheet, Table, words_formula
from psi_xl.spreadsheet.package import package
from psi_xl.wording import Words, words_for
from psi_xl.workbook import formulas
from psi_xl.workbook.live_bins import MOST_BINS, LiveBins
from psi_xl.workbook.sheets.settings import write_inputs, write_statuses

_TYPED_BINS = 30
_METHODS = ("quantile", "width", "own")
_SIDES = ("expected", "actual")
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
    write_inputs(inputs, words, settings, ("watch", "act", "floor", "min_rows", "alpha"))
    write_statuses(inputs, words, ("stable", "watch", "act", "too few rows"))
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
    table, total = formulas.step_table(sheet, words, MOST_BINS + 1, varies=True)
    corner = sheet.at(table.header_row, table.body.right + 2)
    own = sheet.table(
        MOST_BINS - 1, {"own_edge": (theme.NUMBER.input, 12)}, words.tables["column"], at=corner
    )
    for row in own:
        row.set()
    sheet.widen(corner.left - 1, 2)
    sheet.widen(table["bin"].left, 36)
    sheet.define("Own_edges", own.body)

    live = LiveBins(workings, words, methods)
    for place, row in enumerate(table, 1):
        shown = formulas.if_shown(row)
        row.set(
            place=Formula(f'IF({place}<={live.shown:$},{place},"")'),
            **{
                key: shown(f"{live.table[key].row(place - 1)}")
                for key in ("bin", "expected_count", "actual_count")
            },
        )
    _verdict(
        sheet,
        words,
        verdict,
        table,
        total,
        f"{live.problem}",
        total["expected_count"].to(total["actual_count"]),
    )
    _chart(sheet, words, table, corner.left + 1)


def _choice(sheet: Sheet, label: str, value: str | int, rule: dict[str, str]) -> Ref:
    cell = sheet.line(label, theme.LABEL, column=2).moved(right=1)
    sheet.validations.append((cell, rule))
    sheet.widen(cell.left, 13)
    return sheet.put(cell, value, theme.WORD.input)


def _counts(sheet: Sheet, words: Words) -> None:
    verdict = sheet.take(2)
    aside = sheet.take()
    sheet.take()
    table, total = formulas.step_table(sheet, words, _TYPED_BINS, varies=True)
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
    sizes = [_size(table[f"{side}_count"], total[f"{side}_count"]) for side in _SIDES]
    cells = sheet.fill(aside.moved(right=2).column(0, 2), sizes, _UNSEEN)
    _verdict(sheet, words, verdict, table, total, f"{problem}", cells)
    _chart(sheet, words, table, table.body.right + 1)


def _ends_in_total(counts: Ref, total: Ref) -> str:
    last = f"INDEX({counts},MATCH(9.9E+307,{counts},1))"
    is_exact = f"AND(ROUND(2*{last}/{total},6)=1,{total}<>1,{total}<>100)"
    ends_rounded_shares = f"AND(OR({last}=1,{last}=100),ABS({total}-2*{last})<=0.02*{last})"
    return f"OR({is_exact},{ends_rounded_shares})"


def _size(counts: Ref, total: Ref) -> Formula:
    """The rows in a sample, or empty text for shares and percentages, which do not tell."""
    is_near = f"OR(ABS({total}-1)<0.02,ABS({total}-100)<2)"
    has_fractions = f"SUMPRODUCT(--({counts}<>INT({counts})))>0"
    return Formula(f'IFERROR(IF(OR({total}=100,AND({is_near},{has_fractions})),"",{total}),"")')


def _verdict(
    sheet: Sheet, words: Words, lines: Ref, table: Table, total: Table, problem: str, sizes: Ref
) -> None:
    """`sizes` holds the rows of each sample, where they are known."""
    psi = total["term"]
    word = formulas.status(psi, f"{sizes},Minimum_rows", "Watch_from", "Act_from")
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

    expected, actual = table["expected_count"], table["actual_count"]
    used = f"COUNT({table['place']})-COUNTIFS({expected},0,{actual},0)"
    scale = f"(1/{total['expected_count']}+1/{total['actual_count']})"
    critical = formulas.critical_value(scale, f"MAX({used}-1,1)")
    floored = formulas.floored(table["expected_share"], table["actual_share"], table["term"])
    known = words_formula(
        words.template("calculator.critical"), critical=formulas.fixed(critical, 4)
    )
    floor = words_formula(words.template("calculator.floored"), floored=formulas.fixed(floored, 4))
    detail = f"IF(COUNT({sizes})=2,{known},{words_formula(words('typed.no_size'))})&{floor}"
    sheet.put(lines.row(1), Formula(f'IF({problem}="",{detail},"")'), theme.PLAIN)


def _chart(sheet: Sheet, words: Words, table: Table, column: int) -> None:
    sheet.widen(column, 66)
    place = sheet.at(table.header_row, column, table.body.height + 2)
    sheet.charts.append(formulas.shares_chart(table, place, words("explore.shares")))
