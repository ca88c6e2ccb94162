"""Where the edges of numeric bins go. Bins are closed on the right, as FREQUENCY counts."""

import math
from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from itertools import pairwise

from psi_xl.kernel.sample import Sample

# A cell holds no infinity, so this edge is what keeps minus infinity apart from the numbers.
LOWEST_EDGE = -1e307
_TYPEABLE = Context(prec=15)
# A value is heavy if it holds over this share, and enough other rows are left to bin.
HEAVY_SHARE, HEAVY_OTHERS = 0.7, 80


def typeable(edge: float, keep: float = -math.inf) -> float:
    """`edge` in 15 significant digits, moved up if that is needed to keep `keep` in its bin."""
    digits = f"{edge + 0.0:.15g}"
    rounded = float(digits)
    return rounded if rounded >= keep else float(_TYPEABLE.next_plus(Decimal(digits)))


def just_under(cut: float) -> float:
    """The edge at which FREQUENCY counts a bin as closed on the left, despite a sum's error."""
    return typeable(cut - max(abs(cut) * 1e-12, 1e-14))


def _ascending(edges: Iterable[float], sample: Sample) -> list[float]:
    kept: list[float] = []
    for edge in sorted(max(edge, LOWEST_EDGE) for edge in edges if edge < math.inf):
        if not (kept and _is_same(kept[-1], edge, sample)):
            kept.append(edge)
    return kept


def _is_same(edge: float, following: float, sample: Sample) -> bool:
    tolerance = sample.tolerance
    # Most edges are too far apart to need their slack worked out.
    is_near = following <= edge + tolerance.most + tolerance.least
    return is_near and following <= edge + tolerance.at(edge)


def _between(lower: float, upper: float, part: float, whole: float) -> float:
    """The edge `part / whole` of the way up, worked out in decimals as it would be by hand."""
    if lower == upper or not part or math.isinf(upper - lower):
        return typeable(lower, keep=lower)
    low, high = Decimal(repr(lower)), Decimal(repr(upper))
    edge = typeable(float(low + (high - low) * Decimal(part) / Decimal(whole)), keep=lower)
    return edge if edge < upper else typeable(lower, keep=lower)


def quantiles(sample: Sample, bins: int, row_weight: float = 1) -> list[tuple[float, float]]:
    """Each quantile of PERCENTILE.INC as an edge, with the value at or just below it.

    `row_weight` is the weight that counts as one row.
    """
    last = round(sample.total / row_weight, 6) - 1
    # Whole numbers are exact here; 0.3 * last can land just under a rank and move all its ties.
    places = [divmod(step * last, bins) for step in range(1, bins)]
    # The nudge keeps rounding in a running weight from picking the value before.
    lower = sample.at_ranks([(rank + 1e-6) * row_weight for rank, _ in places]).tolist()
    upper = sample.at_ranks([(rank + 1 + 1e-6) * row_weight for rank, _ in places]).tolist()
    return [
        (_between(low, high, part, bins), low)
        for low, high, (_, part) in zip(lower, upper, places, strict=True)
    ]


def quantile_edges(sample: Sample, bins: int, row_weight: float = 1) -> list[float]:
    """The quantiles, with the value of a repeated one kept apart on both sides."""
    found = quantiles(sample, bins, row_weight)
    tied = {v for (edge, v), (following, _) in pairwise(found) if _is_same(edge, following, sample)}
    return _ascending([*(edge for edge, _ in found), *_edges_under(tied, sample)], sample)


def heavy_edges(sample: Sample, bins: int, row_weight: float = 1) -> list[float]:
    """Edges for a sample that is mostly one value, or none. Quantiles would lump the others."""
    low, median, high = sample.at_ranks([sample.total * at for at in (0.31, 0.5, 0.69)]).tolist()
    if not _is_same(low, high, sample):
        return []
    others = sample.without(median)
    share = others.total / sample.total
    if round(1 - share, 12) <= HEAVY_SHARE or round(others.total / row_weight, 6) < HEAVY_OTHERS:
        return []
    steps = max(min(bins, 4), int(bins * share))
    own = [typeable(median, keep=median), *_edges_under([median], sample)]
    return _ascending([*own, *quantile_edges(others, steps, row_weight)], sample)


def _edges_under(values: Iterable[float], sample: Sample) -> list[float]:
    below = map(sample.greatest_below, values)
    return [typeable(value, keep=value) for value in below if value is not None]


def width_edges(sample: Sample, bins: int) -> list[float]:
    """Equal steps from the least to the greatest finite value."""
    least, greatest = sample.finite[[0, -1]].tolist()
    return _ascending((_between(least, greatest, step, bins) for step in range(1, bins)), sample)


def merge_edges(edges: Sequence[float], counts: Sequence[float], least: float) -> list[float]:
    """Join each bin that holds less than `least` to its smaller neighbour, smallest first."""
    kept, sizes = list(edges), list(counts)
    while len(kept) > 1 and min(sizes) < least:
        sparse = sizes.index(min(sizes))
        joins_left = sparse == len(kept) or (sparse > 0 and sizes[sparse - 1] <= sizes[sparse + 1])
        edge = sparse - joins_left
        sizes[edge : edge + 2] = [sizes[edge] + sizes[edge + 1]]
        del kept[edge]
    return kept
