"""The pack's sheets: every model on one page, a page for each, and the open findings."""

import datetime as dt
import re
from collections.abc import Sequence

from psi_xl.analysis.review import as_date
from psi_xl.errors import some_of
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, sheet_prefix, storable, text_literal
from psi_xl.spreadsheet.charts import Chart, Kind, Series
from psi_xl.spreadsheet.engine import Calculated
from psi_xl.spreadsheet.package import package
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.wording import Words
from psi_xl.workbook.formulas import NONE
from psi_xl.workbook.pack.models import Model

_LIGHTS = ("stability", "data", "discrimination", "calibration")
_LOOKS = {"act": theme.ACT, "watch": theme.WATCH, "stable": theme.GOOD}
_FINDINGS_ON_A_PAGE = 8
_CHART_ROWS = 14
_BARS = "▁▂▃▄▅▆▇█"
# The PSI that fills a bar of the first page's trend, unless one is higher.
_FULL_BAR = 0.25


def build_pack(models: Sequence[Model], words: Words) -> bytes:
    overview, findings = Sheet(words("pack.overview")), Sheet(words("pack.findings"))
    pages: list[Sheet] = []
    for number, model in enumerate(models, 1):
        name = re.sub(r"[\[\]:*?/\\'\s]+", " ", storable(f"{number} {model.model}"))
        pages.append(Sheet(name.encode("utf-16-le")[:62].decode("utf-16-le", "ignore").strip()))
    newest = [_model_page(page, model, words) for page, model in zip(pages, models, strict=True)]
    _overview(overview, list(zip(models, pages, newest, strict=True)), words)
    _open_findings(findings, models, words)
    sheets = [overview, *pages, findings]
    return package(sheets, Calculated.of(sheets), words("pack.title"))


def _status(word: str | None, words: Words) -> str:
    return words(f"status.{word}") if word else NONE


def _colour(sheet: Sheet, cells: Ref, words: Words) -> None:
    for word, look in _LOOKS.items():
        sheet.highlight(
            cells, f"{cells.row(0).column(0)}={text_literal(_status(word, words))}", look
        )


def _marks(model: Model, words: Words) -> str:
    marks = {
        "damaged": model.damage,
        "fails": model.differences and not model.damage,
        "out_of_date": model.out_of_date,
    }
    return words("word.comma").join(words(f"pack.{key}") for key, holds in marks.items() if holds)


def _signed(model: Model, words: Words) -> str:
    name, day = model.sign_off.get("reviewer"), model.sign_off.get("reviewed_on")
    return " ".join(filter(None, (name, day))) or words("pack.unsigned")


def _bars(numbers: Sequence[float | None]) -> str:
    top = max([_FULL_BAR, *filter(None, numbers)])
    return "".join("·" if n is None else _BARS[round(n / top * (len(_BARS) - 1))] for n in numbers)


def _overview(
    sheet: Sheet, models: Sequence[tuple[Model, Sheet, Ref | None]], words: Words
) -> None:
    levels = [model.level for model, _, _ in models]
    note = words(
        "pack.note",
        date=dt.date.today(),
        count=len(models),
        act=levels.count("act"),
        watch=levels.count("watch"),
    )
    sheet.title(words("pack.title"), note)
    columns = {
        "model": (theme.LINK, 22),
        "period": (theme.WORD, 9),
        **dict.fromkeys(_LIGHTS, (theme.WORD, 14)),
        "headline": (theme.LABEL, 10),
        "psi": (theme.FIGURE, 8),
        "trend": (theme.TEXT._replace(color=theme.CURRENT_BAR), 20),
        "open": (theme.COUNT, 9),
        "overdue": (theme.COUNT._replace(format="0;;"), 9),
        "owner": (theme.PROSE, 16),
        "signed": (theme.PROSE, 20),
        "mark": (theme.PROSE, 14),
        "workbook": (theme.PROSE._replace(color=theme.MUTED), 24),
    }
    table = sheet.table(
        len(models), columns, words.headers | words.tables["light"] | words.tables["pack_column"]
    )
    sheet.frozen = table["period"].row(0)
    for row, (model, page, psi) in zip(table, models, strict=True):
        link = f"HYPERLINK({text_literal('#' + sheet_prefix(page.name) + 'A1')},{page.at(1)})"
        row.set(
            model=Formula(link),
            mark=_marks(model, words),
            workbook=f"{model.workbook}\n{(model.sha256 or '')[:16]}…",
        )
        if psi:
            name, numbers = next(iter(model.trend.items()))
            lights = {key: _status(model.lights[key], words) for key in _LIGHTS}
            row.set(period=model.period, headline=name, psi=psi, trend=_bars(numbers), **lights)
            row.set(
                open=len(model.open_findings),
                overdue=model.overdue,
                owner=model.owner,
                signed=_signed(model, words),
            )
    _colour(sheet, table[_LIGHTS[0]].to(table[_LIGHTS[-1]]), words)
    sheet.highlight(table["mark"], f'{table["mark"].row(0)}<>""', theme.ACT)
    sheet.highlight(table["overdue"], f"{table['overdue'].row(0)}>0", theme.ACT)
    sheet.one_page = True


