"""Explore: drop-downs drive a step table, a sentence and four charts. Lookups holds their steps."""

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.charts import Chart, Series
from psi_xl.spreadsheet.grid import Formula, Ref, Sheet, Table, words_formula
from psi_xl.spreadsheet.sizing import label_width
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets import finding
from psi_xl.workbook.sheets.drop_downs import DropDowns
from psi_xl.workbook.sheets.settings import SettingsCells
from psi_xl.workbook.sheets.workings import BIN, EXPECTED, Workings

_CHARTED_BINS = 12
_CHART_ROWS = 16
_LEFT_CHART_COLUMNS = 5


def write(book: Book, workings: Workings, settings: SettingsCells, lookups: Sheet) -> None:
    sheet, words = book.sheet("explore"), book.words
    sheet.one_page = True
    chosen = DropDowns(book, workings, sheet, lookups)
    sheet.take()
    verdict, sentence, caveats, warnings = (sheet.take(column=2) for _ in range(4))
    sheet.frozen = sheet.at(verdict.top + 1)
    upper, lower = sheet.take(_CHART_ROWS), sheet.take(_CHART_ROWS)
    sheet.take()
    most_bins = max(len(variable.bins) for variable in book.variables)
    table, total = formulas.step_table(sheet, words, most_bins, varies=True)
    labels = (
        label
        for v in book.variables
        for label in (book.label(v.name), *book.explainer.bins(v.name))
    )
    sheet.widths |= dict.fromkeys(range(table["expected_count"].left, table.body.right + 1), 13)
    sheet.widen(table["bin"].left, max(map(label_width, labels)))
    for place, row in enumerate(table, 1):
        shown, offset = formulas.if_shown(row), f"+{row['place']:$c}-1"
        row.set(
            place=Formula(f'IF({place}<={chosen.bins:$},{place},"")'),
            bin=shown(chosen.cell("count", BIN, offset)),
            expected_count=shown(chosen.cell("count", EXPECTED, offset)),
            actual_count=shown(chosen.cell("count", offset=offset)),
        )

    found = _finding(book, lookups, chosen, settings, table, total["term"])
    shown_psi = f"IF(ISNUMBER({found['psi']}),{formulas.fixed(found['psi'], 4)},{found['psi']})"
    blanks = {**chosen.names, "status": found["status"], "psi": shown_psi}
    template = "explore.verdict_in_segment" if "segment" in chosen.names else "explore.verdict"
    sheet.put(verdict, words_formula(words.template(template), **blanks), theme.VERDICT)
    band = verdict.to(sheet.at(verdict.top, table.body.right))
    badge = sheet.put(sheet.at(verdict.top - 2, table.body.right), found["status"], theme.WORD)
    formulas.colour_statuses(sheet, badge)
    formulas.colour_statuses(sheet, band, f"{badge:$}")
    critical = words_formula(
        words.template("explore.critical"), critical=formulas.fixed(found["critical"], 4)
    )
    end = words_formula(words("why.end"))
    lines = {
        sentence: f"{found['move']}&{found['reason']}&{end}",
        caveats: f"{critical}&{found['floor_flag']}&{found['noise_flag']}&{end}",
        warnings: f"TRIM({found['missing_warning']}&{found['outside_warning']})",
    }
    for cell, formula in lines.items():
        sheet.put(cell, Formula(f'IF(ISNUMBER({found["psi"]}),{formula},"")'), theme.PLAIN)

    def halves(rows: Ref) -> tuple[Ref, Ref]:
        rest = table.body.width - _LEFT_CHART_COLUMNS
        return rows.column(0, _LEFT_CHART_COLUMNS), rows.column(_LEFT_CHART_COLUMNS, rest)

    charted = _charted_bins(book, lookups, table)
    suffix = words("explore.largest", bins=_CHARTED_BINS) if most_bins > _CHARTED_BINS else ""
    terms = [Series(charted.header("contribution"), charted["contribution"], theme.CURRENT_BAR)]
    sheet.charts += [
        formulas.shares_chart(charted, halves(upper)[0], words("explore.shares") + suffix),
        Chart("bars", halves(upper)[1], words("explore.terms"), charted["bin"], terms, "0.000"),
        _trend_chart(book, lookups, chosen, found, halves(lower)[0]),
        _mix_chart(book, lookups, chosen, charted, halves(lower)[1], most_bins),
    ]


def _finding(
    book: Book, lookups: Sheet, chosen: DropDowns, settings: SettingsCells, table: Table, psi: Ref
) -> Table:
    lookups.heading(book.words("lookups.finding"))
    found = lookups.table(
        1, {key: (style, 11) for key, (style, _) in finding.COLUMNS.items()}, book.headers
    )
    for key, (_, width) in list(finding.COLUMNS.items())[-7:]:
        lookups.widen(found[key].left, min(width, 24))
    found.set(
        psi=Formula(f"IF({chosen.bins}>0,{psi},{chosen.cell('psi')})"),
        expected_missing=Formula(chosen.cell("missing_share", EXPECTED)),
        actual_missing=Formula(chosen.cell("missing_share")),
        new_levels=Formula(f'{chosen.cell("new_levels")}&""'),
        **{
            key: Formula(chosen.cell(key))
            for key in ("status", "critical", "floored", "outside_share")
        },
        **{
            key: settings.thresholds[key].pick(chosen.variable)
            for key in ("watch_from", "act_from")
        },
        **{key: chosen.series[key] for key in ("missing_place", "new_place", "last_interval")},
    )
    cells = (table[key] for key in ("bin", "expected_count", "actual_count", "term"))
    finding.explain(found, finding.BinCells(*cells), book.words)
    return found


