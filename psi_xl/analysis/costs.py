"""What a finding does to the mean score, the pass rate and the expected bad rate."""

from dataclasses import dataclass

import numpy as np

from psi_xl.analysis.performance import Measured
from psi_xl.analysis.results import Results
from psi_xl.history.finding import Cause
from psi_xl.kernel.column import Floats

_NAMED_DRIVERS = 3


@dataclass
class Costs:
    """Each rate is as it would be without the finding, then as it is."""

    mean_score: float | None = None
    pass_rate: tuple[float, float] | None = None
    expected_bad_rate: tuple[float, float] | None = None


def costs_of(results: Results, cause: Cause) -> Costs:
    """As far as the data can tell: by the score's bins, or else by the scorecard's points."""
    history = results.history
    series = history.baseline_series[cause.series]
    score, now = history.score_of(series), Measured(history, cause.series, cause.period)
    if not (score and cause.score_shift and now.bands.weight):
        return Costs(_points(results, cause))
    shares = np.array(now.bands.weight) / sum(now.bands.weight)
    without, costs = (shares - cause.score_shift).clip(0), Costs()
    usual, own = (
        np.array(m.bands.mean_scores or [None] * len(shares), float) for m in (now.baseline, now)
    )
    means = np.where(np.isnan(own), usual, own)
    if cause.variable == score and not cause.where:
        ends = now.baseline.performance.mean_score, now.performance.mean_score
        costs.mean_score = None if ends[0] is None or ends[1] is None else ends[1] - ends[0]
    elif not np.isnan(means).all():
        costs.mean_score = _mean(means, shares) - _mean(means, without)
    if now.band_rates is not None:
        costs.expected_bad_rate = _mean(now.band_rates, without), _mean(now.band_rates, shares)
    if now.pass_rate is not None:
        passing = _passing(now, means)
        costs.pass_rate = (
            now.pass_rate - _mean(passing, shares) + _mean(passing, without),
            now.pass_rate,
        )
    return costs


def _mean(by_band: Floats, shares: Floats) -> float:
    known = ~np.isnan(by_band)
    return float(by_band[known] @ shares[known] / (shares[known].sum() or 1))


def _passing(now: Measured, means: Floats) -> Floats:
    """The share of each band that passes. The best bands fill the pass rate first."""
    sign, cutoff = 1 if now.series.high_is_good else -1, now.history.settings.cutoff or 0
    order = np.argsort(-sign * means)[: np.count_nonzero(~np.isnan(means))]
    weights, passing = np.array(now.bands.weight, float)[order], np.full(len(means), np.nan)
    room = (now.pass_rate or 0) * weights.sum() - (weights.cumsum() - weights)
    filled = (room / np.where(weights > 0, weights, 1)).clip(0, 1)
    passing[order] = np.where(weights > 0, filled, sign * (means[order] - cutoff) >= 0)
    return passing


def _points(results: Results, cause: Cause) -> float | None:
    found = (results.by_key[cause.series, None, name].at(cause.period) for name in cause.variables)
    shifts = [result.points_shift for result in found if result.points_shift is not None]
    return sum(shifts) if shifts else None


def score_drivers(results: Results) -> dict[str, float]:
    """The characteristics that moved the mean score most, beyond chance, in the newest period."""
    chance = results.history.settings.chance
    moved = [r for r in results.ranked() if r.points_shift and (r.p_value or 0) <= chance]
    moved.sort(key=lambda result: -abs(result.points_shift))
    large = [r for r in moved if abs(r.points_shift) >= abs(moved[0].points_shift) / 10]
    # One that pulls the other way explains why the score looks stable.
    against = [r for r in large[_NAMED_DRIVERS:] if r.points_shift * large[0].points_shift < 0]
    return {r.variable: r.points_shift for r in (*large[:_NAMED_DRIVERS], *against[:1])}
