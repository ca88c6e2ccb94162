"""The monitoring workbook: write its sheets, calculate them, check them, seal them."""

import pkgutil
from importlib import import_module

from psi_xl.analysis.results import Results
from psi_xl.analysis.review import Review
from psi_xl.errors import PsiXlError
from psi_xl.history.embedding import Values
from psi_xl.history.stored import FORMAT
from psi_xl.spreadsheet.cells import Ref
from psi_xl.spreadsheet.engine import Calculated, is_same
from psi_xl.spreadsheet.package import package
from psi_xl.spreadsheet.sheet import without_cycle_collection
from psi_xl.workbook import sheets as sheet_modules
from psi_xl.workbook.agreement import disagreements
from psi_xl.workbook.book import Book, Tab
from psi_xl.workbook.record import TYPED_IN, Layout, Place, Record, ValueCells, record_sheet
from psi_xl.workbook.seal import checksums_of, seal, sums_of
from psi_xl.workbook.sheets import review, settings, sign_off, summary, values, workings


def _tabs() -> list[Tab[object]]:
    """Each module of `sheets` declares one, as `write`."""
    names = (module.name for module in pkgutil.iter_modules(sheet_modules.__path__))
    tabs = (import_module(f"{sheet_modules.__name__}.{name}").write for name in names)
    return sorted(tabs, key=lambda tab: tab.place)


@without_cycle_collection()
def build_workbook(results: Results, embedded: Values, notes: Review) -> bytes:
    book, tabs = Book(results, embedded, notes), _tabs()
    for tab in tabs:
        tab(book)
        # Later sheets list the earlier ones in this order.
        book.sheets = {t.key: book.sheets[t.key] for t in tabs if t.key in book.sheets}
    layout = _layout(book)
    sheets = [*book.sheets.values(), record_sheet(Record(FORMAT, book.history, layout), book.words)]
    calculated = Calculated.of(sheets)
    for cell, problem in disagreements(results, layout, calculated):
        raise PsiXlError(f"Nothing was written, because a formula is wrong. {cell}: {problem}.")
    for cell, right in book.expected.items():
        if not is_same(shown := calculated.values(cell)[0], right):
            raise PsiXlError(f"Nothing was written, because {cell} is {shown!r}, not {right!r}.")
    return package(sheets, calculated, book.words("word.report"))


def _place(cell: Ref) -> Place:
    return cell.top, cell.left


def _layout(book: Book) -> Layout:
    inputs, worked, sheets = settings.write(book), workings.write(book), book.sheets
    counts = {"workings": worked.counted_by_formulas}
    return Layout(
        sheets={key: sheet.name for key, sheet in sheets.items()},
        names={name: cells for sheet in sheets.values() for name, cells in sheet.names.items()},
        inputs={key: _place(cell) for key, cell in inputs.inputs.items()},
        thresholds={
            name: (_place(row["own_watch"]), _place(row["own_act"]))
            for name, row in inputs.by_variable.items()
        },
        statuses=book.words.tables["status"],
        review_headers={
            key: review.headers(book)[key] for key in (*review.COLUMNS, *sign_off.COLUMNS)
        },
        period_columns=worked.columns,
        figures=book.figure_cells,
        embedded=list(book.values),
        values=[
            ValueCells(
                key,
                name,
                _place(found.cells),
                found.cells.height,
                found.ordinary,
                sums_of(found.numbers),
            )
            for (key, name), found in values.write(book).items()
        ],
        seals={
            key: seal(sheet, counts.get(key, {}))
            for key, sheet in sheets.items()
            if key not in TYPED_IN
        },
        review_rows=review.write(book).recorded,
        comment=_place(summary.write(book)),
        review_checksums=checksums_of([sheets[key] for key in TYPED_IN]),
        charts=sum(len(sheet.charts) for sheet in sheets.values()),
    )
