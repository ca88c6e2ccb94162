"""The monthly cycle: start a history from data, and extend it without the old data."""

import copy
import datetime as dt
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from psi_xl import __version__
from psi_xl.errors import InputError, some_of
from psi_xl.history.dataset import Source
from psi_xl.history.embedding import Values, choose_embedded
from psi_xl.history.new_baseline import open_track, use_under
from psi_xl.history.notices import remarks_on
from psi_xl.history.stored import History, Period, Run, Track
from psi_xl.settings import Settings
from psi_xl.sources.opening import open_population
from psi_xl.sources.periods import check_alike, period_order
from psi_xl.sources.population import Event, Reading, match_column

OVERLAP = 3


def start(data: Any, baseline: Any, settings: Settings, reading: Reading) -> tuple[History, Values]:
    """Freeze a baseline and compare the data's periods with it."""
    opened = open_track(open_population(data, reading, settings.binned), baseline, settings)
    history, periods = History(settings, [opened.track], [], opened.left_out), opened.track.labels
    events = remarks_on(history, opened.sources, periods, baseline_is_new=True)
    history.runs.append(_run(opened.sources, periods, events))
    return history, opened.values


def extend(
    before: History,
    values: Values,
    data: Any,
    settings: Settings,
    reading: Reading,
    *,
    restate: bool = False,
    rebaseline: Any = None,
    overlap: int = OVERLAP,
) -> tuple[History, Values]:
    """A new history with the data's periods added. `before` is left as it is."""
    history = copy.deepcopy(before)
    history.settings = settings
    population = open_population(data, reading, settings.binned)
    if rebaseline is None:
        baseline = history.track.baseline
        source = Source.survey(population, lambda period: use_under(baseline, period))
        sources, added = [source], source.periods("compared")
        events = _check_added(history.track, source, restate=restate)
        values = _add_periods(history, values, source, added)
        events += _new_columns(history, source)
    else:
        opened = open_track(population, rebaseline, settings)
        sources, source, values = opened.sources, opened.sources[-1], opened.values
        added = opened.track.labels
        _check_takes_over(history.track, opened.track)
        opened.track.overlap = overlap
        old, new = (track.baseline.sample.label for track in (history.track, opened.track))
        events = [Event("rebaselined", {"old": old, "new": new, "first": added[0]})]
        history.tracks.append(opened.track)
        history.left_out = opened.left_out
    _run_beside(history, source, restate=restate)
    events = remarks_on(history, sources, added, baseline_is_new=rebaseline is not None) + events
    history.runs.append(_run(sources, added, events))
    return history, values


def _run(sources: Sequence[Source], periods: list[str], events: list[Event]) -> Run:
    rows: Counter[str] = sum((source.rows_by_use() for source in sources), Counter())
    inputs = [found for source in sources for found in source.census.inputs]
    events = [*(event for source in sources for event in source.census.events), *events]
    return Run(dt.date.today(), __version__, inputs, dict(rows), periods, events)


def _check_added(track: Track, source: Source, *, restate: bool) -> list[Event]:
    name, added = source.population.name, source.periods("compared")
    again = [period for period in added if period in track.labels]
    frozen = source.periods("frozen")
    if (again or frozen) and not restate:
        raise InputError(
            f"{name} holds {some_of(frozen + again)}, which the workbook has already. "
            "Name the new ones with --periods. If it holds all the rows of a compared period, "
            "--restate replaces that period."
        )
    if not added:
        raise InputError(
            f"{name} holds no period after the baseline {track.baseline.sample.label}. "
            f"Its periods are: {some_of(source.uses) or 'none'}."
        )
    dates = [label for label in track.labels if period_order(label)[0] == 0]
    if dates and period_order(added[0])[0] and not source.census.period_place:
        raise InputError(f"{name} has no period in its name. Name it like loans_{dates[-1]}.csv.")
    check_alike([*track.labels, *added], name)
    old_rows = {period.label: period.whole.size.rows for period in track.periods}
    return [
        Event("restated", {"period": p, "old": f"{old_rows[p]:,}", "new": f"{source.rows(p):,}"})
        for p in again
    ]


def _add_periods(history: History, values: Values, source: Source, added: list[str]) -> Values:
    track, settings = history.track, history.settings
    plan = source.plan(added)
    kept = {part: found for part, found in values.items() if part[0] not in added}
    samples = track.samples
    rows = {(key, segment): samples[key].part(segment).size.rows for key, segment in kept}
    embedded = choose_embedded(
        rows | source.embeddable(plan), len(track.baseline.variables), settings
    )
    periods, new_values = source.count(plan, track.baseline.variables, settings, embedded)
    if not all(period.whole.tallies for period in periods.values()):
        names = some_of(variable.name for variable in track.baseline.variables)
        raise InputError(f"{source.population.name} has none of the monitored columns: {names}.")
    _merge(track, periods.values())
    return {part: found for part, found in kept.items() if part in embedded} | new_values


def _merge(track: Track, periods: Collection[Period]) -> None:
    merged = {period.label: period for period in (*track.periods, *periods)}
    track.periods = [merged[label] for label in sorted(merged, key=period_order)]
    for period in track.periods[:-1]:
        for tally in period.whole.tallies.values():
            tally.fine = []


def _new_columns(history: History, source: Source) -> list[Event]:
    known = [*(variable.name for variable in history.track.baseline.variables), *history.left_out]
    new = [name for name in source.population.columns if not match_column(name, known)]
    history.left_out |= dict.fromkeys(new, "not_in_baseline")
    return [Event("added", {"names": some_of(new)})] if new else []


def _check_takes_over(old: Track, new: Track) -> None:
    check_alike([*old.labels, *new.labels], "The new baseline")
    if period_order(new.labels[-1]) < period_order(old.labels[-1]):
        raise InputError(
            f"The data ends in {new.labels[-1]}, but the workbook runs to {old.labels[-1]}. "
            "A new baseline must be compared with the newest period."
        )


def _run_beside(history: History, source: Source, *, restate: bool) -> None:
    """Keep the earlier baseline running until the overlap with its successor is over."""
    if len(history.tracks) < 2:
        return
    old, new = history.tracks[-2:]
    past_overlap = new.labels[new.overlap :]
    periods = [
        period
        for period, use in source.uses.items()
        if use not in ("no_weight", "not_chosen")
        and use_under(old.baseline, period) == "compared"
        and period not in past_overlap
        and (restate or period not in old.labels)
    ]
    if periods:
        plan = source.plan(periods)
        _merge(old, source.count(plan, old.baseline.variables, history.settings)[0].values())
