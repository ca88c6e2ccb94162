"""What is wrong with the rows as a whole: far fewer or more than usual, or no usable date."""

from collections import defaultdict
from statistics import median

from psi_xl.history.finding import Cause, Level
from psi_xl.history.stored import History, Period
from psi_xl.sources.periods import moment_of

# A period is partial under this share of the usual rows; or under the second, if its dates also
# cover under the third of it.
_FEW_ROWS, _FEWER_ROWS, _FEW_DAYS = 0.5, 0.8, 0.7
# A file that was loaded twice has about twice the rows.
_MANY_TIMES = 1.8
_USUAL_PERIODS = 7
# A baseline may be a sample of another size, so beside its periods only far fewer rows tell.
_FEW_OF_BASELINE = 0.1
# With fewer rows, their dates may cover little of a period, or their number double, by chance.
_ENOUGH_ROWS = 30


def volume_causes(history: History) -> dict[str, list[Cause]]:
    """By period. The last run's rows with a stray date or with none go to the newest."""
    found: dict[str, list[Cause]] = defaultdict(list)
    series, periods = len(history.baseline_series) - 1, list(history.periods.values())

    def add(label: str, detail: str, level: Level, usual: float, now: float) -> None:
        found[label].append(
            Cause("volume", level, label, series, detail=detail, usual=usual, now=now)
        )

    are_rows = not any(t.are_shares for p in periods for t in p.whole.tallies.values())
    for place, period in enumerate(periods if history.dated and are_rows else ()):
        recent = periods[max(place - _USUAL_PERIODS, 0) : place]
        detail, usual = _size(
            history, period, [p for p in recent if p.label not in found] or recent
        )
        if detail:
            add(period.label, detail, "watch", usual, period.whole.size.rows)
    rows, newest = history.data_runs[-1].rows, history.current.labels[-1]
    stray, undated = rows.get("stray", 0), rows.get("no_period", 0)
    dated = rows.get("compared", 0) + rows.get("not_chosen", 0)
    level: Level = "act" if stray + undated >= dated else "watch"
    if stray:
        add(newest, "stray", level, dated, stray)
    if undated and undated >= history.settings.warn * dated:
        add(newest, "undated", level, dated, undated)
    return found


def _size(history: History, period: Period, earlier: list[Period]) -> tuple[str | None, float]:
    """`fewer`, `more` or None, and the usual rows."""
    baseline, rows = history.current.baseline, period.whole.size.rows
    sizes, moment = [p.whole.size.rows for p in earlier], moment_of(period.label)
    is_day = moment is not None and moment.grain == "day"
    in_baseline = baseline.sample.whole.size.rows / len(baseline.periods) if baseline.periods else 0
    # A weekend is quiet, so a day is measured by the quietest one before it.
    usual = (min if is_day else median)(sizes) if sizes else in_baseline
    if len(sizes) >= (_USUAL_PERIODS - 2 if is_day else 1):
        if rows >= _MANY_TIMES * max(*sizes, _ENOUGH_ROWS):
            return "more", usual
        least = _FEW_ROWS
    else:
        least = _FEW_OF_BASELINE if not is_day and len(baseline.periods) > 1 else 0
    is_daily = baseline.sample.days or any(
        p.days and len(set(p.days)) > 1 for p in (*earlier, period)
    )
    is_cut_short = is_daily and _covers_little(period) and (not usual or rows < _FEWER_ROWS * usual)
    return "fewer" if rows < least * usual or is_cut_short else None, usual


def _covers_little(period: Period) -> bool:
    moment = moment_of(period.label)
    if not (moment and period.days and period.whole.size.rows >= _ENOUGH_ROWS):
        return False
    covered, length = period.days[1] - period.days[0], moment.last_day - moment.day
    return covered.days + 1 < _FEW_DAYS * (length.days + 1)
