"""Two sets of counts, and how far apart they are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from psi_xl.kernel import significance
from psi_xl.kernel.column import Floats
from psi_xl.kernel.stability import Steps


@dataclass
class Pair:
    """Counts in effective rows. The last axis runs over the bins, and figures keep the others."""

    actual: Floats
    expected: Floats
    floor: float

    def merged(self, classes: Floats) -> "Pair":
        """`classes` has a row for each bin, with a 1 in the column that it is added to."""
        return Pair(self.actual @ classes, self.expected @ classes, self.floor)

    def __getitem__(self, place: int) -> "Pair":
        return Pair(self.actual[place], self.expected[place], self.floor)

    @cached_property
    def sizes(self) -> tuple[Floats, Floats]:
        return self.actual.sum(-1), self.expected.sum(-1)

    @cached_property
    def shares(self) -> tuple[Floats, Floats]:
        n, m = self.sizes
        return self.actual / n[..., np.newaxis], self.expected / m[..., np.newaxis]

    @cached_property
    def gains(self) -> Floats:
        return self.shares[0] - self.shares[1]

    @cached_property
    def psi(self) -> Floats:
        terms = Steps(self.actual, self.expected, self.floor).terms
        return known(terms.sum(-1))

    @cached_property
    def p_value(self) -> Floats:
        return known(significance.p_value_of_counts(self.actual, self.expected), 1)

    @cached_property
    def surprise(self) -> Floats:
        """The likelihood ratio G, less what chance gives."""
        freedom = significance.degrees_of_freedom(self.actual, self.expected)
        return known(significance.likelihood_ratio(self.actual, self.expected) - freedom)

    @cached_property
    def distance(self) -> Floats:
        """About the PSI, without what noise and the floor add. So it compares unlike variables."""
        return known(self.surprise * (1 / self.sizes[0] + 1 / self.sizes[1]))


def classes_of(sets: list[list[int]], bins: int) -> Floats:
    """The matrix for `Pair.merged` that adds up each set of bins, and leaves out the rest."""
    classes = np.zeros((bins, len(sets)))
    for column, places in enumerate(sets):
        classes[places, column] = 1
    return classes


def known(numbers: Floats, otherwise: float = 0) -> Floats:
    """With `otherwise` where there were no rows to divide by."""
    return np.where(np.isfinite(numbers), numbers, otherwise)
