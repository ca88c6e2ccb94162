"""Finding the causes in the periods of a run, with two more passes over its data at most."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from psi_xl.analysis.findings.causes import Story, moves_of, pooled_moves, stories_of
from psi_xl.analysis.findings.period_view import PeriodView, SeriesView
from psi_xl.analysis.findings.recording import add_evidence, cause_of
from psi_xl.analysis.findings.tracking import Tracker
from psi_xl.analysis.findings.units import factors_of
from psi_xl.analysis.findings.volume import volume_causes
from psi_xl.analysis.results import BREACHES, Result, Results
from psi_xl.history.crossing import cross, freeze_crosses
from psi_xl.history.dataset import Dataset
from psi_xl.history.finding import Cause, Finding
from psi_xl.history.stored import BASELINE

# Only so many of the variables that moved can lead a mix: in the newest period, and in others.
_NEWEST_LEADS, _EARLIER_LEADS = 30, 6
# With more variables moving than this, a run explains a shift only in its first and last period.
_CROWDED = 20
_POOLED_PERIODS = 3
_UNSURE = ("inconclusive", "too few rows")


@np.errstate(all="ignore")
def search(results: Results, datasets: Sequence[Dataset], periods: Sequence[str]) -> None:
    """Add the causes of these periods to the history's findings. With no data, counts must do."""
    history, common = results.history, SeriesView(results, results.current)
    labels = [label for label in common.series.labels if label in periods]
    suspects = {label: _suspects(common.period(label)) for label in labels}
    for dataset in datasets:
        _cross(dataset, common, suspects)
    numbers = {
        label: [name for name in names if common.variables[name].bins.kind != "text"]
        for label, names in suspects.items()
    }
    factors = factors_of(datasets[-1], common, numbers) if datasets else {}
    all_labels, volume = list(history.periods), volume_causes(history)
    for view in (common.period(label) for label in labels):
        volume[view.labels[0]] += _too_few_rows(view, volume[view.labels[0]])
    tracker = Tracker(history.findings, all_labels, common)
    # By the id of each cause that is a finding's last so far.
    stories: dict[int, tuple[Cause, Story]] = {}
    for label in labels:
        view, standing = common.period(label), tracker.standing
        is_crowded = len(suspects[label]) > _CROWDED and label != labels[-1]
        carried = _going_on(view, standing) if is_crowded else []
        held = {name for cause in carried for name in cause.variables}
        names = [name for name in common.variables if name not in held]
        found = stories_of(view, moves_of(view, names, factors, standing), standing)
        for cause in carried:
            cause.period, cause.psi = (
                label,
                _result(view, cause).psi,
            )
        causes = {id(c := cause_of(story)): (c, story) for story in (*found, *_pooled(view, found))}
        stories |= causes
        own = [*carried, *(cause for cause, _ in causes.values()), *volume.get(label, ())]
        if set(all_labels[all_labels.index(label) :]) <= set(labels):
            tracker.add(label, own, partial(_can_end, view, volume))
        else:
            tracker.add_earlier(label, own)
        stories = {
            id(f.cause): stories[id(f.cause)] for f in history.findings if id(f.cause) in stories
        }
    for finding in (finding for finding in history.findings if id(finding.cause) in stories):
        add_evidence(*stories[id(finding.cause)])
        if finding.cause.directions and tracker.has_turned(finding):
            finding.cause.directions = {}


def _result(view: PeriodView, cause: Cause) -> Result:
    return view.result(str(cause.variable), cause.where.segment if cause.where else None)


def _going_on(view: PeriodView, standing: Sequence[Finding]) -> list[Cause]:
    """The shifts that this run has already explained, and whose lead is still in breach."""
    causes = (f.cause for f in standing if f.cause.kind in ("shift", "mix") and not f.id)
    return [
        cause
        for cause in causes
        if cause.series == view.common.place and not (cause.where and cause.where.segment is None)
        if _result(view, cause).is_breach
    ]


def _too_few_rows(view: PeriodView, volume: Sequence[Cause]) -> list[Cause]:
    """A sample that cannot be judged must not pass for a stable one."""
    small = [r for r in map(view.result, view.common.variables) if r.status == "too few rows"]
    if not small or any(cause.detail == "fewer" for cause in volume):
        return []
    usual, now = np.nan_to_num([small[0].of.counts.expected_rows, small[0].rows or np.nan]).tolist()
    return [
        Cause("volume", "watch", view.labels[0], view.common.place, None, "small", None, usual, now)
    ]


def _suspects(view: PeriodView) -> list[str]:
    """The variables that moved or may have, furthest first."""
    results = map(view.result, view.common.variables)
    names = [r.variable for r in results if r.psi is not None and (r.level or r.status in _UNSURE)]
    return sorted(names, key=lambda name: (not view.result(name).level, -view.result(name).psi))


def _cross(dataset: Dataset, common: SeriesView, suspects: dict[str, list[str]]) -> None:
    groups, newest = common.group_variables, common.series.labels[-1]
    leads = {BASELINE: list(dict.fromkeys([*groups, *filter(None, [common.score])]))}
    for label, names in suspects.items():
        most = _NEWEST_LEADS if label == newest else _EARLIER_LEADS * (len(names) <= _CROWDED)
        leads[label] = list(dict.fromkeys([*groups, *names[:most]]))
    common.crosses |= cross(dataset, common.series.baseline, leads)
    freeze_crosses(common.series.baseline, common.crosses.pop(BASELINE, {}))


def _pooled(view: PeriodView, found: Sequence[Story]) -> Iterator[Story]:
    """Where this period is too small to tell, the last three may show what none does alone."""
    common, last = view.common, view.places[-1]
    first = max(last + 1 - _POOLED_PERIODS, 0)
    explained = {m.name for story in found for m in (story.lead, *(move for move, _ in story.also))}
    names = [
        name
        for name in common.variables
        if view.result(name).status in _UNSURE and name not in explained
        if not set(common.of(name).values("status")[first:last]) & set(BREACHES)
    ]
    if names and first < last and common.history.dated:
        pooled = PeriodView(common, common.series.labels[first : last + 1])
        yield from stories_of(pooled, pooled_moves(pooled, names), ())


def _can_end(view: PeriodView, volume: dict[str, list[Cause]], finding: Finding) -> bool:
    """A period that is too small to tell ends nothing, and nor does another sample."""
    cause, common, place = finding.cause, view.common, view.places[-1]
    if cause.variable not in common.variables or cause.series != common.place:
        return common.history.dated or cause.series != common.place
    partial_now, partial_before = (
        any(each.detail == "fewer" for each in volume.get(label, ()))
        for label in (view.labels[-1], common.series.labels[place - 1] if place else "")
    )
    segment = (
        cause.where.segment
        if cause.where and cause.where.segment in common.series.segments
        else None
    )
    is_unsure = view.result(cause.variable, segment).status in _UNSURE and cause.kind in (
        "shift",
        "mix",
    )
    # A larger move of the same variable can hide a fault that is still there.
    fault = {"range": "outside", "value": "stuck"}.get(cause.detail)
    if fault in view.result(cause.variable).warnings:
        return False
    is_small = view.result(cause.variable).status == "too few rows"
    return common.history.dated and not (
        is_unsure or is_small or (partial_now and not partial_before)
    )
