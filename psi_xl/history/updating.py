"""The monthly cycle: start a history from data, and extend it without the old data."""

import datetime as dt
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from msgspec import structs

from psi_xl import __version__
from psi_xl.errors import InputError, some_of
from psi_xl.history import refusals
from psi_xl.history.dataset import Dataset
from psi_xl.history.embedding import Values, choose_embedded
from psi_xl.history.new_baseline import start_series, use_under
from psi_xl.history.notices import notices_on
from psi_xl.history.stored import BaselineSeries, History, Period, Run
from psi_xl.history.stuck_values import mark_stuck_values
from psi_xl.settings import Settings
from psi_xl.sources.opening import open_population
from psi_xl.sources.periods import period_order
from psi_xl.sources.population import Event, ReadOptions, match_column

OVERLAP = 3


@dataclass(frozen=True)
class Changes:
    """What an update may do besides adding periods. See `psi_xl.update`."""

    restate: bool = False
    discard: bool = False
    rebaseline: Any = None
    overlap: int = OVERLAP


class Updated(NamedTuple):
    """A history after a run. The last of `datasets` is the data that was compared."""

    history: History
    values: Values
    datasets: list[Dataset]


def start(data: Any, baseline: Any, settings: Settings, reading: ReadOptions) -> Updated:
    """Freeze a baseline and compare the data's periods with it."""
    new = start_series(data, baseline, settings, reading)
    refusals.check_copies(new.series, new.datasets[-1])
    history, periods = History(settings, [new.series], [], new.left_out), new.series.labels
    events = notices_on(history, new.datasets, periods, baseline_is_new=True)
    history.runs.append(new_run(events, new.datasets, periods))
    return Updated(history, new.values, new.datasets)


def extend(
    before: History,
    values: Values,
    data: Any,
    settings: Settings,
    reading: ReadOptions,
    changes: Changes,
) -> Updated:
    """A new history with the data's periods added. `before` is left as it is."""
    copies = [structs.replace(series) for series in before.baseline_series]
    findings = list(map(structs.replace, before.findings))
    history = History(settings, copies, [*before.runs], {**before.left_out}, findings)
    if settings.segment == before.settings.segment:
        reading = replace(reading, known_segments=before.current.segments)
    if changes.rebaseline is None:
        dataset = _survey(history, data, reading, changes)
        datasets, added = [dataset], dataset.periods("compared")
        values, events = _add_to_current(history, values, dataset, changes)
        events += _new_columns(history, dataset)
    else:
        new = start_series(data, changes.rebaseline, settings, reading, before)
        datasets, dataset, values, added = (
            new.datasets,
            new.datasets[-1],
            new.values,
            new.series.labels,
        )
        refusals.check_takes_over(before.current, new.series)
        if not changes.discard:
            refusals.check_overlap(before, new.series, dataset.population.name)
        history.current.settings, new.series.overlap = before.settings, changes.overlap
        history.baseline_series.append(new.series)
        history.left_out = new.left_out
        old, label = (series.baseline.sample.label for series in (before.current, new.series))
        events = [Event("rebaselined", {"old": old, "new": label, "first": added[0]})]
    refusals.check_copies(
        history.current, dataset, None if changes.rebaseline is not None else before
    )
    for place in range(len(history.baseline_series) - 1):
        events += [e for e in _add_to_earlier(history, place, dataset, changes) if e not in events]
    refusals.check_size(history.baseline_series)
    notices = notices_on(history, datasets, added, baseline_is_new=changes.rebaseline is not None)
    history.runs.append(new_run(notices + events, datasets, added))
    return Updated(history, values, datasets)


def new_run(
    events: list[Event], datasets: Sequence[Dataset] = (), periods: Sequence[str] = ()
) -> Run:
    rows: Counter[str] = sum((dataset.rows_by_use() for dataset in datasets), Counter())
    inputs = [found for dataset in datasets for found in dataset.census.inputs]
    read = [event for dataset in datasets for event in dataset.census.events]
    return Run(dt.date.today(), __version__, inputs, dict(rows), list(periods), read + events)