def _charted_bins(book: Book, lookups: Sheet, table: Table) -> Table:
    """The bins that add most to PSI, in their own order. A chart has a fixed number of places."""
    lookups.heading(book.words("lookups.order"))
    order = lookups.table(
        table.body.height,
        dict.fromkeys(("sort_key", "rank", "charted"), (theme.NUMBER, 11)),
        book.headers,
    )
    keys, ranks = order["sort_key"], order["rank"]
    for row, step in zip(order, table, strict=True):
        key = row["sort_key"]
        so_far = f"{ranks.row(0):$}:{row['rank'].address()}"
        row.set(
            sort_key=Formula(f'IF({step["place"]}="",-1,ROUND({step["term"]},9))'),
            rank=formulas.rank(key, keys),
            charted=Formula(
                f"IF(AND({key}>=0,{row['rank']}<={_CHARTED_BINS}),SUMPRODUCT(--({so_far}<={_CHARTED_BINS})),0)"
            ),
        )
    lookups.heading(book.words("lookups.charted"))
    columns = {
        "bin": (theme.LABEL, 24),
        "place": (theme.NUMBER, 11),
        "expected_share": (theme.SHARE, 11),
        "actual_share": (theme.SHARE, 11),
        "contribution": (theme.STEP, 12),
    }
    charted = lookups.table(min(_CHARTED_BINS, table.body.height), columns, book.headers)
    sources = {
        "bin": "bin",
        "expected_share": "expected_share",
        "actual_share": "actual_share",
        "contribution": "term",
    }
    for place, row in enumerate(charted, 1):
        shown = formulas.if_shown(row)
        row.set(
            place=Formula(f'IFERROR(MATCH({place},{order["charted"]:$},0),"")'),
            **{
                key: shown(f"INDEX({table[source]:$},{row['place']})")
                for key, source in sources.items()
            },
        )
    return charted


def _trend_chart(book: Book, lookups: Sheet, chosen: DropDowns, found: Table, place: Ref) -> Chart:
    lookups.heading(book.words("lookups.trend"))
    trend = book.period_table(lookups, 3, {"series": (theme.LABEL, 24)})
    names = lookups.fill(
        trend.table["series"],
        [book.headers[key] for key in ("psi", "watch_from", "act_from")],
        theme.LABEL,
    )
    lookups.fill(
        trend.periods.row(0),
        [Formula(chosen.cell("psi", column)) for column in chosen.columns],
        theme.FIGURE,
    )
    for row, key in enumerate(("watch_from", "act_from"), 1):
        lookups.fill(
            trend.periods.row(row), [Formula(f"{found[key]:$}")] * trend.periods.width, theme.FIGURE
        )
    colors = (theme.CURRENT_BAR, theme.WATCH_LINE, theme.ACT_LINE)
    psi, *limits = (
        Series(names.row(row), trend.periods.row(row), color) for row, color in enumerate(colors)
    )
    # Columns leave a gap for a period with no PSI, where a line would drop to 0.
    return Chart("columns", place, book.words("explore.trend"), trend.labels, [psi], "0.00", limits)


def _mix_chart(
    book: Book, lookups: Sheet, chosen: DropDowns, charted: Table, place: Ref, most_bins: int
) -> Chart:
    lookups.heading(book.words("lookups.mix"))
    slots, has_rest = charted.body.height, most_bins > _CHARTED_BINS
    labels = [book.words("word.baseline"), *book.track.labels]
    mix = book.period_table(lookups, slots + has_rest, {"bin": (theme.LABEL, 24)}, labels)
    columns = [EXPECTED, *chosen.columns]
    for slot, row in enumerate(charted):
        # LibreOffice would call a series with an empty name "Row 131".
        mix.table.row(slot)["bin"] = Formula(f'IF({row["place"]}=""," ",{row["bin"]})')
        offset = f"+{row['place']:$c}-1"
        counts = [
            formulas.if_shown(row)(chosen.cell("count", column, offset)) for column in columns
        ]
        lookups.fill(mix.periods.row(slot), counts, theme.COUNT)
    if has_rest:
        mix.table.row(slots)["bin"] = book.words("explore.rest")
        shown = mix.periods.row(0, slots)
        rest = [
            Formula(f"{chosen.cell('total', column)}-SUM({shown.column(n)})")
            for n, column in enumerate(columns)
        ]
        lookups.fill(mix.periods.row(slots), rest, theme.COUNT)
    series = [
        Series(row["bin"], mix.periods.row(slot), theme.RAMP[slot])
        for slot, row in enumerate(mix.table)
    ]
    return Chart("stacked", place, book.words("explore.mix"), mix.labels, series, "0%")
