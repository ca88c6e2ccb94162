"""A population in one run: what its census found, and what becomes of each of its periods."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from psi_xl import limits
from psi_xl.baseline.points import points_of
from psi_xl.baseline.variable import Variable
from psi_xl.history.counting import Counts, count
from psi_xl.history.outcomes import measure
from psi_xl.history.plan import Plan
from psi_xl.history.stored import BASELINE, Performance, Period
from psi_xl.history.stray_dates import stray_periods
from psi_xl.kernel.fit import NumberProfile
from psi_xl.settings import Settings
from psi_xl.sources.periods import Moment, check_alike, period_order
from psi_xl.sources.population import (
    Card,
    Census,
    ColumnSpec,
    Population,
    match_column,
    segment_key,
    segments_of,
)

# The counts of a smaller group would show which bins its few customers are in.
LEAST_COUNTED_ROWS = 10


@dataclass
class Dataset:
    """`uses` gives each period, in order, a key of the wording's `[rows]`."""

    population: Population
    census: Census
    uses: dict[str, str]
    # The outcomes that count as good only because they were not named as bad.
    taken_as_good: set[str] = field(default_factory=set)
    respelt: dict[str, set[str]] = field(default_factory=dict)
    # The same rows by each further segment column.
    others: dict[str, "Dataset"] = field(default_factory=dict)
    # The plan of the first count, whose rows have their bins worked out.
    counted: Plan | None = None

    @classmethod
    def survey(
        cls,
        population: Population,
        use: Callable[[str], str],
        specs: Mapping[str, ColumnSpec] | None = None,
        recorded: Mapping[str, int] | None = None,
    ) -> "Dataset":
        """`recorded` gives the rows of the periods that the history has."""
        census = population.census(lambda period: use(period) == "baseline", specs or {})
        rows: Counter[str] = Counter()
        for group, size in census.sizes.items():
            rows[group.period] += size.rows
        weighty = {group.period for group, size in census.sizes.items() if size.weight}
        stray, chosen = stray_periods(rows, recorded or {}), population.reading.periods

        def use_of(period: str) -> str:
            found = use(period) if period in weighty else "no_weight"
            if found == "baseline" or (chosen and chosen.holds(period)):
                return found
            return "not_chosen" if chosen else "stray" if period in stray else found

        uses = {period: use_of(period) for period in sorted(rows, key=period_order)}
        check_alike([p for p in uses if p not in stray], census.period_place or population.name)
        dataset = cls(population, census, uses)
        for column in population.reading.other_segments:
            dataset._survey_by(column, lambda period: use(period) == "baseline", specs or {})
        return dataset

    def _survey_by(
        self, column: str, in_baseline: Callable[[str], bool], specs: Mapping[str, ColumnSpec]
    ) -> None:
        reading, profiles = self.population.reading, self.census.profiles
        known = list(segments_of(column, reading.known_segments))
        population = self.population.by_segment(
            replace(reading, segment=column, known_segments=known)
        )
        numbers = {n: p for n, p in profiles.items() if isinstance(p, NumberProfile)}
        census = population.census(in_baseline, {name: specs[name] for name in numbers})
        for name, profile in numbers.items():
            if isinstance(found := census.profiles.pop(name), NumberProfile):
                profile.segments.update(
                    {segment_key(column, s): p for s, p in found.segments.items()}
                )
        self.others[column] = Dataset(population, census, self.uses)
        limits.SEGMENTS.check(len(self.segments), population.name)

    @property
    def segments(self) -> list[str]:
        others = (segment_key(c, level) for c, d in self.others.items() for level in d.segments)
        return [*dict.fromkeys(self.census.segments.values()), *others]

    def periods(self, use: str) -> list[str]:
        return [period for period, found in self.uses.items() if found == use]

    def rows_by_use(self) -> Counter[str]:
        rows = Counter(self.census.left_out)
        for group, size in self.census.sizes.items():
            use = self.uses[group.period] if size.weight else "no_weight"
            rows[use] += self.census.lines.get(group, size.rows)
        return rows

    def plan(self, periods: Collection[str], baseline: Collection[str] = ()) -> Plan:
        """A plan to count each of `periods` on its own, and those of `baseline` together."""
        keys = dict.fromkeys(baseline, BASELINE) | {period: period for period in periods}
        return Plan.of(self.census, keys)

    def embeddable(self, plan: Plan) -> dict[str, int]:
        """The rows of each key whose values this population can give."""
        return {key: plan.size(key).rows for key in plan.keys if self.population.has_values}

    def count(
        self,
        plan: Plan,
        variables: Sequence[Variable],
        settings: Settings,
        embedded: Collection[str] = (),
    ) -> Counts:
        """The periods of `plan`, with their performance if there is a score or a target."""
        newest = max(plan.keys, key=lambda key: (key != BASELINE, period_order(key)))
        found = count(self.population, plan, variables, {BASELINE, newest}, embedded)
        self.respelt = found.respelt | self.respelt
        for key, performance in self.measure(plan, variables, settings).items():
            found.periods[key].performance = performance
        self._check_score(plan, variables, settings, found.periods)
        self._mark_shares(plan, found.periods)
        self._add_days(plan, found.periods)
        for column, other in self.others.items():
            other_plan = Plan.of(other.census, plan.key_of_period)
            again = count(
                other.population, other_plan, [_for_segments(v, column) for v in variables]
            )
            other._mark_shares(other_plan, again.periods)
            for key, period in again.periods.items():
                found.periods[key].segments |= {
                    segment_key(column, level): part for level, part in period.segments.items()
                }
        self.counted = self.counted or plan
        return found

    def measure(
        self, plan: Plan, variables: Sequence[Variable], settings: Settings
    ) -> dict[str, Performance]:
        """The performance of each key, if there is a score, a target or a PD."""
        by_name = {variable.name: variable for variable in variables}
        score = by_name.get(match_column(settings.score or "", list(by_name)) or "")
        if not (score or settings.target or settings.pd):
            return {}
        measured, self.taken_as_good = measure(self.population, plan, settings, score)
        for column, other in self.others.items() if settings.target else ():
            again, _ = measure(
                other.population, Plan.of(other.census, plan.key_of_period), settings, score
            )
            for key, found in again.items():
                measured[key].segments |= {
                    segment_key(column, s): p for s, p in found.segments.items()
                }
        return measured

    def _check_score(
        self,
        plan: Plan,
        variables: Sequence[Variable],
        settings: Settings,
        periods: Mapping[str, Period],
    ) -> None:
        """Only a whole scorecard has base points."""
        points = {
            v.name: (v.bins, found)
            for v in variables
            if (found := points_of(v, settings)) is not None
        }
        score = match_column(
            settings.score or "", [v.name for v in variables if v.bins.kind != "text"]
        )
        if score and points and settings.base_points is not None:
            wrong = self.population.misscored(plan.slots, Card(score, settings.base_points, points))
            for key, slots in plan.keys.items():
                periods[key].misscored = sum(wrong[slot] for slot in range(slots.start, slots.stop))

    def _mark_shares(self, plan: Plan, periods: Mapping[str, Period]) -> None:
        for group, name in self.census.shares:
            if group in plan.slots:
                key, segment = plan.parts[plan.slots[group]]
                for part in (periods[key].whole, periods[key].part(segment)):
                    if name in part.tallies:
                        part.tallies[name].are_shares = True

    def count_for_storing(
        self,
        plan: Plan,
        variables: Sequence[Variable],
        settings: Settings,
        embedded: Collection[str] = (),
    ) -> Counts:
        """`count`, with only the size of each very small period or segment."""
        found = self.count(plan, variables, settings, embedded)
        least = min(LEAST_COUNTED_ROWS, settings.min_rows) if self.population.has_rows else 0
        for key, period in found.periods.items():
            parts = [*period.segments.values(), *([] if key == BASELINE else [period.whole])]
            for part in (part for part in parts if part.size.rows < least and part.tallies):
                part.tallies, part.withheld = {}, True
            withhold_performance(period, period.performance)
            period.days = None if period.whole.withheld else period.days
        return found

    def _add_days(self, plan: Plan, periods: Mapping[str, Period]) -> None:
        """A baseline gets its days only if they are more than one label for each period."""
        keys = plan.key_of_period
        days: dict[str | None, list[dt.date]] = defaultdict(list)
        for day in self.census.days:
            days[keys.get(Moment(day, "day").label(self.population.reading.every))].append(day)
        labels = 2 * list(keys.values()).count(BASELINE)
        for key, period in periods.items():
            if len(days[key]) > (labels if key == BASELINE else 0):
                period.days = min(days[key]), max(days[key])


def withhold_performance(period: Period, performance: Performance | None) -> None:
    """Give a period its performance, without that of the groups that are too small to count."""
    period.performance = None if period.whole.withheld else performance
    if performance:
        kept = (name for name in performance.segments if period.part(name).tallies)
        performance.segments = {name: performance.segments[name] for name in kept}


def _for_segments(variable: Variable, column: str) -> Variable:
    """The variable with the bins of this column's segments, under their levels."""
    keys = segments_of(column, variable.segment_bins)
    own = {level: variable.segment_bins[key] for level, key in keys.items()}
    return structs.replace(variable, grid=None, segment_bins=own)
