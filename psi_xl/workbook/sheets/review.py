"""Review: a row for each recorded breach. It holds no formulas and no other table, so it sorts."""

from dataclasses import dataclass

from psi_xl.analysis.review import NOTE_FIELDS, as_key
from psi_xl.history.stored import Breach
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, words_formula
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.typed_cells import KEY, TYPED, put_typed

_STATES = ("open", "in_progress", "closed", "accepted")
COLUMNS = {
    "period": (KEY, 10),
    "variable": (KEY, 18),
    "segment": (KEY, 11),
    "psi": (theme.FIGURE.carried, 8),
    "status": (theme.WORD, 11),
    "why": (theme.PROSE, 58),
    "cause": (TYPED, 28),
    "action": (TYPED, 28),
    "owner": (TYPED, 14),
    "due": (theme.DATE.input, 12),
    "state": (TYPED, 12),
}


@dataclass
class ReviewCells:
    """`breaches` gives the period, variable, segment and status of each recorded row."""

    open_actions: Formula
    breaches: list[tuple[str, str, str, str]]


@tab("review", 20, "analyst")
def write(book: Book, sheet: Sheet) -> ReviewCells:
    words = book.words
    book.title(sheet)
    sheet.protected = False
    rows = book.review.rows({_key(book, breach): breach for breach in book.history.breaches})
    table = sheet.table(max(len(rows), 1), COLUMNS, book.headers)
    sheet.frozen = table["psi"].row(0)
    sheet.filtered = table.header("period").to(table.body)
    table.row(0).set()
    for row, (note, breach) in zip(table, rows, strict=False):
        row.set(period=note.period, variable=note.variable, segment=note.segment)
        if breach:
            row.set(psi=breach.psi, status=words(f"status.{breach.status}"), why=_why(book, breach))
        put_typed(row, NOTE_FIELDS, note.typed)
    formulas.colour_statuses(sheet, table["status"])
    choices = ",".join(words(f"state.{state}") for state in _STATES)
    rule = {"type": "list", "formula1": f'"{choices}"', "showErrorMessage": False}
    sheet.validations.append((table["state"], rule))
    breaches = [(*_key(book, b), words(f"status.{b.status}")) for b in book.history.breaches]
    return ReviewCells(_open_actions(book, table), breaches)


def _key(book: Book, breach: Breach) -> tuple[str, str, str]:
    segment = "" if breach.segment is None else book.sentences.segment(breach.segment)
    return as_key(breach.period), as_key(breach.variable), as_key(segment)


def _why(book: Book, breach: Breach) -> str:
    """Under the newest baseline by which it is a breach."""
    for place in reversed(range(len(book.history.baseline_series))):
        found = book.results.by_key.get((place, breach.segment, breach.variable))
        if (
            found
            and breach.period in found.counts.labels
            and (why := book.sentences.why(found.at(breach.period)))
        ):
            return why
    return book.words("review.no_longer")


def _open_actions(book: Book, table: Table) -> Formula:
    """Through names that take in the header and the row below, so that inserted rows count."""

    def define(name: str, key: str) -> str:
        table.sheet.define(name, table.header(key).to(table[key].moved(down=1)))
        return name

    rows, states = define("Review_variables", "variable"), define("Review_states", "state")
    done = (words_formula(book.words(f"state.{state}")) for state in _STATES[2:])
    return Formula(f"COUNTA({rows})-1" + "".join(f"-COUNTIF({states},{word})" for word in done))
