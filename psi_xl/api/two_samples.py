"""The Python functions that compare two samples."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from psi_xl.kernel.compare import Comparison, compare
from psi_xl.kernel.fit import BINS, Rule
from psi_xl.kernel.stability import FLOOR

if TYPE_CHECKING:
    import pandas as pd


class Options(TypedDict, total=False):
    """The keyword options of `psi` and `psi_table`."""

    special: Sequence[float | str] | float | str
    min_share: float
    depth: int
    leaf_share: float
    actual_weights: Any
    expected_weights: Any


def psi(
    actual: Any,
    expected: Any,
    bins: int | Sequence[float] = BINS,
    method: str = "quantile",
    floor: float = FLOOR,
    **options: Unpack[Options],
) -> float:
    """The population stability index of `actual` against the baseline `expected`.

    Samples are lists, arrays or Series of numbers or text; None and NaN are missing.
    `bins` is a count or ascending edges. `method` is "quantile", "width" or "tree".

    Options: `special` values that each get a bin; `min_share`, under which a baseline bin is
    merged; the tree's `depth` and `leaf_share`; `actual_weights` and `expected_weights`.

    >>> round(psi([0] * 50 + [1] * 50, [0] * 95 + [1] * 5), 4)
    1.325
    """
    return _compare(actual, expected, bins, method, floor, **options).steps.psi


def psi_table(
    actual: Any,
    expected: Any,
    bins: int | Sequence[float] = BINS,
    method: str = "quantile",
    floor: float = FLOOR,
    **options: Unpack[Options],
) -> "pd.DataFrame":
    """The steps of `psi` with a row for each bin. Its column `psi` adds up to the index.

    >>> psi_table(["a", "b", "b"], ["a", "a", "b"])[["bin", "expected_count", "actual_count"]]
      bin  expected_count  actual_count
    0   a             2.0           1.0
    1   b             1.0           2.0
    """
    import pandas as pd

    return pd.DataFrame(_compare(actual, expected, bins, method, floor, **options).table())


def _compare(
    actual: Any,
    expected: Any,
    bins: int | Sequence[float],
    method: str,
    floor: float,
    actual_weights: Any = None,
    expected_weights: Any = None,
    **rule: Any,
) -> Comparison:
    return compare(
        actual, expected, Rule.of(bins, method, **rule), floor, actual_weights, expected_weights
    )
