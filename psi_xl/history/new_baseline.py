"""Starting a series: a baseline from periods, other data or a saved file, and what follows it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from psi_xl.baseline.columns import ColumnChoice
from psi_xl.baseline.fitting import fit_variables
from psi_xl.baseline.variable import Variable
from psi_xl.errors import InputError, some_of
from psi_xl.history.counting import Counts, count
from psi_xl.history.dataset import Dataset
from psi_xl.history.embedding import Values, choose_embedded
from psi_xl.history.stored import BASELINE, Baseline, BaselineSeries, History, Period
from psi_xl.history.stuck_values import mark_stuck_values
from psi_xl.kernel.fit import merge_sparse
from psi_xl.kernel.levels import TextProfile
from psi_xl.settings import Settings
from psi_xl.sources.opening import open_population
from psi_xl.sources.periods import PeriodRange
from psi_xl.sources.population import Population, ReadOptions, find_column, match_column

# The one period of data that is all baseline.
ALL_ROWS = "baseline"


@dataclass
class NewSeries:
    """The last dataset is the data that was compared."""

    series: BaselineSeries
    values: Values
    datasets: list[Dataset]
    left_out: dict[str, str]


def use_under(baseline: Baseline, period: str) -> str:
    """What becomes of a period under a baseline that is already frozen."""
    if not baseline.periods:
        return "compared"
    use = PeriodRange(baseline.periods[0], baseline.periods[-1]).use_of(period)
    return "frozen" if use == "baseline" else use


def start_series(
    data: Any, given: Any, settings: Settings, reading: ReadOptions, before: History | None = None
) -> NewSeries:
    """`given` is a PeriodRange, a frozen Baseline, or data of its own."""
    if isinstance(given, Baseline):
        reading = replace(reading, known_segments=list(given.sample.segments))
        return _on_frozen(open_population(data, reading), given, settings)
    current = open_population(data, reading)
    old = before.settings if before else Settings()
    inherited = {*old.columns, *old.exclude, *old.variables}
    if isinstance(given, PeriodRange) or given is None:
        choice = ColumnChoice(settings, current, current, inherited)
        use = given.use_of if given else lambda _: "compared"
        datasets = [Dataset.survey(current, use, choice.specs)]
        periods = _baseline_periods(datasets[0], given, settings)
        label = " – ".join(dict.fromkeys([periods[0], periods[-1]]))
    else:
        whole = replace(reading, period=None, fixed_period=ALL_ROWS)
        reference = open_population(given, whole, label=ALL_ROWS)
        choice = ColumnChoice(settings, reference, current, inherited)
        datasets = [Dataset.survey(reference, lambda _: "baseline", choice.specs)]
        current.reading = replace(reading, known_segments=datasets[0].segments)
        datasets.append(Dataset.survey(current, lambda _: "compared"))
        periods, label = [], reference.name
    first = datasets[0]
    for role in settings.roles.keys() & {"target", "pd"}:
        find_column(settings.roles[role], first.population.columns, first.population.name)
    variables = _fit(choice, first, settings, before.current.baseline.variables if before else ())
    held_once = _levels_of_one_row(first, variables)
    first.census.profiles.clear()
    counts = _count(datasets, variables, settings)
    variables = _without_empty(variables, counts.periods.values(), choice)
    sample = counts.periods.pop(BASELINE)
    sample.label = label
    baseline = Baseline(periods, first.census.inputs, variables, sample)
    series = _series(baseline, datasets[-1], counts)
    unname_levels(series, held_once, settings)
    return NewSeries(series, counts.values, datasets, choice.left_out)


def _series(baseline: Baseline, compared: Dataset, counts: Counts) -> BaselineSeries:
    periods = [counts.periods[period] for period in compared.periods("compared")]
    for period in periods:
        mark_stuck_values(period, baseline)
    return BaselineSeries(baseline, periods)


def _on_frozen(current: Population, baseline: Baseline, settings: Settings) -> NewSeries:
    dataset = Dataset.survey(current, lambda period: use_under(baseline, period))
    names = [variable.name for variable in baseline.variables]
    counts = _count([dataset], baseline.variables, settings)
    roles = {column: role for role, column in settings.roles.items()}
    left_out = {
        name: roles.get(name, "not_in_baseline")
        for name in current.columns
        if not match_column(name, names)
    }
    return NewSeries(_series(baseline, dataset, counts), counts.values, [dataset], left_out)


def _baseline_periods(dataset: Dataset, span: PeriodRange | None, settings: Settings) -> list[str]:
    if periods := dataset.periods("baseline"):
        return periods
    problem = f"The baseline {span} matches no period" if span else "No baseline was named"
    has_periods = settings.period or len(dataset.uses) > 1
    hint = "" if has_periods else " Name the column of dates with --period."
    raise InputError(
        f"{problem}. Give --baseline a period, a range of periods or a file. "
        f"The periods of {dataset.census.period_place or dataset.population.name} are: "
        f"{some_of(dataset.uses, 60) or 'none'}.{hint}"
    )


def _fit(
    choice: ColumnChoice, dataset: Dataset, settings: Settings, earlier: Collection[Variable]
) -> list[Variable]:
    plan, name = dataset.plan((), dataset.periods("baseline")), dataset.population.name
    if not plan.parts:
        raise InputError(f"{name}: the baseline's weights or counts are all 0.")
    variables = fit_variables(choice, dataset.census, settings, name, earlier)
    _refuse_if_none(variables, choice)
    if sparse := [
        v for v in variables if v.bins.kind != "text" and settings.rule(v.name).min_share
    ]:
        tallies = count(dataset.population, plan, sparse).periods[BASELINE].whole.tallies
        for variable in (variable for variable in sparse if variable.name in tallies):
            share = settings.rule(variable.name).min_share
            variable.bins = merge_sparse(variable.bins, tallies[variable.name].array, share)
            if variable.method == "value" and variable.bins.edges:
                variable.method = "merged"
    return variables


def _levels_of_one_row(dataset: Dataset, variables: Iterable[Variable]) -> dict[str, list[int]]:
    return {
        v.name: [place for place, level in enumerate(v.bins.levels) if found.rows.get(level) == 1]
        for v in variables
        if isinstance(found := dataset.census.profiles[v.name], TextProfile)
    }


def unname_levels(
    series: BaselineSeries, held_once: Mapping[str, list[int]], settings: Settings
) -> None:
    """In a small baseline, one row's text gets a bin. It is not named unless another row has it."""
    for variable in series.baseline.variables:
        own = settings.of(variable.name)
        if held_once.get(variable.name) and not (own.points or own.groups):
            later = [t for p in series.periods if (t := p.whole.tallies.get(variable.name))]
            places = [n for n in held_once[variable.name] if not any(t.counts[n] for t in later)]
            variable.bins = variable.bins.without_names(places)


