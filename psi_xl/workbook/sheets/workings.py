"""Workings: counts, shares, terms and figures. One block for each variable, one column a period."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from psi_xl import limits
from psi_xl.analysis.results import Result, points_of, series_of
from psi_xl.baseline.variable import Variable
from psi_xl.history.stored import BASELINE
from psi_xl.spreadsheet import theme
from psi_xl.spreadsheet.grid import THIS_COLUMN, Formula, Ref, Sheet, Value
from psi_xl.workbook import formulas
from psi_xl.workbook.book import Book
from psi_xl.workbook.sheets.settings import STATUSES, SettingsCells
from psi_xl.workbook.sheets.values import Embedded, Embeddings

STEP, BIN, EDGE, FROZEN_EDGE, EXPECTED, FIRST_PERIOD = range(1, 7)
NONE = "–"
_STYLES = {
    "count": theme.COUNT,
    "total": theme.COUNT.total,
    "rows": theme.COUNT.carried,
    "weight": theme.COUNT.carried,
    "effective": theme.COUNT.carried,
    "outside": theme.COUNT.carried,
    "share": theme.SHARE,
    "term": theme.STEP,
    "psi": theme.STEP.total,
    "status": theme.WORD._replace(align="right"),
    "streak": theme.COUNT,
    "previous": theme.STEP,
    "floored": theme.STEP,
    "freedom": theme.COUNT,
    "critical": theme.STEP,
    "p_value": theme.CHANCE,
    "missing_share": theme.SHARE,
    "outside_share": theme.SHARE,
    "new_levels": theme.PROSE.carried._replace(align="right"),
    "points": theme.POINTS.carried,
    "shift": theme.POINTS,
    "generated": theme.STEP.carried,
    "check_counts": theme.COUNT,
    "check_shares": theme.COUNT,
    "check_generated": theme.COUNT,
}
_CARRIED_NUMBER, _CARRIED_COUNT = theme.NUMBER.carried, theme.COUNT.carried
_BY_BIN = ("count", "share", "term", "points")


@dataclass
class Block:
    """`rows` gives each step's rows. `columns` gives the baseline's and each period's column."""

    track: int
    segment: str | None
    variable: Variable
    rows: dict[str, Ref]
    columns: dict[str, int]

    def at(self, step: str, column: int | str) -> Ref:
        """A step's cells in a numbered column, or in that of a period."""
        rows = self.rows[step]
        left = column if isinstance(column, int) else self.columns[column]
        return Ref(rows.sheet, rows.top, left, rows.height)

    def across(self, step: str) -> Ref:
        """A step's cells from the first period to the last."""
        _, first, *later = self.columns
        return self.at(step, first).to(self.at(step, (later or [first])[-1]))

    def newest(self, step: str) -> Ref:
        return self.at(step, next(reversed(self.columns)))

    def expected(self, step: str) -> Ref:
        return self.at(step, EXPECTED)

    @property
    def edges(self) -> Ref:
        """The upper edges for FREQUENCY, or for levels their codes."""
        bins = self.variable.bins
        return self.at("count", EDGE).row(0, len(bins.edges) or max(len(bins) - 2, 1))


@dataclass
class Workings:
    sheet: Sheet
    newest_label: Ref
    blocks: dict[tuple[int, str | None, str], Block]
    current: int

    def of(self, variable: str, segment: str | None = None) -> Block:
        return self.blocks[self.current, segment, variable]


def write(book: Book, settings: SettingsCells, embeddings: Embeddings) -> Workings:
    sheet = book.sheet("workings")
    columns = {
        "step": (theme.LABEL, 30),
        "bin": (theme.LABEL, 20),
        "edge": (theme.NUMBER, 11),
        "frozen_edge": (theme.NUMBER, 11),
        "baseline": (theme.COUNT, 12),
    }
    labels = book.period_table(sheet, 0, columns, book.all_periods, 12).labels
    sheet.frozen = sheet.at(sheet.next_row, EDGE)
    workings = Workings(sheet, labels.column(-1), {}, len(book.history.tracks) - 1)
    for place, track in reversed(list(enumerate(book.history.tracks))):
        for segment, variable in series_of(book.history, track):
            workings.blocks[place, segment, variable.name] = _lay_out(
                book, sheet, place, segment, variable
            )
    limits.WORKINGS_ROWS.check(sheet.next_row)
    for block in workings.blocks.values():
        _BlockWriter(book, workings, block, settings, embeddings).write()
    return workings