def _survey(history: History, data: Any, reading: ReadOptions, changes: Changes) -> Dataset:
    recorded = {label: period.whole.size.rows for label, period in history.periods.items()}

    def use(period: str) -> str:
        found = "compared" if period in recorded else use_under(history.current.baseline, period)
        # A month's extract has no rows from before the baseline, unless their dates are wrong.
        return "stray" if found == "before" and not changes.restate else found

    population = open_population(data, reading)
    dataset = Dataset.survey(population, use, recorded=recorded)
    refusals.check_periods(history, dataset, restate=changes.restate)
    return dataset


def _add_to_current(
    history: History, values: Values, dataset: Dataset, changes: Changes
) -> tuple[Values, list[Event]]:
    series, settings, variables = (
        history.current,
        history.settings,
        history.current.baseline.variables,
    )
    added = [p for p in dataset.periods("compared") if use_under(series.baseline, p) == "compared"]
    if not added:
        return values, []
    plan, samples = dataset.plan(added), series.samples
    kept = {key: found for key, found in values.items() if key not in added}
    rows = {key: samples[key].whole.size.rows for key in kept} | dataset.embeddable(plan)
    embedded = choose_embedded(rows, len(variables), settings)
    counts = dataset.count_for_storing(plan, variables, settings, embedded)
    if not all(p.whole.tallies or p.whole.withheld for p in counts.periods.values()):
        raise InputError(
            f"{dataset.population.name} has none of the monitored columns: "
            f"{some_of(v.name for v in variables)}. If they were renamed, use --rename old=new."
        )
    events = _merge(series, counts.periods.values(), dataset, changes)
    return {key: found for key, found in kept.items() if key in embedded} | counts.values, events


def _add_to_earlier(
    history: History, place: int, dataset: Dataset, changes: Changes
) -> list[Event]:
    """An earlier baseline takes its own periods' restatements, and runs on for the overlap."""
    old, successor = history.baseline_series[place : place + 2]
    past_overlap = successor.labels[successor.overlap :]
    periods = [
        period
        for period, use in dataset.uses.items()
        if use not in ("no_weight", "not_chosen", "stray")
        if (changes.restate if period in old.labels else successor is history.current)
        if period in old.labels
        or (use_under(old.baseline, period) == "compared" and period not in past_overlap)
    ]
    if not periods:
        return []
    settings = history.settings_of(old)
    counts = dataset.count_for_storing(dataset.plan(periods), old.baseline.variables, settings)
    if settings.segment != history.settings.segment:
        for period in counts.periods.values():
            period.segments = {}
    return _merge(old, counts.periods.values(), dataset, changes)


def _merge(
    series: BaselineSeries, periods: Collection[Period], dataset: Dataset, changes: Changes
) -> list[Event]:
    """Returns an event for each period that was replaced."""
    merged, events = {period.label: period for period in series.periods}, []
    for period in periods:
        mark_stuck_values(period, series.baseline)
        if old := merged.get(period.label):
            if not changes.discard:
                refusals.check_restatement(old, period, dataset.population.name)
            sizes = {"old": f"{old.whole.size.rows:,}", "new": f"{period.whole.size.rows:,}"}
            events.append(Event("restated", {"period": period.label, **sizes}))
            if gone := [name for name in old.whole.tallies if name not in period.whole.tallies]:
                events.append(Event("discarded", {"period": period.label, "names": some_of(gone)}))
        merged[period.label] = period
    *earlier, newest = (merged[label] for label in sorted(merged, key=period_order))
    series.periods = [*map(_without_fine_counts, earlier), newest]
    return events


def _without_fine_counts(period: Period) -> Period:
    """Only the newest period is compared under other bins."""
    if not any(tally.fine for tally in period.whole.tallies.values()):
        return period
    tallies = {name: structs.replace(t, fine=[]) for name, t in period.whole.tallies.items()}
    return structs.replace(period, whole=structs.replace(period.whole, tallies=tallies))


def _new_columns(history: History, dataset: Dataset) -> list[Event]:
    known = [*(variable.name for variable in history.current.baseline.variables), *history.left_out]
    new = [name for name in dataset.population.columns if not match_column(name, known)]
    history.left_out |= dict.fromkeys(new, "not_in_baseline")
    return [Event("added", {"names": some_of(new)})] if new else []
