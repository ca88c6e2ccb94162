"""The model's four lights. One that cannot be judged is None."""

from psi_xl.analysis.performance import mature_periods
from psi_xl.analysis.results import Results
from psi_xl.history.finding import DATA_KINDS

WORST_FIRST = ("act", "watch", "inconclusive", "stable")


def lights_of(results: Results) -> dict[str, str | None]:
    history = results.history
    score, mature = history.score_of(history.current), mature_periods(history)[-1:]
    faults = (f.cause for f in history.findings if f.ended is None and f.cause.kind in DATA_KINDS)
    statuses: dict[str, list[str | None]] = {
        "stability": [r.status for r in results.ranked() if score in (None, r.variable)],
        "data": ["stable", *(cause.level for cause in faults)],
        "discrimination": [sample.discrimination for sample in mature],
        "calibration": [sample.calibration for sample in mature],
    }
    return {
        light: next((word for word in WORST_FIRST if word in found), None)
        for light, found in statuses.items()
    }
