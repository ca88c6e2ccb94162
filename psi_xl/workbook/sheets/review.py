"""Review: a row for each finding. It holds no formulas and no other table, so it sorts."""

import datetime as dt
from dataclasses import dataclass

from psi_xl.analysis.review import DONE, NOTE_FIELDS, Note, Reviewed, as_key
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, words_formula
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book, tab
from psi_xl.workbook.typed_cells import KEY, TYPED, put_typed

COLUMNS = {
    "finding": (KEY._replace(bold=True), 9),
    "status": (theme.WORD, 9),
    "period": (KEY, 10),
    "variable": (KEY, 16),
    "segment": (KEY._replace(fit=False), 14),
    "why": (theme.PROSE, 62),
    "psi": (theme.FIGURE.carried, 8),
    "remark": (theme.PROSE, 18),
    "cause": (TYPED, 26),
    "action": (TYPED, 26),
    "owner": (TYPED, 13),
    "due": (theme.DATE.input, 12),
    "state": (TYPED, 12),
    "accepted_until": (theme.DATE.input, 12),
    "accepted_up_to": (theme.NUMBER.input, 11),
}
# The columns that the Summary reads, each under the name Review_<key>.
_NAMED = ("finding", "remark", *NOTE_FIELDS)


@dataclass
class ReviewCells:
    """`recorded` says what each finding's row holds."""

    open_actions: Formula
    recorded: list[dict[str, str]]


def headers(book: Book) -> dict[str, str]:
    return book.headers | {
        key: book.words(f"review.{key}") for key in ("period", "segment", "why", "remark")
    }


@tab("review", 20, "analyst")
def write(book: Book, sheet: Sheet) -> ReviewCells:
    words = book.words
    book.title(sheet)
    sheet.protected = False
    listed = [each for each in book.reviewed if each.finding.in_review or each.notes]
    known = {each.finding.id for each in listed}
    rows: list[tuple[Reviewed | None, Note]] = [
        (each, note) for each in listed for note in each.notes or [Note("")]
    ]
    rows += [(None, note) for note in book.review.notes if note.finding not in known]
    table = sheet.table(max(len(rows), 1), COLUMNS, headers(book))
    sheet.frozen, sheet.filtered = table["status"].row(0), table.header("finding").to(table.body)
    table.row(0).set()
    for row, (each, note) in zip(table, rows, strict=False):
        if each:
            _finding(book, row, each)
        else:
            shown = {key: note[key] for key in COLUMNS if key not in NOTE_FIELDS}
            row.set(**{key: str(v) if isinstance(v, dt.date) else v for key, v in shown.items()})
            row["remark"] = words("remark.own")
        typed = {key: note[key] for key in NOTE_FIELDS}
        typed |= {"state": words(f"state.{note.state}")} if note.state else {}
        put_typed(row, NOTE_FIELDS, list(typed.values()))
    formulas.colour_statuses(sheet, table["status"])
    done = [words_formula(words(f"state.{state}")) for state in DONE]
    due, state = (f"{table[key].row(0):$c}" for key in ("due", "state"))
    is_open = ",".join(f"{state}<>{word}" for word in done)
    sheet.highlight(
        table["due"],
        f"AND(ISNUMBER({due}),{due}<TODAY(),{is_open})",
        theme.ACT._replace(format='"! "yyyy\\-mm\\-dd'),
    )
    choices = ",".join(words.tables["state"].values())
    rule = {"type": "list", "formula1": f'"{choices}"', "showErrorMessage": False}
    sheet.validations.append((table["state"], rule))
    for key in _NAMED:
        # With the header and the row below, so that inserted rows count.
        sheet.define(f"Review_{key}", table.header(key).to(table[key].moved(down=1)))
    recorded = [
        {"finding": e.finding.id, "status": words(f"status.{e.finding.cause.level}")}
        for e in listed
    ]
    return ReviewCells(_open_actions(done), recorded)


def _finding(book: Book, row: Table, each: Reviewed) -> None:
    finding, cause = each.finding, each.finding.cause
    row.set(
        finding=finding.id,
        status=book.words(f"status.{cause.level}"),
        period=as_key(finding.since),
        variable=as_key(cause.variable or ""),
        segment=book.text.where(cause).strip(),
        why=book.text.text(finding),
        psi=cause.psi,
        remark=book.text.remark(each),
    )


def _open_actions(done: list[Formula]) -> Formula:
    """The rows that are neither closed nor accepted."""
    settled = "".join(f"-COUNTIF(Review_state,{word})" for word in done)
    by_terms = '(Review_state="")*((Review_accepted_until<>"")+(Review_accepted_up_to<>"")>0)'
    return Formula(f"COUNTA(Review_remark)-1{settled}-SUMPRODUCT({by_terms})")


def what_was_typed(book: Book, finding: str) -> Formula:
    """What the owner wrote in a finding's first row, as one line. It follows what is typed."""

    def cell(key: str) -> str:
        return f"INDEX(Review_{key},MATCH({words_formula(finding)},Review_finding,0))"

    def part(key: str) -> str:
        value = cell(key)
        if key in ("due", "accepted_until"):
            day = f'YEAR({value})&"-"&RIGHT(100+MONTH({value}),2)&"-"&RIGHT(100+DAY({value}),2)'
            value = f"IF(ISNUMBER({value}),{day},{value})"
        return f'IF({cell(key)}="","",{book.say(f"written.{key}", value=value)})'

    keys = ("state", "accepted_until", "accepted_up_to", "cause", "action", "owner", "due")
    return Formula(f'IFERROR(TRIM({"&".join(map(part, keys))}),"")')
