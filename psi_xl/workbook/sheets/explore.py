"""Explore: drop-downs drive a step table, a sentence and four charts. Lookups holds their steps."""

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, words_formula
from psi_xl.spreadsheet.charts import Chart, Series
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.spreadsheet.sizing import label_width
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.sheets import lookups
from psi_xl.workbook.sheets.workings import BIN, EXPECTED
from psi_xl.workbook.step_table import StepTable, if_shown, shares_chart, step_table

_CHART_ROWS = 16
_LEFT_CHART_COLUMNS = 5


@tab("explore", 40, "analyst")
def write(book: Book, sheet: Sheet) -> None:
    found = lookups.write(book)
    book.title(sheet)
    sheet.one_page = True
    first = {
        "variable": book.label(book.score or book.results.ranked()[0].variable),
        "period": book.current.labels[-1],
        "segment": book.sentences.segment(None),
    }
    for key in found.chosen.names:
        choice = sheet.put(sheet.take(column=2), first[key], theme.CHOICE)
        sheet.put(choice.moved(right=1), "  ◄ " + book.words(f"explore.choose_{key}"), theme.NOTE)
        sheet.define(f"Chosen_{key}", choice)
        sheet.validations.append((choice, {"type": "list", "formula1": f"List_of_{key}s"}))
    sheet.take()
    lines = sheet.take(4, column=2)
    sheet.frozen = sheet.at(lines.top + 1)
    upper, lower = sheet.take(_CHART_ROWS), sheet.take(_CHART_ROWS)
    sheet.take()
    steps = _steps(book, sheet, found)
    _sentences(book, sheet, lines, found, steps)
    _charts(book, sheet, found, upper.column(0, steps.bins.body.width), lower)


def _steps(book: Book, sheet: Sheet, found: lookups.Lookups) -> StepTable:
    chosen, figures = found.chosen, found.figures
    sizes = f"{figures['n']:$}", f"{figures['m']:$}"
    steps = step_table(sheet, book.words, chosen.most_bins, varies=True, sizes=sizes)
    table = steps.bins
    labels = (
        label
        for variable in book.variables
        for label in (book.label(variable.name), *book.sentences.bins(book.whole(variable.name)))
    )
    sheet.widths |= dict.fromkeys(range(table["expected_count"].left, table.body.right + 1), 13)
    sheet.widen(table["bin"].left, max(map(label_width, labels)))
    for place, row in enumerate(table, 1):
        shown, offset = if_shown(row), f"+{row['place']:$c}-1"
        row.set(
            place=Formula(f'IF({place}<={figures["bins_shown"]:$},{place},"")'),
            bin=shown(chosen.cell("count", BIN, offset)),
            expected_count=shown(chosen.cell("count", EXPECTED, offset)),
            actual_count=shown(chosen.cell("count", offset=offset)),
        )
    for key in lookups.STEP_CELLS:
        sheet.names[f"Step_{key}"] = f"{table['bin'] if key == 'labels' else steps.cells[key]:$}"
    return steps


def _sentences(
    book: Book, sheet: Sheet, lines: Ref, found: lookups.Lookups, steps: StepTable
) -> None:
    figures, chosen, right = found.figures, found.chosen, steps.bins.body.right

    def say(key: str, **blanks: object) -> Formula:
        return words_formula(book.words.template(key), **blanks)

    verdict = say(
        "explore.verdict_in_segment" if "segment" in chosen.names else "explore.verdict",
        status=figures["status"],
        psi=formulas.fixed_or_text(figures["psi"], 4),
        **chosen.names,
    )
    sheet.put(
        lines.row(0),
        Formula(f"IF({chosen.are_known},{verdict},{say('explore.not_listed')})"),
        theme.VERDICT,
    )
    badge = sheet.put(sheet.at(lines.top - 2, right), figures["status"], theme.WORD)
    formulas.colour_statuses(sheet, badge)
    formulas.colour_statuses(sheet, lines.row(0).to(sheet.at(lines.top, right)), f"{badge:$}")
    p_value = formulas.figure("p_value", steps.cells | {"freedom": figures["freedom"]})
    test = say("variables.test", p_value=formulas.p_value_text(p_value), freedom=figures["freedom"])
    critical = say("explore.critical", critical=formulas.fixed(figures["critical_value"], 4))
    missing = {
        key: formulas.percent(
            f"INDEX({steps.cells[counts]},{figures['missing_place']})/{steps.cells[total]}"
        )
        for key, counts, total in (
            ("usual", "expected", "expected_total"),
            ("now", "actual", "total"),
        )
    }
    texts = (
        f"{figures['move']}&{figures['reason']}",
        f'IF(ISNUMBER({figures["p_value"]}),TRIM({test}&{critical}),"")',
        say("explore.quality", outside=formulas.percent(figures["outside_share"]), **missing),
    )
    for place, text in enumerate(texts, 1):
        sheet.put(
            lines.row(place), Formula(f'IF(ISNUMBER({figures["psi"]}),{text},"")'), theme.PLAIN
        )


def _charts(book: Book, sheet: Sheet, found: lookups.Lookups, upper: Ref, lower: Ref) -> None:
    words, charted, trend, mix = book.words, found.charted, found.trend, found.mix
    width = upper.width - _LEFT_CHART_COLUMNS
    left = [rows.column(0, _LEFT_CHART_COLUMNS) for rows in (upper, lower)]
    right = [rows.column(_LEFT_CHART_COLUMNS, width) for rows in (upper, lower)]
    has_more = found.chosen.most_bins > lookups.CHARTED_BINS
    suffix = words("explore.largest", bins=lookups.CHARTED_BINS) if has_more else ""
    terms = [Series(charted.header("contribution"), charted["contribution"], theme.CURRENT_BAR)]
    psi, *limits = (
        Series(trend.table["series"].row(row), trend.periods.row(row), color)
        for row, color in enumerate((theme.CURRENT_BAR, theme.WATCH_LINE, theme.ACT_LINE))
    )
    bins = [
        Series(row["bin"], mix.periods.row(n), theme.RAMP[n]) for n, row in enumerate(mix.table)
    ]
    sheet.charts += [
        shares_chart(charted, left[0], words("explore.shares") + suffix),
        Chart("bars", right[0], words("explore.terms"), charted["bin"], terms, "0.000"),
        # Columns leave a gap for a period with no PSI, where a line would drop to 0.
        Chart("columns", left[1], words("explore.trend"), trend.labels, [psi], "0.00", limits),
        Chart("stacked", right[1], words("explore.mix"), mix.labels, bins, "0%"),
    ]
