"""Review: a row for each breach, then sign-off. It holds no formulas, so it can be sorted."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

from openpyxl.utils.datetime import to_excel

from psi_xl.analysis.review import NOTE_FIELDS, SIGN_OFF_FIELDS, Review, Typed, as_key
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Formula, Ref, Table, words_formula
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book

FIGURE_FIELDS = ("psi", "status", "why")
STATES = ("open", "in_progress", "closed", "accepted")
_KEY = theme.LABEL._replace(format="@")
_TYPED = theme.PROSE.input
_NOTES = {
    "period": (_KEY, 10),
    "variable": (_KEY, 18),
    "segment": (_KEY, 11),
    "psi": (theme.FIGURE.carried, 8),
    "status": (theme.WORD, 11),
    "why": (theme.PROSE, 58),
    "cause": (_TYPED, 28),
    "action": (_TYPED, 28),
    "owner": (_TYPED, 14),
    "due": (theme.DATE.input, 12),
    "state": (_TYPED, 12),
}


@dataclass
class ReviewCells:
    """`breaches` gives the period, variable, segment and status of each row that is a breach."""

    open_actions: Formula
    breaches: list[tuple[str, str, str, str]]


def write(book: Book, review: Review) -> ReviewCells:
    sheet, words, explainer = book.sheet("review"), book.words, book.explainer
    sheet.protected = False
    results = {
        (
            as_key(r.period),
            as_key(r.variable),
            "" if r.segment is None else as_key(explainer.segment(r.segment)),
        ): r
        for r in book.figures.in_force()
    }
    rows = review.rows(results)
    table = sheet.table(max(len(rows), 1), _NOTES, book.headers)
    sheet.frozen = table["psi"].row(0)
    sheet.filtered = table.header("period").to(table.body)
    table.row(0).set()
    for row, (note, result) in zip(table, rows, strict=False):
        row.set(period=note.period, variable=note.variable, segment=note.segment)
        if result:
            why = explainer.why(result) or words("review.no_longer")
            row.set(psi=result.psi, status=words(f"status.{result.status}"), why=why)
        _put_typed(row, NOTE_FIELDS, note.typed)
    formulas.colour_statuses(sheet, table["status"])
    choices = ",".join(words(f"state.{state}") for state in STATES)
    rule = {"type": "list", "formula1": f'"{choices}"', "showErrorMessage": False}
    sheet.validations.append((table["state"], rule))

    sheet.heading(words("review.sign_off"), words("review.sign_off_note"))
    columns = {
        "signed_period": (_KEY, 10),
        "preparer": (_TYPED, 18),
        "prepared_on": (theme.DATE.input, 12),
        "reviewer": (_TYPED, 12),
        "reviewed_on": (theme.DATE.input, 12),
        "comment": (_TYPED, 58),
    }
    signatures = sheet.table(len(review.sign_offs), columns, book.headers)
    for row, sign_off in zip(signatures, review.sign_offs, strict=True):
        row.set(signed_period=sign_off.period)
        _put_typed(row, SIGN_OFF_FIELDS, sign_off.typed)
    breaches = [
        (note.period, note.variable, note.segment, words(f"status.{result.status}"))
        for note, result in rows
        if result and result.is_breach
    ]
    return ReviewCells(_open_actions(book, table), breaches)


def _put_typed(row: Table, fields: Sequence[str], typed: Sequence[Typed]) -> None:
    for key, value in zip(fields, typed, strict=True):
        if isinstance(value, dt.date):
            row.sheet.put(row[key], to_excel(value), theme.DATE.input)  # type: ignore[no-untyped-call]
        elif value is not None:
            row.sheet.put(row[key], value, _TYPED)


def _open_actions(book: Book, table: Table) -> Formula:
    """Through names that take in the header and the row below, so that inserted rows count."""

    def define(name: str, key: str) -> str:
        cells: Ref = table.header(key).to(table[key].moved(down=1))
        table.sheet.define(name, cells)
        return name

    rows, states = define("Review_variables", "variable"), define("Review_states", "state")
    done = (words_formula(book.words(f"state.{state}")) for state in STATES[2:])
    return Formula(f"COUNTA({rows})-1" + "".join(f"-COUNTIF({states},{word})" for word in done))
