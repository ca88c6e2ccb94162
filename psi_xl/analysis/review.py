"""What people write about findings, and what follows from it: acceptance, and overdue actions."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import get_args

from psi_xl.analysis.results import Results
from psi_xl.history.finding import MODEL_KINDS, Acceptance, Finding
from psi_xl.history.stored import History
from psi_xl.kernel.numerals import parse_number
from psi_xl.sources.periods import moment_of, period_order
from psi_xl.wording import Language, words_for

Typed = str | float | dt.date | None
NOTE_FIELDS = ("cause", "action", "owner", "due", "state", "accepted_until", "accepted_up_to")
SIGN_OFF_FIELDS = ("preparer", "prepared_on", "reviewer", "reviewed_on", "comment")
DONE = ("closed", "accepted")
# With no PSI named, an acceptance holds until the finding is this many times as large.
_WORSE = 1.5


@lru_cache(maxsize=4096)
def as_key(text: str) -> str:
    """A name as it comes back from a cell, which keeps no control characters."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


@cache
def _states() -> dict[str, str]:
    tables = (words_for(language).tables["state"] for language in get_args(Language))
    return {word.casefold(): key for table in tables for key, word in table.items()}


def as_date(typed: Typed) -> dt.date | None:
    """A month or a quarter stands for its last day."""
    if isinstance(typed, dt.date):
        return dt.date(typed.year, typed.month, typed.day)
    moment = None if typed is None else moment_of(str(typed).strip())
    return moment.last_day if moment else None


@dataclass(frozen=True)
class Note:
    """One row of Review. With no `finding` it is someone's own, or a breach that 0.1 listed."""

    finding: str
    cells: Mapping[str, Typed] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Typed:
        return self.cells.get(key)

    @property
    def state(self) -> str | None:
        """A key of the wording's `[state]`, in whichever language it was typed."""
        return _states().get(str(self["state"]).strip().casefold())

    @property
    def accepts(self) -> bool:
        has_terms = self["accepted_until"] is not None or self["accepted_up_to"] is not None
        return self.state == "accepted" or (has_terms and self["state"] is None)

    def is_overdue(self, today: dt.date) -> bool:
        is_done = self.state in DONE or self.accepts
        return not is_done and (as_date(self["due"]) or today) < today


@dataclass(frozen=True)
class SignOff:
    period: str
    typed: tuple[Typed, ...] = (None,) * len(SIGN_OFF_FIELDS)


@dataclass(frozen=True)
class Review:
    notes: Sequence[Note] = ()
    sign_offs: Sequence[SignOff] = ()
    # The comment box of the Summary.
    comment: Typed = None

    def awaiting(self, period: str) -> "Review":
        """With a blank sign-off for `period` on top. Earlier ones stay as they are."""
        earlier = [found for found in self.sign_offs if found != SignOff(period)]
        return replace(self, sign_offs=[SignOff(period), *earlier])

    def of(self, finding: Finding) -> list[Note]:
        return [note for note in self.notes if note.finding == finding.id]

    def acceptance(self, finding: Finding) -> Note | None:
        """Of several rows for one finding, the last that accepts it."""
        return next((note for note in reversed(self.of(finding)) if note.accepts), None)

    def record_acceptances(self, findings: Sequence[Finding]) -> None:
        """Keep how bad each finding was when its terms were typed."""
        for finding in findings:
            note, cause = self.acceptance(finding), finding.cause
            terms = note and f"{as_date(note['accepted_until'])} {note['accepted_up_to']}"
            if terms != (finding.acceptance and finding.acceptance.terms):
                finding.acceptance = Acceptance(terms, cause.level, cause.size) if terms else None


@dataclass(frozen=True)
class Reviewed:
    """A finding with its notes. `remark` is a key of the wording's `[remark]`."""

    finding: Finding
    notes: Sequence[Note]
    remark: str
    is_overdue: bool

    @property
    def state(self) -> str:
        return (
            "ended" if self.finding.ended else "accepted" if self.remark == "accepted" else "open"
        )


def reviewed(results: Results, review: Review) -> list[Reviewed]:
    """Those that stand, weightiest first and accepted last; then those that ended, newest first."""
    history, today = results.history, dt.date.today()
    found = [
        Reviewed(f, notes, _remark(history, review, f), any(n.is_overdue(today) for n in notes))
        for f in sorted(history.findings, key=lambda finding: _weight(results, finding))
        for notes in [review.of(f)]
    ]
    ended = [each for each in found if each.finding.ended]
    ended.sort(key=lambda each: period_order(each.finding.cause.period), reverse=True)
    standing = [each for each in found if not each.finding.ended]
    return sorted(standing, key=lambda each: each.state == "accepted") + ended


def _weight(results: Results, finding: Finding) -> tuple[object, ...]:
    cause = finding.cause
    if cause.psi is None or finding.ended:
        # What is absent comes first, then a model that has stopped working, then missing rows.
        return cause.level != "act", -1e9 + (cause.detail != "gone") + (
            cause.kind not in MODEL_KINDS
        )
    own = (results.by_key[cause.series, None, name].at(cause.period) for name in cause.variables)
    moves = {result.variable: result.psi or 0 for result in own}
    if cause.in_group and cause.variable:
        moves[cause.variable] = max(moves[cause.variable], cause.psi * cause.in_group.share)
    weight = sum(results.weight(name, psi) for name, psi in moves.items())
    return cause.level != "act" and not results.importance, -round(weight, 12)


def _remark(history: History, review: Review, finding: Finding) -> str:
    note, then, cause = review.acceptance(finding), finding.acceptance, finding.cause
    if finding.ended:
        return "joined" if finding.joined else "ended"
    if not (note and then):
        states = {note.state for note in review.of(finding)}
        return "still_there" if states == {"closed"} else "stands"
    until, limit = (
        as_date(note["accepted_until"]),
        parse_number(str(note["accepted_up_to"]).strip()),
    )
    limit = limit if limit == limit else None
    if (note["accepted_until"] is not None and not until) or (
        note["accepted_up_to"] is not None and limit is None
    ):
        return "unreadable"
    if until and _has_passed(until, history):
        return "ran_out"
    if limit is not None and cause.psi is not None:
        return "worse" if cause.psi > limit else "accepted"
    has_grown = then.size is not None and (cause.size is None or cause.size > _WORSE * then.size)
    return "worse" if has_grown or (then.level, cause.level) == ("watch", "act") else "accepted"


def _has_passed(day: dt.date, history: History) -> bool:
    """By today's date. When past periods are run again, by the newest of them, which is nearer."""
    today, moment = dt.date.today(), moment_of(history.current.labels[-1])
    end = moment.last_day if moment else today
    return day < end or (day < today and today - day < day - end)


def number_findings(results: Results, review: Review, periods: Sequence[str] = ()) -> None:
    """Give new findings their numbers, and a row in Review if they stand or arose in `periods`."""
    last = max((int(f.id[1:]) for f in results.history.findings if f.id), default=0)
    for finding in (each.finding for each in reviewed(results, review)):
        if not finding.id:
            last += 1
            finding.id = f"F{last}"
        finding.in_review |= not finding.ended or finding.cause.period in periods
