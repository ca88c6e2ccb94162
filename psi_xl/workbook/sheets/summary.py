"""Summary: the worst thing first, the facts behind it, the trend, and the variables by PSI."""

from collections import defaultdict

from psi_xl.errors import some_of
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, Value, words_formula
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import banner, formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.sheets import checks, quality, ranking, review, segments, trend, workings

_PRINTED_VARIABLES = 25
_CHART_ROWS = 12
_FACT, _CHART = 2, 5
_NAMED_COLUMNS = 8
# A figure, and the sheet that tells more.
_Fact = tuple[Value | Ref, str | None]


@tab("summary", 10, "manager")
def write(book: Book, sheet: Sheet) -> None:
    words, found = book.words, ranking.write(book)
    newest, baseline = book.current.periods[-1], book.current.baseline.sample
    are_shares = any(t.are_shares for p in (newest, baseline) for t in p.whole.tallies.values())
    sizes = [
        ("" if are_shares else words("summary.rows", rows=p.whole.size.rows))
        for p in (newest, baseline)
    ]
    book.title(
        sheet,
        model=words("summary.model", model=book.settings.model) if book.settings.model else "",
        period=newest.label + sizes[0],
        baseline=baseline.label + sizes[1],
    )
    sheet.one_page = True
    lines, score = sheet.take(3), sheet.take(int(bool(book.score)))
    sheet.frozen = lines.row(1)
    for text in _notes(book):
        sheet.line(text)
    sheet.take()
    facts = _facts(book, found.variables)
    beside = sheet.take(max(_CHART_ROWS, len(facts) + 1))
    is_long = len(book.variables) > _PRINTED_VARIABLES
    note = [words("summary.printed", most=_PRINTED_VARIABLES)] * is_long
    sheet.heading(words("summary.with_score" if book.score else "summary.ranked"), *note)

    table = _ranked(book, sheet, found)
    _put_facts(book, sheet, beside, facts)
    _verdict(sheet, lines.column(0, table.body.width), found.points)
    if book.score:
        top, period = table.row(0), workings.write(book).label(newest.label)
        blanks = {
            "top": top["variable"],
            "status": top["status"],
            "psi": formulas.fixed_or_text(top["psi"], 3),
        }
        said = words_formula(words.template("verdict.score"), period=period, **blanks)
        sheet.put(score, said, theme.PLAIN._replace(bold=True))
    sheet.charts.append(found.chart(beside.column(_CHART - 1, table.body.width - _CHART + 1)))
    sheet.printed = sheet.at(1).to(table.body.row(0, min(table.body.height, _PRINTED_VARIABLES)))


def _verdict(sheet: Sheet, lines: Ref, points: Table) -> None:
    """The banner has the worst point. The others follow on two lines, but for the last."""
    sheet.put(lines.row(0), points["sentence"].pick(points["rank"].find(1)), theme.VERDICT)
    looks = {
        banner.ACT: theme.ACT,
        banner.WATCH: theme.WATCH,
        banner.UNSURE: theme.UNKNOWN,
        banner.STABLE: theme.GOOD,
    }
    points.sheet.define("Verdict_levels", points["level"])
    for level, look in looks.items():
        sheet.highlight(lines.row(0), f"MAX(Verdict_levels)={level}", look)
    for line, ranks in ((1, "AND({0}>1,{0}<4)"), (2, "{0}>=4")):
        parts = (
            f'IF({ranks.format(row["rank"])},{row["sentence"]}&" ","")' for row in list(points)[:-1]
        )
        style = theme.PLAIN._replace(color=theme.WATCH.color, bold=True)
        sheet.put(lines.row(line), Formula(f"TRIM({'&'.join(parts)})"), style)


def _notes(book: Book) -> list[str]:
    """What a guess left out, and whether exact values are inside."""
    by_reason = defaultdict(list)
    for name, reason in book.history.passed_over.items():
        by_reason[book.words(f"left_out.{reason}").lower()].append(name)
    parts = [
        book.words("summary.reason", names=some_of(names, _NAMED_COLUMNS), reason=reason)
        for reason, names in by_reason.items()
    ]
    notes = [book.words("summary.left_out", names="; ".join(parts))] if parts else []
    return notes + [book.words("summary.exact")] * bool(
        book.settings.values == "all" and book.values
    )


