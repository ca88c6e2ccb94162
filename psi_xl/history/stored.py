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
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Floats
from psi_xl.settings import Settings
from psi_xl.sources.periods import moment_of, period_order
from psi_xl.sources.population import RARE_SEGMENTS, Event, Input, Size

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


class Performance(Struct, omit_defaults=True):
    """`auc` is the chance that a bad row scores higher than a good one."""

    known_rows: int = 0
    known: Count = 0
    bad: Count = 0
    ks: float | None = None
    auc: float | None = None
    mean_score: float | None = None


class Period(Struct, omit_defaults=True):
    """`days` are the first and the last that its rows are dated on, if dates name days."""

    label: str
    whole: Counted
    segments: dict[str, Counted] = {}
    performance: Performance | None = None
    days: tuple[dt.date, dt.date] | None = None

    def part(self, segment: str | None) -> Counted:
        return self.whole if segment is None else self.segments.get(segment, _NO_ROWS)


_NO_ROWS = Counted(Size(), {})


class Baseline(Struct):
    """`periods` are those that the baseline took from the data, if it came from there."""

    periods: list[str]
    inputs: list[Input]
    variables: list[Variable]
    sample: Period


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
        """Which way the score points, going by the first sample that has outcomes."""
        measured = (period.performance for period in self.samples.values())
        return next(
            (found.auc < 0.5 for found in measured if found and found.auc is not None), False
        )

    def oriented(self, auc: float) -> float:
        """AUC with the score read the same way in every period, so that a reversal shows."""
        return 1 - auc if self.high_is_good else auc

    @property
    def segments(self) -> list[str]:
        """In order of size in the baseline, then as they first appeared."""
        sample = self.baseline.sample.segments
        known = sorted(sample, key=lambda name: (-sample[name].size.rows, name))
        later = (name for period in self.periods for name in sorted(period.segments))
        return sorted(dict.fromkeys([*known, *later]), key=lambda name: name == RARE_SEGMENTS)


class Run(Struct):
    """One `report` or `update`. `rows` says where every row that was read went.

    A run with no periods only saved what was edited in a workbook.
    """

    date: dt.date
    version: str
    inputs: list[Input]
    rows: dict[str, int]
    periods: list[str]
    events: list[Event]


class Breach(Struct, array_like=True):
    """A breach as it was recorded for Review. Later settings do not change it."""

    period: str
    variable: str
    segment: str | None
    status: str
    psi: float | None


class History(Struct):
    """The last series is the one in force. `left_out` gives a reason for each unused column."""

    settings: Settings
    baseline_series: list[BaselineSeries]
    runs: list[Run]
    left_out: dict[str, str]
    breaches: list[Breach] = []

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
        asked = ("period", "weight", "target", "excluded", "not_chosen")
        return {name: why for name, why in self.left_out.items() if why not in asked}

    def label(self, variable: str) -> str:
        return self.settings.of(variable).label or variable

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
