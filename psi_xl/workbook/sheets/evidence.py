"""Evidence: for each finding, the few counts and formulas that show it. Then the past findings."""

from collections.abc import Sequence

import numpy as np

from psi_xl.errors import some_of
from psi_xl.history.finding import MODEL_KINDS, Cause, Finding, GroupCounts, MixCounts
from psi_xl.kernel.stability import Steps
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref
from psi_xl.spreadsheet.charts import Chart, Series
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.sheets import variables, workings

_WITH_EVIDENCE, _MOST_PAST = 20, 200
_CHART_ROWS, _CHART_COLUMNS = 13, 9
_LABEL, _WIDTH = (theme.LABEL, 30), 12
_SIDES = ("expected", "actual")


@tab("evidence", 28, "analyst")
def write(book: Book, sheet: Sheet) -> dict[str, tuple[str, int]]:
    """Returns the sheet and the row that show each finding."""
    book.title(sheet)
    sheet.frozen = sheet.at(2)
    sheet.widths = {1: _LABEL[1]} | dict.fromkeys(range(2, _CHART_COLUMNS + 1), _WIDTH)
    places = {}
    for rank, finding in enumerate(each.finding for each in book.standing):
        cause = finding.cause
        if cause.kind in MODEL_KINDS:
            places[finding.id] = "performance", 1
        elif rank >= _WITH_EVIDENCE and cause.variable and not (cause.where or cause.also):
            places[finding.id] = "variables", variables.write(book).headings[cause.variable].top
        else:
            places[finding.id] = "evidence", _evidence(book, sheet, finding)
    if not book.standing:
        sheet.line(book.words("evidence.none"), theme.PLAIN)
    _past(book, sheet)
    return places


def _evidence(book: Book, sheet: Sheet, finding: Finding) -> int:
    cause, top = finding.cause, sheet.heading(f"{finding.id}  {book.text.headline(finding)}").top
    sheet.page_starts.append(top)
    if cause.variable is None:
        _rows(book, sheet, cause)
    elif cause.in_group:
        _in_group(book, sheet, cause, cause.in_group)
    elif cause.mix:
        _at_baseline_mix(book, sheet, cause, cause.mix)
    else:
        _share_by_period(book, sheet, cause)
    if cause.also:
        _also(book, sheet, cause)
    return top


def _block(
    book: Book, cause: Cause, name: str | None, segment: str | None = None
) -> workings.Block:
    return workings.write(book).blocks[cause.series, segment, str(name)]


def _chart(
    sheet: Sheet, title: str, categories: Ref, series: Sequence[Series], form: str = "0.0%"
) -> None:
    sheet.take()
    place = sheet.take(_CHART_ROWS, width=_CHART_COLUMNS)
    sheet.charts.append(Chart("columns", place, title, categories, series, form))


def _psi(sheet: Sheet, cell: Ref, actual: Ref, expected: Ref) -> Ref:
    sheet.put_array(cell, Formula(f"SUM({formulas.term(actual, expected)})"), theme.FIGURE.total)
    return cell


def _rows(book: Book, sheet: Sheet, cause: Cause) -> None:
    sheet.line(
        book.text.joined(
            [book.text.details(Finding(cause, cause.period)), book.words("evidence.rows")]
        )
    )
    found = book.period_table(sheet, 1, {"series": _LABEL}, book.all_periods, _WIDTH)
    name = sheet.put(found.table["series"], book.headers["rows"], theme.LABEL)
    sheet.fill(
        found.periods,
        [p.whole.size.rows for p in book.history.periods.values()],
        theme.COUNT.carried,
    )
    _chart(
        sheet,
        book.headers["rows"],
        found.labels,
        [Series(name, found.periods, theme.CURRENT_BAR)],
        "#,##0",
    )


