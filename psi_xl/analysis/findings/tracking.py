"""From each period's causes to findings, which keep their number for as long as they last."""

from collections.abc import Callable, Sequence

import numpy as np

from psi_xl.analysis.findings.pair import Pair
from psi_xl.analysis.findings.period_view import SeriesView
from psi_xl.history.finding import MODEL_KINDS, Cause, Finding
from psi_xl.kernel.significance import CHANCE
from psi_xl.sources.periods import moment_of

# Kinds that one cause can pass through, as it grows or as more is known of it.
_OF_POPULATION = {"shift", "mix", "cut", "new", "renamed", "stuck", "unit"}


def _likeness(finding: Finding, cause: Cause) -> int:
    """0 if they are different things."""
    old = finding.cause
    if old.kind != cause.kind and not {old.kind, cause.kind} <= _OF_POPULATION:
        return 0
    if cause.variable is None or old.variable is None:
        return 4 * (old.variable == cause.variable and old.detail == cause.detail)
    # Against a new baseline it is another move, to which no earlier acceptance applies.
    if old.series != cause.series:
        return 0
    is_fault = not {old.kind, cause.kind} <= {"shift", "mix", "cut"}
    if is_fault and old.kind != cause.kind and {old.kind, cause.kind} != {"new", "renamed"}:
        # A fault that strikes a variable which had shifted is news.
        return 0
    if old.variable == cause.variable:
        return 3 + (old.where == cause.where) + (old.kind == cause.kind)
    is_same_group = old.where is not None and old.where == cause.where
    if old.variable in cause.also:
        return 2
    return int(cause.variable in old.also and (is_same_group or old.where == cause.where))


