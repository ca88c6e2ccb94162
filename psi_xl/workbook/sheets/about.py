"""About: what this is, how to read it, what went in, what was left out, and what changed."""

from collections import defaultdict
from collections.abc import Iterable

from psi_xl import __version__
from psi_xl.errors import some_of
from psi_xl.history.stored import BASELINE
from psi_xl.sources.population import Input
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Value
from psi_xl.spreadsheet.sheet import Sheet
from psi_xl.workbook.book import Book, tab

_TOPIC = theme.PROSE._replace(bold=True)
_NUMBER = theme.COUNT._replace(align="left", fit=False)


@tab("about", 150, "validator")
def write(book: Book, sheet: Sheet) -> None:
    words, history = book.words, book.history
    book.title(sheet, version=__version__)
    sheet.frozen, sheet.widths = sheet.at(2), {1: 34, 2: 118}
    topics = words.tables["topic"]
    _part(
        sheet,
        words("about.reading"),
        ((topics[key], text) for key, text in words.tables["guide"].items()),
    )
    keys = list(book.sheets)
    _part(sheet, words("about.sheets"), ((book.name(key), words(f"purpose.{key}")) for key in keys))
    _part(sheet, words("about.this_book"), _this_book(book))
    reasons = defaultdict(list)
    for name, reason in history.left_out.items():
        reasons[words(f"left_out.{reason}")].append(name)
    if reasons:
        _part(
            sheet,
            words("about.left_out"),
            ((why, some_of(names, 150)) for why, names in reasons.items()),
        )
    if book.current.baseline.inputs[0] not in (i for run in history.runs for i in run.inputs):
        _part(sheet, words("about.baseline_inputs"), _inputs(book, book.current.baseline.inputs))
    for run in reversed(history.runs):
        periods = " – ".join(dict.fromkeys([*run.periods[:1], *run.periods[-1:]]))
        blanks = {"date": run.date, "version": run.version, "periods": periods}
        _part(
            sheet,
            words(
                f"about.{'run' if periods else 'outcomes' if run.outcomes else 'saved'}", **blanks
            ),
            _inputs(book, run.inputs),
        )
        counts = sheet.at(sheet.next_row, 2, len(run.rows))
        for use, rows in run.rows.items():
            _line(sheet, words(f"rows.{use}"), rows)
        if run.rows:
            _line(sheet, words("rows.read"), Formula(f"SUM({counts})"))
        for event in run.events:
            _line(sheet, words("about.change"), words(f"event.{event.kind}", **event.blanks))


def _part(sheet: Sheet, heading: str, lines: Iterable[tuple[str, Value]]) -> None:
    sheet.page_starts.append(sheet.heading(heading).top)
    for topic, text in lines:
        _line(sheet, topic, text)


def _line(sheet: Sheet, topic: str, text: Value) -> None:
    style = theme.PROSE if type(text) is str else _NUMBER
    sheet.put(sheet.line(topic, _TOPIC).moved(right=1), text, style)


def _inputs(book: Book, inputs: Iterable[Input]) -> Iterable[tuple[str, Value]]:
    for found in inputs:
        is_table = not found.sha256 and found.form != "DataFrame"
        form = book.words("about.in_place", engine=found.form) if is_table else found.form
        text = book.words("about.input", form=form, rows=found.rows)
        yield found.name, text + (f"\nSHA-256 {found.sha256}" if found.sha256 else "")


def _this_book(book: Book) -> Iterable[tuple[str, Value]]:
    words, settings = book.words, book.settings
    if settings.model:
        yield words("about.model"), settings.model
    yield words("word.baseline"), book.current.baseline.sample.label
    for role in ("period", "segment", "weight", "score", "target", "pd"):
        if column := ", ".join(settings.segments) if role == "segment" else getattr(settings, role):
            yield words(f"about.{role}"), column
    for key in ("bad", "good", "missing"):
        if given := getattr(settings, key):
            yield words(f"about.{key}"), ", ".join(given)
    for key, is_embedded in (("embedded", True), ("counts_only", False)):
        labels = [
            label or words("word.baseline")
            for label in (BASELINE, *book.current.labels)
            if (label in book.values) == is_embedded
        ]
        yield words(f"about.{key}"), some_of(labels, 150) or words("word.none")
