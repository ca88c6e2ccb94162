"""Faults in the data, which need no breach: missing, out-of-range and stuck values."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from psi_xl.analysis.period_counts import PeriodCounts
from psi_xl.history.stuck_values import LEAST_RISE, MANY_TIMES
from psi_xl.kernel.significance import p_value_of_share
from psi_xl.settings import Settings

Kind = Literal["missing", "outside", "stuck"]
# `move` is the rise, or for missing values the change either way.
WARNING_FORMULA = (
    "IF(AND(N({p_value})<=Chance,OR(ROUND({move},12)>=Warning_share,"
    "AND(ROUND({now}-{usual},12)>=Least_rise,ROUND({now}-Many_times*{usual},12)>=0))),1,0)"
)


@dataclass(frozen=True)
class ShareMove:
    """A share that moved. Shares that came with no sample size have no `p_value`."""

    kind: Kind
    usual: float
    now: float
    p_value: float | None
    value: float | None = None

    def is_warning(self, settings: Settings) -> bool:
        rise = round(self.now - self.usual, 12)
        is_large = (abs(rise) if self.kind == "missing" else rise) >= settings.warn
        is_manifold = rise >= LEAST_RISE and round(self.now - MANY_TIMES * self.usual, 12) >= 0
        return (self.p_value or 0) <= settings.chance and (is_large or is_manifold)


def share_moves(counts: PeriodCounts) -> Iterator[tuple[int, ShareMove]]:
    """Each move that is large enough to look at, with its period's place."""
    if not counts.baseline_tally:
        return
    least = min(LEAST_RISE, counts.settings.warn) - 1e-12
    shares: dict[Kind, tuple[float, np.ndarray]] = {
        "missing": (counts.expected[-1], counts.actual[:, -1]),
        "outside": (counts.baseline_tally.outside, counts.outside),
    }
    for kind, (expected, actual) in shares.items():
        usual, now = float(expected / counts.expected_total), actual / counts.total
        moved = np.abs(now - usual) if kind == "missing" else now - usual
        for place in np.flatnonzero(moved >= least).tolist():
            sizes = counts.effective[place], counts.expected_effective
            move, tally = _move(kind, usual, float(now[place]), *sizes), counts.tallies[place]
            if kind == "outside" and tally and tally.outside_rows is not None:
                by_rows = _p_value_by_rows(move, tally.outside_rows, counts, place)
                move = replace(move, p_value=max(move.p_value or 0, by_rows))
            yield place, move
    for place, tally in enumerate(counts.tallies):
        if tally and (stuck := tally.stuck):
            rows, usual_rows = counts.rows[place], counts.expected_rows
            usual, share = stuck.baseline_rows / usual_rows, float(stuck.rows / rows)
            yield place, _move("stuck", usual, share, rows, usual_rows, stuck.value)


def _p_value_by_rows(move: ShareMove, outside: float, counts: PeriodCounts, place: int) -> float:
    """A few heavy rows, as the largest loans are, must not pass for many."""
    rows = counts.rows[place]
    if not outside > move.usual * rows:
        return 1
    return p_value_of_share(min(outside / rows, move.now), rows, move.usual, counts.expected_rows)


def _move(
    kind: Kind, usual: float, now: float, rows: float, usual_rows: float, value: float | None = None
) -> ShareMove:
    p_value = p_value_of_share(now, rows, usual, usual_rows)
    return ShareMove(kind, usual, now, None if math.isnan(p_value) else p_value, value)
