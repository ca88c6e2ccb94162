"""Findings about the model itself. They follow from the recorded outcomes, which may come late."""

from itertools import groupby

from psi_xl.analysis.performance import Measured, mature_periods
from psi_xl.history.finding import MODEL_KINDS, Cause, Finding, Kind
from psi_xl.history.stored import History


def track_model(history: History) -> None:
    """A finding for each unbroken run of mature periods whose light is `watch` or `act`."""
    places = {label: place for place, label in enumerate(history.periods)}
    for kind in MODEL_KINDS:
        judged = [(s, getattr(s, kind)) for s in mature_periods(history)]
        judged = [(s, status) for s, status in judged if status in ("stable", "watch", "act")]
        known = [finding for finding in history.findings if finding.cause.kind == kind]
        runs = [[s for s, _ in run] for _, run in groupby(judged, lambda pair: pair[1] == "stable")]
        for run, following in zip(runs, [*runs[1:], None], strict=False):
            if getattr(run[0], kind) == "stable":
                continue
            first, last = places[run[0].key], places[run[-1].key]
            same = [f for f in known if places[f.since] <= last and places[f.cause.period] >= first]
            finding = same[0] if same else Finding(_cause(kind, run[-1]), run[0].key)
            finding.cause, finding.since = _cause(kind, run[-1]), run[0].key
            finding.ended = following[0].key if following else None
            history.findings += [] if same else [finding]
            known = [other for other in known if other is not finding]
        # What is left rested on outcomes or thresholds that have changed since.
        for finding in known:
            finding.ended = finding.ended or history.current.labels[-1]


def _cause(kind: Kind, sample: Measured) -> Cause:
    if kind == "discrimination":
        usual, now = sample.baseline.gini or 0, sample.gini or 0
    else:
        usual, now = (sample.expected_bad or 0) / sample.performance.known, sample.bad_rate or 0
    score = sample.history.score_of(sample.series)
    detail = "higher" if now > usual else "lower"
    return Cause(
        kind, getattr(sample, kind), sample.key, sample.place, score, detail, usual=usual, now=now
    )
