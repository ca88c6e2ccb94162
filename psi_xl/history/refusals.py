"""Steps that would spoil the history. Each refusal says how to do what was probably meant."""

from collections.abc import Collection

from psi_xl import limits
from psi_xl.errors import InputError, some_of
from psi_xl.history.dataset import Dataset
from psi_xl.history.stored import BaselineSeries, History, Period
from psi_xl.kernel.stability import MIN_ROWS
from psi_xl.sources.periods import check_alike, period_order
from psi_xl.sources.population import segment_parts

# A restatement with under this share of a period's rows is more likely an addition to them.
_LEAST_KEPT = 2 / 3
# With fewer bins than this, two periods may well have the same counts.
_TELLING_BINS = 10


def check_periods(history: History, dataset: Dataset, *, restate: bool) -> None:
    """The data of an update must bring new periods, or be meant to replace old ones."""
    series, name, added = history.current, dataset.population.name, dataset.periods("compared")
    recorded = history.periods
    again = [*dataset.periods("frozen"), *(period for period in added if period in recorded)]
    if again and not restate:
        raise InputError(
            f"{name} holds {some_of(again)}, which the workbook has already. "
            "Name the new ones with --periods. If it holds all the rows of a compared period, "
            "--restate replaces that period."
        )
    if not added:
        stray = " Name a period with --periods if it is meant." if dataset.periods("stray") else ""
        raise InputError(
            f"{name} holds no period to add after the baseline {series.baseline.sample.label}. "
            f"Its periods are: {some_of(dataset.uses) or 'none'}.{stray}"
        )
    dates = [label for label in series.labels if period_order(label)[0] == 0]
    if dates and period_order(added[0])[0] and not dataset.census.period_place:
        raise InputError(f"{name} has no period in its name. Name it like loans_{dates[-1]}.csv.")
    check_alike([*series.labels, *added], name)


def _lost_rows(old: Period, new: Period) -> list[str]:
    rows, kept = old.whole.size.rows, new.whole.size.rows
    is_lost = kept < _LEAST_KEPT * rows or (new.whole.withheld and not old.whole.withheld)
    return [f"{rows - kept:,} of its {rows:,} rows"] if is_lost else []


def _lost_outcomes(old: Period, new: Period) -> list[str]:
    known, still_known = (p.performance.known_rows if p.performance else 0 for p in (old, new))
    return ["its outcomes"] if still_known < _LEAST_KEPT * known else []


def _lost_results(old: Period, new: Period) -> list[str]:
    """A column that is there but blank has lost its values too."""
    kept = new.whole.tallies
    variables = [
        name
        for name, tally in old.whole.tallies.items()
        if name not in kept or (tally.has_values and not kept[name].has_values)
    ]
    segments = [
        segment_parts(name)[1] or "(Missing)"
        for name, part in old.segments.items()
        if part.size.rows >= MIN_ROWS and name not in new.segments
    ]
    return [
        *([f"its results for {some_of(variables)}"] if variables else []),
        *([f"its segments {some_of(segments)}"] if segments else []),
    ]


def check_restatement(old: Period, new: Period, where: str) -> None:
    if lost := _lost_rows(old, new) or _lost_results(old, new) + _lost_outcomes(old, new):
        raise InputError(
            f"{where}: restating {old.label} would discard {' and '.join(lost)}. --restate "
            "replaces a period whole, so join late rows to all its rows and columns first, or "
            "give outcomes alone with --outcomes. If the loss is meant, add --discard."
        )


def check_outcomes(old: Period, new: Period, where: str) -> None:
    if _lost_outcomes(old, new):
        raise InputError(
            f"{where} has far fewer outcomes for {old.label} than the workbook. "
            "--outcomes replaces "
            "a period's outcomes, so give all that are known. If the loss is meant, add --discard."
        )


def check_overlap(before: History, new: BaselineSeries, where: str) -> None:
    """A period that is compared with a new baseline too is shown by its new rows from then on."""
    recorded = before.periods
    for period in (period for period in new.periods if period.label in recorded):
        old = recorded[period.label]
        if lost := _lost_rows(old, period) or (period.performance and _lost_outcomes(old, period)):
            raise InputError(
                f"{where}: under the new baseline, {old.label} would lose {lost[0]}. Give all its "
                "rows and outcomes, or leave it out with --periods. If it is meant, add --discard."
            )


def check_copies(series: BaselineSeries, dataset: Dataset, before: History | None = None) -> None:
    """A file that takes its period from its name may be an old one under a new name."""

    def fingerprint(period: Period) -> tuple[object, ...]:
        return tuple(sorted((name, *tally.counts) for name, tally in period.whole.tallies.items()))

    named = dataset.census.named_periods
    samples = [*([series.baseline.sample] if before else []), *series.periods]
    hashes = {found.name: found.sha256 for found in dataset.census.inputs}
    # The sheets of one workbook share its hash.
    read = {
        f.sha256: f.name
        for run in (before.runs if before else ())
        for f in run.inputs
        if "[" not in f.name
    }
    for period in reversed([p for p in series.periods if dataset.uses.get(p.label) == "compared"]):
        if not (period.label in named and dataset.population.has_rows):
            continue
        own = fingerprint(period)
        bins = sum(len(tally.counts) for tally in period.whole.tallies.values())
        same = [
            other.label
            for other in samples
            if other is not period and other.whole.size == period.whole.size
            if bins >= _TELLING_BINS
            and period.whole.size.rows >= MIN_ROWS
            and fingerprint(other) == own
        ]
        if before and period.label not in before.periods and hashes[named[period.label]] in read:
            same.append(read[hashes[named[period.label]]])
        if same:
            raise InputError(
                f"{named[period.label]} is a copy of {same[0]}, which the history has already. "
                f"Check that it is the extract for {period.label}."
            )


def check_takes_over(old: BaselineSeries, new: BaselineSeries) -> None:
    check_alike([*old.labels, *new.labels], "The new baseline")
    if period_order(new.labels[-1]) < period_order(old.labels[-1]):
        raise InputError(
            f"The data ends in {new.labels[-1]}, but the workbook runs to {old.labels[-1]}. "
            "A new baseline must be compared with the newest period."
        )


def check_size(all_series: Collection[BaselineSeries]) -> None:
    parts = [p.segments.values() or [p.whole] for s in all_series for p in s.samples.values()]
    counts = (len(t.counts) for found in parts for part in found for t in part.tallies.values())
    limits.COUNTS.check(sum(counts), "With the history so far")
    limits.PERIODS.check(len({label for series in all_series for label in series.labels}))
    limits.SEGMENTS.check(max(len(series.segments) for series in all_series))
