"""Choosing a variable's bins from its baseline."""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np

from psi_xl.errors import InputError, did_you_mean
from psi_xl.kernel import tree
from psi_xl.kernel.bins import Bins, special_ranges
from psi_xl.kernel.column import Column, Floats, Levels, level_name, require_numbers
from psi_xl.kernel.edges import heavy_edges, merge_edges, quantile_edges, typeable, width_edges
from psi_xl.kernel.levels import TextProfile, fit_levels
from psi_xl.kernel.numerals import number_text, parse_number
from psi_xl.kernel.precision import FEW_ROWS, rounded
from psi_xl.kernel.sample import Sample
from psi_xl.kernel.stability import MIN_ROWS

Method = Literal["quantile", "width", "tree"]
BINS = 10
MOST_BINS = 1000
# From here on, a whole number that few rows hold may be a customer's.
_LONG_NUMBER = 100_000
_SEVERAL, _UNSEEN_SHARE = 3, 0.01


@dataclass(frozen=True)
class NumberProfile:
    """A numeric baseline, of `rows` rows. A thinned sample comes with its count of values.

    `one_row` is the weight that counts as one row. `segments` has the same for each segment.
    """

    sample: Sample
    rows: int
    one_row: float = 1.0
    values: int | None = None
    segments: dict[str, "NumberProfile"] = field(default_factory=dict)

    @property
    def distinct(self) -> int:
        ordered = self.sample.values
        return self.values or int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1


@dataclass(frozen=True)
class Rule:
    """How to bin one variable. `Rule.of` builds one from arguments as users give them.

    Bins that are `stored` in a file keep no long number that only a few rows hold.
    """

    method: Method = "quantile"
    bins: int = BINS
    edges: tuple[float, ...] = ()
    special: tuple[float | str, ...] = ()
    min_share: float = 0.0
    depth: int = tree.DEPTH
    leaf_share: float = tree.LEAF_SHARE
    stored: bool = False

    @classmethod
    def of(
        cls,
        bins: Any = BINS,
        method: Any = "quantile",
        special: Any = (),
        min_share: float = 0.0,
        depth: int = tree.DEPTH,
        leaf_share: float = tree.LEAF_SHARE,
    ) -> "Rule":
        """Check each argument. `bins` is a count or a sequence of edges."""
        if method not in get_args(Method):
            hint = did_you_mean(str(method), get_args(Method))
            raise InputError(f"method {method!r} is unknown. {hint}")
        for name, share in (("min_share", min_share), ("leaf_share", leaf_share)):
            if not (isinstance(share, Real) and 0 <= share <= 0.5):
                raise InputError(f"{name} must be from 0 to 0.5, not {share!r}.")
        if depth not in range(1, 10):
            raise InputError(f"depth must be a whole number from 1 to 9, not {depth!r}.")
        edges: tuple[float, ...] = ()
        if not isinstance(bins, Real | str):
            edges, bins = _checked_edges(bins), BINS
        elif bins not in range(2, MOST_BINS + 1):
            raise InputError(
                f"bins must be a whole number from 2 to {MOST_BINS}, or edges, not {bins!r}."
            )
        values = [special] if isinstance(special, Real | str) else special
        special = tuple(dict.fromkeys(() if values is None else values))
        return cls(method, int(bins), edges, special, min_share, int(depth), leaf_share)

    @property
    def special_numbers(self) -> tuple[float, ...]:
        numbers = []
        for value in self.special:
            number = parse_number(value) if isinstance(value, str) else value
            if number is None or not math.isfinite(number):
                raise InputError(f"special must be finite numbers here, but holds {value!r}.")
            numbers.append(float(number))
        return tuple(sorted(set(numbers)))

    def sample(self, numbers: Floats, weights: Floats | None = None) -> Sample:
        """The values that take part in fitting: all but the missing and the special ones."""
        for low, high in special_ranges(self.special_numbers):
            numbers = np.where((numbers >= low) & (numbers <= high), np.nan, numbers)
        return Sample.of(numbers, weights)


def _checked_edges(given: Any) -> tuple[float, ...]:
    edges = require_numbers(given, "bins").tolist()
    if any(map(math.isnan, edges)):
        raise InputError("bins holds a missing value among its edges.")
    for before, after in pairwise(edges):
        if after <= before:
            order = f"{number_text(after)} comes after {number_text(before)}"
            raise InputError(f"bins must be ascending edges, but {order}.")
    # The end bins are open already, so infinite ends say nothing new.
    finite = sorted({typeable(edge, keep=edge) for edge in edges if math.isfinite(edge)})
    if not 0 < len(finite) < MOST_BINS:
        raise InputError(f"bins must hold 1 to {MOST_BINS - 1} finite edges, not {len(finite)}.")
    return tuple(finite)


