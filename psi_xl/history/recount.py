"""Counting the source data again, to confirm a history's hashes and counts."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec import structs

from psi_xl.history.crossing import cross, freeze_crosses, spans_of
from psi_xl.history.dataset import Dataset
from psi_xl.history.late_outcomes import measure_outcomes, open_outcomes
from psi_xl.history.new_baseline import ALL_ROWS
from psi_xl.history.plan import Plan
from psi_xl.history.stored import BASELINE, BaselineSeries, History, Performance, Period
from psi_xl.sources.opening import open_population, split_files
from psi_xl.sources.population import RARE_SEGMENTS, Progress, segment_parts


@dataclass
class Recount:
    """`differences` pairs a file or a period with what is wrong. `samples` were counted again."""

    differences: list[tuple[str, str]] = field(default_factory=list)
    samples: list[str] = field(default_factory=list)


def recount(history: History, data: Any, progress: Progress) -> Recount:
    """The files of each run are counted together, as they were then."""
    found, settings = Recount(), history.settings
    from_files = [series for series in history.baseline_series if not series.baseline.periods]
    runs = [run for run in reversed(history.runs) if run.inputs]
    batches = [*(series.baseline.inputs for series in from_files), *(run.inputs for run in runs)]
    segments = [name for series in history.baseline_series for name in series.segments]
    hashes = {each.sha256 for inputs in batches for each in inputs}
    parts = iter(split_files(data, batches))

    def survey(part: Any, **changes: Any) -> Dataset:
        reading = settings.reading(
            progress=progress, period_may_be_in_name=True, known_segments=segments, **changes
        )
        dataset = Dataset.survey(open_population(part, reading), lambda _: "compared")
        found.differences += _unknown_files(dataset, hashes)
        return dataset

    for series, part in zip(from_files, parts, strict=False):
        if part is not None:
            dataset = survey(part, period=None, fixed_period=ALL_ROWS)
            _compare(
                found,
                history,
                series,
                dataset,
                [ALL_ROWS],
                (),
                [k for r in runs for k in r.outcomes],
            )
    restated: set[str] = set()
    late: set[str] = set()
    for run, part in zip([*runs, None], parts, strict=True):
        if run and run.outcomes:
            if part is not None:
                _compare_outcomes(found, history, part, progress, {*late, *restated}, hashes)
            late.update(set(run.outcomes) - restated)
        elif part is not None:
            dataset = survey(part)
            for series in history.baseline_series:
                _compare(
                    found,
                    history,
                    series,
                    dataset,
                    series.baseline.periods,
                    restated if run else (),
                    late if run else (),
                )
        restated.update(run.periods if run else ())
    if not found.samples:
        found.differences.append(("The data", "it holds none of the workbook's periods"))
    return found


def _compare_outcomes(
    found: Recount,
    history: History,
    data: Any,
    progress: Progress,
    replaced: Collection[str],
    hashes: Collection[str | None],
) -> None:
    reading = history.settings.reading(progress=progress, period_may_be_in_name=True)
    dataset, target = open_outcomes(history, data, reading)
    found.differences += _unknown_files(dataset, hashes)
    for series in history.baseline_series:
        for key, again in measure_outcomes(history, series, dataset, target).items():
            recorded = series.samples[key].performance
            if key not in replaced and recorded and again.performance:
                found.samples.append(label := f"the outcomes of {key or 'the baseline'}")
                again.performance.mean_score = recorded.mean_score
                found.differences += [
                    (label, p) for p in _performance_differences(recorded, again.performance)
                ]


def _unknown_files(dataset: Dataset, hashes: Collection[str | None]) -> list[tuple[str, str]]:
    unknown = (each for each in dataset.census.inputs if each.sha256 and each.sha256 not in hashes)
    return [(each.name, "its SHA-256 is that of no input") for each in unknown]


def _compare(
    found: Recount,
    history: History,
    series: BaselineSeries,
    dataset: Dataset,
    baseline: Collection[str],
    restated: Collection[str],
    late: Collection[str] = (),
) -> None:
    samples = {key: sample for key, sample in series.samples.items() if key not in restated}
    has_baseline = set(baseline) <= dataset.uses.keys()
    plan = dataset.plan(
        [key for key in samples if key in dataset.uses], baseline if has_baseline else ()
    )
    if not plan.parts:
        return
    settings = history.settings_of(series)
    for key, again in dataset.count(plan, series.baseline.variables, settings).periods.items():
        by_segment = settings.segment == history.settings.segment
        label = key or f"baseline {samples[key].label}"
        found.samples.append(label)
        found.differences += [
            (label, problem)
            for problem in _differences(samples[key], again, by_segment, key in late)
        ]
    found.differences += _evidence_differences(history, series, dataset, plan)


def _differences(
    recorded: Period, again: Period, by_segment: bool, has_late_outcomes: bool
) -> Iterator[str]:
    # A segment that was too rare to name may have been named since, and its rows with it.
    named = [
        name for name in recorded.segments if by_segment and segment_parts(name)[1] != RARE_SEGMENTS
    ]
    for segment in (None, *named):
        then, now = recorded.part(segment), again.part(segment)
        place = "" if segment is None else f" in segment {segment_parts(segment)[1]!r}"
        if then.size.rows != now.size.rows:
            yield f"the data has {now.size.rows:,} rows{place}, but the workbook {then.size.rows:,}"
            continue
        for name, tally in then.tallies.items():
            other = now.tallies.get(name)
            if not (other and np.allclose(tally.array, other.array, rtol=1e-11, atol=0)):
                yield f"the counts of {name}{place} differ from the data's"
    first, second = recorded.performance, again.performance
    # Outcomes that came later are checked against the file that brought them.
    if first and second and not has_late_outcomes:
        yield from _performance_differences(first, second)


def _performance_differences(then: Performance, now: Performance) -> Iterator[str]:
    for name in ("known_rows", "known", "bad", "ks", "auc", "mean_score"):
        figures = [getattr(each, name) or 0 for each in (then, now)]
        if not np.isclose(figures[0], figures[1], rtol=1e-9):
            yield f"{name} is {figures[1]:.6g} in the data, not {figures[0]:.6g}"
    counts = [(each.bands.known, each.bands.bad) for each in (then, now) if each.bands]
    if len(counts) == 2 and not np.allclose(counts[0], counts[1]):
        yield "the outcomes by score band differ from the data's"


def _evidence_differences(
    history: History, series: BaselineSeries, dataset: Dataset, plan: Plan
) -> Iterator[tuple[str, str]]:
    """The counts behind each finding, from cross tables that are made again."""
    findings = [f for f in history.findings if history.baseline_series[f.cause.series] is series]
    leads: dict[str, list[str]] = {BASELINE: list(series.baseline.crosses)}
    for cause in (finding.cause for finding in findings):
        lead = (
            cause.where.column
            if cause.where and not cause.where.segment
            else cause.mix and cause.variable
        )
        for label in (cause.pooled or [cause.period]) if lead else ():
            leads[label] = list({*leads.get(label, ()), str(lead)})
    dataset.counted, baseline = plan, structs.replace(series.baseline, crosses={})
    tables, spans = cross(dataset, baseline, leads), spans_of(baseline)
    freeze_crosses(baseline, tables.get(BASELINE, {}))
    for name, frozen in baseline.crosses.items():
        if not np.allclose(frozen, series.baseline.crosses[name], rtol=1e-9):
            yield (
                f"baseline {baseline.sample.label}",
                f"the counts by {name} differ from the data's",
            )
    for finding in findings:
        cause, labels = finding.cause, finding.cause.pooled or [finding.cause.period]
        if not all(label in tables for label in labels):
            continue
        if cause.mix:
            table = tables[cause.period][str(cause.variable)][:, spans[cause.mix.variable]]
            is_same = np.allclose(
                [table[rows].sum(axis=0) for rows in cause.mix.rows], cause.mix.counts
            )
        elif cause.where and cause.in_group and not cause.where.segment:
            row = series.variable(cause.where.column).bins.labels().index(cause.where.level)
            counts = np.sum([tables[label][cause.where.column][row] for label in labels], axis=0)
            is_same = np.allclose(counts[spans[str(cause.variable)]], cause.in_group.actual)
        else:
            continue
        if not is_same:
            yield cause.period, f"the evidence for {finding.id} differs from the data's"
