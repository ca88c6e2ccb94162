"""A population in one run: what its census found, and what becomes of each of its periods."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from psi_xl.baseline.variable import Variable
from psi_xl.history.counting import Counts, count
from psi_xl.history.outcomes import measure
from psi_xl.history.plan import Plan
from psi_xl.history.stored import BASELINE, Period
from psi_xl.history.stray_dates import stray_periods
from psi_xl.settings import Settings
from psi_xl.sources.periods import Moment, check_alike, period_order
from psi_xl.sources.population import Census, ColumnSpec, Population, match_column

# The counts of a smaller group would show which bins its few customers are in.
_LEAST_COUNTED_ROWS = 10


@dataclass
class Dataset:
    """`uses` gives each period, in order, a key of the wording's `[rows]`."""

    population: Population
    census: Census
    uses: dict[str, str]
    # The outcomes that count as good only because they were not named as bad.
    taken_as_good: set[str] = field(default_factory=set)
    respelt: dict[str, set[str]] = field(default_factory=dict)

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
        return cls(population, census, uses)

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
        numbers = [variable.name for variable in variables if variable.bins.kind != "text"]
        score = match_column(settings.score or "", numbers)
        if score or settings.target:
            measured, self.taken_as_good = measure(self.population, plan, settings, score)
            for key, performance in measured.items():
                found.periods[key].performance = performance
        for group, name in self.census.shares:
            if group in plan.slots:
                key, segment = plan.parts[plan.slots[group]]
                for part in (found.periods[key].whole, found.periods[key].part(segment)):
                    if name in part.tallies:
                        part.tallies[name].are_shares = True
        self._add_days(plan, found.periods)
        return found

    def count_for_storing(
        self,
        plan: Plan,
        variables: Sequence[Variable],
        settings: Settings,
        embedded: Collection[str] = (),
    ) -> Counts:
        """`count`, with only the size of each very small period or segment."""
        found = self.count(plan, variables, settings, embedded)
        least = min(_LEAST_COUNTED_ROWS, settings.min_rows) if self.population.has_rows else 0
        for key, period in found.periods.items():
            parts = [*period.segments.values(), *([] if key == BASELINE else [period.whole])]
            for part in (part for part in parts if part.size.rows < least and part.tallies):
                part.tallies, part.withheld = {}, True
            if period.whole.withheld:
                period.performance = period.days = None
        return found

    def _add_days(self, plan: Plan, periods: Mapping[str, Period]) -> None:
        """A baseline gets its days only if they are more than one label for each period."""
        keys = {group.period: plan.parts[slot][0] for group, slot in plan.slots.items()}
        days: dict[str | None, list[dt.date]] = defaultdict(list)
        for day in self.census.days:
            days[keys.get(Moment(day, "day").label(self.population.reading.every))].append(day)
        labels = 2 * list(keys.values()).count(BASELINE)
        for key, period in periods.items():
            if len(days[key]) > (labels if key == BASELINE else 0):
                period.days = min(days[key]), max(days[key])
