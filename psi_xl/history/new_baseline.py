"""Opening a track: a baseline from periods, other data or a saved file, and what follows it."""

from dataclasses import dataclass, replace
from typing import Any

from psi_xl.baseline.fitting import Choice
from psi_xl.baseline.variable import Variable
from psi_xl.errors import InputError, some_of
from psi_xl.history.counting import count
from psi_xl.history.dataset import Source
from psi_xl.history.embedding import Part, Values, choose_embedded
from psi_xl.history.stored import BASELINE, Baseline, Period, Track, total_size
from psi_xl.kernel.fit import merge_sparse
from psi_xl.settings import Settings
from psi_xl.sources.opening import open_population
from psi_xl.sources.periods import PeriodRange
from psi_xl.sources.population import Population, find_column, match_column

# The one period of data that is all baseline.
ALL_ROWS = "baseline"


@dataclass
class Opened:
    """The last source is the data that was compared."""

    track: Track
    values: Values
    sources: list[Source]
    left_out: dict[str, str]


def use_under(baseline: Baseline, period: str) -> str:
    """What becomes of a period under a baseline that is already frozen."""
    if not baseline.periods:
        return "compared"
    use = PeriodRange(baseline.periods[0], baseline.periods[-1]).use_of(period)
    return "frozen" if use == "baseline" else use


def open_track(current: Population, given: Any, settings: Settings) -> Opened:
    """`given` is a PeriodRange, a frozen Baseline, or data of its own."""
    if isinstance(given, Baseline):
        return _on_frozen(current, given, settings)
    if isinstance(given, PeriodRange) or given is None:
        choice = Choice(settings, current, current)
        source = Source.survey(
            current, given.use_of if given else lambda _: "compared", choice.wanted
        )
        sources, periods = [source], _baseline_periods(source, given, settings)
        label = " – ".join(dict.fromkeys([periods[0], periods[-1]]))
    else:
        whole = replace(current.reading, period=None, fixed_period=ALL_ROWS)
        reference = open_population(given, whole, settings.binned, label=ALL_ROWS)
        choice = Choice(settings, reference, current)
        sources = [
            Source.survey(reference, lambda _: "baseline", choice.wanted),
            Source.survey(current, lambda _: "compared"),
        ]
        periods, label = [], reference.name
    if settings.target and not settings.binned:
        find_column(settings.target, sources[0].population.columns, sources[0].population.name)
    variables = _fit(choice, sources[0], settings)
    counted, values = _count(sources, variables, settings)
    variables = _without_empty(variables, counted, choice)
    sample = counted.pop(BASELINE)
    sample.label = label
    baseline = Baseline(periods, sources[0].census.inputs, variables, sample)
    compared = [counted[period] for period in sources[-1].periods("compared")]
    return Opened(Track(baseline, compared), values, sources, choice.left_out)


def _on_frozen(current: Population, baseline: Baseline, settings: Settings) -> Opened:
    source = Source.survey(current, lambda period: use_under(baseline, period))
    names = [variable.name for variable in baseline.variables]
    counted, values = _count([source], baseline.variables, settings)
    roles = {settings.period: "period", settings.weight: "weight", settings.target: "target"}
    left_out = {
        name: roles.get(name, "not_in_baseline")
        for name in current.columns
        if not match_column(name, names)
    }
    track = Track(baseline, [counted[period] for period in source.periods("compared")])
    return Opened(track, values, [source], left_out)


def _baseline_periods(source: Source, span: PeriodRange | None, settings: Settings) -> list[str]:
    if periods := source.periods("baseline"):
        return periods
    problem = f"The baseline {span} matches no period" if span else "No baseline was named"
    has_periods = settings.period or len(source.uses) > 1
    hint = "" if has_periods else " Name the column of dates with --period."
    raise InputError(
        f"{problem}. Give --baseline a period, a range of periods or a file. "
        f"The periods of {source.census.period_place or source.population.name} are: "
        f"{some_of(source.uses, 60) or 'none'}.{hint}"
    )


def _fit(choice: Choice, source: Source, settings: Settings) -> list[Variable]:
    plan = source.plan((), source.periods("baseline"))
    if not plan.parts:
        raise InputError(f"{source.population.name}: the baseline's weights or counts are all 0.")
    variables = choice.fit(source.census.profiles, total_size(plan.sizes).weight)
    source.census.profiles.clear()
    _refuse_if_none(variables, choice)
    if sparse := [v for v in variables if settings.rule(v.name).min_share]:
        tallies = count(source.population, plan, sparse)[0][BASELINE].whole.tallies
        for variable in sparse:
            share = settings.rule(variable.name).min_share
            variable.bins = merge_sparse(variable.bins, tallies[variable.name].array, share)
            if variable.method == "value" and variable.bins.edges:
                variable.method = "merged"
    return variables


def _count(
    sources: list[Source], variables: list[Variable], settings: Settings
) -> tuple[dict[str, Period], Values]:
    current = sources[-1]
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
    plans = [
        source.plan(source.periods("compared"), source.periods("baseline")) for source in sources
    ]
    rows: dict[Part, int] = {}
    for source, plan in zip(sources, plans, strict=True):
        rows |= source.embeddable(plan)
    embedded = choose_embedded(rows, len(variables), settings)
    periods: dict[str, Period] = {}
    values: Values = {}
    for source, plan in zip(sources, plans, strict=True):
        found = source.count(plan, variables, settings, embedded)
        periods |= found[0]
        values |= found[1]
    return periods, values


def _without_empty(
    variables: list[Variable], periods: dict[str, Period], choice: Choice
) -> list[Variable]:
    """A column with no value anywhere would be reported as stable."""
    for variable in variables:
        tallies = (period.whole.tallies.get(variable.name) for period in periods.values())
        is_empty = not any(tally and any(tally.counts[:-1]) for tally in tallies)
        if is_empty and not choice.wanted[variable.name].named:
            choice.left_out[variable.name] = "empty"
            for period in periods.values():
                for part in (period.whole, *period.segments.values()):
                    part.tallies.pop(variable.name, None)
    kept = [variable for variable in variables if variable.name not in choice.left_out]
    _refuse_if_none(kept, choice)
    return kept


def _refuse_if_none(variables: list[Variable], choice: Choice) -> None:
    if not variables:
        reasons = (f"{name} ({why.replace('_', ' ')})" for name, why in choice.left_out.items())
        raise InputError(
            f"No column is left to monitor. Left out: {some_of(reasons)}. "
            "Name the ones you want with --columns."
        )
