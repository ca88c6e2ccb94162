"""Explore's drop-downs, and the way from what they hold to cells of Workings."""

from collections.abc import Sequence

from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import Formula, Ref, Sheet, Table
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets import finding
from psi_xl.workbook.sheets.workings import Workings

_STEPS = (
    *("count", "total", "psi", "status", "critical", "floored"),
    *("missing_share", "outside_share", "new_levels"),
)
# Text format, or Excel turns the choice 2011-12 into a date.
_CHOICE = theme.TEXT.input._replace(format="@", bold=True)
_PLACE = (theme.NUMBER, 11)


class DropDowns:
    """`names` are the chosen labels, `variable` the variable's place, `series` its block's rows."""

    def __init__(self, book: Book, workings: Workings, sheet: Sheet, lookups: Sheet) -> None:
        self._book, self._sheet, self._lookups = book, sheet, lookups
        self.names: dict[str, Ref] = {}
        self.columns = list(workings.of(book.variables[0].name).columns.values())[1:]
        lookups.define(
            "Workings_cells", workings.sheet.at(1, 1, workings.sheet.next_row, self.columns[-1])
        )

        labels = [book.label(variable.name) for variable in book.variables]
        first = book.label(book.score or book.figures.ranked()[0].variable)
        self.variable = self._drop_down("variable", labels, first)["match"]
        period = self._drop_down("period", book.track.labels, book.track.labels[-1], self.columns)
        self._column = period["column"]
        segments = [None, *book.track.segments]
        place = f"{self.variable}"
        if book.track.segments:
            names = list(map(book.explainer.segment, segments))
            segment = self._drop_down("segment", names, names[0])["match"]
            place = f"({segment}-1)*{len(labels)}+{place}"
        self.series = self._series(workings, segments, place)
        if book.track.segments:
            self.names["segment"] = self.series["segment"]
        bins = f"IF(ISNUMBER({self.cell('psi')}),{self.series['missing_place']},0)"
        lookups.line(book.headers["bins_shown"], theme.LABEL.total)
        self.bins = lookups.put(
            lookups.at(lookups.next_row - 1, 2), Formula(bins), theme.NUMBER.total
        )

    def cell(self, step: str, column: int | None = None, offset: str = "") -> str:
        """A cell of the chosen block, in the chosen period unless `column` is given."""
        across = column or f"{self._column:$}"
        return f"INDEX(Workings_cells,{self.series[f'row_{step}']:$}{offset},{across})"

    def _drop_down(
        self, key: str, labels: Sequence[str], first: str, columns: Sequence[int] = ()
    ) -> Table:
        """Returns the row that repeats the chosen entry."""
        sheet, lookups, headers = self._sheet, self._lookups, self._book.headers
        choice = sheet.put(sheet.take(column=2), first, _CHOICE)
        sheet.put(
            choice.moved(right=1), "  ◄ " + self._book.words(f"explore.choose_{key}"), theme.NOTE
        )
        lookups.heading(self._book.words(f"lookups.{key}"))
        layout = {
            key: (theme.LABEL, 24),
            "match": _PLACE,
            **({"column": _PLACE} if columns else {}),
        }
        whole = lookups.table(len(labels) + 1, layout, headers)
        table, chosen = whole.row(0, len(labels)), whole.row(-1).as_total()
        for place, (row, label) in enumerate(zip(table, labels, strict=True)):
            # MATCH would take web for Web, and * for any text.
            match = Formula(f"IF(EXACT({row[key]},{choice:$}),{place + 1},0)")
            row.set(**{key: label}, match=match, column=columns[place] if columns else None)
        chosen["match"] = Formula(f"MAX({table['match']},1)")
        for other in layout.keys() - {"match"}:
            chosen[other] = table[other].pick(chosen["match"])
        lookups.define(f"List_of_{key}s", table[key])
        sheet.define(f"Chosen_{key}", choice)
        sheet.validations.append((choice, {"type": "list", "formula1": f"List_of_{key}s"}))
        self.names[key] = chosen[key]
        return chosen

    def _series(self, workings: Workings, segments: Sequence[str | None], place: str) -> Table:
        book, lookups = self._book, self._lookups
        lookups.heading(book.words("lookups.series"))
        rows = {
            f"row_{step}": book.words("lookups.row_of", step=book.words(f"step.{step}"))
            for step in _STEPS
        }
        places = finding.places_of(book.variables[0].bins)
        layout = {
            "variable": (theme.LABEL, 24),
            "segment": (theme.LABEL, 11),
            **dict.fromkeys([*rows, *places], _PLACE),
        }
        pairs = [(segment, variable) for segment in segments for variable in book.variables]
        whole = lookups.table(len(pairs) + 1, layout, book.headers | rows)
        table, chosen = whole.row(0, len(pairs)), whole.row(-1).as_total()
        for row, (segment, variable) in zip(table, pairs, strict=True):
            # The segment's own column is followed for the whole population only.
            block = workings.blocks.get((workings.current, segment, variable.name)) or workings.of(
                variable.name
            )
            row.set(
                variable=book.label(variable.name),
                segment=book.explainer.segment(block.segment),
                **{f"row_{step}": block.rows[step].top for step in _STEPS},
                **finding.places_of(variable.bins),
            )
        chosen.set(**{key: table[key].pick(place) for key in layout})
        return chosen
