"""Which periods a workbook holds the values of, for FREQUENCY to count, and in what digits."""

from collections.abc import Mapping

import numpy as np

from psi_xl import limits
from psi_xl.history.stored import BASELINE
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import Floats, Mask
from psi_xl.kernel.edges import LOWEST_EDGE, typeable
from psi_xl.kernel.precision import FEW_ROWS, rounded
from psi_xl.settings import Settings
from psi_xl.sources.periods import period_order

# By period, or BASELINE: each interval variable's values in order, without the missing and
# special ones. Those, and the codes of the other variables, follow from the counts.
Values = dict[str, dict[str, Floats]]

AUTO_CELLS = 1_000_000
# An earlier period's values are in its own month's workbook, so they get less room.
_CELLS_WITH_EARLIER_PERIODS = 600_000
# The greatest number that can be typed in a cell stands in for infinity.
_HUGE = -9 * LOWEST_EDGE


def choose_embedded(rows: Mapping[str, int], variables: int, settings: Settings) -> set[str]:
    """The baseline, then the newest periods that fit. A small period would expose its members."""
    if settings.values == "none" or settings.weight:
        return set()
    eligible = {key: count for key, count in rows.items() if count >= settings.min_rows}
    if settings.values == "all":
        limits.EMBEDDED_ROWS.check(sum(eligible.values()))
        limits.EMBEDDED_CELLS.check(sum(eligible.values()) * variables)
        return set(eligible)
    chosen: set[str] = set()
    cells = 0
    for key in sorted(eligible, key=lambda key: (key == BASELINE, period_order(key)), reverse=True):
        room = _CELLS_WITH_EARLIER_PERIODS if chosen - {BASELINE} else AUTO_CELLS
        if cells + eligible[key] * variables <= room:
            chosen.add(key)
            cells += eligible[key] * variables
        elif key != BASELINE:
            break
    return chosen


def as_embedded(ascending: Floats, bins: Bins, *, exact: bool) -> Floats:
    """Values that FREQUENCY counts as `bins` do. Unless `exact`, one that few share is rounded."""
    values, edges = ascending.clip(-_HUGE, _HUGE), np.array([-np.inf, *bins.edges, np.inf])
    index = np.searchsorted(bins.limits, values)
    lower, upper = edges[index], edges[index + 1]
    values = np.minimum(values, upper)
    if not exact:
        is_private = ~(_is_shared(values) | (values == upper))
        brief = rounded(values)
        least = np.array([-np.inf, *bins.limits])[index]
        for leaves, direction in ((brief <= least, 1), (brief > upper, -1)):
            brief[leaves] = rounded(values[leaves], direction)
        # A bin may be too narrow to hold a round number. Its edge is no secret.
        brief = np.where((brief <= least) | (brief > upper), upper, brief)
        values = np.where(is_private, brief, values)
    return np.sort(_in_15_digits(values, lower))


def _is_shared(ascending: Floats) -> Mask:
    starts = np.flatnonzero(np.diff(ascending, prepend=np.nan))
    runs = np.diff(starts, append=len(ascending))
    return np.repeat(runs >= FEW_ROWS, runs)


def _in_15_digits(values: Floats, lower: Floats) -> Floats:
    """Values that stay above their `lower` edges when a spreadsheet saves them in 15 digits."""
    is_long = values.clip(-1e9, 1e9).round(6) != values
    distinct, which = np.unique(values[is_long], return_inverse=True)
    found = values + 0.0
    found[is_long] = np.array([f"{value:.15g}" for value in distinct.tolist()], np.float64)[which]
    for place in np.flatnonzero(found <= lower):
        found[place] = typeable(float(values[place]), keep=float(values[place]))
    return found
