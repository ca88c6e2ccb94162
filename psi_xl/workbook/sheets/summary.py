"""Summary: the verdict, the facts behind it, the trend, and the variables in order of PSI."""

from dataclasses import dataclass

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Formula, Ref, Sheet, Table, Value, words_formula
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets.checks import colour_results
from psi_xl.workbook.sheets.heat import heat, link
from psi_xl.workbook.sheets.summary_chart import summary_chart
from psi_xl.workbook.sheets.verdict import write_caveats, write_verdicts

_PRINTED_VARIABLES = 25
_CHART_ROWS = 12
_FACT, _CHART = 2, 5
# A figure, and the sheet that tells more.
_Fact = tuple[Value | Ref, str | None]


@dataclass
class Sources:
    """What the other sheets give to the Summary."""

    ranking: Table
    period: Ref
    trend: Ref
    statuses: Ref
    checks: Ref
    open_actions: Formula
    segments: Ref | None


def write(book: Book, sources: Sources, lookups: Sheet) -> None:
    words, track, ranking = book.words, book.track, sources.ranking
    newest, baseline = track.periods[-1], track.baseline.sample
    sheet = book.sheet(
        "summary",
        model=words("summary.model", model=book.settings.model) if book.settings.model else "",
        period=newest.label,
        rows=newest.whole.size.rows,
        baseline=baseline.label,
        baseline_rows=baseline.whole.size.rows,
    )
    sheet.one_page = True
    verdicts = sheet.take(2 if book.score and len(book.variables) > 1 else 1)
    caveats = sheet.take()
    sheet.frozen = sheet.take()
    figures = _facts(book, sources)
    beside = sheet.take(max(_CHART_ROWS, len(figures) + 1))
    note = [words("summary.printed", most=_PRINTED_VARIABLES)] * (
        len(book.variables) > _PRINTED_VARIABLES
    )
    sheet.heading(words("summary.with_score" if book.score else "summary.ranked"), *note)

    order = _order(book, lookups, ranking)
    table = _ranked(book, sheet, ranking, order["place"])
    facts = _put_facts(book, sheet, beside, figures)
    write_caveats(book, sheet, caveats, facts)
    lines = verdicts.column(0, table.body.width)
    write_verdicts(book, sheet, lines, table, facts, sources.period, caveats)
    place = beside.column(_CHART - 1, table.body.width - _CHART + 1)
    sheet.charts.append(summary_chart(book, lookups, ranking, sources.trend, order, place))
    sheet.printed = sheet.at(1).to(table.body.row(0, min(table.body.height, _PRINTED_VARIABLES)))


def _order(book: Book, lookups: Sheet, ranking: Table) -> Table:
    lookups.heading(book.words("lookups.ranks"))
    columns = {
        "variable": (theme.LABEL, 24),
        "rank": (theme.NUMBER, 11),
        "place": (theme.NUMBER, 11),
    }
    order = lookups.table(len(book.variables), columns, book.headers)
    for rank, row in enumerate(order, 1):
        row.set(
            variable=ranking["variable"].pick(row["place"]),
            rank=rank,
            place=ranking["rank"].find(row["rank"]),
        )
    return order


def _ranked(book: Book, sheet: Sheet, ranking: Table, places: Ref) -> Table:
    over_time = (
        {"change": (theme.CHANGE, 13), "streak": (theme.COUNT._replace(format="0;;"), 11)}
        if book.history.dated
        else {"highest": (theme.FIGURE, 12)}
    )
    columns = {
        "rank": (theme.WORD._replace(fit=False), 5),
        "variable": (theme.LINK, 26),
        "psi": (theme.FIGURE._replace(bold=True), 9),
        "status": (theme.WORD, 13),
        **over_time,
        "critical": (theme.FIGURE, 9),
        "p_value": (theme.CHANCE, 9),
        "why": (theme.PROSE, 62),
        "to_do": (theme.PROSE, 36),
    }
    table = sheet.table(len(book.variables), columns, book.headers)
    for rank, (row, place) in enumerate(zip(table, places.cells(), strict=True), 1):

        def pick(key: str, place: Ref = place) -> Formula:
            return ranking[key].pick(f"{place:$c}")

        row.set(**{key: pick(key) for key in columns if key in ranking.styles})
        row.set(
            rank=rank,
            variable=link(book, "variables", pick("detail_row"), pick("variable")),
            to_do=Formula(f"INDEX(Status_actions,MATCH({row['status']},Status_words,0))"),
        )
        # Room for the longer sentence of a breach, should a threshold be lowered.
        sheet.lines[row.body.top] = 2
    formulas.colour_statuses(sheet, table["status"])
    if "highest" in columns:
        heat(sheet, table["highest"], "Watch_from", "Act_from")
    return table


def _facts(book: Book, sources: Sources) -> dict[str, _Fact]:
    statuses = sources.ranking["status"]
    warnings = sources.ranking["missing_warning"].to(sources.ranking["outside_warning"])
    facts: dict[str, _Fact] = {
        "act": (formulas.how_many(statuses, "Status_act"), None),
        "watch": (formulas.how_many(statuses, "Status_watch"), None),
        "stable": (formulas.how_many(statuses, "Status_stable"), None),
        "warnings": (Formula(f'SUMPRODUCT(--({warnings}<>""))'), "quality"),
    }
    if worst := sources.segments:
        facts["segments"] = (
            formulas.how_many_breaches(worst),
            "segments",
        )
        facts["unjudged_segments"] = (
            Formula(f"SUMPRODUCT(({worst}=Status_too_few)+({worst}=Status_new_segment))"),
            "segments",
        )
    if others := [book.all_periods.index(label) for label in book.history.in_view[:-1]]:
        earlier = sources.statuses.column(others[0]).to(sources.statuses.column(others[-1]))
        facts["others"] = (formulas.how_many_breaches(earlier), "trend")
    facts["open_actions"] = (sources.open_actions, "review")
    if unplaced := book.history.runs[-1].rows.get("no_period"):
        facts["no_period"] = (unplaced, "about")
    if unmonitored := len(book.history.passed_over):
        facts["left_out"] = (unmonitored, "about")
    facts["checks"] = (sources.checks, "checks")
    facts["watch_from"] = (Formula("Watch_from"), "settings")
    facts["act_from"] = (Formula("Act_from"), "settings")
    return facts


def _put_facts(book: Book, sheet: Sheet, rows: Ref, facts: dict[str, _Fact]) -> dict[str, Ref]:
    words, cells = book.words, {}
    for top, (key, (value, target)) in enumerate(facts.items(), rows.top):
        label: Value = words(f"fact.{key}")
        if target:
            label = link(book, target, 1, words_formula(str(label)))
        sheet.put(sheet.at(top, _FACT), label, theme.LINK if target else theme.LABEL)
        style = theme.NUMBER._replace(
            bold=True, format="0.00#" if key.endswith("from") else "#,##0"
        )
        cells[key] = sheet.put(sheet.at(top, _FACT + 1), value, style)
    colour_results(sheet, cells["checks"], words("checks.passes"))
    sheet.put(
        sheet.at(rows.top + len(facts), _FACT),
        link(book, "explore", 1, words_formula(words("summary.explore"))),
        theme.LINK,
    )
    return cells
