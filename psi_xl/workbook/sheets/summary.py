"""Summary: the lights, the findings, a comment, the trend, and the ranked variables."""

from collections import defaultdict

from psi_xl.analysis.review import Reviewed
from psi_xl.errors import some_of
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, words_formula
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import formulas, summary_lights
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.sheets import checks, evidence, ranking, review
from psi_xl.workbook.typed_cells import TYPED, put_one_typed

_FINDINGS_IN_FULL, _FINDINGS_SHOWN = 6, 12
_PRINTED_VARIABLES = 15
_CHART_ROWS = 13
_NAMED_COLUMNS = 8
# Every part has a status, a name and a text, in these columns.
_WIDTHS = {1: 13, 2: 24, 3: 92}
_NAME, _TEXT, _LAST = 2, 3, 6
_BARE = theme.PROSE._replace(ruled=False)


@tab("summary", 10, "manager")
def write(book: Book, sheet: Sheet) -> Ref:
    """Returns the comment box."""
    words, found = book.words, ranking.write(book)
    newest, baseline = book.current.periods[-1], book.current.baseline.sample
    are_shares = any(t.are_shares for p in (newest, baseline) for t in p.whole.tallies.values())
    sizes = [
        "" if are_shares else words("summary.rows", rows=p.whole.size.rows)
        for p in (newest, baseline)
    ]
    book.title(
        sheet,
        model=words("summary.model", model=book.settings.model) if book.settings.model else "",
        period=newest.label + sizes[0],
        baseline=baseline.label + sizes[1],
    )
    sheet.one_page, sheet.widths = True, dict(_WIDTHS)
    _banner(book, sheet, found.variables)
    sheet.frozen = sheet.at(sheet.next_row)
    summary_lights.write(book, sheet, found.variables)
    sheet.gap()
    for place, each in enumerate(book.standing[:_FINDINGS_SHOWN]):
        _finding(book, sheet, each, in_full=place < _FINDINGS_IN_FULL)
    if rest := book.standing[_FINDINGS_SHOWN:]:
        more = words_formula(words("summary.more", count=len(rest)))
        sheet.line(book.link("review", 1, more), theme.LINK._replace(ruled=False, fit=False), _TEXT)
    sheet.gap()
    comment = sheet.line(words("column.comment"), theme.LABEL._replace(bold=True), _NAME).moved(
        right=1
    )
    put_one_typed(sheet, sheet.put(comment, None, TYPED), book.review.comment)
    sheet.lines[comment.top] = 2
    _facts(book, sheet)
    sheet.gap()
    sheet.charts.append(found.chart(sheet.take(_CHART_ROWS, width=_LAST)))
    order = "by_importance" if book.results.importance else "by_psi"
    note = [words("summary.printed", most=_PRINTED_VARIABLES)] * (
        len(book.variables) > _PRINTED_VARIABLES
    )
    sheet.heading(
        words(
            "summary.with_score" if book.score else "summary.ranked",
            order=words(f"summary.{order}"),
        ),
        *note,
    )
    table = _ranked(book, sheet, found)
    sheet.printed = sheet.at(1).to(table.body.row(0, min(table.body.height, _PRINTED_VARIABLES)))
    return comment


def _banner(book: Book, sheet: Sheet, variables: Table) -> None:
    """The findings are a record. If settings were edited since, today's statuses lead instead."""
    statuses, checked = variables["status"], checks.write(book)
    act, watch = (formulas.how_many(statuses, f"Status_{word}") for word in ("act", "watch"))
    live = f"IF({act}>0,Status_act,IF({watch}>0,Status_watch,Status_stable))"
    edited = book.say("verdict.edited", act=act, watch=watch, all=len(book.variables))
    level, sentence = _verdict(book)
    fails = f"{checked.flag}<>{words_formula(book.words('checks.passes'))}"
    band = sheet.take(width=_LAST)
    sound = f"IF({checked.edits}>0,{edited},{words_formula(sentence)})"
    text = f"IF({fails},{book.say('verdict.checks')},{sound})"
    sheet.put(band, Formula(text), theme.VERDICT)
    word = sheet.put(
        sheet.at(1, _LAST),
        Formula(f"IF({fails},Status_act,IF({checked.edits}>0,{live},Status_{level}))"),
        theme.PLAIN._replace(format=";;;"),
    )
    sheet.define("Verdict", word)
    formulas.colour_statuses(sheet, band, f"{word:$}")