def _share_by_period(book: Book, sheet: Sheet, cause: Cause) -> None:
    block, words = _block(book, cause, cause.variable), book.words
    step, places = "outside" if cause.kind == "new" else "count", cause.places or [-1]
    labels = book.sentences.bins(block.results)
    what = (
        words("step.outside")
        if step == "outside"
        else book.text.listed((labels[p] for p in places), "or")
    )
    sheet.line(words("evidence.share", name=book.label(str(cause.variable)), bins=what))
    found = book.period_table(
        sheet, 3, {"series": _LABEL}, [words("word.baseline"), *block.results.counts.labels], _WIDTH
    )
    names = [words(f"evidence.{key}") for key in ("in_bins", "all_rows", "their_share")]
    sheet.fill(found.table["series"], names, theme.LABEL)
    for place, key in enumerate(block.columns):
        cells, counts = found.periods.column(place), block.at(step, key)
        own = [counts] if step == "outside" else [counts.row(p) for p in places]
        added = (
            own[0].to(own[-1])
            if own[-1].top - own[0].top == len(own) - 1
            else ",".join(map(str, own))
        )
        sheet.fill(cells.row(0, 2), [Formula(f"SUM({added})"), block.at("total", key)], theme.COUNT)
        share = f'IF({cells.row(1)}>0,{cells.row(0)}/{cells.row(1)},"{formulas.NONE}")'
        sheet.put(cells.row(2), Formula(share), theme.SHARE.total)
    series = Series(found.table["series"].row(2), found.periods.row(2), theme.CURRENT_BAR)
    _chart(sheet, f"{book.label(str(cause.variable))}: {what}", found.labels, [series])


def _in_group(book: Book, sheet: Sheet, cause: Cause, group: GroupCounts) -> None:
    words, name = book.words, book.label(str(cause.variable))
    block = _block(
        book, cause, cause.variable, cause.where.segment if cause.where and group.own_bins else None
    )
    parts = ["group", *["rest"] * (not group.own_bins)]
    keys = [f"{part}_{side}" for part in parts for side in _SIDES]
    sheet.line(
        words(
            "evidence.group",
            name=name,
            group=book.text.where(cause),
            period=" – ".join(dict.fromkeys([*cause.pooled[:1], cause.period])),
        )
    )
    columns = {
        "bin": _LABEL,
        **dict.fromkeys(keys, (theme.COUNT, _WIDTH)),
        **{f"{key}_share": (theme.SHARE, _WIDTH) for key in keys},
    }
    whole = sheet.table(
        len(group.actual) + 2, columns, book.headers | words.tables["evidence_column"]
    )
    table, total, last = (
        whole.row(0, len(group.actual)),
        whole.row(-2).as_total(),
        whole.row(-1).as_total(),
    )
    for place, row in enumerate(table):
        counts = {
            "expected": [block.expected("count")],
            "actual": [block.at("count", p) for p in cause.pooled or [cause.period]],
        }
        row["bin"] = block.at("count", workings.BIN).row(place)
        for side, own in zip(_SIDES, (group.expected, group.actual), strict=True):
            inside = sheet.put(row[f"group_{side}"], own[place], theme.COUNT.carried)
            if "rest" in parts:
                everyone = "+".join(str(cells.row(place)) for cells in counts[side])
                row[f"rest_{side}"] = Formula(f"MAX({everyone}-{inside},0)")
        for key in keys:
            row[f"{key}_share"] = formulas.share(row[key], f"MAX({total[key]:$r},Tolerance)")
    total.set(bin=words("word.total"), **{key: Formula(f"SUM({table[key]})") for key in keys})
    last.set(bin=book.headers["psi"])
    for part in parts:
        _psi(
            sheet,
            last[f"{part}_actual_share"],
            table[f"{part}_actual_share"],
            table[f"{part}_expected_share"],
        )
    book.expected[last["group_actual_share"]] = Steps(
        np.array(group.actual), np.array(group.expected), book.settings.floor
    ).psi
    colors = theme.BASELINE_BAR, theme.CURRENT_BAR, theme.RULE, theme.LINES[1]
    series = [
        Series(table.header(f"{key}_share"), table[f"{key}_share"], color)
        for key, color in zip(keys, colors, strict=False)
    ]
    _chart(sheet, name, table["bin"], series)


