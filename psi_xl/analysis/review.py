"""What people write about breaches, and their sign-offs."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from psi_xl.analysis.results import Result
from psi_xl.sources.periods import period_order

Typed = str | float | dt.date | None
KEY_FIELDS = ("period", "variable", "segment")
NOTE_FIELDS = ("cause", "action", "owner", "due", "state")
SIGN_OFF_FIELDS = ("preparer", "prepared_on", "reviewer", "reviewed_on", "comment")


@lru_cache(maxsize=4096)
def as_key(text: str) -> str:
    """A name as it comes back from a cell, which keeps no control characters."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


@dataclass(frozen=True)
class Note:
    """What was typed beside one breach. It belongs to its key, never to its row."""

    period: str
    variable: str
    segment: str
    typed: tuple[Typed, ...] = (None,) * len(NOTE_FIELDS)


@dataclass(frozen=True)
class SignOff:
    period: str
    typed: tuple[Typed, ...] = (None,) * len(SIGN_OFF_FIELDS)


@dataclass(frozen=True)
class Review:
    notes: Sequence[Note] = ()
    sign_offs: Sequence[SignOff] = ()

    def awaiting(self, period: str) -> "Review":
        """With a blank sign-off for `period` on top. Earlier ones stay as they are."""
        earlier = [found for found in self.sign_offs if found != SignOff(period)]
        return Review(self.notes, [SignOff(period), *earlier])

    def rows(self, results: dict[tuple[str, str, str], Result]) -> list[tuple[Note, Result | None]]:
        """A row for each breach, newest first. A note stays even if its breach is gone."""
        noted = {(note.period, note.variable, note.segment) for note in self.notes}
        blank = [
            Note(*key) for key, found in results.items() if found.is_breach and key not in noted
        ]
        rows = [(n, results.get((n.period, n.variable, n.segment))) for n in (*self.notes, *blank)]
        rows.sort(key=lambda row: (row[0].segment, -((row[1] and row[1].psi) or 0)))
        return sorted(rows, key=lambda row: period_order(row[0].period), reverse=True)