def _lay_out(
    book: Book, sheet: Sheet, place: int, segment: str | None, variable: Variable
) -> Block:
    track, words = book.history.tracks[place], book.words
    heading = [book.label(variable.name)]
    heading += [] if segment is None else [book.explainer.segment(segment)]
    if track is not book.track:
        heading.append(words("trend.earlier", baseline=track.baseline.sample.label))
    sheet.heading(" · ".join(heading))
    absent = {
        *(() if book.settings.weight else ("weight", "effective")),
        *(() if book.history.dated else ("streak", "previous")),
        *(
            ()
            if track is book.track and book.settings.of(variable.name).points
            else ("points", "shift")
        ),
    }
    rows = {}
    labels = book.explainer.bins(variable.name, place)
    for step in (step for step in _STYLES if step not in absent):
        rows[step] = sheet.take(len(labels) if step in _BY_BIN else 1)
        style = theme.LABEL.total if step in ("total", "psi") else theme.LABEL
        sheet.fill(rows[step], [words(f"step.{step}")] * rows[step].height, style)
        sheet.fill(rows[step].moved(right=1), labels if step in _BY_BIN else [None], style)
    columns = {label: FIRST_PERIOD + book.all_periods.index(label) for label in track.labels}
    return Block(place, segment, variable, rows, {BASELINE: EXPECTED, **columns})


