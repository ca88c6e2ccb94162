"""Whether a number was multiplied or divided, in all its rows or in some."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from psi_xl.analysis.findings.period_view import PeriodView, SeriesView
from psi_xl.history.crossing import count_in
from psi_xl.history.dataset import Dataset
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Floats

_LEAST_FACTOR, _FAR_FACTOR = 5, 25
# Values are counted in this many steps to each power of ten, and this many powers beyond the range.
_STEPS, _POWERS = 20, 7
# Months in a year, and the like. An estimate within a step of one of these is taken for it.
_USUAL_FACTORS = (*(10**power for power in range(1, 10)), 12, 52, 365, 30, 60)
_LEAST_ROWS = 30


# By period and variable: the factor, and the share of the rows that it applies to.
Factors = dict[tuple[str, str], tuple[float, float]]


def factors_of(
    dataset: Dataset, common: SeriesView, suspects: Mapping[str, Iterable[str]]
) -> Factors:
    """The factor of each period and variable that has one. It costs a pass if any is likely."""
    curves = {name: _curve(common, name) for names in suspects.values() for name in names}
    likely = [
        (label, name, curve)
        for label, names in suspects.items()
        for view in [common.period(label)]
        for name in names
        if view.result(name).level and (curve := curves[name]) and _is_likely(view, name, *curve)
    ]
    if not (likely and dataset.population.has_rows):
        return {}
    steps = {name: _steps(curve[0]) for _, name, curve in likely}
    bins = {
        name: Bins(
            "interval", (0.0, *(10**own).tolist()), special=common.variables[name].bins.special
        )
        for name, own in steps.items()
    }
    counts, found = count_in(dataset, bins), {}
    for label, name, curve in likely:
        if (label, name) in counts:
            n, m = common.period(label).pair(name).sizes
            own = counts[label, name]
            positive = own[1 : len(steps[name]) + 2] * n / own.sum()
            if factor := _factor(positive, np.interp(steps[name], *curve), float(m)):
                found[label, name] = factor
    return found


def _curve(common: SeriesView, name: str) -> tuple[Floats, Floats] | None:
    """Logarithms of the baseline's positive values, and the share of those up to each."""
    variable, tally = common.variables[name], common.series.baseline.sample.whole.tallies[name]
    bins, counts = (
        (variable.grid.fine, tally.fine)
        if variable.grid and tally.fine
        else (variable.bins, tally.counts)
    )
    points = np.array([*bins.edges, *(bins.span or ())[1:]] or bins.values)
    up_to = np.cumsum(counts[: len(points)], dtype=float)
    if bins.values:
        points, up_to = np.outer(points, [0.999, 1]).ravel(), np.repeat([0, *up_to], 2)[1:-1]
    is_positive = points > 0
    up_to = up_to[is_positive] - up_to[~is_positive].max(initial=0)
    if not up_to.any():
        return None
    logs = np.log10(points[is_positive])
    least = (variable.bins.span or (0,))[0]
    lowest = math.log10(least) if least > 0 else logs[0] - 0.5
    return np.array([min(lowest, logs[0]) - 1e-6, *logs]), np.array([0, *up_to / up_to[-1]])


def _is_likely(view: PeriodView, name: str, logs: Floats, up_to: Floats) -> bool:
    """Of the rows that moved, as many must be out of range as the least factor would put there."""
    pair, result = view.pair(name), view.result(name)
    moved, reach = pair.gains[:-1].clip(0).sum(), math.log10(_LEAST_FACTOR)
    bins = view.common.variables[name].bins
    top = int(pair.gains[: len(bins) - len(bins.special) - 1].argmax())
    is_low = bool(bins.edges) and (top < len(bins.edges) / 2 or bins.edges[max(top - 1, 0)] <= 0)
    if is_low:
        leaving = np.interp(logs[0] + reach, logs, up_to) if (bins.span or (0,))[0] > 0 else 0
    else:
        leaving = 1 - np.interp(logs[-1] - reach, logs, up_to)
    return bool(pair.gains[top] >= moved / 3 and result.outside_share >= leaving * moved / 2)


def _steps(logs: Floats) -> Floats:
    first, last = max(math.floor(logs[0]), math.floor(logs[-1]) - 10), math.ceil(logs[-1])
    powers = np.arange((first - _POWERS) * _STEPS, (last + _POWERS) * _STEPS) / _STEPS
    # Round numbers must not lie on an edge.
    return (powers + 0.5 / _STEPS).clip(-300, 300)


def _factor(counts: Floats, usual: Floats, usual_rows: float) -> tuple[float, float] | None:
    """Fit the period as the baseline, with some share of it moved by some number of steps."""
    rows = counts.sum()
    if rows < _LEAST_ROWS:
        return None
    moved, most = counts.cumsum()[:-1] / rows - usual, _POWERS * _STEPS
    shifts = np.delete(np.arange(-most, most + 1), most)
    changes = usual.take(np.arange(len(usual)) - shifts[:, np.newaxis], mode="clip") - usual
    shares = (changes @ moved / (changes**2).sum(axis=1)).clip(0, 1)
    misfits = np.abs(moved - shares[:, np.newaxis] * changes).sum(axis=1)
    best = int(misfits.argmin())
    factor, share = 10 ** (abs(shifts[best]) / _STEPS), shares[best]
    # The moved values must have the baseline's shape, which a sentinel or a new band has not.
    spread = np.minimum(usual, 1 - usual).sum()
    noise = np.sqrt(usual * (1 - usual) * (1 / rows + 1 / usual_rows)).sum()
    # One group's values may differ from the whole's, and no new band lies as far out as this.
    is_far = factor >= _FAR_FACTOR
    allowed = (
        share * ((0.9 if share > 0.9 else 0.7 if is_far else 0.4) * spread + 0.6) + 1.6 * noise
    )
    is_plain = misfits[best] <= min(allowed, np.abs(moved).sum() / 3)
    # A long tail that grows can look like a few rows in another unit, if nothing tells them apart.
    as_shift = misfits[np.abs(shifts) < _STEPS * math.log10(_LEAST_FACTOR) - 0.5].min()
    is_plain &= share > 0.9 or (
        share * rows >= _LEAST_ROWS / 2 and as_shift > 2 * misfits[best] + noise
    )
    if not (is_plain and factor >= _LEAST_FACTOR * 10 ** (-0.5 / _STEPS)):
        return None
    nearest = min(_USUAL_FACTORS, key=lambda each: abs(math.log10(each / factor)))
    is_usual = abs(math.log10(nearest / factor)) <= 1.1 / _STEPS
    factor = nearest if is_usual else float(f"{factor:.{1 if factor < 10 else 2}g}")
    return factor if shifts[best] > 0 else 1 / factor, float(share)
