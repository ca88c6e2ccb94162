"""The single results that need a look in the periods that a run answers for."""

from dataclasses import dataclass

from psi_xl.analysis.findings.volume import volume_causes
from psi_xl.analysis.results import Result, Results
from psi_xl.history.stored import History


@dataclass(frozen=True)
class RowsAlert:
    """A fault in the rows as a whole. It has the fields of a result that an alert is read by."""

    status: str
    level: str
    period: str
    rows: int
    variable: str = ""
    segment: None = None
    psi: None = None
    is_breach: bool = False


Alert = Result | RowsAlert


def _periods_in_view(history: History, partial: set[str]) -> list[str]:
    """Every sample, or else the newest period. A few rows must not hide the period before them."""
    labels, sizes = history.current.labels, [p.whole.size.rows for p in history.current.periods]
    full = [
        place
        for place, label in enumerate(labels)
        if sizes[place] >= history.settings.min_rows
        if label not in partial or (place and labels[place - 1] in partial)
    ]
    return labels[full[-1] if full and history.dated else 0 :]


def alerts_of(results: Results) -> list[Alert]:
    """What needs a look in the periods that an update added, or else in those in view."""
    history = results.history
    causes = [cause for found in volume_causes(history).values() for cause in found]
    partial, runs = {cause.period for cause in causes if cause.detail == "fewer"}, history.data_runs
    periods = _periods_in_view(history, partial) if len(runs) == 1 else runs[-1].periods
    found: list[Alert] = [result for result in results.in_force(set(periods)) if result.level]
    found += [
        RowsAlert(c.detail.replace("fewer", "partial"), c.level, c.period, int(c.now))
        for c in causes
        if c.period in periods or c.detail in ("stray", "undated")
    ]
    return sorted(found, key=lambda alert: (alert.level != "act", -(alert.psi or 0)))
