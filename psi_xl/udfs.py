"""The cell functions, declared once for Excel, xlwings Lite and LibreOffice.

A docstring here is the help that a spreadsheet shows: plain ASCII, and 255 characters at most.
"""

import math
from typing import Annotated, cast

from psi_xl.addin import tables
from psi_xl.addin.binning import edges_of, refuse_shares, rule_of
from psi_xl.addin.declaration import HeadedRange, Rows
from psi_xl.addin.headers import Data, samples, side_by_side, table, two_samples
from psi_xl.addin.ranges import Block
from psi_xl.addin.registration import cell_function
from psi_xl.addin.trend import trend
from psi_xl.kernel import marketing, performance, significance, stability
from psi_xl.kernel.column import Column
from psi_xl.kernel.compare import Comparison, compare, freeze
from psi_xl.kernel.fit import BINS
from psi_xl.kernel.significance import ALPHA, CHANCE
from psi_xl.kernel.stability import ACT, FLOOR, MIN_ROWS, WATCH

__all__ = [
    "AUC",
    "CSI",
    "KS_STAT",
    "LIFT",
    "PSI",
    "PSI_BINS",
    "PSI_COUNTS",
    "PSI_CRITICAL",
    "PSI_EDGES",
    "PSI_POINTS",
    "PSI_PVALUE",
    "PSI_STATUS",
    "PSI_TREND",
    "PSI_WHY",
    "RFM",
    "TGI",
]

Actual = Annotated[Block, "The current sample: numbers or text."]
Expected = Annotated[Block, "The baseline sample, on which the bins are fitted."]
Binning = Annotated[Block | None, f"A number of bins, or a range of edges. Default {BINS}."]
Method = Annotated[str, '"quantile" (default), "width" or "tree".']
FrozenMethod = Annotated[str, '"quantile" (default) or "width".']
Floor = Annotated[float, f"The least share that a bin counts as. Default {FLOOR}."]
Special = Annotated[Block | None, "Values such as -999 that each get a bin of their own."]
ActualCounts = Annotated[Block, "Each bin's current count, share or percentage, with no total."]
ExpectedCounts = Annotated[Block, "Each bin's baseline count, share or percentage, with no total."]
Index = Annotated[float, "A PSI."]
ActualRows = Annotated[float, "The rows in the current sample."]
ExpectedRows = Annotated[float, "The rows in the baseline sample."]
BinsInUse = Annotated[float, f"The bins that hold rows on either side. Default {BINS}."]
Scores = Annotated[Block, "A score for each row."]
Outcomes = Annotated[Block, "For each row 1 (bad), 0 (good) or a blank (not known yet)."]


def _compared(
    sides: list[Data], bins: Block | None, method: str, floor: float, special: Block | None
) -> Comparison:
    actual, expected = (data.column for data in sides)
    refuse_shares(actual, expected)
    return compare(actual, expected, rule_of(bins, method, special), floor)


def _by_bin(*blocks: Block) -> list[Column]:
    return [side_by_side(block)[0].column for block in blocks]


def _columns(*blocks: Block) -> list[Column]:
    return [data.column for data in side_by_side(*blocks)]


@cell_function()
def PSI(
    actual: Actual,
    expected: Expected,
    bins: Binning = None,
    method: Method = "quantile",
    floor: Floor = FLOOR,
    special: Special = None,
) -> float:
    """Population stability index of a sample against its baseline. PSI_WHY explains an error."""
    return _compared(two_samples(actual, expected), bins, method, floor, special).steps.psi


@cell_function()
def PSI_BINS(
    actual: Actual,
    expected: Expected,
    bins: Binning = None,
    method: Method = "quantile",
    floor: Floor = FLOOR,
    special: Special = None,
) -> Rows:
    """The steps of PSI as a table: a header, a row for each bin and a total."""
    return tables.step_rows(_compared(two_samples(actual, expected), bins, method, floor, special))


@cell_function(explains=True)
def PSI_WHY(
    actual: Actual,
    expected: Expected,
    bins: Binning = None,
    method: Method = "quantile",
    floor: Floor = FLOOR,
    special: Special = None,
) -> str:
    """Says in words why PSI gives an error for these arguments, or else how it read them."""
    sides = two_samples(actual, expected)
    steps = _compared(sides, bins, method, floor, special).steps
    read = [
        f"{data.name} has {len(data.cells):,} rows, {counts[-1]:,.0f} of them missing"
        + (f", under the header {data.header!r}" if data.header else "")
        for data, counts in zip(sides, (steps.actual, steps.expected), strict=True)
    ]
    floored = f" Bins at the floor add {steps.floored_psi:.4f}." if steps.floored_psi else ""
    has_tail = any(
        data.skipped + len(data.cells) < block.height
        for data, block in zip(sides, (actual, expected), strict=True)
    )
    tail = " Blanks below a range's last value are not counted." if has_tail else ""
    return f"No problem: PSI is {steps.psi:.4f}; {'; '.join(read)}.{floored}{tail}"


@cell_function()
def PSI_EDGES(
    expected: Expected,
    bins: Binning = None,
    method: FrozenMethod = "quantile",
    special: Special = None,
) -> Rows:
    """A baseline's bin edges as a column. Paste them as values to freeze them, and use as bins."""
    edges = edges_of(freeze(samples(expected)[0].column, rule_of(bins, method, special))[0])
    # One cell alone would be read back as a number of bins.
    return [[edge] for edge in edges] if len(edges) > 1 else [edges, [""]]


