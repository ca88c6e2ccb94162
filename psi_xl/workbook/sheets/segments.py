"""Segments: for each segment column the mix, then each segment against its own baseline."""

from collections.abc import Sequence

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


@tab("segments", 60, "analyst")
def write(book: Book, sheet: Sheet) -> None:
    by_column: dict[tuple[int, str], _Blocks] = {}
    for (place, segment, _), block in workings.write(book).blocks.items():
        if segment is not None:
            column = book.history.segment_column(block.results.series, segment)
            by_column.setdefault((place, column), {}).setdefault(segment, []).append(block)
    for (place, column), blocks in by_column.items():
        series = book.history.baseline_series[place]
        if not sheet.cells:
            book.title(sheet, column=", ".join(book.history.settings_of(series).segments))
            sheet.frozen = sheet.at(2, 2)
        if series is book.current:
            _overview(book, sheet, column, blocks)
        _mix(book, sheet, place, column, list(blocks))
        for segment in blocks:
            _detail(book, sheet, segment, blocks[segment])


def _heading(book: Book, sheet: Sheet, series: BaselineSeries, text: str) -> None:
    if series is not book.current:
        text += " · " + book.words("trend.earlier", baseline=series.baseline.sample.label)
    sheet.page_starts.append(sheet.heading(text).top)


def _overview(book: Book, sheet: Sheet, column: str, blocks: _Blocks) -> None:
    labels, worked = book.current.labels, workings.write(book)
    recent = workings.recent_periods(book.current)
    # A score that is the segment too has no PSI within a segment.
    if book.score and book.score != column:
        heading = book.words("segments.score", score=book.label(book.score))
        figures = _by_segment(book, sheet, book.current, list(blocks), heading).periods
        scores = (worked.blocks[worked.current, segment, book.score] for segment in blocks)
        sheet.fill(
            figures, [block.psi_or_status(p) for block in scores for p in labels], theme.FIGURE
        )
        heat(sheet, figures, *_limits(book, sheet, figures))
    worst = _by_segment(
        book, sheet, book.current, list(blocks), book.words("segments.worst"), recent
    ).periods
    sheet.fill(worst, [_worst(own, period) for own in blocks.values() for period in recent], _WORD)
    formulas.colour_statuses(sheet, worst)


def _limits(book: Book, sheet: Sheet, figures: Ref) -> list[str]:
    """A colour scale takes no cell of another sheet."""
    row = sheet.line(book.words("segments.limits"), theme.LABEL).top
    limits = list(map(Formula, settings.write(book).limits(str(book.score))))
    return [
        f"{cell:$}" for cell in sheet.fill(sheet.at(row, 2, 1, 2), limits, theme.NUMBER).cells()
    ]


def _worst(own: list[workings.Block], period: str) -> Formula:
    # A segment's blocks stand together, and only their statuses are words.
    cells, found = own[0].at("status", period).to(own[-1].at("status", period)), "Status_no_data"
    for name in reversed([settings.STATUSES[word] for word in _WORST_FIRST]):
        holds = f"ISNUMBER(MATCH({name},{cells},0))" if len(own) > 1 else f"{cells}={name}"
        found = f"IF({holds},{name},{found})"
    return Formula(found)


def _by_segment(
    book: Book,
    sheet: Sheet,
    series: BaselineSeries,
    segments: list[str],
    heading: str,
    labels: Sequence[str] = (),
) -> PeriodTable:
    _heading(book, sheet, series, heading)
    columns = {
        "segment": (theme.LABEL, 24),
        "baseline_rows": (theme.COUNT.carried, 11),
        "baseline_share": (theme.SHARE, 11),
    }
    found = book.period_table(sheet, len(segments), columns, labels or series.labels, _WIDTH)
    total = f"MAX(SUM({found.table['baseline_rows']:$}),1)"
    for row, segment in zip(found.table, segments, strict=True):
        row.set(
            segment=book.sentences.segment(segment),
            baseline_rows=series.baseline.sample.part(segment).size.rows,
            baseline_share=Formula(f"{row['baseline_rows']}/{total}"),
        )
    return found


def _mix(book: Book, sheet: Sheet, place: int, column: str, segments: list[str]) -> None:
    series = book.history.baseline_series[place]
    rows = _by_segment(book, sheet, series, segments, book.words("segments.rows")).periods
    sizes = [p.part(segment).size.rows for segment in segments for p in series.periods]
    sheet.fill(rows, sizes, theme.COUNT.carried)
    shares = _by_segment(book, sheet, series, segments, book.words("segments.mix")).periods
    parts = [
        Formula(f"{cell}/MAX(SUM({rows.column(cell.left - rows.left):$r}),1)")
        for cell in rows.cells()
    ]
    sheet.fill(shares, parts, theme.SHARE)
    if block := workings.write(book).blocks.get((place, None, column)):
        for step, style in (("psi", theme.FIGURE.total), ("status", _WORD)):
            top = sheet.line(book.words(f"segments.mix_{step}"), theme.LABEL.total).top
            cells = sheet.at(top, shares.left, width=shares.width)
            sheet.fill(cells, [block.at(step, period) for period in series.labels], style)
        formulas.colour_statuses(sheet, cells)


def _detail(book: Book, sheet: Sheet, segment: str, own: list[workings.Block]) -> None:
    series = own[0].results.series
    _heading(
        book, sheet, series, book.words("segments.detail", segment=book.sentences.segment(segment))
    )
    columns = {
        "variable": (theme.LABEL, 24),
        "watch_from": (theme.NUMBER, 14),
        "act_from": (theme.NUMBER, 11),
    }
    labels = workings.recent_periods(series)
    found = book.period_table(sheet, len(own), columns, labels, _WIDTH)
    for row, block in zip(found.table, own, strict=True):
        variable = block.results.counts.variable
        watch, act = settings.write(book).limits(variable.name)
        mark = " *" if segment in variable.segment_bins else ""
        row.set(
            variable=book.label(variable.name) + mark,
            watch_from=Formula(watch),
            act_from=Formula(act),
        )
    sheet.fill(
        found.periods, [block.psi_or_status(p) for block in own for p in labels], theme.FIGURE
    )
    heat_by_row(sheet, found)
