"""Binning: the newest period under quantile, width and tree bins. A diagnosis, with no status."""

from psi_xl.analysis.binnings import METHODS, diagnose
from psi_xl.kernel.compare import Comparison
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.sheets import workings

_PANEL = {
    "bin": (theme.LABEL, 22),
    "expected_count": (theme.COUNT.carried, 11),
    "actual_count": (theme.COUNT.carried, 11),
    "expected_share": (theme.SHARE, 11),
    "actual_share": (theme.SHARE, 11),
    "contribution": (theme.STEP, 14),
}


@tab("binning", 100, "analyst")
def write(book: Book, sheet: Sheet) -> None:
    found = {v.name: methods for v in book.variables if (methods := diagnose(book.history, v))}
    if not found:
        return
    book.title(sheet, period=book.current.labels[-1])
    columns = {
        "variable": (theme.LABEL, 22),
        "monitored": (theme.FIGURE, 11),
        **dict.fromkeys(METHODS, (theme.FIGURE, 10)),
        "tree_share": (theme.SHARE, 12),
        "tree_top": (theme.LABEL, 22),
    }
    overview = sheet.table(len(found), columns, book.headers)
    sheet.frozen = sheet.at(2)
    sheet.printed = sheet.at(1).to(overview.body.column(-1).moved(right=6))
    for row, (name, methods) in zip(overview, found.items(), strict=True):
        row.set(variable=book.label(name), monitored=workings.write(book).of(name).newest("psi"))
        sheet.heading(book.label(name))
        corner = sheet.take(max(len(each.bins) for each in methods.values()) + 2)
        for place, (method, comparison) in enumerate(methods.items()):
            panel, psi = _panel(book, sheet, corner.moved(right=place * len(_PANEL)), comparison)
            sheet.put(panel.header("bin"), book.headers[method], theme.TEXT.header)
            row[method] = psi
        terms = panel["contribution"]
        row["tree_share"] = Formula(f"IF({psi}>0,MAX({terms})/{psi},0)")
        places = f"ROW({terms})-ROW({terms.row(0)})+1"
        top = panel["bin"].pick(
            formulas.figure("top_place", {"terms": terms, "places": places}), ""
        )
        sheet.put_array(row["tree_top"], top, theme.LABEL)


def _panel(book: Book, sheet: Sheet, corner: Ref, comparison: Comparison) -> tuple[Table, Ref]:
    labels = comparison.bins.labels(book.words.tables["bin"], brief=True)
    whole = sheet.table(len(labels) + 1, _PANEL, book.headers, at=corner)
    table, total = whole.row(0, len(labels)), whole.row(-1).as_total()
    counts = comparison.steps.expected.tolist(), comparison.steps.actual.tolist()
    for row, label, expected, actual in zip(table, labels, *counts, strict=True):
        row.set(
            bin=label,
            expected_count=expected,
            actual_count=actual,
            expected_share=formulas.share(row["expected_count"], f"{total['expected_count']:$r}"),
            actual_share=formulas.share(row["actual_count"], f"{total['actual_count']:$r}"),
            contribution=formulas.term(row["actual_share"], row["expected_share"]),
        )
    total.styles = {key: style._replace(color=theme.INK) for key, style in total.styles.items()}
    sums = ("expected_count", "actual_count", "contribution")
    total.set(bin=book.words("word.total"), **{key: Formula(f"SUM({table[key]})") for key in sums})
    return table, total["contribution"]