@cell_function()
def PSI_COUNTS(actual: ActualCounts, expected: ExpectedCounts, floor: Floor = FLOOR) -> float:
    """PSI from counts, shares or percentages that are already binned."""
    current, baseline = _by_bin(actual, expected)
    return stability.psi_from_counts(current, baseline, floor)


@cell_function()
def PSI_STATUS(
    psi_value: Index,
    rows: Annotated[float | None, "The rows in the smaller sample."] = None,
    watch: Annotated[float, f"The PSI from which to watch. Default {WATCH}."] = WATCH,
    act: Annotated[float, f"The PSI from which to act. Default {ACT}."] = ACT,
    min_rows: Annotated[float, f"The fewest rows to judge. Default {MIN_ROWS}."] = MIN_ROWS,
    p_value: Annotated[float | None, "Its p-value. Without one, the thresholds decide."] = None,
    chance: Annotated[float, f"The greatest p-value of a breach. Default {CHANCE}."] = CHANCE,
) -> str:
    """The word for a PSI: stable, watch, act, inconclusive, or too few rows."""
    return stability.status(psi_value, rows, watch, act, min_rows, p_value, chance)


@cell_function()
def PSI_CRITICAL(
    actual_rows: ActualRows,
    expected_rows: ExpectedRows,
    bins: BinsInUse = BINS,
    alpha: Annotated[float, f"The level of significance. Default {ALPHA}."] = ALPHA,
) -> float:
    """The PSI that two samples of one population exceed by chance with probability alpha."""
    return significance.critical_value(actual_rows, expected_rows, cast(int, bins), alpha)


@cell_function()
def PSI_PVALUE(
    psi_value: Index, actual_rows: ActualRows, expected_rows: ExpectedRows, bins: BinsInUse = BINS
) -> float:
    """The chance of a PSI at least this large when nothing has shifted."""
    return significance.p_value(psi_value, actual_rows, expected_rows, cast(int, bins))


@cell_function()
def PSI_TREND(
    values: Annotated[Block, "A column of numbers or text."],
    dates: Annotated[Block, "The date or the period of each value."],
    baseline: Annotated[Block, 'A range of baseline values, or periods such as "2010-01:2010-12".'],
    bins: Binning = None,
    method: FrozenMethod = "quantile",
    floor: Floor = FLOOR,
    special: Special = None,
    every: Annotated[str | None, '"day", "week", "month" (default), "quarter" or "year".'] = None,
) -> Rows:
    """A row for each period, with its PSI and status against one baseline."""
    column, days = side_by_side(values, dates)
    return trend(column, days, baseline, rule_of(bins, method, special), floor, every)


@cell_function()
def CSI(
    actual: Annotated[HeadedRange, "The current table, with headers."],
    expected: Annotated[HeadedRange, "The baseline table, with the same headers in any order."],
    bins: Annotated[float, f"The number of bins. Default {BINS}."] = BINS,
    method: FrozenMethod = "quantile",
    floor: Floor = FLOOR,
    special: Special = None,
) -> Rows:
    """The PSI and status of each variable of two tables, highest first."""
    rule = rule_of(Block.of(bins, "bins"), method, special)
    return tables.ranking(table(actual), table(expected), rule, floor)


@cell_function()
def PSI_POINTS(
    actual: ActualCounts,
    expected: ExpectedCounts,
    points: Annotated[Block, "The scorecard's points for each bin."],
) -> float:
    """The points shift: how far one characteristic moves the mean score."""
    return stability.points_shift(*_by_bin(actual, expected, points))


@cell_function()
def KS_STAT(scores: Scores, outcomes: Outcomes) -> float:
    """The widest gap between the score distributions of bad and good rows."""
    return performance.ks_stat(*_columns(scores, outcomes))


@cell_function()
def AUC(scores: Scores, outcomes: Outcomes) -> float:
    """The chance that a bad row scores higher than a good one. Gini is 2 * AUC - 1."""
    return performance.auc(*_columns(scores, outcomes))


@cell_function()
def TGI(
    group_share: Annotated[float, "The share in the group."],
    overall_share: Annotated[float, "The share overall."],
) -> float:
    """Target group index: 120 and over is a clear preference, 80 and under a weak one."""
    return marketing.tgi(group_share, overall_share)


@cell_function()
def LIFT(
    group_rate: Annotated[float, "The response rate of the targeted group."],
    overall_rate: Annotated[float, "The response rate overall."],
) -> float:
    """The targeted group's response rate over the overall rate."""
    return marketing.lift(group_rate, overall_rate)


@cell_function()
def RFM(
    recency: Annotated[Block, "The time since each customer's last purchase, not its date."],
    frequency: Annotated[Block, "Each customer's number of purchases."],
    money: Annotated[Block, "Each customer's spending."],
) -> Rows:
    """Three scores from 1 to 5 for each customer: recency, frequency and money. 5 is best."""
    found = side_by_side(recency, frequency, money)
    scores = marketing.rfm(*(data.column for data in found)).tolist()
    # Each result stays level with its row, under a header if the ranges have one.
    above = [["R", "F", "M"] if row == 1 else [""] * 3 for row in range(found[0].skipped, 0, -1)]
    return [*above, *(["" if math.isnan(score) else score for score in row] for row in scores)]
