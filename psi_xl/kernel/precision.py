"""How close two numbers must be to count as the same, and numbers rounded so as to tell less."""

import math
from dataclasses import dataclass

import numpy as np

from psi_xl.kernel.column import Floats

# What under this many rows hold could point to a customer, so a report does not write it.
FEW_ROWS = 5
_PUBLIC_DIGITS = 3
# In units of the seventh digit: more than saving as float32 or in 7 digits changes, and under 1.
SLACK = 0.75
# Beside a whole number the slack stays under a cent.
WHOLE_SLACK = 0.001


@dataclass(frozen=True)
class Tolerance:
    """The bounds of the slack that one variable's edges and values are compared with.

    `least` covers what a sum leaves of zero. `most` keeps a narrow range from being swallowed.
    The default compares exactly.
    """

    least: float = 0.0
    most: float = 0.0

    @classmethod
    def of(cls, least: float, greatest: float) -> "Tolerance":
        """For a baseline with these extremes. Powers of ten give neither of them away."""
        size, spread = max(abs(least), abs(greatest)) or 1.0, greatest / 2 - least / 2
        return cls(
            min(_power_of_ten(size) * 1e-13, 1e-9),
            min(_power_of_ten(spread / 50), 1.0) if spread > size * 1e-13 else 1.0,
        )

    def at(self, value: float) -> float:
        """How far a number may lie from `value` and still be it. No whole number is that near."""
        if not math.isfinite(value):
            return 0.0
        fraction = abs(value - round(value))
        room = WHOLE_SLACK if fraction <= self.least else fraction / 2
        return max(min(SLACK * 1e-6 * _power_of_ten(value), room, self.most), self.least)


EXACT = Tolerance()
# For numbers that have no baseline to go by, such as special values.
ORDINARY = Tolerance(0.0, 1.0)


def _power_of_ten(number: float) -> float:
    return 10.0 ** math.floor(math.log10(abs(number))) if number else 0.0


def rounded(numbers: Floats, direction: int = 0) -> Floats:
    """To three significant digits: the nearest, or else up (1) or down (-1).

    >>> rounded(np.array([13812345678, 0.12345, -1999]), 1).tolist()
    [13900000000.0, 0.124, -1990.0]
    """
    with np.errstate(all="ignore"):
        power = np.floor(np.log10(np.abs(numbers))) - (_PUBLIC_DIGITS - 1)
        # Negative powers of ten are inexact, so small numbers are multiplied instead.
        up, down = 10.0 ** np.maximum(-power, 0), 10.0 ** np.maximum(power, 0)
        digits = np.rint(numbers * up / down)
        if direction:
            digits += direction * (direction * (digits * down / up - numbers) < 0)
        found = digits * down / up
    return np.where(np.isfinite(found), found, numbers)
