"""Segments: the mix, then each segment against its own baseline."""

from dataclasses import dataclass

from psi_xl.analysis.results import segment_variable
from psi_xl.history.stored import BaselineSeries
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, PeriodTable, tab
from psi_xl.workbook.heat_maps import heat, heat_by_row
from psi_xl.workbook.sheets import settings, workings

_WIDTH = 14
_WORD = theme.WORD._replace(align="right")
_WORST_FIRST = ("act", "watch", "inconclusive", "new segment", "too few rows", "stable")
_Blocks = dict[str, list[workings.Block]]


@dataclass
class WorstStatuses:
    """Of each segment: in the newest period, and in the earlier ones in view."""

    newest: Ref
    earlier: Ref | None


@tab("segments", 60, "analyst")
def write(book: Book, sheet: Sheet) -> WorstStatuses | None:
    by_series: dict[int, _Blocks] = {}
    for (place, segment, _), block in workings.write(book).blocks.items():
        if segment is not None:
            by_series.setdefault(place, {}).setdefault(segment, []).append(block)
    found = None
    for place, blocks in by_series.items():
        series = book.history.baseline_series[place]
        if not sheet.cells:
            book.title(sheet, column=book.history.settings_of(series).segment)
            sheet.frozen = sheet.at(2, 2)
        if series is book.current:
            worst, earlier = _overview(book, sheet, blocks), len(book.in_view) - 1
            found = WorstStatuses(
                worst.column(-1), worst.column(-1 - earlier, earlier) if earlier else None
            )
        else:
            _mix(book, sheet, place)
            for segment in blocks:
                _detail(book, sheet, segment, blocks[segment])
    return found


def _heading(book: Book, sheet: Sheet, series: BaselineSeries, text: str) -> None:
    if series is not book.current:
        text += " · " + book.words("trend.earlier", baseline=series.baseline.sample.label)
    sheet.page_starts.append(sheet.heading(text).top)


def _overview(book: Book, sheet: Sheet, blocks: _Blocks) -> Ref:
    # A score that is the segment too has no PSI within a segment.
    score = None if book.score == book.segment else book.score
    heading = book.words(
        "segments.score" if score else "segments.highest", score=book.label(score or "")
    )
    headline = _by_segment(book, sheet, book.current, heading).periods
    worst = _by_segment(book, sheet, book.current, book.words("segments.worst")).periods
    _mix(book, sheet, book.results.current)
    for place, (segment, own) in enumerate(blocks.items()):
        figures = _detail(book, sheet, segment, own)
        for column, period in enumerate(book.current.labels):
            # A segment's blocks stand together, and only their statuses are words.
            cells = own[0].at("status", period).to(own[-1].at("status", period))
            found = "Status_no_data"
            for name in reversed([settings.STATUSES[word] for word in _WORST_FIRST]):
                holds = f"ISNUMBER(MATCH({name},{cells},0))" if len(own) > 1 else f"{cells}={name}"
                found = f"IF({holds},{name},{found})"
            word, psi = (
                sheet.put(worst.row(place).column(column), Formula(found), _WORD),
                figures.column(book.all_periods.index(period)),
            )
            shown = psi.row(0) if score else Formula(f"IF(COUNT({psi})>0,MAX({psi}),{word})")
            sheet.put(headline.row(place).column(column), shown, theme.FIGURE)
    formulas.colour_statuses(sheet, worst)
    limits = figures.row(0).column(0).moved(right=-2), figures.row(0).column(0).moved(right=-1)
    heat(
        sheet,
        headline,
        *((f"{cell:$}" for cell in limits) if score else ("Watch_from", "Act_from")),
    )
    return worst


def _by_segment(book: Book, sheet: Sheet, series: BaselineSeries, heading: str) -> PeriodTable:
    _heading(book, sheet, series, heading)
    columns = {
        "segment": (theme.LABEL, 24),
        "baseline_rows": (theme.COUNT.carried, 11),
        "baseline_share": (theme.SHARE, 11),
    }
    found = book.period_table(sheet, len(series.segments), columns, series.labels, _WIDTH)
    for row, segment in zip(found.table, series.segments, strict=True):
        row.set(
            segment=book.sentences.segment(segment),
            baseline_rows=series.baseline.sample.part(segment).size.rows,
            baseline_share=Formula(
                f"{row['baseline_rows']}/MAX(SUM({found.table['baseline_rows']:$}),1)"
            ),
        )
    return found


def _mix(book: Book, sheet: Sheet, place: int) -> None:
    series = book.history.baseline_series[place]
    rows = _by_segment(book, sheet, series, book.words("segments.rows")).periods
    sizes = [p.part(segment).size.rows for segment in series.segments for p in series.periods]
    sheet.fill(rows, sizes, theme.COUNT.carried)
    shares = _by_segment(book, sheet, series, book.words("segments.mix")).periods
    parts = [
        Formula(f"{cell}/MAX(SUM({rows.column(cell.left - rows.left):$r}),1)")
        for cell in rows.cells()
    ]
    sheet.fill(shares, parts, theme.SHARE)
    if own := segment_variable(book.history, series):
        block = workings.write(book).blocks[place, None, own]
        for step, style in (("psi", theme.FIGURE.total), ("status", _WORD)):
            top = sheet.line(book.words(f"segments.mix_{step}"), theme.LABEL.total).top
            cells = sheet.at(top, shares.left, width=shares.width)
            sheet.fill(cells, [block.at(step, period) for period in series.labels], style)
        formulas.colour_statuses(sheet, cells)


def _detail(book: Book, sheet: Sheet, segment: str, own: list[workings.Block]) -> Ref:
    series = own[0].results.series
    _heading(
        book, sheet, series, book.words("segments.detail", segment=book.sentences.segment(segment))
    )
    columns = {
        "variable": (theme.LABEL, 24),
        "watch_from": (theme.NUMBER, 14),
        "act_from": (theme.NUMBER, 11),
    }
    found = book.period_table(sheet, len(own), columns, book.all_periods, _WIDTH)
    for place, (row, block) in enumerate(zip(found.table, own, strict=True)):
        variable = block.results.counts.variable
        watch, act = settings.write(book).limits(variable.name)
        mark = " *" if segment in variable.segment_bins else ""
        row.set(
            variable=book.label(variable.name) + mark,
            watch_from=Formula(watch),
            act_from=Formula(act),
        )
        block.show_psi_or_status(sheet, found.periods.row(place), book.words.tables["status"])
    heat_by_row(sheet, found)
    return found.periods