def _at_baseline_mix(book: Book, sheet: Sheet, cause: Cause, mix: MixCounts) -> None:
    words, lead, other = (
        book.words,
        _block(book, cause, cause.variable),
        _block(book, cause, mix.variable),
    )
    names = {"lead": book.label(str(cause.variable)), "name": book.label(mix.variable)}
    sheet.line(words("evidence.mix", period=cause.period, **names))
    columns = {
        "bin": _LABEL,
        **{f"{side}_share": (theme.SHARE, _WIDTH) for side in _SIDES},
        "weight": (theme.FIGURE, _WIDTH),
    }
    found = book.period_table(
        sheet, len(mix.rows), columns, book.sentences.bins(other.results), _WIDTH
    )
    counts, labels = found.periods, book.sentences.bins(lead.results)
    sheet.put(found.table.header("bin"), names["lead"], theme.TEXT.header)
    sheet.fill(counts, [count for row in mix.counts for count in row], theme.COUNT.carried)
    for place, (row, bins) in enumerate(zip(found.table, mix.rows, strict=True)):
        usual = ",".join(str(lead.expected("count").row(n)) for n in bins)
        row.set(
            bin=some_of((labels[n] for n in bins), 4),
            expected_share=Formula(f"SUM({usual})/{lead.expected('total')}"),
            actual_share=Formula(f"SUM({counts.row(place)})/SUM({counts:$})"),
            weight=Formula(f"{row['expected_share']}/{row['actual_share']}"),
        )
    everyone, weights = f"SUM({counts:$})", f"{found.table['weight']:$}"
    shares = {
        "baseline": [
            other.at("count", workings.EXPECTED_SHARE).row(n) for n in range(counts.width)
        ],
        "now": [formulas.share(f"SUM({counts.column(n)})", everyone) for n in range(counts.width)],
        "reweighted": [
            formulas.share(f"SUMPRODUCT({weights},{counts.column(n)})", everyone)
            for n in range(counts.width)
        ],
    }
    series: list[Series] = []
    for (key, values), color in zip(
        shares.items(), (theme.BASELINE_BAR, theme.CURRENT_BAR, theme.LINES[1]), strict=True
    ):
        name = sheet.line(words(f"evidence.{key}", **names), theme.LABEL.total)
        cells = sheet.fill(sheet.at(name.top, counts.left, width=counts.width), values, theme.SHARE)  # type: ignore[arg-type]
        if series:
            sheet.put(name.moved(right=2), book.headers["psi"], theme.NUMBER.total)
            _psi(sheet, name.moved(right=3), cells, series[0].values)
        series.append(Series(name, cells, color))
    _chart(sheet, names["name"], found.labels, series)


def _also(book: Book, sheet: Sheet, cause: Cause) -> None:
    sheet.take()
    columns = {
        "also": _LABEL,
        "psi": (theme.FIGURE, _WIDTH),
        "psi_left": (theme.FIGURE.carried, _WIDTH),
    }
    table = sheet.table(
        len(cause.also), columns, book.headers | book.words.tables["evidence_column"]
    )
    for row, (name, left) in zip(table, cause.also.items(), strict=True):
        psi = _block(book, cause, name).at("psi", cause.period)
        row.set(also=book.label(name), psi=psi, psi_left=formulas.NONE if left is None else left)


def _past(book: Book, sheet: Sheet) -> None:
    past = [each.finding for each in book.reviewed if each.state == "ended"]
    if not past:
        return
    note = [book.words("evidence.newest", count=_MOST_PAST)] * (len(past) > _MOST_PAST)
    sheet.page_starts.append(sheet.heading(book.words("evidence.past"), *note).top)
    for finding in past[:_MOST_PAST]:
        span = " – ".join(dict.fromkeys([finding.since, finding.cause.period]))
        cell = sheet.line(f"{finding.id}  {span}", theme.PLAIN._replace(bold=True))
        sheet.put(cell.moved(right=1), book.text.headline(finding), theme.PLAIN)
