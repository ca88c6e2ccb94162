"""A population in one run: what its census found, and what becomes of each of its periods."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from psi_xl.baseline.variable import Variable
from psi_xl.history.counting import Plan, count
from psi_xl.history.embedding import Part, Values
from psi_xl.history.outcomes import measure
from psi_xl.history.stored import BASELINE, Period
from psi_xl.settings import Settings
from psi_xl.sources.periods import check_alike, period_order
from psi_xl.sources.population import Census, Population, Wanted, match_column


@dataclass
class Source:
    """`uses` gives each period, in order, a key of the wording's `[rows]`."""

    population: Population
    census: Census
    uses: dict[str, str]
    # The outcomes that count as good only because they were not named as bad.
    taken_as_good: set[str] = field(default_factory=set)

    @classmethod
    def survey(
        cls,
        population: Population,
        use: Callable[[str], str],
        wanted: Mapping[str, Wanted] | None = None,
    ) -> "Source":
        census = population.census(lambda period: use(period) == "baseline", wanted or {})
        periods = sorted({group.period for group in census.sizes}, key=period_order)
        check_alike(periods, census.period_place or population.name)
        weighty = {group.period for group, size in census.sizes.items() if size.weight}
        uses = {period: use(period) if period in weighty else "no_weight" for period in periods}
        if chosen := population.reading.periods:
            others = (p for p in periods if uses[p] != "baseline" and not chosen.holds(p))
            uses |= dict.fromkeys(list(others), "not_chosen")
        return cls(population, census, uses)

    def periods(self, use: str) -> list[str]:
        return [period for period, found in self.uses.items() if found == use]

    def rows(self, period: str) -> int:
        return sum(size.rows for group, size in self.census.sizes.items() if group.period == period)

    def rows_by_use(self) -> Counter[str]:
        rows = Counter(self.census.left_out)
        for group, size in self.census.sizes.items():
            use = self.uses[group.period] if size.weight else "no_weight"
            rows[use] += self.census.lines.get(group, size.rows)
        return rows

    def plan(self, periods: Collection[str], baseline: Collection[str] = ()) -> Plan:
        """A plan to count each of `periods` on its own, and those of `baseline` together."""
        keys = dict.fromkeys(baseline, BASELINE) | {period: period for period in periods}
        return Plan.of(self.census.sizes, keys)

    def embeddable(self, plan: Plan) -> dict[Part, int]:
        """The rows of each part whose values this population can give."""
        sizes = zip(plan.parts, plan.sizes, strict=True)
        return {part: size.rows for part, size in sizes if self.population.has_values}

    def count(
        self,
        plan: Plan,
        variables: Sequence[Variable],
        settings: Settings,
        embedded: Collection[Part] = (),
    ) -> tuple[dict[str, Period], Values]:
        """The periods of `plan`, with their performance if there is a score or a target."""
        newest = max(plan.keys, key=lambda key: (key != BASELINE, period_order(key)))
        periods, values = count(self.population, plan, variables, {BASELINE, newest}, embedded)
        numbers = [variable.name for variable in variables if variable.bins.kind != "text"]
        score = match_column(settings.score or "", numbers)
        if score or settings.target:
            measured, self.taken_as_good = measure(self.population, plan, settings, score)
            for key, performance in measured.items():
                periods[key].performance = performance
        return periods, values
