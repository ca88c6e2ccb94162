"""Whether chance could have moved a sample so far.

The chi-square tail has a closed form for whole degrees of freedom, which spares every cell
function the second that importing scipy takes.
"""

import math
from functools import lru_cache
from numbers import Real

import numpy as np

from psi_xl.errors import InputError
from psi_xl.kernel.column import Floats

ALPHA = 0.05
CHANCE = 0.001
_MOST_BINS = 10_000


def pearson(actual: Floats, expected: Floats) -> Floats:
    """Pearson's chi-square of two samples' counts. The last axis runs over the bins."""
    n, m, both = actual.sum(-1, keepdims=True), expected.sum(-1, keepdims=True), actual + expected
    return np.asarray((n * m * (actual / n - expected / m) ** 2 / (both + (both == 0))).sum(-1))


def likelihood_ratio(actual: Floats, expected: Floats) -> Floats:
    """The G statistic of two samples' counts."""
    both = actual + expected
    pooled = (both + (both == 0)) / both.sum(-1, keepdims=True)

    def part(counts: Floats) -> Floats:
        ratio = counts / counts.sum(-1, keepdims=True) / pooled
        return np.asarray((counts * np.log(ratio + (counts == 0))).sum(-1))

    return 2 * (part(actual) + part(expected))


def degrees_of_freedom(actual: Floats, expected: Floats) -> Floats:
    return np.asarray(np.maximum((actual + expected > 0).sum(-1) - 1.0, 1))


def p_value_of_counts(actual: Floats, expected: Floats) -> Floats:
    """The chance of counts this far apart when nothing has shifted.

    On thin bins either statistic alone raises false alarms, so the smaller one is taken.

    >>> p_value_of_counts(np.array([60.0, 40]), np.array([50.0, 50])).round(4).tolist()
    0.1552
    """
    statistic = np.minimum(pearson(actual, expected), likelihood_ratio(actual, expected))
    freedom = degrees_of_freedom(actual, expected).astype(int)
    tails = map(_chi_square_tail, statistic.ravel().tolist(), freedom.ravel().tolist())
    return np.fromiter(tails, np.float64).reshape(statistic.shape)


def p_value_of_share(share: float, rows: float, usual: float, usual_rows: float) -> float:
    """`p_value_of_counts` for one share of `rows` against the `usual` one."""
    sides = (np.array([s, max(1 - s, 0)]) * n for s, n in ((share, rows), (usual, usual_rows)))
    return float(p_value_of_counts(*sides))


def critical_value(
    actual_rows: float, expected_rows: float, bins: int, alpha: float = ALPHA
) -> float:
    """The PSI that two samples of one population exceed with probability `alpha`.

    >>> round(critical_value(400, 400, 10), 4)
    0.0846
    """
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise InputError(f"alpha must be between 0 and 1, not {alpha!r}.")
    return _scale(actual_rows, expected_rows) * chi_square_above(alpha, _freedom(bins))


def p_value(psi: float, actual_rows: float, expected_rows: float, bins: int) -> float:
    """The chance of a PSI at least this large when nothing has shifted, from the PSI alone.

    PSI is taken for (1/n + 1/m) times chi-square, which holds only if no bin is thin.

    >>> round(p_value(0.3384, actual_rows=100, expected_rows=100, bins=10), 3)
    0.05
    """
    return _chi_square_tail(checked_psi(psi) / _scale(actual_rows, expected_rows), _freedom(bins))


def checked_psi(psi: float) -> float:
    if not (isinstance(psi, Real) and 0 <= psi < math.inf):
        raise InputError(f"psi must be a number that is zero or more, not {psi!r}.")
    return psi


def _scale(actual_rows: float, expected_rows: float) -> float:
    for name, rows in (("actual_rows", actual_rows), ("expected_rows", expected_rows)):
        if not (isinstance(rows, Real) and 0 < rows < math.inf):
            raise InputError(f"{name} must be a number above 0, not {rows!r}.")
    return 1 / actual_rows + 1 / expected_rows


def _freedom(bins: int) -> int:
    if bins not in range(2, _MOST_BINS + 1):
        raise InputError(f"bins must be a whole number from 2 to {_MOST_BINS}, not {bins!r}.")
    return int(bins) - 1


def _chi_square_tail(statistic: float, freedom: int) -> float:
    half = statistic / 2
    if not half > 0:
        return 1.0 if half <= 0 else math.nan
    log_half, tail = math.log(half), math.erfc(math.sqrt(half)) if freedom % 2 else 0.0
    for power, log_factorial in _series(freedom):
        tail += math.exp(power * log_half - half - log_factorial)
    return tail if tail < 1 else 1.0


@lru_cache(maxsize=256)
def _series(freedom: int) -> list[tuple[float, float]]:
    powers = (step + freedom % 2 / 2 for step in range(freedom // 2))
    return [(power, math.lgamma(power + 1)) for power in powers]


@lru_cache(maxsize=1024)
def chi_square_above(alpha: float, freedom: int) -> float:
    low, high = 0.0, float(freedom)
    while _chi_square_tail(high, freedom) > alpha:
        low, high = high, 2 * high
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if _chi_square_tail(middle, freedom) > alpha else (low, middle)
    return high