class _BlockWriter:
    """Each row has one formula, written once and stamped across the columns that it applies to."""

    def __init__(
        self,
        book: Book,
        workings: Workings,
        block: Block,
        settings: SettingsCells,
        embeddings: Embeddings,
    ) -> None:
        self.book, self.workings, self.block, self.sheet = book, workings, block, workings.sheet
        self.name, self.bins = block.variable.name, block.variable.bins
        self.limits = settings.limits(self.name)
        self.is_current = block.track == workings.current
        self.embeddings = embeddings if self.is_current else {}
        self.whole = workings.blocks[block.track, None, self.name]
        samples = book.history.tracks[block.track].samples
        self.counted = {key: sample.part(block.segment) for key, sample in samples.items()}
        self.tallies = {
            key: part.tallies[self.name]
            for key, part in self.counted.items()
            if self.name in part.tallies
        }

    def here(self, step: str) -> Ref:
        """A step's cells in whichever column the formula is stamped."""
        return self.block.at(step, THIS_COLUMN)

    def stamp(self, step: str, formula: str | Iterable[str], keys: Iterable[str]) -> None:
        """`formula` in the columns of `keys`. A step with a row for each bin takes one for each."""
        if step in self.block.rows:
            by_key = [formula] if isinstance(formula, str) else formula
            columns = [self.block.columns[key] for key in keys]
            for row, text in enumerate(by_key, self.block.rows[step].top):
                self.sheet.stamp(row, columns, text, _STYLES[step])

    def carry(self, step: str, values: Mapping[str, Value]) -> None:
        if step in self.block.rows:
            for key, value in values.items():
                self.sheet.put(self.block.at(step, key), value, _STYLES[step])

    def write(self) -> None:
        block = self.block
        results = self.book.figures.series[block.track, block.segment, self.name]
        self._edges()
        self._counts()
        self._samples()
        self._figures([result for result in results if result.psi is not None])
        self._over_time(results)
        for result in (result for result in results if result.psi is None):
            for step in ("psi", "floored", "critical", "p_value"):
                self.carry(step, {result.period: NONE})
            self.stamp("status", STATUSES[result.status], [result.period])

    def _edges(self) -> None:
        block, sheet = self.block, self.sheet
        if block is not self.whole:
            sheet.fill(block.edges, list(self.whole.edges.cells()), theme.NUMBER)
        else:
            edges = self.bins.edges or range(1, block.edges.height + 1)
            sheet.fill(block.edges, edges, _CARRIED_NUMBER)
            sheet.fill(block.edges.moved(right=1), edges, _CARRIED_NUMBER)
        if self.bins.edges and self.bins.special:
            cells = block.at("count", EDGE).row(block.edges.height + 1, len(self.bins.special))
            sheet.fill(cells, self.bins.special, _CARRIED_NUMBER)
        points = points_of(block.variable, self.book.settings) if "points" in block.rows else None
        if points is not None:
            given = [None if np.isnan(number) else number for number in points.tolist()]
            sheet.fill(block.expected("points"), given, _STYLES["points"])

    def _counts(self) -> None:
        block, blocks = self.block, self.workings.blocks
        keys = [(block.track, segment, self.name) for segment in self.book.track.segments]
        parts = [blocks[key].at("count", THIS_COLUMN) for key in keys if key in blocks]
        if parts and block is self.whole:
            sums = ("+".join(str(part.row(row)) for part in parts) for row in range(len(self.bins)))
            self.stamp("count", sums, self.counted)
            return
        for key in self.counted:
            counts = self.tallies[key].counts if key in self.tallies else [0] * len(self.bins)
            if embedded := self.embeddings.get(((key, block.segment), self.name)):
                self._frequency(block.at("count", key), embedded, counts)
            else:
                self.sheet.fill(block.at("count", key), counts, _CARRIED_COUNT)

    def _frequency(self, cells: Ref, embedded: Embedded, counts: Sequence[float]) -> None:
        edges, values, start = self.block.edges, embedded.cells, embedded.ordinary
        formula = Formula(f"FREQUENCY({values.row(0, start):$},{edges:$})")
        self.sheet.put_array(cells.row(0, edges.height + 1), formula, theme.COUNT)
        for place in range(edges.height + 1, len(counts) - 1):
            rows, code = int(counts[place]), self.block.at("count", EDGE).row(place)
            found = Formula(f"SUMPRODUCT(--({values.row(start, rows):$}={code:$c}))")
            self.sheet.put(
                cells.row(place), *((found, theme.COUNT) if rows else (0, _CARRIED_COUNT))
            )
            start += rows
        self.sheet.put(cells.row(-1), Formula(f"COUNTBLANK({values:$})"), theme.COUNT)

    def _samples(self) -> None:
        """The steps that each sample has on its own."""
        book, here, tallies = self.book, self.here, self.tallies
        sizes = {key: book.history.size(part, self.name) for key, part in self.counted.items()}
        rows = "weight" if book.settings.binned else "rows"
        for step, field in (("rows", rows), ("weight", "weight"), ("effective", "effective")):
            self.carry(step, {key: getattr(size, field) for key, size in sizes.items()})
        counts, total, shares = here("count"), here("total"), here("share")
        read = here("weight" if book.settings.weight else "rows")
        self.stamp("total", f"SUM({counts})", sizes)
        self.stamp("check_counts", f"IF(ABS({total}-{read})<=Tolerance*{read},0,1)", sizes)
        if self.bins.edges:
            self.carry("outside", {key: tally.outside for key, tally in tallies.items()})
        else:
            new, columns = counts.row(self.bins.roles.index("new")), self.block.columns
            self.sheet.stamp(
                here("outside").top, [columns[key] for key in tallies], str(new), theme.COUNT
            )
        self.stamp(
            "share", (formulas.share(count, f"{total:$r}") for count in counts.cells()), tallies
        )
        raised = f"ROWS({shares})*{formulas.FLOOR}+Tolerance"
        self.stamp("check_shares", f"IF(ABS(SUM({shares})-1)<={raised},0,1)", tallies)
        for step, part in (("missing_share", counts.row(-1)), ("outside_share", here("outside"))):
            self.stamp(step, f"{part}/{total}", tallies)
            self.carry(step, dict.fromkeys(sizes.keys() - tallies.keys(), NONE))
        named = {key: tally.new_levels for key, tally in tallies.items() if tally.new_levels}
        self.carry(
            "new_levels", {key: book.explainer.new_levels(names) for key, names in named.items()}
        )

    def _both(self, step: str) -> tuple[Ref, str]:
        """A step's cells in this period, and in the baseline."""
        return self.here(step), f"{self.block.expected(step):$c}"

    def _figures(self, results: Sequence[Result]) -> None:
        here, both, keys = self.here, self._both, [result.period for result in results]
        pairs = zip(here("share").cells(), self.block.expected("share").cells(), strict=True)
        self.stamp(
            "term", (formulas.term(actual, f"{expected:$c}") for actual, expected in pairs), keys
        )
        psi, terms, freedom = here("psi"), here("term"), here("freedom")
        scale = "(1/{}+1/{})".format(*both("effective" if self.book.settings.weight else "rows"))
        has_moved = f"ABS({psi}-{here('generated')})>Tolerance"
        by_key = {
            "psi": f"SUM({terms})",
            "status": formulas.status(psi, "{},{}".format(*both("rows")), *self.limits),
            "floored": formulas.floored(*both("share"), terms),
            "freedom": "MAX(SUMPRODUCT(--({}+{}>0))-1,1)".format(*both("count")),
            "critical": formulas.critical_value(scale, freedom),
            "p_value": f"CHIDIST({psi}/{scale},{freedom})",
            "check_generated": f"IF(AND({formulas.FLOOR}=Generated_floor,{has_moved}),1,0)",
        }
        for step, formula in by_key.items():
            self.stamp(step, formula, keys)
        self.carry("generated", {result.period: result.psi for result in results})
        (counts, expected), (total, expected_total) = both("count"), both("total")
        if "points" in self.block.rows:
            self.carry("shift", dict.fromkeys(self.counted.keys() - {BASELINE}, NONE))
            moved = f"{counts}/{total}-{expected}/{expected_total}"
            known = [result.period for result in results if result.points_shift is not None]
            self.stamp("shift", f"SUMPRODUCT({moved},{both('points')[1]})", known)

    def _over_time(self, results: Sequence[Result]) -> None:
        block, sheet = self.block, self.sheet
        if "streak" not in block.rows:
            return
        for before, result in zip([None, *results], results, strict=False):
            key = result.period
            so_far = f"{block.at('streak', before.period)}+" if before else ""
            streak = Formula(f"IF({formulas.is_breach(block.at('status', key))},{so_far}1,0)")
            sheet.put(block.at("streak", key), streak, _STYLES["streak"])
            if before and result.psi_against_previous is not None:
                # Gnumeric takes LN of each cell only in an array formula.
                terms = formulas.term(
                    str(block.at("share", key)), str(block.at("share", before.period))
                )
                sheet.put_array(
                    block.at("previous", key), Formula(f"SUM({terms})"), _STYLES["previous"]
                )
            else:
                self.carry("previous", {key: NONE})
