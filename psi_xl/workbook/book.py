"""What every sheet of a monitoring workbook is written from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from psi_xl.analysis.results import Figures
from psi_xl.analysis.sentences import Explainer
from psi_xl.baseline.variable import Variable
from psi_xl.sources.periods import period_order
from psi_xl.sources.population import match_column
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Ref, Sheet, Table
from psi_xl.spreadsheet.theme import Style

# In the order of their tabs: answers, then what people fill in, then workings.
SHEETS = (
    *("summary", "trend", "explore", "variables", "segments", "quality", "performance"),
    *("scorecard", "binning", "review", "settings", "checks", "workings", "ranking", "lookups"),
    *("values", "about"),
)


@dataclass
class PeriodTable:
    """A table whose named columns are followed by a column for each period."""

    table: Table
    periods: Ref

    @property
    def labels(self) -> Ref:
        return self.periods.row(0).moved(down=-1)


class Book:
    def __init__(self, figures: Figures) -> None:
        self.figures, self.history = figures, figures.history
        self.explainer = Explainer(self.history)
        self.words = self.explainer.words
        self.headers = self.words.tables["column"]
        self.settings, self.track = self.history.settings, self.history.track
        self.variables: list[Variable] = self.track.baseline.variables
        names = [variable.name for variable in self.variables]
        self.score = match_column(self.settings.score or "", names)
        self.segment = match_column(self.settings.segment or "", names)
        self.all_periods = sorted(
            {label for track in self.history.tracks for label in track.labels}, key=period_order
        )
        self.sheets: dict[str, Sheet] = {}

    def name(self, key: str) -> str:
        return self.words(f"sheet.{key}")

    def sheet(self, key: str, **blanks: object) -> Sheet:
        """A new sheet, under the title and note that the wording gives it."""
        sheet = self.sheets[key] = Sheet(self.name(key))
        sheet.title(self.words(f"{key}.title", **blanks), self.words(f"{key}.note", **blanks))
        return sheet

    def label(self, variable: str) -> str:
        """Its label, with its name added if another variable has that label too."""
        label = self.history.label(variable)
        if label == variable:
            return label
        same = sum(self.history.label(other.name) == label for other in self.variables)
        return f"{label} ({variable})" if same > 1 else label

    def period_table(
        self,
        sheet: Sheet,
        rows: int,
        columns: Mapping[str, tuple[Style, float]],
        labels: Sequence[str] | None = None,
        width: float = 11,
        style: Style = theme.FIGURE,
    ) -> PeriodTable:
        labels = labels or self.track.labels
        table = sheet.table(rows, columns, self.headers)
        periods = sheet.at(table.body.top, table.body.right + 1, rows, len(labels))
        found = PeriodTable(table, periods)
        sheet.fill(found.labels, labels, style.header._replace(fit=True))
        for column in range(periods.left, periods.right + 1):
            sheet.widen(column, width)
        return found
