"""Binning: one variable's newest period under quantile, width and tree bins. It sets no status."""

from psi_xl.analysis.binnings import METHODS, diagnose
from psi_xl.history.stored import as_count
from psi_xl.kernel.compare import Comparison
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.sheets import lookups

_PANEL = {
    "bin": (theme.LABEL, 22),
    "expected_count": (theme.COUNT, 10),
    "actual_count": (theme.COUNT, 10),
    "contribution": (theme.STEP, 13),
}
# Each variable and method has a row for each of these among the counts.
_ROWS = ("bin", "expected_count", "actual_count")
_NAMES = 3


@tab("binning", 100, "analyst")
def write(book: Book, sheet: Sheet) -> None:
    found = {v.name: methods for v in book.variables if (methods := diagnose(book.history, v))}
    if not found:
        return
    book.title(sheet, period=book.current.labels[-1])
    sheet.frozen, sheet.one_page = sheet.at(2), True
    first = next(r.variable for r in book.results.ranked() if r.variable in found)
    choice = sheet.line(book.label(first), theme.CHOICE)
    sheet.put(choice.moved(right=1), "  ◄ " + book.words("explore.choose_variable"), theme.NOTE)
    sheet.define("Chosen_number", choice)
    sheet.validations.append((choice, {"type": "list", "formula1": "List_of_numbers"}))
    sheet.take()
    most = max(len(each.bins) for methods in found.values() for each in methods.values())
    corner = sheet.take(most + 2)
    sheet.printed = sheet.at(1).to(corner.moved(right=len(METHODS) * len(_PANEL) - 1))
    chosen = lookups.write_list(book, sheet, "number", list(map(book.label, found)))["match"]
    counts = _counts(book, sheet, found, most)
    for place, method in enumerate(METHODS):
        start = f"(({chosen:$}-1)*{len(METHODS)}+{place})*{len(_ROWS)}"
        psi = _panel(
            book, sheet, corner.moved(right=place * len(_PANEL)), method, counts, start, chosen
        )
        book.expected[psi] = found[first][method].steps.psi


def _counts(book: Book, sheet: Sheet, found: dict[str, dict[str, Comparison]], most: int) -> Ref:
    sheet.heading(book.words("binning.counts"))
    cells = sheet.at(sheet.next_row, _NAMES, len(found) * len(METHODS) * len(_ROWS), most)
    for name, methods in found.items():
        for method, each in methods.items():
            top, columns = sheet.take(len(_ROWS)).top, range(_NAMES, _NAMES + len(each.bins))
            sheet.fill(
                sheet.at(top, 1, 1, 2), [book.label(name), book.headers[method]], theme.PLAIN
            )
            labels = each.bins.labels(book.words.tables["bin"], brief=True)
            sheet.fill(sheet.at(top, _NAMES, width=len(labels)), labels, theme.NOTE)
            for row, counts in enumerate((each.steps.expected, each.steps.actual), top + 1):
                sheet.fill_right(
                    row, columns, list(map(as_count, counts.tolist())), theme.COUNT.carried
                )
    return cells


def _panel(
    book: Book, sheet: Sheet, corner: Ref, method: str, counts: Ref, start: str, chosen: Ref
) -> Ref:
    """Returns the cell of its PSI. It stands on top, so no empty rows part it from the bins."""
    whole = sheet.table(
        counts.width + 1, _PANEL, book.headers | {"bin": book.headers[method]}, at=corner
    )
    total, table = whole.row(0).as_total(), whole.row(1, counts.width)
    for place, row in enumerate(table, 1):
        label, expected, actual = (
            f"INDEX({counts:$},{start}+{n},{place})" for n in range(1, len(_ROWS) + 1)
        )
        shares = (
            formulas.share(row[key], f"{total[key]:$r}")
            for key in ("actual_count", "expected_count")
        )
        steps = {
            "expected_count": expected,
            "actual_count": actual,
            "contribution": formulas.term(*shares),
        }
        row.set(
            bin=Formula(f'IF({chosen:$}>0,{label}&"","")'),
            **{key: Formula(f'IF({row["bin"]}="","",{step})') for key, step in steps.items()},
        )
    sums = {key: Formula(f'IF({chosen:$}>0,SUM({table[key]}),"")') for key in list(_PANEL)[1:]}
    total.set(bin=book.words("binning.total"), **sums)
    terms = table["contribution"]
    sheet.highlight(
        table.body, f"{terms.row(0):$c}=MAX({terms:$})", theme.Highlight(theme.INK, bold=True)
    )
    return total["contribution"]
