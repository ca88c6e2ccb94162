"""Segments: the mix, then each segment against its own baseline."""

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Formula, Ref, Sheet
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets.heat import heat, heat_by_row
from psi_xl.workbook.sheets.settings import SettingsCells
from psi_xl.workbook.sheets.workings import Block, Workings

_WIDTH = 14
_WORD = theme.WORD._replace(align="right")
_SEGMENT = {"segment": (theme.LABEL, 24), "baseline_rows": (theme.COUNT, 11)}
_WORST_FIRST = (
    "Status_act",
    "Status_watch",
    "Status_new_segment",
    "Status_too_few",
    "Status_stable",
)


def write(book: Book, workings: Workings, settings: SettingsCells, lookups: Sheet) -> Ref | None:
    """Returns each segment's worst status in the newest period."""
    blocks = {
        segment: [
            b
            for (track, s, _), b in workings.blocks.items()
            if (track, s) == (workings.current, segment)
        ]
        for segment in book.track.segments
    }
    if not any(blocks.values()):
        return None
    sheet, words = book.sheet("segments", column=book.settings.segment), book.words
    sheet.heading(
        words(
            "segments.score" if book.score else "segments.highest",
            score=book.label(book.score or ""),
        )
    )
    highest = _by_segment(book, sheet, blocks)
    sheet.frozen = highest.row(0).column(0)
    sheet.heading(words("segments.worst"))
    worst = _by_segment(book, sheet, blocks)
    _mix(book, sheet, workings, blocks)
    for place, (segment, own) in enumerate(blocks.items()):
        figures = _detail(book, sheet, settings, segment, own)
        statuses = _statuses(book, lookups, segment, own)
        for column in range(highest.width):
            word = worst.row(place).column(column)
            found = "Status_no_data"
            for name in reversed(_WORST_FIRST):
                found = f"IF({formulas.how_many(statuses.column(column), name)}>0,{name},{found})"
            sheet.put(word, Formula(found), _WORD)
            psi = figures.column(column)
            shown = psi.row(0) if book.score else Formula(f"IF(COUNT({psi})>0,MAX({psi}),{word})")
            sheet.put(highest.row(place).column(column), shown, theme.FIGURE)
    formulas.colour_statuses(sheet, worst)
    if book.score:
        own_limits = figures.row(0).column(0)
        heat(sheet, highest, f"{own_limits.moved(right=-2):$}", f"{own_limits.moved(right=-1):$}")
    else:
        heat(sheet, highest, "Watch_from", "Act_from")
    return worst.column(-1)


def _by_segment(book: Book, sheet: Sheet, blocks: dict[str, list[Block]]) -> Ref:
    columns = {**_SEGMENT, "baseline_share": (theme.SHARE, 11)}
    found = book.period_table(sheet, len(blocks), columns, width=_WIDTH)
    for row, segment in zip(found.table, blocks, strict=True):
        rows = row["baseline_rows"]
        row.set(
            segment=book.explainer.segment(segment),
            baseline_share=Formula(f"{rows}/SUM({found.table['baseline_rows']:$})"),
        )
        sheet.put(rows, book.track.baseline.sample.part(segment).size.rows, theme.COUNT.carried)
    return found.periods


def _mix(book: Book, sheet: Sheet, workings: Workings, blocks: dict[str, list[Block]]) -> None:
    sheet.page_starts.append(sheet.heading(book.words("segments.rows")).top)
    rows = _by_segment(book, sheet, blocks)
    sizes = [p.part(segment).size.rows for segment in blocks for p in book.track.periods]
    sheet.fill(rows, sizes, theme.COUNT.carried)
    sheet.page_starts.append(sheet.heading(book.words("segments.mix")).top)
    shares = _by_segment(book, sheet, blocks)
    by_key = [
        Formula(f"{cell}/SUM({rows.column(cell.left - rows.left):$r})") for cell in rows.cells()
    ]
    sheet.fill(shares, by_key, theme.SHARE)
    if own := book.segment:
        for step, style in (("psi", theme.FIGURE.total), ("status", _WORD)):
            top = sheet.line(book.words(f"segments.mix_{step}"), theme.LABEL.total).top
            cells = sheet.at(top, shares.left, width=shares.width)
            sheet.fill(cells, [workings.of(own).at(step, p) for p in book.track.labels], style)
        formulas.colour_statuses(sheet, cells)


def _detail(
    book: Book, sheet: Sheet, settings: SettingsCells, segment: str, own: list[Block]
) -> Ref:
    heading = book.words("segments.detail", segment=book.explainer.segment(segment))
    sheet.page_starts.append(sheet.heading(heading).top)
    columns = {
        "variable": (theme.LABEL, 24),
        "watch_from": (theme.NUMBER, 11),
        "act_from": (theme.NUMBER, 11),
    }
    found = book.period_table(sheet, len(own), columns, width=_WIDTH)
    for place, (row, block) in enumerate(zip(found.table, own, strict=True)):
        watch, act = settings.limits(block.variable.name)
        row.set(
            variable=book.label(block.variable.name),
            watch_from=Formula(watch),
            act_from=Formula(act),
        )
        pairs = [(block.at("psi", p), block.at("status", p)) for p in book.track.labels]
        by_key = [
            Formula(f"IF(AND(ISNUMBER({psi}),{word}<>Status_too_few),{psi},{word})")
            for psi, word in pairs
        ]
        sheet.fill(found.periods.row(place), by_key, theme.FIGURE)
    heat_by_row(sheet, found)
    return found.periods


def _statuses(book: Book, lookups: Sheet, segment: str, own: list[Block]) -> Ref:
    lookups.heading(book.words("lookups.statuses", segment=book.explainer.segment(segment)))
    found = book.period_table(lookups, len(own), {"variable": (theme.LABEL, 24)})
    lookups.fill(found.table["variable"], [book.label(b.variable.name) for b in own], theme.LABEL)
    cells = [block.at("status", period) for block in own for period in book.track.labels]
    return lookups.fill(found.periods, cells, theme.WORD)