class Tracker:
    """Changes `findings` in place. `labels` are all the history's periods, in order."""

    def __init__(self, findings: list[Finding], labels: Sequence[str], common: SeriesView) -> None:
        self.findings, self.common = findings, common
        self.labels, self.places = list(labels), {label: n for n, label in enumerate(labels)}

    @property
    def standing(self) -> list[Finding]:
        return [f for f in self.findings if f.ended is None and f.cause.kind not in MODEL_KINDS]

    def _last(self, finding: Finding) -> int:
        return self.places[finding.cause.period]

    def add(self, label: str, causes: Sequence[Cause], can_end: Callable[[Finding], bool]) -> None:
        """The causes of a period that no period follows, or only ones that are added next."""
        place, before = self.places[label], self.standing
        near = [f for f in self.findings if f.ended is None or self._last(f) >= place - 1]
        matched = {
            n: f for n, f in self._match(near, causes).items() if self._goes_on(f, causes[n])
        }
        for number, cause in enumerate(causes):
            if not (finding := matched.get(number)):
                finding = matched[number] = self._start(cause)
            finding.cause, finding.ended, finding.joined = cause, None, None
            finding.since = min(finding.since, label, key=self.places.__getitem__)
        kept = set(map(id, matched.values()))
        for finding in (finding for finding in before if id(finding) not in kept):
            heirs = (matched[n] for n, cause in enumerate(causes) if _likeness(finding, cause) > 1)
            if heir := next(heirs, None):
                self._join(finding, heir, label)
            elif can_end(finding) or self._last(finding) >= place:
                finding.ended = label

    def add_earlier(self, label: str, causes: Sequence[Cause]) -> None:
        """The causes of a period that fills a gap or is restated. What stands is not changed."""
        place = self.places[label]
        near = [f for f in self.findings if self.places[f.since] - 1 <= place <= self._last(f) + 1]
        matched = self._match(near, causes)
        for number, cause in enumerate(causes):
            if finding := matched.get(number):
                finding.since = min(finding.since, label, key=self.places.__getitem__)
                finding.cause = cause if finding.cause.period == label else finding.cause
            else:
                self.findings.append(Finding(cause, label, ended=self.labels[place + 1]))

    def _match(self, near: Sequence[Finding], causes: Sequence[Cause]) -> dict[int, Finding]:
        by_name: dict[str, list[int]] = {}
        for n, finding in enumerate(near):
            for name in finding.cause.variables or [""]:
                by_name.setdefault(name, []).append(n)
        pairs = {
            (-_likeness(near[n], cause), self.places[near[n].since], n, number)
            for number, cause in enumerate(causes)
            for name in cause.variables or [""]
            for n in by_name.get(name, ())
        }
        matched: dict[int, Finding] = {}
        taken = set()
        for unlike, _, n, number in sorted(pairs):
            if unlike and n not in taken and number not in matched:
                matched[number] = near[n]
                taken.add(n)
        return matched

    def _goes_on(self, finding: Finding, cause: Cause) -> bool:
        """Another variable or group may come to lead, but not one that has only just moved."""
        old = finding.cause
        if (old.variable, old.where) == (cause.variable, cause.where) or cause.variable in old.also:
            return True
        then, now = self._pair(cause, old.period), self._pair(cause, cause.period)
        return not (then and now) or bool(then.distance >= now.distance / 10)

    def _join(self, finding: Finding, heir: Finding, label: str) -> None:
        """One that nobody has seen yet needs no trace."""
        if finding.id:
            finding.ended, finding.joined = label, heir.cause.variable
        else:
            self.findings[:] = [other for other in self.findings if other is not finding]

    def _start(self, cause: Cause) -> Finding:
        """A new finding, or one that had ended only because it dipped under its threshold."""
        since = (cause.pooled or [cause.period])[0]
        # Counts by bin cannot show whether a fault in the values was there before.
        can_date = not (cause.pooled or cause.is_of_values or cause.kind == "unit")
        while can_date and self._was_there(cause, self.places[since] - 1):
            since = self.labels[self.places[since] - 1]
        for finding in reversed(self.findings):
            is_near = finding.ended and self._last(finding) >= self.places[since] - 1
            if is_near and _likeness(finding, cause) >= 3:
                return finding
        self.findings.append(Finding(cause, since, year_before=self._year_before(cause, since)))
        return self.findings[-1]

    def _was_there(self, cause: Cause, place: int) -> bool:
        """Whether an earlier period had moved the same way: beyond chance, and over half as far."""
        label = self.labels[place]
        if place < 0 or not self.common.history.dated:
            return False
        now, then = self._pair(cause, cause.period), self._pair(cause, label)
        if not (now and then and then.sizes[0]):
            return False
        way = now.gains / (now.shares[0] + now.shares[1] + 1e-12)
        n, m = then.sizes
        error = (way**2 @ now.shares[1] - (way @ now.shares[1]) ** 2) ** 0.5 * (
            1 / n + 1 / m
        ) ** 0.5
        is_real = then.p_value <= CHANCE or way @ then.gains > 3.5 * error
        return bool(is_real and way @ then.gains >= 0.55 * (way @ now.gains))

    def _pair(self, cause: Cause, label: str) -> Pair | None:
        if cause.variable is None or label not in self.common.series.labels:
            return None
        view = self.common.period(label)
        if cause.where is None:
            return view.pair(cause.variable)
        if cause.where not in view.groups[0]:
            return None
        return view.in_and_out(cause.variable)[0][view.groups[0].index(cause.where)]

    def has_turned(self, finding: Finding) -> bool:
        """Whether the lead, which is now higher or lower, went the other way at some time."""
        cause, name = finding.cause, str(finding.cause.variable)
        bins = self.common.variables[name].bins
        labels = self.labels[self.places[finding.since] : self._last(finding)]
        pairs = filter(None, (self._pair(cause, label) for label in labels))
        ordered = len(bins.values) or len(bins.edges) + 1
        return any(
            cause.directions[name]
            * pair.merged(np.eye(len(bins))[:, :ordered]).gains.cumsum().sum()
            > 0
            for pair in pairs
        )

    def _year_before(self, cause: Cause, since: str) -> str | None:
        if not (moment := moment_of(since)):
            return None
        for finding in self.findings:
            start = moment_of(finding.since)
            if finding.ended and start and abs((moment.day - start.day).days - 365) <= 32:
                old = finding.cause
                if _likeness(finding, cause) >= 4 and self._is_same_way(old, cause):
                    return finding.since
        return None

    def _is_same_way(self, old: Cause, cause: Cause) -> bool:
        then, now = self._pair(old, old.period), self._pair(cause, cause.period)
        return not (then and now) or bool(then.gains @ now.gains > 0)