def _count(datasets: list[Dataset], variables: list[Variable], settings: Settings) -> Counts:
    current = datasets[-1]
    if not current.periods("compared"):
        raise InputError(
            f"{current.population.name} has no period to compare after the baseline. "
            f"Its periods are: {some_of(current.uses) or 'none'}."
        )
    names = [variable.name for variable in variables]
    if not any(match_column(name, current.population.columns) for name in names):
        raise InputError(
            f"{current.population.name} has none of the baseline's columns: {some_of(names)}."
        )
    plans = [each.plan(each.periods("compared"), each.periods("baseline")) for each in datasets]
    rows: dict[str, int] = {}
    for dataset, plan in zip(datasets, plans, strict=True):
        rows |= dataset.embeddable(plan)
    embedded = choose_embedded(rows, len(variables), settings)
    counts = Counts({})
    for dataset, plan in zip(datasets, plans, strict=True):
        found = dataset.count_for_storing(plan, variables, settings, embedded)
        counts.periods |= found.periods
        counts.values |= found.values
    return counts


def _without_empty(
    variables: list[Variable], periods: Collection[Period], choice: ColumnChoice
) -> list[Variable]:
    """A column with no value anywhere would be reported as stable."""
    baseline = next(period for period in periods if period.label == BASELINE)
    for variable in variables:
        tallies = (period.whole.tallies.get(variable.name) for period in periods)
        is_empty = not any(tally and tally.has_values for tally in tallies)
        if variable.name not in baseline.whole.tallies:
            choice.left_out[variable.name] = "not_in_baseline"
        elif is_empty and not choice.specs[variable.name].named:
            choice.left_out[variable.name] = "empty"
    for part in (part for p in periods for part in (p.whole, *p.segments.values())):
        for name in choice.left_out.keys() & part.tallies.keys():
            del part.tallies[name]
    kept = [variable for variable in variables if variable.name not in choice.left_out]
    _refuse_if_none(kept, choice)
    return kept


def _refuse_if_none(variables: list[Variable], choice: ColumnChoice) -> None:
    if not variables:
        reasons = (f"{name} ({why.replace('_', ' ')})" for name, why in choice.left_out.items())
        raise InputError(
            f"No column is left to monitor. Left out: {some_of(reasons)}. "
            "Name the ones you want with --columns."
        )
