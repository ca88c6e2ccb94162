"""Two samples in, bins and a step table out: the way that the API and the cells go."""

from dataclasses import dataclass
from typing import Any

from psi_xl.errors import InputError
from psi_xl.kernel.bins import Bins
from psi_xl.kernel.column import (
    Column,
    Floats,
    WordAmongNumbers,
    as_column,
    as_numbers,
    as_weights,
    settle_kind,
)
from psi_xl.kernel.fit import NumberProfile, Rule, fit, merge_sparse, profile_of
from psi_xl.kernel.stability import FLOOR, Steps


@dataclass(frozen=True)
class Comparison:
    bins: Bins
    steps: Steps

    def table(self) -> dict[str, list[Any]]:
        """The step table by column. Added bins that are empty on both sides are left out."""
        steps = self.steps
        shown = [
            place
            for place, role in enumerate(self.bins.roles)
            if role in ("interval", "special") or steps.actual[place] or steps.expected[place]
        ]
        labels = self.bins.labels()
        figures = {
            "expected_count": steps.expected,
            "actual_count": steps.actual,
            "expected_share": steps.expected_share,
            "actual_share": steps.actual_share,
            "difference": steps.difference,
            "ratio": steps.ratio,
            "psi": steps.terms,
        }
        return {
            "bin": [labels[place] for place in shown],
            **{name: column[shown].tolist() for name, column in figures.items()},
        }


def compare(
    actual: Any,
    expected: Any,
    rule: Rule,
    floor: float = FLOOR,
    actual_weights: Any = None,
    expected_weights: Any = None,
) -> Comparison:
    """Fit bins on `expected` and count both samples in them."""
    current, weights = _checked_sample(actual, actual_weights, "actual")
    try:
        bins, expected_counts = freeze(expected, rule, expected_weights, (current, weights))
        counts = bins.count(bins.conform(current), weights)
    except WordAmongNumbers as error:
        raise InputError(f"actual {error}: expected is numeric.") from None
    return Comparison(bins, Steps(counts, expected_counts, floor))


def freeze(
    expected: Any,
    rule: Rule,
    expected_weights: Any = None,
    actual: tuple[Column, Floats | None] | None = None,
) -> tuple[Bins, Floats]:
    """The bins of a baseline and its counts in them. Only a tree needs `actual`."""
    baseline, weights = _checked_sample(expected, expected_weights, "expected")
    try:
        baseline = settle_kind(baseline)
    except WordAmongNumbers as error:
        raise InputError(f"expected {error}.") from None
    profile, current = profile_of(baseline, rule, weights), None
    if not isinstance(profile, NumberProfile):
        bins = fit(profile, rule)
        return bins, bins.count(baseline, weights)
    if rule.method == "tree" and not rule.edges:
        if actual is None:
            raise InputError("method 'tree' is fitted on both samples, so it cannot be frozen.")
        current = rule.sample(as_numbers(actual[0]), actual[1])
    bins = fit(profile, rule, current)
    if rule.min_share:
        bins = merge_sparse(bins, bins.count(baseline, weights), rule.min_share)
    if bins.edges and not bins.special and weights is None:
        return bins, bins.count_sample(profile.sample, len(baseline))
    return bins, bins.count(baseline, weights)


def _checked_sample(values: Any, weights: Any, name: str) -> tuple[Column, Floats | None]:
    column = as_column(values, name)
    if not len(column):
        raise InputError(f"{name} is empty.")
    checked = as_weights(weights, len(column), f"{name}_weights")
    if checked is not None and not checked.any():
        raise InputError(f"{name}_weights are all 0, so {name} is empty.")
    return column, checked
