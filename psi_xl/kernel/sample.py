"""A sample in order of size: all that the rules for edges need to know of it."""

import sys
from dataclasses import dataclass
from functools import cached_property
from threading import Thread

import numpy as np

from psi_xl.kernel.column import Floats
from psi_xl.kernel.precision import EXACT, FEW_ROWS, Tolerance, rounded

_WORTH_A_THREAD = 200_000


@dataclass(frozen=True)
class Sample:
    """Ascending numbers, with no missing ones.

    `cumulative` is the running weight, or None when each value is one row. A database gives a
    thinned sample this way: only the values that edges can come from, with the running weight and,
    in `cumulative_rows`, the running rows.
    """

    values: Floats
    cumulative: Floats | None = None
    cumulative_rows: Floats | None = None

    @classmethod
    def of(cls, numbers: Floats, weights: Floats | None = None) -> "Sample":
        """Sort `numbers`, leaving out missing values and rows that weigh nothing."""
        if weights is None:
            values = _sorted(numbers)
            return cls(values[: values.searchsorted(np.inf, "right")])
        kept = (weights > 0) & ~np.isnan(numbers)
        numbers, weights = numbers[kept], weights[kept]
        order = numbers.argsort()
        return cls(numbers[order], weights[order].cumsum())

    @property
    def total(self) -> float:
        if self.cumulative is None or not len(self.values):
            return len(self.values)
        return float(self.cumulative[-1])

    @cached_property
    def finite(self) -> Floats:
        start = self.values.searchsorted(-np.inf, "right")
        return self.values[start : self.values.searchsorted(np.inf)]

    def at_ranks(self, ranks: list[float]) -> Floats:
        """The values that stand at these zero-based places when the rows are in order."""
        if self.cumulative is None:
            return self.values.take([int(rank) for rank in ranks], mode="clip")
        return self.values.take(self.cumulative.searchsorted(ranks, "right"), mode="clip")

    def up_to(self, limits: Floats) -> Floats:
        """The weight of the values at or below each limit."""
        rows = self.values.searchsorted(limits, "right")
        if self.cumulative is None or not len(self.values):
            return rows.astype(np.float64)
        return np.where(rows > 0, self.cumulative[rows - 1], 0.0)

    @cached_property
    def tolerance(self) -> Tolerance:
        return Tolerance.of(*self.finite[[0, -1]].tolist()) if len(self.finite) else EXACT

    def places_of(self, value: float) -> tuple[int, int]:
        """Where the values that count as `value` start and stop."""
        slack = self.tolerance.at(value)
        start = self.values.searchsorted(value - slack)
        return int(start), int(self.values.searchsorted(value + slack, "right"))

    def weight_of(self, value: float) -> float:
        start, stop = self.places_of(value)
        return (
            stop - start if self.cumulative is None else _sum_between(self.cumulative, start, stop)
        )

    def is_shared(self, value: float) -> bool:
        """Whether so many rows hold `value` that it is no single customer's."""
        start, stop = self.places_of(value)
        if self.cumulative_rows is None:
            return stop - start >= FEW_ROWS
        return _sum_between(self.cumulative_rows, start, stop) >= FEW_ROWS

    def public(self, values: list[float], direction: int = 0) -> list[float]:
        """Values as a report may write them: rounded, unless many rows share them."""
        brief = rounded(np.array(values, np.float64), direction).tolist()
        return [
            short if short == value or not self.is_shared(value) else value
            for value, short in zip(values, brief, strict=True)
        ]

    def without(self, value: float) -> "Sample":
        start, stop = self.places_of(value)
        values = np.delete(self.values, slice(start, stop))
        if self.cumulative is None:
            return Sample(values)
        after = self.cumulative[stop:] - self.weight_of(value)
        return Sample(values, np.concatenate([self.cumulative[:start], after]))

    def greatest_below(self, value: float) -> float | None:
        start, _ = self.places_of(value)
        return float(self.values[start - 1]) if start else None

    def distinct(self, most: int) -> list[float] | None:
        """The distinct values, or None if there are more than `most`."""
        found: list[float] = []
        place = 0
        while place < len(self.values):
            if len(found) == most:
                return None
            found.append(float(self.values[place]))
            place = int(self.values.searchsorted(found[-1] + self.tolerance.at(found[-1]), "right"))
        return found


def _sum_between(running: Floats, start: int, stop: int) -> float:
    return float(running[stop - 1] - (running[start - 1] if start else 0)) if stop > start else 0.0


def _sorted(numbers: Floats) -> Floats:
    """Sorting is most of the time of a large PSI, so each half gets a thread. Pyodide has none."""
    if len(numbers) < _WORTH_A_THREAD or sys.platform == "emscripten":
        return np.sort(numbers)
    # Ties make sorting quick, and parting the halves slow.
    if len(set(numbers[:: len(numbers) // 100].tolist())) < 90:
        return np.sort(numbers)
    half = len(numbers) // 2
    values = np.partition(numbers, half)
    lower = Thread(target=values[:half].sort)
    lower.start()
    values[half:].sort()
    lower.join()
    return values
