"""Counting the source data again, to confirm a history's hashes and counts."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from psi_xl.history.dataset import Dataset
from psi_xl.history.new_baseline import ALL_ROWS
from psi_xl.history.stored import BaselineSeries, History, Period
from psi_xl.sources.opening import open_population, split_files
from psi_xl.sources.population import RARE_SEGMENTS, Progress


@dataclass
class Recount:
    """`differences` pairs a file or a period with what is wrong. `samples` were counted again."""

    differences: list[tuple[str, str]] = field(default_factory=list)
    samples: list[str] = field(default_factory=list)


def recount(history: History, data: Any, progress: Progress) -> Recount:
    """The files of each run are counted together, as they were then."""
    found, settings = Recount(), history.settings
    from_files = [series for series in history.baseline_series if not series.baseline.periods]
    runs = history.data_runs[::-1]
    batches = [*(series.baseline.inputs for series in from_files), *(run.inputs for run in runs)]
    segments = [name for series in history.baseline_series for name in series.segments]
    hashes = {each.sha256 for inputs in batches for each in inputs}
    parts = iter(split_files(data, batches))

    def survey(part: Any, **changes: Any) -> Dataset:
        reading = settings.reading(
            progress=progress, period_may_be_in_name=True, known_segments=segments, **changes
        )
        dataset = Dataset.survey(open_population(part, reading), lambda _: "compared")
        unknown = (
            each for each in dataset.census.inputs if each.sha256 and each.sha256 not in hashes
        )
        found.differences += [(each.name, "its SHA-256 is that of no input") for each in unknown]
        return dataset

    for series, part in zip(from_files, parts, strict=False):
        if part is not None:
            dataset = survey(part, period=None, fixed_period=ALL_ROWS)
            _compare(found, history, series, dataset, [ALL_ROWS], ())
    restated: set[str] = set()
    for run, part in zip([*runs, None], parts, strict=True):
        if part is not None:
            dataset = survey(part)
            for series in history.baseline_series:
                _compare(
                    found,
                    history,
                    series,
                    dataset,
                    series.baseline.periods,
                    restated if run else (),
                )
        restated.update(run.periods if run else ())
    if not found.samples:
        found.differences.append(("The data", "it holds none of the workbook's periods"))
    return found


def _compare(
    found: Recount,
    history: History,
    series: BaselineSeries,
    dataset: Dataset,
    baseline: Collection[str],
    restated: Collection[str],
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
            (label, problem) for problem in _differences(samples[key], again, by_segment)
        ]


def _differences(recorded: Period, again: Period, by_segment: bool) -> Iterator[str]:
    # A segment that was too rare to name may have been named since, and its rows with it.
    named = [name for name in recorded.segments if by_segment and name != RARE_SEGMENTS]
    for segment in (None, *named):
        then, now = recorded.part(segment), again.part(segment)
        place = "" if segment is None else f" in segment {segment!r}"
        if then.size.rows != now.size.rows:
            yield f"the data has {now.size.rows:,} rows{place}, but the workbook {then.size.rows:,}"
            continue
        for name, tally in then.tallies.items():
            other = now.tallies.get(name)
            if not (other and np.allclose(tally.array, other.array, rtol=1e-11, atol=0)):
                yield f"the counts of {name}{place} differ from the data's"
    if recorded.performance and again.performance:
        for name in recorded.performance.__struct_fields__:
            figures = [getattr(each.performance, name) or 0 for each in (recorded, again)]
            if not np.isclose(figures[0], figures[1], rtol=1e-9):
                yield f"{name} is {figures[1]:.6g} in the data, not {figures[0]:.6g}"