def _verdict(book: Book) -> tuple[str, str]:
    words, period = book.words, book.text.period(book.current.labels[-1])
    levels = [
        each.finding.cause.level if each.state == "open" else "accepted" for each in book.standing
    ]
    parts = [
        words(f"verdict.{key}", count=levels.count(key))
        for key in ("act", "watch", "accepted")
        if key in levels
    ]
    if parts:
        key = "verdict.findings" if len(levels) > 1 else "verdict.finding"
        level = next((word for word in ("act", "watch") if word in levels), "inconclusive")
        return level, words(
            key, count=len(levels), period=period, parts=words("word.comma").join(parts)
        )
    newest = book.results.in_force({book.current.labels[-1]})
    if unsure := {r.variable for r in newest if r.status == "inconclusive" and r.segment is None}:
        return "inconclusive", words("verdict.inconclusive", count=len(unsure), period=period)
    if any(result.is_breach for result in newest):
        return "inconclusive", words("verdict.segments", period=period)
    return "stable", words("verdict.stable", period=period)


def _finding(book: Book, sheet: Sheet, each: Reviewed, *, in_full: bool) -> None:
    finding, text = each.finding, book.text
    word = "state.accepted" if each.state == "accepted" else f"status.{finding.cause.level}"
    badge = sheet.line(book.words(word), theme.WORD._replace(ruled=False))
    formulas.colour_statuses(sheet, badge)
    label = words_formula(book.words("summary.evidence", id=finding.id))
    target, row = evidence.write(book)[finding.id]
    sheet.put(
        badge.moved(right=1),
        book.link(target, row, label),
        theme.LINK._replace(ruled=False, align="center"),
    )
    sheet.put(badge.moved(right=2), text.headline(finding), _BARE._replace(bold=True))
    if not in_full:
        return
    sheet.line(text.details(finding), _BARE, _TEXT)
    remark = (
        "" if each.remark in ("stands", "accepted") and not each.is_overdue else text.remark(each)
    )
    if remark:
        sheet.line(remark, _BARE._replace(color=theme.ACT_LINE, bold=True), _TEXT)
    typed, advice = review.what_was_typed(book, finding.id), text.advice(finding.cause)
    written = sheet.put(sheet.at(sheet.next_row, _LAST), typed, theme.PLAIN._replace(format=";;;"))
    last = sheet.line(
        Formula(f'IF({written}="",{words_formula(advice)},{written})'),
        _BARE._replace(color=theme.NAVY),
        _TEXT,
    )
    # Room for what the owner will write.
    sheet.lines[last.top] = 2


def _facts(book: Book, sheet: Sheet) -> None:
    words, style = book.words, theme.COUNT._replace(align="left", bold=True, fit=False)

    def fact(key: str, target: str, value: Formula | Ref | int) -> Ref:
        label = book.link(target, 1, words_formula(words(f"fact.{key}")))
        return sheet.put(sheet.line(label, theme.LINK, _NAME).moved(right=1), value, style)

    fact("open_actions", "review", review.write(book).open_actions)
    if overdue := sum(each.is_overdue for each in book.reviewed):
        fact("overdue", "review", overdue)
    flag = fact("checks", "checks", checks.write(book).flag)
    sheet.highlight(flag, f"{flag}<>{words_formula(words('checks.passes'))}", theme.ACT)
    for text in _notes(book):
        sheet.line(text, _BARE._replace(color=theme.MUTED), _TEXT)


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
    is_exact = book.settings.values == "all" and book.values
    return notes + [book.words("summary.exact")] * bool(is_exact)


def _ranked(book: Book, sheet: Sheet, found: ranking.Ranking) -> Table:
    over_time = {
        "change": (theme.CHANGE, 11),
        "periods_in_breach": (theme.COUNT._replace(format="0;;"), 10),
    }
    columns = {
        "status": (theme.WORD, 13),
        "variable": (theme.LINK, 24),
        "why": (theme.PROSE, 92),
        "psi": (theme.FIGURE._replace(bold=True), 8),
        **(over_time if book.history.dated else {"highest": (theme.FIGURE, 12)}),
    }
    table = sheet.table(len(book.variables), columns, book.headers)
    for row, place in zip(table, found.order["place"].cells(), strict=True):
        picked = {key: found.variables[key].pick(f"{place:$c}") for key in (*columns, "detail_row")}
        row.set(
            **picked
            | {"variable": book.link("variables", picked["detail_row"], picked["variable"])}
        )
    formulas.colour_statuses(sheet, table["status"])
    return table
