"""Performance: bad rate, KS, AUC and Gini by period, beside the score's PSI."""

from psi_xl.analysis.performance import Measured, measured_samples
from psi_xl.history.stored import BASELINE
from psi_xl.sources.population import match_column
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula
from psi_xl.spreadsheet.charts import Chart, Kind, Series
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.sheets import workings

_CHART_ROWS = 16


@tab("performance", 80, "analyst")
def write(book: Book, sheet: Sheet) -> None:
    if not (samples := list(measured_samples(book.history))):
        return
    words, series = book.words, samples[-1].series
    settings, has_auc = book.history.settings_of(series), any(s.auc is not None for s in samples)
    direction = (
        "no_score" if not has_auc else "high_is_good" if series.high_is_good else "high_is_bad"
    )
    book.title(sheet, target=settings.target, direction=words(f"performance.{direction}"))
    measured = theme.FIGURE.carried, 10
    columns = {
        "period": (theme.LABEL, 14),
        "rows": (theme.COUNT.carried, 11),
        **({"score_psi": (theme.FIGURE, 10), "status": (theme.WORD, 13)} if settings.score else {}),
        "known_rows": (theme.COUNT.carried, 12),
        **({"known": (theme.COUNT.carried, 12)} if settings.weight else {}),
        "bad": (theme.COUNT.carried, 11),
        "bad_rate": (theme.SHARE, 11),
        **({"ks": measured, "auc": measured, "gini": (theme.FIGURE, 10)} if has_auc else {}),
        "remark": (theme.PROSE, 60),
    }
    table = sheet.table(
        len(samples), columns, book.headers | {"status": book.headers["score_status"]}
    )
    sheet.frozen = table["rows"].row(0)
    for row, sample in zip(table, samples, strict=True):
        label = sample.key or words("word.baseline")
        if sample.key == BASELINE and samples[0].series is not series:
            label += f" {sample.sample.label}"
        row.set(period=label, rows=sample.sample.whole.size.rows)
        _stability(book, row, sample)
        _outcomes(book, row, sample)
    if settings.score:
        formulas.colour_statuses(sheet, table["status"])
    _charts(book, sheet, table)


def _stability(book: Book, row: Table, sample: Measured) -> None:
    names = [variable.name for variable in sample.series.baseline.variables]
    score = match_column(book.history.settings_of(sample.series).score or "", names)
    if score and sample.key != BASELINE:
        block = workings.write(book).blocks[sample.place, None, score]
        row.set(score_psi=block.at("psi", sample.key), status=block.at("status", sample.key))


def _outcomes(book: Book, row: Table, sample: Measured) -> None:
    found, whole, words = sample.performance, sample.sample.whole, book.words
    row.set(known_rows=found.known_rows)
    if not found.known:
        row["remark"] = words(
            "status.too few rows" if whole.withheld else "performance.no_outcomes"
        )
        return
    known = row["known" if "known" in row.styles else "known_rows"]
    row.set(known=found.known, bad=found.bad, bad_rate=Formula(f"{row['bad']}/{known}"))
    if sample.auc is not None:
        row.set(ks=found.ks, auc=sample.auc, gini=Formula(f"2*{row['auc']}-1"))
    if "auc" in row.styles and sample.auc is None:
        row["remark"] = words("performance.one_outcome")
    elif found.known_rows < whole.size.rows:
        row["remark"] = words(
            "performance.partly_known", share=f"{found.known_rows / whole.size.rows:.0%}"
        )


def _charts(book: Book, sheet: Sheet, table: Table) -> None:
    sheet.take()
    sheet.one_page = True
    place, periods = sheet.take(_CHART_ROWS, width=table.body.width), table["period"]
    half = place.width - 4 if "auc" in table.styles else place.width
    rate = [Series(table.header("bad_rate"), table["bad_rate"], theme.CURRENT_BAR)]
    sheet.charts.append(
        Chart("columns", place.column(0, half), book.headers["bad_rate"], periods, rate, "0.0%")
    )
    if "auc" in table.styles:
        colors = zip(("auc", "gini", "ks"), theme.LINES, strict=False)
        series = [Series(table.header(key), table[key], color) for key, color in colors]
        kind: Kind = "line" if book.history.dated else "columns"
        title = book.words("performance.chart")
        sheet.charts.append(Chart(kind, place.column(half, 4), title, periods, series, "0.00"))