def _model_page(sheet: Sheet, model: Model, words: Words) -> Ref | None:
    """Returns the cell of the newest PSI of its score, or of its first variable."""
    sheet.title(model.model, words("pack.source", workbook=model.workbook, sha256=model.sha256))
    sheet.frozen, sheet.one_page, sheet.widths = sheet.at(2), True, {1: 14, 2: 20, 3: 100}

    def line(
        status: str | None, name: str, text: str | None, style: theme.Style = theme.PROSE
    ) -> Ref:
        cell = sheet.line(status, theme.WORD)
        sheet.put(cell.moved(right=1), name, theme.PROSE._replace(bold=True))
        sheet.put(cell.moved(right=2), text, style)
        return cell

    if marks := _marks(model, words):
        problems = model.damage or "\n".join(model.differences) or words("pack.behind")
        sheet.highlight(line("!", marks, problems), "TRUE", theme.ACT)
    if model.damage:
        return None
    first = line(
        None,
        words.headers["period"],
        words("summary.note", period=model.period, baseline=model.baseline),
    )
    for key in _LIGHTS:
        line(_status(model.lights[key], words), words(f"light.{key}"), None)
    sheet.gap()
    for finding in model.findings[:_FINDINGS_ON_A_PAGE]:
        status = (
            _status(finding["level"], words) if finding["state"] == "open" else finding["remark"]
        )
        written = (
            words(f"written.{key}", value=finding[key])
            for key in ("cause", "action", "owner", "due")
            if finding[key]
        )
        line(
            status,
            finding["id"],
            "\n".join(filter(None, (finding["text"], "".join(written).strip(" ·")))),
        )
    if (more := len(model.findings) - _FINDINGS_ON_A_PAGE) > 0 or not model.findings:
        line(
            None, "", words("pack.more", count=more) if model.findings else words("console.nothing")
        )
    sheet.gap()
    remarks = {
        "column.comment": model.comment,
        "pack_column.signed": _signed(model, words),
        "pack.earlier": some_of(model.earlier, 6),
    }
    for key, text in remarks.items():
        if text:
            line(None, words(key), text)
    _colour(sheet, first.to(sheet.at(sheet.next_row)), words)
    return _trend(sheet, model, words)


def _trend(sheet: Sheet, model: Model, words: Words) -> Ref:
    """The figures stand beside the printed page, and the chart on it."""
    sheet.gap()
    place = sheet.take(_CHART_ROWS, width=3)
    sheet.printed = sheet.at(1).to(place)
    labels = sheet.fill(
        sheet.at(place.top, 6, 1, len(model.periods)),
        model.periods,
        theme.FIGURE.header._replace(fit=True),
    )
    series = []
    for row, ((name, numbers), color) in enumerate(
        zip(model.trend.items(), theme.LINES, strict=False), 1
    ):
        cells = sheet.fill(
            labels.moved(down=row),
            [NONE if n is None else n for n in numbers],
            theme.FIGURE.carried,
        )
        series.append(
            Series(sheet.put(cells.column(0).moved(right=-1), name, theme.LABEL), cells, color)
        )
    has_gap = len(model.periods) < 2 or any(None in numbers for numbers in model.trend.values())
    kind: Kind = "columns" if has_gap else "line"
    # The threshold gives the scale, without which noise would fill the chart.
    limit = sheet.fill(
        labels.moved(down=len(series) + 1), [model.watch] * len(model.periods), theme.FIGURE.carried
    )
    name_cell = sheet.put(limit.column(0).moved(right=-1), words("input.watch"), theme.LABEL)
    limits = [Series(name_cell, limit, theme.MUTED)]
    sheet.charts.append(Chart(kind, place, words("explore.trend"), labels, series, "0.00", limits))
    return series[0].values.column(-1)


def _open_findings(sheet: Sheet, models: Sequence[Model], words: Words) -> None:
    sheet.title(words("pack.findings"), words("pack.findings_note"))
    listed = [(m, f) for m in models for f in m.findings if f["state"] == "open" or f["overdue"]]
    listed.sort(
        key=lambda pair: (
            not pair[1]["overdue"],
            pair[1]["level"],
            as_date(pair[1]["due"]) or dt.date.max,
        )
    )
    columns = {
        "model": (theme.LABEL, 20),
        "finding": (theme.WORD, 9),
        "status": (theme.WORD, 9),
        "headline": (theme.PROSE, 60),
        "action": (theme.PROSE, 30),
        "owner": (theme.PROSE, 14),
        "due": (theme.WORD, 12),
        "remark": (theme.PROSE, 24),
        "workbook": (theme.PROSE._replace(color=theme.MUTED), 22),
    }
    headers = (
        words.headers
        | words.tables["pack_column"]
        | {"headline": words("review.why"), "remark": words("review.remark")}
    )
    table = sheet.table(max(len(listed), 1), columns, headers)
    sheet.frozen = table["finding"].row(0)
    for row, (model, finding) in zip(table, listed, strict=False):
        own = {key: finding[key] for key in ("headline", "action", "owner", "due", "remark")}
        row.set(
            model=model.model,
            finding=finding["id"],
            status=_status(finding["level"], words),
            workbook=model.workbook,
            **own,
        )
        if finding["overdue"]:
            sheet.highlight(row["due"], "TRUE", theme.ACT)
    _colour(sheet, table["status"], words)
