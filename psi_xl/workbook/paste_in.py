"""The paste-in workbook: a month's rows against a frozen baseline, in native formulas alone."""

from psi_xl.baseline.variable import Variable
from psi_xl.errors import InputError
from psi_xl.history.stored import Baseline
from psi_xl.settings import Settings
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import (
    LETTERS,
    Formula,
    Ref,
    sheet_prefix,
    text_literal,
    words_formula,
)
from psi_xl.spreadsheet.charts import Chart, Series
from psi_xl.spreadsheet.engine import Calculated
from psi_xl.spreadsheet.package import package
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.wording import Words, words_for
from psi_xl.workbook import formulas
from psi_xl.workbook.pasted_counts import MOST_ROWS, Pasted, PastedCounts
from psi_xl.workbook.sheets.settings import JUDGED, write_inputs, write_statuses
from psi_xl.workbook.step_table import if_shown, shares_chart, step_table

# The sheet Data has room for this many columns besides the variables.
_OTHER_COLUMNS = 150
_CHART_ROWS, _CHARTED = 11, 15
_FIGURES = {
    "variable": (theme.LABEL, 34),
    "psi": (theme.FIGURE, 16),
    "status": (theme.WORD, 14),
    "problem": (theme.PLAIN._replace(format=";;;"), 11),
    "detail_row": (theme.NUMBER, 11),
    "sort_key": (theme.STEP, 11),
    "rank": (theme.NUMBER, 9),
}


def build_paste_in(baseline: Baseline, settings: Settings) -> bytes:
    if settings.weight or settings.binned:
        raise InputError(
            "This baseline has weights or binned counts, which FREQUENCY cannot count. "
            "Use psi-xl update."
        )
    words, variables = words_for(settings.lang), baseline.variables

    def new(key: str, wording: str, **blanks: object) -> Sheet:
        sheet = Sheet(words(f"sheet.{key}"))
        sheet.title(words(f"{wording}.title", **blanks), words(f"{wording}.note", **blanks))
        sheet.frozen = sheet.at(2)
        return sheet

    model, columns = (
        words("summary.model", model=settings.model) if settings.model else "",
        len(variables) + _OTHER_COLUMNS,
    )
    front = new(
        "summary",
        "paste",
        model=model,
        baseline=baseline.sample.label,
        rows=MOST_ROWS,
        columns=columns,
    )
    details = new(
        "variables", "variables", period=words("paste.period"), baseline=baseline.sample.label
    )
    inputs, workings = new("settings", "paste_settings"), new("workings", "pasted")
    write_inputs(inputs, words, settings, ("watch", "act", "floor", "min_rows", "chance"))
    write_statuses(inputs, words, JUDGED)
    inputs.widen(3, 60)
    data = Sheet(words("sheet.data"), protected=False, gridlines=True)
    data.put(data.at(1), words("paste.here"), theme.NOTE)
    figures = workings.table(len(variables), _FIGURES, words.headers)
    workings.gap()
    pasted = Pasted(workings, words, settings, columns)
    for row, variable in zip(figures, variables, strict=True):
        label = settings.of(variable.name).label or variable.name
        row.set(variable=label, detail_row=details.heading(label).top)
        _steps(details, words, row, baseline, variable, pasted.count(variable, label), settings)
        row["sort_key"] = Formula(f"IF(ISNUMBER({row['psi']}),ROUND({row['psi']},12),1000)")
        row["rank"] = formulas.rank(row["sort_key"], figures["sort_key"])
    _ranking(front, words, figures, pasted, details)
    workings.printed, workings.one_page = workings.at(1).to(figures.body), True
    sheets = [front, data, details, inputs, workings]
    # Nothing is pasted yet, and the engine would walk through every cell of whole columns.
    data.define("Data_cells", data.at(1, 1, 2, columns))
    calculated = Calculated.of(sheets)
    data.names["Data_cells"] = f"{sheet_prefix(data.name)}$A:${LETTERS[columns]}"
    return package(sheets, calculated, words("word.report"))


