"""One variable's counts in the baseline and in each period, as arrays."""

from functools import cached_property

import numpy as np

from psi_xl.baseline.points import points_of
from psi_xl.baseline.variable import Variable
from psi_xl.history.stored import BaselineSeries, Counted, History, Tally
from psi_xl.kernel.column import Floats
from psi_xl.kernel.stability import Steps


class PeriodCounts:
    """Of the whole population or one segment. Arrays have an entry or a row for each period.

    They hold NaN where a period cannot be compared, and `unjudged` then has its status. Shares
    have NaN for their `rows`.
    """

    def __init__(
        self, history: History, series: BaselineSeries, segment: str | None, variable: Variable
    ) -> None:
        self.variable, self.segment, self.bins = variable, segment, variable.bins_in(segment)
        self.settings, self.labels = history.settings, series.labels
        self.watch, self.act = self.settings.thresholds(variable.name)
        self.points = points_of(variable, history.settings_of(series))
        self.baseline, *self.parts = (sample.part(segment) for sample in series.samples.values())
        self.baseline_tally = self.baseline.tallies.get(variable.name)
        self.tallies = [part.tallies.get(variable.name) for part in self.parts]
        self.unjudged = list(map(self._unjudged, self.parts, self.tallies))
        self.is_compared = np.array([word is None for word in self.unjudged])

        nothing = [np.nan] * len(self.bins)
        judged = self.tallies if self.baseline_tally else [None] * len(self.tallies)
        self.expected = np.array(
            self.baseline_tally.counts if self.baseline_tally else nothing, float
        )
        self.actual = np.array([tally.counts if tally else nothing for tally in judged], float)
        self.outside = np.array([tally.outside if tally else np.nan for tally in judged], float)
        self.total, self.expected_total = self.actual.sum(axis=1), self.expected.sum()
        self.expected_rows, self.expected_effective = self._sizes(
            self.baseline, self.baseline_tally
        )
        self.rows, self.effective = np.array(list(map(self._sizes, self.parts, self.tallies))).T

    def _unjudged(self, part: Counted, tally: Tally | None) -> str | None:
        if tally and self.baseline_tally:
            return None
        if not (tally or part.withheld):
            return "no data"
        return "too few rows" if part.withheld or self.baseline.withheld else "new segment"

    def _sizes(self, part: Counted, tally: Tally | None) -> tuple[float, float]:
        """The rows, and the effective rows that tests go by."""
        if tally and tally.are_shares:
            return np.nan, np.nan
        if tally and self.variable.method == "binned":
            return round(sum(tally.counts)), sum(tally.counts)
        effect = self.baseline_tally.weight_effect if self.baseline_tally else 1.0
        return (part.size.rows, part.size.effective / effect) if tally or part.withheld else (0, 0)

    @cached_property
    def steps(self) -> Steps:
        return Steps(self.actual, self.expected, self.settings.floor)

    @cached_property
    def tested(self) -> tuple[Floats, Floats]:
        """The actual and the expected counts, scaled to the effective rows."""
        return (
            self.actual * (self.effective / self.total)[:, np.newaxis],
            self.expected * (self.expected_effective / self.expected_total),
        )
