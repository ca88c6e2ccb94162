"""All that is known of one period: each variable's counts, in the whole and in every group."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from psi_xl.analysis.findings.pair import Pair, known
from psi_xl.analysis.results import Result, Results, VariableResults
from psi_xl.history.crossing import Crosses, group_variables, spans_of
from psi_xl.history.finding import Where
from psi_xl.kernel.bins import UNNAMED
from psi_xl.kernel.column import Floats
from psi_xl.sources.population import RARE_SEGMENTS, segment_parts

# Shares come with no size, so they are taken as exact.
_EXACT_ROWS = 1e9


class SeriesView:
    """What the periods of one baseline have in common. `groups` gives each its row of counts."""

    def __init__(self, results: Results, place: int) -> None:
        self.results, self.place, self.history = results, place, results.history
        self.series, self.settings = self.history.baseline_series[place], self.history.settings
        baseline = self.series.baseline
        self.variables = {variable.name: variable for variable in baseline.variables}
        self.spans, self.score = spans_of(baseline), self.history.score_of(self.series)
        self.group_variables = group_variables(self.history, self.series)
        # The periods' cross tables, as far as this run has their rows.
        self.crosses: Crosses = {}
        self._periods: dict[str, PeriodView] = {}

    def period(self, label: str) -> "PeriodView":
        """Its groups are those whose cross tables were there when they were first asked for."""
        if label not in self._periods:
            self._periods[label] = PeriodView(self, [label])
        return self._periods[label]

    @cached_property
    def flagged(self) -> dict[str, set[int]]:
        """For each variable, the periods in which it or a segment of it may need a look."""
        found = {}
        for name in self.variables:
            whole, counts = self.of(name), self.of(name).counts
            is_thin = (
                counts.actual < np.outer(counts.total, counts.expected / counts.expected_total) / 10
            ).any(axis=1)
            own = (self.of(name, where.segment) for where in self.segments if where.column != name)
            found[name] = {*whole.flagged, *np.flatnonzero(is_thin).tolist()}.union(
                *(each.flagged for each in own)
            )
            found[name].add(len(counts.labels) - 1)
        return found

    @cached_property
    def baseline_crosses(self) -> dict[str, Floats]:
        return {name: np.array(rows, float) for name, rows in self.series.baseline.crosses.items()}

    def of(self, name: str, segment: str | None = None) -> VariableResults:
        return self.results.by_key[self.place, segment, name]

    @cached_property
    def segments(self) -> list[Where]:
        found = (
            Where(self.history.segment_column(self.series, key), segment_parts(key)[1], key)
            for key in self.series.segments
        )
        return [where for where in found if where.level != RARE_SEGMENTS]

    @cached_property
    def in_segments(self) -> tuple[Floats, Floats]:
        """By segment, the counts on the common bins: in each period, and in the baseline."""
        width = max(span.stop for span in self.spans.values())
        actual = np.zeros((len(self.series.periods), len(self.segments), width))
        expected = np.zeros(actual.shape[1:])
        for row, where in enumerate(self.segments):
            for name, variable in self.variables.items():
                if name != where.column and where.segment not in variable.segment_bins:
                    counts, span = self.of(name, where.segment).counts, self.spans[name]
                    actual[:, row, span], expected[row, span] = counts.actual, counts.expected
        return known(actual), known(expected)

    def levels(self, name: str) -> dict[int, Where]:
        """The groups of a variable, by bin."""
        bins = self.variables[name].bins
        labels = bins.labels()[: bins.roles.count("level")]
        unnamed = {n for n, level in enumerate(bins.levels) if level.startswith(UNNAMED)}
        return {n: Where(name, label) for n, label in enumerate(labels) if n not in unnamed}


class PeriodView:
    """One period, or several that are taken together. Counts are weights, as they are stored."""

    def __init__(self, common: SeriesView, labels: Sequence[str]) -> None:
        self.common, self.labels, self.settings = common, list(labels), common.settings
        self.places = list(map(common.series.labels.index, labels))
        self._wholes: dict[str, tuple[Floats, Floats, float, float]] = {}
        self._pairs: dict[str, Pair] = {}

    def result(self, name: str, segment: str | None = None) -> Result:
        """The result of its last period."""
        return Result(self.common.of(name, segment), self.places[-1])

    def counts(self, name: str) -> tuple[Floats, Floats]:
        return self._whole(name)[:2]

    def _whole(self, name: str) -> tuple[Floats, Floats, float, float]:
        """Both samples' counts, and the effective rows that one of each stands for."""
        if name not in self._wholes:
            counts = self.common.of(name).counts
            actual = known(counts.actual[self.places]).sum(axis=0)
            n, m = counts.effective[self.places].sum(), counts.expected_effective
            n, m = (_EXACT_ROWS, _EXACT_ROWS) if np.isnan(n + m) else (n, m)
            scales = n / (actual.sum() or 1), m / counts.expected_total
            self._wholes[name] = actual, counts.expected, *scales
        return self._wholes[name]

    def scales(self, name: str) -> tuple[float, float]:
        return self._whole(name)[2:]

    def pair(self, name: str, counts: tuple[Floats, Floats] | None = None) -> Pair:
        """A variable's counts in the whole population, or these counts of it."""
        if counts is None and name in self._pairs:
            return self._pairs[name]
        (actual, expected), (n, m) = counts or self.counts(name), self.scales(name)
        pair = Pair(actual * n, expected * m, self.settings.floor)
        return pair if counts else self._pairs.setdefault(name, pair)

    def is_breach(self, name: str, pair: Pair, chance: float | None = None) -> bool:
        is_large = pair.psi >= self.common.of(name).counts.watch
        return bool(is_large and pair.p_value <= (chance or self.settings.chance))

    def cross(self, lead: str) -> Floats | None:
        """The cross table of those of its periods that have one."""
        tables = (self.common.crosses.get(label, {}).get(lead) for label in self.labels)
        found = [table for table in tables if table is not None]
        return sum(found[1:], found[0]) if found else None

    @cached_property
    def groups(self) -> tuple[list[Where], Floats, Floats]:
        """Every group, with a row of actual and of expected counts for each."""
        common = self.common
        groups, expected = [*common.segments], [common.in_segments[1]]
        actual = [common.in_segments[0][self.places].sum(axis=0)]
        for name in common.group_variables:
            is_crossed = all(name in common.crosses.get(label, {}) for label in self.labels)
            if is_crossed and name in common.baseline_crosses:
                levels = common.levels(name)
                groups += levels.values()
                for rows, table in (
                    (actual, self.cross(name)),
                    (expected, common.baseline_crosses[name]),
                ):
                    rows.append(np.asarray(table)[list(levels)])
                    rows[-1][:, common.spans[name]] = 0
        return groups, np.concatenate(actual), np.concatenate(expected)

    def in_groups(self, name: str) -> tuple[Floats, Floats]:
        _, actual, expected = self.groups
        return actual[:, self.common.spans[name]], expected[:, self.common.spans[name]]

    def in_and_out(self, name: str) -> tuple[Pair, Pair]:
        """With a row for each group: the variable in it, and in the rest."""
        inside, whole = self.in_groups(name), self.counts(name)
        rest = np.maximum(whole[0] - inside[0], 0), np.maximum(whole[1] - inside[1], 0)
        return self.pair(name, inside), self.pair(name, rest)
