"""One value that takes a share it never had, as a default or a sentinel does."""

from collections import Counter

import numpy as np

from psi_xl.history.stored import Baseline, Period, StuckValue
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Floats
from psi_xl.kernel.precision import FEW_ROWS
from psi_xl.kernel.significance import CHANCE, p_value_of_share
from psi_xl.sources.population import COMMON_SHARE

# A small share is a fault once it has risen by this much and this many times.
LEAST_RISE, MANY_TIMES = 0.01, 5
# A value under this share has no bin of its own, so PSI can miss it doubling by a large rise.
_SHARES_A_BIN, _LARGE_RISE = 0.1, 0.05
# From this share on, a value has displaced the others.
NEARLY_ALL = 0.9
# Any of about this many values could have come out on top by chance.
_CANDIDATES = 100
# When this many values rise alike, as in a new price list, none of them is stuck.
_SEVERAL = 3


def common_values(ascending: Floats) -> Counter[float]:
    """The rows of each finite value that is common among these."""
    run = max(2, int(np.ceil(COMMON_SHARE * len(ascending))))
    starts = ascending[: max(len(ascending) - run + 1, 0)]
    values = np.unique(starts[starts == ascending[run - 1 :]])
    values = values[np.isfinite(values)]
    rows = ascending.searchsorted(values, "right") - ascending.searchsorted(values)
    return Counter(dict(zip(values.tolist(), rows.tolist(), strict=True)))


def worth_keeping(common: Counter[float], rows: int) -> list[tuple[float, float]]:
    least = max(FEW_ROWS, COMMON_SHARE * rows)
    return sorted((value, count) for value, count in common.items() if count >= least)


def mark_stuck_values(period: Period, baseline: Baseline) -> None:
    """Replace the period's common values by the one that is stuck, if there is one."""
    sizes = period.whole.size.rows, baseline.sample.whole.size.rows
    for variable in baseline.variables:
        if tally := period.whole.tallies.get(variable.name):
            before = baseline.sample.whole.tallies[variable.name].common
            if tally.common and before is not None:
                tally.stuck = _stuck(tally.common, before, variable.bins, *sizes)
            tally.common = None


def _stuck(
    now: list[tuple[float, float]],
    before: list[tuple[float, float]],
    bins: Bins,
    rows: int,
    baseline_rows: int,
) -> StuckValue | None:
    least, tolerance = max(FEW_ROWS, COMMON_SHARE * baseline_rows), bins.tolerance

    def held(common: list[tuple[float, float]], value: float) -> float:
        slack = tolerance.at(value)
        return sum(count for other, count in common if abs(other - value) <= slack)

    def neighbours_growth(value: float) -> float:
        slack = tolerance.at(value)
        under = [pair for pair in before if pair[0] < value - slack][-1:]
        over = [pair for pair in before if pair[0] > value + slack][:1]
        return max((held(now, other) / count for other, count in under + over), default=0)

    risen = []
    for value, count in now:
        if count / rows >= MANY_TIMES * least / baseline_rows or count / rows >= _LARGE_RISE:
            usual = max(least, held(before, value))
            share, usual_share = count / rows, usual / baseline_rows
            is_large = usual_share < _SHARES_A_BIN and share >= max(
                usual_share + _LARGE_RISE, 2 * usual_share
            )
            # If the value next to it grew nearly as much, the distribution has shifted.
            is_spike = count / usual > 2 * neighbours_growth(value)
            has_all = share >= NEARLY_ALL and 1 - share <= (1 - usual_share) / MANY_TIMES
            if has_all or (
                is_spike and (share >= MANY_TIMES * usual_share or (is_large and bins.edges))
            ):
                risen.append(StuckValue(value, count, usual))
    risen.sort(key=lambda found: -found.rows)
    if not risen or (
        len(risen) >= _SEVERAL and risen[0].rows < _SEVERAL * risen[_SEVERAL - 1].rows
    ):
        return None
    top = risen[0]
    chance = p_value_of_share(
        top.rows / rows, rows, top.baseline_rows / baseline_rows, baseline_rows
    )
    return top if chance * _CANDIDATES < CHANCE else None
