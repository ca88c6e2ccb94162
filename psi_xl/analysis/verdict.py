"""What a run answers for: its periods, and what is wrong with the rows as a whole."""

from dataclasses import dataclass
from statistics import median

from psi_xl.analysis.results import Result, Results
from psi_xl.history.stored import History, Period
from psi_xl.sources.periods import moment_of

# A period is partial under this share of the usual rows; or under the second, if its dates also
# cover under the third of it.
_FEW_ROWS, _FEWER_ROWS, _FEW_DAYS = 0.5, 0.8, 0.7
_USUAL_PERIODS = 7
# A baseline may be a sample of another size, so beside its periods only far fewer rows tell.
_FEW_OF_BASELINE = 0.1
# With fewer rows, their dates may cover little of a period by chance.
_ROWS_TO_COVER = 30


@dataclass(frozen=True)
class RowsAlert:
    """A fault in the rows as a whole. `status` is a key of the wording's `[rows_alert]`.

    It has the fields of a result that an alert is read by.
    """

    status: str
    level: str
    period: str
    rows: int
    variable: str = ""
    segment: None = None
    psi: None = None
    is_breach: bool = False


Alert = Result | RowsAlert


def partial_periods(history: History) -> list[str]:
    """The periods that seem to hold only some of their rows."""
    baseline, periods = history.current.baseline, list(history.periods.values())
    if not history.dated or any(t.are_shares for p in periods for t in p.whole.tallies.values()):
        return []
    in_baseline = (
        baseline.sample.whole.size.rows / len(baseline.periods) if baseline.periods else None
    )
    found = []
    for place, period in enumerate(periods):
        earlier = periods[max(place - _USUAL_PERIODS, 0) : place]
        sizes, rows = [p.whole.size.rows for p in earlier], period.whole.size.rows
        # A weekend is quiet, so a day is measured by the quietest one before it.
        is_day = (moment := moment_of(period.label)) and moment.grain == "day"
        usual = (min if is_day else median)(sizes) if sizes else in_baseline
        is_daily = baseline.sample.days or any(
            p.days and len(set(p.days)) > 1 for p in (*earlier, period)
        )
        has_history = len(sizes) >= (_USUAL_PERIODS if is_day else 1)
        is_first = not sizes and not is_day and len(baseline.periods) > 1
        least = _FEW_ROWS if has_history else _FEW_OF_BASELINE if is_first else 0
        if rows < least * (usual or 0) or (
            is_daily and _covers_little(period) and (usual is None or rows < _FEWER_ROWS * usual)
        ):
            found.append(period.label)
    return found


def _covers_little(period: Period) -> bool:
    moment = moment_of(period.label)
    if not (moment and period.days and period.whole.size.rows >= _ROWS_TO_COVER):
        return False
    covered, length = period.days[1] - period.days[0], moment.last_day - moment.day
    return covered.days + 1 < _FEW_DAYS * (length.days + 1)


def periods_in_view(history: History) -> list[str]:
    """The periods that the Summary answers for: every sample, or else the newest period.

    A few rows must not hide the period before them, so it goes back to the last full one.
    """
    partial, periods = partial_periods(history), history.current.periods
    full = [
        place
        for place, period in enumerate(periods)
        if period.whole.size.rows >= history.settings.min_rows and period.label not in partial
    ]
    return history.current.labels[full[-1] if full and history.dated else 0 :]


def rows_alerts(history: History, periods: list[str]) -> list[RowsAlert]:
    """Partial ones among `periods`, and the last run's rows with a stray date or with none."""
    sizes, rows = history.periods, history.data_runs[-1].rows
    found = [
        RowsAlert("partial", "watch", period, sizes[period].whole.size.rows)
        for period in partial_periods(history)
        if period in periods
    ]
    stray, undated = rows.get("stray", 0), rows.get("no_period", 0)
    dated = rows.get("compared", 0) + rows.get("not_chosen", 0)
    level, newest = "act" if stray + undated >= dated else "watch", history.current.labels[-1]
    if stray:
        found.append(RowsAlert("stray", level, newest, stray))
    if undated >= history.settings.warn * dated and undated:
        found.append(RowsAlert("undated", level, newest, undated))
    return found


def alerts_of(results: Results) -> list[Alert]:
    """What needs a look in the periods that an update added, or else in those in view."""
    history = results.history
    runs = history.data_runs
    periods = periods_in_view(history) if len(runs) == 1 else runs[-1].periods
    found: list[Alert] = [result for result in results.in_force(set(periods)) if result.level]
    found += rows_alerts(history, periods)
    return sorted(found, key=lambda alert: (alert.level != "act", -(alert.psi or 0)))
