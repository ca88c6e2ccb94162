"""All that one month hands to the next: frozen bins and counts, and never a row.

These classes are a stored format. A new field needs a default; any other change needs a new
`FORMAT` and a step in `migration`.
"""

import datetime as dt
from collections.abc import Iterable
from functools import reduce
from operator import add

import numpy as np
from msgspec import Struct

from psi_xl.baseline.variable import Variable
from psi_xl.history.finding import Finding
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Floats
from psi_xl.settings import Settings
from psi_xl.sources.periods import moment_of, period_order
from psi_xl.sources.population import RARE_SEGMENTS, Event, Input, Size, match_column, segment_parts

FORMAT = 2
# The baseline's key wherever it stands among periods.
BASELINE = ""
Count = int | float


class StuckValue(Struct, array_like=True):
    """A value that far more rows hold than before. `baseline_rows` is an upper bound."""

    value: float
    rows: float
    baseline_rows: float


class Tally(Struct, omit_defaults=True):
    """One variable's counts in one group of rows."""

    counts: list[Count]
    # Out of range or in new levels. For a baseline, as much as a like sample would have.
    outside: Count = 0
    # The rows of `outside`, where that is a weight.
    outside_rows: Count | None = None
    new_levels: list[str] = []
    # The counts on the variable's grid.
    fine: list[Count] = []
    are_shares: bool = False
    stuck: StuckValue | None = None
    # For a baseline: the numbers that many rows hold, each with its rows.
    common: list[tuple[float, float]] | None = None
    # For a baseline: what effective sizes are divided by, where weights go with the variable.
    weight_effect: float = 1.0

    @property
    def array(self) -> Floats:
        return np.array(self.counts, np.float64)

    @property
    def has_values(self) -> bool:
        """Whether any row is not missing."""
        return any(self.counts[:-1])


class Counted(Struct, omit_defaults=True):
    """A group of rows. A variable that it lacks has no tally, and a `withheld` group has none."""

    size: Size
    tallies: dict[str, Tally]
    withheld: bool = False


class Bands(Struct, omit_defaults=True):
    """For each of the score's bins: all its weight, that with an outcome, and that which is bad."""

    weight: list[Count]
    known: list[Count]
    bad: list[Count]
    mean_scores: list[float | None] = []
    mean_pds: list[float | None] = []


class Performance(Struct, omit_defaults=True):
    """`auc` is the chance that a bad row scores higher than a good one."""

    known_rows: int = 0
    known: Count = 0
    bad: Count = 0
    ks: float | None = None
    auc: float | None = None
    mean_score: float | None = None
    # As in `Separation`.
    spreads: tuple[float, float] | None = None
    bands: Bands | None = None
    # Some cut-offs, each with the share of the scored weight that is under it and over it.
    cutoffs: list[tuple[float, float, float]] = []
    segments: "dict[str, Performance]" = {}


class Period(Struct, omit_defaults=True):
    """`days` are the first and the last that its rows are dated on, if dates name days."""

    label: str
    whole: Counted
    segments: dict[str, Counted] = {}
    performance: Performance | None = None
    days: tuple[dt.date, dt.date] | None = None
    # The rows whose score is not the sum of their points, if a scorecard was there to check it.
    misscored: int | None = None

    def part(self, segment: str | None) -> Counted:
        return self.whole if segment is None else self.segments.get(segment, _NO_ROWS)


_NO_ROWS = Counted(Size(), {})


class Baseline(Struct):
    """`periods` are those that the baseline took from the data, if it came from there."""

    periods: list[str]
    inputs: list[Input]
    variables: list[Variable]
    sample: Period
    # By variable: a row for each of its bins, with the counts in every variable's bins in turn.
    # They are kept for the variables whose levels are groups, and for the score.
    crosses: dict[str, list[list[Count]]] = {}