def _ranked(book: Book, sheet: Sheet, found: ranking.Ranking) -> Table:
    over_time = {
        "change": (theme.CHANGE, 13),
        "periods_in_breach": (theme.COUNT._replace(format="0;;"), 11),
    }
    columns = {
        "rank": (theme.WORD._replace(fit=False), 5),
        "variable": (theme.LINK, 26),
        "psi": (theme.FIGURE._replace(bold=True), 9),
        "status": (theme.WORD, 13),
        **(over_time if book.history.dated else {"highest": (theme.FIGURE, 12)}),
        "critical_value": (theme.FIGURE, 9),
        "p_value": (theme.CHANCE, 10),
        "why": (theme.PROSE, 62),
        "to_do": (theme.PROSE, 36),
    }
    table = sheet.table(len(book.variables), columns, book.headers)
    for rank, (row, place) in enumerate(zip(table, found.order["place"].cells(), strict=True), 1):
        picked = {key: found.variables[key].pick(f"{place:$c}") for key in found.variables.styles}
        row.set(**{key: picked[key] for key in columns if key in picked})
        row.set(
            rank=rank,
            variable=book.link("variables", picked["detail_row"], picked["variable"]),
            to_do=Formula(f"INDEX(Status_actions,MATCH({row['status']},Status_words,0))"),
        )
        # Room for the longer sentence of a breach, should a threshold be lowered.
        sheet.lines[row.body.top] = 2
    formulas.colour_statuses(sheet, table["status"])
    return table


def _facts(book: Book, by_variable: Table) -> dict[str, _Fact]:
    statuses, warnings = by_variable["status"], quality.write(book).in_view
    facts: dict[str, _Fact] = {
        key: (formulas.how_many(statuses, f"Status_{key}"), None)
        for key in ("act", "watch", "inconclusive", "stable")
    }
    facts["warnings"] = (Formula(f"SUM({warnings['warning']})") if warnings else 0, "quality")
    if worst := segments.write(book):
        unjudged = ("Status_inconclusive", "Status_too_few", "Status_new_segment")
        facts["segments"] = (
            formulas.how_many(worst.newest, "Status_act", "Status_watch"),
            "segments",
        )
        facts["unjudged_segments"] = (formulas.how_many(worst.newest, *unjudged), "segments")
    if others := [book.all_periods.index(label) for label in book.in_view[:-1]]:
        words = trend.write(book).statuses
        earlier = words.column(others[0]).to(words.column(others[-1]))
        facts["others"] = (formulas.how_many(earlier, "Status_act", "Status_watch"), "trend")
    facts["open_actions"] = (review.write(book).open_actions, "review")
    if unplaced := book.history.data_runs[-1].rows.get("no_period"):
        facts["no_period"] = (unplaced, "about")
    facts["checks"] = (checks.write(book), "checks")
    facts["watch_from"] = (Formula("Watch_from"), "settings")
    facts["act_from"] = (Formula("Act_from"), "settings")
    return facts


def _put_facts(book: Book, sheet: Sheet, rows: Ref, facts: dict[str, _Fact]) -> None:
    words = book.words
    for top, (key, (value, target)) in enumerate(facts.items(), rows.top):
        text = words(f"fact.{key}")
        label = book.link(target, 1, words_formula(text)) if target else text
        sheet.put(sheet.at(top, _FACT), label, theme.LINK if target else theme.LABEL)
        style = theme.NUMBER._replace(
            bold=True, format="0.00#" if key.endswith("from") else "#,##0"
        )
        cell = sheet.put(sheet.at(top, _FACT + 1), value, style)
        if key == "checks":
            checks.colour_results(sheet, cell, words("checks.passes"))
    explore = book.link("explore", 1, words_formula(words("summary.explore")))
    sheet.put(sheet.at(rows.top + len(facts), _FACT), explore, theme.LINK)
