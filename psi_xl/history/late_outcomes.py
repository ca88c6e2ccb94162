"""Outcomes that arrive after their periods were counted. Stability is left as it is."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from psi_xl.errors import InputError, some_of
from psi_xl.history import refusals
from psi_xl.history.dataset import Dataset, withhold_performance
from psi_xl.history.new_baseline import ALL_ROWS
from psi_xl.history.stored import BASELINE, BaselineSeries, History, Performance, Period
from psi_xl.history.updating import new_run
from psi_xl.settings import Settings
from psi_xl.sources.opening import open_population
from psi_xl.sources.population import Event, ReadOptions, find_column, match_column


def open_outcomes(history: History, data: Any, reading: ReadOptions) -> tuple[Dataset, str]:
    """The data, by those segment columns that it has, and its column of outcomes."""
    settings, plain = history.settings, replace(reading, segment=None, other_segments=())
    population = open_population(data, plain)
    if settings.segments and all(
        match_column(name, population.columns) for name in settings.segments
    ):
        population = population.by_segment(
            replace(reading, known_segments=history.current.segments)
        )
    target = match_column(settings.target or "", population.columns)
    known = [*settings.roles.values(), *(v.name for v in history.current.baseline.variables)]
    others = [
        name for name in population.columns if not match_column(name, [*known, *history.left_out])
    ]
    if not (target or len(others) == 1):
        if settings.target:
            find_column(settings.target, population.columns, population.name)
        raise InputError(f"{population.name}: name the column of outcomes with --target.")
    recorded = {label: period.whole.size.rows for label, period in history.periods.items()}
    recorded |= {
        label: 1 for series in history.baseline_series for label in _baseline_periods(series)
    }
    return Dataset.survey(population, lambda _: "compared", recorded=recorded), target or others[0]


def _baseline_periods(series: BaselineSeries) -> list[str]:
    return series.baseline.periods or [ALL_ROWS]


def measure_outcomes(
    history: History, series: BaselineSeries, dataset: Dataset, target: str
) -> dict[str, Period]:
    """The data's periods that a series has, by key, counted in the score's bins alone."""
    periods, baseline = dataset.periods("compared"), _baseline_periods(series)
    plan = dataset.plan(
        set(periods) & set(series.labels), baseline if set(baseline) <= set(periods) else ()
    )
    own, score = history.settings_of(series), history.score_of(series)
    if not plan.parts:
        return {}
    if not score:
        raise InputError(
            "Late outcomes are matched by score, and this baseline has none. Use --restate."
        )
    find_column(score, dataset.population.columns, dataset.population.name)
    named = own if own.target else history.settings
    settings = structs.replace(own, target=target, bad=named.bad, good=named.good, base_points=None)
    return dataset.count(plan, [series.variable(score)], settings).periods


def add_outcomes(
    before: History, data: Any, settings: Settings, reading: ReadOptions, *, discard: bool
) -> History:
    """A new history with the outcomes of the data's periods in the place of those that they had."""
    history = structs.replace(
        before,
        settings=settings,
        baseline_series=[],
        findings=list(map(structs.replace, before.findings)),
    )
    history.baseline_series = list(map(structs.replace, before.baseline_series))
    dataset, target = open_outcomes(history, data, reading)
    history.settings = settings if settings.target else structs.replace(settings, target=target)
    events, taken, name = [], set(), dataset.population.name
    for series in history.baseline_series:
        found, samples = measure_outcomes(history, series, dataset, target), series.samples
        for key, period in found.items():
            events += _mismatches(samples[key], period, str(history.score_of(series)))
            merged = structs.replace(samples[key])
            withhold_performance(merged, _merged(samples[key].performance, period.performance))
            if not discard:
                refusals.check_outcomes(samples[key], merged, name)
            samples[key] = merged
        taken |= {*found, *(_baseline_periods(series) if BASELINE in found else ())}
        series.baseline = structs.replace(series.baseline, sample=samples.pop(BASELINE))
        series.periods = list(samples.values())
        if found and series.settings and not series.settings.target:
            own = history.settings
            series.settings = structs.replace(
                series.settings, target=own.target, bad=own.bad, good=own.good
            )
    if unknown := [period for period in dataset.periods("compared") if period not in taken]:
        raise InputError(
            f"{name} holds {some_of(unknown)}, which the workbook has not, or has only within a "
            "baseline. Add a period before its outcomes, give a baseline's periods all together, "
            "or choose with --periods."
        )
    if not taken:
        raise InputError(
            f"{name} holds no period of the workbook. "
            f"Its periods are: {some_of(dataset.uses) or 'none'}."
        )
    if settings.segments and not dataset.population.reading.segment:
        events.append(Event("no_segments", {"file": name, "names": some_of(settings.segments)}))
    if len(good := sorted(dataset.taken_as_good)) > 1:
        events.append(Event("taken_as_good", {"names": some_of(repr(name[:60]) for name in good)}))
    run = new_run(list({repr(event): event for event in events}.values()), [dataset])
    run.outcomes = sorted(taken)
    history.runs = [*before.runs, run]
    return history


def _merged(old: Performance | None, new: Performance | None) -> Performance | None:
    """The data may hold only the rows that have an outcome, so what is about all rows stays."""
    if not (old and new):
        return new
    bands = new.bands
    if old.bands and new.bands:
        bands = structs.replace(old.bands, known=new.bands.known, bad=new.bands.bad)
    segments = {
        name: _merged(old.segments.get(name), part) or part for name, part in new.segments.items()
    }
    return structs.replace(
        new,
        bands=bands,
        mean_score=old.mean_score,
        cutoffs=old.cutoffs or new.cutoffs,
        segments=segments,
    )


def _mismatches(recorded: Period, found: Period, score: str) -> list[Event]:
    """A band cannot have more rows than it had. With all the rows, the mean is the same too."""
    if not (
        (then := recorded.whole.tallies.get(score)) and (now := found.whole.tallies.get(score))
    ):
        return []
    size = found.whole.size
    extra = round(float((now.array - then.array).clip(0).sum()) * size.rows / size.weight)
    means = [p.performance.mean_score if p.performance else None for p in (recorded, found)]
    blanks = {"period": recorded.label, "count": f"{extra:,}", "rows": f"{size.rows:,}"}
    if extra:
        return [Event("unmatched", blanks)]
    if (
        size.rows == recorded.whole.size.rows
        and means[0]
        and means[1]
        and abs(means[1] / means[0] - 1) > 1e-7
    ):
        return [Event("other_scores", blanks)]
    return []