class BaselineSeries(Struct):
    """A baseline and the periods compared with it.

    The series before it runs on beside this one for `overlap` periods. Once it has a successor,
    it keeps the `settings` that it was counted with.
    """

    baseline: Baseline
    periods: list[Period]
    overlap: int = 0
    settings: Settings | None = None

    @property
    def labels(self) -> list[str]:
        return [period.label for period in self.periods]

    @property
    def samples(self) -> dict[str, Period]:
        """The baseline under the key BASELINE, then each period."""
        return {BASELINE: self.baseline.sample, **{period.label: period for period in self.periods}}

    @property
    def high_is_good(self) -> bool:
        """Which way the score points, by the first sample that has outcomes, or else by its PDs.

        With neither, a score from 0 to 1 is a PD, and any other is points.
        """
        measured = [p.performance for p in self.samples.values() if p.performance]
        if aucs := [found.auc for found in measured if found.auc is not None]:
            return aucs[0] < 0.5
        bands = measured[0].bands if measured else None
        pds = [pd for pd in bands.mean_pds[:-1] if pd is not None] if bands else []
        if len(pds) > 1:
            return pds[0] > pds[-1]
        return bool(measured) and not 0 <= (measured[0].mean_score or 0) <= 1

    def variable(self, name: str) -> Variable:
        return next(variable for variable in self.baseline.variables if variable.name == name)

    def variable_named(self, column: str) -> str | None:
        return match_column(column, [variable.name for variable in self.baseline.variables])

    def oriented(self, auc: float) -> float:
        """AUC with the score read the same way in every period, so that a reversal shows."""
        return 1 - auc if self.high_is_good else auc

    @property
    def segments(self) -> list[str]:
        """In order of size in the baseline, then as they first appeared."""
        sample = self.baseline.sample.segments
        known = sorted(sample, key=lambda name: (-sample[name].size.rows, name))
        later = (name for period in self.periods for name in sorted(period.segments))
        parts = {name: segment_parts(name) for name in (*known, *later)}
        return sorted(
            parts, key=lambda name: (parts[name][0] or "", parts[name][1] == RARE_SEGMENTS)
        )


class Run(Struct):
    """One `report` or `update`. `rows` says where every row that was read went.

    A run with no periods only brought outcomes, or saved what was edited in a workbook.
    """

    date: dt.date
    version: str
    inputs: list[Input]
    rows: dict[str, int]
    periods: list[str]
    events: list[Event]
    # The periods, or BASELINE, whose outcomes it brought later.
    outcomes: list[str] = []


class History(Struct):
    """The last series is the one in force. `left_out` gives a reason for each unused column."""

    settings: Settings
    baseline_series: list[BaselineSeries]
    runs: list[Run]
    left_out: dict[str, str]
    findings: list[Finding] = []
    # The settings that the findings were made with, if they have been edited since.
    judged_by: Settings | None = None

    @property
    def current(self) -> BaselineSeries:
        return self.baseline_series[-1]

    @property
    def data_runs(self) -> list[Run]:
        return [run for run in self.runs if run.periods]

    @property
    def periods(self) -> dict[str, Period]:
        """Every period in order, as counted against the baseline that is in force for it."""
        found = {p.label: p for series in self.baseline_series for p in series.periods}
        return {label: found[label] for label in sorted(found, key=period_order)}

    @property
    def dated(self) -> bool:
        """Whether the periods lie on a time axis, unlike `train` and `test`."""
        return all(moment_of(label) or label.isdigit() for label in self.current.labels)

    @property
    def passed_over(self) -> dict[str, str]:
        """The columns that psi-xl left out by its own judgement, with the reasons."""
        asked = ("period", "weight", "target", "pd", "excluded", "not_chosen")
        return {name: why for name, why in self.left_out.items() if why not in asked}

    def label(self, variable: str) -> str:
        return self.settings.of(variable).label or variable

    def segment_column(self, series: BaselineSeries, segment: str) -> str:
        """The column that a segment is a level of, under its variable's name if it has one."""
        column = segment_parts(segment)[0] or self.settings_of(series).segments[0]
        return series.variable_named(column) or column

    def score_of(self, series: BaselineSeries) -> str | None:
        return series.variable_named(self.settings_of(series).score or "")

    def settings_of(self, series: BaselineSeries) -> Settings:
        """The roles and points of a series. Thresholds are always those in force."""
        return series.settings or self.settings


class SavedBaseline(Struct):
    format: int
    settings: Settings
    baseline: Baseline


def total_size(sizes: Iterable[Size]) -> Size:
    return reduce(add, sizes, Size())


def usual_outside(bins: Bins, size: Size) -> Count:
    """How much of a sample like this baseline would be out of range or new.

    The baseline's least and greatest value are in range only because they set it.
    """
    extremes = 0 if bins.kind == "text" else min(2 * size.square / size.weight, size.weight)
    return as_count(max(bins.usual_new * size.weight, extremes))


def as_count(number: float) -> Count:
    """A count in the 15 digits that survive a spreadsheet, and whole where it is whole."""
    return int(number) if number % 1 == 0 and number < 1e15 else float(f"{number:.15g}")