def _steps(
    sheet: Sheet,
    words: Words,
    row: Table,
    baseline: Baseline,
    variable: Variable,
    counted: PastedCounts,
    settings: Settings,
) -> None:
    top, labels = sheet.next_row - 1, variable.bins.labels(words.tables["bin"], brief=True)
    sheet.page_starts.append(top)
    line, steps = sheet.take(), step_table(sheet, words, len(labels), varies=True)
    expected, problem = baseline.sample.whole.tallies[variable.name].counts, f"{counted.problem:$}"
    for place, own in enumerate(steps.bins):
        own.set(
            place=Formula(f'IF({problem}="",{place + 1},"")'),
            bin=labels[place],
            actual_count=if_shown(own)(f"{counted.counts.row(place)}"),
        )
        sheet.put(own["expected_count"], expected[place], theme.COUNT.carried._replace(ruled=False))
    own_limits = {key: getattr(settings.of(variable.name), key) for key in ("watch", "act")}
    cells = steps.cells | {
        "rows": steps.cells["n"],
        "expected_rows": steps.cells["m"],
        "p_value": steps.p_value,
    }
    for place, (key, limit) in enumerate(own_limits.items(), 1):
        cell = sheet.put(
            sheet.at(top, steps.bins.body.right - 2 + place),
            limit or Formula(f"{key.title()}_from"),
            theme.NUMBER._replace(
                format=f'{text_literal(words.headers[f"{key}_from"])}" "0.00',
                color=theme.MUTED,
                ruled=False,
                fit=False,
            ),
        )
        sheet.widen(cell.left, 17)
        cells[key] = cell
    row.set(
        psi=Formula(f'IF({problem}="",{steps.total["term"]},"{formulas.NONE}")'),
        status=Formula(f'IF({problem}="",{formulas.figure("status", cells)},"{formulas.NONE}")'),
        problem=counted.problem,
    )
    said = words_formula(
        words.template("variables.figures"), psi=formulas.fixed(row["psi"], 4), status=row["status"]
    )
    sheet.put(line, Formula(f'IF({problem}="",{said},{problem})'), theme.PLAIN)
    bottom = max(sheet.next_row - 1, top + _CHART_ROWS)
    beside = sheet.at(top, steps.bins.body.right + 1, bottom - top + 1)
    sheet.widen(beside.left, 62)
    sheet.charts.append(shares_chart(steps.bins, beside, words("explore.shares")))
    sheet.next_row = bottom + 1


def _ranking(sheet: Sheet, words: Words, figures: Table, pasted: Pasted, details: Sheet) -> None:
    band, statuses = sheet.take(width=5), figures["status"]
    counts = {
        key: formulas.how_many(statuses, f"Status_{key}") for key in ("act", "watch", "stable")
    }
    unjudged = f"(ROWS({statuses})-{'-'.join(counts.values())})"
    verdict = words_formula(
        words.template("paste.verdict"), rows=pasted.rows, unjudged=unjudged, **counts
    )
    sheet.put(band, Formula(f'IF({pasted.problem}="",{verdict},{pasted.problem})'), theme.VERDICT)
    calm = f"IF({unjudged}>0,Status_too_few,Status_stable)"
    worst = f"IF({counts['act']}>0,Status_act,IF({counts['watch']}>0,Status_watch,{calm}))"
    word: Ref = sheet.put(sheet.at(1, 5), Formula(worst), theme.PLAIN._replace(format=";;;"))
    formulas.colour_statuses(sheet, band, f"{word:$}")
    sheet.take()
    columns = {
        "rank": (theme.WORD, 7),
        "variable": (theme.LINK, 26),
        "psi": (theme.FIGURE, 10),
        "status": (theme.WORD, 14),
        "remark": (theme.PROSE, 84),
    }
    table, target = (
        sheet.table(figures.body.height, columns, words.headers),
        text_literal(f"#{sheet_prefix(details.name)}A"),
    )
    for rank, row in enumerate(table, 1):
        picked = {key: figures[key].pick(figures["rank"].find(row["rank"])) for key in _FIGURES}
        link = Formula(f"HYPERLINK({target}&{picked['detail_row']},{picked['variable']})")
        remark = Formula(f'IF({pasted.problem:$}="",{picked["problem"]},"")')
        row.set(rank=rank, variable=link, psi=picked["psi"], status=picked["status"], remark=remark)
    formulas.colour_statuses(sheet, table["status"])
    top = table.row(0, min(table.body.height, _CHARTED))
    sheet.take()
    series = [Series(table.header("psi"), top["psi"], theme.CURRENT_BAR)]
    sheet.charts.append(
        Chart(
            "bars",
            sheet.take(max(top.body.height + 4, _CHART_ROWS), width=5),
            words("summary.chart"),
            top["variable"],
            series,
            "0.00",
        )
    )
    sheet.one_page = True