def row_weight(weights: Floats | None) -> float:
    """The weight that counts as one row in a quantile: 1, or the lightest row if that is less."""
    return 1.0 if weights is None else float(weights.min(initial=1.0, where=weights > 0))


def profile_of(
    column: Column, rule: Rule, weights: Floats | None = None
) -> NumberProfile | TextProfile:
    """What `fit` needs to know of a baseline that is all at hand."""
    if isinstance(column, Levels):
        total = len(column) if weights is None else float(weights.sum())
        rows = column.tally()
        return TextProfile(rows, rows if weights is None else column.tally(weights), total)
    return profile_of_numbers(column, rule, weights)


def profile_of_numbers(numbers: Floats, rule: Rule, weights: Floats | None) -> NumberProfile:
    sample = rule.sample(numbers, weights)
    return NumberProfile(sample, len(sample.values), row_weight(weights))


def fit(profile: NumberProfile | TextProfile, rule: Rule, actual: Sample | None = None) -> Bins:
    """The bins of a baseline. Only the tree looks at `actual`."""
    if isinstance(profile, NumberProfile):
        bins = _fit_numbers(profile.sample, rule, profile.one_row, actual)
        return _without_long_numbers(bins, profile, rule) if rule.stored else bins
    if rule.edges:
        raise InputError("bins gives edges, but the baseline is text.")
    return fit_levels(profile, rule.min_share, [level_name(value) for value in rule.special])


def _fit_numbers(sample: Sample, rule: Rule, one_row: float, actual: Sample | None) -> Bins:
    special, finite, tolerance = rule.special_numbers, sample.finite, sample.tolerance
    edges = list(rule.edges)
    if not edges and rule.method == "tree" and actual is not None:
        edges = tree.tree_edges(actual, sample, rule.depth, rule.leaf_share)
    if not edges:
        if (values := _few_values(sample, rule, one_row)) is not None:
            return Bins("value", values=tuple(values), special=special, tolerance=tolerance)
        if rule.method == "width":
            edges = width_edges(sample, rule.bins)
        else:
            edges = heavy_edges(sample, rule.bins, one_row)
            edges = edges or quantile_edges(sample, rule.bins, one_row) or [typeable(finite[-1])]
    span = (float(finite[0]), float(finite[-1])) if len(finite) else None
    return Bins("interval", tuple(edges), span, special=special, tolerance=tolerance)


def _without_long_numbers(bins: Bins, profile: NumberProfile, rule: Rule) -> Bins:
    """The edges of a handful of telephone numbers would be those numbers."""
    sample = profile.sample

    def is_telling(value: float) -> bool:
        is_long = abs(value) >= _LONG_NUMBER and value % 1 == 0
        return is_long and sample.public([value]) != [value]

    is_tiny = profile.rows < FEW_ROWS * BINS
    if not rule.edges and is_tiny and any(map(is_telling, sample.finite.tolist())):
        edges = np.unique(rounded(np.array(bins.edges or bins.values)))
        span = (float(sample.finite[0]), float(sample.finite[-1]))
        bins = replace(bins, kind="interval", edges=tuple(edges.tolist()), values=(), span=span)
    if bins.span:
        (least,), (greatest,) = sample.public([bins.span[0]], -1), sample.public([bins.span[1]], 1)
        return replace(bins, span=(least, greatest))
    return replace(bins, values=tuple(value for value in bins.values if not is_telling(value)))


def _few_values(sample: Sample, rule: Rule, one_row: float) -> list[float] | None:
    """The values to bin by, if intervals would serve worse."""
    finite = sample.finite
    if not len(finite):
        return []
    if len(finite) < len(sample.values):
        return None
    if rule.method == "width":
        return sample.distinct(1)
    values = sample.distinct(rule.bins)
    rows = sample.total / one_row
    if not values or rows < 2 * len(values):
        return None
    # Several values that were seen once tell of more that were not seen, and New would grow.
    once = sum(sample.weight_of(value) < 1.5 * one_row for value in values)
    return None if rows >= MIN_ROWS and once >= max(_SEVERAL, _UNSEEN_SHARE * rows) else values


def merge_sparse(bins: Bins, counts: Floats, min_share: float) -> Bins:
    """Numeric bins that each hold `min_share` of the baseline. Values merge into intervals."""
    own = counts[: len(bins.values) or len(bins.edges) + 1].tolist()
    least = min_share * float(counts.sum())
    if bins.kind == "text" or len(own) < 3 or min(own) >= least:
        return bins
    edges = bins.edges or [typeable(value, keep=value) for value in bins.values[:-1]]
    span = (bins.values[0], bins.values[-1]) if bins.values else bins.span
    merged = tuple(merge_edges(edges, own, least))
    return replace(bins, kind="interval", edges=merged, values=(), span=span)
