"""Performance: bad rate, KS, AUC and Gini by period, beside the score's PSI."""

from psi_xl.history.stored import BASELINE, Performance
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.charts import Chart, Kind, Series
from psi_xl.spreadsheet.grid import Formula
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets.workings import Workings

_CHART_ROWS = 16


def write(book: Book, workings: Workings) -> None:
    if not book.settings.target:
        return
    words, track = book.words, book.track
    samples = track.samples
    has_auc = any(p.performance and p.performance.auc is not None for p in samples.values())
    direction = (
        "no_score" if not has_auc else "high_is_good" if track.high_is_good else "high_is_bad"
    )
    sheet = book.sheet(
        "performance", target=book.settings.target, direction=words(f"performance.{direction}")
    )
    columns = {
        "period": (theme.LABEL, 14),
        "rows": (theme.COUNT.carried, 11),
        **({"score_psi": (theme.FIGURE, 10), "status": (theme.WORD, 13)} if book.score else {}),
        "known_rows": (theme.COUNT.carried, 12),
        **({"known": (theme.COUNT.carried, 12)} if book.settings.weight else {}),
        "bad": (theme.COUNT.carried, 11),
        "bad_rate": (theme.SHARE, 11),
        **(
            {
                "ks": (theme.FIGURE.carried, 10),
                "auc": (theme.FIGURE.carried, 10),
                "gini": (theme.FIGURE, 10),
            }
            if has_auc
            else {}
        ),
        "remark": (theme.PROSE, 60),
    }
    headers = book.headers | {"status": book.headers["score_status"]}
    table = sheet.table(len(samples), columns, headers)
    sheet.frozen = table["rows"].row(0)
    for row, (key, sample) in zip(table, samples.items(), strict=True):
        found, rows = sample.performance or Performance(), sample.whole.size.rows
        row.set(period=key or words("word.baseline"), rows=rows, known_rows=found.known_rows)
        if book.score and key != BASELINE:
            block = workings.of(book.score)
            row.set(score_psi=block.at("psi", key), status=block.at("status", key))
        if not found.known:
            row["remark"] = words("performance.no_outcomes")
            continue
        known = row["known" if book.settings.weight else "known_rows"]
        row.set(known=found.known, bad=found.bad, bad_rate=Formula(f"{row['bad']}/{known}"))
        if found.auc is not None:
            row.set(ks=found.ks, auc=track.oriented(found.auc), gini=Formula(f"2*{row['auc']}-1"))
        if has_auc and found.auc is None:
            row["remark"] = words("performance.one_outcome")
        elif found.known_rows < rows:
            row["remark"] = words(
                "performance.partly_known", share=f"{found.known_rows / rows:.0%}"
            )
    if book.score:
        formulas.colour_statuses(sheet, table["status"])
    sheet.take()
    sheet.one_page = True
    place = sheet.take(_CHART_ROWS, width=table.body.width)
    half = place.width - 4 if has_auc else place.width
    rate = [Series(table.header("bad_rate"), table["bad_rate"], theme.CURRENT_BAR)]
    sheet.charts.append(
        Chart(
            "columns",
            place.column(0, half),
            book.headers["bad_rate"],
            table["period"],
            rate,
            "0.0%",
        )
    )
    if has_auc:
        series = [
            Series(table.header(key), table[key], color)
            for key, color in zip(("auc", "gini", "ks"), theme.LINES, strict=False)
        ]
        kind: Kind = "line" if book.history.dated else "columns"
        sheet.charts.append(
            Chart(
                kind,
                place.column(half, 4),
                words("performance.chart"),
                table["period"],
                series,
                "0.00",
            )
        )
