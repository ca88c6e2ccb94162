"""Counts as people give them, which may be shares or may end in their total."""

import math

import numpy as np

from psi_xl.kernel.column import Floats

# Rounded shares add up to 1, or to 100, within this part of it.
ROUNDING = 0.02


def adds_up_to_whole(numbers: Floats) -> bool:
    """Whether numbers add up to 1 or to 100, but for rounding."""
    return any(abs(numbers.sum() - whole) <= ROUNDING * whole * (1 + 1e-9) for whole in (1, 100))


def are_shares(numbers: Floats) -> bool:
    """Whether these are shares or percentages, which say nothing of the sample's size.

    >>> [are_shares(np.array(n)) for n in ([50, 30, 20], [33.3, 33.3, 33.3], [50, 49])]
    [True, True, False]
    """
    return bool(numbers.sum() == 100 or ((numbers % 1).any() and adds_up_to_whole(numbers)))


def are_shares_for_a_sample(numbers: Floats) -> bool:
    """Whether what was given as a sample is shares, with or without their total."""
    shares = numbers[:-1] if numbers[-1] in (1, 100) else numbers
    whole = 1 if shares.sum() < 2 else 100
    # A small sample may well add up to near 100, so percentages must come closer than counts do.
    is_near = adds_up_to_whole(shares) and abs(shares.sum() - whole) < 0.25
    return is_near and bool(0 <= shares.min() <= shares.max() < whole)


def is_total_of(last: float, others: Floats, *, may_be_rounded: bool = False) -> bool:
    """Whether a number is the sum of others. If it is 1 or 100, they may have been rounded."""
    margin = ROUNDING if may_be_rounded or last in (1, 100) else 1e-9
    return math.isclose(others.sum(), last, rel_tol=margin)


def ends_in_total(counts: Floats) -> bool:
    """Whether the last entry looks like the sum of the others, with no label to say so."""
    last, filled = float(counts[-1]), int(np.count_nonzero(counts))
    # Among shares or a handful of rows, a bin may well hold exactly half.
    is_enough = filled > 3 or (filled == 3 and (last >= 100 or last == 1))
    return is_enough and last not in (0.5, 50) and is_total_of(last, counts[:-1])
