"""What every sheet of a monitoring workbook is written from, and how a sheet is declared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from psi_xl.analysis.finding_text import FindingText
from psi_xl.analysis.results import Results, VariableResults
from psi_xl.analysis.review import Review, reviewed
from psi_xl.analysis.sentences import Sentences
from psi_xl.history.embedding import Values
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.cells import Formula, Ref, Value, sheet_prefix, words_formula
from psi_xl.spreadsheet.sheet import Sheet, Table
from psi_xl.spreadsheet.theme import Style
from psi_xl.workbook.record import FigureCell

T = TypeVar("T")
# Who a sheet is for. One that only feeds others is for nobody.
Reader = Literal["manager", "analyst", "validator", "nobody"]
_TAB_COLORS = {
    "manager": theme.NAVY,
    "analyst": "2A9D8F",
    "validator": "D99A3D",
    "nobody": "C9C9C9",
}
_FIRST_ROWS = 36


@dataclass
class PeriodTable:
    """A table whose named columns are followed by a column for each period."""

    table: Table
    periods: Ref

    @property
    def labels(self) -> Ref:
        return self.periods.row(0).moved(down=-1)


class Book:
    def __init__(self, results: Results, values: Values, review: Review) -> None:
        self.results, self.values, self.review = results, values, review
        self.history, self.settings = results.history, results.history.settings
        self.current = self.history.current
        self.sentences = Sentences(self.history)
        self.words = self.sentences.words
        self.headers = self.words.headers
        self.variables = self.current.baseline.variables
        self.score = self.history.score_of(self.current)
        self.text, self.reviewed = FindingText(results, self.words), reviewed(results, review)
        self.standing = [each for each in self.reviewed if each.state != "ended"]
        self.all_periods = list(self.history.periods)
        # By key: each sheet so far, and what its module returned.
        self.sheets: dict[str, Sheet] = {}
        self.returned: dict[str, Any] = {}
        # The cells that must agree with the Python figures.
        self.figure_cells: list[FigureCell] = []
        self.expected: dict[Ref, Value] = {}

    def name(self, key: str) -> str:
        return self.words(f"sheet.{key}")

    def say(self, key: str, **blanks: object) -> Formula:
        """A formula that fills in an entry of the wording from cells."""
        return words_formula(self.words.template(key), **blanks)

    def title(self, sheet: Sheet, **blanks: object) -> None:
        """The title and the note that the wording gives this sheet."""
        key = next(key for key, found in self.sheets.items() if found is sheet)
        sheet.title(self.words(f"{key}.title", **blanks), self.words(f"{key}.note", **blanks))

    def whole(self, variable: str) -> VariableResults:
        return self.results.by_key[self.results.current, None, variable]

    def label(self, variable: str) -> str:
        """Its label, with its name added if another variable has that label too."""
        label = self.history.label(variable)
        if label == variable:
            return label
        same = sum(self.history.label(other.name) == label for other in self.variables)
        return f"{label} ({variable})" if same > 1 else label

    def link(self, key: str, row: object, text: object) -> Formula:
        target = words_formula("#" + sheet_prefix(self.name(key)) + "A")
        return Formula(f"HYPERLINK({target}&{row},{text})")

    def period_table(
        self,
        sheet: Sheet,
        rows: int,
        columns: Mapping[str, tuple[Style, float]],
        labels: Sequence[str] | None = None,
        width: float = 11,
        style: Style = theme.FIGURE,
    ) -> PeriodTable:
        labels = labels or self.current.labels
        table = sheet.table(rows, columns, self.headers)
        periods = sheet.at(table.body.top, table.body.right + 1, rows, len(labels))
        found = PeriodTable(table, periods)
        sheet.fill(found.labels, labels, style.header._replace(fit=True))
        for column in range(periods.left, periods.right + 1):
            sheet.widen(column, width)
        return found


@dataclass(frozen=True)
class Tab(Generic[T]):
    """Calling it writes its sheet, once, and gives the cells that other sheets refer to."""

    key: str
    place: int
    reader: Reader
    is_workings: bool
    fill: Callable[[Book, Sheet], T]

    def __call__(self, book: Book) -> T:
        if self.key not in book.returned:
            sheet = book.sheets[self.key] = Sheet(
                book.name(self.key), tab_color=_TAB_COLORS[self.reader]
            )
            book.returned[self.key] = self.fill(book, sheet)
            if not sheet.cells:
                del book.sheets[self.key]
            elif self.is_workings:
                # Printing the whole workbook should give the report, and only a glimpse of these.
                sheet.printed, sheet.one_page = sheet.at(1, 1, _FIRST_ROWS, 12), True
        found: T = book.returned[self.key]
        return found


def tab(
    key: str, place: int, reader: Reader, *, is_workings: bool = False
) -> Callable[[Callable[[Book, Sheet], T]], Tab[T]]:
    """Declare a sheet. Tabs stand in order of `place`, and a sheet that stays empty is left out.

    The wording has its name under `[sheet]`, what it is for under `[purpose]`, and a table `[key]`.
    """
    return lambda fill: Tab(key, place, reader, is_workings, fill)
