"""Whether a score still tells bad outcomes from good ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from psi_xl.errors import InputError
from psi_xl.kernel.column import Floats, require_numbers


@dataclass(frozen=True)
class Separation:
    """`auc` is the chance that a bad row scores higher than a good one; ties count half.

    The variance of AUC is `bad_spread` / bad rows + `good_spread` / good rows (DeLong and others).
    """

    ks: float
    auc: float
    bad_spread: float
    good_spread: float


def separation(scores: Floats, bad: Floats, good: Floats) -> Separation | None:
    """KS and AUC from each score's weight of bad and good rows; None without both outcomes."""
    scored = ~np.isnan(scores)
    _, places = np.unique(scores[scored], return_inverse=True)
    bad, good = (np.bincount(places, side[scored]).astype(float) for side in (bad, good))
    if not (bad.any() and good.any()):
        return None
    bad, good = bad / bad.sum(), good / good.sum()
    good_so_far = good.cumsum()
    ks = np.abs(bad.cumsum() - good_so_far).max()
    good_below, bad_above = good_so_far - good / 2, 1 - bad.cumsum() + bad / 2
    auc = float(bad @ good_below)
    spreads = float(bad @ (good_below - auc) ** 2), float(good @ (bad_above - auc) ** 2)
    return Separation(float(ks), auc, *spreads)


def as_outcomes(values: Any, name: str) -> Floats:
    """Flags that are 1, 0 or missing."""
    flags = require_numbers(values, name)
    odd = flags[~np.isnan(flags) & (flags != 0) & (flags != 1)]
    if len(odd):
        raise InputError(f"{name} must be 1, 0 or missing, but holds {odd[0]:g}.")
    return flags


def _separation_of(scores: Any, outcomes: Any) -> Separation:
    numbers, flags = require_numbers(scores, "scores"), as_outcomes(outcomes, "outcomes")
    if len(numbers) != len(flags):
        raise InputError(f"scores has {len(numbers):,} rows, but outcomes has {len(flags):,}.")
    found = separation(numbers, (flags == 1).astype(float), (flags == 0).astype(float))
    if found is None:
        raise InputError("outcomes must hold both a 1 and a 0 among the rows that have a score.")
    return found


def ks_stat(scores: Any, outcomes: Any) -> float:
    """The widest gap between the score distributions of outcomes 1 and 0.

    Rows with no score or no outcome are left out.

    >>> ks_stat([1, 2, 3, 4], [0, 1, 0, 1])
    0.5
    """
    return _separation_of(scores, outcomes).ks


def auc(scores: Any, outcomes: Any) -> float:
    """The chance that a row with outcome 1 scores higher than one with outcome 0.

    It is under 0.5 for a score on which high means good. Gini is 2 × AUC − 1.

    >>> auc([1, 2, 3, 4], [0, 1, 0, 1])
    0.75
    """
    return _separation_of(scores, outcomes).auc
