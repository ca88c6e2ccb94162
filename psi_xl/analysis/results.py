"""The figures that follow from a history's counts. The workbook's formulas must agree with them."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec import Struct

from psi_xl.baseline.variable import Variable
from psi_xl.errors import InputError, did_you_mean
from psi_xl.history.stored import History, Tally, Track
from psi_xl.kernel.column import Floats
from psi_xl.kernel.significance import critical_value, p_value
from psi_xl.kernel.stability import Status, Steps, status
from psi_xl.settings import Settings
from psi_xl.sources.population import Size, match_column

# Figures closer than this are the same figure, in the kernel and in the workbook.
TOLERANCE = 1e-9
BREACHES = ("watch", "act")
_UNJUDGED = {"no data": "act", "too few rows": "watch"}
Cause = Literal["missing", "new", "outside", "shift"]


class Result(Struct):
    """One variable in one period. Where nothing can be compared, `psi` and the rest are None."""

    variable: str
    period: str
    segment: str | None
    baseline: str
    rows: int
    status: Status | Literal["no data", "new segment"]
    psi: float | None = None
    critical_value: float | None = None
    p_value: float | None = None
    within_noise: bool = False
    owed_to_floor: bool = False
    psi_against_previous: float | None = None
    periods_in_breach: int = 0
    top_bin: int | None = None
    top_bin_expected: float | None = None
    top_bin_actual: float | None = None
    cause: Cause | None = None
    missing_share: float | None = None
    outside_share: float | None = None
    warnings: list[str] = []
    new_levels: list[str] = []
    points_shift: float | None = None
    track: int = 0

    @property
    def is_breach(self) -> bool:
        return self.status in BREACHES

    @property
    def level(self) -> str | None:
        """How urgent this is. A variable that vanished is as bad as one that is all missing."""
        if self.is_breach:
            return self.status
        return _UNJUDGED.get(self.status) if self.segment is None else None


def series_of(history: History, track: Track) -> Iterator[tuple[str | None, Variable]]:
    """Each segment and variable that is followed. An earlier baseline follows the whole only."""
    names = [variable.name for variable in track.baseline.variables]
    own = match_column(history.settings.segment or "", names)
    for segment in (None, *(track.segments if track is history.track else ())):
        for variable in track.baseline.variables:
            if segment is None or variable.name != own:
                yield segment, variable


def results_of(
    history: History, place: int, segment: str | None, variable: Variable
) -> list[Result]:
    """One series of the track at `place`, period by period."""
    track, is_dated = history.tracks[place], history.dated
    name, settings, sample = variable.name, history.settings, track.baseline.sample
    expected = sample.part(segment).tallies.get(name)
    expected_size = history.size(sample.part(segment), name)
    points = points_of(variable, settings) if track is history.track else None
    results: list[Result] = []
    previous: Tally | None = None
    for period in track.periods:
        tally, size = (
            period.part(segment).tallies.get(name),
            history.size(period.part(segment), name),
        )
        result = Result(
            name, period.label, segment, sample.label, size.rows, "no data", track=place
        )
        if tally and not expected:
            result.status = "new segment"
        elif tally and expected:
            steps = Steps(tally.array, expected.array, settings.floor)
            _judge(result, steps, size, expected_size, settings)
            _explain(result, steps, tally, variable, settings)
            if result.is_breach and is_dated:
                result.periods_in_breach = 1 + (results[-1].periods_in_breach if results else 0)
            if previous and is_dated:
                result.psi_against_previous = Steps(tally.array, previous.array, settings.floor).psi
            if points is not None and not np.isnan(points[steps.actual + steps.expected > 0]).any():
                result.points_shift = steps.points_shift(np.nan_to_num(points))
        results.append(result)
        previous = tally
    return results


def _judge(result: Result, steps: Steps, actual: Size, expected: Size, settings: Settings) -> None:
    rule = (
        min(actual.rows, expected.rows),
        *settings.thresholds(result.variable),
        settings.min_rows,
    )
    sizes = (actual.effective, expected.effective, max(steps.bins_in_use, 2))
    result.psi, result.status = steps.psi, status(steps.psi, *rule)
    result.critical_value = critical_value(*sizes, settings.alpha)
    result.p_value = p_value(steps.psi, *sizes)
    if result.is_breach:
        result.within_noise = steps.psi < result.critical_value
        result.owed_to_floor = status(max(steps.psi - steps.floored_psi, 0), *rule) != result.status


def _explain(
    result: Result, steps: Steps, tally: Tally, variable: Variable, settings: Settings
) -> None:
    roles, total = variable.bins.roles, float(steps.actual.sum())
    actual, expected = steps.actual / total, steps.expected / steps.expected.sum()
    top = int(np.flatnonzero(steps.terms >= steps.terms.max() - TOLERANCE)[-1])
    is_interval = bool(variable.bins.edges)
    outside = tally.outside / total if is_interval else float(actual[roles.index("new")])
    result.top_bin = top
    result.top_bin_expected, result.top_bin_actual = float(expected[top]), float(actual[top])
    result.missing_share, result.outside_share = float(actual[-1]), outside
    result.new_levels = tally.new_levels
    moves = {"missing": abs(float(actual[-1] - expected[-1])), "outside": outside}
    result.warnings = [kind for kind, move in moves.items() if round(move, 12) >= settings.warn]
    if result.is_breach:
        gain = actual[top] - expected[top]
        at_an_end = is_interval and top in (0, len(variable.bins.edges))
        result.cause = (
            "missing"
            if roles[top] == "missing"
            else "new"
            if roles[top] == "new"
            else "outside"
            if at_an_end and TOLERANCE < gain <= 2 * outside + TOLERANCE
            else "shift"
        )


def points_of(variable: Variable, settings: Settings) -> Floats | None:
    """The scorecard's points for each bin, with NaN for a bin that was given none."""
    given, labels = settings.of(variable.name).points, variable.bins.labels()
    if not given:
        return None
    where = f"points of {variable.name!r}"
    if isinstance(given, dict):
        for label in given.keys() - set(labels):
            raise InputError(f"{where}: there is no bin {label!r}. {did_you_mean(label, labels)}")
        return np.array([given.get(label, np.nan) for label in labels])
    own = sum(role in ("interval", "level") for role in variable.bins.roles)
    if len(given) not in (own, len(labels)):
        raise InputError(
            f"{where}: give {own} numbers, or {len(labels)} to cover every bin, not {len(given)}. "
            f"The bins are: {'; '.join(labels)}."
        )
    return np.array([*given, *[np.nan] * (len(labels) - len(given))])


class Figures:
    """Every result of a history, by track, segment and variable."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.series = {
            (place, segment, variable.name): results_of(history, place, segment, variable)
            for place, track in enumerate(history.tracks)
            for segment, variable in series_of(history, track)
        }

    def in_force(self) -> list[Result]:
        """Each period against the baseline that was in force for it."""
        return self._results(superseded=False)

    def superseded(self) -> list[Result]:
        """Periods against an earlier baseline that ran beside its successor."""
        return self._results(superseded=True)

    def _results(self, *, superseded: bool) -> list[Result]:
        tracks = self.history.tracks
        last = {label: place for place, track in enumerate(tracks) for label in track.labels}
        every = (result for results in self.series.values() for result in results)
        return [result for result in every if (last[result.period] != result.track) == superseded]

    def ranked(self) -> list[Result]:
        """The whole population's newest results, highest PSI first."""
        current = (len(self.history.tracks) - 1, None)
        newest = [results[-1] for key, results in self.series.items() if key[:2] == current]
        return sorted(newest, key=lambda r: 1 if r.psi is None else -round(r.psi, 12))
