"""All that one month hands to the next: frozen bins and counts, and never a row.

These classes are a stored format. A new field needs a default; any other change needs a new
`FORMAT` and a migration in `decode`.
"""

import datetime as dt
import re
from functools import reduce
from itertools import pairwise
from operator import add
from typing import Annotated, TypeVar

import msgspec
import numpy as np
from msgspec import Struct

from psi_xl.baseline.variable import Variable
from psi_xl.errors import InputError
from psi_xl.kernel.column import Floats
from psi_xl.settings import Settings
from psi_xl.sources.periods import moment_of
from psi_xl.sources.population import Event, Input, Size

FORMAT = 1
# The baseline's key wherever it stands among periods.
BASELINE = ""
Count = int | float
T = TypeVar("T")


class Tally(Struct, omit_defaults=True):
    """One variable's counts in one group of rows. `outside` is the part that is out of range."""

    counts: list[Count]
    outside: Count = 0
    new_levels: list[str] = []
    fine: list[Count] = []

    @property
    def array(self) -> Floats:
        return np.array(self.counts, np.float64)


class Counted(Struct):
    """A group of rows. A variable that it lacks has no tally."""

    size: Size
    tallies: dict[str, Tally]


class Performance(Struct, omit_defaults=True):
    """`auc` is the chance that a bad row scores higher than a good one."""

    known_rows: int = 0
    known: Count = 0
    bad: Count = 0
    ks: float | None = None
    auc: float | None = None
    mean_score: float | None = None


class Period(Struct, omit_defaults=True):
    label: str
    whole: Counted
    segments: dict[str, Counted] = {}
    performance: Performance | None = None

    def part(self, segment: str | None) -> Counted:
        return self.whole if segment is None else self.segments.get(segment, Counted(Size(), {}))


class Baseline(Struct):
    """`periods` are those that the baseline took from the data, if it came from there."""

    periods: list[str]
    inputs: list[Input]
    variables: list[Variable]
    sample: Period


class Track(Struct):
    """A baseline and the periods compared with it.

    The track before it runs on beside this one for `overlap` periods.
    """

    baseline: Baseline
    periods: list[Period]
    overlap: int = 0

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
        return list(dict.fromkeys([*known, *later]))


class Run(Struct):
    """One `report` or `update`. `rows` says where every row that was read went."""

    date: dt.date
    version: str
    inputs: list[Input]
    rows: dict[str, int]
    periods: list[str]
    events: list[Event]


class History(Struct):
    """The last track is the one in force. `left_out` gives a reason for each unused column."""

    settings: Settings
    tracks: list[Track]
    runs: list[Run]
    left_out: dict[str, str]

    @property
    def track(self) -> Track:
        return self.tracks[-1]

    @property
    def dated(self) -> bool:
        """Whether the periods lie on a time axis, unlike `train` and `test`."""
        return all(moment_of(label) or label.isdigit() for label in self.track.labels)

    @property
    def in_view(self) -> list[str]:
        """The periods that a verdict answers for: every sample, or else the newest period.

        A few stray rows must not hide the period before them.
        """
        sizes = [period.whole.size.rows for period in self.track.periods]
        judged = [place for place, rows in enumerate(sizes) if rows >= self.settings.min_rows]
        return self.track.labels[judged[-1] if judged and self.dated else 0 :]

    @property
    def passed_over(self) -> dict[str, str]:
        """The columns that psi-xl left out by its own judgement, with the reasons."""
        asked = ("period", "weight", "target", "excluded", "not_chosen")
        return {name: why for name, why in self.left_out.items() if why not in asked}

    def label(self, variable: str) -> str:
        return self.settings.of(variable).label or variable

    def size(self, counted: Counted, variable: str) -> Size:
        """The size of one variable's sample. Binned counts can differ from variable to variable."""
        if variable not in counted.tallies:
            return Size()
        if not self.settings.binned:
            return counted.size
        total = sum(counted.tallies[variable].counts)
        return Size(round(total), total, total)


class SavedBaseline(Struct):
    format: Annotated[int, msgspec.Meta(le=FORMAT)]
    settings: Settings
    baseline: Baseline


def total_size(sizes: list[Size]) -> Size:
    return reduce(add, sizes, Size())


def as_count(number: float) -> Count:
    """A count in the 15 digits that survive a spreadsheet, and whole where it is whole."""
    return int(number) if number == int(number) else float(f"{number:.15g}")


def refuse_newer(text: str, where: str) -> None:
    """Every format starts with its number."""
    version = re.match(r'\s*\{\s*"format"\s*:\s*(\d+)', text)
    if version and int(version[1]) > FORMAT:
        raise InputError(
            f"{where} has format {version[1]}, but this psi-xl reads up to format {FORMAT}. "
            "Upgrade psi-xl."
        )


def decode(text: str, kind: type[T], where: str) -> T:
    """Stored state of any format that this release knows."""
    refuse_newer(text, where)
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.MsgspecError as error:
        raise InputError(f"{where} is damaged, or was not saved by psi-xl: {error}.") from None


def check_baseline(baseline: Baseline, where: str) -> None:
    """A saved baseline is readable, so someone may have edited it."""
    for variable in baseline.variables:
        bins, problem = variable.bins, None
        if any(a >= b for a, b in pairwise(bins.edges or bins.values)):
            problem = "its edges do not ascend"
        elif (bins.kind == "interval") != bool(bins.edges):
            problem = "its edges do not fit its kind"
        elif variable.name not in baseline.sample.whole.tallies:
            problem = "it has no counts"
        for part in (baseline.sample.whole, *baseline.sample.segments.values()):
            tally = part.tallies.get(variable.name)
            if tally and (len(tally.counts) != len(bins) or min(tally.counts) < 0):
                problem = problem or f"it needs {len(bins)} counts, none below 0"
        if problem:
            raise InputError(f"{where}, variable {variable.name!r}: {problem}.")
