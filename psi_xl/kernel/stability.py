"""From counts to PSI and its status."""

import math
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from psi_xl.errors import InputError
from psi_xl.kernel.column import HEAVIEST, Floats, Integers, require_numbers
from psi_xl.kernel.given_counts import ends_in_total
from psi_xl.kernel.significance import CHANCE, checked_psi

Status = Literal["stable", "watch", "act", "inconclusive", "too few rows"]
FLOOR = 1e-4
WATCH = 0.10
ACT = 0.25
MIN_ROWS = 100


def status(
    psi: float,
    rows: float | None = None,
    watch: float = WATCH,
    act: float = ACT,
    min_rows: float = MIN_ROWS,
    p_value: float | None = None,
    chance: float = CHANCE,
) -> Status:
    """The word for a PSI. `rows` is the size of the smaller sample, if it is known.

    With a `p_value` above `chance`, a PSI that reaches a threshold is inconclusive.

    >>> status(0.12), status(0.01, rows=40), status(0.12, p_value=0.2)
    ('watch', 'too few rows', 'inconclusive')
    """
    check_thresholds(watch, act)
    check_chance(chance)
    if not (p_value is None or (isinstance(p_value, Real) and 0 <= p_value <= 1)):
        raise InputError(f"p_value must be from 0 to 1, not {p_value!r}.")
    is_small = rows is not None and not rows >= min_rows
    words: tuple[Status, ...] = get_args(Status)
    return words[
        int(status_places(checked_psi(psi), is_small, (p_value or 0) > chance, watch, act))
    ]


def status_places(
    psi: ArrayLike, is_small: ArrayLike, is_chance: ArrayLike, watch: float, act: float
) -> Integers:
    """`status` for many results, as places in `Status`. The arguments are known to be sound."""
    by_size = np.searchsorted((watch, act), psi, "right")
    return np.where(is_small, 4, np.where((by_size > 0) & np.asarray(is_chance), 3, by_size))


def check_chance(chance: float) -> None:
    if not (isinstance(chance, Real) and 0 < chance <= 1):
        raise InputError(f"chance must be above 0 and at most 1, not {chance!r}.")


def check_thresholds(watch: float, act: float) -> None:
    if not (isinstance(watch, Real) and isinstance(act, Real) and 0 < watch <= act < math.inf):
        raise InputError(f"watch must be above 0 and at most act, not {watch!r} and {act!r}.")


def check_floor(floor: float) -> None:
    if not (isinstance(floor, Real) and 0 < floor <= 0.01):
        raise InputError(f"floor must be above 0 and at most 0.01, not {floor!r}.")


class Steps:
    """The step table of two sets of counts: each column that an analyst would build by hand.

    `actual` may have a row of counts for each of several samples.
    """

    def __init__(self, actual: Floats, expected: Floats, floor: float = FLOOR) -> None:
        check_floor(floor)
        self.actual, self.expected, self.floor = actual, expected, floor
        self.actual_share = np.maximum(actual / actual.sum(-1, keepdims=True), floor)
        self.expected_share = np.maximum(expected / expected.sum(-1, keepdims=True), floor)
        self.difference = self.actual_share - self.expected_share
        self.ratio = self.actual_share / self.expected_share
        self.terms = self.difference * np.log(self.ratio)

    @property
    def psi(self) -> float:
        return float(self.terms.sum())

    @classmethod
    def of(cls, actual: Any, expected: Any, floor: float = FLOOR) -> "Steps":
        """Check counts, shares or percentages as users give them."""
        sides = _checked_counts(actual, "actual"), _checked_counts(expected, "expected")
        if len(sides[0]) != len(sides[1]):
            raise InputError(f"actual has {len(sides[0])} bins, but expected has {len(sides[1])}.")
        if all(map(ends_in_total, sides)):
            raise InputError(
                "The last entry of actual and of expected is the total of the others. "
                "Leave it out, since it would halve the PSI. If it is a bin, put it first."
            )
        return cls(*sides, floor)

    @property
    def floored_psi(self) -> Floats:
        """The part of PSI that comes from bins where a share was raised to the floor."""
        floored = np.minimum(self.actual_share, self.expected_share) <= self.floor
        return np.asarray((self.terms * floored).sum(-1))

    def points_shift(self, points: Floats) -> Floats:
        """How far the mean of `points` moves. No floor applies, so that the shifts add up."""
        moved = (
            self.actual / self.actual.sum(-1, keepdims=True) - self.expected / self.expected.sum()
        )
        return np.asarray((moved * points).sum(-1))


def _checked_counts(values: Any, name: str) -> Floats:
    counts = require_numbers(values, name)
    bad = ~np.isfinite(counts) | (counts < 0)
    if bad.any():
        found = "is missing" if np.isnan(counts[bad][0]) else f"holds {counts[bad][0]:g}"
        raise InputError(f"{name} must be counts or shares, but bin {bad.argmax() + 1} {found}.")
    if counts.max(initial=0) > HEAVIEST:
        raise InputError(f"{name} must be counts or shares, but holds {counts.max():g}.")
    if not counts.sum():
        raise InputError(f"{name} is empty: its counts add up to 0.")
    return counts


def psi_from_counts(actual: Any, expected: Any, floor: float = FLOOR) -> float:
    """PSI from counts, shares or percentages that are already binned.

    >>> round(psi_from_counts([8, 15, 25, 30, 22], [10, 20, 30, 25, 15]), 4)
    0.0639
    """
    return Steps.of(actual, expected, floor).psi


def points_shift(actual: Any, expected: Any, points: Any) -> float:
    """How far one characteristic moves the mean score, from counts and each bin's points.

    >>> points_shift([25, 75], [50, 50], [10, 30])
    5.0
    """
    steps, scores = Steps.of(actual, expected), require_numbers(points, "points")
    if len(scores) != len(steps.actual) or not np.isfinite(scores).all():
        raise InputError(f"points must hold one number for each of the {len(steps.actual)} bins.")
    return float(steps.points_shift(scores))
